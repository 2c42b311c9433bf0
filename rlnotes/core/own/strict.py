"""Operations that fail as they do in Python, where Numba's own would give a wrong number."""

import math
import operator
from typing import Any

from numba.core import types

TOO_LARGE = "an integer has passed 2**63, which is the most that compiled code can hold"


def _power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError("an int to a negative power does not compile; make the base a float")
    if abs(float(base)) ** float(exponent) >= 2.0**63:
        raise OverflowError(TOO_LARGE)
    return base**exponent


def real_power(base: float, exponent: float) -> float:
    power = base**exponent
    if not math.isfinite(power) and math.isfinite(base) and math.isfinite(exponent):
        raise ArithmeticError("a power is too large, or is not a real number")
    return power


def _shift_left(number: int, places: int) -> int:
    if places < 0 or places > 62 or (number << places) >> places != number:
        raise OverflowError(TOO_LARGE)
    return number << places


def _shift_right(number: int, places: int) -> int:
    if places < 0:
        raise ValueError("negative shift count")
    return number >> min(places, 63)


def require_whole(x: float) -> None:
    if math.isnan(x):
        raise ValueError("cannot convert float NaN to integer")
    if abs(x) >= 2.0**63:
        raise OverflowError(TOO_LARGE)


def _require_indices(indices: Any, size: int) -> None:
    for i in indices.flat:
        if not -size <= i < size:
            raise IndexError("index is out of bounds")


def _require_mask(mask: Any, size: int) -> None:
    if len(mask) != size:
        raise IndexError("a boolean index does not match the array's length")


def _require_index(i: int, size: int) -> None:
    if not -size <= i < size:
        raise IndexError("index is out of bounds")


ON_INTS = {operator.pow: _power, operator.lshift: _shift_left, operator.rshift: _shift_right}
INDEX_CHECKS = {None: _require_index, types.int64: _require_indices, types.boolean: _require_mask}
