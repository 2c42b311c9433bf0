"""Random models, on which a claim cannot hold by the luck of a chosen example."""

import numpy as np
from scipy import sparse

from rlnotes.core import checks
from rlnotes.core.types import Seed
from rlnotes.problems.mdp import MDP

_MOST_OUTCOMES = 100_000_000


def random_mdp(
    n_states: int, n_actions: int, *, gamma: float = 0.9, successors: int = 3, rng: Seed = None
) -> MDP:
    """An endless MDP with standard normal rewards.

    Each pair draws ``successors`` next states, with replacement, and random probabilities.
    """
    S, A = checks.count("n_states", n_states), checks.count("n_actions", n_actions)
    k, rng = checks.count("successors", successors), checks.generator(rng)
    checks.count("n_states × n_actions × successors", S * A * k, most=_MOST_OUTCOMES)
    weights = rng.exponential(size=(S * A, k))
    weights /= weights.sum(axis=1, keepdims=True)
    places = np.repeat(np.arange(S * A), k), rng.integers(S, size=S * A * k)
    P = sparse.csr_array((weights.ravel(), places), shape=(S * A, S))
    return MDP.from_arrays(P, rng.standard_normal((S, A)), gamma=gamma, order="state-first")
