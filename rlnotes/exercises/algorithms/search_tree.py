"""Monte Carlo tree search that is fed recorded simulations, and makes mistakes on request."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rlnotes.exercises.judge.recording import Step
from rlnotes.exercises.judge.replay import Slips
from rlnotes.exercises.judge.simulating import SearchTrial, Simulation

_NEAR = 1e-4  # as a share of the largest score: within it, rounding could decide which is best
_BONUS = "It should be c * sqrt(ln(N) / counts[a]), where N is the sum of the node's counts."
_MEAN = "It should move by (G - means[a]) / counts[a], once the count has gone up."
_KEY = "A node stands for a whole path, so file each child under (a, s_next) in its parent."
_RETURN = "Work from the last choice to the first, with G = r + gamma * G before each update."
_ROLLOUT = "The reward of its step k, counting from 0, is multiplied by gamma ** k."

SCORE_SLIPS = {
    "no bonus": f"Your tree policy is greedy: it adds no bonus to the mean. {_BONUS}",
    "no mean": "Your tree policy looks only at the counts. Add the bonus to the mean return.",
    "no c": f"Your bonus is not multiplied by c. {_BONUS}",
    "c under the root": f"Your bonus has c under the square root. {_BONUS}",
    "factor 2": f"Your bonus has a 2 under the square root, for which c already allows. {_BONUS}",
    "no root": f"Your bonus lacks its square root. {_BONUS}",
    "no log": f"Your bonus lacks its logarithm. {_BONUS}",
    "log 2": f"Your bonus uses the logarithm to base 2. np.log is the natural one. {_BONUS}",
    "log 10": f"Your bonus uses the logarithm to base 10. np.log is the natural one. {_BONUS}",
    "log of ratio": f"Your bonus takes the logarithm of the whole ratio. {_BONUS}",
    "count outside": f"Your bonus divides by the count outside the square root. {_BONUS}",
    "inverted": f"Your bonus has the two counts the wrong way round. {_BONUS}",
    "own count": f"Your bonus takes the logarithm of the action's own count. {_BONUS}",
    "total plus 1": f"Your bonus has ln(N + 1), as if this visit were already counted. {_BONUS}",
    "count plus 1": f"Your bonus divides by counts[a] + 1. {_BONUS}",
    "subtracts": "You subtract the bonus, which shuns the actions that you know least. Add it.",
    "minimises": "Your tree policy takes the lowest score. It should take the highest.",
    "sums": "Your tree policy uses the sum of an action's returns. It needs their mean.",
    "divides twice": "Your tree policy divides means[a] by the count. It is a mean already.",
}
ROLLOUT_SLIPS = {
    "rollout undiscounted": f"Your rollout never discounts. {_ROLLOUT}",
    "rollout backwards": (
        "Your rollout discounts its first reward most. G = r + gamma * G works only from the last "
        f"step to the first. {_ROLLOUT}"
    ),
    "rollout early": f"Your rollout discounts even its first reward. {_ROLLOUT}",
    "rollout flat": f"Your rollout's discount does not go on shrinking. {_ROLLOUT}",
    "rollout constant": f"Your rollout multiplies every reward by gamma alone. {_ROLLOUT}",
    "rollout drops last": "Your rollout drops the reward of a step that terminates. Add it first.",
    "rollout overwrites": "Your rollout keeps only its last term. Write += in place of =.",
    "rollout last reward": "Your rollout gives its last reward. It should add up all of them.",
}
BACKUP_SLIPS = {
    "forwards": f"Your backup goes from the root down, so it credits the wrong rewards. {_RETURN}",
    "backup undiscounted": f"Your backup never discounts. {_RETURN}",
    "discounted reward": f"Your backup discounts a choice's own reward too. {_RETURN}",
    "no rewards": f"Your backup leaves out the rewards of the steps in the tree. {_RETURN}",
    "rollout for all": f"Your backup gives every choice the rollout's return as it is. {_RETURN}",
    "total for all": (
        "Your backup gives every choice the return of the whole simulation. Each should get only "
        f"the return that followed it. {_RETURN}"
    ),
    "not carried": f"Your backup adds each reward to the rollout's return alone. {_RETURN}",
    "reward alone": f"Your backup gives each choice its reward, and nothing after it. {_RETURN}",
    "late": f"Your backup updates the mean before adding that choice's own reward. {_RETURN}",
    "bootstraps": f"Your backup passes up the node's new mean in place of the return. {_RETURN}",
    "leaf only": "Your backup reaches only the last choice. Every choice on the path must learn.",
    "latest": f"You overwrite the mean with the latest return. {_MEAN}",
    "adds": f"You add up the returns and never divide. The mean is wanted. {_MEAN}",
    "no subtraction": f"The - means[a] is missing from your update of the mean. {_MEAN}",
    "assigns": "You overwrite the mean with its change. Write += in place of =.",
    "halves": f"You average the old mean and the new return half and half. {_MEAN}",
    "over count plus 1": f"Your update of the mean divides by one too many. {_MEAN}",
    "over total": f"Your update of the mean divides by the sum of the node's counts. {_MEAN}",
    "maximum": f"You keep the largest return, which counts on luck. The mean is wanted. {_MEAN}",
    "maximum with 0": f"You keep the largest return, or 0. The mean is wanted. {_MEAN}",
}
TREE_SLIPS = {
    "no discount": "You never discount, in the rollout or in the backup. Both need gamma.",
    "rollout unused": "The rollout's return never reaches the backup. It is the first G there.",
    "new root": "You make a new root for each simulation. Make it once, before the first.",
    "stale path": "Your path still holds the choices of earlier simulations. Begin each with [].",
    "root's total": f"Your bonus counts all the simulations so far, at every node. {_BONUS}",
    "by action": f"You file a child under its action alone, so outcomes share a node. {_KEY}",
    "by outcome": f"You file a child under s_next alone, so actions share a node. {_KEY}",
    "by state": f"You keep one node for each state, so paths that meet share it. {_KEY}",
    "by depth": f"You keep one node for each state and depth, so paths share it. {_KEY}",
    "first reward": (
        "You keep the reward that first led to a node, and use it at every visit. The same step "
        "may pay differently next time, so back up the r that simulate has just given."
    ),
    "stays at root": (
        "Your selection never moves down the tree, so every choice is made and counted at the "
        "root. After each step, go on to the child."
    ),
    "no rollout": (
        "Selection goes on past the new node, so every step gets a node and there is no rollout. "
        "Add one node, and then play at random."
    ),
    "until untried": (
        "Selection goes on past a new node, until it has taken an untried action. It should stop "
        "at the first step whose (a, s_next) has no node, even if the action was tried before."
    ),
}
_SHARING = {"by action", "by outcome", "by state", "by depth"}


def ways(slips: Slips) -> list[Slips]:
    """The ``slips``, with and without liberties that matter only where paths share a node."""
    liberties = [[], ["no node at an end"], ["no node at an end", "no node at the horizon"]]
    return [slips.union(taken) for taken in liberties] if slips & _SHARING else [slips]


@dataclass
class Node:
    """What the lab's class of that name keeps, and for one slip the reward that led to it."""

    counts: list[int]
    means: list[float]
    children: dict[Hashable, "Node"] = field(default_factory=dict)
    first_reward: float = 0.0


