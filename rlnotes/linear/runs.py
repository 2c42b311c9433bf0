"""What a linear learner returns. After ``repeat`` every array has a new first axis."""

from collections.abc import Iterable
from dataclasses import field
from typing import Any

import numpy as np

from rlnotes.core.labels import Labels
from rlnotes.core.missing import with_gaps
from rlnotes.core.tables import Table
from rlnotes.core.types import Bools, Floats
from rlnotes.linear.layout import Layout, values_under
from rlnotes.running.results import Rows
from rlnotes.running.runs import Greedy, Run
from rlnotes.running.stacking import SHARED


class WeightRun(Run):
    """A :class:`Run` that fitted weights to features. Its ``history`` holds weights.

    A run stops early if a value passes 10¹² times the largest of 1, the rewards and the first
    weights. Its later snapshots then repeat the last weights, so that it can still be plotted.

    Attributes:
        w: The final weights.
        diverged_at: The number of steps after which the run was stopped, or ``inf`` if it was not.
        estimated: In a finite problem, whether each value has a feature that was met, or none at
            all. See :ref:`no-data`.
    """

    w: Floats
    diverged_at: float
    estimated: Bools
    _gaps: Bools
    _idle: Bools
    _layout: Layout = field(metadata=SHARED)

    @property
    def diverged(self) -> Any:
        """Whether the run was stopped because its values ran away."""
        return np.isfinite(self.diverged_at)

    def values(self, states: Iterable[Any] | None = None, w: Floats | None = None) -> Floats:
        """The estimated values, with an axis for the states and, in control, one for the actions.

        ``states`` lists labels or real-valued states; by default, all those of a finite problem.
        ``w`` gives other weights than the final ones, such as ``run.history``.
        """
        asked = None if states is None else list(states)
        values = values_under(self._layout, "w", self.w if w is None else w, asked)
        if w is not None or not self._gaps.any():
            return values
        chosen = range(len(self.states)) if asked is None else map(self.states.index, asked)
        return with_gaps(values, self._gaps.take(list(chosen), axis=len(self._runs)))

    def table(self) -> Table:
        """The weight of each feature."""
        corner = "state" if self._layout.is_table else "feature"
        return self._table(corner, self._by_feature(), *self._notes())

    @property
    def _views(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("state", "feature", "episode") if self.states else ("feature", "episode")

    def _by_feature(self) -> Rows:
        labels = self.states if self._layout.is_table else range(self.w.shape[-1])
        return labels, {"w": with_gaps(self.w, self._idle)}

    def _notes(self) -> list[str]:
        notes = super()._notes()
        if self._runs and self.diverged.any():
            notes.append(f"{self.diverged.sum():,} of the runs diverged and were stopped")
        elif self.diverged.any():
            notes.append(f"diverged: stopped after {self.diverged_at:,.0f} steps")
        return notes


class LinearValueRun(WeightRun):
    """A :class:`WeightRun` that estimated a policy's values. ``w`` has shape (d,)."""

    @property
    def v(self) -> Floats:
        """The estimate in every state of a finite problem, shape (S,)."""
        return self.values()


class LinearQRun(Greedy, WeightRun):
    """A :class:`WeightRun` that estimated action values.

    If the features are a table, as by default, so is ``w``, shape (S, A). With other features of
    the state alone, it holds d weights for each of the ``actions``, which are labels, in turn.
    """

    actions: Labels = field(metadata=SHARED)

    @property
    def q(self) -> Floats:
        """The estimate for every pair of a finite problem, shape (S, A)."""
        return self.values()
