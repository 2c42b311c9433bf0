"""A world whose states are real numbers, and features under which every mistake matters."""

import functools
import math
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rlnotes.core.types import Floats, Rng

Point = tuple[float, float]

_SIDE = 9  # of the grid of `cells`


@dataclass(frozen=True)
class Wander:
    """Jumps about a square, and ends after any step with the chance ``ending``.

    Neither the actions nor a spare ``reset`` changes when episodes end, so the seed alone says how
    many of them a time limit truncates. Coordinates and ``rewards`` are tenths, for short accounts.
    """

    n_actions: int
    ending: float
    rewards: tuple[float, float] = (-3, 3)
    gamma: ClassVar[float] = 1.0  # the discount is the trial's affair
    low: ClassVar[Point] = (-1.0, -1.0)
    high: ClassVar[Point] = (1.0, 1.0)

    def reset(self, rng: Rng) -> Point:
        return _point(rng.spawn(1)[0])

    def step(self, s: Point, a: int, rng: Rng) -> tuple[Point, float, bool, bool]:
        least, most = self.rewards
        share = (1 + math.sin(3 * s[0] - 2 * s[1] + 2 * a)) / 2
        reward = round(least + share * (most - least), 1) or 0.1
        return _point(rng), reward, rng.random() < self.ending, False


def _point(rng: Rng) -> Point:
    return round(2 * rng.random() - 1, 1), round(2 * rng.random() - 1, 1)


def waves(s: Any) -> Floats:
    """Four features of either sign. The last is 0 in half of the square."""
    return np.array(_waves(float(s[0]), float(s[1])))


@functools.lru_cache(512)
def _waves(x: float, y: float) -> tuple[float, ...]:
    heights = 0.8, math.sin(2 * x + y + 0.3), math.cos(x - 3 * y), max(0.0, x + y)
    return tuple(round(height, 2) for height in heights)


def cells(s: Any) -> Floats:
    """One feature for each cell of a grid, so that untried actions tie."""
    row, column = (int((coordinate + 1) / 2.01 * _SIDE) for coordinate in s)
    x = np.zeros(_SIDE**2)
    x[row * _SIDE + column] = 1
    return x
