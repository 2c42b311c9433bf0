"""Random models, on which a claim cannot hold by the luck of a chosen example."""

from typing import Any

import numpy as np

from rlnotes.core import checks, limits
from rlnotes.core.types import Seed
from rlnotes.problems.mdp import MDP
from rlnotes.problems.model_input import read_labels
from rlnotes.problems.outcomes import Outcomes


def random_mdp(
    n_states: int, n_actions: int, *, gamma: float = 0.9, successors: int = 3, rng: Seed = None
) -> MDP:
    """An endless MDP with standard normal rewards, on which no claim holds by a lucky example.

    Each pair draws ``successors`` next states, with replacement, and random probabilities.
    """
    S, A = checks.count("n_states", n_states), checks.count("n_actions", n_actions)
    k, rng = checks.count("successors", successors), checks.generator(rng)
    checks.count("n_states × n_actions × successors", S * A * k, most=limits.RANDOM_OUTCOMES)
    weights = rng.exponential(size=(S * A, k))
    weights /= weights.sum(axis=1, keepdims=True)
    entry = np.repeat(np.arange(S * A) * S, k) + rng.integers(S, size=S * A * k)
    order = np.argsort(entry, kind="stable")
    first = np.diff(entry[order], prepend=-1) > 0  # a state that is drawn twice is one outcome
    pair, next_state = np.divmod(entry[order[first]], S)
    chance: Any = np.bincount(np.cumsum(first) - 1, weights.ravel()[order])
    reward, ends = rng.standard_normal(S * A)[pair], np.zeros(len(pair), dtype=bool)
    outcomes = Outcomes(*np.divmod(pair, A), next_state, chance, reward, ends)
    return MDP(outcomes, read_labels(None, S, "state"), read_labels(None, A, "action"), gamma=gamma)
