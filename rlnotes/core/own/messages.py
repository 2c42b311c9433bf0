"""Short messages that show the reader's own line, for code that fails to compile or to run.

Numba wraps an error in pages of its own at each level of a call. So ours carry their cause and
their place between marks, by which they are found again.
"""

import contextlib
import functools
import linecache
import re
import threading
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from numba.core import errors, types

_CAUSE, _PLACE = re.compile("⟦(.*?)⟧"), re.compile(r"⟪(\d+)⟫")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LONGEST_CAUSE = 200
_PLAIN_WORDS = {
    r"Cannot unify .* for '([A-Za-z_]\w*)": "{} holds things of different types",
    "Cannot unify": "an expression gives things of different types, and must keep to one",
    r"Type of variable '\$": "a value has no type that can be worked out; if it is from :=, use =",
    "Can't unify return type": "it returns things of different types, and must keep to one",
    r"Cannot infer the type of variable '(\w+)": "the type of what {} holds cannot be worked out",
    r"(?:Name|Variable) '(\w+)' is not defined": "{} is used before it has a value",
    r"Cannot bind .* to signature '(\(.*?\))'": "a function of {} is given other arguments",
    "re-entrant|[Rr]ecursi": "a function may not call itself",
    "yield in a closure": "a generator expression does not compile; put it in square brackets",
    r"unsupported opcode \((\w+)": "this statement does not compile ({})",
}
_BY_KIND = {
    types.Boolean: "True or False",
    types.Integer: "an int",
    types.Float: "a float",
    types.UnicodeType: "a string",
    types.NoneType: "None",
    types.List: "a list",
    types.SliceType: "a slice",
    types.NumPyRandomGeneratorType: "rng",
    types.Callable: "a function",
}


class Place(NamedTuple):
    function: str
    file: str
    line: int

    def __str__(self) -> str:
        text = linecache.getline(self.file, self.line).strip()
        return f"line {self.line}, in {self.function}" + (f":\n    {text}" if text else "")


class CannotCompile(ValueError):
    """A reader's code that is marked ``@rl.compiled`` is not of a kind that can be."""


_places: dict[Place, int] = {}
_failure = threading.local()


def numbered(code: Any, line: int | None) -> int:
    """The number by which compiled code and Numba's messages know a line of ``code``."""
    name = code.co_qualname.rpartition("<locals>.")[2]
    return _places.setdefault(
        Place(name, code.co_filename, line or code.co_firstlineno), len(_places)
    )


def refusal(cause: str) -> Exception:
    """An error that Numba passes on, and whose ``cause`` reaches the reader as it is."""
    return errors.TypingError(f"⟦{cause}⟧")


def is_refusal(error: Exception) -> bool:
    return bool(_CAUSE.search(str(error)))


def cause_of(error: Exception) -> str:
    """One line on what went wrong."""
    text = _COLOUR.sub("", str(error))
    if ours := _CAUSE.search(text):
        return ours[1]
    for pattern, words in _PLAIN_WORDS.items():
        if found := re.search(pattern, text):
            return words.format(*found.groups())
    lines = [line for line in text.splitlines() if line.strip() and "Failed in " not in line]
    return f"Numba says: {lines[0].strip() if lines else type(error).__name__}"[:_LONGEST_CAUSE]


def placed(error: Exception, code: Any, line: int | None = None) -> Exception:
    """``error`` as a refusal, at this line of ``code`` unless it comes from a deeper one."""
    text = _COLOUR.sub("", str(error))
    deeper = _PLACE.search(text)
    named = re.search(rf'{re.escape(Path(code.co_filename).name)}(?: \(|", line )(\d+)', text)
    loc = getattr(error, "loc", None)
    if line is None:
        line = loc.line if loc and loc.filename == code.co_filename else named and int(named[1])
    place = deeper[1] if deeper else numbered(code, line)
    return errors.TypingError(f"⟦{cause_of(error)}⟧⟪{place}⟫")


@contextlib.contextmanager
def reporting(name: str, advice: bool = True) -> Iterator[None]:
    """Turn a failure to compile the code with this name into a few lines."""
    try:
        yield
    except errors.NumbaError as error:
        cause, place = cause_of(error), _PLACE.search(str(error))
    else:
        return
    where = f"\nAt {list(_places)[int(place[1])]}" if place else ""
    remedy = "\nChange that, or remove @rl.compiled to run it as plain Python."
    message = f"{name} cannot be compiled: {cause}.{where}{remedy * advice}"
    raise _shown_alone(CannotCompile(message)) from None


def _shown_alone(error: Exception) -> Exception:
    """Have IPython show only the message, since every frame of the traceback is the package's."""
    lines = "".join(traceback.format_exception_only(error)).replace(f"{__name__}.", "").splitlines()
    vars(error)["_render_traceback_"] = functools.partial(list, lines)
    return error


def note_failure(place: int) -> None:
    """Compiled code calls this as an error leaves each of the reader's functions."""
    vars(_failure).setdefault("place", place)


@contextlib.contextmanager
def showing_the_line() -> Iterator[None]:
    """Add the reader's line to an error from compiled code, which has no traceback."""
    vars(_failure).clear()
    try:
        yield
    except Exception as error:
        if (number := vars(_failure).pop("place", None)) is not None:
            where = f"At {list(_places)[number]}"
            if type(error).__str__ is Exception.__str__ and len(error.args) < 2:
                error.args = (f"{error}\n{where}".lstrip(),)  # Colab shows no notes
            else:
                error.add_note(where)
            _shown_alone(error)
        elif isinstance(error, TypeError) and str(error).endswith("got None"):
            raise ValueError("the class gave None in an answer; is a return missing?") from None
        raise


def described(kind: Any) -> str:
    """A Numba type in a reader's words."""
    kind = types.unliteral(kind)
    if isinstance(kind, types.Array):
        return f"a {kind.ndim}-D {'read-only ' * (not kind.mutable)}array of {kind.dtype}"
    if isinstance(kind, types.BaseNamedTuple):
        return f"a {kind.instance_class.__name__}"
    if isinstance(kind, types.BaseTuple):
        return f"a tuple ({', '.join(map(described, kind[:4]))}{', ...' * (len(kind) > 4)})"
    if isinstance(kind, types.Optional):
        return f"{described(kind.type)} or None"
    return next((words for key, words in _BY_KIND.items() if isinstance(kind, key)), str(kind))
