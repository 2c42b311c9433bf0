"""Policies with parameters θ, as a running loop sees them: they act, and they know their score."""

import math
from typing import Any, NamedTuple, Protocol

from rlnotes.core import stopping
from rlnotes.core.compilation import compilable, inlined
from rlnotes.core.types import Bools, Floats, Rng
from rlnotes.linear.divergence import RUNAWAY
from rlnotes.linear.features import Features

WIDEST_LOG_SIGMA = math.log(RUNAWAY)


class ScoredPolicy(Protocol):
    """A policy that follows ``theta`` as it changes."""

    @property
    def theta(self) -> Floats:
        """The parameters."""

    def act(self, s: int, rng: Rng) -> Any:
        """Draw an action for state ``s``."""

    def add_score(self, vector: Floats, scale: float, s: int, a: Any) -> None:
        """Add ``scale`` times ∇ln π(a | s) to ``vector``, which may be ``theta`` itself."""

    def absorb(self, vector: Floats, s: int) -> None:
        """Move into ``theta`` the entries of ``vector`` that state ``s`` uses, leaving zeros."""


@compilable
class Softmax(NamedTuple):
    """π(a | s) ∝ exp θᵀφ(s, a) over the available actions. ``chances`` is room for one state's."""

    phi: Features
    theta: Floats
    available: Bools
    chances: Floats

    def refresh_row(self, s: int) -> None:
        """Work out the probabilities in ``s``."""
        chances, best, total = self.chances, -math.inf, 0.0
        for a in range(len(chances)):
            chances[a] = -math.inf
            if self.available[s, a]:
                preference = self.phi.dot(self.theta, s, a)
                chances[a] = preference if abs(preference) < math.inf else 0.0  # stay legal
                best = max(best, chances[a])
        for a in range(len(chances)):
            chances[a] = math.exp(chances[a] - best)  # at most 1, so it cannot overflow
            total += chances[a]
        for a in range(len(chances)):
            chances[a] /= total

    def act(self, s: int, rng: Rng) -> int:
        self.refresh_row(s)
        left, chosen = rng.random(), 0
        for a in range(len(self.chances)):
            if left >= 0 and self.chances[a] > 0:  # rounding never reaches an impossible action
                left, chosen = left - self.chances[a], a
        return chosen

    def add_score(self, vector: Floats, scale: float, s: int, a: int) -> None:
        """The score is φ(s, a) less the policy's mean of φ(s, ·)."""
        self.phi.fuse.inspect(scale)
        self.refresh_row(s)
        for b in range(len(self.chances)):
            if self.available[s, b]:
                self.phi.add_to(vector, scale * ((1.0 if b == a else 0.0) - self.chances[b]), s, b)

    def absorb(self, vector: Floats, s: int) -> None:
        for a in range(len(self.chances)):
            _move(self.phi, vector, self.theta, s, a)


@compilable
class Gaussian(NamedTuple):
    """A real action with mean θᵀφ(s). The last entry of ``theta`` is ln σ."""

    phi: Features
    theta: Floats
    learns_sigma: bool

    def action_spread(self) -> float:
        """σ. If it has all but vanished, or exploded, the run is over."""
        if abs(self.theta[-1]) > WIDEST_LOG_SIGMA:
            self.phi.fuse.blown[0] = True
            return 1.0
        return math.exp(self.theta[-1])

    def act(self, s: int, rng: Rng) -> float:
        a = self.phi.dot(self.theta, s) + self.action_spread() * rng.standard_normal()
        # An unstable plant raises the rewards, and the fuse's limit with them, until they overflow.
        largest = abs(a)
        for k in range(self.phi.n_active(s)):
            largest = max(largest, abs(self.phi.entry(k, s)[1]))
        if largest > RUNAWAY:
            self.phi.fuse.blown[0] = True
        return 0.0 if self.phi.fuse.blown[0] else a

    def add_score(self, vector: Floats, scale: float, s: int, a: float) -> None:
        """For an action z deviations above the mean, the score is zφ(s)/σ, and z² − 1 for ln σ."""
        self.phi.fuse.inspect(scale)
        sigma, mean = self.action_spread(), self.phi.dot(self.theta, s)
        if not self.phi.fuse.blown[0]:
            z = (a - mean) / sigma
            self.phi.add_to(vector, scale * z / sigma, s)
            if self.learns_sigma:
                vector[-1] += scale * (z * z - 1)

    def absorb(self, vector: Floats, s: int) -> None:
        _move(self.phi, vector, self.theta, s, 0)
        self.theta[-1] += vector[-1]
        vector[-1] = 0.0


@inlined
def _move(phi: Features, source: Floats, target: Floats, s: int, a: int) -> None:
    stopping.heed()
    for k in range(phi.n_active(s, a)):
        i, _ = phi.entry(k, s, a)
        target[i] += source[i]
        source[i] = 0.0
