"""The judges of the Zap lab, on right functions in other styles and on mistakes."""

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.exercises.check import question_of
from rlnotes.exercises.judge.recording import record
from rlnotes.exercises.labs.zap import Zap
from tests.labs.judged import as_episodes, defined, edited, solution, step_verdict, verdict

SOLVE, OUTER, BEST = "np.linalg.solve(A_hat, z)", "np.outer(z, u)", "q[s_next].argmax()"
SIZES = "1 / (n + 1), 1 / (n + 1) ** rho"
START, ACT = "-np.eye(w.size) / w.size", "a = rng.integers(env.action_space.n)"
CALL = "w, A_hat = solved_zap_update(w, A_hat, z, u, r, n, rho)"
MOVE = "s = env.reset()[0] if terminated or truncated else s_next"

SHERMAN_MORRISON = """
import random

def learn(world, budget, table, power, discount, _):
    table = table.astype(np.float32)
    d, n = table.size, 0
    gain, phi = d * np.eye(d, dtype=np.float32), np.eye(d, dtype=np.float32)
    phi = phi.reshape(*table.shape, d)
    while n < budget:
        s, done = world.reset()[0], False
        while not done and n < budget:
            t, r, ended, cut, _ = world.step(a := world.action_space.sample())
            b = max(range(len(table[t])), key=lambda b: (table[t, b], random.random()))
            n, u = n + 1, phi[s, a] - discount * (not ended) * phi[t, b]
            beta, column = (n + 1) ** -power, gain @ phi[s, a]
            gain -= beta * np.outer(column, u @ gain) / (1 - beta + beta * u @ column)
            gain /= 1 - beta
            table += (r - u @ table.ravel()) / (n + 1) * (gain @ phi[s, a]).reshape(table.shape)
            s, done = t, ended or cut
    return table
"""


def test_other_styles_are_right():
    assert rl.check("zap-lab", defined(SHERMAN_MORRISON)).message == "Right."
    assert verdict("zap", SOLVE, "np.linalg.inv(A_hat) @ z") == "Right."
    assert verdict("zap", SOLVE, "np.linalg.pinv(A_hat) @ z") == "Right."


def ends_of(run):
    """The last table of each way in which a right function may have gone."""
    for replay in Zap.ways(run, frozenset()):
        for step in run.steps:
            replay.learn(step)
        yield replay.q


def test_the_replay_is_the_packages_learner():
    question = question_of("zap-lab")
    trial = question.trials[1].changed(steps=200)
    run = record(defined(solution("zap")), question.parameters, trial)
    run = record(
        defined(solution("zap")), question.parameters, trial.changed(steps=sum(run.env.lengths))
    )
    problem, settings = trial.problem.replace(gamma=trial.settings["gamma"]), trial.settings
    ours = rl.zap_q_learning(
        problem, experience=as_episodes(run), initial=settings["q0"], rho=settings["rho"]
    )
    assert np.allclose(next(ends_of(run)), ours.q) and np.allclose(run.result, ours.q)


def test_a_tie_may_go_either_way():
    question, last = question_of("zap-lab"), "len(q[0]) - 1 - q[s_next, ::-1].argmax()"
    trial = question.trials[0].changed(steps=4, q0=np.ones((3, 2)))
    run = record(defined(edited(solution("zap"), BEST, last)), question.parameters, trial)
    first, *others = (np.allclose(q, run.result) for q in ends_of(run))
    assert not first and any(others)


