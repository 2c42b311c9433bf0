"""A reader's function of a real-valued state, such as a policy, as compiled code calls it."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rlnotes.core.checks import SUM_TOLERANCE
from rlnotes.core.compilation import compilable
from rlnotes.core.own.swapping import WHOLE, Rejected, Swap, call_at
from rlnotes.core.sampling import draw
from rlnotes.core.types import Floats, Rng
from rlnotes.problems.guards import RealValued


@compilable
class StateFunction(NamedTuple):
    """The function at ``address``, with room for its ``answer`` and for a state at ``fault``."""

    address: int
    answer: Floats
    fault: Floats

    def ask(self, point: Floats) -> int:
        """Put the function's answer in its place, and give the length that it had."""
        return call_at(self.address, 0, (point, self.answer))

    def reject(self, point: Floats) -> None:
        for j in range(len(point)):
            self.fault[j] = point[j]
        raise Rejected


def state_function(
    swap: Swap,
    problem: RealValued,
    function: Any,
    name: str,
    size: int,
    check: Callable[[Any], Any],
) -> StateFunction:
    """``function``, whose answers have this ``size``. ``check`` says what is wrong in a state."""
    fault = np.full(swap.of(problem).points.shape[1], np.nan)
    address = swap.compiler.of_state(function, problem.form, name)
    swap.explain(lambda: np.isnan(fault).all() or check(problem.state_like(fault)))
    return StateFunction(address, np.zeros(size), fault)


@compilable
class CompiledPolicy(NamedTuple):
    """In place of a :class:`FunctionPolicy`."""

    function: StateFunction
    points: Floats
    cumulative: Floats

    def refresh_row(self, s: int) -> None:
        """Make the function's answer the probabilities in ``s``."""
        length, chances = self.function.ask(self.points[s]), self.function.answer
        if length == WHOLE and 0 <= chances[0] < len(chances):
            chosen, length = int(chances[0]), len(chances)
            for a in range(len(chances)):
                chances[a] = a == chosen
        total = 0.0
        for chance in chances:
            total += chance if chance >= 0 else math.nan
        if length != len(chances) or not abs(total - 1) <= SUM_TOLERANCE:
            self.function.reject(self.points[s])
        for a in range(len(chances)):
            chances[a] /= total

    def act(self, s: int, rng: Rng) -> int:
        self.refresh_row(s)
        total = 0.0
        for a in range(len(self.cumulative)):
            total += self.function.answer[a]
            self.cumulative[a] = total
        for a in range(len(self.cumulative)):
            self.cumulative[a] /= total
        return draw(self.cumulative, 0, len(self.cumulative) - 1, rng)

    def probability(self, s: int, a: int) -> float:
        self.refresh_row(s)
        return self.function.answer[a]
