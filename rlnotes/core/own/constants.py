"""A reader's data in the forms that compiled code can read, and keys that change when it does."""

import hashlib
import operator
from collections.abc import Hashable
from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.extending import NativeValue, models, overload, overload_method, register_model, unbox

from rlnotes.core import limits
from rlnotes.core.own.frozen import FrozenList, Incomparable, shared
from rlnotes.core.own.messages import refusal
from rlnotes.core.own.swapping import RECORDS_FOR

WIDE = np.dtype(np.float64), np.dtype(np.int64), np.dtype(bool)
NARROW = (
    "compiled arithmetic on {} differs from NumPy's, so use np.float64, np.int64 or bool in its "
    "place"
)


def is_data(value: Any) -> bool:
    kinds = int, float, str, tuple, list, set, frozenset, dict, range, np.ndarray, np.generic
    return value is None or isinstance(value, kinds)


def as_record(value: Any) -> Any:
    """The record that takes the place of one of the package's objects. Others are left alone."""
    makers = (make for kind, make in RECORDS_FOR.items() if isinstance(value, kind))
    return next(makers, lambda same: same)(value)


def readable(value: Any, name: str) -> Any:
    """``value`` with tuples for its lists and sets, which compiled code can then only read."""
    if not is_data(value):
        raise refusal(f"{name} holds a {type(value).__name__}, which compiled code cannot use")
    if isinstance(value, np.ndarray | np.generic):
        if isinstance(value, np.ndarray) and type(value) is not np.ndarray:
            raise refusal(f"{name} is a {type(value).__name__}, and must be a plain array")
        if value.dtype.kind in "US":
            raise refusal(f"{name} is NumPy's text, so make it a string or a list of strings")
        if value.dtype not in WIDE:
            raise refusal(f"{name}: {NARROW.format(value.dtype)}")
        return value if isinstance(value, np.ndarray) else value.item()
    if isinstance(value, int) and not isinstance(value, bool):
        if not -(2**63) <= value < 2**63:
            raise refusal(f"{name} is too large for an integer of 64 bits")
        return int(value)  # an IntEnum is its number
    if value is None or isinstance(value, bool | float | str):
        return value
    if len(value) > limits.COMPILED_ITEMS:
        raise refusal(f"{name} has over {limits.COMPILED_ITEMS:,} items, so make it an array")
    items = [readable(item, name) for item in value]
    if isinstance(value, dict):
        if type(value) is not dict or not value:
            raise refusal(f"{name} is a dict to be filled in; use an array")
        return Lookup(alike(items), alike([readable(item, name) for item in value.values()]))
    if isinstance(value, tuple):
        return _remade(value, items)
    return (FrozenList if isinstance(value, list) else Incomparable)(alike(items))


def _remade(value: tuple[Any, ...], items: Any) -> Any:
    plain = FrozenList if isinstance(value, FrozenList) else tuple
    return getattr(value, "_make", Incomparable if type(value) is Incomparable else plain)(items)


def alike(items: list[Any]) -> tuple[Any, ...]:
    """Ints that stand beside floats become floats, since only one type can be indexed."""
    kinds = set(map(type, items))
    if kinds == {int, float}:
        return tuple(map(float, items))
    if kinds <= {tuple, FrozenList, Incomparable} and len(set(map(len, items))) == 1 and items[0]:
        columns = (alike(list(column)) for column in zip(*items, strict=True))
        return tuple(map(shared(kinds), zip(*columns, strict=True)))
    return tuple(items)


def fingerprint(value: Any) -> Hashable:
    """A key for what :func:`readable` gives. ``==`` would take 1 for 1.0, and 0.0 for -0.0."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, tuple):
        return type(value).__name__, getattr(value, "_fields", ()), *map(fingerprint, value)
    if isinstance(value, Lookup):
        return value._numba_type_
    return repr(value) if is_data(value) else value


def detached(value: Any) -> Any:
    """``value`` with its own arrays, since Numba keeps only the address of a large one."""
    if isinstance(value, tuple):
        return _remade(value, map(detached, value))
    return value.copy() if isinstance(value, np.ndarray) else value


class Lookup:
    """A dict that compiled code can read. All that it holds is part of its type."""

    def __init__(self, keys: tuple[Any, ...], values: tuple[Any, ...]) -> None:
        self._numba_type_ = LookupType(keys, values)


class LookupType(types.Dummy):
    def __init__(self, keys: tuple[Any, ...], values: tuple[Any, ...]) -> None:
        self.keys, self.values = keys, detached(values)
        self._key = fingerprint((keys, values))
        super().__init__("a dict")

    @property
    def key(self) -> Hashable:
        return self._key


register_model(LookupType)(models.OpaqueModel)
unbox(LookupType)(lambda kind, value, c: NativeValue(c.context.get_dummy_value()))


@numba.extending.register_jitable
def _position(keys: Any, key: Any) -> int:
    for i, known in enumerate(keys):
        if known == key:
            return i
    return -1


@overload(operator.getitem, strict=False)
def _look_up(table: Any, key: Any) -> Any:
    if not isinstance(table, LookupType):
        return None
    keys, values = table.keys, table.values

    def look_up(table: Any, key: Any) -> Any:
        i = _position(keys, key)
        if i < 0:
            raise KeyError("the dict has no such key")
        return values[i]

    return look_up


@overload(operator.contains, strict=False)
def _holds(table: Any, key: Any) -> Any:
    keys = table.keys if isinstance(table, LookupType) else None
    return keys and (lambda table, key: _position(keys, key) >= 0)


@overload_method(LookupType, "get", strict=False)
def _get(table: Any, key: Any, default: Any = None) -> Any:
    return lambda table, key, default=None: table[key] if key in table else default  # noqa: SIM401
