"""A priority queue of state-action pairs, in which a pair's priority can be changed."""

from typing import NamedTuple

import numpy as np

from rlnotes.core.compilation import compilable
from rlnotes.core.types import Floats


@compilable
class PairQueue(NamedTuple):
    """A tournament: entry i holds the larger of 2i and 2i + 1. The pairs are the second half."""

    n_actions: int
    threshold: float
    priorities: Floats

    def is_empty(self) -> bool:
        """Whether no priority is above the threshold."""
        return not self.priorities[1] > self.threshold

    def most_urgent(self) -> tuple[int, int]:
        """A pair of the highest priority."""
        i, n_pairs = 1, len(self.priorities) // 2
        while i < n_pairs:
            i = 2 * i if self.priorities[2 * i] >= self.priorities[2 * i + 1] else 2 * i + 1
        return divmod(i - n_pairs, self.n_actions)

    def set_priority(self, s: int, a: int, priority: float) -> None:
        """Replace the priority of a pair."""
        i = len(self.priorities) // 2 + s * self.n_actions + a
        self.priorities[i] = priority
        while i > 1:
            i //= 2
            self.priorities[i] = max(self.priorities[2 * i], self.priorities[2 * i + 1])


def pair_queue(shape: tuple[int, int], threshold: float) -> PairQueue:
    """An empty queue for a table of the given shape."""
    return PairQueue(shape[1], threshold, np.zeros(2 * shape[0] * shape[1]))
