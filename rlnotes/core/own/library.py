"""What a reader's compiled code may use of Python and NumPy: what is known to behave the same.

Numba's generator draws NumPy's own streams, but checks no parameter, and some bad ones make it
loop for ever. So ``rng`` has the methods of :class:`Draws`.
"""

import builtins
import math
from typing import Any

import numpy as np
from numba.core import types
from numba.extending import overload, register_jitable
from numba.np.random.random_methods import buffered_bounded_lemire_uint32

from rlnotes.core import limits
from rlnotes.core.own.messages import refusal

_OFFERED = {
    builtins: """
        abs bool divmod enumerate float int len list max min print range round sorted sum zip
    """,
    math: """
        acos asin atan atan2 ceil copysign cos cosh degrees erf erfc exp expm1 fabs floor gamma
        hypot isfinite isinf isnan lgamma log log10 log1p log2 pow radians sin sinh sqrt tan tanh
        trunc
    """,
    np: """
        abs all any arange arccos arcsin arctan arctan2 argmax argmin array array_equal bool_ ceil
        concatenate copy cos count_nonzero cumsum dot empty empty_like exp expm1 eye flatnonzero
        float64 floor full full_like int64 isfinite isinf isnan linspace log log1p log2 max maximum
        mean min minimum nonzero ones ones_like outer prod searchsorted sign sin sort sqrt square
        std sum tan tanh var where zeros zeros_like
    """,
    np.linalg: "inv norm solve",
}
_ARRAY_MEMBERS = """
    T all any argmax argmin astype copy cumsum dot dtype fill flatten max mean min ndim nonzero prod
    ravel reshape shape size std sum var
"""
ARRAY_MEMBERS = frozenset(_ARRAY_MEMBERS.split())
_SUM_TOLERANCE = math.sqrt(np.finfo(float).eps)  # that of NumPy's choice
_WORD = 2**32 - 1


def _clip(a: Any, a_min: Any, a_max: Any) -> Any:
    """``np.clip``, which Numba offers only for arrays."""


@overload(_clip, strict=False)
def _compiled_clip(a: Any, a_min: Any, a_max: Any) -> Any:
    return lambda a, a_min, a_max: np.minimum(np.maximum(a, a_min), a_max)


def _round(a: Any, decimals: int = 0) -> Any:
    """``np.round``, in NumPy's own steps."""


@overload(_round, strict=False)
def _compiled_round(a: Any, decimals: Any = 0) -> Any:
    def of_floats(a: Any, decimals: int = 0) -> Any:
        scale = 10.0 ** abs(decimals)
        return np.rint(a * scale) / scale if decimals >= 0 else np.rint(a / scale) * scale

    def of_ints(a: Any, decimals: int = 0) -> Any:
        if decimals < 0:
            raise ValueError("when it is compiled, np.round of an int needs decimals >= 0")
        return a + 0

    return {types.float64: of_floats, types.int64: of_ints}.get(getattr(a, "dtype", a))


def _reversed(items: Any) -> Any:
    """``reversed``, which Numba lacks."""


@overload(_reversed, strict=False)
def _compiled_reversed(items: Any) -> Any:
    def of_range(items: range) -> range:
        first, step = items.start, items.step
        return range(first + (len(items) - 1) * step, first - step, -step)

    if isinstance(items, types.List):  # a copy would miss changes that the loop makes to it
        raise refusal("reversed does not compile for a list; write x[::-1]")
    return of_range if isinstance(items, types.RangeType) else lambda items: items[::-1]


@register_jitable
def _any(items: Any) -> bool:
    found = False
    for item in items:
        found |= bool(item)
    return found


@register_jitable
def _all(items: Any) -> bool:
    return not _any([not item for item in items])


# By identity, since a reader's value may not be hashable.
FUNCTIONS: dict[int, Any] = {
    id(getattr(home, name)): getattr(home, name)
    for home, names in _OFFERED.items()
    for name in names.split()
} | {
    id(np.clip): _clip,
    id(np.round): _round,
    id(any): _any,
    id(all): _all,
    id(reversed): _reversed,
}


def _count(options: Any) -> Any:
    """How many things ``choice`` chooses from."""


def _option(options: Any, i: int) -> Any:
    """The i-th of them."""


@overload(_count, strict=False)
def _compiled_count(options: Any) -> Any:
    if isinstance(options, types.Integer):
        return lambda options: options
    return lambda options: len(options)


@overload(_option, strict=False)
def _compiled_option(options: Any, i: Any) -> Any:
    if isinstance(options, types.Integer):
        return lambda options, i: i
    if isinstance(getattr(options, "dtype", None), types.BaseTuple):
        return None  # NumPy would give an array, which adds otherwise than a tuple does
    return lambda options, i: options[i]


def _integer(rng: Any, low: int, high: int, size: Any) -> Any:
    """``rng.integers``, without the array that Numba's own makes for each draw."""


