"""Small worlds in which every mistake matters."""

import functools

import numpy as np

from rlnotes.problems.mdp import MDP

_SUCCESSORS = 3


@functools.cache
def tangle(
    n_states: int,
    n_actions: int,
    *,
    ending: float = 0.15,
    rewards: tuple[float, float] = (-3, 3),
    seed: int = 0,
) -> MDP:
    """A random problem whose episodes begin anywhere, and end in states that have values.

    Each action has three outcomes, of which the share ``ending`` terminate. The ``rewards`` are
    tenths within those bounds, and never 0. The discount is the trial's affair.
    """
    rng = np.random.default_rng([seed, n_states, n_actions])
    tenths = np.arange(round(10 * rewards[0]), round(10 * rewards[1]) + 1)
    moves = [
        (s, a, int(s_next))
        for s in range(n_states)
        for a in range(n_actions)
        for s_next in rng.choice(n_states, _SUCCESSORS, replace=False)
    ]
    paid = rng.choice(tenths[tenths != 0], len(moves)) / 10
    ends = rng.permutation(len(moves)) < ending * len(moves)
    outcomes = zip(moves, paid.tolist(), ends.tolist(), strict=True)
    rows = [(*move, 1 / _SUCCESSORS, reward, end) for move, reward, end in outcomes]
    start = np.full(n_states, 1 / n_states)
    return MDP.from_transitions(rows, gamma=0.9, start=start, states=range(n_states))
