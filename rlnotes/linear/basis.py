"""Action values that are linear in features, and the options of the learners that use them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks
from rlnotes.core.compilation import compilable
from rlnotes.core.types import Bools, Floats
from rlnotes.problems.environment import Environment
from rlnotes.problems.masks import heeding
from rlnotes.running.runs import ControlRun
from rlnotes.tabular.setup import ControlSetup

MOST_FEATURES = 2_000


@compilable
class LinearQ(NamedTuple):
    """Q(s, a) = wᵀφ(s, a). A row of ``table`` is up to date only just after ``refresh_row``."""

    phi: Floats
    w: Floats
    available: Bools
    table: Floats

    def refresh_row(self, s: int) -> None:
        """Work out the values of the actions that are available in ``s``."""
        for a in range(self.table.shape[1]):
            if self.available[s, a]:
                value = 0.0
                for i in range(len(self.w)):
                    value += self.w[i] * self.phi[s, a, i]
                self.table[s, a] = value


@dataclass(frozen=True, repr=False, eq=False)
class LinearControlRun(ControlRun):
    """A :class:`ControlRun` whose action values are linear in features.

    Attributes:
        theta: The weights w, one for each feature, shape (d,). If the features are linearly
            dependent, the shortest vector that gives ``q``. With no ``features`` it is a table,
            shape (S, A), with 0 in terminal states and for unavailable actions.
    """

    theta: Floats


class BasisSetup(ControlSetup):
    """Adds ``linear_q``, in an orthonormal basis with the same span as the features.

    That suits a learner whose values depend only on the span, and frees it from the features'
    units. The pairs that count are the *live* ones: available, and not in a terminal state.
    """

    def __init__(self, env: Environment, features: ArrayLike | None, **options: Any) -> None:
        self._generalises = features is not None
        super().__init__(env, **options)
        self.live = self.problem.available & ~self.problem.terminal[:, None]
        basis, self._to_weights = _orthonormal(features, self.live)
        phi = np.zeros((*self.live.shape, basis.shape[1]))
        phi[self.live] = basis
        valued = heeding(self.problem, np.isfinite(self.q), False)
        w = basis.T @ np.where(valued, self.q, 0)[self.live]
        self.linear_q = LinearQ(phi, w, valued, self.q)
        snapshots = np.zeros((len(self.env.history), len(w)))
        self.env = self.env._replace(estimate=w, history=snapshots)

    def result(self, usable: Bools | None = None) -> LinearControlRun:
        """What the loop has learned and recorded, with the weights turned back into tables."""
        w, snapshots = self.linear_q.w, self.env.history
        if not np.isfinite(w).all():
            raise ValueError("the weights overflowed: check the features and the rewards' scale")
        self.q[...] = self._tables(w)
        self.env = self.env._replace(history=self._tables(snapshots))
        fields = vars(super().result(usable))
        if not self._generalises:
            return LinearControlRun(theta=np.tensordot(self.linear_q.phi, w, 1), **fields)
        fields |= {"q": self.q, "estimated": self.problem.available.copy()}
        return LinearControlRun(theta=self._to_weights @ w, **fields)

    def _tables(self, weights: Floats) -> Floats:
        values = np.tensordot(weights, self.linear_q.phi, axes=(-1, -1))
        return np.where(self.problem.available, values, -np.inf)


def _orthonormal(features: ArrayLike | None, live: Bools) -> tuple[Floats, Floats]:
    """A basis with a row for each live pair, and the map from its weights to the features'."""
    if features is None:
        identity = np.eye(_few_enough(int(live.sum()), "the table has", "entries"))
        return identity, identity
    given = checks.floats("features", features)
    if given.ndim != 3 or given.shape[:2] != live.shape:
        S, A = live.shape
        raise ValueError(f"features must have shape ({S}, {A}, d), not {given.shape}")
    _few_enough(given.shape[2], "there are", "features")
    rows = checks.finite_floats("features", given[live])
    if not rows.any():
        raise ValueError("features must not be 0 for every state and action")
    # Without this, a feature in small units would pass for rounding error beside a large one.
    units = np.where(rows.any(axis=0), np.abs(rows).max(axis=0), 1.0)
    left, sizes, _ = np.linalg.svd(rows / units, full_matrices=False)
    basis = left[:, sizes > sizes[0] * max(rows.shape) * np.finfo(float).eps]
    return basis, np.linalg.pinv(basis.T @ rows, rtol=0)


def _few_enough(d: int, subject: str, things: str) -> int:
    if d > MOST_FEATURES:
        raise ValueError(
            f"{subject} {d:,} {things}, and the limit is {MOST_FEATURES:,}: pass fewer features="
        )
    return d
