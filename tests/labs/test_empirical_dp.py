"""The judge of empirical value iteration, on right functions and on the classic mistakes."""

from types import SimpleNamespace

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.exercises.judge.planning import NO_SLIPS
from rlnotes.exercises.judge.simulator import Simulator, World
from rlnotes.exercises.labs.empirical_dp import EmpiricalValueIteration
from rlnotes.planning.empirical_dp import GenerativeModel, empirical_value_iteration_loop
from tests.labs.judged import defined, edited, solution, verdict

DRAW, MAXIMUM = "s_next, r, terminated = simulate(s, a)", "v = q.max(axis=1)"
TERM = "total += r if terminated else r + gamma * v[s_next]"
ENTRY = "q[s, a] = solved_sampled_value(simulate, s, a, v, samples, gamma)"

SHUFFLED = """
import random

def plan(draw, S, A, K, n, discount):
    q = [[0] * A for _ in range(S)]
    for _ in range(K):
        v, q = [max(row) for row in q], [[0] * A for _ in range(S)]
        calls = [(s, a) for s in range(S) for a in range(A)] * n
        random.shuffle(calls)
        for s, a in calls:
            t, r, ended = draw(s=s, a=a)
            q[s][a] += (r + discount * v[t] * (not ended)) / n
    return q
"""
DRAWING_AHEAD = """
def plan(simulate, n_states, n_actions, sweeps, samples, gamma):
    shape = n_states, n_actions, samples, sweeps
    draws = np.array([simulate(s, a) for s, a, *_ in np.ndindex(shape)], np.float32)
    v = np.zeros(n_states, np.float32)
    for t, r, ended in draws.reshape(*shape, 3).transpose(3, 4, 0, 1, 2):
        targets = r + gamma * v[t.astype(int)] * (1 - ended)
        v = targets.mean(axis=2).max(axis=1)
    return targets.mean(axis=2)
"""


@pytest.mark.parametrize("source", [SHUFFLED, DRAWING_AHEAD], ids=["shuffled", "ahead"])
def test_other_styles_are_right(source):
    assert rl.check("empirical-dp-lab", defined(source)).message == "Right."


def test_the_judges_sweeps_are_the_packages():
    def by_the_package(simulate, n_states, n_actions, sweeps, samples, gamma):
        inner = SimpleNamespace(step=lambda s, a, rng: (*simulate(s, a), False))
        every = np.ones((n_states, n_actions), dtype=bool)
        model = GenerativeModel(inner, gamma, every, np.arange(n_states), np.argwhere(every))
        tables = empirical_value_iteration_loop(model, np.zeros(n_states), samples, None)
        return [next(tables) for _ in range(sweeps)][-1]

    trial = {**EmpiricalValueIteration.trial(None, 4, 3, 6, 5, 0.8), "world": World(4, 3)}
    assert EmpiricalValueIteration(by_the_package, trial).fits(NO_SLIPS)


def test_a_pairs_draws_do_not_depend_on_the_order_of_the_calls():
    first, second = (Simulator(World(4, 3), 100, lambda: None) for _ in range(2))
    pairs = list(np.ndindex(4, 3)) * 100
    for forwards, backwards in zip(pairs, sorted(pairs, reverse=True), strict=True):
        first(*forwards), second(*backwards)
    assert first.drawn == second.drawn and len(set(first.drawn[0, 0])) > 64


