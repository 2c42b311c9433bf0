"""Questions for Chapter 6: temporal-difference learning."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises import replay
from rlnotes.exercises.cases import Cases
from rlnotes.exercises.questions import FunctionQuestion, Question, ValueQuestion
from rlnotes.problems.episodes import Episode
from rlnotes.problems.policies import epsilon_greedy_policy
from rlnotes.tabular.batch import batch_td, mc_estimates


def _if_terminated(terminated: bool, truncated: bool) -> bool:
    return terminated


def _td(final: Callable[..., bool], done: Callable[..., bool] = max) -> Callable[..., None]:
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
        return replay.replayed(_td(_if_terminated), *episodes, 1, alpha, initial)[3:6]

    towards_the_return = np.full(3, 1 - (1 - alpha) ** 2 * (1 - initial))
    return ValueQuestion(
        after(2),
        {
            "That is after one episode, and there are two.": after(1),
            "That is Monte Carlo. TD's target uses the next estimate.": towards_the_return,
        },
        hint="Update in the order of the steps, and count the terminal state as 0.",
    )


def figure_discounted() -> Question:
    def estimates(gamma: float, state: str) -> dict[str, float]:
        upper = Episode(["s0", "s1", "s3", "s4"], [0, 0, 1])
        batch = [upper] * 3 + [Episode(["s0", "s2", "s3", "s5"], [0, 0, -1])]
        return {
            "TD": batch_td(batch, gamma=gamma)[state],
            "MC": mc_estimates(batch, gamma=gamma)[state],
        }

    return ValueQuestion(
        estimates(0.8, "s2"),
        {
            "The reward comes one step later, so it is discounted.": estimates(1, "s2"),
            "Discount once only: a return's first reward counts in full.": estimates(0.64, "s2"),
            "That is s1.": estimates(0.8, "s1"),
        },
        hint="Find V(s3) first. Which returns has MC seen from s2?",
    )


def truncation_bug() -> Question:
    return FunctionQuestion(
        replay.recorded_episodes(
            ([[3, 4, 5], [3, 2]], [[1, 2], [4]], [True, False], 0.9, 0.5, 1),
            ([[3, 2, 1]], [[1, 2]], [False], 0.9, 0.5, 1),
        ),
        _td(_if_terminated),
        {
            "Your loop steps on after a time limit. That still ends the episode, so only the "
            "target should treat the two endings differently.": _td(_if_terminated, _if_terminated),
            "Nothing follows termination, so that target is r.": _td(lambda *_: False),
            "It is termination that leaves no future, and not the time limit.": (
                _td(lambda _, truncated: truncated)
            ),
        },
        hint="Compare your loop with the listing of td0.",
        planted=_td(max),
        trial=replay.replayed,
        setting=replay.SETTING,
    )


def expected_value() -> Question:
    def right(q: Floats, epsilon: float) -> float:
        available = np.isfinite(q)
        return float(epsilon_greedy_policy(q, epsilon)[available] @ q[available])

    def each_tie_in_full(q: Floats, epsilon: float) -> float:
        return right(q, epsilon) + (1 - epsilon) * q.max() * ((q == q.max()).sum() - 1)

    def over_all_actions(q: Floats, epsilon: float) -> float:
        return epsilon * q[np.isfinite(q)].sum() / len(q) + (1 - epsilon) * q.max()

    examples = [
        (np.array([1.0, 0, 3]), 0.3),
        (np.array([2.0, -1, 2]), 0.3),
        (np.array([1.0, -np.inf, 4]), 0.2),
        (np.array([-1.0, -np.inf, -4]), 0.2),
    ]
    return FunctionQuestion(
        Cases(
            "q_next, epsilon", examples, lambda d: (d.with_unavailable(d.values(d.n)), d.fraction())
        ),
        right,
        {
            "An unavailable action has got into the mean.": (
                lambda q, epsilon: epsilon * q.mean() + (1 - epsilon) * q.max()
            ),
            "Tied actions must share the probability 1 - epsilon.": each_tie_in_full,
            "Only the available actions share epsilon.": over_all_actions,
            "An unavailable action is not worth 0: leave it out.": (
                lambda q, epsilon: right(np.where(np.isfinite(q), q, 0), epsilon)
            ),
        },
        hint="Which actions can exploring pick? And what is 0 * -inf?",
    )


QUESTIONS = {
    "td-by-hand": td_by_hand,
    "figure-discounted": figure_discounted,
    "truncation-bug": truncation_bug,
    "expected-value": expected_value,
}
