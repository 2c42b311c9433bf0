"""Which estimates the data support, when some steps lead to a state of unknown value."""

from typing import Any

import numpy as np

from rlnotes.core.labels import Labels
from rlnotes.core.types import Bools, Floats
from rlnotes.exact.evaluation import evaluate_policy
from rlnotes.problems.guards import Problem
from rlnotes.problems.mdp import MDP
from rlnotes.problems.outcomes import Outcomes, last_steps
from rlnotes.running.acting import FixedPolicy
from rlnotes.running.playback import logged_steps
from rlnotes.running.schedules import STEPS
from rlnotes.running.setup import Setup

STRAY = 0.05  # the most weight that an unknown value may have in an estimate
_MOST_STRAYS, _STEPS_PER_STRAY = 10, 200
_MOST_SHARED = 1 / 3  # the weight that a few strays may have, if every value shares it
_ALMOST_ONE = 1 - 1e-9  # a discount under which a loop in the data has a weight too


def with_data(
    setup: Setup, pairs: bool, q: Any, valued: Any = False, teaching: Any = True
) -> Bools:
    """The ``pairs``, or else the states, whose values a run's steps support.

    The values may go on by the maxima of ``q``. ``valued`` is as for :func:`supported`, and
    ``teaching`` marks the pairs whose steps count.
    """
    problem = setup.problem
    taken = setup.tried if teaching is True else setup.tried & teaching
    if setup.playback is None or setup.options.initial is not None:
        return taken if pairs else np.asarray(taken.any(axis=1))
    log = logged_steps(setup.playback).select(np.arange(setup.env.clock[STEPS]))
    if pairs:
        return taken & supported_pairs(log, problem.shape, problem.gamma, q, valued)
    log = log.select(np.broadcast_to(teaching, problem.shape)[log.state, log.action])
    return supported(log, (problem.n_states, 1), problem.gamma, valued=valued)[:, 0]


def untaken(setup: Setup) -> Bools:
    """The pairs that a log or a fixed behaviour passes over."""
    fixed = isinstance(setup.pi, FixedPolicy)
    taken = setup.pi.probabilities > 0 if fixed else setup.problem.available
    if setup.playback is not None:
        log, logged = logged_steps(setup.playback), np.zeros_like(taken)
        logged[log.state, log.action] = True
        taken = logged & (logged & taken).any(axis=1, keepdims=True)
    return passed_over(setup.problem, taken)


def passed_over(problem: Problem, known: Bools) -> Bools:
    """The available pairs that are not ``known``, in the states that have another which is."""
    return problem.available & ~known & (known.any(axis=1) & ~problem.terminal)[:, None]


def informative(seen: Outcomes, gamma: float) -> Bools:
    """Which steps end an episode, or lead to a state that another such step leaves.

    The others lead to a state of unknown value. To count that as 0 would make it a free ending.
    """
    state, next_state, kept = seen.state, seen.next_state, np.ones(len(seen.state), dtype=bool)
    departures = np.bincount(state, minlength=next_state.max() + 1)
    onward = np.flatnonzero(~seen.terminated & (gamma > 0))
    unknown = list(np.unique(next_state[onward][departures[next_state[onward]] == 0]))
    if unknown:
        onward = onward[np.argsort(next_state[onward])]
        first_into = np.searchsorted(next_state[onward], np.arange(len(departures) + 1))
    while unknown:
        s = unknown.pop()
        for i in onward[first_into[s] : first_into[s + 1]]:
            kept[i] = False
            departures[state[i]] -= 1
            if departures[state[i]] == 0:
                unknown.append(state[i])
    return kept


def with_known_outcomes(seen: Outcomes, shape: tuple[int, int], gamma: float) -> Bools:
    """Which steps belong to a pair that has an :func:`informative` one. A pair is kept whole."""
    kept = informative(seen, gamma).astype(np.float64)
    return seen.per_pair(kept, shape)[seen.state, seen.action] > 0


