"""The exact distribution of the return, found by following every path to its end."""

import numpy as np

from rlnotes.core import limits
from rlnotes.core.types import Floats, Ints
from rlnotes.exact.bellman import refusing_overflow
from rlnotes.problems.greedy import TIE_TOLERANCE
from rlnotes.problems.mdp import MDP, require_mdp
from rlnotes.problems.policies import PolicyLike, policy_table


@refusing_overflow()
def return_distribution(mdp: MDP, policy: PolicyLike = None) -> tuple[Floats, Floats]:
    """Every return that ``policy`` can earn from the start, in order, and the probability of each.

    Returns count as one if they agree to twelve digits of the rewards that make them up. For
    another first state, pass ``mdp.replace(start=...)``.

    Raises:
        ValueError: If an episode can revisit a state, or there are over a million paths.
    """
    o = require_mdp(mdp).outcomes
    chance = policy_table(mdp, policy)[o.state, o.action] * o.probability
    o = o._replace(probability=chance).select(chance > 0)
    first = np.searchsorted(o.state, np.arange(mdp.n_states + 1))

    state: Ints = np.flatnonzero(mdp.start)
    earned: Floats = np.zeros((len(state), 2))  # the sum of the rewards, and that of their sizes
    mass = mdp.start[state]
    returns: list[Floats] = []
    masses: list[Floats] = []
    for t in range(mdp.n_states):
        branches = first[state + 1] - first[state]
        if branches.sum() + sum(map(len, returns)) > limits.LISTED:
            break
        path = np.repeat(np.arange(len(state)), branches)
        sibling = np.arange(len(path)) - (np.cumsum(branches) - branches)[path]
        step = o.select(first[state[path]] + sibling)
        paid = np.column_stack([step.reward, np.abs(step.reward)])
        earned, mass = earned[path] + mdp.gamma**t * paid, mass[path] * step.probability
        returns.append(earned[step.terminated])
        masses.append(mass[step.terminated])
        going = ~step.terminated
        state, earned, mass = step.next_state[going], earned[going], mass[going]
        if not len(state):
            return _merged(np.concatenate(returns), np.concatenate(masses))
    raise ValueError(
        "the paths cannot be listed: episodes can revisit a state, or there are over "
        f"{limits.LISTED:,}. Iterate categorical_operator for an approximation"
    )


def _merged(earned: Floats, mass: Floats) -> tuple[Floats, Floats]:
    """The distinct returns, without the digits that are only rounding, and their probabilities."""
    order = earned[:, 0].argsort()
    value, size = earned[order].T
    apart = np.diff(value) > TIE_TOLERANCE * np.maximum(size[:-1], size[1:])
    first = np.flatnonzero(np.concatenate([[True], apart]))
    places = 13 - np.floor(np.log10(np.where(size > 0, size, 1))).astype(int)
    tidy = map(round, value[first].tolist(), places[first].tolist())
    return np.fromiter(tidy, np.float64) + 0.0, np.add.reduceat(mass[order], first)
