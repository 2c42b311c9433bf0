"""Questions for Chapter 13: Markov processes."""

import math

import numpy as np

import rlnotes as rl
from rlnotes.core.types import Floats
from rlnotes.exercises import PLANTED, Case, Draw, FunctionQuestion, ValueQuestion

_MACHINE = np.array([[0.8, 0.2, 0], [0, 0.6, 0.4], [0.5, 0, 0.5]])


def faster_repairs() -> ValueQuestion:
    (right,) = rl.stationary_distributions([*_MACHINE[:2], [1, 0, 0]])
    mistakes = {
        "That solves Pμ = μ. A distribution multiplies from the left.": np.full(3, 1 / 3),
        "That is the old machine. Change the last row.": rl.stationary_distributions(_MACHINE)[0],
    }
    hint = "The flows from good to worn, worn to broken and broken to good must be equal."
    return ValueQuestion(right, mistakes, hint, decimals=2)


def banach_sweeps() -> ValueQuestion:
    gamma, wanted = 0.99, 0.01

    def sweeps(first_error: float) -> int:
        return math.ceil(math.log(wanted / first_error) / math.log(gamma))

    right = sweeps(1 / (1 - gamma))
    mistakes = {
        "The first error can be as large as 1 / (1 − γ), not 1.": sweeps(1),
        "Round up: that many sweeps fall just short.": right - 1,
    }
    hint = "Bound the first error by the largest possible value, and multiply by γ each sweep."
    return ValueQuestion(right, mistakes, hint)


def discounted_visits() -> FunctionQuestion:
    def visits(P: Floats, start: Floats, gamma: float) -> np.ndarray:
        return np.linalg.solve((np.eye(len(P)) - gamma * P).T, start)

    def draw(d: Draw) -> Case:
        return d.distributions(d.n, d.n), d.distributions(d.n), d.discount()

    examples = [(_MACHINE, [1, 0, 0], 0.9), (_MACHINE, [0, 0.3, 0.7], 0.5)]
    mistakes = {
        "The start is a row, so it goes on the left.": lambda P, s, g: visits(P.T, s, g),
        "Do not normalise: the sum is 1 / (1 − γ).": lambda P, s, g: (1 - g) * visits(P, s, g),
        "The visit at time 0 counts too.": lambda P, s, g: visits(P, s, g) - s,
    }
    hint = "Solve d = ν + γdP for the row d."
    return FunctionQuestion(visits, mistakes, hint, examples, draw)


def power_iteration_bug() -> FunctionQuestion:
    def right(P: Floats) -> Floats:
        return rl.stationary_distributions(P)[0]

    def powered(P: Floats) -> Floats:
        return np.linalg.matrix_power(P, 1000)

    def draw(d: Draw) -> Case:
        """A chain that goes round some groups of states in turn, and mixes well within each."""
        n = min(d.n, 8)
        period = int(d.rng.integers(1, n + 1))
        group = d.rng.permutation([*range(period), *d.rng.integers(period, size=n - period)])
        P = np.zeros((n, n))
        for s in range(n):
            following = group == (group[s] + 1) % period
            P[s, following] = d.positive_distribution(following.sum())
        return (P,)

    there_and_back = [[0, 1, 0], [0.25, 0, 0.75], [0, 1, 0]]
    ring, sticky = np.roll(np.eye(3), 1, axis=1), [[0.99, 0.01], [0.02, 0.98]]
    examples = [(_MACHINE,), (there_and_back,), (ring,), (sticky,)]
    mistakes = {
        PLANTED: lambda P: powered(P)[0],
        "A uniform start can oscillate too.": lambda P: powered(P).mean(axis=0),
        "Averaging two steps cures a period of 2, but not one of 3.": (
            lambda P: (powered(P)[0] + powered(P)[0] @ P) / 2
        ),
    }
    hint = "Return a distribution that P leaves unchanged, to two decimal places."
    return FunctionQuestion(right, mistakes, hint, examples, draw, tolerance=0.0051)
