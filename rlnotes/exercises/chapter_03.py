"""Questions for Chapter 3: multi-armed bandits."""

import numpy as np

import rlnotes as rl
from rlnotes.core.types import Floats
from rlnotes.exercises import PLANTED, Case, Draw, FunctionQuestion, ValueQuestion


def ucb_scores() -> ValueQuestion:
    wins, pulls = np.array([9, 3, 0]), np.array([12, 6, 1])
    t = pulls.sum() + 1

    def scores(log_t: float, c: float = np.sqrt(2)) -> Floats:
        return wins / pulls + c * np.sqrt(log_t / pulls)

    mistakes = {
        "The logarithm is the natural one.": scores(np.log10(t)),
        "The coming pull counts: t is 20.": scores(np.log(t - 1)),
        "The factor c stands outside the square root.": scores(np.log(t), c=2**0.25),
        "Those are the bonuses; add the estimates.": scores(np.log(t)) - wins / pulls,
    }
    hint = "Each score is the arm's share of wins plus the square root of 2 ln(20) / pulls."
    return ValueQuestion(scores(np.log(t)), mistakes, hint, decimals=2)


def tracking_error() -> ValueQuestion:
    alpha, noise, drift = 0.1, 1.0, 0.1
    forgotten = 1 - (1 - alpha) ** 2
    from_noise, from_drift = (alpha * noise) ** 2 / forgotten, drift**2 / forgotten
    mistakes = {
        "That is the noise's share alone; the mean moves as well.": from_noise,
        "That is the error just before an update, not just after it.": from_noise + from_drift,
    }
    hint = "Write the new error in terms of the old one, square it, and take the mean."
    return ValueQuestion(from_noise + (1 - alpha) ** 2 * from_drift, mistakes, hint, decimals=3)


def safe_softmax() -> FunctionQuestion:
    def proportional(q: Floats, tau: float) -> Floats:
        return np.maximum(q, 0) / np.maximum(q, 0).sum()

    def draw(d: Draw) -> Case:
        q = d.values(d.n) + d.pick(0, 0, -2000, 2000)
        return d.with_unavailable(q), d.pick(0.0001, 0.01, 0.1, 1.0, 5.0, 1e4)

    usual = [([1, 2], 1.0), ([10, 10.01, -np.inf], 0.01), ([-3, 0.5, 0], 2.0)]
    far_from_zero = [([-1000, -1000.0001, -np.inf, -3000], 0.0001), ([1e12, -np.inf, -1e12], 1e12)]
    extreme = [([1e-30, 2e-30], 1e-30), ([-1e-300, 0, 2e-300], 1e-300), ([1e300, -1e300], 1e300)]
    examples = [*usual, *far_from_zero, *extreme]
    mistakes = {
        "Divide by the temperature; do not multiply.": lambda q, t: rl.softmax_policy(q, 1 / t),
        "The temperature is missing.": lambda q, tau: rl.softmax_policy(q, 1),
        "The weights are exponentials of the values.": proportional,
        "Do not put a floor on the temperature.": lambda q, t: rl.softmax_policy(q, max(t, 1e-8)),
    }
    hint = "What can you subtract from every value, so that the largest weight is exactly 1?"
    return FunctionQuestion(rl.softmax_policy, mistakes, hint, examples, draw)


def fair_ties() -> FunctionQuestion:
    def favouring(best: Floats, epsilon: float) -> Floats:
        return epsilon / len(best) + (1 - epsilon) * best / best.sum()

    def draw(d: Draw) -> Case:
        q = d.values(d.n)
        q[d.flags(d.n)] = q.max()
        if 0 < abs(q.max()) < 10:  # where a relative and an absolute margin both see a tie
            q = np.where(d.flags(d.n) & (q != 0), np.nextafter(q, np.inf), q)
        return q, d.fraction()

    rounded = [([0.3, 0.1 + 0.2, -1], 0.1), ([-0.3, -0.1 - 0.2, -1], 0.1)]
    examples = [([0, 2, 1, 2], 0.2), *rounded, ([1, 1.0002, 0], 0.3), ([0, 0, 0], 0.1)]
    mistakes = {
        PLANTED: lambda q, epsilon: favouring(np.eye(len(q))[q.argmax()], epsilon),
        "Better, but rounding splits 0.3 from 0.1 + 0.2.": lambda q, e: favouring(q == q.max(), e),
    }
    hint = "All arms share ε equally, and the best arms share the rest."
    return FunctionQuestion(rl.epsilon_greedy_policy, mistakes, hint, examples, draw)
