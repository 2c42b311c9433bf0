"""Compile a call of a reader's function, such as a loop."""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import types

from rlnotes.core import compilation, machine_code, stopping
from rlnotes.core.checks import warn
from rlnotes.core.own import messages
from rlnotes.core.own.constants import readable
from rlnotes.core.own.pipeline import Checked
from rlnotes.core.own.swapping import Swap
from rlnotes.core.own.translation import (
    is_compiled_too_often,
    is_function,
    require_unchanged,
    translated,
)

_machine_code: dict[Any, Callable[..., Any]] = {}


def run(swap: Swap, function: Any, arguments: tuple[Any, ...]) -> Any:
    """Call ``function`` as it is now, compiled."""
    names = function.__code__.co_varnames
    with messages.reporting(function.__name__):
        if len(arguments) > function.__code__.co_argcount + function.__code__.co_kwonlyargcount:
            raise messages.refusal("it takes * or ** arguments, so name each parameter")
        checked, arguments = translated(function), tuple(map(_passable, arguments, names))
        key = checked, *(compilation.kind_of((a,)) or numba.typeof(a) for a in arguments)
        if key not in _machine_code:
            _machine_code[key] = machine_code.compiling(
                lambda: _entry(checked, numba.typeof(arguments))
            )
    if is_compiled_too_often(function):
        warn(
            f"{function.__name__} is compiled anew whenever a value that it names from outside "
            "changes. Make that value a parameter, and pass it by keyword"
        )
    swap.last_checks.append(lambda: require_unchanged(function, checked))
    return stopping.interruptibly(_machine_code[key], arguments)


def _passable(value: Any, name: str) -> Any:
    if (
        type(value) is float
        or compilation.is_record(value)
        or isinstance(value, np.random.Generator)
    ):
        return value
    if type(value) is tuple:
        return tuple(_passable(item, name) for item in value)
    return translated(value) if is_function(value) else readable(value, name)


@functools.cache
def _entry(function: Checked, kinds: Any) -> Callable[..., Any]:
    function.compile(tuple(kinds))
    borrowed = machine_code.borrowed

    def entry(arguments: Any) -> Any:
        return function(*arguments)

    def quick_entry(arguments: Any) -> Any:
        return function(*borrowed(arguments))

    # What it returns might be part of an argument, and then needs that one's reference count.
    is_loop = function.overloads[tuple(kinds)].signature.return_type == types.none
    return numba.njit(quick_entry if is_loop else entry, nogil=True).compile((kinds,))
