"""Try a reader's learning loop on recorded episodes, so that chance plays no part."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from rlnotes.core.types import Floats, Rng, Step
from rlnotes.envs import random_walk
from rlnotes.exercises.cases import Case, Cases, Draw
from rlnotes.problems.episodes import Episode
from rlnotes.tabular.setup import run_prediction

SETTING = "On the random walk, after the episodes"
_LIVE = range(1, 6)


class _Watched:
    """Checks what a loop passes to the environment and the policy, since a replay ignores it."""

    def __init__(self, env: Any, policy: Any, rng: Rng) -> None:
        self._env, self._policy, self._rng = env, policy, rng
        self._state = self._action = -1

    def reset(self, rng: Rng) -> int:
        if rng is not self._rng:
            raise ValueError("env.reset takes rng")
        self._state = self._env.reset(rng)
        return self._state

    def act(self, s: int, rng: Rng) -> int:
        if s != self._state or rng is not self._rng:
            raise ValueError("policy.act takes the present state and rng")
        self._action = self._policy.act(s, rng)
        return self._action

    def step(self, s: int, a: int, rng: Rng) -> Step:
        if (s, a) != (self._state, self._action) or rng is not self._rng:
            raise ValueError("env.step takes the present state, the policy's action and rng")
        step: Step = self._env.step(s, a, rng)
        self._state = step[0]
        return step


def replayed(
    loop: Callable[..., None],
    states: list[list[int]],
    rewards: list[list[float]],
    truncated: list[bool],
    gamma: float,
    alpha: float,
    initial: float,
) -> Floats:
    """The estimates that ``loop`` ends with."""
    experience = [
        Episode(visited, paid, truncated=cut)
        for visited, paid, cut in zip(states, rewards, truncated, strict=True)
    ]

    def watched(env: Any, policy: Any, v: Floats, step_size: Any, rng: Rng) -> None:
        calls = _Watched(env, policy, rng)
        world = SimpleNamespace(
            gamma=env.gamma, has_budget=env.has_budget, reset=calls.reset, step=calls.step
        )
        loop(world, SimpleNamespace(act=calls.act), v, step_size, rng)

    walk = random_walk(gamma=gamma)
    run = run_prediction(watched, walk, experience=experience, alpha=alpha, initial=initial, rng=0)
    return run.v


def recorded_episodes(*examples: Case) -> Cases:
    """Cases for :func:`replayed`."""
    return Cases("states, rewards, truncated, gamma, alpha, initial", examples, _episodes)


def _episodes(d: Draw) -> Case:
    # An episode may terminate in a live state, whose estimate is not 0 and must not be counted.
    lengths = d.rng.integers(1, d.n + 1, size=d.pick(1, 2, 3, 4))
    states = [d.rng.choice(_LIVE, length + 1).tolist() for length in lengths]
    rewards = [d.values(length).tolist() for length in lengths]
    truncated = d.flags(len(lengths)).tolist()
    return states, rewards, truncated, d.discount(episodic=True), d.pick(0.1, 0.25, 0.5), d.value()
