"""Questions for Chapter 10: n-step returns and eligibility traces."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises import replay
from rlnotes.exercises.cases import Cases
from rlnotes.exercises.questions import FunctionQuestion, Question, ValueQuestion
from rlnotes.problems.episodes import discounted_returns
from rlnotes.tabular.compound_returns import lambda_returns, n_step_returns


def lambda_return_by_hand() -> Question:
    rewards, V, gamma, lam = np.array([2, 0, 8]), np.array([1, 4, 4, 0]), 0.5, 0.75
    right = lambda_returns(rewards, V, gamma, lam=lam)[0]
    G = [n_step_returns(rewards, V, gamma, n=n)[0] for n in (1, 2, 3)]
    deltas = rewards + gamma * V[1:] - V[:-1]
    return ValueQuestion(
        right,
        {
            "The whole return takes all the weight that is left, which is λ².": (
                (1 - lam) * lam ** np.arange(3) @ G
            ),
            "That is the sum of TD errors. Add the estimate that they correct.": right - V[0],
            "The TD errors fade by γλ, not by λ alone.": V[0] + discounted_returns(deltas, lam)[0],
        },
        hint="Find the one-step, two-step and whole returns, and weights that sum to 1.",
    )


def trace_by_hand() -> Question:
    def after(lam: float, trace: str) -> Floats:
        z = np.zeros(6)
        for s in (3, 4, 3, 4, 5):
            z *= lam
            z[s] = 1 if trace == "replacing" else z[s] + 1
        return 0.4 * z[3:]  # only the last TD error is not 0, and it is 1

    right = after(0.5, "accumulating")
    return ValueQuestion(
        right,
        {
            "That is a replacing trace. Here a second visit adds to the first.": (
                after(0.5, "replacing")
            ),
            "Fade the trace first, and then add the present state in full.": 0.5 * right,
            "That is TD(0). The trace carries the last error further back.": (
                after(0, "accumulating")
            ),
        },
        hint="Only the last TD error is not 0. What is the trace by then?",
        decimals=3,
    )


def n_step_ratio() -> Question:
    def product(first: int, last: int) -> Callable[[Floats, int, int], float]:
        return lambda ratios, t, n: float(np.prod(ratios[t + first : t + n + last + 1]))

    ratios = np.array([2, 0.3, 1.5, 0.7, 1.1, 4, 0.5])
    return FunctionQuestion(
        Cases(
            "ratios, t, n",
            [(ratios, 0, 1), (ratios, 1, 2), (ratios, 0, 5), (ratios, 4, 4), (ratios, 6, 2)],
            lambda d: (d.ratios(d.n), int(d.rng.integers(d.n)), d.pick(1, 2, 3, 5, d.n, 100)),
        ),
        product(1, 0),
        {
            "Q(S, A) takes its own action as given, so that one has no ratio.": product(0, 0),
            "The action that the target bootstraps from was drawn from b too.": product(1, -1),
            "That is the range for state values. Move it one step later.": product(0, -1),
        },
        hint="Which of the actions that the target depends on were left to chance?",
    )


def stale_trace() -> Question:
    def clearing_when(clears: Callable[[bool, bool], bool]) -> Callable[..., None]:
        def loop(env: Any, policy: Any, v: Floats, alpha: Any, rng: Any, lam: float = 0.9) -> None:
            z = np.zeros(len(v))
            while env.has_budget():
                s, done = env.reset(rng), False
                while not done:
                    s_next, r, terminated, truncated = env.step(s, policy.act(s, rng), rng)
                    z *= env.gamma * lam
                    z[s] += alpha.next(s)
                    v += (r + (0 if terminated else env.gamma * v[s_next]) - v[s]) * z
                    s, done = s_next, terminated or truncated
                    z *= not clears(terminated, truncated)

        return loop

    longer = [[3, 4, 3, 2], [3, 4, 5, 6], [3, 2, 1, 0]], [[1, 2, 3], [0, 0, 1], [0, 0, -1]]
    return FunctionQuestion(
        replay.recorded_episodes(
            ([[4, 5, 6], [2, 1, 0]], [[0, 1], [0, -1]], [False, False], 1.0, 0.5, 0),
            (*longer, [True, False, False], 0.9, 0.5, 1),
        ),
        clearing_when(max),
        {
            "A time limit also breaks the chain of cause and effect.": (
                clearing_when(lambda terminated, _: terminated)
            ),
            "The trace must last from one step to the next.": clearing_when(lambda *_: True),
        },
        hint="Keep lam=0.9, and compare your loop with the listing of td_lambda.",
        planted=clearing_when(lambda *_: False),
        trial=replay.replayed,
        setting=replay.SETTING,
    )


QUESTIONS = {
    "lambda-return-by-hand": lambda_return_by_hand,
    "trace-by-hand": trace_by_hand,
    "n-step-ratio": n_step_ratio,
    "stale-trace": stale_trace,
}
