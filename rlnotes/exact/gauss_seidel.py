"""Sweeps that use each new value at once. NumPy cannot do that, so they are compiled."""

import numpy as np

from rlnotes.core.compilation import compiled
from rlnotes.core.matrices import Entries
from rlnotes.core.types import Floats, Ints
from rlnotes.exact.bellman import OVERFLOW, Backup

# The order of the states, and a sparse matrix's row starts, columns and entries.
_Layout = tuple[np.ndarray, np.ndarray, np.ndarray, Floats]
_ONE = np.uint64(1)


def greedy_sweep(model: Backup, v: Floats, order: Ints) -> Ints:
    """Give each state in ``order`` its best action's value, in place, and return those actions."""
    policy = np.zeros(len(v), dtype=np.int64)
    _greedy_loop(_layout(model.moves, order), model.reward, model.gamma, v, policy)
    _require_finite(v)
    return policy


def evaluation_sweeps(
    P: Entries, r: Floats, gamma: float, v: Floats, order: Ints, times: int
) -> None:
    """Set v to r + γPv, in place and state by state in ``order``, ``times`` times over."""
    *indices, probabilities = _layout(P, order)
    _evaluation_loop((*indices, gamma * probabilities), r, v, times)
    _require_finite(v)


@compiled
def _greedy_loop(layout: _Layout, r: Floats, gamma: float, v: Floats, policy: Ints) -> None:
    order, starts, columns, probabilities = layout
    for s in order:
        best, best_action = -np.inf, 0
        for a in range(len(r) // len(v)):
            row, future = np.uint64(a * len(v)) + s, 0.0
            for k in range(starts[row], starts[row + _ONE]):
                future += probabilities[k] * v[columns[k]]
            q = r[row] + gamma * future
            if q > best:
                best, best_action = q, a
        v[s], policy[s] = best, best_action


@compiled
def _evaluation_loop(layout: tuple[np.ndarray, ...], r: Floats, v: Floats, times: int) -> None:
    order, starts, columns, weights = layout
    for _ in range(times):
        for s in order:
            total = r[s]
            for k in range(starts[s], starts[s + _ONE]):
                total += weights[k] * v[columns[k]]
            v[s] = total


def _layout(P: Entries, order: Ints) -> _Layout:
    """Unsigned indices spare the compiled loops their tests for negative ones."""
    starts, columns = (index.view(f"u{index.itemsize}") for index in (P.starts, P.columns))
    return order.astype(np.uint64), starts, columns, P.values


def _require_finite(v: Floats) -> None:
    if not np.isfinite(v).all():
        raise ValueError(OVERFLOW)
