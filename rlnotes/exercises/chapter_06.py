"""Questions for Chapter 6: temporal-difference learning."""

import numpy as np

import rlnotes as rl
from rlnotes.core.types import Floats
from rlnotes.exercises import PLANTED, Case, Draw, FunctionQuestion, ValueQuestion
from rlnotes.exercises.replay import loop_question, replayed, td_loop
from rlnotes.exercises.slips import if_terminated, if_truncated


def td_by_hand() -> ValueQuestion:
    alpha, initial = 0.5, 0.5

    def after(n: int) -> Floats:
        episodes = [[3, 4, 5, 6]] * n, [[0.0, 0, 1]] * n, [False] * n
        return replayed(td_loop(), *episodes, 1, alpha, initial)[3:6]

    towards_the_return = np.full(3, 1 - (1 - alpha) ** 2 * (1 - initial))
    mistakes = {
        "That is after one episode, and there are two.": after(1),
        "That is Monte Carlo. TD's target uses the next estimate.": towards_the_return,
    }
    hint = "Update in the order of the steps, and count the terminal state as 0."
    return ValueQuestion(after(2), mistakes, hint)


def figure_discounted() -> ValueQuestion:
    def estimates(gamma: float, state: str) -> dict[str, float]:
        upper = rl.Episode(["s0", "s1", "s3", "s4"], [0, 0, 1])
        batch = [upper] * 3 + [rl.Episode(["s0", "s2", "s3", "s5"], [0, 0, -1])]
        td, mc = rl.batch_td(batch, gamma=gamma), rl.mc_estimates(batch, gamma=gamma)
        return {"TD": td[state], "MC": mc[state]}

    mistakes = {
        "The reward comes one step later, so it is discounted.": estimates(1, "s2"),
        "Discount once only: a return's first reward counts in full.": estimates(0.64, "s2"),
        "That is s1.": estimates(0.8, "s1"),
    }
    hint = "Find V(s3) first. Which returns has MC seen from s2?"
    return ValueQuestion(estimates(0.8, "s2"), mistakes, hint)


def truncation_bug() -> FunctionQuestion:
    cut_short = [[3, 4, 5], [3, 2]], [[1, 2], [4]], [True, False], 0.9, 0.5, 1
    examples = [cut_short, ([[3, 2, 1]], [[1, 2]], [False], 0.9, 0.5, 1)]
    mistakes = {
        PLANTED: td_loop(final=max),
        "Your loop steps on after a time limit. That still ends the episode, so only the "
        "target should treat the two endings differently.": td_loop(done=if_terminated),
        "Nothing follows termination, so that target is r.": td_loop(final=lambda *_: False),
        "It is termination that leaves no future, not the time limit.": td_loop(final=if_truncated),
    }
    hint = "Compare your loop with the listing of td0."
    return loop_question(td_loop(), mistakes, hint, examples)


def expected_value() -> FunctionQuestion:
    def right(q_next: Floats, epsilon: float) -> float:
        available = np.isfinite(q_next)
        return float(rl.epsilon_greedy_policy(q_next, epsilon)[available] @ q_next[available])

    def each_tie_in_full(q: Floats, epsilon: float) -> float:
        return right(q, epsilon) + (1 - epsilon) * q.max() * ((q == q.max()).sum() - 1)

    def over_all_actions(q: Floats, epsilon: float) -> float:
        return epsilon * q[np.isfinite(q)].sum() / len(q) + (1 - epsilon) * q.max()

    def draw(d: Draw) -> Case:
        return d.with_unavailable(d.values(d.n)), d.fraction()

    unavailable = [([1, -np.inf, 4], 0.2), ([-1, -np.inf, -4], 0.2)]
    examples = [([1, 0, 3], 0.3), ([2, -1, 2], 0.3), *unavailable]
    mistakes = {
        "An unavailable action got into the mean.": lambda q, e: e * q.mean() + (1 - e) * q.max(),
        "Tied actions must share the probability 1 - epsilon.": each_tie_in_full,
        "Only the available actions share epsilon.": over_all_actions,
        "An unavailable action is not worth 0: leave it out.": (
            lambda q, epsilon: right(np.where(np.isfinite(q), q, 0), epsilon)
        ),
    }
    hint = "Which actions can exploring pick? And what is 0 * -inf?"
    return FunctionQuestion(right, mistakes, hint, examples, draw)
