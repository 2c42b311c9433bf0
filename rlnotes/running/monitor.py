"""The bookkeeping around a learning loop: its budget, its time limit and its records."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, stopping
from rlnotes.core.compilation import compilable
from rlnotes.core.pages import blank_pages, line_of, new_line, whole_columns
from rlnotes.core.types import Bools, Floats, Ints, Rng, Step
from rlnotes.running.schedules import EPISODES, STEPS
from rlnotes.running.time_limit import TimeLimit, WatchForChance, chosen_limit, default_limit

_SNAPSHOTS, _RUNNING = 2, 3  # the clock's entries after STEPS and EPISODES
_NEVER = np.array([np.iinfo(np.int64).max])
_MOST_EPISODES = 10**9
_MOST_POINTS = 10_000_000
_MOST_HISTORY_ENTRIES = 250_000_000


@compilable
class Monitor(NamedTuple):
    """An environment that counts and records, so that the algorithms need not."""

    inner: Any
    gamma: float
    unit: int
    budget: int
    limit: TimeLimit
    clock: Ints
    shelf: int
    returns: Floats
    lengths: Ints
    truncated: Bools
    record_at: Ints
    estimate: Floats
    history: Floats
    jumps: bool = False  # a planner goes from state to state, with no episodes

    def has_budget(self) -> bool:
        """Whether another episode should begin."""
        self.record()
        return self.clock[self.unit] < self.budget

    def reset(self, rng: Rng) -> int:
        """Begin an episode."""
        if self.clock[EPISODES] == self.budget:
            raise ValueError("reset was called after the run's end. Ask has_budget first")
        new_line(self.shelf, self.clock[EPISODES])
        self.clock[EPISODES] += 1
        self.clock[_RUNNING] = 1
        return self.inner.reset(rng)

    def step(self, s: int, a: int, rng: Rng) -> Step:
        """Take a step, and truncate the episode if its time or the budget is used up."""
        if not self.clock[_RUNNING] and not self.jumps:
            raise ValueError(
                "step was called with no episode running. An episode is over once it is "
                "terminated or truncated, and the next one begins with reset"
            )
        stopping.heed()
        if self.unit == STEPS:
            self.record()
        s_next, r, terminated, truncated = self.inner.step(s, a, rng)
        episode = self.clock[EPISODES]
        line = line_of(episode - 1)
        self.clock[STEPS] += 1
        self.returns[line] += r
        self.lengths[line] += 1
        if terminated:
            self.clock[_RUNNING] = 0
            return s_next, r, True, False
        elapsed = self.lengths[line]
        if (
            truncated
            or (self.unit == STEPS and self.clock[STEPS] >= self.budget)
            or (elapsed >= self.limit.first and self.limit.is_up(episode, elapsed, s_next))
        ):
            self.cut_short()
            return s_next, r, False, True
        return s_next, r, False, False

    def cut_short(self) -> None:
        """Truncate the episode that is running."""
        self.truncated[line_of(self.clock[EPISODES] - 1)], self.clock[_RUNNING] = True, 0

    def record(self) -> None:
        """Copy the estimate if a snapshot is due. The last update has been made by now."""
        k = self.clock[_SNAPSHOTS]
        if self.record_at[k] == self.clock[self.unit]:
            for i in range(len(self.estimate)):
                self.history[k, i] = self.estimate[i]
            self.clock[_SNAPSHOTS] += 1


def monitor(
    inner: Any,
    gamma: float,
    estimate: Floats,
    *,
    episodes: int | None,
    steps: int | None,
    max_steps: int | None,
    record_at: ArrayLike | None,
    n_states: int = 0,
    learning: bool = False,
    certain: bool | None = False,
) -> Monitor:
    """A monitor for one run, which takes its snapshots from the array ``estimate``.

    The last three arguments are those of :func:`default_limit`. If ``certain`` is None, the
    steps will show.
    """
    if (episodes is None) == (steps is None):
        raise ValueError("give the length of the run as either episodes= or steps=")
    name, unit = ("episodes", EPISODES) if steps is None else ("steps", STEPS)
    budget = checks.count(name, episodes if steps is None else steps)
    if budget > _MOST_EPISODES:
        raise ValueError(f"{name} is {budget:,}, and the limit is {_MOST_EPISODES:,}")
    if max_steps is None and unit == EPISODES:
        compiled = isinstance(inner, tuple)
        limit = default_limit(
            gamma,
            n_states,
            budget,
            compiled=compiled,
            learning=learning,
            certain=certain is not False,
        )
        if learning and certain is None:
            inner = WatchForChance(inner, limit, gamma)
    else:
        longest = budget if max_steps is None else checks.count("max_steps", max_steps)
        limit = chosen_limit(longest, gamma)
    times = _snapshot_times(record_at, budget, name)
    if len(times) * estimate.size > _MOST_HISTORY_ENTRIES:
        raise ValueError(
            f"record_at asks for {len(times) * estimate.size:,} numbers, "
            f"and the limit is {_MOST_HISTORY_ENTRIES:,}"
        )
    shelf, (returns, lengths, truncated) = blank_pages(budget, float, np.int64, bool)
    return Monitor(
        inner,
        gamma,
        unit,
        budget,
        limit,
        clock=np.zeros(4, dtype=np.int64),
        shelf=shelf,
        returns=returns,
        lengths=lengths,
        truncated=truncated,
        record_at=np.concatenate([times, _NEVER]),
        estimate=estimate.reshape(-1),
        history=np.zeros((len(times), estimate.size)),
    )


def episode_records(env: Monitor) -> dict[str, Any]:
    """The ``returns``, ``lengths`` and ``truncated`` of a finished run. Ask only once."""
    pages = {"returns": env.returns, "lengths": env.lengths, "truncated": env.truncated}
    columns = whole_columns(env.shelf, list(pages.values()), int(env.clock[EPISODES]))
    return dict(zip(pages, columns, strict=True))


def _snapshot_times(record_at: ArrayLike | None, budget: int, unit: str) -> Ints:
    if record_at is None:
        return np.zeros(0, dtype=np.int64)
    times = checks.finite_floats("record_at", record_at)
    if times.ndim != 1 or (times % 1).any() or (np.diff(times) <= 0).any():
        raise ValueError(f"record_at must be an increasing list of whole numbers of {unit}")
    if len(times) and (times[0] < 0 or times[-1] > budget):
        raise ValueError(f"record_at must lie between 0 and the run's {budget:,} {unit}")
    return times.astype(np.int64)


def log_spaced(last: int, points: int = 30, *, first: int = 1) -> Ints:
    """Up to ``points`` whole numbers, evenly spread on a log axis: a good ``record_at``."""
    first = checks.count("first", first)
    points = checks.count("points", points, most=_MOST_POINTS)
    spread = np.geomspace(first, checks.count("last", last, first), points)
    return np.unique(np.round(spread).astype(np.int64))
