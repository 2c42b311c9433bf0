"""The Monte Carlo tree search lab."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from rlnotes.core.types import Floats, Ints
from rlnotes.exercises import Case, Draw, Function, FunctionQuestion
from rlnotes.exercises.algorithms.search_question import RolloutQuestion, SearchQuestion
from rlnotes.exercises.algorithms.search_tree import (
    BACKUP_SLIPS,
    SCORE_SLIPS,
    Choice,
    Node,
    back_up,
    best,
    scores,
)
from rlnotes.exercises.judge.simulating import SearchTrial
from rlnotes.exercises.judge.worlds import tangle
from rlnotes.problems.mdp import MDP


def _numbers(n: int) -> list[Hashable]:
    return list(range(n))


def _without_chance(problem: MDP) -> MDP:
    """One outcome of each action, so that a tree grows deep."""
    kept = {(s, a): (s, a, s_next, 1, r) for s, a, s_next, _, r, *_ in problem.transitions()}
    return MDP.from_transitions(kept.values(), gamma=problem.gamma, states=problem.states)


def _with_rare_rewards(problem: MDP) -> MDP:
    """Most returns are 0, so that a mean of 0 is no sign of an untried action."""
    rows = [(*move, float(r > 2), end) for *move, r, end in problem.transitions()]
    return MDP.from_transitions(rows, gamma=problem.gamma, states=problem.states)


def _with_noisy_rewards(problem: MDP) -> MDP:
    """Each move has two rewards, so that a node cannot keep the one that led to it."""
    rows = [
        (s, a, s_next, chance / 2, r + noise, end)
        for s, a, s_next, chance, r, end in problem.transitions()
        for noise in (-1, 1)
    ]
    return MDP.from_transitions(rows, gamma=problem.gamma, states=problem.states)


def mcts_lab() -> SearchQuestion:
    cells: list[Hashable] = [(0, 0), (0, 1), (1, 0), (1, 1)]
    endless = tangle(4, 4, ending=0, rewards=(-90, 120))
    return SearchQuestion(
        [
            SearchTrial(tangle(5, 3), _numbers(6), 300, 5, 3.0, 0.8),
            SearchTrial(tangle(6, 5, rewards=(-3, -0.1)), _numbers(7), 60, 1, 2.0, 0.9),
            SearchTrial(_with_noisy_rewards(tangle(3, 2)), _numbers(3), 300, 3, 5.0, 0.9),
            SearchTrial(endless, cells, 16, 120, 50.0, 1.0),
            SearchTrial(_without_chance(tangle(7, 2)), _numbers(7), 80, 14, 0.5, 0.5),
            SearchTrial(_with_rare_rewards(tangle(6, 3)), _numbers(6), 150, 3, 0.3, 0.9),
            SearchTrial(tangle(4, 3, ending=0.4), cells, 60, 4, 0.0, 0.95),
        ]
    )


def mcts_rollout() -> RolloutQuestion:
    return RolloutQuestion(
        [
            SearchTrial(tangle(5, 3), _numbers(6), 150, 5, 0, 0.8),
            SearchTrial(tangle(4, 4, ending=0, rewards=(-90, 120)), _numbers(4), 15, 120, 0, 1.0),
            SearchTrial(tangle(3, 2), ["a", "b", "c"], 20, 1, 0, 0.5),
            SearchTrial(tangle(3, 2), _numbers(3), 1, 0, 0, 0.5),
        ]
    )


def mcts_select() -> FunctionQuestion:
    def scored(counts: Ints, means: Floats, c: float, *slips: str) -> list[float]:
        return scores(Node(counts.tolist(), means.tolist()), c, frozenset(slips))

    def making(*slips: str) -> Function:
        return lambda counts, means, c: np.argmax(scored(counts, means, c, *slips))

    def draw(d: Draw) -> Case:
        counts = d.rng.integers(d.pick(0, 1, 1), d.pick(3, 9, 60), d.n)
        return counts, d.values(d.n) * (counts > 0), d.pick(0.0, 0.5, 1.0, 3.0, 20.0)

    # In a close race, any change to the bonus changes the winner.
    rng, examples = np.random.default_rng(0), []
    for c in [0.5, 2.0, 3.0] * 30:
        counts = 1 + rng.permutation(int(rng.choice([4, 9, 30])))[:4]
        bonuses = np.array(scored(counts, np.zeros(4), c))
        means = (
            rng.integers(-1, 3) + c * rng.permutation(4) * rng.choice([0.004, 0.04, 0.2]) - bonuses
        )
        examples.append((counts.tolist(), means.round(3).tolist(), c))
    return FunctionQuestion(
        making(),
        {message: making(slip) for slip, message in SCORE_SLIPS.items()},
        "An untried action comes first, whatever c and the means are. Return an action's index.",
        examples,
        draw,
        accepts=lambda given, *case: given in best(scored(*case)),
    )


def mcts_backup() -> FunctionQuestion:
    def making(*slips: str) -> Function:
        return lambda path, G, gamma: back_up(path, G, gamma, frozenset(slips))

    def trial(backup: Function, counts: Any, means: Any, actions: Any, r: Any, *rest: float) -> Any:
        nodes = [Node(*arrays) for arrays in zip(counts, means, strict=True)]
        path = [Choice(*choice) for choice in zip(nodes, actions.tolist(), r.tolist(), strict=True)]
        if backup(path, *rest) is Ellipsis:
            return ...
        return {"counts": [n.counts for n in nodes], "means": [n.means for n in nodes]}

    def draw(d: Draw) -> Case:
        counts = d.rng.integers(0, 5, (d.n, d.width()))
        means, actions = d.values(*counts.shape), d.rng.integers(counts.shape[1], size=d.n)
        rest = d.value(), d.discount(episodic=True)
        return counts, means * (counts > 0), actions, d.values(d.n), *rest

    examples = [
        ([[3, 2], [1, 0]], [[1, -2], [4, 0]], [0, 1], [1, -5], 2.0, 0.5),
        ([[4, 2], [1, 2], [1, 0]], [[1, -2], [4, 3], [1, 0]], [0, 1, 0], [1, -5, 3], 2.0, 0.9),
    ]
    mistakes = {message: making(slip) for slip, message in BACKUP_SLIPS.items()}
    hint = "Each count goes up by 1 before the mean is divided by it."
    setting = "Given a path whose nodes, from the root down, have"
    names = "counts, means, actions taken, rewards, G, gamma"
    return FunctionQuestion(
        making(), mistakes, hint, examples, draw, trial=trial, setting=setting, names=names
    )
