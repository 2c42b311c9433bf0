"""Problems that are each made to defeat one method."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from rlnotes.core import checks, limits
from rlnotes.core.types import Floats
from rlnotes.problems.mdp import MDP


def casino(machines: int = 10, *, edge: float = 0.1) -> MDP:
    """Go home for nothing, or enter and play one of several machines that all lose on average.

    Each machine pays ``-edge + 1`` or ``-edge - 1`` on a fair coin. Noise makes the best-looking
    machine look profitable: the maximisation bias of Sutton and Barto's Example 6.7.
    """
    edge = checks.number("edge", edge)
    rows = [("door", "leave", "home", 1.0, 0.0), ("door", "enter", "inside", 1.0, 0.0)]
    for k in range(1, checks.count("machines", machines, most=limits.LISTED) + 1):
        rows += [("inside", f"machine {k}", "home", 0.5, luck - edge) for luck in (1, -1)]
    states = ["door", "inside", "home"]
    return MDP.from_transitions(rows, gamma=1, start="door", terminal=["home"], states=states)


def tightrope(n: int = 8) -> MDP:
    """States 0, ..., n − 1, in which ``"step"`` moves on and ``"slip"`` ends the episode.

    Only the last step pays, 1, and random play gets there once in 2ⁿ episodes. The discount is
    1 − 1/n. This is the Blind Cliffwalk of Schaul and others (2016).
    """
    n = checks.count("n", n, least=2, most=limits.LISTED)
    rows = [(s, "step", s + 1 if s < n - 1 else "end", 1, float(s == n - 1)) for s in range(n)]
    rows += [(s, "slip", "end", 1, 0.0) for s in range(n)]
    return MDP.from_transitions(rows, gamma=1 - 1 / n, start=0, terminal=["end"])


def prize_tree(chances: Sequence[float] = (0.1, 0.1, 0.9, 0.1, 0.5, 0.6, 0.4, 0.5)) -> MDP:
    """Turn ``"L"`` or ``"R"`` until you reach a leaf, which pays 1 or 0. There is no discount.

    The states are ``"root"`` and the turns so far, such as ``"LR"``. By default the best leaf
    hides among the worst, so that random play prefers the wrong side. There are 2, 4, 8, ...
    leaves, and ``chances`` gives each one's chance of paying, from left to right.
    """
    wins = [checks.fraction("each of chances", p) for p in checks.listed("chances", chances)]
    depth = len(wins).bit_length() - 1
    if depth < 1 or len(wins) != 2**depth:
        raise ValueError(f"chances must have 2, 4, 8, ... entries, not {len(wins)}")
    nodes = ["".join(turns) for d in range(1, depth + 1) for turns in product("LR", repeat=d)]
    inner, leaves = nodes[: -len(wins)], nodes[-len(wins) :]
    arrivals = [(node, 1.0, 0) for node in inner]
    for leaf, win in zip(leaves, wins, strict=True):
        arrivals += [(leaf, win, 1), (leaf, 1 - win, 0)]
    rows = [(node[:-1] or "root", node[-1], node, p, reward) for node, p, reward in arrivals]
    return MDP.from_transitions(rows, gamma=1, start="root", terminal=leaves)


def baird(gamma: float = 0.99) -> MDP:
    """Seven states, numbered from 1, in which nothing ever pays and nothing ever ends.

    From any state, ``"scatter"`` leads to one of the first six at random, and ``"gather"`` leads
    to state 7. The start is uniform. Off-policy TD with linear features diverges if the target
    policy always gathers, and the behaviour gathers one time in seven. Sutton and Barto call the
    actions dashed and solid.
    """
    states = range(1, 8)
    rows = [(s, "scatter", s_next, 1 / 6, 0) for s in states for s_next in range(1, 7)]
    rows += [(s, "gather", 7, 1, 0) for s in states]
    return MDP.from_transitions(rows, gamma=gamma, states=states)


def baird_features() -> Floats:
    """The (7, 8) features of :func:`baird`: state i ≤ 6 is worth 2wᵢ + w₈, and state 7 w₇ + 2w₈."""
    own, shared = np.diag([2.0] * 6 + [1.0]), [1.0] * 6 + [2.0]
    return np.column_stack([own, shared])
