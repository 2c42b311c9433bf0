"""Try a reader's learning loop on recorded episodes, so that chance plays no part."""

from collections.abc import Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np

from rlnotes.core.types import Floats, Rng, Step
from rlnotes.envs import random_walk
from rlnotes.exercises.cases import Case, Draw
from rlnotes.exercises.questions import Function, FunctionQuestion
from rlnotes.exercises.slips import if_terminated
from rlnotes.problems.episodes import Episode
from rlnotes.tabular.value_table import run_prediction

_ByEpisode = Sequence[Sequence[float]]
_LIVE = range(1, 6)


def td_loop(
    lam: float = 0, final: Function = if_terminated, done: Function = max, clears: Function = max
) -> Function:
    """TD(λ), which needs no compiling. Each rule is given ``terminated`` and ``truncated``.

    They say whether the target is the reward alone, the episode is over, and the trace is cleared.
    """

    def loop(env: Any, policy: Any, v: Floats, alpha: Any, rng: Rng) -> None:
        z = np.zeros(len(v))
        while env.has_budget():
            s, ends = env.reset(rng), [False, False]
            while not done(*ends):
                s_next, r, *ends = env.step(s, policy.act(s, rng), rng)
                z *= env.gamma * lam
                z[s] += alpha.next(s)
                v += (r + (0 if final(*ends) else env.gamma * v[s_next]) - v[s]) * z
                z *= not clears(*ends)
                s = s_next

    return loop


def replayed(
    loop: Function, states: _ByEpisode, rewards: _ByEpisode, truncated: list[bool], *rest: float
) -> Floats:
    """The estimates that ``loop`` ends with, on a case of :func:`loop_question`."""
    gamma, alpha, initial = rest
    recorded = zip(states, rewards, truncated, strict=True)
    experience = [Episode(visited, paid, truncated=cut) for visited, paid, cut in recorded]
    watched, walk = partial(_watch, loop), random_walk(gamma=gamma)
    run = run_prediction(watched, walk, experience=experience, alpha=alpha, initial=initial, rng=0)
    return run.v


def _watch(loop: Function, env: Any, policy: Any, v: Floats, alpha: Any, given: Rng) -> None:
    """Run ``loop``, and check what it passes to ``env`` and ``policy``, which a replay ignores."""
    now = SimpleNamespace(state=-1, action=-1)

    def reset(rng: Rng) -> int:
        if rng is not given:
            raise ValueError("env.reset takes rng")
        now.state = env.reset(rng)
        return now.state

    def act(s: int, rng: Rng) -> int:
        if s != now.state or rng is not given:
            raise ValueError("policy.act takes the present state and rng")
        now.action = policy.act(s, rng)
        return now.action

    def step(s: int, a: int, rng: Rng) -> Step:
        if (s, a) != (now.state, now.action) or rng is not given:
            raise ValueError("env.step takes the present state, the policy's action and rng")
        now.state, *rest = env.step(s, a, rng)
        return now.state, *rest

    world = SimpleNamespace(gamma=env.gamma, has_budget=env.has_budget, reset=reset, step=step)
    loop(world, SimpleNamespace(act=act), v, alpha, given)


def _episodes(d: Draw) -> Case:
    # An episode may terminate in a live state, whose estimate is not 0 and must not be counted.
    lengths = d.rng.integers(1, d.n + 1, size=d.pick(1, 2, 3, 4))
    states = [d.rng.choice(_LIVE, length + 1).tolist() for length in lengths]
    rewards = [d.values(length).tolist() for length in lengths]
    truncated = d.flags(len(lengths)).tolist()
    return states, rewards, truncated, d.discount(episodic=True), d.pick(0.1, 0.25, 0.5), d.value()


# A `FunctionQuestion` about a prediction loop. Give it all up to the examples.
loop_question = partial(
    FunctionQuestion,
    draw=_episodes,
    trial=replayed,
    setting="On the random walk, after the episodes",
    names="states, rewards, truncated, gamma, alpha, initial",
)