IN_THE_SAMPLE = {
    "bootstrap past the end": ("if not terminated", "if True"),
    "test of terminated": ("if not terminated", "if terminated"),
    "never discount": ("-= gamma", "-= 1"),
    "(s_next, a)": (BEST, "a"),
    "greedy one in s.": (BEST, "q[s].argmax()"),
    "state that you left": (f"s_next, {BEST}", "s, q[s].argmax()"),
    "least value": ("argmax", "argmin"),
    "overwrite its 1": ("-= gamma", "= -gamma"),
    "overwrite its -gamma": ("    return z.", "    u[s, a] = 1\n    return z."),
    "You add gamma": ("-= gamma", "+= gamma"),
    "u has the wrong sign": ("u.ravel()", "-u.ravel()"),
    "two names": ("z.copy()", "z"),
    "z and u the wrong way": ("z.ravel(), u.ravel()", "u.ravel(), z.ravel()"),
}
IN_THE_UPDATE = {
    "transposed": (OUTER, "np.outer(u, z)"),
    "inner product": (OUTER, "z @ u"),
    "entry by entry": (OUTER, "z * u"),
    "np.outer(z, z)": (OUTER, "np.outer(z, z)"),
    "np.outer(u, u)": (OUTER, "np.outer(u, u)"),
    "You add beta": ("A_hat - beta", "A_hat + beta"),
    "never forgets": ("(1 - beta) * ", ""),
    "Multiply that by beta": ("- beta * np", "- np"),
    "The sample gets beta": ("(1 - beta) * A_hat - beta", "beta * A_hat - (1 - beta)"),
    "old matrix": ("A_hat = (1", "old, A_hat = A_hat, (1", SOLVE, "np.linalg.solve(old, z)"),
    "needs its inverse": (SOLVE, "A_hat @ z"),
    "wrong side": (SOLVE, "z @ np.linalg.inv(A_hat)"),
    "diagonal alone": (SOLVE, "z / np.diag(A_hat)"),
    "does not use the matrix": (SOLVE, "-z"),
    "solve for u": (SOLVE, "np.linalg.solve(A_hat, u)"),
    "step has the wrong sign": ("w - alpha", "w + alpha"),
    "is r + u @ w": ("r - u", "r + u"),
    "is r - z @ w": ("r - u", "r - z"),
    "leaves out the TD error": ("alpha * delta", "alpha"),
    "whole Newton step": ("alpha * delta", "delta"),
    "overwrite w": ("w - alpha", "-alpha"),
    "exchanged the step sizes": ("delta, alpha, beta", "delta, beta, alpha"),
    "matrix has the step size": (" ** rho", ""),
    "with no power": ("alpha * delta", "beta * delta"),
    "alpha is 1 / n": (SIZES, "1 / n, 1 / (n + 1) ** rho"),
    "1 / n ** rho": ("(n + 1) ** rho", "n**rho", SOLVE, "np.linalg.pinv(A_hat) @ z"),
    "which grows": ("** rho", "** -rho"),
    "(n ** rho + 1)": ("(n + 1) ** rho", "(n**rho + 1)"),
    "rho / (n + 1)": ("** rho", "* rho"),
    "one step early": (SIZES, "1 / n, n**-rho", SOLVE, "np.linalg.pinv(A_hat) @ z"),
    "one step late": (SIZES, SIZES.replace("+ 1", "+ 2")),
}
NAMED = IN_THE_SAMPLE | IN_THE_UPDATE
NAMED |= {
    "inverse on the left": NAMED.pop("wrong side"),
    "time limit for the end": ("shape), s, a, s_next, ", "shape), s, a, s_next, truncated or "),
    "wrong way round. env.step": ("r, terminated, truncated, _", "r, truncated, terminated, _"),
    "state never moves on": ("else s_next", "else s"),
    "table that you began with": ("return w.reshape(q0.shape)", "return q0"),
    "from the first table": ("(w.reshape(q0.shape), s", "(q0, s"),
    "Keep the new A_hat": (CALL, CALL.replace("w, A_hat =", "w, _ =")),
    "starts at zero. It should start at q0": ("q0.flatten()", "np.zeros(q0.size)"),
    "starts at -I.": (START, "-np.eye(w.size)"),
    "starts at I / d": (START, START[1:]),
    "starts at I.": (START, "np.eye(w.size)"),
    "which has no inverse": (START, f"0 * {START}", SOLVE, "np.linalg.pinv(A_hat) @ z"),
    "starts at -d * I": (START, "-np.eye(w.size) * w.size"),
    "number of states": (START, "-np.eye(w.size) / len(q0)"),
    "afresh": (MOVE, f"{MOVE}; A_hat = {START} if terminated or truncated else A_hat"),
    "n starts again": (
        *("    for n in", "    n = 1\n    for i in"),
        *(MOVE, f"{MOVE}; n = 1 if terminated or truncated else n + 1"),
    ),
    "visits to a pair": (
        *("    for n in", "    k = 0 * q0\n    for n in"),
        *(CALL, f"k[s, a] += 1; n = k[s, a]; {CALL}"),
    ),
    "n never grows": (CALL, f"n = 1; {CALL}"),
    "last step": (CALL, f"if not (terminated or truncated): {CALL}"),
    "a step that terminated. It": (CALL, f"if not terminated: {CALL}"),
    "a step that was truncated": (CALL, f"if not truncated: {CALL}"),
    "before the update": (MOVE, "s = s_next", "z, u = solved", f"s_next{MOVE[1:]}; z, u = solved"),
    "old episode's last state": (MOVE, f"{MOVE}; s = s_next"),
    "never singular": ("range(1, steps + 1)", "range(steps)"),
    "actions are greedy": (ACT, "a = w.reshape(q0.shape)[s].argmax()"),
    "never take the last": (ACT, "a = rng.integers(max(1, env.action_space.n - 1))"),
    "two mistakes": ("-= gamma", "-= 1", OUTER, "np.outer(u, z)"),
}
UNNAMED = {
    "at step 1 of a run with rho = 0.7": ("alpha * delta", "alpha * delta / 2"),
    "at step 101 ": (CALL, f"r += 50 * (n == 101); {CALL}"),
    "with rho = 0.9": (CALL, f"r = np.clip(r, -10, 10); {CALL}"),
    "of the time. It should be about": (
        ACT,
        f"{ACT} if rng.random() < 0.7 else w.reshape(q0.shape)[s].argmax()",
    ),
}


@pytest.mark.parametrize(("words", "edits"), (NAMED | UNNAMED).items(), ids=list(NAMED | UNNAMED))
def test_a_mistake_is_named_or_shown(words, edits):
    assert words in verdict("zap", *edits)


@pytest.mark.parametrize("words", IN_THE_SAMPLE | IN_THE_UPDATE)
def test_a_mistake_in_an_earlier_step_is_named(words):
    edits = (IN_THE_SAMPLE | IN_THE_UPDATE)[words]
    assert words in step_verdict("zap", words in IN_THE_UPDATE, *edits)


FLAT = "z.ravel(), u.ravel()"
IN_THE_LAYOUT = {
    "Flatten them": (FLAT, "z, u"),
    "column by column": (FLAT, "z.T.ravel(), u.T.ravel()"),
    "by the number of states": (
        *("np.zeros(q.shape)", "np.zeros(q.size)", "z[s, a]", "z[s * len(q) + a]"),
        *("u[s_next,", "u[s_next * len(q) +"),
    ),
}


@pytest.mark.parametrize("words", IN_THE_LAYOUT)
def test_a_mistake_in_the_layout_is_named(words):
    assert words in step_verdict("zap", 0, *IN_THE_LAYOUT[words])
