"""Hand the marked functions and records to Numba. Only a call that compiles imports this."""

import functools
import inspect
import threading
from collections.abc import Callable
from typing import Any

import numba
from numba.extending import overload, overload_method, register_jitable

from rlnotes.core import compilation, stopping
from rlnotes.core.code_cache import CodeCache
from rlnotes.core.intrinsics import borrowed, heed_alarm, python_caller

_LOOP = {"forceinline": True, "error_model": "numpy", "_nrt": True}
_HELPER = _LOOP | {"_nrt": False}  # no allocation, and so no reference counting
_methods: set[str] = set()
_lock = threading.Lock()


def is_off() -> bool:
    """Whether ``NUMBA_DISABLE_JIT`` asks for plain Python."""
    return numba.config.DISABLE_JIT


def compile_for(loop: Callable[..., Any], arguments: tuple[Any, ...]) -> Callable[..., Any]:
    """The machine code of ``loop``, which takes arguments like these as one tuple."""

    def work() -> Any:
        with _lock:
            while compilation.marked:
                _declare(*compilation.marked.pop())
            return _dispatcher(loop).compile((numba.typeof(arguments),))

    return stopping.sheltered(work)  # Numba and LLVM do not recover from an interruption


def _declare(mark: str, item: Any) -> None:
    if mark == "inlined":
        register_jitable(**_HELPER)(item)
    elif mark == "interpreted":
        call = python_caller(item)  # Numba's objmode would compile in the middle of a run
        overload(item, strict=False, jit_options=_HELPER)(lambda n: lambda n: call(n))
    elif mark == "compiled":
        loop = inspect.unwrap(item)
        overload(item, strict=False, jit_options=_LOOP)(functools.wraps(loop)(lambda *types: loop))
    elif (name := item.__name__) not in _methods:
        _methods.add(name)

        @overload_method(numba.types.BaseNamedTuple, name, strict=False, jit_options=_HELPER)
        @functools.wraps(item)
        def method_of(record: Any, *args: Any) -> Any:
            ours = record.instance_class in compilation.records
            return getattr(record.instance_class, name, None) if ours else None


@overload(stopping.heed, jit_options=_HELPER)
def _compiled_heed() -> Any:
    return lambda: heed_alarm()


@functools.cache
def _dispatcher(loop: Callable[..., Any]) -> Any:
    def entry(arguments: Any) -> Any:
        return loop(*borrowed(arguments))

    entry.__qualname__ = f"{loop.__module__}.{loop.__qualname__}"  # names its symbols
    dispatcher = numba.njit(entry, nogil=True, error_model="numpy")
    dispatcher._cache = CodeCache(entry.__qualname__)
    return dispatcher
