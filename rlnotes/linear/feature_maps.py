"""The forms in which people give features, checked and turned into rows of active entries."""

import inspect
import itertools
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, frames
from rlnotes.core.types import Bools, Floats, Ints
from rlnotes.linear.bases import TileCoding
from rlnotes.linear.features import Features, dense, stored_features
from rlnotes.problems.environment import Environment
from rlnotes.problems.guards import Problem, as_problem, private_copy

FeaturesLike: TypeAlias = ArrayLike | Callable[..., ArrayLike] | None
_EXTREME = 1e100  # squares of features must not overflow or vanish


class Encoder:
    """A function from a state to its features, with each of its answers checked."""

    def __init__(self, function: Callable[[Any], ArrayLike], example: Any) -> None:
        self.function = function
        # A subclass may have changed the vector, and then only calling it will do.
        self.tiles = function if type(function) is TileCoding else None
        self.d = self.tiles.d if self.tiles else len(self._vector(example))
        self.most_active = self.tiles.tilings if self.tiles else self.d

    def active(self, state: Any) -> tuple[Ints, Floats]:
        """The indices and the values of the features that are not 0."""
        if self.tiles:
            return self.tiles.active(state), np.ones(self.most_active)
        vector = self._vector(state)
        if len(vector) != self.d:
            raise ValueError(
                f"features gave {len(vector)} numbers for state {state!r}, and {self.d} before"
            )
        (indices,) = vector.nonzero()
        return indices, vector[indices]

    def encode(self, point: Any, phi: Features, s: int) -> None:
        """Put the features of the state ``point`` in row ``s``."""
        indices, values = self.active(private_copy(point))
        phi.counts[s] = n = len(indices)
        phi.indices[s, :n], phi.values[s, :n] = indices, values

    def rows(self, states: Iterable[Any]) -> Features:
        """A row for each state. ``None`` gets a row of zeros."""
        nothing = np.zeros(0, np.int64), np.zeros(0)
        rows = [nothing if state is None else self.active(state) for state in states]
        indices, values = map(np.concatenate, zip(nothing, *rows, strict=True))
        counts = np.array([len(row) for row, _ in rows], int)
        return stored_features(counts, indices, values, self.d)

    def _vector(self, state: Any) -> Floats:
        answer = self.function(state)
        try:
            vector = np.atleast_1d(checks.finite_floats("the answer", answer))
            if vector.ndim != 1 or not len(vector):
                raise ValueError(f"the answer must be a vector, but has shape {vector.shape}")
        except ValueError as error:
            raise ValueError(f"features, in state {state!r}: {error}") from None
        return vector


def read_features(problem: Problem, features: Any, pairs: bool = False) -> Features:
    """The features of a finite problem, with zeros in terminal states.

    There is a row for each state, or if ``pairs`` allows, for each pair: from an (S, A, d) array,
    or from a function of a state and an action.
    """
    (S, A), live = problem.shape, ~problem.terminal
    if features is None:
        return stored_features(live.astype(int), np.flatnonzero(live), np.ones(live.sum()), S)
    features = frames.in_order("features", features, problem.states)
    if not callable(features) and not checks.is_sparse(features):
        features = checks.floats("features", features)
    if per_pair := pairs and is_of_pairs(features):
        live = (problem.available & live[:, None]).ravel()
    if callable(features):
        labels = itertools.product(problem.states, problem.actions) if per_pair else problem.states
        asked = [label if is_live else None for label, is_live in zip(labels, live, strict=True)]
        function = (lambda pair: features(*pair)) if per_pair else features
        phi = Encoder(function, asked[live.argmax()]).rows(asked)
    elif features.ndim >= 2 and features.shape[:-1] == ((S, A) if per_pair else (S,)):
        phi = _read_matrix(features.reshape(len(live), features.shape[-1]), live)
    else:
        shapes = f"({S}, d) or ({S}, {A}, d)" if pairs else f"({S}, d)"
        raise ValueError(
            f"features must be a function of the state, or an array of shape {shapes} "
            f"that counts terminal states too, not {features.shape}"
        )
    if not phi.counts.any():
        raise ValueError("features must not be 0 in every state")
    if not 1 / _EXTREME < (largest := np.abs(phi.values).max()) < _EXTREME:
        raise ValueError(f"the largest feature is {largest:g}: scale the features to nearer 1")
    return phi._replace(per_pair=A if per_pair and A > 1 else 0)


def _read_matrix(matrix: Any, live: Bools) -> Features:
    if checks.is_sparse(matrix):
        entries = matrix.tocsr().astype(np.float64).tocoo(copy=True)
        entries.sum_duplicates()  # which also sorts them by row
        (row, column), values = entries.coords, entries.data
    else:
        row, column = matrix.nonzero()
        values = matrix[row, column]
    kept = live[row] & (values != 0)
    counts = np.bincount(row[kept], minlength=len(live))
    values = checks.finite_floats("features", values[kept])
    return stored_features(counts, column[kept], values, matrix.shape[1])


def is_of_pairs(features: Any) -> bool:
    """Whether ``features`` has an axis for the actions, or is a function that needs one."""
    try:
        called = inspect.unwrap(features, stop=_names_its_arguments)
        parameters = inspect.signature(called, follow_wrapped=False).parameters.values()
    except (TypeError, ValueError):  # an array, or a built-in with no signature
        listed = isinstance(features, (list, tuple))
        return getattr(checks.floats("features", features) if listed else features, "ndim", 0) == 3
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return sum(p.default is p.empty for p in positional) == 2


def _names_its_arguments(wrapper: Any) -> bool:
    return inspect.isfunction(wrapper) and not inspect.getfullargspec(wrapper).varargs


def feature_matrix(env: Environment, features: FeaturesLike = None) -> Floats:
    """Φ, with a row of features for each state of a finite problem, shape (S, d).

    ``features`` is an (S, d) array, dense or sparse, or a function from a state's label to a
    vector. By default they are one-hot, and the weights are a table. Terminal states' rows are 0.
    """
    phi = read_features(as_problem(env), features)
    return dense(phi.indices, phi.values, phi.d)
