"""Questions for Chapter 9: off-policy learning with features, and then deep Q-learning."""

import math
from bisect import bisect

import numpy as np

import rlnotes as rl
from rlnotes.core.types import Floats
from rlnotes.exercises import PLANTED, Case, Draw, Function, FunctionQuestion, ValueQuestion
from rlnotes.exercises.slips import if_terminated


def baird_discount() -> ValueQuestion:
    gather, behaviour = np.ones(7, dtype=np.int64), np.tile([6 / 7, 1 / 7], (7, 1))

    def growth(gamma: float) -> float:
        problem, features = rl.envs.baird(gamma), rl.envs.baird_features()
        system = rl.off_policy_system(problem, gather, behaviour=behaviour, features=features)
        return -rl.mean_recursion(system, alpha=0.01).eigenvalues[0].real

    gammas = np.arange(0.5, 0.99, 1e-6)
    mistakes = {"That is where the determinant changes sign. Look at the trace too.": 1.0}
    hint = "The trace of M is the sum of its eigenvalues, and the determinant is their product."
    return ValueQuestion(gammas[bisect(gammas, 0.0, key=growth)], mistakes, hint, decimals=3)


def _gradient_td(method: str, *, whole_ratio: bool = True, fresh_h: bool = False) -> Function:
    """One update of TD, GTD2 or TDC on dense features, or one of its near misses."""

    def step(w: Floats, h: Floats, phi: Floats, r: float, phi_next: Floats, *rest: float) -> tuple:
        rho, gamma, alpha, beta = rest
        delta = r + gamma * phi_next @ w - phi @ w
        h_next = h + beta * (rho * delta - phi @ h) * phi
        expected = 0.0 if method == "td" else phi @ (h_next if fresh_h else h)
        correction = (rho if whole_ratio else 1) * gamma * expected * phi_next
        lead = expected if method == "gtd2" else delta
        return w + alpha * (rho * lead * phi - correction), h_next

    return step


def gradient_td_by_hand() -> ValueQuestion:
    def weights(rho: float = 2.0, **fault: bool) -> list[float]:
        w, h, phi, phi_next = np.array([[1.0], [1.5], [1.0], [2.0]])
        case = w, h, phi, 1.0, phi_next, rho, 0.9, 0.1, 0.5
        return [_gradient_td(method, **fault)(*case)[0][0] for method in ("td", "gtd2", "tdc")]

    mistakes = {
        "The behaviour takes this action half the time, so the ratio is 2.": weights(rho=1.0),
        "The ratio multiplies the term in φ′ as well.": weights(whole_ratio=False),
        "Use h as it was before this step.": weights(fresh_h=True),
    }
    hint = "Find δ, ρ and hφ first. The step leaves A, where φ = 1, for B, where φ = 2."
    return ValueQuestion(weights(), mistakes, hint)


def projected_error() -> FunctionQuestion:
    def errors(Phi: Floats, mu: Floats, P: Floats, r: Floats, gamma: float, w: Floats) -> dict:
        bellman = r + gamma * P @ Phi @ w - Phi @ w
        g = Phi.T @ (mu * bellman)
        return {
            "projected": g @ np.linalg.pinv((Phi.T * mu) @ Phi) @ g,
            "unprojected": mu @ bellman**2,
            "update": g @ g,
            "unweighted": mu @ (Phi @ np.linalg.pinv(Phi) @ bellman) ** 2,
        }

    def error(kind: str) -> Function:
        return lambda Phi, mu, P, r, gamma, w: errors(Phi, mu, P, r, gamma, w)[kind]

    def draw(d: Draw) -> Case:
        Phi = d.features(d.n, min(d.width(), 4))
        if d.pick(False, True):
            Phi = np.column_stack([Phi, Phi[:, 0]])
        chain = d.positive_distribution(d.n), d.distributions(d.n, d.n), d.values(d.n)
        return Phi, *chain, d.discount(), d.values(Phi.shape[1])

    chain = [0.5, 0.3, 0.2], [[0, 0.5, 0.5], [0, 0, 1], [0.8, 0.2, 0]], [1, 0, -2]  # mu, P and r
    examples = [
        ([[1], [2], [3]], *chain, 0.9, [1]),
        ([[1, 0], [1, 1], [0, 2]], *chain, 0.5, [2, -1]),
        ([[1, 1], [2, 2], [0, 0]], *chain, 0.9, [1, 2]),
    ]
    mistakes = {
        "That is the Bellman error, before it is projected.": error("unprojected"),
        "That is the squared length of the mean update. C is missing.": error("update"),
        "The projection must weight the states by μ too.": error("unweighted"),
    }
    hint = "Find the Bellman error of each state, then g, then C."
    return FunctionQuestion(error("projected"), mistakes, hint, examples, draw)


