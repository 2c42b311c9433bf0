"""ε-greedy choices among action values that are linear in features."""

from typing import NamedTuple

import numpy as np

from rlnotes.core.compilation import compilable
from rlnotes.core.types import Floats, Rng
from rlnotes.linear.features import Features
from rlnotes.running.acting import EpsilonGreedy


@compilable
class LinearEpsilonGreedy(NamedTuple):
    """Follows ``w`` as it changes, by filling in a row of the tabular policy's ``q`` on demand."""

    phi: Features
    w: Floats
    tabular: EpsilonGreedy

    def refresh_row(self, s: int) -> None:
        """Work out the values of the actions that are available in ``s``."""
        q = self.tabular.q
        for a in range(q.shape[1]):
            if q[s, a] != -np.inf:
                value = self.phi.dot(self.w, s, a)
                q[s, a] = value if abs(value) < np.inf else 0.0  # keep the choice a legal one

    def act(self, s: int, rng: Rng) -> int:
        """With probability ε any available action, and otherwise a best one."""
        self.refresh_row(s)
        return self.tabular.act(s, rng)

    def probability(self, s: int, a: int) -> float:
        """The chance that the next choice in ``s`` is ``a``."""
        self.refresh_row(s)
        return self.tabular.probability(s, a)
