"""Questions for Chapter 5: Monte Carlo methods."""

from functools import partial

import numpy as np

import rlnotes as rl
from rlnotes.core.types import Floats
from rlnotes.exercises import PLANTED, Case, Draw, FunctionQuestion, ValueQuestion
from rlnotes.exercises.slips import swapped


def step_worth() -> ValueQuestion:
    n = 39
    mistakes = {
        "That is the average's last step. A fixed step weights its returns unequally.": 1 / n,
        "Keep the α in the denominator of the limit.": 2 / n,
    }
    hint = "Set the limit of the fixed step's variance equal to σ²/39."
    return ValueQuestion(2 / (n + 1), mistakes, hint, decimals=3)


def reweight_by_hand() -> ValueQuestion:
    went_left, returns = np.array([True, True, False]), np.array([1, 1, 5])

    def estimates(target: float, behaviour: float) -> dict[str, float]:
        ratios = np.where(went_left, target / behaviour, (1 - target) / (1 - behaviour))
        total = ratios @ returns
        return {"ordinary": total / len(returns), "weighted": total / ratios.sum()}

    right = estimates(0.8, 0.5)
    mistakes = {
        "The ratio is the target's probability over the behaviour's.": estimates(0.5, 0.8),
        "The ordinary estimate is the one that divides by the number of returns.": swapped(right),
        "That is the plain average: each return needs its ratio.": estimates(0.5, 0.5),
    }
    hint = "Find the three ratios first. Both estimates have the same numerator."
    return ValueQuestion(right, mistakes, hint, decimals=2)


def copy_the_dealer() -> ValueQuestion:
    game = rl.envs.blackjack()
    hands = [state for state in game.states if isinstance(state, tuple)]
    policies = ({s: "stick" if s[0] >= least else "hit" for s in hands} for least in (17, 18))
    v, bolder = (rl.evaluate_policy(game, policy) for policy in policies)
    mistakes = {
        "Hands are not equally likely: weight them by game.start.": v[~game.terminal].mean(),
        "The dealer sticks on 17 itself.": game.start @ bolder,
    }
    hint = "Give rl.evaluate_policy a dict from each hand to its action."
    return ValueQuestion(game.start @ v, mistakes, hint, decimals=3)


def ratio_bug() -> FunctionQuestion:
    def weighted(rewards: Floats, ratios: Floats, gamma: float, steps: slice = np.s_[1:]) -> Floats:
        """``steps`` are those whose ratios count, from each return's own step onwards."""
        weights = [np.prod(ratios[t:][steps]) for t in range(len(ratios))]
        return rl.discounted_returns(rewards, gamma) * weights

    def draw(d: Draw) -> Case:
        return d.values(d.n).tolist(), d.ratios(d.n).tolist(), d.discount(episodic=True)

    examples = [([1, 2, 4], [0.4, 1.6, 2], 0.5), ([3, 1, 2], [2, 0, 1.5], 0.9)]
    next_only, unweighted = partial(weighted, steps=np.s_[1:2]), partial(weighted, steps=np.s_[:0])
    mistakes = {
        PLANTED: partial(weighted, steps=np.s_[:]),
        "Every later step's ratio counts, and not just the next one.": next_only,
        "With no ratios at all, those are the behaviour's returns.": unweighted,
    }
    hint = "What should the weight of the last step be?"
    return FunctionQuestion(weighted, mistakes, hint, examples, draw)
