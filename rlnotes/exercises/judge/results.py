"""Read the arrays that a whole algorithm returns, and hold them against the right ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlnotes.core.types import Bools, Floats
from rlnotes.exercises.comparison import form
from rlnotes.exercises.supervision import Stopped

Arrays = Mapping[str, Floats]

TOLERANCE = 2e-5  # as a share of the largest entry: what single precision may lose in a run


def read(result: Any, wanted: Mapping[str, Any]) -> Arrays:
    """``result`` as arrays with the names and shapes of ``wanted``. Several come as a tuple."""
    parts = [result] if len(wanted) == 1 else result
    if not isinstance(parts, (tuple, list)) or len(parts) != len(wanted):
        raise Stopped(f"Your function should return ({', '.join(wanted)}), not {_kind(result)}.")
    return {
        name: _array(name, part, np.shape(wanted[name]))
        for name, part in zip(wanted, parts, strict=True)
    }


def wrong_entries(
    given: Arrays, wanted: Mapping[str, Any], tolerance: float = TOLERANCE
) -> dict[str, Bools]:
    """For each array that differs by more than rounding, a mask of where. A NaN differs."""
    masks = {}
    for name, array in wanted.items():
        right = np.asarray(array, dtype=float)
        size = np.abs(right[np.isfinite(right)]).max(initial=1)
        masks[name] = ~np.isclose(given[name], right, rtol=0, atol=tolerance * size)
    return {name: mask for name, mask in masks.items() if mask.any()}


def entry(name: str, mask: Bools) -> tuple[str, tuple[int, ...]]:
    """The first entry of a mask, as text such as ``q[2, 1]`` and as an index."""
    index = tuple(np.argwhere(mask)[0].tolist())
    return f"{name}{list(index) or ''}", index


def _array(name: str, part: Any, shape: tuple[int, ...]) -> Floats:
    try:
        array = None if np.iscomplexobj(part) else np.array(part, dtype=float)
    except (OverflowError, TypeError, ValueError):
        array = None
    if array is None or array.shape != shape:
        should = f"an array of shape {shape}" if shape else "a number"
        raise Stopped(f"Your function should return {name} as {should}, not {_kind(part)}.")
    return array


def _kind(thing: Any) -> str:
    if isinstance(thing, (tuple, dict)):
        return f"a {'tuple' if isinstance(thing, tuple) else 'dict'} of {len(thing)}"
    if isinstance(thing, np.ndarray) and np.iscomplexobj(thing):
        return "an array of complex numbers"
    if getattr(thing, "shape", ()):
        return f"an array of shape {thing.shape}"
    return form(thing)