class Choice(NamedTuple):
    node: Node
    a: int
    r: float


def scores(node: Node, c: float, slips: Slips, total: int | None = None) -> list[float]:
    """The tree policy's score for each action. An untried one's is infinite."""
    total = (total or sum(node.counts)) + ("total plus 1" in slips)
    return [
        _score(mean, n, total, c, slips) if n else math.inf
        for mean, n in zip(node.means, node.counts, strict=True)
    ]


def _score(mean: float, n: int, total: int, c: float, slips: Slips) -> float:
    mean *= n if "sums" in slips else 1 / n if "divides twice" in slips else "no mean" not in slips
    top, bottom = (n, total) if "inverted" in slips else (n if "own count" in slips else total, n)
    log = math.log2 if "log 2" in slips else math.log10 if "log 10" in slips else math.log
    ratio = (top if "no log" in slips else log(top)) / (bottom + ("count plus 1" in slips))
    ratio = log(total / n) if "log of ratio" in slips else ratio
    ratio *= 2 if "factor 2" in slips else 1 / n if "count outside" in slips else 1
    c = 1 if "no c" in slips else math.sqrt(c) if "c under the root" in slips else c
    bonus = 0 if "no bonus" in slips else c * (ratio if "no root" in slips else math.sqrt(ratio))
    score = mean - bonus if "subtracts" in slips else mean + bonus
    return -score if "minimises" in slips else score


def best(values: Sequence[float]) -> list[int]:
    """The actions that the tree policy may take, given their scores."""
    top = max(values)
    slack = 0 if top == math.inf else _NEAR * max(1, *map(abs, values))
    return [a for a, value in enumerate(values) if value >= top - slack]


