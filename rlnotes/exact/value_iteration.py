"""Value iteration, with a stopping rule that bounds the error."""

import dataclasses

import numpy as np

from rlnotes.core import checks
from rlnotes.core.types import Floats, Ints
from rlnotes.exact.bellman import EPS, backup, refusing_overflow
from rlnotes.exact.error_bounds import default_tolerance
from rlnotes.exact.improvement import settled_q
from rlnotes.exact.policy_iteration import policy_iteration_from
from rlnotes.exact.solution import Solution, solution
from rlnotes.problems.mdp import MDP

_UNDISCOUNTED_SWEEPS = 1_000


@refusing_overflow()
def value_iteration(mdp: MDP, *, tol: float | None = None, max_sweeps: int = 100_000) -> Solution:
    """Solve ``mdp`` by value iteration.

    For γ < 1, ``v``, ``q`` and the value of ``policy`` are all within ``tol`` of optimal, and
    actions that are too close to tell apart count as tied. At γ = 1 a small change proves
    nothing, so the sweeps only propose a policy, and :func:`policy_iteration` finishes.

    Args:
        mdp: The problem.
        tol: The largest error allowed. By default 1e-8, times the usual size of a reward if
            that is under 1. If rounding puts the default out of reach, policy iteration finishes.
        max_sweeps: The number of sweeps after which to give up with an error.
    """
    model = backup(mdp)
    wanted = default_tolerance(model) if tol is None else checks.positive("tol", tol)
    max_sweeps = checks.count("max_sweeps", max_sweeps)
    if mdp.gamma == 1:
        return _undiscounted(mdp, wanted, max_sweeps)

    horizon = mdp.gamma / (1 - mdp.gamma)
    ends = model.can_end.any()
    v, width = np.zeros(mdp.n_states), np.inf
    for sweep in range(1, max_sweeps + 1):
        q = model.q(v)
        v, change = (v_next := q.max(axis=1)), v_next - v
        # Both v* and the greedy policy's value lie between v + low and v + high. The end of
        # an episode is one more state, whose value never changes.
        low, high = horizon * change.min(), horizon * change.max()
        if ends:
            low, high = min(low, 0.0), max(high, 0.0)
        rounding = 2 * EPS * np.abs(v).max() * (1 + horizon)
        # Only rounding can keep the bounds from closing in, and long sums may round by more.
        stalled = width <= high - low <= 32 * rounding
        width = high - low
        if width + rounding <= wanted:
            return _centred(mdp, q, low, high, rounding, sweep)
        if tol is None and (width <= rounding or stalled):
            return _finished(mdp, q.argmax(axis=1), sweep)
        if tol is not None and rounding > tol:
            raise ValueError(
                f"tol = {tol:g} is finer than rounding allows for values of this size at "
                f"gamma = {mdp.gamma}; raise it, or leave it out"
            )
    raise ValueError(
        f"after {max_sweeps:,} sweeps the error may still be {width:.3g}; "
        "raise max_sweeps or tol, or use solve"
    )


def _centred(mdp: MDP, q: Floats, low: float, high: float, rounding: float, n: int) -> Solution:
    model, policy = backup(mdp), q.argmax(axis=1)
    optimal = q >= q.max(axis=1, keepdims=True) - (high - low + 2 * rounding)
    going_on = model.table(np.diff(model.moves.starts) > 0)
    centred = np.ascontiguousarray(q + going_on * (low + high) / 2)
    return solution(mdp, centred.max(axis=1), centred, policy, optimal, n)


def _undiscounted(mdp: MDP, tol: float, max_sweeps: int) -> Solution:
    model, v = backup(mdp), np.zeros(mdp.n_states)
    sweeps, change = 0, np.inf
    while change > tol and sweeps < min(max_sweeps, _UNDISCOUNTED_SWEEPS):
        q = model.q(v)
        v, change = (v_next := q.max(axis=1)), np.abs(v_next - v).max()
        sweeps += 1
    if sweeps == _UNDISCOUNTED_SWEEPS:
        q, more = settled_q(model, v, max_sweeps - sweeps)
        sweeps += more
    return _finished(mdp, q.argmax(axis=1), sweeps)


def _finished(mdp: MDP, policy: Ints, sweeps: int) -> Solution:
    return dataclasses.replace(policy_iteration_from(mdp, policy), iterations=sweeps)
