"""Questions for Chapter 8: function approximation."""

import numpy as np
from numpy.linalg import eigvals

import rlnotes as rl
from rlnotes.core.types import Floats
from rlnotes.exercises import PLANTED, Case, Draw, FunctionQuestion, ValueQuestion
from rlnotes.exercises.slips import swapped


def two_linear_limits() -> ValueQuestion:
    def limits(features: list[list[int]]) -> dict[str, float]:
        system = rl.linear_system(rl.envs.cycle(), features=features)
        return {"MC": system.w_best[0], "TD": system.w_td[0]}

    right = limits([[2], [1]])
    mistakes = {
        "Those are for the feature (1, 2).": limits([[1], [2]]),
        "The two are the wrong way round.": swapped(right),
        "b is a mean over the states, as A is.": right | {"TD": 2 * right["TD"]},
    }
    hint = "Both states have the weight ½. MC needs the true values, and TD needs A and b."
    return ValueQuestion(right, mistakes, hint, decimals=2)


def tile_step() -> ValueQuestion:
    x = rl.TileCoding(0, 1, tilings=16)(0.5)
    mistakes = {"That is for a table. Here 16 weights move, and all count in the estimate.": [1, 2]}
    hint = "By how much does one update change the estimate of the same state?"
    return ValueQuestion([1 / (x @ x), 2 / (x @ x)], mistakes, hint, decimals=3)


def mean_step_limit() -> FunctionQuestion:
    def right(A: Floats) -> float:
        return max(0.0, (2 / eigvals(A)).real.min())

    def draw(d: Draw) -> Case:
        while True:
            A = d.features(d.n, d.n) + d.pick(0, 1, 2, 3) * d.n * np.eye(d.n)
            roots = eigvals(A)
            # Rounding moves a repeated eigenvalue by far more than a simple one.
            gaps = abs(roots - roots[:, None]) + np.eye(d.n)
            if min(abs(roots).min(), gaps.min()) > 0.01:
                return (A * d.pick(1, 1, 1 / 64, 16),)

    spirals = [[1, -2], [2, 1]], [[0.1, 0.9, 0], [-0.9, 0.1, 0], [0, 0, 3]]
    unstable = [[1, 0], [3, -0.5]], [[0, -1], [1, 0]]
    examples = [(A,) for A in (np.diag([0.5, 2]), *spirals, *unstable, [[1, 5], [0, 1]])]
    mistakes = {
        "That holds only for real, positive eigenvalues.": lambda A: 2 / abs(eigvals(A)).max(),
        "If an eigenvalue has a negative real part, no step is stable: return 0.": (
            lambda A: (2 / eigvals(A)).real.min()
        ),
    }
    hint = "Every eigenvalue sets a limit, and the largest need not set the tightest."
    return FunctionQuestion(right, mistakes, hint, examples, draw)


def shared_terminal_bug() -> FunctionQuestion:
    def right(w: Floats, x: Floats, r: float, x_next: Floats, terminated: bool) -> Floats:
        target = r if terminated else r + 0.9 * w @ x_next
        return w + 0.1 * (target - w @ x) * x

    def draw(d: Draw) -> Case:
        return d.values(d.n), d.features(d.n), d.value(), d.features(d.n), d.pick(False, True)

    step = [1, -2], [1, 0.5], 3.0, [1, 0.75]
    examples = [(*step, False), (*step, True), ([2, 1], *step[1:], False)]
    mistakes = {
        PLANTED: lambda w, x, r, x_next, _: right(w, x, r, x_next, False),
        "The last step still teaches: its target is r.": (
            lambda w, x, r, y, ends: w if ends else right(w, x, r, y, False)
        ),
        "Only a terminal state is worth 0.": lambda w, x, r, y, _: right(w, x, r, y, True),
    }
    hint = "Keep the step size and the discount, and look at the target."
    return FunctionQuestion(right, mistakes, hint, examples, draw)
