"""``solve``: a head start by modified policy iteration, which policy iteration then checks.

The head start is tuned for speed, and is only a guess. Its sweeps use each new value at once.
NumPy cannot do that, so they are compiled.
"""

import contextlib

import numpy as np

from rlnotes.core.compilation import compiled
from rlnotes.core.matrices import Entries, Matrix
from rlnotes.core.types import Floats, Ints
from rlnotes.exact.bellman import EPS, OVERFLOW, Backup, backup, first_best, refusing_overflow
from rlnotes.exact.error_bounds import UnverifiedError, usual_size
from rlnotes.exact.evaluation import bounded_value
from rlnotes.exact.improvement import settled_q
from rlnotes.exact.policy_iteration import policy_iteration, policy_iteration_from
from rlnotes.exact.solution import Solution
from rlnotes.exact.termination import steps_to_end
from rlnotes.problems.mdp import MDP

_FEW_STATES = 100
_MOST_ROUNDS = 500
_SWEEPS_PER_BATCH = 4
_MOST_BATCHES = 50
_PATIENT_ROUNDS = 40
_EXACT_ROUNDS = range(_PATIENT_ROUNDS, _PATIENT_ROUNDS + 5)
_MOST_FALSE_STOPS = 8
_LARGEST_REWARD = 1e250
_WIDEST = 1e9
_ONE = np.uint64(1)

_Guess = tuple[Ints, Floats, Floats]
# The order of the states, and a sparse matrix's row starts, columns and entries.
_Layout = tuple[np.ndarray, np.ndarray, np.ndarray, Floats]


@refusing_overflow()
def solve(mdp: MDP) -> Solution:
    """The optimal values and an optimal policy of ``mdp``. See :ref:`accuracy`.

    Cheap rounds of modified policy iteration find a good policy, and :func:`policy_iteration`
    proves it optimal or improves it. See that function for what γ = 1 requires.
    """
    if (guess := _head_start(backup(mdp))) is None:
        return policy_iteration(mdp)
    policy, v, q = guess
    return policy_iteration_from(mdp, policy, (v, q))


def _head_start(model: Backup) -> _Guess | None:
    """A policy that is usually optimal, values that are usually its own, and their look-ahead.

    A model with few states needs none. Nor is there one if the rewards are so large that it might
    overflow where the answer does not, or differ so much in size that it would be mostly rounding.
    """
    if model.n_states <= _FEW_STATES or model.gross_reward.max() > _LARGEST_REWARD:
        return None
    best = np.abs(model.table(model.reward).max(axis=1))
    if best.any() and best.max() > _WIDEST * usual_size(best):
        return None
    endless = model.gamma < 1 and not model.can_end.any()
    return _without_ends(model) if endless else _with_ends(model)


def _without_ends(model: Backup) -> _Guess:
    """Evaluate roughly while the policy changes, and to the last digit once it has stopped."""
    policy, v = first_best(model.table(model.reward)), np.zeros(model.n_states)
    false_stops = 0
    for rounds in range(_MOST_ROUNDS):
        rows = model.rows(policy)
        if rounds in _EXACT_ROUNDS:  # no one shift suits a chain with several closed classes
            with contextlib.suppress(UnverifiedError):
                v, _ = bounded_value(model.following(policy), v, quick=True)
        P = model.quickest[rows]
        moves = None if model.is_full else Entries(P)
        for batches in 1, _MOST_BATCHES:
            v = _shifted_sweeps(P, moves, model.reward[rows], model.gamma, v, batches)
            q = model.q(v)
            policy, previous = first_best(q), policy
            if not np.array_equal(policy, previous):
                break
        else:
            return policy, v, q
        false_stops += batches > 1
        if false_stops == _MOST_FALSE_STOPS:  # the chain mixes too slowly for sweeps to evaluate it
            return policy, v, q
    return first_best(settled_q(model, v, len(v))[0]), v, model.q(v)


def _shifted_sweeps(
    P: Matrix, moves: Entries | None, r: Floats, gamma: float, v: Floats, batches: int
) -> Floats:
    """Where nothing ends, the slowest part of the error is a constant, which a shift removes."""
    last_spread = np.inf
    for _ in range(batches):
        if moves is None:
            for _ in range(_SWEEPS_PER_BATCH):
                v = r + P @ (gamma * v)
        else:
            _evaluation_sweeps(moves, r, gamma, v, np.arange(len(v)), _SWEEPS_PER_BATCH)
        change = r + P @ (gamma * v) - v
        v = v + change + gamma / (1 - gamma) * change.mean()
        spread = np.ptp(change)
        if spread <= 8 * EPS * np.abs(v).max() or spread >= last_spread:
            break
        last_spread = spread
    return v


def _with_ends(model: Backup) -> _Guess:
    """From below, and against the policy's flow, one sweep takes news of an end a long way."""
    order = states = np.arange(model.n_states)
    worst = min(0.0, model.table(model.reward).max(axis=1).min())
    v = np.full(len(states), worst / (1 - model.gamma) if model.gamma < 1 else 0.0)
    policy, last_change = _greedy_sweep(model, v, states[::-1]), np.inf
    for rounds in range(_MOST_ROUNDS):
        before, previous = v.copy(), policy
        if rounds == _PATIENT_ROUNDS:
            order = _outwards_from_the_ends(model, v, worst)
        policy = _greedy_sweep(model, v, order)
        change, rounding = np.abs(v - before).max(), EPS * np.abs(v).max()
        # Tied actions may swap for ever, since the two kinds of sweep round differently.
        settled = np.array_equal(policy, previous) or change <= 64 * rounding
        if change <= 2 * rounding or (settled and change > last_change / 2):
            return policy, v, model.q(v)
        rows, last_change = model.rows(policy), change
        P, r = model.onward[rows], model.reward[rows]
        rising = P @ states > states  # whether the next state tends to have a higher index
        order = np.concatenate([states[rising][::-1], states[~rising]])
        _evaluation_sweeps(Entries(P), r, model.gamma, v, order, 4 * _SWEEPS_PER_BATCH)
    return first_best(settled_q(model, v, len(v))[0]), v, model.q(v)


def _outwards_from_the_ends(model: Backup, v: Floats, worst: float) -> Ints:
    """The states, nearest to an end first, for when their indices say nothing of the flow.

    At γ = 1 the sweeps began at 0, and from above ``v`` falls by one step's cost a sweep. So this
    also lowers it, in place, to the cost of the shortest way out.
    """
    steps = steps_to_end(model, model.available)
    if model.gamma == 1:
        np.minimum(v, worst * np.where(np.isfinite(steps), steps, 0), out=v, where=worst < 0)
    return np.argsort(steps, kind="stable")


def _greedy_sweep(model: Backup, v: Floats, order: Ints) -> Ints:
    """Give each state in ``order`` its best action's value, in place, and return those actions."""
    policy = np.zeros(len(v), dtype=np.int64)
    _greedy_loop(_layout(model.moves, order), model.reward, model.gamma, v, policy)
    _require_finite(v)
    return policy


def _evaluation_sweeps(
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
