"""Policy iteration, from a first policy to a verified answer."""

import numpy as np

from rlnotes.core.types import Floats, Ints
from rlnotes.exact import termination
from rlnotes.exact.bellman import backup, refusing_overflow
from rlnotes.exact.close_calls import require_ending_is_best, verified
from rlnotes.exact.error_bounds import UnverifiedError
from rlnotes.exact.improvement import Evaluated, Rounds
from rlnotes.exact.solution import Solution, solution
from rlnotes.problems.mdp import MDP, require_mdp
from rlnotes.problems.policies import PolicyLike, deterministic

_SAFE_DISCOUNT = 1 - 1e-8


@refusing_overflow()
def policy_iteration(mdp: MDP, *, initial: PolicyLike = None) -> Solution:
    """Solve ``mdp`` by policy iteration. See :ref:`accuracy`.

    ``initial`` is the deterministic policy to begin with; by default, the best immediate reward.
    At γ = 1 it is first mended if it would never terminate, or would take too long to.

    Raises:
        ValueError: If γ = 1 and no terminating policy is optimal: the value is unbounded, some
            state cannot end its episode, or never ending pays more than ending. Or if the answer
            cannot be verified.
    """
    greedy = require_mdp(mdp).mean_rewards.argmax(axis=1)
    first = greedy if initial is None else deterministic("initial", mdp, initial)
    return policy_iteration_from(mdp, first, hasty=False)


def policy_iteration_from(
    mdp: MDP, policy: Ints, guess: tuple[Floats, Floats] | None = None, *, hasty: bool = True
) -> Solution:
    """:func:`policy_iteration`, with any ``guess`` at the policy's values and their look-ahead.

    If ``hasty``, it may sweep between evaluations, and so departs from the textbook's rounds.
    """
    rounds = Rounds(mdp, backup(mdp), quick=mdp.gamma > _SAFE_DISCOUNT)
    policy = rounds.made_proper(policy)
    step = rounds.hastened if hasty else Evaluated.improved
    try:
        last = verified(rounds, rounds.improve(rounds.evaluate(policy, guess), step))
    except UnverifiedError:  # more often the start is at fault than the problem
        rounds.quick = False
        last = verified(rounds, rounds.improve(rounds.evaluate(_brisk_policy(rounds)), step))
    best = last.best()
    if mdp.gamma == 1:
        require_ending_is_best(mdp, rounds.model, best, last)
    best[np.arange(mdp.n_states), last.policy] = True
    q, best = np.ascontiguousarray(last.q), np.ascontiguousarray(best)
    return solution(mdp, last.v, q, last.policy, best, len(rounds.evaluated))


def _brisk_policy(rounds: Rounds) -> Ints:
    """A start in place of one that ends only by a fluke, such as walking away from the goal.

    It is the best under a slight discount, with which every policy can be evaluated.
    """
    model = rounds.model
    discounted = Rounds(rounds.mdp, model._replace(gamma=min(model.gamma, _SAFE_DISCOUNT)))
    first = discounted.evaluate(termination.ending_policy(model, model.available))
    return rounds.made_proper(discounted.improve(first, discounted.hastened).policy)
