"""Questions for Chapter 5: Monte Carlo methods."""

from collections.abc import Sequence

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.envs import blackjack
from rlnotes.exact.evaluation import evaluate_policy
from rlnotes.exercises.cases import Case, Cases, Draw
from rlnotes.exercises.questions import FunctionQuestion, Question, ValueQuestion
from rlnotes.problems.episodes import discounted_returns


def step_worth() -> Question:
    n = 39
    return ValueQuestion(
        2 / (n + 1),
        {
            "That is the average's last step. A fixed step weights its returns unequally.": 1 / n,
            "Keep the α in the denominator of the limit.": 2 / n,
        },
        hint="Set the limit of the fixed step's variance equal to σ²/39.",
        decimals=3,
    )


def reweight_by_hand() -> Question:
    went_left, returns = np.array([True, True, False]), np.array([1, 1, 5])

    def estimates(target: float, behaviour: float) -> dict[str, float]:
        ratios = np.where(went_left, target / behaviour, (1 - target) / (1 - behaviour))
        total = ratios @ returns
        return {"ordinary": total / len(returns), "weighted": total / ratios.sum()}

    answer = estimates(0.8, 0.5)
    swapped = {"ordinary": answer["weighted"], "weighted": answer["ordinary"]}
    return ValueQuestion(
        answer,
        {
            "The ratio is the target's probability over the behaviour's.": estimates(0.5, 0.8),
            "The ordinary estimate is the one that divides by the number of returns.": swapped,
            "That is the plain average: each return needs its ratio.": estimates(0.5, 0.5),
        },
        hint="Find the three ratios first. Both estimates have the same numerator.",
        decimals=2,
    )


def copy_the_dealer() -> Question:
    game = blackjack()

    def values(stick_from: int) -> Floats:
        hands = [state for state in game.states if isinstance(state, tuple)]
        return evaluate_policy(game, {s: "stick" if s[0] >= stick_from else "hit" for s in hands})

    return ValueQuestion(
        game.start @ values(17),
        {
            "Hands are not equally likely: weight them by game.start.": (
                values(17)[~game.terminal].mean()
            ),
            "The dealer sticks on 17 itself.": game.start @ values(18),
        },
        hint="Give rl.evaluate_policy a dict from each hand to its action.",
        decimals=3,
    )


def ratio_bug() -> Question:
    def from_this_step(rewards: Sequence[float], ratios: Sequence[float], gamma: float) -> Floats:
        return np.cumprod(ratios[::-1])[::-1] * discounted_returns(rewards, gamma)

    def right(rewards: Sequence[float], ratios: Sequence[float], gamma: float) -> Floats:
        return from_this_step(rewards, [*ratios[1:], 1], gamma)

    def next_step_only(rewards: Sequence[float], ratios: Sequence[float], gamma: float) -> Floats:
        return np.array([*ratios[1:], 1]) * discounted_returns(rewards, gamma)

    def draw(d: Draw) -> Case:
        return d.values(d.n).tolist(), d.ratios(d.n).tolist(), d.discount(episodic=True)

    examples = [([1, 2, 4], [0.4, 1.6, 2], 0.5), ([3, 1, 2], [2, 0, 1.5], 0.9)]
    return FunctionQuestion(
        Cases("rewards, ratios, gamma", examples, draw),
        right,
        {
            "Every later step's ratio counts, and not just the next one.": next_step_only,
            "With no ratios at all, those are the behaviour's returns.": (
                lambda rewards, _, gamma: discounted_returns(rewards, gamma)
            ),
        },
        hint="What should the weight of the last step be?",
        planted=from_this_step,
    )


QUESTIONS = {
    "step-worth": step_worth,
    "reweight-by-hand": reweight_by_hand,
    "copy-the-dealer": copy_the_dealer,
    "ratio-bug": ratio_bug,
}
