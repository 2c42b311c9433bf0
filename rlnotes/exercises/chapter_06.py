"""Questions for Chapter 6: temporal-difference learning."""

from typing import Any

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises.cases import Case, Draw
from rlnotes.exercises.questions import PLANTED, Function, FunctionQuestion, Question, ValueQuestion
from rlnotes.exercises.replay import loop_question, replayed
from rlnotes.exercises.slips import if_terminated, if_truncated
from rlnotes.problems.episodes import Episode
from rlnotes.problems.policies import epsilon_greedy_policy
from rlnotes.tabular.batch import batch_td, mc_estimates


def _td(final: Function = if_terminated, done: Function = max) -> Function:
    """TD(0), which needs no compiling. Both rules are given ``terminated`` and ``truncated``."""

    def loop(env: Any, policy: Any, v: Floats, alpha: Any, rng: Any) -> None:
        while env.has_budget():
            s, ends = env.reset(rng), [False, False]
            while not done(*ends):
                s_next, r, *ends = env.step(s, policy.act(s, rng), rng)
                target = r if final(*ends) else r + env.gamma * v[s_next]
                v[s] += alpha.next(s) * (target - v[s])
                s = s_next

    return loop


def td_by_hand() -> Question:
    alpha, initial = 0.5, 0.5

    def after(n: int) -> Floats:
        episodes = [[3, 4, 5, 6]] * n, [[0.0, 0, 1]] * n, [False] * n
        return replayed(_td(), *episodes, 1, alpha, initial)[3:6]

    towards_the_return = np.full(3, 1 - (1 - alpha) ** 2 * (1 - initial))
    mistakes = {
        "That is after one episode, and there are two.": after(1),
        "That is Monte Carlo. TD's target uses the next estimate.": towards_the_return,
    }
    hint = "Update in the order of the steps, and count the terminal state as 0."
    return ValueQuestion(after(2), mistakes, hint)


def figure_discounted() -> Question:
    def estimates(gamma: float, state: str) -> dict[str, float]:
        upper = Episode(["s0", "s1", "s3", "s4"], [0, 0, 1])
        batch = [upper] * 3 + [Episode(["s0", "s2", "s3", "s5"], [0, 0, -1])]
        td, mc = batch_td(batch, gamma=gamma), mc_estimates(batch, gamma=gamma)
        return {"TD": td[state], "MC": mc[state]}

    mistakes = {
        "The reward comes one step later, so it is discounted.": estimates(1, "s2"),
        "Discount once only: a return's first reward counts in full.": estimates(0.64, "s2"),
        "That is s1.": estimates(0.8, "s1"),
    }
    hint = "Find V(s3) first. Which returns has MC seen from s2?"
    return ValueQuestion(estimates(0.8, "s2"), mistakes, hint)


def truncation_bug() -> Question:
    examples = [
        ([[3, 4, 5], [3, 2]], [[1, 2], [4]], [True, False], 0.9, 0.5, 1),
        ([[3, 2, 1]], [[1, 2]], [False], 0.9, 0.5, 1),
    ]
    mistakes = {
        PLANTED: _td(final=max),
        "Your loop steps on after a time limit. That still ends the episode, so only the "
        "target should treat the two endings differently.": _td(done=if_terminated),
        "Nothing follows termination, so that target is r.": _td(final=lambda *_: False),
        "It is termination that leaves no future, and not the time limit.": _td(final=if_truncated),
    }
    hint = "Compare your loop with the listing of td0."
    return loop_question(_td(), mistakes, hint, examples)


def expected_value() -> Question:
    def right(q_next: Floats, epsilon: float) -> float:
        available = np.isfinite(q_next)
        return float(epsilon_greedy_policy(q_next, epsilon)[available] @ q_next[available])

    def each_tie_in_full(q: Floats, epsilon: float) -> float:
        return right(q, epsilon) + (1 - epsilon) * q.max() * ((q == q.max()).sum() - 1)

    def over_all_actions(q: Floats, epsilon: float) -> float:
        return epsilon * q[np.isfinite(q)].sum() / len(q) + (1 - epsilon) * q.max()

    def draw(d: Draw) -> Case:
        return d.with_unavailable(d.values(d.n)), d.fraction()

    unavailable = [([1, -np.inf, 4], 0.2), ([-1, -np.inf, -4], 0.2)]
    examples = [([1, 0, 3], 0.3), ([2, -1, 2], 0.3), *unavailable]
    mistakes = {
        "An unavailable action has got into the mean.": (
            lambda q, epsilon: epsilon * q.mean() + (1 - epsilon) * q.max()
        ),
        "Tied actions must share the probability 1 - epsilon.": each_tie_in_full,
        "Only the available actions share epsilon.": over_all_actions,
        "An unavailable action is not worth 0: leave it out.": (
            lambda q, epsilon: right(np.where(np.isfinite(q), q, 0), epsilon)
        ),
    }
    hint = "Which actions can exploring pick? And what is 0 * -inf?"
    return FunctionQuestion(right, mistakes, hint, examples, draw)
