"""A learner's first table, and which of its entries stand for knowledge."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlnotes.core import checks, frames
from rlnotes.core.types import Bools, Floats
from rlnotes.problems.environment import Problem


def initial_values(problem: Problem, initial: Any, shape: tuple[int, ...]) -> Floats:
    """The first table: 0 unless ``initial`` says otherwise, and ``-inf`` where unavailable."""
    values = np.zeros(shape)
    if initial is None:
        return values if len(shape) == 1 else np.where(problem.available, values, -np.inf)
    initial = frames.by_label("initial", initial, problem.states)
    if np.ma.is_masked(initial):  # the result of an earlier run
        initial = initial.filled(0)
    initial = frames.in_order("initial", initial, problem.states, problem.actions)
    if isinstance(initial, Mapping):
        for state, value in initial.items():
            values[problem.states.index(state)] = checks.number(f"initial[{state!r}]", value)
    else:
        given = checks.floats("initial", initial)
        if given.shape not in ((), shape):
            raise ValueError(f"initial must be a number or have shape {shape}, not {given.shape}")
        values[...] = given
    values[problem.terminal] = 0
    if len(shape) == 1:
        return checks.finite_floats("initial", values)
    checks.finite_floats("initial", values[problem.available])
    return np.where(problem.available, values, -np.inf)


def supplied(problem: Problem, initial: Any, shape: tuple[int, ...]) -> Bools:
    """The entries to which a checked ``initial`` gives their own values. One number gives none."""
    given = np.zeros(shape, dtype=bool)
    initial = frames.by_label("initial", initial, problem.states)
    if isinstance(initial, Mapping):
        given[[problem.states.index(state) for state in initial]] = True
    elif np.ndim(initial):
        given[...] = ~initial.mask if np.ma.is_masked(initial) else True
    return given


def passed_over(problem: Problem, known: Bools) -> Bools:
    """The available pairs that are not ``known``, in the states that have another which is."""
    return problem.available & ~known & (known.any(axis=1) & ~problem.terminal)[:, None]
