"""Questions for Chapter 10: n-step returns and eligibility traces."""

from collections.abc import Callable
from functools import partial

import numpy as np

import rlnotes as rl
from rlnotes.core.types import Floats
from rlnotes.exercises import PLANTED, Case, Draw, FunctionQuestion, ValueQuestion
from rlnotes.exercises.replay import loop_question, td_loop
from rlnotes.exercises.slips import if_terminated


def lambda_return_by_hand() -> ValueQuestion:
    rewards, V, gamma, lam = np.array([2, 0, 8]), np.array([1, 4, 4, 0]), 0.5, 0.75
    right = rl.lambda_returns(rewards, V, gamma, lam=lam)[0]
    G = [rl.n_step_returns(rewards, V, gamma, n=n)[0] for n in (1, 2, 3)]
    fading, deltas = (1 - lam) * lam ** np.arange(3), rewards + gamma * V[1:] - V[:-1]
    mistakes = {
        "The whole return takes all the weight that is left, which is λ².": fading @ G,
        "That is the sum of TD errors. Add the estimate that they correct.": right - V[0],
        "The TD errors fade by γλ, not by λ alone.": V[0] + rl.discounted_returns(deltas, lam)[0],
    }
    hint = "Find the one-step, two-step and whole returns, and weights that sum to 1."
    return ValueQuestion(right, mistakes, hint)


def trace_by_hand() -> ValueQuestion:
    def after(lam: float = 0.5, replace: bool = False) -> Floats:
        z = np.zeros(6)
        for s in (3, 4, 3, 4, 5):
            z *= lam
            z[s] = 1 if replace else z[s] + 1
        return 0.4 * z[3:]  # only the last TD error is not 0, and it is 1

    right = after()
    mistakes = {
        "That is a replacing trace. Here a second visit adds to the first.": after(replace=True),
        "Fade the trace first, and then add the present state in full.": 0.5 * right,
        "That is TD(0). The trace carries the last error further back.": after(lam=0),
    }
    hint = "Only the last TD error is not 0. What is the trace by then?"
    return ValueQuestion(right, mistakes, hint, decimals=3)


def n_step_ratio() -> FunctionQuestion:
    def product(first: int, last: int) -> Callable[[Floats, int, int], float]:
        return lambda ratios, t, n: float(np.prod(ratios[t + first : t + n + last + 1]))

    def draw(d: Draw) -> Case:
        return d.ratios(d.n), int(d.rng.integers(d.n)), d.pick(1, 2, 3, 5, d.n, 100)

    ratios = [2, 0.3, 1.5, 0.7, 1.1, 4, 0.5]
    examples = [(ratios, 0, 1), (ratios, 1, 2), (ratios, 0, 5), (ratios, 4, 4), (ratios, 6, 2)]
    mistakes = {
        "Q(S, A) takes its own action as given, so that one has no ratio.": product(0, 0),
        "The action that the target bootstraps from was drawn from b too.": product(1, -1),
        "That is the range for state values. Move it one step later.": product(0, -1),
    }
    hint = "Which of the actions that the target depends on were left to chance?"
    return FunctionQuestion(product(1, 0), mistakes, hint, examples, draw)


def stale_trace() -> FunctionQuestion:
    longer = [[3, 4, 3, 2], [3, 4, 5, 6], [3, 2, 1, 0]], [[1, 2, 3], [0, 0, 1], [0, 0, -1]]
    apart = [[4, 5, 6], [2, 1, 0]], [[0, 1], [0, -1]]
    examples = [(*apart, [False, False], 1.0, 0.5, 0), (*longer, [True, False, False], 0.9, 0.5, 1)]
    loop = partial(td_loop, lam=0.9)
    mistakes = {
        PLANTED: loop(clears=lambda *_: False),
        "A time limit also breaks the chain of cause and effect.": loop(clears=if_terminated),
        "The trace must last from one step to the next.": loop(clears=lambda *_: True),
    }
    hint = "Keep lam=0.9, and compare your loop with the listing of td_lambda."
    return loop_question(loop(), mistakes, hint, examples)
