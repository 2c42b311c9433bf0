"""The tree that Monte Carlo tree search grows, and the rule that descends it."""

import math
from typing import NamedTuple

import numpy as np

from rlnotes.core.compilation import compilable
from rlnotes.core.types import Bools, Floats, Ints, Rng
from rlnotes.problems.greedy import greedy_action

ROOT, NO_NODE = 0, -1
_LOWEST, _HIGHEST = 0, 1  # positions in ``return_range``
_UNTRIED = 1e300  # above any score, yet finite, so that the test for a tie can subtract from it
_MOST_ENTRIES = 50_000_000


@compilable
class GrowingTree(NamedTuple):
    """A node for each path from the root. An action has a child for each state it has led to."""

    available: Bools
    exploration: float
    size: Ints
    return_range: Floats
    scores: Floats
    state: Ints
    parent: Ints
    via: Ints
    sibling: Ints
    first_child: Ints
    visits: Ints
    q: Floats

    def most_promising(self, node: int, rng: Rng) -> int:
        """An untried action if there is one, and otherwise one with the highest upper bound."""
        total = 0
        for n in self.visits[node]:
            total += n
        spread = self.return_range[_HIGHEST] - self.return_range[_LOWEST]
        c = self.exploration * max(spread, 0.0)  # the spread is -inf until the first return
        for a, n in enumerate(self.visits[node]):
            if not self.available[self.state[node], a]:
                self.scores[a] = -np.inf
            elif n == 0:
                self.scores[a] = _UNTRIED
            else:
                self.scores[a] = self.q[node, a] + c * math.sqrt(math.log(total) / n)
        return greedy_action(self.scores, rng)

    def child_node(self, node: int, a: int, s_next: int) -> int:
        """The node that this step leads to, or ``NO_NODE``."""
        child = self.first_child[node, a]
        while child != NO_NODE and self.state[child] != s_next:
            child = self.sibling[child]
        return child

    def add_child(self, node: int, a: int, s_next: int) -> None:
        """Give this step a node."""
        child = self.size[0]
        self.size[0] += 1
        self.state[child], self.parent[child], self.via[child] = s_next, node, a
        self.sibling[child], self.first_child[node, a] = self.first_child[node, a], child

    def add_return(self, node: int, a: int, G: float) -> None:
        """Count one more return in the mean of ``a`` at ``node``."""
        self.visits[node, a] += 1
        self.q[node, a] += (G - self.q[node, a]) / self.visits[node, a]
        self.return_range[_LOWEST] = min(self.return_range[_LOWEST], G)
        self.return_range[_HIGHEST] = max(self.return_range[_HIGHEST], G)


def growing_tree(available: Bools, root: int, simulations: int, exploration: float) -> GrowingTree:
    """A lone root, with room for the node that each simulation may add."""
    room, n_actions = shape = simulations + 1, available.shape[1]
    if room * n_actions > _MOST_ENTRIES:
        raise ValueError(
            f"simulations is {simulations:,}, and with {n_actions} actions "
            f"the limit is {_MOST_ENTRIES // n_actions - 1:,}"
        )
    return GrowingTree(
        available,
        exploration,
        size=np.ones(1, dtype=np.int64),
        return_range=np.array([np.inf, -np.inf]),
        scores=np.zeros(n_actions),
        state=np.full(room, root),
        parent=np.full(room, NO_NODE),
        via=np.full(room, NO_NODE),
        sibling=np.full(room, NO_NODE),
        first_child=np.full(shape, NO_NODE),
        visits=np.zeros(shape, dtype=np.int64),
        q=np.zeros(shape),
    )
