"""Sample episodes from a problem."""

import numpy as np

from rlnotes.core import checks
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Rng, Seed
from rlnotes.problems.environment import Environment, as_problem
from rlnotes.problems.episodes import Episode
from rlnotes.problems.policies import PolicyLike, policy_table
from rlnotes.running.acting import Actor, obeying
from rlnotes.running.monitor import Monitor, episode_records, monitor

_MOST_STEPS = 5_000_000


def sample_episodes(
    env: Environment,
    policy: PolicyLike = None,
    *,
    episodes: int | None = None,
    steps: int | None = None,
    max_steps: int | None = None,
    rng: Seed = None,
) -> list[Episode]:
    """Follow ``policy`` and record what happens, for at most five million steps in all.

    Args:
        env: An MDP, or your own :class:`Environment`.
        policy: In any form that :func:`policy_table` takes.
        episodes: How many episodes to record.
        steps: How many steps to record, in place of ``episodes``.
        max_steps: An episode is truncated after this many steps. For the default, see
            :ref:`learner-options`.
        rng: A seed or a Generator.
    """
    problem = as_problem(env)
    watched = monitor(
        problem.simulator,
        problem.gamma,
        np.zeros(0),
        episodes=episodes,
        steps=steps,
        max_steps=max_steps,
        record_at=None,
        n_states=problem.n_states,
    )
    actor = obeying(problem, policy_table(problem, policy))
    states, actions, rewards = _record(watched, actor, checks.generator(rng))
    if len(rewards) > _MOST_STEPS:
        raise ValueError(
            f"these episodes take more than the limit of {_MOST_STEPS:,} steps in all; "
            "ask for fewer, or give a low max_steps if the policy may never terminate"
        )
    recorded, first, records = [], 0, episode_records(watched)
    for k, length in enumerate(records["lengths"].tolist()):
        last = first + length
        recorded.append(
            Episode(
                [problem.states[s] for s in states[first + k : last + k + 1]],
                rewards[first:last],
                [problem.actions[a] for a in actions[first:last]],
                records["truncated"][k],
            )
        )
        first = last
    return recorded


@compiled
def _record(env: Monitor, policy: Actor, rng: Rng) -> tuple[list[int], list[int], list[float]]:
    states, actions = [], []
    rewards: list[float] = []
    while env.has_budget() and len(rewards) <= _MOST_STEPS:
        s, done = env.reset(rng), False
        states.append(s)
        while not done and len(rewards) <= _MOST_STEPS:
            a = policy.act(s, rng)
            s, r, terminated, truncated = env.step(s, a, rng)
            states.append(s)
            actions.append(a)
            rewards.append(r)
            done = terminated or truncated
    return states, actions, rewards
