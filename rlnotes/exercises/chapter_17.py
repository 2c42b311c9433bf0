"""Questions for Chapter 17: empirical dynamic programming."""

import math
from functools import partial

import numpy as np

import rlnotes as rl
from rlnotes.core.types import Floats, Ints
from rlnotes.exercises import PLANTED, Case, Draw, FunctionQuestion, ValueQuestion


def samples_for_a_floor() -> ValueQuestion:
    def logarithm(pairs: float) -> float:
        return math.log(2 * math.e * pairs / (0.05 * (1 - 0.9)))

    ratio = logarithm(1e6) / logarithm(10)
    mistakes = {
        "The floor has n under the root too, so n grows as the logarithm does.": ratio**0.5,
        "That is the growth of a whole sweep; the question is about each pair.": ratio * 1e5,
        "Keep the other factors inside the logarithm.": math.log(1e6) / math.log(10),
    }
    hint = "Set the floor equal to a constant, and solve for n."
    return ValueQuestion(ratio, mistakes, hint, decimals=2)


def riccati_by_hand() -> ValueQuestion:
    problem = rl.envs.LinearQuadratic(gamma=0.5)
    kappa = problem.curvature
    right = {"curvature": kappa, "gain": problem.gain}
    mistakes = {
        "The action is minus the gain times the state.": right | {"gain": -problem.gain},
        "The gain discounts the curvature.": right | {"gain": kappa / (1 + kappa)},
    }
    hint = "Clear the fraction. The term that is linear in κ cancels."
    return ValueQuestion(right, mistakes, hint, decimals=2)


def sampled_backup_bug() -> FunctionQuestion:
    def backup(r: Floats, s_next: Ints, V: Floats, gamma: float, axis: int = 1) -> float:
        return (r + gamma * V[s_next]).mean(axis).max()

    def draw(d: Draw) -> Case:
        shape, V = (d.width(), d.n), d.values(d.width())
        return d.values(*shape), d.rng.integers(len(V), size=shape), V, d.discount()

    examples = [([[1, 0, 5], [2, 3, -1]], [[0, 1, 1], [1, 0, 0]], [2, 8], 0.5)]
    mistakes = {
        PLANTED: lambda r, s_next, V, gamma: (r + gamma * V[s_next]).max(axis=0).mean(),
        "A row is an action, so average along the rows.": partial(backup, axis=0),
    }
    hint = "Which comes first, the average of the targets or the choice of the best action?"
    return FunctionQuestion(backup, mistakes, hint, examples, draw)


def fit_that_grows() -> ValueQuestion:
    features = np.array([1.0, 2.0])
    targets = np.full(2, features[1])
    mistakes = {
        "Least squares weights each target by its feature.": features.sum() / targets.sum(),
        "Both states are fitted, not the first alone.": features[0] / targets[0],
    }
    hint = "Both targets are 2γw. Minimise the sum of the two squared errors."
    return ValueQuestion((features @ features) / (features @ targets), mistakes, hint, decimals=2)
