"""A random walk with many states, on which to study function approximation."""

import numpy as np

from rlnotes.core import checks
from rlnotes.core.labels import Labels
from rlnotes.problems.mdp import MDP
from rlnotes.problems.outcomes import Outcomes

_MOST_OUTCOMES = 10_000_000


def jumping_walk(n: int = 1000, *, reach: int = 100, gamma: float = 1.0) -> MDP:
    """A walk on 1, ..., n that starts in the middle and jumps up to ``reach`` states either way.

    All 2 × ``reach`` jumps are equally likely. One that passes the left end stops at 0 and pays
    −1, and one that passes the right end stops at n + 1 and pays +1. Both end the episode.
    """
    n, reach = checks.count("n", n), checks.count("reach", reach)
    if (size := 2 * n * reach) > _MOST_OUTCOMES:
        raise ValueError(f"that walk has {size:,} outcomes, and the limit is {_MOST_OUTCOMES:,}")
    state = np.repeat(np.arange(1, n + 1), 2 * reach)
    landing = np.clip(state + np.tile(np.r_[-reach:0, 1 : reach + 1], n), 0, n + 1)
    reward = (landing > n).astype(float) - (landing == 0)
    chance = np.full(size, 1 / (2 * reach))
    return MDP(
        Outcomes(state, np.zeros_like(state), landing, chance, reward, reward != 0),
        Labels(range(n + 2), "state"),
        Labels(["go"], "action"),
        gamma=gamma,
        start=(n + 1) // 2,
        terminal=[0, n + 1],
    )
