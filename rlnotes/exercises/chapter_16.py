"""Questions for Chapter 16: why Q-learning converges."""

from functools import partial
from operator import ge, gt, le, lt

import numpy as np

import rlnotes as rl
from rlnotes.core.types import Floats
from rlnotes.exercises import PLANTED, Case, Draw, Function, FunctionQuestion, ValueQuestion


def two_q_backups() -> ValueQuestion:
    robot = rl.envs.cleaning_robot()
    first = rl.action_values(robot, np.zeros(robot.n_states))

    def when_low(v: Floats) -> dict[object, float]:
        q = rl.action_values(robot, v)
        return dict(zip(robot.actions, q[robot.states.index("low")], strict=True))

    best, mean = first.max(axis=1), first.mean(axis=1)
    mistakes = {
        "That is the first backup; apply the map once more.": when_low(0 * best),
        "Take the best entry of the next state, not the mean of its entries.": when_low(mean),
        "The next state's value is discounted.": when_low(best / robot.gamma),
    }
    hint = "The first backup gives the mean rewards. Find the best of them in each state."
    return ValueQuestion(when_low(best), mistakes, hint)


def step_conditions() -> ValueQuestion:
    def verdicts(diverges: Function = le, converges: Function = gt) -> list[str]:
        """Each rule compares a power of 1/n with 1: that of the steps, or of their squares."""
        names = ["neither", "first", "second", "both"]
        return [names[diverges(p, 1) + 2 * converges(2 * p, 1)] for p in (0.5, 0.51, 1, 1.01)]

    mistakes = {
        "The squares of 1/√n are 1/n, whose sum is infinite.": verdicts(converges=ge),
        "The sum of 1/n is infinite, as the first condition asks.": verdicts(diverges=lt),
    }
    hint = "The sum of 1/n^p is finite exactly when p > 1."
    return ValueQuestion(verdicts(), mistakes, hint)


def one_more_digit() -> ValueQuestion:
    gamma = 0.95
    mistakes = {
        "That divides the mean squared error by 10, and not its root.": 1 / (2 * (1 - gamma)),
        "That is the rate of a sample mean, which needs γ < 1/2.": 2,
    }
    hint = "Take the square root of the rate for the mean squared error."
    return ValueQuestion(1 / (1 - gamma), mistakes, hint)


def q_backup_bug() -> FunctionQuestion:
    def backup(Q: Floats, P: Floats, R: Floats, gamma: float, best: Function = np.max) -> Floats:
        return R + gamma * P @ best(Q, axis=1)

    def draw(d: Draw) -> Case:
        P, R, gamma = d.model()
        return d.values(*R.shape), P, R, gamma

    P = [[[0.5, 0.5], [0, 1]], [[1, 0], [0.25, 0.75]]]
    examples = [([[4, 1], [0, 2]], P, [[1, 0], [-1, 2]], 0.9)]
    mistakes = {
        PLANTED: lambda Q, P, R, gamma: R + gamma * (P @ Q).max(axis=2),
        "That averages over next actions; take the best.": partial(backup, best=np.mean),
    }
    hint = "Which comes first, the best value of a next state or the average over them?"
    return FunctionQuestion(backup, mistakes, hint, examples, draw)
