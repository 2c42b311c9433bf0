"""Operations that fail as they do in Python, where Numba's own would give a wrong number."""

import math
import operator
from typing import Any

import numpy as np
from numba.core import types
from numba.extending import register_jitable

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


@register_jitable
def _extent(array: Any) -> tuple[int, int]:
    """The addresses of its first and last items in memory."""
    first = last = int(np.int64(array.ctypes.data))
    for axis in range(array.ndim):
        reach = (array.shape[axis] - 1) * array.strides[axis]
        first, last = first + min(reach, 0), last + max(reach, 0)
    return first, last


def operand(target: Any, other: Any) -> Any:
    """``other``, fit for ``target += other``. Numba's would read what it has just written."""
    fits = other.ndim <= target.ndim
    for axis in range(1, min(other.ndim, target.ndim) + 1):
        fits &= other.shape[-axis] in (1, target.shape[-axis])
    if not fits:
        raise ValueError("the array on the right does not fit the shape of the one on the left")
    (first, last), (others_first, others_last) = _extent(target), _extent(other)
    return np.copy(other) if first <= others_last and others_first <= last else other


ON_INTS = {operator.pow: _power, operator.lshift: _shift_left, operator.rshift: _shift_right}
INDEX_CHECKS = {None: _require_index, types.int64: _require_indices, types.boolean: _require_mask}
