"""Questions for Chapter 18: Zap Q-learning."""

import numpy as np

import rlnotes as rl
from rlnotes.core.types import Floats
from rlnotes.exercises import PLANTED, Case, Draw, FunctionQuestion, ValueQuestion


def best_scalar_gain() -> ValueQuestion:
    coin = rl.MDP.from_transitions([("s", "go", "s", 0.5, r) for r in (-2, 2)], gamma=0.75)
    linear = rl.linearise(coin)
    least, at_three = linear.optimal_covariance.item(), linear.covariance([[3]]).item()
    gain = -1 / linear.A.item()
    right = {"best gain": gain, "least": least, "at 3": at_three}
    mistakes = {
        "The noise's variance is 4, not 2.": right | {"least": least / 2, "at 3": at_three / 2},
        "That gain is the threshold, where the limit is infinite.": right | {"best gain": gain / 2},
    }
    hint = "The mean TD error is −(1 − γ) times the error in Q, so a = 1/4."
    return ValueQuestion(right, mistakes, hint)


def constant_feature() -> ValueQuestion:
    mdp = rl.envs.switch()
    b = np.array([0.2, 0.8])

    def root(states: Floats) -> float:
        return float(states @ mdp.R @ b / (1 - mdp.gamma))

    mistakes = {
        "The behaviour also changes how often each state is visited.": root(np.full(2, 0.5)),
        "That is the mean reward. Divide by 1 − γ.": root(b) * (1 - mdp.gamma),
    }
    hint = "The mean TD error is the mean reward minus (1 − γ)w."
    return ValueQuestion(root(b), mistakes, hint)


def sherman_morrison() -> FunctionQuestion:
    def averaged(G: Floats, z: Floats, slope: Floats, beta: float) -> np.ndarray:
        return -np.linalg.inv((beta - 1) * np.linalg.inv(G) + beta * np.outer(z, slope))

    def unscaled(G: Floats, z: Floats, slope: Floats, beta: float) -> Floats:
        return (1 - beta) * averaged(G, z, slope, beta)

    def draw(d: Draw) -> Case:
        while True:
            G, z, slope = d.features(d.n, d.n), d.features(d.n), d.features(d.n)
            beta = d.pick(0.001, 0.1, 0.25, 0.5, 0.9)
            # The old matrix and the new one must both have an inverse.
            if np.linalg.cond(G) < 1000 and abs(1 - beta - beta * slope @ G @ z) > 0.01:
                return G, z, slope, beta

    examples = [([[3, 1], [0.5, 2]], [1, 0.4], [-1, 0.9], 0.25)]
    mistakes = {
        "The gain is minus the inverse.": lambda *given: -averaged(*given),
        "The two vectors have changed places.": lambda G, z, x, beta: averaged(G, x, z, beta),
        "The old matrix shrinks by 1 − β, so the gain must grow by its reciprocal.": unscaled,
    }
    hint = "Apply the formula with B = G / (1 − β), x = β z and y = −slope."
    return FunctionQuestion(averaged, mistakes, hint, examples, draw)


def newton_slope_bug() -> FunctionQuestion:
    def slope(here: Floats, there: Floats, gamma: float) -> Floats:
        return np.outer(here, gamma * there - here)

    def draw(d: Draw) -> Case:
        return d.features(d.n), d.features(d.n), d.discount(episodic=True)

    examples = [([1, 2], [0.5, -1], 0.5)]
    mistakes = {
        PLANTED: lambda *given: slope(*given).T,
        "That is minus the slope.": lambda *given: -slope(*given),
    }
    hint = "Differentiate φδ with respect to w."
    return FunctionQuestion(slope, mistakes, hint, examples, draw)
