"""The value iteration judge, on right functions in other styles and on the classic mistakes."""

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.exercises.labs.value_iteration import ValueIteration
from tests.labs.judged import defined, edited, solution, verdict

TERM = "total += p * (r if terminated else r + gamma * v[s_next])"
NEW = "new = max(solved_look_ahead(P[s][a], v, gamma) for a in range(len(P[s])))"
DELTA, STORE = "delta = max(delta, abs(new - v[s]))", "v[s] = new"
POLICY, STOP = "np.argmax(q, axis=1)", "solved_sweep(P, v, gamma) < theta"

WITH_ARRAYS = """
def plan(model, limit, tolerance, discount):
    shape = len(model), len(model[0])
    T, R = np.zeros((*shape, shape[0]), np.float32), np.zeros(shape, np.float32)
    for s, a in np.ndindex(shape):
        while model[s][a]:
            p, t, r, ended = model[s][a].pop()
            T[s, a, t] += p * (not ended)
            R[s, a] += p * r
    v, change = np.zeros(shape[0], np.float32), np.inf
    while change >= tolerance and limit:
        old, limit = v.copy(), limit - 1
        for s in model:
            v[s] = (R[s] + discount * T[s] @ v).max()
        change = abs(v - old).max()
    return [v, (R + discount * T @ v).argmax(axis=1).astype(float)]
"""
WITH_LISTS = """
import random

def plan(P, sweeps, theta, gamma, verbose=False):
    v = [0 for _ in P]

    def q(s, a):
        return sum(p * (r + gamma * v[t] * (1 - ended)) for p, t, r, ended in P[s][a])

    for _ in range(sweeps):
        changes = []
        for s in P:
            old, v[s] = v[s], max(q(s, a) for a in P[s])
            changes.append(abs(old - v[s]))
        if all(change < theta for change in changes):
            break
    return v, [max(P[s], key=lambda a: (q(s, a), random.random())) for s in P]
"""


@pytest.mark.parametrize("source", [WITH_ARRAYS, WITH_LISTS], ids=["arrays", "lists"])
def test_other_styles_are_right(source):
    assert rl.check("value-iteration-lab", defined(source)).message == "Right."


def test_the_judges_sweeps_are_the_packages():
    world = rl.envs.gridworld("S.C.\n.#.G", slip=0.2, gamma=0.9)
    trial = ValueIteration.trial(rl.LabEnv(world).P, 1000, 0.01, 0.9)
    history = ValueIteration(defined(solution("value-iteration")), trial).history()
    assert np.allclose(history, rl.sweep_value_iteration(world, theta=0.01).history)


def term(text):
    return TERM, f"total += {text}"


def policy_from(worth):
    rows = f"[[sum(p * ({worth}) for p, t, r, e in o) for o in P[s].values()] for s in P]"
    return POLICY, f"np.argmax({rows}, axis=1)"


