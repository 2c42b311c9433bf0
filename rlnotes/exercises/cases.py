"""Draw the cases that a reader's function is tried on."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from rlnotes.core.types import Bools, Floats, Rng

Case = tuple[Any, ...]
_T = TypeVar("_T")

# A number is a whole one from `low` to `high`, over `divisor`, so that a case is easy to read.
_TIES_AND_ZEROS, _TENTHS = (-2, 2, 1), (-50, 50, 10)
_OF_ONE_SIGN = [(-9, -1, 1), (1, 9, 1), (0, 1, 1)]
_TINY_OR_HUGE = [(-99, 99, 1000), (-90, -10, 1 / 128), (-99, 99, 1 / 1024)]
_RANGES = [_TIES_AND_ZEROS, _TENTHS, *_OF_ONE_SIGN, *_TINY_OR_HUGE]
_SIZES = (1, 2, 3, 4, 5, 7)
_LARGE = [(12, _TIES_AND_ZEROS), (30, _TENTHS)]


@dataclass(frozen=True)
class Draw:
    """The makings of one case: its main size ``n``, and numbers that are all of one kind."""

    rng: Rng
    n: int
    low: int
    high: int
    divisor: float

    def pick(self, *options: _T) -> _T:
        return options[self.rng.integers(len(options))]

    def width(self) -> int:
        """A second size, such as a number of actions."""
        return self.pick(1, 2, 3, 4, self.n)

    def values(self, *shape: int) -> Floats:
        """Rewards or values, which may be tied, all of one sign, small or huge."""
        return self.rng.integers(self.low, self.high + 1, shape) / self.divisor

    def value(self) -> float:
        return float(self.values(1)[0])

    def features(self, *shape: int) -> Floats:
        """Numbers of either sign and of moderate size."""
        return self.rng.integers(-6, 7, shape) / 2

    def flags(self, *shape: int) -> Bools:
        """Each is true one time in three."""
        return self.rng.random(shape) < 1 / 3

    def distributions(self, *shape: int) -> Floats:
        """Probabilities along the last axis. Some are 0, and their sum is exactly 1."""
        chances = self.rng.dirichlet(np.ones(shape[-1]), shape[:-1])
        return self.rng.multinomial(16, chances) / 16

    def positive_distribution(self, n: int) -> Floats:
        """Probabilities of which none is 0."""
        return (1 + self.rng.multinomial(100 - n, self.distributions(n))) / 100

    def with_unavailable(self, q: Floats) -> Floats:
        """``q`` with ``-inf`` for some actions, but never for a whole row."""
        kept = self.rng.integers(q.shape[-1], size=(*q.shape[:-1], 1))
        return np.where(self.flags(*q.shape) & (np.arange(q.shape[-1]) != kept), -np.inf, q)

    def discount(self, *, episodic: bool = False) -> float:
        """A discount, which can be 1 only if ``episodic``."""
        return self.pick(0.1, 0.5, 0.8, 0.9, 0.95, 1.0 if episodic else 0.7)

    def fraction(self) -> float:
        """A number such as ε or λ, from 0 to 1 inclusive."""
        return self.pick(0.0, 0.05, 0.2, 0.5, 0.9, 1.0)

    def ratios(self, n: int) -> Floats:
        """Importance ratios, which may be 0."""
        return self.rng.choice([0, 0.25, 0.5, 0.8, 1, 1.25, 1.5, 2, 3, 20], n)

    def model(self) -> tuple[Floats, Floats, float]:
        """``P[s, a, s_next]``, ``R[s, a]`` and a discount."""
        n_actions = min(self.width(), 7)
        P = self.distributions(self.n, n_actions, self.n)
        return P, self.values(self.n, n_actions), self.discount()


def drawn(draw: Callable[[Draw], Case], seed: int) -> Iterator[Case]:
    """Fifty cases, the smallest first."""
    rng = np.random.default_rng(seed)
    for n, numbers in [*itertools.product(_SIZES, _RANGES), *_LARGE]:
        yield draw(Draw(rng, n, *numbers))


def like(model: Case, example: Case) -> Case:
    """``example``, with an array of the same type wherever ``model`` has one."""
    parts = zip(model, example, strict=True)
    return tuple(np.array(x, m.dtype) if isinstance(m, np.ndarray) else x for m, x in parts)
