"""Where figures go in the published page, which has no matplotlib and takes only plain data."""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from typing import Any

Send = Callable[[dict[str, Any]], None]

_current: ContextVar[Send | None] = ContextVar("screen", default=None)


def current() -> Send | None:
    """What takes the figures, or None outside the published page."""
    return _current.get()


@contextlib.contextmanager
def drawing_to(send: Send) -> Iterator[None]:
    """Give each chart and each animation to ``send``, as data."""
    token = _current.set(send)
    try:
        yield
    finally:
        _current.reset(token)
