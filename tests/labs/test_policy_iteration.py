"""The policy iteration judge, on right functions in other styles and on the classic mistakes."""

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.exercises.check import question_of
from rlnotes.exercises.labs.policy_iteration import PolicyIteration
from tests.labs.judged import defined, edited, solution, verdict

GAIN, SWITCH = "max(q) > q[policy[s]] + 1e-9", "improved[s] = np.argmax(q)"
SAME, AGAIN = "np.array_equal(improved, policy)", "        v = solved_evaluate(P, policy, gamma)\n"

BY_SWEEPS = """
import random

def plan(P, pi, limit, discount):
    v, luck = [0.0] * len(P), random.SystemRandom()

    def q(s, a):
        return sum(p * (r + discount * v[t] * (not ended)) for p, t, r, ended in P[s][a])

    while True:
        old = None
        while old is None or max(abs(x - y) for x, y in zip(v, old)) > 1e-11:
            old, v = v, [q(s, pi[s]) for s in P]
        best = {s: max(P[s], key=lambda a: (q(s, a), luck.random())) for s in P}
        changes = {s: a for s, a in best.items() if q(s, a) - q(s, pi[s]) > 1e-9}
        if not changes or not limit:
            return v, list(pi)
        for s in changes:
            pi[s] = changes[s]
        limit -= 1
"""
WITH_ARRAYS = """
def plan(P, policy, rounds, gamma):
    shape, each = (len(P), len(P[0])), np.arange(len(P))
    T, R = np.zeros((*shape, len(P)), np.float32), np.zeros(shape, np.float32)
    for s, a in np.ndindex(shape):
        for p, t, r, ended in P[s][a]:
            T[s, a, t] += p * (not ended)
            R[s, a] += p * r
    for k in range(rounds + 1):
        v = np.linalg.inv(np.eye(len(P)) - gamma * T[each, policy]) @ R[each, policy]
        q = R + gamma * T @ v
        gains = q.max(axis=1) - q[each, policy] > 1e-9
        if k == rounds or not gains.any():
            return v, policy
        policy = np.where(gains, shape[1] - 1 - q[:, ::-1].argmax(axis=1), policy)
"""


@pytest.mark.parametrize("source", [BY_SWEEPS, WITH_ARRAYS], ids=["sweeps", "arrays"])
def test_other_styles_are_right(source):
    assert rl.check("policy-iteration-lab", defined(source)).message == "Right."


def history_of(trial):
    return PolicyIteration(defined(solution("policy-iteration")), trial).history()


def test_the_judges_rounds_are_the_packages():
    world, first = rl.envs.random_mdp(n_states=12, n_actions=4, gamma=0.9, rng=0), [0] * 12
    history = history_of(PolicyIteration.trial(rl.LabEnv(world).P, first, 50, 0.9))
    ours = rl.policy_iteration(world, initial=np.array(first))
    assert len(history) - 1 == ours.iterations and np.allclose(history[-1][0], ours.v)


def test_actions_that_tie_in_a_trial_are_alike():
    for trial in question_of("policy-iteration-lab").trials:
        for _, choices in history_of(trial):
            for s, actions in enumerate(choices):
                assert all(trial["P"][s][a] == trial["P"][s][actions[0]] for a in actions)


