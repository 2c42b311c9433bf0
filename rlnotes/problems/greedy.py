"""Greedy choices among action values, with ties treated fairly."""

from typing import Any

import numpy as np

from rlnotes.core.compilation import inlined
from rlnotes.core.sampling import uniform_index
from rlnotes.core.types import Bools, Floats, Ints, Rng

# Values that agree to twelve digits are tied, so that rounding never picks the action.
TIE_TOLERANCE = 1e-12
_LOWEST = float(np.finfo(np.float64).min)


@inlined
def tie_threshold(best: Any) -> Any:
    """The least value that still ties with ``best``, even if that has overflowed to ``inf``."""
    return best - TIE_TOLERANCE * np.minimum(abs(best), -_LOWEST)


def greedy_mask(q: Floats) -> Bools:
    """Which actions are best, along the last axis."""
    return q >= tie_threshold(q.max(axis=-1, keepdims=True))


def greedy_policy(q: Floats) -> Ints:
    """The index of a best action along the last axis: the first, if several tie."""
    return greedy_mask(q).argmax(axis=-1)


@inlined
def random_at_least(values: Floats, threshold: float, rng: Rng) -> int:
    """The index of a random one of the ``values`` that reach ``threshold``."""
    candidates, last = 0, 0
    for a in range(len(values)):
        if values[a] >= threshold:
            candidates, last = candidates + 1, a
    if candidates > 1:
        skip = uniform_index(candidates, rng)
        for a in range(len(values)):
            if values[a] >= threshold:
                if skip == 0:
                    return a
                skip -= 1
    return last


@inlined
def greedy_action(values: Floats, rng: Rng) -> int:
    """An action of the highest value, with ties broken at random."""
    best, runner_up = values[0], -np.inf
    for a in range(1, len(values)):
        best, runner_up = max(best, values[a]), max(runner_up, min(best, values[a]))
    threshold = tie_threshold(best)
    if runner_up < threshold:
        # A search with an early exit, because the processor can guess its result and run ahead.
        for a in range(len(values)):
            if values[a] == best:
                return a
    return random_at_least(values, threshold, rng)


@inlined
def random_action(values: Floats, rng: Rng) -> int:
    """Any available action, that is, any whose value is not ``-inf``."""
    return random_at_least(values, _LOWEST, rng)
