"""What importance sampling needs of a behaviour: known probabilities that cover the target."""

from collections.abc import Iterable

import numpy as np

from rlnotes.core.types import Bools
from rlnotes.problems.environment import Problem
from rlnotes.problems.episodes import Episode, episode_list
from rlnotes.problems.policies import PolicyLike, policy_table
from rlnotes.running.acting import EpsilonGreedy, FixedPolicy, Policy


def require_coverage(
    problem: Problem, target: Policy, behaviour: Policy, *, optional: bool = True
) -> None:
    """Refuse a behaviour that might never take an action that the target may take.

    If the caller's check is ``optional``, the message says how to turn it off.
    """
    # A target that follows the estimates may come to prefer any action.
    wanted = target.probabilities > 0 if isinstance(target, FixedPolicy) else problem.available
    missed = wanted & ~_always_possible(problem, behaviour) & ~problem.terminal[:, None]
    for s, a in np.argwhere(missed)[:1]:
        fault = (
            "which the behaviour never takes"
            if isinstance(behaviour, FixedPolicy)
            else "which the behaviour need not take once epsilon is 0"
        )
        advice = ". Pass check_coverage=False to run anyway" if optional else ""
        raise ValueError(
            f"the behaviour does not cover the target: in state {problem.states[s]!r} the target "
            f"may take {problem.actions[a]!r}, {fault}{advice}"
        )


def _always_possible(problem: Problem, behaviour: Policy) -> Bools:
    if isinstance(behaviour, FixedPolicy):
        return behaviour.probabilities > 0
    assert isinstance(behaviour, EpsilonGreedy)
    epsilon = behaviour.epsilon
    reaches_zero = epsilon.start == 0 or (epsilon.linear and epsilon.end == 0)
    no_choice = problem.available.sum(axis=1, keepdims=True) == 1
    return problem.available & (no_choice | (not reaches_zero))


def logged_episodes(
    problem: Problem, experience: Iterable[Episode], behaviour: PolicyLike
) -> list[Episode]:
    """``experience`` as a list, with ``behaviour`` able to have taken each of its actions."""
    episodes = episode_list(experience)
    if problem.n_actions == 1:
        return episodes
    if behaviour is None:
        raise ValueError("experience= needs behaviour=, the policy that chose its actions")
    b = policy_table(problem, behaviour)
    for number, episode in enumerate(episodes, start=1):
        if episode.actions is None and len(episode):
            raise ValueError(f"episode {number} has no actions, and this learner needs them")
        for state, action in zip(episode.states, episode.actions or (), strict=False):
            if b[problem.states.index(state), problem.actions.index(action)] == 0:
                raise ValueError(
                    f"episode {number} takes {action!r} in state {state!r}, "
                    "which the behaviour never does"
                )
    return episodes
