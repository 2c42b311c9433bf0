"""What a loop's vector of weights means: the form in which a reader sees it, and its values."""

import hashlib
import pickle
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from rlnotes.core import checks, frames, limits
from rlnotes.core.matrices import assembled
from rlnotes.core.types import Bools, Floats, Ints
from rlnotes.linear.feature_maps import Encoder
from rlnotes.linear.features import Features

_FEW_TERMS = 500_000
_SPARSEST_PRODUCT = 16  # a matrix of features is dense if one in so many is active


class Layout:
    """A loop's vector has ``blocks`` runs of ``d`` weights: one run, or one for each action.

    If the features of pairs are a table, with one for each state, the reader sees an (S, A) table.
    """

    def __init__(self, problem: Any, features: Features | Encoder, pairs: bool) -> None:
        self.features, self.pairs, self.d = features, pairs, features.d
        self.states, self.actions = problem.states, problem.actions
        self.available = problem.available if isinstance(features, Features) and pairs else np.True_
        self.blocks = problem.n_actions if pairs and not getattr(features, "per_pair", 0) else 1
        self.is_table = (
            pairs
            and isinstance(features, Features)
            and features.values.shape == (self.d, 1) == (problem.n_states, 1)
            and np.array_equal(features.values[:, 0], ~problem.terminal)
            and np.array_equal(features.indices[:, 0], ~problem.terminal * np.arange(self.d))
        )
        self.size = self.blocks * self.d
        self.shape = (self.d, self.blocks) if self.is_table else (self.size,)

    def shown(self, vectors: Any) -> Any:
        """A vector, or a stack of them, as the reader sees it."""
        if not self.is_table:
            return vectors
        return vectors.reshape(*vectors.shape[:-1], self.blocks, self.d).swapaxes(-1, -2).copy()

    def vector(self, name: str, given: Any) -> Floats:
        """One set of weights, or a number that stands for each of them, checked."""
        weights = checks.floats(name, given)
        if weights.ndim == 0:
            return np.full(self.size, checks.finite_floats(name, weights))
        if weights.shape not in (self.shape, (self.size,)):
            raise ValueError(f"{name} must be a number or {self._wanted()}, not {weights.shape}")
        return self.vectors(name, given)

    def vectors(self, name: str, given: Any) -> Floats:
        """Weights with any leading axes, such as a history, checked and in the loop's form."""
        weights = self._tables(name, given) if self.is_table else checks.finite_floats(name, given)
        if weights.shape[-len(self.shape) :] != self.shape:
            raise ValueError(f"{name} must end in {self._wanted()}, not {weights.shape}")
        if not self.is_table:
            return weights
        # A table of action values holds -inf for an unavailable action, whose weight is unused.
        weights[~self.available & ~np.isfinite(weights)] = 0
        by_action = checks.finite_floats(name, weights.swapaxes(-1, -2))
        return by_action.reshape(*weights.shape[:-2], self.size)

    def values(self, w: Floats, states: list[Any] | None = None) -> Floats:
        """The values of ``states``, by default all, under a vector or a stack of them."""
        phi, stack = self.features, w.shape[:-1]
        if isinstance(phi, Encoder):
            if states is None:
                raise ValueError(
                    "these states cannot be listed: ask for some with .values(states), or an "
                    "actor's .probabilities(states)"
                )
            phi, states = phi.rows(states), None
        by_row = _products(w.reshape(-1, self.d), phi)
        table = by_row.reshape(*stack, self.blocks, len(phi.counts)).swapaxes(-1, -2)
        if phi.per_pair:
            table = table.reshape(*stack, len(self.states), phi.per_pair)
        if not self.available.all():
            table = np.where(self.available, table, -np.inf)
        table = table if states is None else table[..., list(map(self.states.index, states)), :]
        return table if self.pairs else table[..., 0]

    def entries(self) -> tuple[Ints, Floats]:
        """By state or by pair, the active features: their places in the vector, and values."""
        phi: Any = self.features
        shape = (len(self.states), -1, phi.values.shape[1]) if self.pairs else phi.values.shape
        places, values = phi.indices.reshape(shape), phi.values.reshape(shape)
        places = places + self.d * np.arange(self.blocks)[:, None]
        return places, np.broadcast_to(values, places.shape)

    def without_data(self, met: Bools) -> tuple[Bools, Bools]:
        """The weights that no state or pair ``met`` uses, and the values that use only those."""
        places, values = self.entries()
        idle, active = np.ones(self.size, dtype=bool), values != 0
        idle[places[active & met[..., None]]] = False
        gaps = active.any(axis=-1) & (idle[places] | ~active).all(axis=-1)
        return self.shown(idle), gaps & self.available

    def __eq__(self, other: object) -> bool:
        """``repeat`` keeps one for all the runs, unless they may have had different features."""
        return isinstance(other, Layout) and self._identity == other._identity

    @cached_property
    def _identity(self) -> Any:
        if isinstance(phi := self.features, Features):
            parts = map(np.ascontiguousarray, (phi.indices, phi.values, self.available))
            return [hashlib.sha1(part.data).digest() for part in parts], self.shape
        try:
            return pickle.dumps(phi.function)
        except Exception:  # a lambda, a closure, or whatever else declines to be pickled
            return id(phi.function)

    def _tables(self, name: str, given: Any) -> Floats:
        if frames.is_pandas(given) and given.ndim == 2:
            given = frames.in_order(name, given, self.states, self.actions)
        weights = checks.floats(name, given)
        if weights.shape != (self.size,):
            return weights
        by_state, by_action = weights.reshape(self.shape), weights.reshape(self.shape, order="F")
        if not np.array_equal(by_state, by_action, equal_nan=True):
            raise ValueError(
                f"{name} is flat, and could run state by state or action by action. Give it as "
                f"{self._wanted()}"
            )
        return by_state

    def _wanted(self) -> str:
        if self.is_table:
            return f"a table of shape {self.shape}, with a row for each state"
        if self.blocks == 1:
            return f"{self.d} weights"
        return (
            f"{self.size} weights, {self.d} for each action in turn (so a matrix with a column "
            "for each action is given as .T.ravel())"
        )


def _products(w: Floats, phi: Features) -> Floats:
    """Each row of ``w`` times each row of features. Only a large sparse product needs SciPy."""
    rows, active = phi.values.shape
    fairly_full = phi.d <= _SPARSEST_PRODUCT * active and rows * phi.d <= limits.DENSE_ENTRIES
    if not fairly_full and (active == 1 or len(w) * phi.values.size <= _FEW_TERMS):
        return np.einsum("wrk,rk->wr", w.take(phi.indices, axis=1), phi.values)
    entries = np.arange(rows).repeat(active), phi.indices.ravel(), phi.values.ravel()
    return w @ assembled(*entries, (rows, phi.d), dense=fairly_full or None).T


def values_under(layout: Any, name: str, w: Any, states: Iterable[Any] | None) -> Floats:
    """:meth:`Layout.values`, where ``repeat`` may have left a list of each run's own layout."""
    asked = None if states is None else list(states)
    if isinstance(layout, Layout):
        return layout.values(layout.vectors(name, w), asked)
    if not hasattr(layout, "shape"):  # a list has only the attributes on which all agree
        raise ValueError("the runs have different numbers of features, so let each return its .v")
    if np.ndim(w) > len(layout.shape) and len(w) == len(layout):
        return np.stack([values_under(own, name, w[i], asked) for i, own in enumerate(layout)])
    first, *others = (values_under(own, name, w, asked) for own in layout)
    if not all(np.array_equal(other, first) for other in others):
        raise ValueError("the runs have different features, so the weights need a row for each")
    return first
