"""Questions for Chapter 1: returns, values and optimality."""

from bisect import bisect

import numpy as np

import rlnotes as rl
from rlnotes.core.types import Floats
from rlnotes.exercises import PLANTED, Case, Draw, FunctionQuestion, ValueQuestion


def short_harvest() -> ValueQuestion:
    rewards, gamma = [0, 4, 1, 9], 0.5
    returns = rl.discounted_returns(rewards, gamma)
    mistakes = {
        "The first reward of a return is not discounted.": gamma * returns,
        "Each return discounts from its own time, not from 0.": gamma ** np.arange(4) * returns,
        "The list is backwards: G_0 comes first.": returns[::-1],
        "G_t begins with R_{t+1}, so G_3 is R_4.": np.append(returns[1:], 0),
    }
    hint = "Begin with G_3 = R_4, and work backwards."
    return ValueQuestion(returns, mistakes, hint)


def change_of_mind() -> ValueQuestion:
    def level(turning: str) -> float:
        def lead(gamma: float) -> float:
            waiting = {"green": "wait", "turning": turning}
            return rl.evaluate_policy(rl.envs.orchard(gamma), waiting)[0] - 1 / (1 - gamma)

        gammas = np.arange(0, 0.9, 1e-6)
        return gammas[bisect(gammas, 0.0, key=lead)]

    mistakes = {
        "That is where the patient picker draws level with the hasty one.": level("wait"),
        "That would be right without the birds: waiting works four times in five.": 1 / 3,
    }
    hint = "Write one equation for green and one for turning, and eliminate the second."
    return ValueQuestion(level("pick"), mistakes, hint, decimals=2)


def look_ahead() -> FunctionQuestion:
    def right(P: Floats, R: Floats, gamma: float, v: Floats) -> Floats:
        return R + gamma * P @ v

    def draw(d: Draw) -> Case:
        return *d.model(), d.values(d.n)

    P = [[[0.5, 0.5], [0, 1], [0.25, 0.75]], [[1, 0], [0.75, 0.25], [0, 1]]]
    examples = [(P, [[1, 0, 2], [-1, 3, 0.5]], 0.8, [4, -2])]
    mistakes = {
        "The next state's value must be discounted.": lambda P, R, gamma, v: R + P @ v,
        "The reward of this step is not discounted.": lambda P, R, g, v: g * (R + P @ v),
        "Return the whole table, with no maximum.": lambda P, R, g, v: (R + g * P @ v).max(1),
    }
    hint = "The result has shape (S, A), and averages v over the last axis of P."
    return FunctionQuestion(right, mistakes, hint, examples, draw)


def evaluation_bug() -> FunctionQuestion:
    def right(P_pi: Floats, r_pi: Floats, gamma: float) -> Floats:
        return np.linalg.inv(np.eye(len(r_pi)) - gamma * P_pi) @ r_pi

    def draw(d: Draw) -> Case:
        return d.distributions(d.n, d.n), d.values(d.n), d.discount()

    examples = [([[0.5, 0.5], [1, 0]], [1, 6], 0.5)]
    mistakes = {
        PLANTED: lambda P, r, gamma: right(P.T, r, gamma),
        "A product with * goes entry by entry. A matrix times a vector needs @.": (
            lambda P, r, gamma: np.linalg.inv(np.eye(len(r)) - gamma * P) * r
        ),
    }
    hint = "The result v must satisfy v = r + gamma * P @ v."
    return FunctionQuestion(right, mistakes, hint, examples, draw)