def tdc_bug() -> FunctionQuestion:
    def draw(d: Draw) -> Case:
        step = d.features(d.n), d.value(), d.features(d.n), float(d.ratios(1)[0]), d.discount()
        return d.values(d.n), d.values(d.n), *step, d.pick(0.01, 0.1, 0.5), d.pick(0.05, 0.2, 1.0)

    w, h, phi, phi_next = [1, -2], [0.5, 1], [1, 2], [3, 1]
    examples = [(w, h, phi, 1.0, phi_next, rho, 0.9, 0.1, 0.2) for rho in (1.0, 2.5, 0.0)]
    mistakes = {
        PLANTED: _gradient_td("tdc", whole_ratio=False),
        "Both updates must use h as it was before the step.": _gradient_td("tdc", fresh_h=True),
        "That is GTD2. TDC keeps the TD error in its first term.": _gradient_td("gtd2"),
    }
    hint = "Which terms depend on the action that was taken?"
    names = "w, h, phi, r, phi_next, rho, gamma, alpha, beta"
    return FunctionQuestion(_gradient_td("tdc"), mistakes, hint, examples, draw, names=names)


def dqn_step_by_hand() -> ValueQuestion:
    weights, target = np.array([1.0, 2.0]), np.array([3.0, 1.0])

    def step(next_value: float, slope: float = 1.0) -> list[float]:
        delta = 1 + 0.5 * next_value - weights[0]
        return [weights[0] + 0.1 * delta * slope, weights[1]]

    mistakes = {
        "The target comes from the target network.": step(2 * weights.max()),
        "The target network also chooses the next action.": step(2 * target[weights.argmax()]),
        "The next observation is 2, which doubles its values.": step(target.max()),
        "The loss has a factor of one half.": step(2 * target.max(), slope=2),
    }
    hint = "Find the target first. Only the weight of the action taken has a gradient."
    return ValueQuestion(step(2 * target.max()), mistakes, hint)


def copies_needed() -> ValueQuestion:
    def copies(gamma: float) -> int:
        return math.ceil(math.log(0.1) / math.log(gamma))

    mistakes = {
        "That leaves it just short: round up.": copies(0.99) - 1,
        "Each reward is discounted once more than the last.": 90,
        "That is for a discount of 0.9.": copies(0.9),
    }
    hint = "After k fits the value is 1 + γ + ... + γ^(k − 1)."
    return ValueQuestion(copies(0.99), mistakes, hint)


def batch_targets_bug() -> FunctionQuestion:
    def targets(stops: Function = if_terminated, axis: int | None = 1) -> Function:
        return lambda reward, q_next, terminated, truncated, gamma: (
            reward + gamma * np.where(stops(terminated, truncated), 0, q_next.max(axis))
        )

    def draw(d: Draw) -> Case:
        ends = d.flags(d.n), d.flags(d.n)
        return d.values(d.n), d.values(d.n, d.width()), *ends, d.discount(episodic=True)

    rewards, q_next = [1, 0, -1, 2], [[1, 2], [5, 3], [-4, -2], [6, 7]]
    examples = [(rewards, q_next, [0, 1, 0, 1], [0, 0, 1, 1], 0.5)]
    mistakes = {
        PLANTED: targets(axis=None, stops=np.logical_or),
        "One fault is left. What is the maximum taken over?": targets(axis=None),
        "One fault is left. Does a time limit end the future?": targets(stops=np.logical_or),
        "A terminal observation is worth 0.": targets(stops=lambda *_: False),
    }
    hint = "Which next value does each row need, and which rows need none?"
    return FunctionQuestion(targets(), mistakes, hint, examples, draw)


def clipped_error() -> ValueQuestion:
    prize, chance = 10.0, 0.2
    mistakes = {
        "That is the mean, which the squared error would find.": chance * prize,
        "That is the median. Errors smaller than 1 are not clipped.": 0.0,
        "The small error occurs only four times in five.": chance,
    }
    hint = "Set the mean clipped error to 0, supposing that the estimate lies between 0 and 1."
    return ValueQuestion(chance / (1 - chance), mistakes, hint)