@overload(_integer, strict=False)
def _compiled_integer(rng: Any, low: Any, high: Any, size: Any) -> Any:
    if not isinstance(size, types.NoneType | types.Omitted):
        return lambda rng, low, high, size: rng.integers(low, high, size)

    def draw(rng: Any, low: int, high: int, size: Any) -> Any:
        if 1 < high - low < _WORD:
            return low + np.int64(buffered_bounded_lemire_uint32(rng.bit_generator, high - low - 1))
        return rng.integers(low, high)

    return draw if isinstance(low, types.Integer) and isinstance(high, types.Integer) else None


def _shuffle(rng: Any, x: Any, axis: int) -> None:
    """``rng.shuffle``, which Numba offers only for arrays."""


@overload(_shuffle, strict=False)
def _compiled_shuffle(rng: Any, x: Any, axis: Any) -> Any:
    def of_list(rng: Any, x: Any, axis: int) -> None:
        if axis != 0:
            raise ValueError("rng.shuffle of a list needs axis=0")
        x[:] = [x[i] for i in rng.permutation(len(x))]

    if isinstance(x, types.BaseTuple):
        raise refusal("a tuple, or a list from outside, cannot be shuffled; shuffle list(x)")
    return of_list if isinstance(x, types.List) else lambda rng, x, axis: rng.shuffle(x, axis)


class Draws:
    """The methods of ``rng``. Within them, ``self`` is Numba's own generator."""

    def integers(
        self: Any, low: Any, high: Any = None, size: Any = None, endpoint: bool = False
    ) -> Any:
        first, end = (0, low) if high is None else (low, high)
        if first >= end + endpoint:
            raise ValueError("rng.integers needs low < high")
        return _integer(self, first, end + endpoint, size)

    def choice(self: Any, a: Any, p: Any = None) -> Any:
        n = _count(a)
        if n < 1:
            raise ValueError("rng.choice has nothing to choose from")
        if p is None:
            return _option(a, _integer(self, 0, n, None))
        total, lowest = 0.0, 0.0
        for chance in p:
            total, lowest = total + chance, min(lowest, chance)
        if len(p) != n or lowest < 0 or not abs(total - 1) <= _SUM_TOLERANCE:
            raise ValueError("rng.choice needs a probability for each option, and a sum of 1")
        u, i, running = self.random(), 0, 0.0
        for chance in p:
            running += chance
            i += running / total <= u
        return _option(a, i)

    def shuffle(self: Any, x: Any, axis: int = 0) -> None:
        _shuffle(self, x, axis)

    def uniform(self: Any, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
        if not 0 <= high - low < math.inf:
            raise ValueError("rng.uniform needs finite bounds, with low <= high")
        return self.uniform(float(low), float(high), size)

    def normal(self: Any, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
        if scale < 0:
            raise ValueError("rng.normal needs scale >= 0")
        return self.normal(float(loc), float(scale), size)

    def lognormal(self: Any, mean: Any = 0.0, sigma: Any = 1.0, size: Any = None) -> Any:
        if sigma < 0:
            raise ValueError("rng.lognormal needs sigma >= 0")
        return self.lognormal(float(mean), float(sigma), size)

    def exponential(self: Any, scale: Any = 1.0, size: Any = None) -> Any:
        if scale < 0:
            raise ValueError("rng.exponential needs scale >= 0")
        return self.exponential(float(scale), size)

    def gamma(self: Any, shape: Any, scale: Any = 1.0, size: Any = None) -> Any:
        if not 0 <= shape < math.inf or scale < 0:
            raise ValueError("rng.gamma needs a finite shape >= 0, and scale >= 0")
        return self.gamma(float(shape), float(scale), size)

    def beta(self: Any, a: Any, b: Any, size: Any = None) -> Any:
        if not (limits.BETA_PRIOR[0] <= a < math.inf and limits.BETA_PRIOR[0] <= b < math.inf):
            raise ValueError("when it is compiled, rng.beta needs finite a and b of at least 0.01")
        return self.beta(float(a), float(b), size)

    def binomial(self: Any, n: Any, p: Any, size: Any = None) -> Any:
        if n < 0 or not 0 <= p <= 1:
            raise ValueError("rng.binomial needs n >= 0, and p from 0 to 1")
        return self.binomial(n, float(p), size)

    def poisson(self: Any, lam: Any = 1.0, size: Any = None) -> Any:
        if not 0 <= lam < 1e18:
            raise ValueError("rng.poisson needs lam from 0 to 1e18")
        return self.poisson(float(lam), size)

    def geometric(self: Any, p: Any, size: Any = None) -> Any:
        if not 0 < p <= 1:
            raise ValueError("rng.geometric needs p above 0, and at most 1")
        return self.geometric(float(p), size)


# These have no parameter to check.
NUMBAS_DRAWS = ("random", "standard_normal", "permutation")
DRAWS = {name: method for name, method in vars(Draws).items() if name[0] != "_"}
