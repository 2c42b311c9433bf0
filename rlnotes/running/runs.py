"""What a learner returns. After ``repeat`` every array has a new first axis, for the runs."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rlnotes.core.labels import Labels
from rlnotes.core.missing import mean_over_runs, with_gaps
from rlnotes.core.tables import ShownAsTable, Table
from rlnotes.core.types import Bools, Floats, Ints
from rlnotes.problems.greedy import greedy_policy
from rlnotes.running.stacking import SHARED


@dataclass(frozen=True, repr=False, eq=False)
class Run(ShownAsTable):
    """What every learner records.

    Attributes:
        returns: The undiscounted sum of each episode's rewards.
        lengths: The number of steps in each episode.
        truncated: Whether each episode was cut off rather than terminated.
        history: The estimate at each time in ``record_at``.
        record_at: Those times, in the unit of the run's budget.
        states: The state labels.
    """

    returns: Floats
    lengths: Ints
    truncated: Bools
    history: Floats
    record_at: Ints = field(metadata=SHARED)
    states: Labels = field(metadata=SHARED)
    _guessed: bool = field(default=False, kw_only=True, metadata=SHARED)  # by initial=

    def _table(self, columns: dict[str, Any]) -> Table:
        note = (
            f"episodes: {np.count_nonzero(self.lengths):,} "
            f"({self.truncated.sum():,} truncated); steps: {self.lengths.sum():,}"
        )
        if self.lengths.ndim > 1:
            columns = {heading: mean_over_runs(values) for heading, values in columns.items()}
            note = f"mean of {len(self.lengths):,} runs; {note}"
        table = Table(columns, rows=self.states, corner="state")
        table.notes.append(note)
        return table


@dataclass(frozen=True, repr=False, eq=False)
class PredictionRun(Run):
    """A :class:`Run` that estimated a policy's values.

    Attributes:
        v: The final estimate, shape (S,). It is masked where there is :ref:`no data <no-data>`.
        estimated: Whether each state has an estimate.
    """

    v: Floats
    estimated: Bools

    def table(self) -> Table:
        """The estimate, state by state."""
        return self._table({"v": with_gaps(np.asarray(self.v), ~self.estimated)})


@dataclass(frozen=True, repr=False, eq=False)
class ControlRun(Run):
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

    @property
    def v(self) -> Floats:
        """The highest estimate in each state. It is masked where there is none."""
        return best_values(self.q, self.estimated, self._guessed)

    @property
    def policy(self) -> Ints:
        """The index of the first action that has it. Where ``v`` is masked, it is arbitrary."""
        return best_actions(self.q, self.estimated)

    def table(self) -> Table:
        """The estimate, state by state."""
        values = np.asarray(self.q)
        q = with_gaps(values, ~self.estimated & (values != -np.inf))
        return self._table({f"q(·, {a})": q[..., i] for i, a in enumerate(self.actions)})


def best_values(q: Floats, estimated: Bools, guessed: bool) -> Floats:
    """The highest estimate in each state. Where there is none, a gap, unless it was ``guessed``."""
    best = _candidates(q, estimated).max(axis=-1)
    return best if guessed is True else with_gaps(best, ~estimated.any(axis=-1))


def best_actions(q: Floats, estimated: Bools) -> Ints:
    """An action for :func:`best_values`. A policy must act, so it has an available one in a gap."""
    values = _candidates(q, estimated)
    return greedy_policy(np.where(np.isnan(values), 0, values))


def _candidates(q: Floats, estimated: Bools) -> Floats:
    return np.where(estimated | ~estimated.any(axis=-1, keepdims=True), np.asarray(q), -np.inf)