def rollout_return(steps: Simulation, gamma: float, slips: Slips) -> float:
    """The discounted sum of the rewards of ``steps``."""
    rewards = [step.r for step in steps if not (step.terminated and "rollout drops last" in slips)]
    if "rollout backwards" in slips:
        rewards.reverse()
    if "rollout last reward" in slips:
        return sum(rewards[-1:])
    gamma = 1 if slips & {"rollout undiscounted", "no discount"} else gamma
    powers = [k + bool(slips & {"rollout early", "rollout constant"}) for k in range(len(rewards))]
    if slips & {"rollout flat", "rollout constant"}:
        powers = [min(power, 1) for power in powers]
    terms = [gamma**power * r for power, r in zip(powers, rewards, strict=True)]
    return sum(terms[-1:] if "rollout overwrites" in slips else terms)


def back_up(path: Sequence[Choice], rest: float, gamma: float, slips: Slips) -> float:
    """Give each choice the return that followed it, and give back the first one's."""
    gamma = 1 if slips & {"backup undiscounted", "no discount"} else gamma
    whole = sum(gamma**k * r for k, (*_, r) in enumerate(path)) + gamma ** len(path) * rest
    G = rest
    for i, (node, a, r) in enumerate(path if "forwards" in slips else reversed(path)):
        r *= gamma if "discounted reward" in slips else "no rewards" not in slips
        before, G = G, r + gamma * (rest if "not carried" in slips else G)
        if slips & {"rollout for all", "total for all", "reward alone"}:
            G = rest if "rollout for all" in slips else whole if "total for all" in slips else r
        if not (i and "leaf only" in slips):
            node.counts[a] += 1
            node.means[a] = _new_mean(node, a, before if "late" in slips else G, slips)
        G = node.means[a] if "bootstraps" in slips else G
    return G


def _new_mean(node: Node, a: int, G: float, slips: Slips) -> float:
    mean, n = node.means[a], node.counts[a]
    if slips & {"maximum", "maximum with 0"}:
        return G if n == 1 and "maximum" in slips else max(mean, G)
    n = sum(node.counts) if "over total" in slips else n + ("over count plus 1" in slips)
    n = 1 if slips & {"latest", "adds"} else 2 if "halves" in slips else n
    change = (G if slips & {"adds", "no subtraction"} else G - mean) / n
    return change if "assigns" in slips else mean + change


class Wrong(NamedTuple):
    """A choice that the tree policy does not allow, and the steps that led to its node."""

    before: Simulation
    step: Step
    node: Node


class TreeReplay:
    """The tree that recorded simulations should have grown, or would have with ``slips``."""

    def __init__(self, trial: SearchTrial, slips: Slips = frozenset()) -> None:
        self.trial, self.slips = trial, slips
        self.root = self._new_node()
        self.rollouts: list[Simulation] = []
        self._shared: dict[Hashable, Node] = {trial.root: self.root}
        self._path: list[Choice] = []

    def learn(self, steps: Simulation, *, strict: bool = True) -> Wrong | None:
        """Take in a simulation, unless ``strict`` and one of its choices is wrong."""
        slips, gamma = self.slips, self.trial.gamma
        if "new root" in slips:
            self.root = self._new_node()
        node, path = self.root, []
        for depth, step in enumerate(steps):
            total = sum(self.root.counts) if "root's total" in slips else None
            if strict and step.a not in best(scores(node, self.trial.c, slips, total)):
                return Wrong(steps[:depth], step, node)
            child, is_new = self._child(node, step, depth)
            r = child.first_reward if "first reward" in slips else step.r
            path.append(Choice(node, step.a, r))
            is_last = not node.counts[step.a] if "until untried" in slips else is_new
            if is_last and "no rollout" not in slips:
                break
            node = self.root if "stays at root" in slips else child
        self.rollouts.append(steps[len(path) :])
        rest = 0 if "rollout unused" in slips else rollout_return(self.rollouts[-1], gamma, slips)
        self._path = self._path * ("stale path" in slips) + path
        back_up(self._path, rest, gamma, slips)
        return None

    def _child(self, node: Node, step: Step, depth: int) -> tuple[Node, bool]:
        """The node that ``step`` leads to, and whether it has just been added."""
        slips, key = self.slips, (step.a, step.s_next)
        name: Hashable = key
        if slips & {"by action", "by outcome", "by state"}:
            name = step.a if "by action" in slips else step.s_next
        elif "by depth" in slips:
            name = depth, step.s_next
        family = self._shared if slips & {"by state", "by depth"} else node.children
        if name in family:
            return family[name], False
        child = self._new_node(step.r)
        is_skipped = (step.terminated and "no node at an end" in slips) or (
            depth + 1 == self.trial.horizon and "no node at the horizon" in slips
        )
        if not is_skipped:
            family[name] = child
        return child, True

    def _new_node(self, first_reward: float = 0.0) -> Node:
        n = self.trial.problem.n_actions
        return Node([0] * n, [0.0] * n, first_reward=first_reward)