IN_THE_MODEL = {
    "includes the outcomes that terminate": ("if not terminated", "if True"),
    "holds only the outcomes": ("if not terminated", "if terminated"),
    "still pays": ("+= p * r", "+= p * r * (not terminated)"),
    "same next state": ("s_next] += p", "s_next] = p"),
    "stop adding": ("s_next] += p", "s_next] += p\n            else: break"),
    "rescale": ("return P_pi,", "return P_pi / P_pi.sum(1, keepdims=True).clip(1e-9),"),
    "last outcome's share": ("r_pi[s] +=", "r_pi[s] ="),
    "rewards as they are": ("+= p * r", "+= r"),
    "counts the outcomes": ("s_next] += p", "s_next] += 1"),
    "transposed": ("P_pi[s, s_next]", "P_pi[s_next, s]"),
    "only at [s, s]": ("P_pi[s, s_next]", "P_pi[s, s]"),
    "evaluate action 0": ("P[s][policy[s]]", "P[s][0]"),
    "every action": ("P[s][policy[s]]", "sum(P[s].values(), [])"),
}
IN_THE_SYSTEM = {
    "evaluation has no discount": ("- gamma * P_pi", "- P_pi"),
    "discount the reward": ("* P_pi, r_pi", "* P_pi, gamma * r_pi"),
    "gives a minus": ("- gamma * P_pi", "+ gamma * P_pi"),
    "subtract from 1": ("np.eye(len(P))", "1"),
    "discount the identity": ("np.eye(len(P))", "gamma * np.eye(len(P))"),
    "multiply r_pi": ("np.linalg.solve", "np.dot"),
}
IN_THE_IMPROVEMENT = {
    "however tiny": (" + 1e-9", ""),
    "merely ties": (GAIN, "True"),
    "small gain that is real": (GAIN, "not np.isclose(max(q), q[policy[s]])"),
    "least value": (GAIN, "min(q) < q[policy[s]] - 1e-9", "np.argmax", "np.argmin"),
    "first action that beats": ("np.argmax(q)", "np.argmax(np.array(q) > q[policy[s]] + 1e-9)"),
    "last action that beats": (
        "np.argmax(q)",
        "np.flatnonzero(q > np.float64(q[policy[s]] + 1e-9))[-1]",
    ),
    "gets action 0": ("policy.copy()", "0 * policy"),
    "only one state": (SWITCH, f"{SWITCH}; break"),
    "improve, you look past": ("r if ends else ", ""),
    "look-ahead has no discount": ("P[s][a], v, gamma", "P[s][a], v, 1"),
    "not at v": ("P[s][a], v, gamma", "P[s][a], v, 0"),
}
NAMED = {
    **IN_THE_MODEL,
    **IN_THE_SYSTEM,
    **IN_THE_IMPROVEMENT,
    "with 0 if it": ("if not terminated", "if True", "] += p\n", "] = p * (not terminated)\n"),
    "stop after one round": ("    return v, policy", "        return v, policy", "break", "pass"),
    "policy that you were given": (SAME, f"not {SAME}"),
    "compared with itself": ("policy.copy()", "policy"),
    "some state keeps": (SAME, "(improved == policy).any()"),
    "Compare the actions": (SAME, "improved.all() == policy.all()"),
    "pair the wrong way round": ("return v, policy", "return policy, v"),
    "last state keeps": (SAME, "improved[-1] == policy[-1]"),
    "only the first policy": (AGAIN, ""),
    "values of the one before": (AGAIN, "", "range(rounds):\n", f"range(rounds):\n{AGAIN}"),
    "no more than `rounds`": ("for _ in range(rounds)", "while True"),
    "one round more": ("range(rounds)", "range(rounds + 1)"),
    "one time fewer": ("range(rounds)", "range(1, rounds)"),
    "start from action 0": ("rounds, gamma):\n", "rounds, gamma):\n    policy = 0 * policy\n"),
    "go on when nothing changes": ("break", "pass"),
    "two mistakes": ("s_next] += p", "s_next] = p", "r_pi[s] +=", "r_pi[s] ="),
}


@pytest.mark.parametrize("words", NAMED)
def test_a_classic_mistake_is_named(words):
    assert words in verdict("policy-iteration", *NAMED[words])


UNNAMED = {
    "before the first round of a run with gamma = 0.8. Your policy": ("gamma * P", "gamma**2 * P"),
    "at round 1 of a run with gamma = 0.8. The round begins": ("np.argmax(q)", "0"),
    "at round 21 ": ("range(rounds)", "range(min(rounds, 20))"),
    "should still be": ("range(rounds)", "range(max(rounds, 1))"),
    "not finite": ("return v, policy", "return v * np.nan, policy"),
}


@pytest.mark.parametrize("words", UNNAMED)
def test_any_other_mistake_is_shown(words):
    assert words in verdict("policy-iteration", *UNNAMED[words])


IN_THE_STEP_ALONE = {
    "Work on policy.copy()": ("policy.copy()", "policy"),
    "gain from v[s]": ("q[policy[s]]", "v[s]"),
    "needs its index": ("np.argmax", "max"),
}
STEPS = [
    *(("model", "solved_policy_model", *mistake) for mistake in IN_THE_MODEL.items()),
    *(("evaluate", "solved_evaluate", *mistake) for mistake in IN_THE_SYSTEM.items()),
    *(("improve", "solved_improve", *m) for m in (IN_THE_IMPROVEMENT | IN_THE_STEP_ALONE).items()),
]


@pytest.mark.parametrize(("step", "name", "words", "edits"), STEPS, ids=[s[2] for s in STEPS])
def test_an_earlier_steps_mistake_is_named(step, name, words, edits):
    function = defined(edited(solution("policy-iteration"), *edits), name)
    assert words in rl.check(f"policy-iteration-{step}", function).message


def test_any_of_the_best_actions_is_an_improvement():
    source = edited(solution("policy-iteration"), "np.argmax(q)", "len(q) - 1 - np.argmax(q[::-1])")
    assert rl.check("policy-iteration-improve", defined(source, "solved_improve"))


def test_the_whole_algorithm_may_measure_gains_from_its_exact_values():
    assert verdict("policy-iteration", "q[policy[s]]", "v[s]") == "Right."
