"""Bound the time that the book's own code takes to make the names that a reader has borrowed."""

import contextlib
import sys
import time
from collections.abc import Iterator
from typing import Any

from rlnotes.core import limits
from rlnotes.exercises.supervision import Stopped


@contextlib.contextmanager
def briefly(borrowed: list[str]) -> Iterator[None]:
    """A reader who forgets to set ``q`` should not wait for the experiment that made the book's.

    That time is spent inside the package, where a ``Watchdog`` does not look.
    """
    deadline, outer = time.perf_counter() + limits.BORROWING_SECONDS, sys.gettrace()

    def on_each_call(*_: Any) -> None:
        if time.perf_counter() > deadline:
            raise Stopped(
                f"Your code takes {', '.join(borrowed)} from the text above, and making that takes "
                "too long for the page. If you meant a variable of your own, give it a value first."
            )

    sys.settrace(on_each_call if borrowed else outer)
    try:
        yield
    finally:
        sys.settrace(outer)
