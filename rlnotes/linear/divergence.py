"""Stop a run whose values are exploding, while its numbers can still be plotted."""

from typing import NamedTuple

from rlnotes.core.compilation import compilable
from rlnotes.core.types import Bools, Floats, Rng, Step
from rlnotes.running.monitor import Monitor

# A run has at most about 10⁹ steps, so no true value comes near this multiple of a reward.
RUNAWAY = 1e12


@compilable
class Fuse(NamedTuple):
    """Blows, for good, when a value passes ``limit[0]``."""

    limit: Floats
    blown: Bools

    def allow_for(self, size: float) -> None:
        """Raise the limit to suit a reward or a first weight of this size."""
        self.limit[0] = max(self.limit[0], RUNAWAY * abs(size))

    def inspect(self, value: float) -> None:
        """Blow if ``value`` is too large, or is not a number."""
        if not abs(value) < self.limit[0]:
            self.blown[0] = True


@compilable
class FusedMonitor(NamedTuple):
    """A :class:`Monitor` that also ends the run once the fuse has blown."""

    monitor: Monitor
    gamma: float
    fuse: Fuse

    def has_budget(self) -> bool:
        return self.monitor.has_budget() and not self.fuse.blown[0]

    def reset(self, rng: Rng) -> int:
        return self.monitor.reset(rng)

    def step(self, s: int, a: int, rng: Rng) -> Step:
        """Take a step, which is the last if the values have run away."""
        s_next, r, terminated, truncated = self.monitor.step(s, a, rng)
        self.fuse.allow_for(r)
        if self.fuse.blown[0] and not terminated:
            self.monitor.cut_short()
            truncated = True
        return s_next, r, terminated, truncated
