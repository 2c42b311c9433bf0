"""Run a reader's code so that it cannot hang, flood the page or differ from one run to the next."""

import contextlib
import dis
import functools
import io
import linecache
import random
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from types import CodeType, FrameType
from typing import Any

import numpy as np

from rlnotes.exercises.failures import indented, is_readers

PATIENCE = 1.2  # seconds of the processor's time, with no sign of progress
_PATIENCES_IN_ALL = 20
# A browser's Python is slower, often runs on a phone, and knows only the clock's time.
_SLOWNESS = 3 if sys.platform == "emscripten" else 1
_LINES_BETWEEN_LOOKS = 32
_MOST_FOR_ONE_LOOK = 0.2  # so that one slow call, which may be compiling, is not taken for a loop
_LINES_SHOWN, _CHARACTERS_SHOWN = 20, 2000


class Stopped(BaseException):
    """Ends a reader's code with a message. ``except Exception`` does not catch it."""


class Watchdog:
    """Stops a call that runs too long.

    It traces the reader's own lines, because a signal needs the main thread of a Unix process,
    and a browser has neither signals nor threads.
    """

    def __init__(self, patience: float = PATIENCE) -> None:
        self._patience, self._idle, self._total = patience, 0.0, 0.0
        self._lines, self._clocks, self._armed = 0, (0.0, 0.0), False

    def progress(self) -> None:
        """Note that the code has done something of which it can do only so much."""
        self._idle = 0.0

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """The function's result. NumPy's warnings are silenced: the verdict names a NaN."""
        outer, self._clocks, self._armed = sys.gettrace(), _clocks(), True
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                sys.settrace(self._enter)
                return function(*arguments)
        except SystemExit:
            raise Stopped("Your function calls exit. It should return its result.") from None
        finally:
            self._armed = False
            sys.settrace(outer)

    def _enter(self, frame: FrameType, event: str, argument: Any) -> Any:
        if not is_readers(frame.f_code.co_filename):
            return None
        frame.f_trace_opcodes = _spins(frame.f_code)
        return self._line

    def _line(self, frame: FrameType, event: str, argument: Any) -> Any:
        self._lines += 1
        if self._lines >= _LINES_BETWEEN_LOOKS and event in ("line", "opcode"):
            before, self._clocks, self._lines = self._clocks, _clocks(), 0
            spent = min(max(map(float.__sub__, self._clocks, before)), _MOST_FOR_ONE_LOOK)
            self._idle, self._total = self._idle + spent, self._total + spent
            if self._idle > self._patience or self._total > _PATIENCES_IN_ALL * self._patience:
                raise _Overdue(self._complaint(frame), functools.partial(self._rearm, frame))
        return self._line

    def _complaint(self, frame: FrameType) -> str:
        line = linecache.getline(frame.f_code.co_filename, frame.f_lineno).strip()
        place = f" It was stopped at the line\n{indented(line)}" if line else ""
        if self._idle > self._patience:
            return f"Your function does not finish. Is there a loop that never ends?{place}"
        return f"Your function is too slow to be checked. Does it repeat some work?{place}"

    def _rearm(self, frame: FrameType | None) -> None:
        if self._armed:
            while frame is not None:
                frame.f_trace = self._enter(frame, "call", None)
                frame = frame.f_back
            self._lines = _LINES_BETWEEN_LOOKS
            sys.settrace(self._enter)


class _Overdue(Stopped):
    """Python stops tracing when a tracer raises. If a bare ``except:`` drops this, begin again."""

    def __init__(self, message: str, rearm: Callable[[], None]) -> None:
        super().__init__(message)
        self._rearm = rearm

    def __del__(self) -> None:
        self._rearm()


@functools.lru_cache(256)
def _spins(code: CodeType) -> bool:
    """Whether it has a jump to itself, as ``while True: pass`` has, which begins no new line."""
    return any("JUMP" in op.opname and op.argval == op.offset for op in dis.get_instructions(code))


def _clocks() -> tuple[float, float]:
    """The processor's time, and a tenth of the clock's, by which a loop that sleeps is stopped."""
    return time.process_time() / _SLOWNESS, time.perf_counter() / 10


@contextlib.contextmanager
def repeatable(seed: int) -> Iterator[None]:
    """Seed the two global generators, which a reader may prefer to ``rng``, and put them back."""
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002


class _Opening(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(0, _CHARACTERS_SHOWN + 1 - self.tell())])
        return len(text)


@contextlib.contextmanager
def brief_output() -> Iterator[None]:
    """Pass on only the first lines that are printed, since a check makes thousands of steps."""
    printed = _Opening()
    try:
        with contextlib.redirect_stdout(printed):
            yield
    finally:
        text = printed.getvalue()
        shown = "".join(text[:_CHARACTERS_SHOWN].splitlines(keepends=True)[:_LINES_SHOWN])
        if text:
            print(
                shown.rstrip("\n")
                + "\n(The rest of what it printed is left out.)" * (shown != text)
            )
