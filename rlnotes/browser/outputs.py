"""What a run shows, as plain data. ``book/_page/outputs.js`` draws each ``kind``."""

import contextlib
import io
import itertools
from collections.abc import Callable, Iterator
from typing import Any

from rlnotes.core import limits
from rlnotes.core.tables import ShownAsTable, Table
from rlnotes.display import chart
from rlnotes.display.sketch import Sketch
from rlnotes.exercises.questions import Verdict
from rlnotes.exercises.supervision import Stopped

Output = dict[str, Any]
Send = Callable[[Output], None]


def note(text: str) -> Output:
    """A remark of the page's own."""
    return {"kind": "note", "text": text}


def error(text: str) -> Output:
    """Why a run ended early."""
    return {"kind": "error", "text": shortened(text)}


def of_value(value: Any) -> Output:
    """How to show the value of a cell's last line."""
    if isinstance(value, Verdict):
        return {"kind": "verdict", "right": value.right, "text": shortened(value.message)}
    if isinstance(value, Sketch):
        return chart.of_figure(value, "", "")
    if isinstance(value, ShownAsTable):
        value = value.table()
    if isinstance(value, Table):
        return {"kind": "table", "head": value._head, "rows": value._body, "notes": value.notes}
    return {"kind": "value", "text": shortened(repr(value))}


def shortened(text: str) -> str:
    """As much of ``text`` as a page should hold."""
    most = limits.SHOWN_CHARACTERS
    return text if len(text) <= most else f"{text[:most]}\n(The rest is left out.)"


def few_figures(send: Send) -> Send:
    """``send``, but it ends a run that draws on and on, which would freeze the page."""
    figures = itertools.count(1)

    def counted(output: Output) -> None:
        if output["kind"] in ("chart", "animation") and next(figures) > limits.SHOWN_FIGURES:
            raise Stopped(
                f"Your code was stopped, since the page shows at most {limits.SHOWN_FIGURES} "
                "figures from one run. Does it draw inside a loop?"
            )
        send(output)

    return counted


class _Printer(io.TextIOBase):
    """Sends the beginning of what is printed, and ends a run that prints on and on."""

    def __init__(self, send: Send) -> None:
        self._send, self._is_full = send, False
        self._characters = self._lines = self._writes = 0

    def write(self, text: str) -> int:
        if not self._is_full:
            lines = text[: limits.SHOWN_CHARACTERS - self._characters].splitlines(keepends=True)
            shown = "".join(lines[: limits.SHOWN_LINES - self._lines])
            if shown:
                self._send({"kind": "print", "text": shown})
            self._lines += shown.count("\n")
            if shown != text:
                self._is_full = True
                self._send(note("The rest of what it printed is left out."))
        self._characters += len(text)
        self._writes += 1
        if self._characters > limits.PRINTED_CHARACTERS or self._writes > limits.PRINTED_PIECES:
            raise Stopped("Your code printed so much that it was stopped. Does a loop never end?")
        return len(text)


@contextlib.contextmanager
def printing_to(send: Send) -> Iterator[None]:
    """Turn what is printed, warnings included, into outputs."""
    printer: Any = _Printer(send)
    with contextlib.redirect_stdout(printer), contextlib.redirect_stderr(printer):
        yield
