"""Step sizes and exploration rates that change as learning goes on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, stopping
from rlnotes.core.compilation import compilable, inlined
from rlnotes.core.labels import plain
from rlnotes.core.types import Floats, Ints

# Positions in the clock that a monitor keeps: steps taken, and episodes begun.
STEPS, EPISODES = 0, 1
_VISITS, _CONSTANT = -1, -2
_COUNTERS = {"visits": _VISITS, "step": STEPS, "episode": EPISODES}


@dataclass(frozen=True)
class Schedule:
    """A number that depends on a count n = 1, 2, ... See :func:`decay`, :func:`linear_decay`."""

    start: float
    end: float
    rate: float
    power: float
    linear: bool
    by: str

    def __post_init__(self) -> None:
        checks.fraction("start", self.start)
        checks.fraction("end", self.end)
        checks.positive("rate", self.rate)
        checks.non_negative("power", self.power)
        object.__setattr__(self, "linear", checks.flag("linear", self.linear))
        checks.one_of("by", self.by, list(_COUNTERS))

    def __repr__(self) -> str:
        if self.linear:
            span = f"{self.start}, {self.end}, over={1 / self.rate:.0f}"
            return f"linear_decay({span}, by={self.by!r})"
        usual = vars(decay())
        own = [(name, x) for name, x in vars(self).items() if x != usual[name]]
        return f"decay({', '.join(f'{name}={plain(x)!r}' for name, x in own)})"

    def __call__(self, n: ArrayLike) -> Floats:
        """The schedule's value at each count in ``n``."""
        counts = checks.finite_floats("n", n)
        if (counts < 1).any():
            raise ValueError("a schedule counts from n = 1")
        at = np.vectorize(_value, otypes=[float])
        return at(self.start, self.end, self.rate, self.power, self.linear, counts)[()]


def decay(
    start: float = 1.0,
    *,
    power: float = 1.0,
    rate: float = 1.0,
    end: float = 0.0,
    by: str = "visits",
) -> Schedule:
    """The schedule ``end + (start - end) / (1 + rate * (n - 1)) ** power``; by default 1/n.

    Args:
        start: The first value.
        power: How fast it falls in the long run.
        rate: How soon it begins to fall.
        end: The limit.
        by: What n counts. ``"visits"``: the updates of this entry of the table, for a step size,
            and the choices made in this state, for ε. ``"step"`` or ``"episode"``: the run's.
    """
    return Schedule(start, end, rate, power, linear=False, by=by)


def linear_decay(start: float, end: float = 0.0, *, over: int, by: str = "step") -> Schedule:
    """The schedule that goes straight from ``start`` at n = 1 to ``end`` at n = ``over`` + 1.

    It then stays at ``end``. ``by`` is as in :func:`decay`.
    """
    return Schedule(start, end, 1 / checks.count("over", over), 1.0, linear=True, by=by)


@inlined
def _value(start: float, end: float, rate: float, power: float, linear: bool, n: int) -> float:
    elapsed = rate * (n - 1)
    if linear:
        return end + (start - end) * max(0.0, 1 - elapsed)
    return end + (start - end) * (1 / (1 + elapsed) if power == 1 else (1 + elapsed) ** -power)


@compilable
class Rate(NamedTuple):
    """A number or a schedule as one run sees it, with the counts that it depends on."""

    start: float
    end: float
    rate: float
    power: float
    linear: bool
    counter: int
    clock: Ints
    lead: int
    uses: Ints

    def peek(self, s: int, a: int = 0) -> float:
        """The value that ``next`` would give."""
        if self.counter == _CONSTANT:
            return self.start
        if self.counter == _VISITS:
            n = self.uses[s, a] + 1
        else:
            n = max(1, self.clock[self.counter] + self.lead)
        return _value(self.start, self.end, self.rate, self.power, self.linear, n)

    def next(self, s: int, a: int = 0) -> float:
        """The value for this use in state ``s``, or for this update of the pair ``(s, a)``."""
        stopping.heed()  # planning, and the end of an episode, make many updates with no step
        if self.counter == _CONSTANT:
            return self.start
        value = self.peek(s, a)
        self.uses[s, a] += 1
        return value


def step_size(
    given: float | Schedule, clock: Ints, shape: tuple[int, int], name: str = "alpha"
) -> Rate:
    """A step size in (0, 1] for a table of the given shape. It is read after each step."""
    if (rate := _rate(name, given, clock, shape)).start == 0:
        raise ValueError(f"{name} must be positive, not 0")
    return rate


def exploration_rate(given: float | Schedule, clock: Ints, n_states: int) -> Rate:
    """An ε in [0, 1]. It is read before the step that it belongs to has been counted."""
    rate = _rate("epsilon", given, clock, (n_states, 1))
    return rate._replace(lead=1) if rate.counter == STEPS else rate


def _rate(name: str, given: float | Schedule, clock: Ints, shape: tuple[int, int]) -> Rate:
    uses = np.zeros(shape, dtype=np.int64)
    if isinstance(given, Schedule):
        start, end, rate, power = map(float, (given.start, given.end, given.rate, given.power))
        return Rate(start, end, rate, power, given.linear, _COUNTERS[given.by], clock, 0, uses)
    if callable(given):
        raise ValueError(
            f"{name} must be a number or a schedule, since a function does not say what it "
            "counts; rl.decay() is 1/n by visits"
        )
    value = checks.fraction(name, given)
    return Rate(value, value, 0.0, 0.0, False, _CONSTANT, clock, 0, uses)
