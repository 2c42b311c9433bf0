"""Modified policy iteration, tuned for speed. Its answer is a guess, which ``solve`` checks."""

import contextlib

import numpy as np

from rlnotes.core.matrices import Entries, Matrix
from rlnotes.core.types import Floats, Ints
from rlnotes.exact.bellman import EPS, Backup, first_best, is_full
from rlnotes.exact.error_bounds import UnverifiedError, usual_size
from rlnotes.exact.evaluation import bounded_value
from rlnotes.exact.gauss_seidel import evaluation_sweeps, greedy_sweep
from rlnotes.exact.improvement import settled_q
from rlnotes.exact.termination import steps_to_end

_MOST_ROUNDS = 500
_SWEEPS_PER_BATCH = 4
_MOST_BATCHES = 50
_PATIENT_ROUNDS = 40
_EXACT_ROUNDS = range(_PATIENT_ROUNDS, _PATIENT_ROUNDS + 5)
_MOST_FALSE_STOPS = 8
_LARGEST_REWARD = 1e250
_WIDEST = 1e9

_Guess = tuple[Ints, Floats, Floats]


def head_start(model: Backup) -> _Guess | None:
    """A policy that is usually optimal, values that are usually its own, and their look-ahead.

    There is none if the rewards differ so much in size that a guess would be mostly rounding, or
    are so large that it might overflow where the answer does not.
    """
    best = np.abs(model.reward.reshape(-1, model.n_states).max(axis=0))
    largest = model.gross_reward.max()
    if largest > _LARGEST_REWARD or (best.any() and best.max() > _WIDEST * usual_size(best)):
        return None
    endless = model.gamma < 1 and not model.can_end.any()
    return _without_ends(model) if endless else _with_ends(model)


def _without_ends(model: Backup) -> _Guess:
    """Evaluate roughly while the policy changes, and to the last digit once it has stopped."""
    v = np.zeros(model.n_states)
    policy = first_best(model.reward.reshape(-1, len(v)).T)
    false_stops = 0
    for rounds in range(_MOST_ROUNDS):
        rows = model.rows(policy)
        if rounds in _EXACT_ROUNDS:  # no one shift suits a chain with several closed classes
            with contextlib.suppress(UnverifiedError):
                v, _ = bounded_value(model.following(policy), v, quick=True)
        P = model.quickest[rows]
        moves = None if is_full(model.moves, model.onward) else Entries(P)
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
            evaluation_sweeps(moves, r, gamma, v, np.arange(len(v)), _SWEEPS_PER_BATCH)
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
    worst = min(0.0, model.reward.reshape(-1, len(states)).max(axis=0).min())
    v = np.full(len(states), worst / (1 - model.gamma) if model.gamma < 1 else 0.0)
    policy, last_change = greedy_sweep(model, v, states[::-1]), np.inf
    for rounds in range(_MOST_ROUNDS):
        before, previous = v.copy(), policy
        if rounds == _PATIENT_ROUNDS:
            order = _outwards_from_the_ends(model, v, worst)
        policy = greedy_sweep(model, v, order)
        change, rounding = np.abs(v - before).max(), EPS * np.abs(v).max()
        # Tied actions may swap for ever, since the two kinds of sweep round differently.
        settled = np.array_equal(policy, previous) or change <= 64 * rounding
        if change <= 2 * rounding or (settled and change > last_change / 2):
            return policy, v, model.q(v)
        rows, last_change = model.rows(policy), change
        P = model.onward[rows]
        rising = P @ states > states  # whether the next state tends to have a higher index
        order = np.concatenate([states[rising][::-1], states[~rising]])
        evaluation_sweeps(
            Entries(P), model.reward[rows], model.gamma, v, order, 4 * _SWEEPS_PER_BATCH
        )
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
