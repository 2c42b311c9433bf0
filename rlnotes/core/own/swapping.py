"""Swap the Python objects among a loop's arguments for stand-ins that compiled code can use.

An object offers one by a method ``_stand_in(swap)``. Nothing is swapped until a loop is called, and
all is put back when it ends, so that no stand-in can be out of date.
"""

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")

MARK = "_rlnotes_compiled"
WHOLE, NOTHING = -1, -2  # in place of the length of an answer that is one int, or is None
# For a class of ours that a reader's code may hold: the record that takes an object's place.
RECORDS_FOR: dict[type, Callable[[Any], Any]] = {}


class Rejected(Exception):
    """Compiled code has been given a bad answer. It leaves Python to say what is wrong with it."""


class NoStandIn(Exception):
    """Why a run must be plain Python after all."""


def call_at(address: int, like: T, arguments: tuple[Any, ...]) -> T:
    """Call a reader's machine code, whose answer has the type of ``like``.

    So a loop of ours knows it only by a number, and serves every class without being compiled anew.
    """
    raise TypeError("only compiled code can call an address")


def is_marked(value: Any) -> bool:
    """Whether ``value`` is or holds an environment whose class is marked ``@rl.compiled``."""
    if getattr(value, MARK, False) is True:
        return True
    return isinstance(value, tuple) and any(map(is_marked, value))


class Swap(contextlib.ExitStack):
    """The stand-ins of one call. What must follow the call goes on this stack.

    After that, a call that has succeeded is put to the ``last_checks``.
    """

    def __init__(self, compiler: Any) -> None:
        super().__init__()
        self.compiler = compiler
        self._made: dict[Any, Any] = {}
        self.last_checks: list[Callable[[], None]] = []
        self.push(self._check_last)

    def _check_last(self, kind: Any, error: Any, traceback: Any) -> None:
        for check in () if kind else self.last_checks:
            check()

    def of(self, value: Any) -> Any:
        """``value``, with a stand-in for each of its parts that offers one."""
        if hasattr(type(value), "_stand_in"):
            return self.once(id(value), lambda: value._stand_in(self))
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(map(self.of, value))
        return value

    def once(self, key: Any, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def explain(self, check: Callable[[], Any]) -> None:
        """If an answer is :class:`Rejected`, call ``check``, which raises if it knows the fault."""

        def leave(kind: Any, error: Any, traceback: Any) -> None:
            if kind is Rejected:
                try:
                    check()
                except ValueError as fault:
                    raise fault from None

        self.push(leave)
