"""What a learner returns. After ``repeat`` every array has a new first axis, for the runs."""

from dataclasses import KW_ONLY, field
from typing import Any

import numpy as np

from rlnotes.core.labels import Labels
from rlnotes.core.missing import with_gaps
from rlnotes.core.tables import Table
from rlnotes.core.types import Bools, Floats, Ints
from rlnotes.problems.greedy import greedy_policy
from rlnotes.running.results import Result, Rows
from rlnotes.running.stacking import SHARED


class Run(Result):
    """What every learner records. One that has no episodes leaves their three arrays empty.

    Attributes:
        history: The estimate at each time in ``record_at``.
        record_at: Those times.
        unit: What they count: ``"episodes"``, ``"steps"`` or ``"iterations"``.
        states: The state labels, if the problem is finite.
        returns: The undiscounted sum of each episode's rewards.
        lengths: The number of steps in each episode.
        truncated: Whether each episode was cut off rather than terminated.
    """

    _: KW_ONLY
    history: Floats
    record_at: Ints = field(metadata=SHARED)
    unit: str = field(metadata=SHARED)
    states: Labels = field(metadata=SHARED)
    returns: Floats = field(default_factory=lambda: np.zeros(0))
    lengths: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    truncated: Bools = field(default_factory=lambda: np.zeros(0, bool))
    _guessed: bool = field(default=False, metadata=SHARED)  # by initial=
    _views = ("state", "episode")  # type: tuple[str, ...]

    def _by_state(self: Any) -> Rows:
        return self.states, {"v": with_gaps(np.asarray(self.v), ~self.estimated)}

    def _by_episode(self) -> Rows:
        columns = {name: getattr(self, name) for name in ("returns", "lengths", "truncated")}
        return range(self.lengths.shape[-1]), columns

    def _notes(self) -> list[str]:
        episodes, cut = np.count_nonzero(self.lengths), self.truncated.sum()
        note = f"episodes: {episodes:,} ({cut:,} truncated); steps: {self.lengths.sum():,}"
        return [note] if self.lengths.size else []


class PredictionRun(Run):
    """A :class:`Run` that estimated a policy's values.

    Attributes:
        v: The final estimate, shape (S,). It is masked where there is :ref:`no data <no-data>`.
        estimated: Whether each state has an estimate.
    """

    v: Floats
    estimated: Bools


class Greedy:
    """What follows from the action values ``q``, of which some are ``estimated``."""

    @property
    def v(self: Any) -> Floats:
        """The highest estimate in each state. It is masked where there is none."""
        best = self._candidates().max(axis=-1)
        return best if self._guessed is True else with_gaps(best, ~self.estimated.any(axis=-1))

    @property
    def policy(self) -> Ints:
        """The index of a best action in each state. Where ``v`` is masked, it is arbitrary."""
        values = self._candidates()
        return greedy_policy(np.where(np.isnan(values), 0, values))

    def _candidates(self: Any) -> Floats:
        q, estimated = np.asarray(self.q), self.estimated
        return np.where(estimated | ~estimated.any(axis=-1, keepdims=True), q, -np.inf)

    def _by_state(self: Any) -> Rows:
        q, v = np.asarray(self.q), with_gaps(np.asarray(self.v), ~self.estimated.any(axis=-1))
        return self._state_rows(v, self.policy, with_gaps(q, ~self.estimated & (q != -np.inf)))


class ControlRun(Greedy, Run):
    """A :class:`Run` that estimated action values.

    Attributes:
        q: The final estimate, shape (S, A), with ``-inf`` for an unavailable action. For
            an untried one, see :ref:`no-data`.
        actions: The action labels.
        estimated: Whether each entry of ``q`` is an estimate.
    """

    q: Floats
    actions: Labels = field(metadata=SHARED)
    estimated: Bools

    def table(self) -> Table:
        """The estimate, state by state."""
        return self._table("state", (self.states, {"q": self._by_state()[1]["q"]}), *self._notes())
