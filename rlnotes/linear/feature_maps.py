"""The forms in which people give features, checked and turned into sparse rows."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rlnotes.core import checks, frames
from rlnotes.core.types import Floats, Ints
from rlnotes.linear.tiles import TileCoding
from rlnotes.problems.environment import Environment, Problem, as_problem

FeaturesLike: TypeAlias = ArrayLike | sparse.sparray | Callable[[Any], ArrayLike] | None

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

    def matrix(self, states: Iterable[Any]) -> sparse.csr_array:
        """A row for each state. ``None`` gets a row of zeros."""
        nothing = np.zeros(0, np.int64), np.zeros(0)
        rows = [nothing, *(nothing if state is None else self.active(state) for state in states)]
        indices, values = map(np.concatenate, zip(*rows, strict=True))
        ends = np.cumsum([len(row) for row, _ in rows])
        return sparse.csr_array((values, indices, ends), shape=(len(rows) - 1, self.d))

    def _vector(self, state: Any) -> Floats:
        answer = self.function(state)
        try:
            vector = np.atleast_1d(checks.finite_floats("the answer", answer))
            if vector.ndim != 1 or not len(vector):
                raise ValueError(f"the answer must be a vector, but has shape {vector.shape}")
        except ValueError as error:
            raise ValueError(f"features, in state {state!r}: {error}") from None
        return vector


def sparse_rows(problem: Problem, features: FeaturesLike, *, pairs: bool) -> sparse.csr_array:
    """The features of a finite problem, with zeros in terminal states.

    There is a row for each state, or for each pair if ``pairs`` allows an (S, A, d) array.
    """
    S, A = problem.shape
    live = ~problem.terminal
    if features is None:
        # From its three arrays, since converting another format takes longer than a short run.
        positions = np.arange(S + 1, dtype=np.int64)
        matrix = sparse.csr_array((live.astype(float), positions[:-1].copy(), positions), (S, S))
    elif callable(features):
        labels = [label if live[s] else None for s, label in enumerate(problem.states)]
        matrix = Encoder(features, problem.states[int(live.argmax())]).matrix(labels)
    else:
        features = frames.in_order("features", features, problem.states)
        given: Any = features if sparse.issparse(features) else checks.floats("features", features)
        if pairs and given.ndim == 3 and given.shape[:2] == (S, A):
            given = given.reshape(S * A, given.shape[2])
            live = (problem.available & live[:, None]).ravel()
        elif given.ndim != 2 or given.shape[0] != S:
            shapes = f"({S}, d) or ({S}, {A}, d)" if pairs else f"({S}, d)"
            raise ValueError(
                f"features must be a function of the state, or an array of shape {shapes} "
                f"that counts terminal states too, not {given.shape}"
            )
        matrix = sparse.csr_array(given, dtype=np.float64, copy=True)
        matrix.sum_duplicates()
        matrix.data[np.repeat(~live, np.diff(matrix.indptr))] = 0
        checks.finite_floats("features", matrix.data)
    matrix.eliminate_zeros()
    if not matrix.nnz:
        raise ValueError("features must not be 0 in every state")
    if not 1 / _EXTREME < (largest := np.abs(matrix.data).max()) < _EXTREME:
        raise ValueError(f"the largest feature is {largest:g}: scale the features to nearer 1")
    return matrix


def feature_matrix(env: Environment, features: FeaturesLike = None) -> Floats:
    """Φ, with a row of features for each state of a finite problem, shape (S, d).

    Args:
        env: The problem. The rows of its terminal states are 0.
        features: An (S, d) array, dense or sparse, or a function from a state's label to a vector.
            By default they are one-hot, and the weights are a table.
    """
    rows = sparse_rows(as_problem(env), features, pairs=False)
    checks.dense_shape("the feature matrix", *rows.shape)
    return rows.toarray()


def state_aggregation(env: Environment, groups: int) -> Floats:
    """Features that split the states, in order, into ``groups`` runs of nearly equal length.

    A feature is 1 in its own group and 0 elsewhere. Terminal states belong to none. Shape (S, d).
    """
    problem = as_problem(env)
    (live,) = np.nonzero(~problem.terminal)
    groups = checks.count("groups", groups)
    if groups > len(live):
        raise ValueError(f"groups is {groups:,}, but only {len(live):,} states are not terminal")
    matrix = np.zeros(checks.dense_shape("the feature matrix", problem.n_states, groups))
    matrix[live, np.arange(len(live)) * groups // len(live)] = 1
    return matrix
