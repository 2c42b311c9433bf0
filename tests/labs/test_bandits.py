"""The UCB judge, on right functions in other styles and on the classic mistakes."""

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.exercises.check import question_of
from rlnotes.exercises.judge.recording import record
from tests.labs.judged import defined, solution, step_verdict, verdict

BONUS, MEAN = "c * np.sqrt(np.log(t) / np.maximum(n, 1))", "q + (r - q) / n"
SCORES, BEST = "np.where(n == 0, np.inf, q + bonus)", "np.flatnonzero(scores == scores.max())"
COUNT, RESET = "n[a] += 1", "            env.reset()"

WITH_SUMS = """
import math, random

def learn(bandit, pulls, c, _):
    arms, over = range(bandit.action_space.n), True
    sums, n = [0 for _ in arms], [0 for _ in arms]
    for done in range(pulls):
        if over:
            bandit.reset()
        def rank(a):
            return sums[a] / n[a] + c * math.sqrt(math.log(done + 1) / n[a]), random.random()
        a = done if done in arms else max(arms, key=rank)
        _, r, *flags, _ = bandit.step(a)
        sums[a], n[a], over = sums[a] + r, n[a] + 1, any(flags)
    return [[total / max(count, 1) for total, count in zip(sums, n)], n]
"""
SINGLE = ("np.zeros(env.action_space.n), np.zeros(env.action_space.n)",)
SINGLE += ("np.zeros((2, env.action_space.n), np.float32)",)


def test_other_styles_are_right():
    assert rl.check("bandits-lab", defined(WITH_SUMS)).message == "Right."
    close = "scores == scores.max()", "np.isclose(scores, scores.max())"
    assert verdict("bandits", *SINGLE, *close) == "Right."


def test_the_lab_is_the_packages_learner():
    question = question_of("bandits-lab")
    trial = question.trials[2]  # its arms have no noise, and never tie
    q, n = record(defined(solution("bandits")), question.parameters, trial).result
    ours = rl.ucb(trial.problem, rng=0, **trial.settings)
    assert np.allclose(q, ours.q[0]) and np.array_equal(n, ours.counts[0])


def bonus(formula):
    return BONUS, formula.replace("N", "np.maximum(n, 1)")


