"""Which estimates the data support, when some steps lead to a state of unknown value."""

from typing import Any

import numpy as np

from rlnotes.core.labels import Labels
from rlnotes.core.types import Bools, Floats
from rlnotes.exact.evaluation import evaluate_policy
from rlnotes.problems.mdp import MDP
from rlnotes.problems.outcomes import Outcomes, last_steps
from rlnotes.running.evidence import informative, with_known_outcomes
from rlnotes.running.playback import StoredSteps

STRAY = 0.05  # the most weight that an unknown value may have in an estimate
_MOST_STRAYS, _STEPS_PER_STRAY = 10, 200
_MOST_SHARED = 1 / 3  # the weight that a few strays may have, if every value shares it
_ALMOST_ONE = 1 - 1e-9  # a discount under which a loop in the data has a weight too


def counted(log: StoredSteps) -> Outcomes:
    """The steps of ``log`` as outcomes, with counts in place of probabilities."""
    once = np.ones(len(log.state))
    return Outcomes(log.state, log.action, log.next_state, once, log.reward, log.terminated)


def has_few_strays(seen: Outcomes, gamma: float) -> bool:
    """Whether the steps that lead only to the unknown are a handful, and a negligible share."""
    cut = ~informative(seen.state, seen.next_state, seen.terminated, gamma)
    most = min(_MOST_STRAYS, seen.probability.sum() / _STEPS_PER_STRAY)
    return bool(seen.probability[cut].sum() <= most)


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
        gamma: The discount.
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


def _chance_of_reaching(goals: Bools, seen: Outcomes, gamma: float) -> Floats:
    departures = np.bincount(seen.state, seen.probability, minlength=len(goals))
    moves = seen._replace(
        action=np.zeros_like(seen.action),
        probability=seen.probability / departures[seen.state],
        reward=np.zeros(len(seen.state)),
    )
    ends = last_steps(np.flatnonzero(departures == 0), 1)
    outcomes = moves.joined(ends._replace(reward=goals[ends.state].astype(np.float64)))
    states, actions = Labels(range(len(goals))), Labels(range(1))
    return evaluate_policy(MDP(outcomes, states, actions, gamma=min(gamma, _ALMOST_ONE)))
