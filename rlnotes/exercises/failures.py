"""Put a case on which a function failed into words."""

import functools
import os
import textwrap
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from rlnotes.exercises.cases import Case
from rlnotes.exercises.comparison import Difference, form, plain

_WIDTH = 76
_FOLDERS = Path(__file__).parents[1], Path(np.__file__).parents[1], Path(textwrap.__file__).parent
_LIBRARIES = (*(f"{folder}{os.sep}" for folder in _FOLDERS), "<frozen ")


def arguments(names: Iterable[str], case: Case) -> str:
    """An indented line for each argument, with every digit, so that it can be tried again."""
    named = zip(names, case, strict=False)  # a function may have options after these
    return "\n".join(indented(f"{name} = {plain(value)!r}") for name, value in named)


def one_entry(found: Difference) -> str:
    """The first wrong entry. Whole results, side by side, can show the cause as well."""
    return f"result{found.place} is {short(found.given)}, and should be {short(found.wanted)}."


def whole_result(given: Any, wanted: Any, found: Difference) -> str:
    """What the function gave, and what it should have."""
    if not found.place and not isinstance(given, (dict, list)):
        return one_entry(found)
    both = f"it gives\n{indented(short(given))}\nand should give\n{indented(short(wanted))}"
    if form(found.given) == form(found.wanted):
        return both
    return f"{both}\nIt has {form(found.given)} where {form(found.wanted)} belongs."


def raised(error: Exception) -> str:
    """The error, and the last line of the reader's own that led to it."""
    report = f"it raises\n{indented(f'{type(error).__name__}: {error}')}"
    line = readers_line(error)
    return f"{report}\nat the line\n{indented(line)}{_other_cell(error)}" if line else report


def _other_cell(error: BaseException) -> str:
    """Name the function at fault if it is not in the checked cell, where the reader would look."""
    own = [at for at in traceback.extract_tb(error.__traceback__) if is_readers(at.filename)]
    if own[-1].filename == own[0].filename or not own[-1].name.isidentifier():
        return ""
    return f"\nwhich is in {own[-1].name}, outside this cell."


def readers_line(error: BaseException) -> str:
    """The last line of the reader's own that led to ``error``, or "" if its text is not known."""
    frames = traceback.extract_tb(error.__traceback__)
    return ["", *(at.line for at in frames if at.line and is_readers(at.filename))][-1]


@functools.cache
def is_readers(filename: str) -> bool:
    """Whether a source file belongs to neither Python, a library nor this package."""
    return not filename.startswith(_LIBRARIES)


def short(result: Any) -> str:
    """A plain result, with seven digits to a number."""
    if isinstance(result, dict):
        return "{" + ", ".join(f"{key!r}: {short(part)}" for key, part in result.items()) + "}"
    if isinstance(result, list):
        return f"[{', '.join(map(short, result))}]"
    return f"{result + 0.0:.7g}" if isinstance(result, float) else repr(result)


def indented(text: str) -> str:
    """``text`` set in, and wrapped to at most eight lines."""
    layout = textwrap.TextWrapper(_WIDTH, max_lines=8, placeholder=" ...", break_on_hyphens=False)
    layout.initial_indent, layout.subsequent_indent = " " * 2, " " * 6
    return layout.fill(text)
