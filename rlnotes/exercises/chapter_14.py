"""Questions for Chapter 14: Bellman operators."""

from functools import partial
from typing import Any

import numpy as np

import rlnotes as rl
from rlnotes.core.types import Floats
from rlnotes.exercises import PLANTED, Case, Draw, Function, FunctionQuestion, ValueQuestion


def span_by_hand() -> ValueQuestion:
    mdp = rl.envs.switch(gamma=0.9)
    first = rl.optimality_operator(mdp, np.zeros(2))
    sweeps = [(np.zeros(2), first), (first, rl.optimality_operator(mdp, first))]

    def intervals(factor: float) -> list[list[float]]:
        return [[new[0] + factor * end(new - old) for end in (min, max)] for old, new in sweeps]

    right = [[bound[0] for bound in rl.span_bounds(mdp, old)] for old, _ in sweeps]
    mistakes = {
        "From the new values the factor is γ / (1 − γ).": intervals(1 / (1 - mdp.gamma)),
        "All the later sweeps add to the change: multiply it by γ / (1 − γ).": intervals(1),
    }
    hint = "Take the smallest and the largest change over both states."
    return ValueQuestion(right, mistakes, hint)


def newton_step() -> FunctionQuestion:
    def step(P: Floats, R: Floats, gamma: float, v: Floats, sign: int = 1) -> Floats:
        chosen = np.arange(len(v)), (sign * (R + gamma * P @ v)).argmax(axis=1)
        return np.linalg.solve(np.eye(len(v)) - gamma * P[chosen], R[chosen])

    def sweep(P: Floats, R: Floats, gamma: float, v: Floats) -> Floats:
        return (R + gamma * P @ v).max(axis=1)

    def draw(d: Draw) -> Case:
        P, R, gamma = d.model()
        v = d.values(d.n)
        # A tie in the look-ahead would leave the step open.
        R[np.arange(d.n), (R + gamma * P @ v).argmax(axis=1)] += 0.5
        return P, R, gamma, v

    model = [[[1, 0], [0.25, 0.75]], [[0.5, 0.5], [0, 1]]], [[1, 0], [3, 2]], 0.9
    examples = [(*model, np.zeros(2)), (*model, [1, 10])]
    mistakes = {
        "That is a sweep of value iteration. Solve with the slope I − γP.": sweep,
        "The greedy action has the largest look-ahead.": partial(step, sign=-1),
        "Choose by the look-ahead, not the reward alone.": lambda P, R, g, v: step(P, R, g, 0 * v),
        "That is the correction. Add it to v.": lambda P, R, g, v: step(P, R, g, v) - v,
    }
    hint = "Pick the greedy row of P in each state, and solve one linear system."
    return FunctionQuestion(step, mistakes, hint, examples, draw)


def stopping_rule_bug() -> FunctionQuestion:
    def iterate(T: Function, v: Floats, gamma: float, tol: float, scale: Function) -> Floats:
        while True:
            v, old = T(v), v
            if scale(gamma) * np.abs(v - old).max() <= tol:
                return v

    def trial(solve: Function, P: Floats, r: Floats, v: Floats, gamma: float, tol: float) -> Floats:
        return solve(lambda old: r + gamma * P @ old, v, gamma, tol)

    def fixed_point(T: Function, v: Floats, gamma: float, tol: float) -> Floats:
        """Exact for the affine maps of ``trial``, and far quicker than sweeps."""
        r = T(np.zeros(len(v)))
        slope = np.column_stack([T(unit) - r for unit in np.eye(len(v))])
        return np.linalg.solve(np.eye(len(v)) - slope, r)

    def keeps_its_promise(result: list[float], *case: Any) -> bool:
        *_, tol = case
        return bool(np.abs(result - trial(fixed_point, *case)).max() <= 1.001 * tol)

    def draw(d: Draw) -> Case:
        P = d.pick(np.eye(d.n), d.distributions(d.n, d.n))
        r, v = d.values(2, d.n).clip(-100, 100)
        return P, r, v, d.discount(), d.pick(1e-6, 0.01, 1.0)

    swap, stay, start = [[0, 1], [1, 0]], np.eye(2), [0, 0]
    patient = [(stay, [0, -1], start, 0.99, 0.01), (stay, [0.01, 0], start, 0.999, 1.0)]
    examples = [(swap, [1, 2], start, 0.9, 0.1), *patient]
    upside_down = partial(iterate, scale=lambda gamma: (1 - gamma) / gamma)
    next_only = partial(iterate, scale=lambda gamma: gamma)
    mistakes = {
        PLANTED: partial(iterate, scale=lambda _: 1),
        "The factor is upside down: a large γ needs a smaller change.": upside_down,
        "That bounds the next change. All the later ones add to the error too.": next_only,
    }
    hint = "Return values that are within tol of the fixed point in every state."
    setting = "For T(v) = r + gamma * P @ v, given"
    question = partial(FunctionQuestion, trial=trial, setting=setting, names="P, r, v, gamma, tol")
    return question(fixed_point, mistakes, hint, examples, draw, accepts=keeps_its_promise)
