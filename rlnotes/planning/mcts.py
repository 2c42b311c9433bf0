"""Monte Carlo tree search: select, expand, simulate and back up."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rlnotes.core import checks
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Ints, Label, Rng, Seed
from rlnotes.planning.sample_model import as_sample_model
from rlnotes.planning.search import Search, budget, findings, starting_from, tried_only
from rlnotes.planning.search_tree import NO_NODE, ROOT, GrowingTree, growing_tree
from rlnotes.problems.environment import Environment
from rlnotes.problems.policies import PolicyLike, uniform_policy
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.tabular.setup import PredictionSetup


class Nodes(NamedTuple):
    """A search tree as parallel arrays. See :class:`TreeSearch`."""

    state: Ints
    parent: Ints
    action: Ints
    visits: Ints
    q: Floats


@dataclass(frozen=True, repr=False, eq=False)
class TreeSearch(Search):
    """A :class:`Search` that grew a tree, which ``rl.plot.search_tree`` draws.

    Attributes:
        nodes: Parallel arrays in order of creation, the root first: each node's ``state``, its
            ``parent`` and the ``action`` taken there (−1 for the root), and the ``visits`` and
            mean returns ``q`` of its own actions, shape (nodes, A).
    """

    nodes: Nodes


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


def mcts(
    model: Environment,
    state: Label,
    *,
    simulations: int,
    exploration: float = 1.0,
    rollout: PolicyLike = None,
    max_steps: int | None = None,
    cut_values: Any = 0.0,
    rng: Seed = None,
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
        rng: A seed or a Generator.
    """
    problem = as_sample_model(model)
    rooted = starting_from(problem, state)
    length = budget(problem.gamma, simulations, max_steps)
    exploration = checks.non_negative("exploration", exploration)
    tree = growing_tree(problem.available, rooted.root, length["episodes"], exploration)
    rollout = uniform_policy(problem) if rollout is None else rollout
    try:
        setup = PredictionSetup(problem, rollout, initial=cut_values, rng=rng, **length)
    except ValueError as error:
        raise ValueError(str(error).replace("initial", "cut_values")) from None
    mcts_loop(setup.env._replace(inner=rooted), tree, setup.policy, setup.v, setup.rng)

    used = slice(tree.size[0])
    q = np.where(problem.available[tree.state[used]], tree.q[used], -np.inf)
    columns = (column[used].copy() for column in (tree.state, tree.parent, tree.via, tree.visits))
    nodes = Nodes._make([*columns, tried_only(q, tree.visits[used])])
    return TreeSearch(nodes=nodes, **findings(setup, q[ROOT], tree.visits[ROOT]))
