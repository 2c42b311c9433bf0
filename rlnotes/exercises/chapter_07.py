"""Questions for Chapter 7: models, planning and search."""

from collections.abc import Mapping
from functools import partial

import numpy as np

import rlnotes as rl
from rlnotes.core.types import Floats
from rlnotes.exercises import PLANTED, Case, Draw, Function, FunctionQuestion, ValueQuestion

_Counts = Mapping[tuple[int, float, bool], int]


def model_by_hand() -> ValueQuestion:
    seen, gamma = rl.Episode("sssss", [1, 1, 1, 5]), 0.9
    never_ending = rl.Episode(seen.states, seen.rewards, truncated=True)
    mistakes = {
        "That model keeps only the last outcome.": seen.rewards[-1],
        "One step in four ends the episode.": rl.batch_td([never_ending], gamma=gamma)["s"],
        "That is the return that was seen.": rl.mc_estimates([seen], gamma=gamma)["s"],
    }
    hint = "Find the mean reward and the chance of going on, then solve the Bellman equation."
    return ValueQuestion(rl.batch_td([seen], gamma=gamma)["s"], mistakes, hint, decimals=2)


def tree_policy_scores() -> ValueQuestion:
    q, n = np.array([0.7, 0.4]), np.array([8, 2])
    mistakes = {
        "The logarithm is the natural one.": q + np.sqrt(np.log10(n.sum()) / n),
        "The logarithm is of the node's visits, both actions together.": q + np.sqrt(np.log(n) / n),
        "The square root is missing.": q + np.log(n.sum()) / n,
    }
    hint = "Each score is the mean plus the square root of ln 10 over the action's visits."
    return ValueQuestion(q + np.sqrt(np.log(n.sum()) / n), mistakes, hint, decimals=2)


def model_target() -> FunctionQuestion:
    def target(counts: _Counts, q: Floats, gamma: float, stops: bool = True) -> float:
        targets = [r + (0 if ends and stops else gamma * q[s].max()) for s, r, ends in counts]
        return float(np.average(targets, weights=list(counts.values())))

    def unweighted(counts: _Counts, q: Floats, gamma: float) -> float:
        return target(dict.fromkeys(counts, 1), q, gamma)

    def unpaid_ends(counts: _Counts, q: Floats, gamma: float) -> float:
        lost = sum(n * r for (_, r, ends), n in counts.items() if ends)
        return target(counts, q, gamma) - lost / sum(counts.values())

    def draw(d: Draw) -> Case:
        counts = {
            (int(d.rng.integers(d.n)), d.value(), d.pick(False, False, True)): d.pick(1, 2, 3, 50)
            for _ in range(d.width())
        }
        return counts, d.with_unavailable(d.values(d.n, d.width())), d.discount(episodic=True)

    q = [[1, 3], [4, -np.inf], [2, 5]]
    may_end = {(0, 0.0, False): 1, (2, 10.0, True): 4}
    examples = [({(0, 1.0, False): 3, (1, -2.0, False): 1}, q, 0.9), (may_end, q, 0.5)]
    mistakes = {
        "Weight each outcome by how often it was seen.": unweighted,
        "Nothing follows termination, whatever the table says there.": partial(target, stops=False),
        "An outcome that terminates still pays its reward.": unpaid_ends,
    }
    hint = "What is the target of each outcome alone, and what weight does it get?"
    return FunctionQuestion(target, mistakes, hint, examples, draw)


def tree_backup_bug() -> FunctionQuestion:
    def right(rewards: list[float], rollout_return: float, gamma: float) -> Floats:
        return rl.discounted_returns([*rewards, rollout_return], gamma)[:-1]

    def planted(rewards: list[float], rollout_return: float, gamma: float) -> Floats:
        return right(rewards[::-1], rollout_return, gamma)

    def backwards(function: Function) -> Function:
        return lambda *case: function(*case)[::-1]

    def draw(d: Draw) -> Case:
        return d.values(d.n).tolist(), d.value(), d.discount(episodic=True)

    examples = [([1.0, 0.0, 2.0], 4.0, 0.5), ([-1.0, 3.0], 0.0, 0.9)]
    mistakes = {
        PLANTED: planted,
        "The returns are right, but the root's should come first.": backwards(right),
        "Each choice is still credited with rewards that came before it.": backwards(planted),
    }
    hint = "The last choice is followed by its own reward and then by the rollout."
    return FunctionQuestion(right, mistakes, hint, examples, draw)
