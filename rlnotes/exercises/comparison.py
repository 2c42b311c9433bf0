"""Compare a reader's answer with ours, whichever containers and kinds of number it comes in."""

import cmath
import itertools
from collections.abc import Callable, Iterator, Mapping, ValuesView
from typing import Any, NamedTuple, SupportsComplex, SupportsFloat

import numpy as np

Close = Callable[[Any, float], bool]

_LONGEST_ITERATOR = 10_000  # longer than any right answer, and one may be endless


class Difference(NamedTuple):
    """The first place where two answers part: its index, and what each has there."""

    place: str  # such as "[0]['TD']"
    given: Any
    wanted: Any


def plain(answer: Any) -> Any:
    """A copy of ``answer`` made of dicts, lists, strings and Python's own numbers."""
    if isinstance(answer, Mapping):
        return {key: plain(value) for key, value in answer.items()}
    if hasattr(answer, "__array__"):
        array = np.asarray(answer)
        if array.dtype != object:
            return array.tolist()
        answer = array.tolist()
    if isinstance(answer, Iterator):
        answer = itertools.islice(answer, _LONGEST_ITERATOR)
    if isinstance(answer, (list, tuple, Iterator, ValuesView)):
        return [plain(part) for part in answer]
    return answer


def leaves(answer: Any) -> Iterator[Any]:
    """Whatever a plain answer holds, at any depth."""
    if isinstance(answer, (dict, list)):
        for part in answer.values() if isinstance(answer, dict) else answer:
            yield from leaves(part)
    else:
        yield answer


def form(answer: Any) -> str:
    """What kind of thing a plain answer is, in words."""
    if isinstance(answer, dict):
        return f"a dict with the keys {', '.join(sorted(map(repr, answer)))}"
    if isinstance(answer, list):
        return f"a list of {len(answer)}"
    if isinstance(answer, str):
        return "a string"
    if answer is None:
        return "None"
    is_number = isinstance(answer, (int, float, SupportsFloat, SupportsComplex))
    return "a number" if is_number else f"of type {type(answer).__name__}"


def difference(given: Any, wanted: Any, close: Close = lambda *_: True) -> Difference | None:
    """Where ``given`` first departs from ``wanted``. By default finite numbers are all close."""
    if isinstance(wanted, dict):
        same = isinstance(given, dict) and given.keys() == wanted.keys()
    elif form(given) != form(wanted):
        same = False
    elif isinstance(wanted, str):
        same = given.strip().casefold() == wanted.casefold()
    else:
        same = isinstance(wanted, list) or _same_number(given, wanted, close)
    if not same:
        return Difference("", given, wanted)
    if isinstance(wanted, (dict, list)):
        for key in wanted if isinstance(wanted, dict) else range(len(wanted)):
            if found := difference(given[key], wanted[key], close):
                return found._replace(place=f"[{key!r}]{found.place}")
    return None


def _same_number(number: Any, wanted: float, close: Close) -> bool:
    try:
        given = complex(number)
    except (OverflowError, TypeError, ValueError):
        return False
    if cmath.isfinite(given) and cmath.isfinite(wanted):
        return close(given, wanted)
    return given == wanted or (cmath.isnan(given) and cmath.isnan(wanted))
