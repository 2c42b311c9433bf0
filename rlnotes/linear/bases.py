"""Ready-made features: groups of states, tile coding, and powers."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, limits
from rlnotes.core.compilation import compilable
from rlnotes.core.types import Floats, Ints
from rlnotes.linear.features import Features
from rlnotes.problems.environment import Environment
from rlnotes.problems.guards import as_problem

_WIDEST = 1e30  # some environments write "unbounded" as the largest float32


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


@compilable
class Tilings(NamedTuple):
    """The unchecked arithmetic. Lengths are measured in tiles, from the box's low corner."""

    low: Floats
    width: Floats
    tiles: Ints
    shifts: Floats

    def encode(self, point: Any, phi: Features, s: int) -> None:
        """Put in row ``s`` the tile that holds ``point``, for each tiling."""
        phi.counts[s] = len(self.shifts)
        for k in range(len(self.shifts)):
            tile = k
            for j in range(len(self.low)):
                along = min(max((point[j] - self.low[j]) / self.width[j], 0.0), self.tiles[j])
                tile = tile * (self.tiles[j] + 1) + int(along + self.shifts[k, j])
            phi.indices[s, k], phi.values[s, k] = tile, 1.0


class TileCoding:
    """Binary features of a point in a box, of which exactly ``tilings`` are 1.

    Call it on a state for the whole vector. The learners touch only the active features. Tiling k
    is shifted by k/``tilings`` of a tile, times 1, 3, 5, ... along the successive axes, and has one
    more tile on each axis to cover the shift. A point outside the box counts as the nearest inside.

    Args:
        low: The least value of each coordinate, or one number if a state is one number.
        high: The greatest.
        tiles: How many tiles span the box: one number, or one for each axis.
        tilings: How many grids. A power of 2, at least four times the number of axes, is usual.

    Attributes:
        d: The number of features, at most 10⁷.
        tilings: The number that are active.
    """

    def __init__(
        self, low: ArrayLike, high: ArrayLike, *, tiles: ArrayLike = 8, tilings: int = 8
    ) -> None:
        least, most = np.atleast_1d(checks.floats("low", low), checks.floats("high", high))
        if least.ndim != 1 or least.shape != most.shape or not len(least):
            raise ValueError("low and high must each list one number for every coordinate")
        for j in np.flatnonzero(~((least > -_WIDEST) & (least < most) & (most < _WIDEST)))[:1]:
            raise ValueError(
                f"coordinate {j} runs from {least[j]:g} to {most[j]:g}, but tiles need finite "
                "bounds with low < high. Give the range in which states usually lie"
            )
        if checks.floats("tiles", tiles).shape not in ((), least.shape):
            raise ValueError(f"tiles must be one number, or {len(least)}: one for each coordinate")
        across = [checks.count("tiles", n) for n in np.broadcast_to(tiles, least.shape).tolist()]
        self.tilings = checks.count("tilings", tilings)
        sizes = [self.tilings, *(n + 1 for n in across)]
        self.d = checks.at_most("the number of tiles", math.prod(sizes), limits.TILES)
        steps = np.outer(range(self.tilings), range(1, 2 * len(least), 2)) % self.tilings
        width, shifts = (most - least) / across, steps / self.tilings
        self.unchecked = Tilings(least, width, np.array(across), shifts)
        self._strides = self.d // np.cumprod(sizes)

    def active(self, s: ArrayLike) -> Ints:
        """The indices of the features that are 1 in state ``s``, one for each tiling."""
        low, width, tiles, shifts = self.unchecked
        point = np.atleast_1d(checks.finite_floats("a state", s))
        if point.shape != low.shape:
            raise ValueError(f"these tiles cover {len(low)} coordinates, but a state is {s!r}")
        cells = (np.minimum(np.maximum((point - low) / width, 0), tiles) + shifts).astype(np.int64)
        return np.arange(self.tilings) * self._strides[0] + cells @ self._strides[1:]

    def __call__(self, s: ArrayLike) -> Floats:
        """The feature vector of state ``s``, shape (d,)."""
        vector = np.zeros(self.d)
        vector[self.active(s)] = 1
        return vector

    def __repr__(self) -> str:
        return f"TileCoding({self.tilings} tilings, {self.d:,} features)"


@compilable
class Exponents(NamedTuple):
    """The unchecked arithmetic of :class:`Powers`."""

    exponents: Floats

    def encode(self, point: Any, phi: Features, s: int) -> None:
        phi.counts[s] = len(self.exponents)
        for k in range(len(self.exponents)):
            phi.indices[s, k], phi.values[s, k] = k, point[0] ** self.exponents[k]


class Powers:
    """Features of a state that is one number: ``Powers(0, 2)`` maps s to (1, s²)."""

    def __init__(self, *exponents: int) -> None:
        checked = [checks.count("each exponent", k, least=0) for k in exponents]
        if not checked or max(checked) > limits.POWER:
            raise ValueError(f"give exponents from 0 to {limits.POWER}, as in Powers(0, 2)")
        self.exponents = np.array(checked, dtype=np.float64)
        self.unchecked = Exponents(self.exponents)

    def __call__(self, s: ArrayLike) -> Floats:
        """The feature vector of state ``s``."""
        point = checks.finite_floats("a state", s)
        if point.size != 1:
            raise ValueError(f"Powers needs a state that is one number, not {s!r}")
        with np.errstate(over="ignore"):  # a learner refuses an infinite feature, by name
            return point.item() ** self.exponents

    def __repr__(self) -> str:
        return f"Powers({', '.join(f'{k:g}' for k in self.exponents)})"
