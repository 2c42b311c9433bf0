"""Baird's counterexample, on which off-policy TD with linear features diverges."""

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.problems.mdp import MDP


def baird(gamma: float = 0.99) -> MDP:
    """Seven states, numbered from 1, in which nothing ever pays and nothing ever ends.

    From any state, ``"scatter"`` leads to one of the first six at random, and ``"gather"`` leads
    to state 7. The start is uniform. In the counterexample the target policy always gathers, and
    the behaviour gathers one time in seven. Sutton and Barto call the actions dashed and solid.
    """
    states = range(1, 8)
    rows = [(s, "scatter", s_next, 1 / 6, 0) for s in states for s_next in range(1, 7)]
    rows += [(s, "gather", 7, 1, 0) for s in states]
    return MDP.from_transitions(rows, gamma=gamma, states=states)


def baird_features() -> Floats:
    """The (7, 8) features of :func:`baird`: state i ≤ 6 is worth 2wᵢ + w₈, and state 7 w₇ + 2w₈."""
    own, shared = np.diag([2.0] * 6 + [1.0]), [1.0] * 6 + [2.0]
    return np.column_stack([own, shared])
