"""Combine the results of many runs into one result with a leading axis."""

import copy
import dataclasses
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from rlnotes.core import frames
from rlnotes.core.labels import Labels
from rlnotes.core.missing import Estimates
from rlnotes.problems.mdp import MDP

# Metadata for a dataclass field that is kept once if it is the same in every run.
SHARED = {"shared": True}


class OneForEachRun(list[Any]):
    """Each run's own model, agent or the like. It also has any attribute on which all agree."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        first, *others = (getattr(item, name) for item in self)
        if not all(_same(first, other) for other in others):
            raise AttributeError(
                f"each run has its own {type(self[0]).__name__}, and they differ in .{name}: "
                f"pick one, as in [0].{name}"
            )
        return first


def stack(results: Sequence[Any]) -> Any:
    """Numbers and arrays as one array; records, dicts and tuples field by field.

    Arrays that differ in length become a masked array. Anything else stays a list. A record of
    ours with a method ``joined`` is given all the results, and combines them in its own way.
    """
    first = results[0]
    alike = all(type(result) is type(first) for result in results)
    if alike and dataclasses.is_dataclass(type(first)):
        ours = type(first).__module__.startswith("rlnotes.")
        return first.joined(results) if ours and hasattr(first, "joined") else stack_fields(results)
    if all(frames.is_pandas(result) for result in results):
        axes = [[list(axis) for axis in result.axes] for result in results]
        if any(own != axes[0] for own in axes) and any(map(frames.has_labels, results)):
            return list(results)  # by position, different labels would share a column
    if all(isinstance(result, Mapping) for result in results):
        keys = dict.fromkeys(key for result in results for key in result)
        return {key: stack([result.get(key) for result in results]) for key in keys}
    if all(isinstance(result, tuple) and len(result) == len(first) for result in results):
        columns = [stack(column) for column in zip(*results, strict=True)]
        if len({getattr(result, "_fields", None) for result in results} - {None}) > 1:
            return list(results)  # by position, different fields would share a column
        return type(first)(*columns) if hasattr(first, "_fields") else tuple(columns)
    return _stack_numbers(results)


def stack_fields(records: Sequence[Any]) -> Any:
    """One record of the same class, in which nothing belongs to the first run alone."""
    stacked = copy.copy(records[0])
    fields = {field.name: field for field in dataclasses.fields(stacked)}
    for name in list(fields | getattr(stacked, "__dict__", {})):
        if name not in fields and isinstance(getattr(type(stacked), name, None), cached_property):
            del vars(stacked)[name]
            continue
        column = [getattr(record, name, None) for record in records]
        shared = name in fields and fields[name].metadata.get("shared")
        object.__setattr__(stacked, name, _shared(name, column) if shared else stack(column))
    return stacked


def _shared(name: str, values: list[Any]) -> Any:
    """One value for all the runs, unless an experiment has drawn its own in each."""
    first = values[0]
    if all(value is first for value in values):
        return first
    legend = _legend(first)
    if any(_legend(value) != legend for value in values):
        raise ValueError(
            f"the runs differ in .{name}, so a position in their arrays does not mean the same in "
            "each. Let the experiment return only what the runs can share, such as run.returns"
        )
    return first if all(_same(first, value) for value in values) else OneForEachRun(values)


def _same(a: Any, b: Any) -> bool:
    """Equal in content, as are copies that have come back from other processes."""
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, MDP):
        names = ["states", "actions", "gamma", "start", "terminal", "available", "outcomes"]
    elif dataclasses.is_dataclass(a):
        names = [field.name for field in dataclasses.fields(a)]
    elif isinstance(a, Mapping):
        return _same(list(a.items()), list(b.items()))
    elif isinstance(a, (list, tuple)):
        return len(a) == len(b) and all(map(_same, a, b))
    else:
        return np.array_equal(a, b) if hasattr(a, "__array__") else (a == b) is True
    return all(_same(getattr(a, name), getattr(b, name)) for name in names)


def _legend(value: Any) -> Any:
    """What ``value`` says about the meaning of positions: labels, times, or a model's labels."""
    if isinstance(value, np.ndarray):
        return value.tobytes()
    if isinstance(value, Labels):
        return value
    if isinstance(value, OneForEachRun):
        return _legend(value[0])
    return (value.states, value.actions) if isinstance(value, MDP) else None


def bytes_held(result: Any) -> int:
    """Roughly the memory that one run's ``result`` adds to a stack."""
    if isinstance(result, np.ndarray):
        return result.nbytes
    if dataclasses.is_dataclass(result):
        own = (field for field in dataclasses.fields(result) if not field.metadata.get("shared"))
        result = [getattr(result, field.name) for field in own]
    elif isinstance(result, Mapping):
        result = list(result.values())
    return sum(map(bytes_held, result)) if isinstance(result, (list, tuple)) else 8


def _stack_numbers(results: Sequence[Any]) -> Any:
    given = ((i, result) for i, result in enumerate(results) if result is not None)
    try:  # keeping a mask that hides anything, such as that of a repeat inside the experiment
        arrays = {i: x if np.ma.is_masked(x) else np.asarray(x) for i, x in given}
    except ValueError:
        return list(results)
    shapes = {array.shape for array in arrays.values()}
    dtypes = {array.dtype for array in arrays.values()}
    if len(set(map(len, shapes))) != 1 or any(dtype.kind not in "biufc" for dtype in dtypes):
        return list(results)
    masked = any(isinstance(array, np.ma.MaskedArray) for array in arrays.values())
    if len(shapes) == 1 and len(arrays) == len(results) and not masked:
        return np.stack(list(arrays.values()))
    shape = len(results), *map(max, zip(*shapes, strict=True))
    padded = Estimates(np.zeros(shape, np.result_type(*dtypes)), mask=True)
    for i, array in arrays.items():
        corner: Any = i, *map(slice, array.shape)
        padded[corner] = array
    return padded
