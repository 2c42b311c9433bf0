"""Monte Carlo tree search: select, expand, simulate and back up."""

import math
from typing import Any, NamedTuple

import numpy as np

from rlnotes.core import checks, limits
from rlnotes.core.compilation import compilable, compiled
from rlnotes.core.types import Bools, Floats, Ints, Label, Rng
from rlnotes.planning.sample_model import as_sample_model
from rlnotes.planning.search import (
    SEARCH,
    Search,
    findings,
    search_length,
    starting_from,
    tried_only,
)
from rlnotes.problems.environment import Environment
from rlnotes.problems.greedy import greedy_action
from rlnotes.problems.policies import PolicyLike, uniform_policy
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.options import takes
from rlnotes.tabular.value_table import prediction

ROOT, NO_NODE = 0, -1
_LOWEST, _HIGHEST = 0, 1  # positions in ``return_range``
_UNTRIED = 1e300  # above any score, yet finite, so that the test for a tie can subtract from it


class Nodes(NamedTuple):
    """A search tree as parallel arrays. See :class:`TreeSearch`."""

    state: Ints
    parent: Ints
    action: Ints
    visits: Ints
    q: Floats


class TreeSearch(Search):
    """A :class:`Search` that grew a tree, which ``rl.plot.search_tree`` draws.

    Attributes:
        nodes: Parallel arrays in order of creation, the root first: each node's ``state``, its
            ``parent`` and the ``action`` taken there (−1 for the root), and the ``visits`` and
            mean returns ``q`` of its own actions, shape (nodes, A).
    """

    nodes: Nodes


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


def _growing_tree(available: Bools, root: int, simulations: int, exploration: float) -> GrowingTree:
    """A lone root, with room for the node that each simulation may add."""
    room, n_actions = shape = simulations + 1, available.shape[1]
    most = limits.DENSE_ENTRIES // n_actions - 1
    checks.at_most(f"with {n_actions} actions, simulations", simulations, most)
    totals = np.ones(1, dtype=np.int64), np.array([np.inf, -np.inf]), np.zeros(n_actions)
    links = np.full(room, root), *np.full((3, room), NO_NODE), np.full(shape, NO_NODE)
    estimates = np.zeros(shape, dtype=np.int64), np.zeros(shape)
    return GrowingTree._make([available, exploration, *totals, *links, *estimates])


@compiled
def mcts_loop(model: Monitor, tree: GrowingTree, rollout: Actor, v: Floats, rng: Rng) -> None:
    path = []
    while model.has_budget():
        # 1. Selection: descend until a step leaves the tree, or the episode is over.
        s, child, done = model.reset(rng), ROOT, False
        while child != NO_NODE and not done:
            node, a = child, tree.most_promising(child, rng)
            s, r, terminated, truncated = model.step(s, a, rng)
            path.append((node, a, r))
            child, done = tree.child_node(node, a, s), terminated or truncated
        # 2. Expansion: that step gets a node.
        if child == NO_NODE:
            tree.add_child(node, a, s)
        # 3. Simulation: play on from there, and keep only the return.
        G, discount = 0.0, 1.0
        while not done:
            s, r, terminated, truncated = model.step(s, rollout.act(s, rng), rng)
            G, discount, done = G + discount * r, discount * model.gamma, terminated or truncated
        if truncated:
            G += discount * v[s]
        # 4. Backup: each choice on the path learns the return that followed it.
        while path:
            node, a, r = path.pop()
            G = r + model.gamma * G
            tree.add_return(node, a, G)


@takes(SEARCH)
def mcts(
    model: Environment,
    state: Label,
    *,
    simulations: int,
    exploration: float = 1.0,
    rollout: PolicyLike = None,
    cut_values: Any = 0.0,
    **options: Any,
) -> TreeSearch:
    """Choose an action in ``state`` by Monte Carlo tree search, with upper confidence bounds.

    An estimate is a mean over all simulations, the exploring ones included, so it nears q* from
    below and slowly.

    Args:
        model: An MDP, or your own class if it is a :ref:`sample model <sample-models>`.
        state: The label of the state to search from.
        simulations: How many episodes to simulate. Each adds at most one node.
        exploration: The bonus is this times √(ln N / n) times the range of the returns seen so
            far, so it does not depend on the unit of reward.
        rollout: The policy to follow outside the tree; by default uniform.
        max_steps: Where a simulation is cut. By default, where the discount has fallen to 10⁻⁴,
            or as in :ref:`learner-options` if that takes over 10,000 steps. A time limit of the
            model's own is ignored.
        cut_values: What the state at a cut is taken to be worth: a number, an array, or a dict.
    """
    problem, exploration = as_sample_model(model), checks.non_negative("exploration", exploration)
    rooted = starting_from(problem, state)
    options |= search_length(problem.gamma, simulations, options["max_steps"])
    tree = _growing_tree(problem.available, rooted.root, options["episodes"], exploration)
    rollout = uniform_policy(problem) if rollout is None else rollout
    try:
        setup = prediction(problem, rollout, initial=cut_values, **options)
    except ValueError as error:
        raise ValueError(str(error).replace("initial", "cut_values")) from None
    setup.call(mcts_loop, model=setup.env._replace(inner=rooted), tree=tree, rollout=setup.pi)
    used = slice(tree.size[0])
    q = np.where(problem.available[tree.state[used]], tree.q[used], -np.inf)
    columns = (column[used].copy() for column in (tree.state, tree.parent, tree.via, tree.visits))
    nodes = Nodes._make([*columns, tried_only(q, tree.visits[used])])
    return TreeSearch(nodes=nodes, **vars(findings(setup, q[ROOT], tree.visits[ROOT])))
