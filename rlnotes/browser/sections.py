"""Run a lab's "Your agent at work" with the reader's function.

The page's Python is too slow for the package's many runs. So the build makes them, and keeps the
arrays that the lab reads. Here each call of ``rl.repeat`` gives the next of those.
"""

import base64
import contextlib
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from rlnotes.browser import outputs
from rlnotes.browser.cells import Cell
from rlnotes.display import screen

_WHOLE = ""  # in place of an attribute's name, when the result is itself an array


def packed(results: Iterable[Any], attributes: Iterable[str]) -> str:
    """Those ``attributes`` of each result that are arrays, as text. A figure needs few digits."""
    arrays = {}
    for i, result in enumerate(results):
        is_array = isinstance(result, np.ndarray)
        parts = {_WHOLE: result} if is_array else {a: getattr(result, a, None) for a in attributes}
        for name, part in parts.items():
            if np.ma.is_masked(part):
                raise ValueError(f"the runs' {name or 'results'} differ in length")
            if isinstance(part, np.ndarray):
                arrays[f"{i}.{name}"] = np.asarray(
                    part, np.float32 if part.dtype == float else None
                )
    file = io.BytesIO()
    np.savez_compressed(file, allow_pickle=False, **arrays)
    return base64.b64encode(file.getvalue()).decode()


def unpacked(text: str) -> list[Any]:
    """What :func:`packed` kept of each result."""
    results: dict[str, dict[str, Any]] = {}
    with np.load(io.BytesIO(base64.b64decode(text))) as arrays:
        for key, array in arrays.items():
            number, name = key.split(".")
            results.setdefault(number, {})[name] = array
    return [parts.get(_WHOLE, SimpleNamespace(**parts)) for parts in results.values()]


@contextlib.contextmanager
def repeating_by(repeat: Callable[..., Any]) -> Iterator[None]:
    """Put ``repeat`` in the place of ``rl.repeat``."""
    package: Any = sys.modules["rlnotes"]
    usual, package.repeat = package.repeat, repeat
    try:
        yield
    finally:
        package.repeat = usual


def run_section(readers: dict[str, Any], setup: str, cells: list[Any], kept: str) -> None:
    """Run ``cells``, which are pairs of a place in the page and code, and say where each begins."""
    send = screen.current()
    assert send, "only the page runs a section"
    names = dict(readers)  # so that the book's names do not replace those of the reader's code
    results = iter(unpacked(kept))
    with repeating_by(lambda *_, **__: next(results)):
        Cell("The text above", setup).run(names)
        for place, code in cells:
            send({"kind": "place", "place": place})
            if (value := Cell("The lab's cell", code).run(names)) is not None:
                send(outputs.of_value(value))
