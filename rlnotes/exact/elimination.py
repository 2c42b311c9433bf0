"""Solve a chain by removing states and rerouting the paths through them, never subtracting.

Ordinary elimination finds the chance of leaving a state as 1 less the chance of staying, and loses
a digit for each tenfold rise in the horizon. Adding up the ways to leave loses none. That is the
idea of Grassmann, Taksar and Heyman, here applied to many unconnected states at once.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from rlnotes.core.types import Bools, Floats
from rlnotes.exact.bellman import EPS, Backup
from rlnotes.exact.error_bounds import UnverifiedError
from rlnotes.problems.chains import SMALLEST_RATE, eliminate

_FEW_STATES = 100
_MOST_DENSE_STATES = 5_000
_MOST_ENTRIES = 10_000_000
_MOST_FILLED = 0.05
_SAFE_RATE = 1e20 * SMALLEST_RATE  # beside this, rates that underflowed count for nothing


class _Removal(NamedTuple):
    """States with no steps between them, their rates of leaving, and the steps in and out."""

    gone: Bools
    exit_rate: Floats
    into: sparse.csr_array
    out_of: sparse.csr_array


class Elimination:
    """The factors of a chain's I − γP.

    Attributes:
        error: Each entry of a solution is off by at most this share of the solution for |b|. Each
            is a ratio of sums of products that take one rate from each row, so a row that is
            changed by a share δ changes it by at most 2δ. This adds those up, to first order.
    """

    def __init__(self, chain: Backup) -> None:
        P, leak = _without_diagonal(chain.gamma * chain.onward), chain.leak
        self._removals: list[_Removal] = []
        self.error = 4 * EPS * len(leak)
        while len(leak) > _FEW_STATES and _MOST_FILLED * len(leak) ** 2 > P.nnz:
            if P.nnz > _MOST_ENTRIES:
                break
            gone = _unconnected(P)
            out_of, kept = P[gone][:, ~gone], P[~gone]
            exit_rate = _safe(leak[gone] + out_of.sum(axis=1))
            into = kept[:, gone]
            self._removals.append(_Removal(gone, exit_rate, into, out_of))
            shares = into @ sparse.diags_array(1 / exit_rate)
            P = _without_diagonal(kept[:, ~gone] + shares @ out_of)
            leak = leak[~gone] + shares @ leak[gone]
            self.error += 4 * EPS * (out_of.nnz + 3 * into.nnz + len(exit_rate))
        if len(leak) > _MOST_DENSE_STATES:
            raise UnverifiedError
        rates = np.zeros((len(leak) + 1, len(leak) + 1))  # state 0 is the end
        rates[1:, 0], rates[1:, 1:] = leak, P.toarray()
        exit_rate = _safe(eliminate(rates)[1:])
        self._factors = np.negative(rates[1:, 1:])
        np.fill_diagonal(self._factors, exit_rate)
        self.error += 8 * EPS * np.count_nonzero(self._factors)

    def solve(self, b: Floats, *, transposed: bool = False) -> Floats:
        """The x for which (I − γP)x = b, or (I − γP)ᵀx = b."""
        left_behind = []
        for gone, exit_rate, into, out_of in self._removals:
            left_behind.append(b[gone])
            b = b[~gone] + (out_of.T if transposed else into) @ (b[gone] / exit_rate)
        for lower in (transposed, not transposed):
            b = linalg.solve_triangular(
                self._factors, b, int(transposed), lower, unit_diagonal=lower, check_finite=False
            )
        for gone, exit_rate, into, out_of in reversed(self._removals):
            x = np.empty(len(gone))
            x[gone] = (left_behind.pop() + (into.T if transposed else out_of) @ b) / exit_rate
            x[~gone], b = b, x
        return b


def _without_diagonal(P: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(sparse.triu(P, 1) + sparse.tril(P, -1))


def _unconnected(P: sparse.csr_array) -> Bools:
    """The states with fewer links than any neighbour, since removing those adds the fewest."""
    n, (s, t) = P.shape[0], P.nonzero()
    scattered = np.arange(n) * (np.sqrt(5) - 1) / 2 % 1  # so that ties do not form long queues
    cost = np.bincount(s, minlength=n) * np.bincount(t, minlength=n)
    rank = np.argsort(np.lexsort([scattered, cost]))
    return np.bincount(np.where(rank[s] > rank[t], s, t), minlength=n) == 0


def _safe(exit_rate: Floats) -> Floats:
    if exit_rate.min(initial=1) < _SAFE_RATE:
        raise UnverifiedError
    return exit_rate
