"""The Bellman operators, and what one application proves about the optimal values."""

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core.types import Floats
from rlnotes.exact.bellman import action_values, backup, refusing_overflow
from rlnotes.problems.mdp import MDP
from rlnotes.problems.policies import PolicyLike, policy_table


def optimality_operator(mdp: MDP, v: ArrayLike) -> Floats:
    """The best look-ahead on ``v`` in each state. Its fixed point is v*."""
    return action_values(mdp, v).max(axis=1)


def policy_operator(mdp: MDP, policy: PolicyLike, v: ArrayLike) -> Floats:
    """The look-ahead on ``v``, averaged by ``policy``. Its fixed point is the policy's value."""
    q = action_values(mdp, v)
    q[~mdp.available] = 0  # a probability of 0 times -inf would be NaN
    return (policy_table(mdp, policy) * q).sum(axis=1)


def span_bounds(mdp: MDP, v: ArrayLike) -> tuple[Floats, Floats]:
    """Vectors below and above both v* and the value of any policy that is greedy for ``v``."""
    swept = optimality_operator(mdp, v)
    if mdp.gamma == 1:
        raise ValueError("at gamma = 1 the change in one sweep bounds nothing; lower gamma")
    with refusing_overflow():
        change = swept - np.asarray(v)
        least, most = change.min(), change.max()
        if backup(mdp).can_end.any():  # the end is one more state, whose value never changes
            least, most = min(least, 0), max(most, 0)
        horizon = mdp.gamma / (1 - mdp.gamma)
        return swept + horizon * least, swept + horizon * most
