"""When to cut an episode: where the user says, or by default only where that loses nothing."""

import math
from typing import Any, NamedTuple

import numpy as np

from rlnotes.core.compilation import compilable, is_ours
from rlnotes.core.types import Ints, Rng, Step
from rlnotes.problems.environment import Guard, RealValued
from rlnotes.problems.mdp import MDP

DEFAULT_MAX_STEPS = 10_000
NEGLIGIBLE_DISCOUNT = 1e-6
# How long to wait for an end: a second or less when compiled, and a few in plain Python.
LONG_WAIT, SHORT_WAIT = 10_000_000, 1_000_000
_NEVER = 2**62
_WATCH_FROM = 1_000  # so that short episodes pay nothing for the watch on new states
_CIRCLING = 1_000
_EPISODES_PER_PARDON, _MOST_PARDONS = 50, 10
_NEWEST, _PARDONS, _PATIENCE, _STATES = 0, 1, 2, 3  # positions in ``notes``


@compilable
class TimeLimit(NamedTuple):
    """An episode is cut once it has ``least`` steps and has met no new state for ``quiet``.

    At ``most`` steps it is cut in any case. That is an error, unless the discount's ``horizon``
    is shorter or a pardon is left. A monitor need not ask before step ``first``.

    ``notes`` holds the step that last met a new state, the pardons left, any longer ``quiet``
    and ``horizon`` that :class:`WatchForChance` asks for, and for each state the last episode that
    met it.
    """

    first: int
    least: int
    quiet: int
    most: int
    horizon: int
    notes: Ints

    def is_up(self, episode: int, elapsed: int, s: int) -> bool:
        """Whether to cut the episode with this number, which has just reached ``s``."""
        if len(self.notes) > _STATES and self.notes[_STATES + s] != episode:
            self.notes[_STATES + s], self.notes[_NEWEST] = episode, elapsed
        quiet = max(self.quiet, self.notes[_PATIENCE])
        if elapsed >= self.least and elapsed - self.notes[_NEWEST] >= quiet:
            return True
        if elapsed >= self.most and max(self.horizon, quiet) > self.most:
            if self.notes[_PARDONS] == 0:
                raise ValueError(
                    "an episode is too long to wait for, and gamma is too near 1 to cut it without "
                    "bias. The policy may never terminate. Give max_steps=, such as 10_000"
                )
            self.notes[_PARDONS] -= 1
        return elapsed >= self.most


class WatchForChance:
    """An environment with no table, whose steps tell ``limit`` whether its moves are certain.

    They count as certain once an episode has terminated, and until a pair has had two outcomes.
    So a long life is waited for: until it ends nothing is known, and its end is a second outcome.
    """

    def __init__(self, inner: Any, limit: TimeLimit, gamma: float) -> None:
        self._inner, self._notes, self._horizon = inner, limit.notes, horizon(gamma)
        self._outcomes: dict[tuple[int, int], tuple[int, bool]] = {}
        self._has_chance = False
        self._notes[_PATIENCE] = self._horizon

    def reset(self, rng: Rng) -> int:
        return self._inner.reset(rng)

    def step(self, s: int, a: int, rng: Rng) -> Step:
        step = self._inner.step(s, a, rng)
        if not self._has_chance:
            s_next, _, terminated, _ = step
            outcome = s_next, terminated
            self._has_chance = self._outcomes.setdefault((s, a), outcome) != outcome
            if terminated or self._has_chance:
                self._notes[_PATIENCE] = self._horizon if self._has_chance else 0
        return step


def horizon(gamma: float, negligible: float = NEGLIGIBLE_DISCOUNT) -> int:
    """The number of steps after which the discount is ``negligible``."""
    if gamma == 1:
        return _NEVER
    return math.ceil(math.log(negligible, gamma)) if gamma else 1


def chosen_limit(max_steps: int, gamma: float) -> TimeLimit:
    """A cut after ``max_steps``."""
    return TimeLimit(max_steps, max_steps, 0, _NEVER, horizon(gamma), np.zeros(_STATES, np.int64))


def default_limit(problem: Any, episodes: int, learning: bool) -> TimeLimit:
    """No cut until the return from the first visit to each numbered state is complete.

    A policy that is ``learning`` may go round in circles for a while, and only a cut lets a
    Monte Carlo method mend it. Where every move is certain a circle shows itself, since it
    meets nothing new. Elsewhere it may be mere luck, so only a few episodes are pardoned.
    """
    wait = LONG_WAIT if isinstance(problem, MDP) or is_ours(problem.simulator) else SHORT_WAIT
    quiet = horizon(problem.gamma)
    if learning and _may_be_certain(problem):
        quiet = min(quiet, _CIRCLING)
    most = SHORT_WAIT if learning else wait
    watched = problem.n_states if quiet < most and not isinstance(problem, RealValued) else 0
    notes = np.zeros(_STATES + watched, np.int64)
    if learning:
        notes[_PARDONS] = min(episodes // _EPISODES_PER_PARDON, _MOST_PARDONS, wait // most)
    first = _WATCH_FROM if watched else min(most, max(quiet, DEFAULT_MAX_STEPS))
    return TimeLimit(first, DEFAULT_MAX_STEPS, quiet, most, quiet, notes)


def _may_be_certain(problem: Any) -> bool:
    """With no table to tell from, :class:`WatchForChance` finds out."""
    if isinstance(problem, Guard):
        return not isinstance(problem, RealValued)
    if isinstance(problem, MDP):
        return len(problem.outcomes.state) == np.count_nonzero(problem.available)
    return _may_be_certain(problem.before) and _may_be_certain(problem.after)
