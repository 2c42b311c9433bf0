"""The matrix gain G = −Â⁻¹ of a running average Â, kept up to date in d² operations a step."""

from typing import NamedTuple

import numpy as np

from rlnotes.core.compilation import compilable, inlined
from rlnotes.core.types import Floats

# Â fades to 0 along a direction that the data leave alone, and rounding would then swamp G.
LARGEST_GAIN = 1e10
_LEAST_PIVOT = 1e-8


@compilable
class MatrixGain(NamedTuple):
    """The gain ``G``, with room for the two vectors of a rank-one change."""

    G: Floats
    column: Floats
    row: Floats

    def average_in(self, z: Floats, slope: Floats, beta: float) -> bool:
        """Â ← (1 − β) Â + β z slopeᵀ, by the Sherman-Morrison formula.

        A sample that would make Â singular is left out, and then the answer is False.
        """
        G, column, row = self.G, self.column, self.row
        _combine_rows(G.T, z, column)
        _combine_rows(G, slope, row)
        pivot = 1 - beta
        for i in range(len(z)):
            pivot -= beta * slope[i] * column[i]
        if abs(pivot) > _LEAST_PIVOT:
            _rank_one(G, column, row, beta / pivot, 1 / (1 - beta))
        for k in range(len(z)):
            if abs(G[k, k]) > LARGEST_GAIN:  # subtract 1 / G[k, k] from Â[k, k], which halves it
                for i in range(len(z)):
                    column[i], row[i] = G[i, k], G[k, i]
                _rank_one(G, column, row, -0.5 / G[k, k], 1.0)
        return abs(pivot) > _LEAST_PIVOT

    def move(self, w: Floats, z: Floats, size: float) -> None:
        """w ← w + size · G z."""
        _combine_rows(self.G.T, z, self.column)
        for i in range(len(w)):
            w[i] += size * self.column[i]


def matrix_gain(d: int, scale: float) -> MatrixGain:
    """The gain that starts as ``scale`` times the identity."""
    return MatrixGain(scale * np.eye(d), np.zeros(d), np.zeros(d))


@inlined
def _combine_rows(matrix: Floats, weights: Floats, out: Floats) -> None:
    for j in range(len(out)):
        out[j] = 0.0
    for i in range(len(weights)):
        if weights[i] != 0:  # with a table, nearly all are 0
            for j in range(len(out)):
                out[j] += weights[i] * matrix[i, j]


@inlined
def _rank_one(G: Floats, column: Floats, row: Floats, weight: float, scale: float) -> None:
    for i in range(len(column)):
        factor = weight * column[i]
        for j in range(len(row)):
            G[i, j] = scale * (G[i, j] + factor * row[j])
