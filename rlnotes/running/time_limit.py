"""When to cut an episode: where the user says, or by default only where that loses nothing."""

import math
from typing import Any, NamedTuple

import numpy as np

from rlnotes.core.compilation import compilable, is_ours
from rlnotes.core.types import Bools, Ints, Rng, Step
from rlnotes.problems.guards import Guard, RealValued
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


@compilable
class WatchForChance(NamedTuple):
    """An environment with no table, whose steps tell a limit whether its moves are certain.

    They count as certain once an episode has terminated, and until a pair has had two outcomes.
    So a long life is waited for: until it ends nothing is known, and its end is a second outcome.
    """

    inner: Any
    notes: Ints
    horizon: int
    outcomes: Ints  # each pair's first, as a number above 0
    has_chance: Bools

    def reset(self, rng: Rng) -> int:
        return self.inner.reset(rng)

    def step(self, s: int, a: int, rng: Rng) -> Step:
        s_next, _, terminated, _ = step = self.inner.step(s, a, rng)
        if not self.has_chance[0]:
            outcome, first = 2 * s_next + (2 if terminated else 1), self.outcomes[s, int(a)]
            if first == 0:
                self.outcomes[s, int(a)] = outcome
            elif first != outcome:
                self.has_chance[0], self.notes[_PATIENCE] = True, self.horizon
            if terminated and not self.has_chance[0]:
                self.notes[_PATIENCE] = 0
        return step


def watch_for_chance(inner: Any, limit: TimeLimit, problem: Any) -> WatchForChance:
    """A watch on ``inner``, which has seen nothing of ``problem`` yet."""
    limit.notes[_PATIENCE] = far = horizon(problem.gamma)
    outcomes = np.zeros(problem.shape, np.int64)
    return WatchForChance(inner, limit.notes, far, outcomes, np.zeros(1, bool))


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
