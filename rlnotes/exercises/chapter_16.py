"""Questions for Chapter 16: why Q-learning converges."""

from collections.abc import Callable

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.envs.small import cleaning_robot
from rlnotes.exact.bellman import action_values
from rlnotes.exercises.cases import Case, Cases, Draw
from rlnotes.exercises.questions import FunctionQuestion, Question, ValueQuestion


def two_q_backups() -> Question:
    robot = cleaning_robot()
    first = action_values(robot, np.zeros(robot.n_states))

    def when_low(q: Floats) -> dict[object, float]:
        return dict(zip(robot.actions, q[robot.states.index("low")], strict=True))

    return ValueQuestion(
        when_low(action_values(robot, first.max(axis=1))),
        {
            "That is the first backup; apply the map once more.": when_low(first),
            "Take the best entry of the next state, not the mean of its entries.": when_low(
                action_values(robot, first.mean(axis=1))
            ),
            "The next state's value is discounted.": when_low(
                action_values(robot.replace(gamma=1), first.max(axis=1))
            ),
        },
        hint="The first backup gives the mean rewards. Find the best of them in each state.",
    )


def step_conditions() -> Question:
    def verdicts(first: Callable[[float], bool], second: Callable[[float], bool]) -> list[str]:
        names = ["neither", "first", "second", "both"]
        return [names[first(power) + 2 * second(power)] for power in (0.5, 0.51, 1, 1.01)]

    return ValueQuestion(
        verdicts(lambda power: power <= 1, lambda power: 2 * power > 1),
        {
            "The squares of 1/√n are 1/n, whose sum is infinite.": verdicts(
                lambda power: power <= 1, lambda power: 2 * power >= 1
            ),
            "The sum of 1/n is infinite, as the first condition asks.": verdicts(
                lambda power: power < 1, lambda power: 2 * power > 1
            ),
        },
        hint="The sum of 1/n^p is finite exactly when p > 1.",
    )


def one_more_digit() -> Question:
    gamma = 0.95
    return ValueQuestion(
        1 / (1 - gamma),
        {
            "That divides the mean squared error by 10, and not its root.": 1 / (2 * (1 - gamma)),
            "That is the rate of a sample mean, which needs γ < 1/2.": 2,
        },
        hint="Take the square root of the rate for the mean squared error.",
    )


def q_backup_bug() -> Question:
    def draw(d: Draw) -> Case:
        P, R, gamma = d.model()
        return d.values(*R.shape), P, R, gamma

    P = np.array([[[0.5, 0.5], [0, 1]], [[1, 0], [0.25, 0.75]]])
    Q, R = np.array([[4.0, 1], [0, 2]]), np.array([[1.0, 0], [-1, 2]])
    return FunctionQuestion(
        Cases("Q, P, R, gamma", [(Q, P, R, 0.9)], draw),
        lambda Q, P, R, gamma: R + gamma * P @ Q.max(axis=1),
        {
            "That averages over next actions; take the best.": (
                lambda Q, P, R, gamma: R + gamma * P @ Q.mean(axis=1)
            ),
        },
        hint="Which comes first, the best value of a next state or the average over them?",
        planted=lambda Q, P, R, gamma: R + gamma * (P @ Q).max(axis=2),
    )


QUESTIONS = {
    "two-q-backups": two_q_backups,
    "step-conditions": step_conditions,
    "one-more-digit": one_more_digit,
    "q-backup-bug": q_backup_bug,
}
