"""What takes a guard's place in a compiled loop, when the reader's class is ``@rl.compiled``.

These make the guard's checks on every answer. A bad one is written in ``fault``, where the guard
finds it and says what is wrong.
"""

import math
from typing import Any, NamedTuple

from rlnotes.core.compilation import compilable, inlined
from rlnotes.core.own.swapping import WHOLE, Rejected, call_at
from rlnotes.core.types import Bools, Floats, Rng, Step

# Positions in ``fault``, which goes on with the state, the action and the answer.
KIND, IN_RESET, IN_STEP = 0, 1, 2
FAULT_SIZE = 7
_ANSWER = 0, 0.0, 0.0, 0.0


@compilable
class Addresses(NamedTuple):
    """Where a reader's object and its compiled methods are."""

    attributes: int
    first: int
    onward: int


@inlined
def _is_sound(answer: tuple[int, float, float, float]) -> bool:
    _, r, ends, cut = answer
    return math.isfinite(r) and (ends == 0 or ends == 1) and (cut == 0 or cut == 1)


@inlined
def _reject(fault: Floats, kind: int, s: int, a: float, answer: Any) -> None:
    fault[KIND], fault[1], fault[2] = kind, s, a
    fault[3], fault[4], fault[5], fault[6] = answer
    raise Rejected


@compilable
class NumberedStates(NamedTuple):
    """In place of a :class:`GuardedEnvironment`."""

    at: Addresses
    terminal: Bools
    ended_in: Bools
    fault: Floats

    def reset(self, rng: Rng) -> int:
        s = call_at(self.at.first, 0, (self.at.attributes, rng))
        if not 0 <= s < len(self.terminal) or self.terminal[s]:
            _reject(self.fault, IN_RESET, 0, 0.0, (s, 0.0, 0.0, 0.0))
        return s

    def step(self, s: int, a: int, rng: Rng) -> Step:
        answer = call_at(self.at.onward, _ANSWER, (self.at.attributes, int(s), int(a), rng))
        s_next, r, ends, cut = answer
        is_state = 0 <= s_next < len(self.terminal) and (ends != 0 or not self.terminal[s_next])
        if not (is_state and _is_sound(answer)):
            _reject(self.fault, IN_STEP, s, a, answer)
        if ends:
            self.ended_in[s_next] = True
        return s_next, r, ends != 0, cut != 0


@compilable
class RealStates(NamedTuple):
    """In place of a :class:`RealValued`. Each state is a row of ``points``."""

    at: Addresses
    points: Floats
    fault: Floats

    def reset(self, rng: Rng) -> int:
        length = call_at(self.at.first, 0, (self.at.attributes, self.points[0], rng))
        if not self.holds_state(0, length):
            _reject(self.fault, IN_RESET, 0, 0.0, (length, 0.0, 0.0, 0.0))
        return 0

    def step(self, s: int, a: Any, rng: Rng) -> Step:
        s_next = s + 1 if s + 1 < len(self.points) else 0
        given = self.at.attributes, self.points[s], float(a), self.points[s_next], rng
        length, r, ends, cut = answer = call_at(self.at.onward, _ANSWER, given)
        if not (_is_sound(answer) and (ends != 0 or self.holds_state(s_next, length))):
            _reject(self.fault, IN_STEP, s, a, answer)
        return s_next, r, ends != 0, cut != 0

    def holds_state(self, s: int, length: int) -> bool:
        is_finite = True
        for x in self.points[s]:
            is_finite &= math.isfinite(x)
        return is_finite and (1 if length == WHOLE else length) == self.points.shape[1]


@compilable
class Points(NamedTuple):
    """What :class:`RealValued` does, unchecked, for one of the package's own simulators."""

    inner: Any
    points: Floats

    def reset(self, rng: Rng) -> int:
        return self.keep_state(0, self.inner.reset(rng))

    def step(self, s: int, a: Any, rng: Rng) -> Step:
        point, r, terminated, truncated = self.inner.step(self.points[s], a, rng)
        s_next = self.keep_state(s + 1 if s + 1 < len(self.points) else 0, point)
        return s_next, r, terminated, truncated

    def keep_state(self, s: int, point: Any) -> int:
        for j in range(len(point)):
            self.points[s, j] = point[j]
        return s


@compilable
class HeldModel(NamedTuple):
    """In place of an MDP that a reader's class wraps."""

    simulator: Any
    n_states: int
    n_actions: int
    gamma: float
    terminal: Bools

    def reset(self, rng: Rng) -> int:
        return self.simulator.reset(rng)

    def step(self, s: int, a: int, rng: Rng) -> Step:
        return self.simulator.step(s, a, rng)