def unknown_future(seen: Outcomes, states: Labels, way_out: str) -> ValueError:
    """The refusal of data that rest on a state which was never left. It names the commonest."""
    cut = ~seen.terminated & ~np.isin(seen.next_state, seen.state)
    s = np.bincount(seen.next_state[cut], seen.probability[cut]).argmax()
    return ValueError(
        f"the values depend on what follows state {states[s]!r}, where the data are cut off: it "
        f"was never left. Record steps from it, end episodes there if it is an end, or {way_out}"
    )


def has_few_strays(seen: Outcomes, gamma: float) -> bool:
    """Whether the steps that lead only to the unknown are a handful, and a negligible share."""
    most = min(_MOST_STRAYS, seen.probability.sum() / _STEPS_PER_STRAY)
    return bool(seen.probability[~informative(seen, gamma)].sum() <= most)


def supported(
    seen: Outcomes,
    shape: tuple[int, int],
    gamma: float,
    *,
    followed: Bools | None = None,
    valued: Any = False,
    lenient: bool = True,
) -> Bools:
    """The entries in whose values the states that were never left have next to no weight.

    That weight is the discounted chance of coming to such a state.

    Args:
        seen: What happened, with counts in place of probabilities.
        shape: That of a table of action values. With one column, actions are ignored.
        followed: The pairs by which a value goes on after its first step, in the states that have
            any. By default all, as often as they were taken.
        valued: The states that have a value even if they were never left.
        lenient: Whether a few strays mask only the entries near them. Over a long horizon even
            one has some weight everywhere, so near means twice the weight of the median step.
    """
    if shape[1] == 1:
        seen = seen._replace(action=np.zeros_like(seen.action))
    counts = seen.per_pair(seen.probability, shape)
    unknown = ~(counts.any(axis=1) | valued)
    if gamma == 0 or not unknown[seen.next_state[~seen.terminated]].any():
        return counts > 0
    onward = seen
    if followed is not None:
        free = ~(followed & (counts > 0)).any(axis=1, keepdims=True)
        onward = seen.select((followed | free)[seen.state, seen.action])
    chance = _chance_of_reaching(unknown, onward, gamma)
    weight = gamma * chance[seen.next_state] * ~seen.terminated
    most = STRAY
    if lenient and has_few_strays(seen, gamma):
        usual = float(np.median(np.repeat(weight, seen.probability.astype(np.int64))))
        most = max(STRAY, min(2 * usual, _MOST_SHARED))
    return (counts > 0) & (seen.per_pair(seen.probability * weight, shape) <= most * counts)


def supported_pairs(
    seen: Outcomes, shape: tuple[int, int], gamma: float, q: Floats | None, valued: Any = False
) -> Bools:
    """:func:`supported`, for values that go on by the logged actions or by the best of ``q``.

    An action that was tried only once, and led nowhere known, is a stray and is not followed.
    """
    known = with_known_outcomes(seen, shape, gamma)
    followed = seen.per_pair(seen.probability * (1 + known), shape) > 1
    sound = supported(seen, shape, gamma, followed=followed, valued=valued)
    if q is None:
        return sound
    ranked = np.where(followed, q, -np.inf)
    best = ranked == ranked.max(axis=1, keepdims=True)
    return sound & supported(seen, shape, gamma, followed=best, valued=valued)


def frequencies(seen: Outcomes) -> Outcomes:
    """The Markov chain of these counts: actions are ignored, and each state's steps sum to 1."""
    shares = seen.probability / np.bincount(seen.state, seen.probability)[seen.state]
    return seen._replace(action=np.zeros_like(seen.action), probability=shares)


def _chance_of_reaching(goals: Bools, seen: Outcomes, gamma: float) -> Floats:
    moves = frequencies(seen)._replace(reward=np.zeros(len(seen.state)))
    ends = last_steps(np.setdiff1d(range(len(goals)), seen.state), 1)
    outcomes = moves.joined(ends._replace(reward=goals[ends.state].astype(np.float64)))
    states, actions = Labels(range(len(goals))), Labels(range(1))
    return evaluate_policy(MDP(outcomes, states, actions, gamma=min(gamma, _ALMOST_ONE)))
