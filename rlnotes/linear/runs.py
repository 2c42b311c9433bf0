"""What a linear learner returns. After ``repeat`` every array has a new first axis."""

import pickle
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from rlnotes.core.labels import Labels
from rlnotes.core.missing import mean_over_runs, with_gaps
from rlnotes.core.tables import Table
from rlnotes.core.types import Bools, Floats, Ints
from rlnotes.linear.feature_maps import Encoder
from rlnotes.linear.layout import Layout
from rlnotes.running.runs import Run, best_actions, best_values
from rlnotes.running.stacking import SHARED


@dataclass(frozen=True, eq=False)
class Readout:
    """Turns weights, or stacks of them, into values."""

    features: sparse.csr_array | Encoder
    states: Labels
    layout: Layout
    available: Bools | None = None  # by state and action, if the values are those of pairs

    def values(self, w: Floats, states: Iterable[Any] | None = None) -> Floats:
        """The values of ``states``, or of all the states of a finite problem."""
        if not isinstance(self.features, Encoder):
            chosen = slice(None) if states is None else [self.states.index(s) for s in states]
            table = self._apply(self.features, w, len(self.states))
            if self.available is None:
                return table[..., chosen]
            return np.where(self.available, table, -np.inf)[..., chosen, :]
        if states is None:
            raise ValueError("these states cannot be listed: ask for some with .values(states)")
        rows = self.features.matrix(states)
        return self._apply(rows, w, rows.shape[0])

    def without_data(self, met: Bools) -> tuple[Bools, Bools]:
        """The weights that no state or pair ``met`` uses, and the values that use only those."""
        assert not isinstance(self.features, Encoder)
        rows = self.features  # by its arrays, since sparse products take longer than a short run
        counts, active = np.diff(rows.indptr), rows.data != 0

        def in_each_row(entries: Bools) -> Bools:
            return np.diff(np.concatenate([[0], entries.cumsum()])[rows.indptr]) > 0

        blocks = met.reshape(len(counts), -1).T
        idle, reached = np.ones((len(blocks), rows.shape[1]), dtype=bool), np.zeros_like(blocks)
        for k, block in enumerate(blocks):
            idle[k, rows.indices[block.repeat(counts) & active]] = False
            reached[k] = in_each_row(~idle[k, rows.indices] & active)
        gaps = (in_each_row(active) & ~reached).T.reshape(met.shape)
        live = True if self.available is None else self.available
        return self.layout.shown(idle.ravel()), gaps & live

    def combined(self, readouts: list["Readout"]) -> "Readout | Readouts":
        """What ``repeat`` keeps: this one, unless the runs may have had different features."""
        own = self._identity()
        same = all(type(other) is Readout and other._identity() == own for other in readouts)
        return self if same else Readouts(readouts)

    def _identity(self) -> Any:
        if not isinstance(self.features, Encoder):
            rows = self.features
            parts = rows.shape, rows.data, rows.indices, rows.indptr, self.available
            return [np.asarray(part).tobytes() for part in parts if part is not None]
        try:
            return pickle.dumps(self.features.function)
        except Exception:  # a lambda, a closure, or whatever else declines to be pickled
            return id(self.features.function)

    def _apply(self, rows: sparse.csr_array, w: Floats, n_states: int) -> Floats:
        products = (rows @ w.reshape(-1, rows.shape[1]).T).T
        if self.available is None:
            return products.reshape(*w.shape[:-1], n_states)
        n_actions = self.available.shape[1]
        if rows.shape[0] > n_states:
            return products.reshape(*w.shape[:-1], n_states, n_actions)
        return products.reshape(*w.shape[:-1], n_actions, n_states).swapaxes(-1, -2)


@dataclass(frozen=True, eq=False)
class Readouts:
    """A :class:`Readout` for each run, as when an experiment draws random features."""

    each: list[Any]

    @property
    def layout(self) -> Layout:
        """That of every run, since their weights stack."""
        return self.each[0].layout

    def combined(self, readouts: list[Any]) -> "Readouts":
        """What ``repeat`` keeps."""
        return Readouts(readouts)

    def values(self, w: Floats, states: Iterable[Any] | None = None) -> Floats:
        """Each run's values under its own features."""
        asked = None if states is None else list(states)
        if w.ndim > 1 and len(w) == len(self.each):
            own = zip(self.each, w, strict=True)
            return np.stack([readout.values(weights, asked) for readout, weights in own])
        first = self.each[0].values(w, asked)
        if not all(np.array_equal(readout.values(w, asked), first) for readout in self.each[1:]):
            raise ValueError("the runs have different features, so the weights need a row for each")
        return first


@dataclass(frozen=True, repr=False, eq=False)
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
    _readout: Readout = field(metadata=SHARED)

    @property
    def diverged(self) -> Any:
        """Whether the run was stopped because its values ran away."""
        return np.isfinite(self.diverged_at)

    def values(self, states: Iterable[Any] | None = None, w: Floats | None = None) -> Floats:
        """The estimated values, with an axis for the states and, in control, one for the actions.

        Args:
            states: A list of labels, or of real-valued states. By default, all of a finite problem.
            w: Other weights than the final ones, such as ``run.history``.
        """
        weights = self._readout.layout.vectors("w", self.w if w is None else w)
        asked = None if states is None else list(states)
        values = self._readout.values(weights, asked)
        if w is not None or not self._gaps.any():
            return values
        chosen = range(len(self.states)) if asked is None else map(self.states.index, asked)
        return with_gaps(values, self._gaps.take(list(chosen), axis=weights.ndim - 1))

    def table(self) -> Table:
        """The weight of each feature."""
        return self._weight_table("w", with_gaps(self.w, self._idle), self._readout, "feature")

    def _weight_table(self, name: str, weights: Floats, readout: Readout, corner: str) -> Table:
        pairs = readout.layout.table_of
        mean = mean_over_runs(weights.reshape(-1, *weights.shape[-2 if pairs else -1 :]))
        if pairs:
            columns = {f"{name}(·, {a})": mean[:, i] for i, a in enumerate(pairs.actions)}
            table = Table(columns, rows=pairs.states, corner="state")
        else:
            table = Table({name: mean}, corner=corner)
        table.notes.append(self._table({}).notes[-1])
        if np.ndim(self.diverged) and self.diverged.any():
            table.notes.append(f"{self.diverged.sum():,} of the runs diverged and were stopped")
        elif np.any(self.diverged):
            table.notes.append(f"diverged: stopped after {self.diverged_at:,.0f} steps")
        return table


@dataclass(frozen=True, repr=False, eq=False)
class LinearValueRun(WeightRun):
    """A :class:`WeightRun` that estimated a policy's values. ``w`` has shape (d,)."""

    @property
    def v(self) -> Floats:
        """The estimate in every state of a finite problem, shape (S,)."""
        return self.values()


@dataclass(frozen=True, repr=False, eq=False)
class LinearQRun(WeightRun):
    """A :class:`WeightRun` that estimated action values.

    If the features are a table, as by default, so is ``w``, shape (S, A). With other features of
    the state alone, it holds d weights for each action in turn.

    Attributes:
        actions: The action labels.
    """

    actions: Labels = field(metadata=SHARED)

    @property
    def q(self) -> Floats:
        """The estimate for every pair of a finite problem, shape (S, A)."""
        return self.values()

    @property
    def v(self) -> Floats:
        """The highest action value in each state of a finite problem."""
        return best_values(self.q, self.estimated, self._guessed)

    @property
    def policy(self) -> Ints:
        """The index of a greedy action in each state of a finite problem."""
        return best_actions(self.q, self.estimated)