IN_THE_AVERAGE = {
    "look past the end": ("r if terminated else ", ""),
    "only when the outcome terminated": ("if terminated", "if not terminated"),
    "still pays": ("r if terminated", "0 if terminated"),
    "never discount": ("gamma * v", "v"),
    "state that you are in": ("v[s_next]", "v[s]"),
    "never divide": ("total / samples", "total"),
    "rounded down": ("/ samples", "// samples"),
    "largest value in v": ("v[s_next]", "v.max()"),
    "samples - 1": ("/ samples", "/ (samples - 1)"),
    "only the last draw. Add": ("total +=", "total ="),
    "Only the last draw counts": ("total +=", "total =", "total / samples", "total"),
    "after every draw": ("total / samples", "total", TERM, f"{TERM}; total /= samples"),
    "stop drawing": (TERM, f"{TERM}\n        if terminated: break"),
    "last draw led to": (TERM, f"{TERM}; s = s_next"),
}
IN_THE_TABLE = {
    "change v during": ("    return q\n\ndef", "        v[s] = q[s].max()\n    return q\n\ndef"),
    "entries are cut": ("n_actions))", "n_actions), int)"),
    "the same list": ("    return q\n\ndef", "    return q[[-1] * len(v)]\n\ndef"),
    "those before it": (ENTRY, f"{ENTRY} + (a and q[s, a - 1])"),
}
NAMED = {
    **IN_THE_AVERAGE,
    **IN_THE_TABLE,
    "same samples in every sweep": (
        "    v = np.zeros(n_states)\n",
        "    from functools import cache\n    from itertools import cycle\n"
        "    v, draw = np.zeros(n_states), simulate\n"
        "    kept = cache(lambda *x: cycle([draw(*x) for _ in range(samples)]))\n"
        "    simulate = lambda s, a: next(kept(s, a))\n",
    ),
    "only one sweep": (MAXIMUM, "return q"),
    "draw once for each": (f"        {DRAW}\n", "", "total = 0.0", f"total = 0.0; {DRAW}"),
    "one sample too few": ("range(samples)", "range(1, samples)"),
    "one sample too many": ("range(samples)", "range(samples + 1)"),
    "one sweep too few": ("range(sweeps)", "range(1, sweeps)"),
    "one sweep too many": ("range(sweeps)", "range(sweeps + 1)"),
    "twice the draws": (DRAW, f"{DRAW}; r = simulate(s, a)[1]"),
    "three times": (DRAW, "s_next, r, terminated = (simulate(s, a)[i] for i in range(3))"),
    "make `samples` sweeps": ("range(sweeps)", "range(samples)"),
    "from the last state": ("range(len(v))", "range(len(v) - 1)"),
    "try the last action": ("range(n_actions)", "range(n_actions - 1)"),
    "worst action": ("q.max", "q.min"),
    "mean of its actions": ("q.max", "q.mean"),
    "index into v": ("q.max", "q.argmax"),
    "ever below 0": ("axis=1", "axis=1, initial=0"),
    "never fall": (MAXIMUM, "v = np.maximum(v, q.max(axis=1))"),
    "best entry to v[s]": ("v = q", "v += q"),
    "whole table": (MAXIMUM, "v[:] = q.max()"),
    "only the first reward": (MAXIMUM, "pass"),
    "start at 1": ("np.zeros(n_states)", "np.ones(n_states)"),
    "two mistakes": ("gamma * v", "v", "q.max", "q.min"),
}


@pytest.mark.parametrize("words", NAMED)
def test_a_classic_mistake_is_named(words):
    assert words in verdict("empirical-dp", *NAMED[words])


ONE_TABLE = """
def plan(simulate, n_states, n_actions, sweeps, samples, gamma):
    q = np.zeros((n_states, n_actions))
    for _, s, a in np.ndindex(sweeps, *q.shape):
        draws = [simulate(s, a) for _ in range(samples)]
        q[s, a] = np.mean([r + gamma * q[t].max() * (not ended) for t, r, ended in draws])
    return q
"""
OTHERS = {
    "knows its luck": edited(DRAWING_AHEAD, "mean(axis=2).max(axis=1)", "max(axis=1).mean(axis=1)"),
    "same list": edited(SHUFFLED, "], [[0] * A for _ in range(S)]", "], [[0] * A] * S"),
    "same samples": edited(DRAWING_AHEAD, "(3, 4, 0, 1, 2)", "(3, 4, 0, 1, 2)[[0] * sweeps]"),
    "only the draws that did not": edited(
        DRAWING_AHEAD, "(1 - ended)", "(1 - ended) / (1 - ended).mean(2, keepdims=True).clip(1e-9)"
    ),
    "table that you are filling": ONE_TABLE,
}


@pytest.mark.parametrize("words", OTHERS)
def test_a_mistake_in_another_style_is_named(words):
    assert words in rl.check("empirical-dp-lab", defined(OTHERS[words])).message


UNNAMED = {
    "at sweep 2 of a run with samples = 5, gamma = 0.8": ("gamma * v", "gamma**2 * v"),
    "at sweep 51 ": (MAXIMUM, f"{MAXIMUM} * (_ != 49)"),
    "simulate(0, 0) 150 times": ("range(samples)", "range(min(samples, 100))"),
    "should have called": (MAXIMUM, f"if np.allclose(v, q.max(axis=1)): break\n        {MAXIMUM}"),
    "calls simulate(0, 2). It takes": ("simulate(s, a)", "simulate(a, s)"),
    "never ends": ("for _ in range(sweeps)", "while True"),
    "not finite": (MAXIMUM, f"{MAXIMUM} * np.nan"),
    "shape (3, 2), not an array of shape (3,)": (MAXIMUM, f"q = {MAXIMUM}"),
}


@pytest.mark.parametrize("words", UNNAMED)
def test_any_other_mistake_is_shown(words):
    assert words in verdict("empirical-dp", *UNNAMED[words])


TOO_FEW = {"simulate(2, 1) 4 times": ("range(samples)", "range(1, samples)")}
STEPS = [
    *(("average", "solved_sampled_value", *m) for m in (IN_THE_AVERAGE | TOO_FEW).items()),
    *(("sweep", "solved_sampled_table", *mistake) for mistake in IN_THE_TABLE.items()),
]


@pytest.mark.parametrize(("step", "name", "words", "edits"), STEPS, ids=[s[2] for s in STEPS])
def test_an_earlier_steps_mistake_is_named(step, name, words, edits):
    function = defined(edited(solution("empirical-dp"), *edits), name)
    assert words in rl.check(f"empirical-dp-{step}", function).message