NAMED = {
    "one more than the count": (MEAN, "q + (r - q) / (n + 1)"),
    "from before this reward": (MEAN, "q + (r - q) / max(n - 1, 1)"),
    "- q is missing": (MEAN, "q + r / n"),
    "wrong sign": (MEAN, "q + (q - r) / n"),
    "by its change": (MEAN, "(r - q) / n"),
    "only the latest": (MEAN, "r"),
    "sum of the rewards": (MEAN, "q + r"),
    "half way": (MEAN, "q + (r - q) / 2"),
    "constant 0.1": (MEAN, "q + (r - q) / 10"),
    "an average already": (MEAN, "(q + r) / n"),
    "brackets": (MEAN, "q + r - q / n"),
    "do not move": ("q[a] = solved", "solved"),
    "whole numbers": ("    env.reset()\n    for", "    q = q.astype(int); env.reset()\n    for"),
    "round the step down": (MEAN, "q + (r - q) // n"),
    "changed places": ("q[a], n[a], r", "q[a], r, n[a]"),
    "every arm's estimate": ("q[a] = solved_new_mean(q[a]", "q = solved_new_mean(q"),
    "average the observations": ("_, r, terminated", "r, _, terminated"),
    "divide by t,": ("q[a], n[a], r", "q[a], t, r"),
    "divide by a count of 0": (COUNT, "pass", "n[a], r)", f"n[a], r); {COUNT}"),
    "counts start at 1": (", np.zeros(", ", np.ones("),
    "counts stay at 1": (COUNT, "n[a] = 1"),
    "every arm's count": (COUNT, "n += 1"),
    "ignore a pull": (COUNT, f"if terminated or truncated: env.reset(); continue\n        {COUNT}"),
    "start afresh": (RESET, f"{RESET}; q, n = q * 0, n * 0"),
    "counts first": ("return q, n", "return n, q"),
    "return the scores": ("return q, n", "return solved_ucb_scores(q, n, t, c), n"),
    "you are greedy": ("q + bonus", "q"),
    "estimate is missing": ("q + bonus", "bonus"),
    "subtract the bonus": ("q + bonus", "q - bonus"),
    "one too small": ("range(1, steps + 1)", "range(steps)"),
    "one too large": ("np.log(t)", "np.log(t + 1)"),
    "divides by n + 1": bonus("c * np.sqrt(np.log(t) / (n + 1))"),
    "c is missing": bonus("np.sqrt(np.log(t) / N)"),
    "factor √2": bonus("np.sqrt(2 * np.log(t) / N)"),
    "outside the square root": bonus("np.sqrt(c * np.log(t) / N)"),
    "no 2 under": bonus("c * np.sqrt(2 * np.log(t) / N)"),
    "only the bonus": ("q + bonus", "c * q + bonus"),
    "base 10": ("np.log", "np.log10"),
    "base 2": ("np.log", "np.log2"),
    "logarithm is missing": ("np.log(t)", "t"),
    "square root is missing": ("np.sqrt", ""),
    "under the square root too": bonus("c * np.sqrt(np.log(t)) / N"),
    "logarithm of t / n": bonus("c * np.sqrt(np.log(t / N))"),
    "of the arm's own count": bonus("c * np.sqrt(np.log(N) / N)"),
    "grows with the count": bonus("c * np.sqrt(np.log(t) * n)"),
    "logarithm of steps": ("(q, n, t, c), rng", "(q, n, steps, c), rng"),
    "t starts again": ("(q, n, t, c), rng", "(q, n, t - sum(env.lengths), c), rng"),
    "t counts episodes": ("(q, n, t, c), rng", "(q, n, len(env.lengths) + 1, c), rng"),
    "must score infinity": ("np.inf", "0"),
    "count of 0 as 1": (SCORES, "q + bonus"),
    "add 1 to the counts": (SCORES, "q + c * np.sqrt(np.log(t) / (n + 1))"),
    "to the first arm": (BEST, f"{BEST}[:1]"),
    "to the last arm": (BEST, f"{BEST}[-1:]"),
    "lowest score": ("scores.max()", "scores.min()"),
    "scores -np.inf": ("np.inf", "-np.inf"),
    "tiny count": (SCORES, "q + c * np.sqrt(np.log(t) / (n + 1e-8))"),
    "not q == 0": ("n == 0", "q == 0"),
    "position in the list": (BEST, f"len({BEST})"),
    "all the arms at random": (BEST, "len(scores)"),
}
UNNAMED = {
    "first goes wrong at step 1 ": (MEAN, "q + (r - q) / n / 3"),
    "with c = 60": ("q[a], n[a], r", "q[a], min(n[a], 500), r"),
    "Your function took action": ("q + bonus", "q + 1.1 * bonus"),
    "with c = 2000000": ("np.inf", "1e6"),
    "episode that is not over": ("if terminated or truncated", "if True"),
    "returns after 59 steps": ("steps + 1", "steps"),
}


@pytest.mark.parametrize("words", NAMED | UNNAMED)
def test_a_mistake_is_named_or_shown(words):
    assert words in verdict("bandits", *(NAMED | UNNAMED)[words])


def scores(untried):
    return lambda q, n, t, c: untried(q + c * np.sqrt(np.log(t) / n), n)


@pytest.mark.parametrize(
    ("step", "function", "words"),
    [
        ("mean", lambda q, n, r: ((n - 1) * q + r) / n, "Right."),
        ("mean", lambda q, n, r: (n * q + r) / (n + 1), "one more than the count"),
        ("scores", scores(lambda x, n: np.where(n, x, np.inf)), "Right."),
        ("scores", scores(lambda x, n: x), "0 / 0"),
        ("scores", scores(lambda x, n: np.where(n, x, 0)), "must score infinity"),
        ("choice", lambda scores, rng: scores.argmax(), "to the first arm"),
    ],
)
def test_the_earlier_steps(step, function, words):
    assert words in rl.check(f"bandits-{step}", function).message


@pytest.mark.parametrize(
    ("words", "edit"),
    [
        ("change the array q", ("q + bonus", "np.add(q, bonus, out=q)")),
        ("change the array n", (SCORES, f"({SCORES}, n.fill(1))[0]")),
        ("not q == 0", NAMED["not q == 0"]),
        ("position in the list", NAMED["position in the list"]),
    ],
)
def test_edits_of_the_earlier_steps(words, edit):
    assert words in step_verdict("bandits", 2 if edit[0] == BEST else 1, *edit)