IN_THE_LOOK_AHEAD = {
    "look past the end": ("r if terminated else ", ""),
    "only when the outcome terminated": ("if terminated", "if not terminated"),
    "still pays its reward": ("r if terminated", "0 if terminated"),
    "never discount": ("gamma * v", "v"),
    "discount the reward": term("p * gamma * (r + (not terminated) * v[s_next])"),
    "leave out the reward": term("p * gamma * (not terminated) * v[s_next]"),
    "Multiply each by its probability": ("+= p *", "+="),
    "plain mean": ("+= p *", "+= 1 / len(outcomes) *"),
    "divide by the number": ("return total", "return total / len(outcomes)"),
    "multiply the reward too": term("r + p * gamma * (not terminated) * v[s_next]"),
    "put brackets": term("p * r + gamma * (not terminated) * v[s_next]"),
    "last outcome counts": ("total +=", "total ="),
    "first outcome counts": ("    return total", "        return total"),
    "stop adding": (TERM, f"{TERM}\n        if terminated: break"),
    "same next state": ("in outcomes", "in {o[1]: o for o in outcomes}.values()"),
}
IN_THE_SWEEP = {
    "worst action. It needs that": ("new = max", "new = min"),
    "add up the values": ("new = max", "new = sum"),
    "index into v": (NEW, NEW.replace("max(", "np.argmax([")[:-1] + "])"),
    "ever below 0": (NEW, f"{NEW}; new = max(new, 0)"),
    "sweep in place": ("delta = 0.0", "delta, w = 0.0, v.copy()", NEW, NEW.replace(" v,", " w,")),
    "last state to the first": ("range(len(P)):", "range(len(P))[::-1]:"),
    "update the last state": ("range(len(P)):", "range(len(P) - 1):"),
    "try the last action": (NEW, NEW.replace("[s])))", "[s]) - 1 or 1))")),
    "update only state 0": ("    return delta", "        return delta"),
    "store only the last": (f"    {STORE}", STORE),
    "A fall in a value": ("abs(new - v[s])", "new - v[s]"),
    "A rise in a value": ("abs(new - v[s])", "v[s] - new"),
    "last state's change": (DELTA, "delta = abs(new - v[s])"),
    "add up the changes": (DELTA, "delta += abs(new - v[s])"),
    "mean of the changes": (DELTA, "delta += abs(new - v[s]) / len(v)"),
}
NAMED = {
    **IN_THE_LOOK_AHEAD,
    **IN_THE_SWEEP,
    "whole numbers": ("np.zeros(len(P))", "np.full(len(P), 0)"),
    "start at 1": ("np.zeros", "np.ones"),
    "measures too late": (DELTA, f"{STORE}; {DELTA}"),
    "theta the wrong way round": ("< theta", "> theta"),
    "pair the wrong way round": (f"v, {POLICY}", f"{POLICY}, v"),
    "two sweeps each time": (f"if {STOP}", f"solved_sweep(P, v, gamma)\n        if {STOP}"),
    "make all the sweeps": ("break", "pass"),
    "no more than `sweeps`": ("for _ in range(sweeps)", "while True"),
    "one sweep more": ("range(sweeps)", "range(sweeps + 1)"),
    "one sweep before": ("range(sweeps)", "range(1, sweeps)"),
    "equals theta": ("< theta", "<= theta"),
    "worst action in each": ("np.argmax", "np.argmin"),
    "It needs its index": ("np.argmax", "np.max"),
    "even when the outcome terminated": policy_from("r + gamma * v[t]"),
    "policy has no gamma": policy_from("r + v[t] * (not e)"),
    "ignores the reward": policy_from("v[t] * (not e)"),
    "only at the first reward": policy_from("r"),
    "best during the last sweep": (
        *("def solved_sweep", "kept = {}\ndef solved_sweep"),
        *(STORE, f"kept[s] = [solved_look_ahead(o, v, gamma) for o in P[s].values()]; {STORE}"),
        *(POLICY, "[np.argmax(kept[s]) for s in P]"),
    ),
    "two mistakes": ("gamma * v", "v", "new = max", "new = min"),
}


@pytest.mark.parametrize("words", NAMED)
def test_a_classic_mistake_is_named(words):
    assert words in verdict("value-iteration", *NAMED[words])


WITH_A_MATRIX = {
    "later one's probability": ("+= p * (not ended)", "= T[s, a, t] if ended else p"),
    "with 0 if it terminates": ("+= p * (not ended)", "= p * (not ended)"),
    "old = v, which makes no copy": ("v.copy()", "v"),
}


@pytest.mark.parametrize("words", WITH_A_MATRIX)
def test_a_mistake_with_arrays_is_named(words):
    source = edited(WITH_ARRAYS, ".pop()", ".pop(0)", *WITH_A_MATRIX[words])
    assert words in rl.check("value-iteration-lab", defined(source)).message


UNNAMED = {
    "at sweep 1 of a run with theta = 0.01, gamma = 0.8. When": ("gamma * v", "gamma**2 * v"),
    "at sweep 77 ": (STOP, "solved_sweep(P, v, gamma * (_ != 76)) < theta"),
    "It stops too soon": ("< theta", "< 2 * theta"),
    "should be the last": ("< theta", "< theta / 2"),
    "at sweep 1,001 ": ("range(sweeps)", "range(min(sweeps, 1000))"),
    "not greedy for them": (POLICY, "np.zeros(len(P))"),
    "not finite: v[0] is nan": ("return v,", "return v * np.nan,"),
    "should return (v, policy)": (f"v, {POLICY}", "v"),
    "lack a return": (f"return v, {POLICY}", "pass"),
    "No answer yet": ("return total", "return ..."),
}


@pytest.mark.parametrize("words", UNNAMED)
def test_any_other_mistake_is_shown(words):
    assert words in verdict("value-iteration", *UNNAMED[words])


IN_A_SWEEP_ALONE = {
    "never fall": (NEW, f"{NEW}; new = max(new, v[s])"),
    "find no change": (DELTA, f"{STORE}; {DELTA}"),
    "leaves v as it was": ("delta = 0.0", "delta, v = 0.0, v.copy()"),
}
STEPS = [
    *(("look-ahead", *mistake) for mistake in IN_THE_LOOK_AHEAD.items()),
    *(("sweep", *mistake) for mistake in (IN_THE_SWEEP | IN_A_SWEEP_ALONE).items()),
]


@pytest.mark.parametrize(("step", "words", "edits"), STEPS, ids=[words for _, words, _ in STEPS])
def test_an_earlier_steps_mistake_is_named(step, words, edits):
    source = edited(solution("value-iteration"), *edits)
    function = defined(source, f"solved_{step.replace('-', '_')}")
    assert words in rl.check(f"value-iteration-{step}", function).message
