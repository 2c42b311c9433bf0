"""Put a case on which a function failed into words."""

import textwrap
import traceback
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from rlnotes.exercises.cases import Case
from rlnotes.exercises.comparison import Difference, form, plain

_WIDTH = 76
_LIBRARIES = (str(Path(__file__).parents[1]), str(Path(np.__file__).parents[1]))


def arguments(names: Iterable[str], case: Case) -> str:
    """An indented line for each argument, with every digit, so that it can be tried again."""
    named = zip(names, case, strict=False)  # a function may have options after these
    return "\n".join(_indented(f"{name} = {plain(value)!r}") for name, value in named)


def one_entry(found: Difference) -> str:
    """The first wrong entry. Whole results, side by side, can show the cause as well."""
    return f"result{found.place} is {_short(found.given)}, and should be {_short(found.wanted)}."


def whole_result(given: Any, wanted: Any, found: Difference) -> str:
    """What the function gave, and what it should have."""
    if not found.place and not isinstance(given, (dict, list)):
        return one_entry(found)
    both = f"it gives\n{_indented(_short(given))}\nand should give\n{_indented(_short(wanted))}"
    if form(found.given) == form(found.wanted):
        return both
    return f"{both}\nIt has {form(found.given)} where {form(found.wanted)} belongs."


def raised(error: Exception) -> str:
    """The error, and the last line of the reader's own that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [at.line for at in frames if at.line and not at.filename.startswith(_LIBRARIES)]
    report = f"it raises\n{_indented(f'{type(error).__name__}: {error}')}"
    return f"{report}\nat the line\n{_indented(lines[-1])}" if lines else report


def _short(result: Any) -> str:
    if isinstance(result, dict):
        return "{" + ", ".join(f"{key!r}: {_short(part)}" for key, part in result.items()) + "}"
    if isinstance(result, list):
        return f"[{', '.join(map(_short, result))}]"
    return f"{result + 0.0:.7g}" if isinstance(result, float) else repr(result)


def _indented(text: str) -> str:
    layout = textwrap.TextWrapper(_WIDTH, max_lines=8, placeholder=" ...", break_on_hyphens=False)
    layout.initial_indent, layout.subsequent_indent = " " * 2, " " * 6
    return layout.fill(text)
