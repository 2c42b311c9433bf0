"""The SARSA(λ) judge, on right functions in other styles and on the classic mistakes."""

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.exercises.check import question_of
from rlnotes.exercises.judge.recording import record
from tests.labs.judged import as_episodes, defined, solution, step_verdict, verdict
from tests.labs.sarsa_edits import ADVANCE, AHEAD, NEXT, SHARED

FADE, MARK, SHARE = "z = gamma * lam * z", "z[s, a] += 1", "q + alpha * delta * z"
TRACE = "z = solved_next_trace(z, s, a, gamma, lam)"
UPDATE = "q = solved_trace_update(q, z, s, a, target, alpha)"
CLEAR = "z, done = np.zeros(q.shape), False"
KEPT = ("    for _ in", "    z = np.zeros(q.shape)\n    for _ in", CLEAR, "done = False")

WITH_A_DICT = """
import random

def learn(world, n, decay, step, explore, discount, _):
    q = [[0] * world.action_space.n for _ in range(world.observation_space.n)]

    def act(s):
        if random.random() < explore:
            return random.randrange(len(q[s]))
        return random.choice([a for a, value in enumerate(q[s]) if value == max(q[s])])

    for _ in range(n):
        s, trace, ended, cut = world.reset()[0], {}, False, False
        a = act(s)
        while not (ended or cut):
            t, r, ended, cut, _ = world.step(a)
            b = None if ended else act(t)
            error = r - q[s][a] + (0 if ended else discount * q[t][b])
            trace[s, a] = trace.get((s, a), 0) + step
            for i, j in trace:
                q[i][j] += error * trace[i, j]
                trace[i, j] *= discount * decay
            s, a = t, b
    return q
"""


def test_other_styles_are_right():
    assert rl.check("traces-lab", defined(WITH_A_DICT)).message == "Right."
    single = "action_space.n))", "action_space.n), 'f4')", "(q.shape)", "(q.shape, 'f4')"
    assert verdict("traces", *single) == "Right."


def test_the_replay_is_the_packages_learner():
    question = question_of("traces-lab")
    run = record(defined(solution("traces")), question.parameters, trial := question.trials[0])
    problem = trial.problem.replace(gamma=trial.settings["gamma"])
    settings = {name: trial.settings[name] for name in ("lam", "alpha")}
    ours = rl.sarsa_lambda(problem, experience=as_episodes(run), **settings)
    assert np.allclose(run.result, ours.q) and question.judge(defined(solution("traces")))


IN_THE_TRACE = {
    "replacing trace": (MARK, "z[s, a] = 1"),
    "gamma alone": (FADE, "z = gamma * z"),
    "lam alone": (FADE, "z = lam * z"),
    "never fades": (FADE, "pass"),
    "Only z[s, a] fades": (FADE, "z[s, a] *= gamma * lam"),
    "forgets everything": (FADE, "z = 0 * z"),
    "Fade first": (MARK, "z[s, a] += gamma * lam"),
    "whole row": (MARK, "z[s] += 1"),
    "other actions": (MARK, "z[s] = (z[s] + 1) * (np.arange(z.shape[1]) == a)"),
}
IN_THE_UPDATE = {
    "only q[s, a]": (f"return {SHARE}", "q[s, a] += alpha * delta * z[s, a]; return q"),
    "same amount": (SHARE, "q + alpha * delta"),
    "step size is missing": (SHARE, "q + delta * z"),
    "with every entry": ("target - q[s, a]", "target - q"),
    "Compute delta once": (
        f"return {SHARE}",
        "for x in np.ndindex(q.shape): q[x] += alpha * (target - q[s, a]) * z[x]\n    return q",
    ),
}
IN_THE_LOOP = {
    "outlives its episode": KEPT,
    "an episode that is truncated": (*KEPT, ADVANCE, f"z = z * (not terminated); {ADVANCE}"),
    "Update z first": (TRACE, "pass", UPDATE, f"{UPDATE}; {TRACE}"),
    "z[s_next, a_next]": (TRACE, TRACE.replace("s, a,", "s_next, a_next,")),
    "alpha twice": (SHARE, "q + alpha**2 * delta * z"),
    "overwrite q": (SHARE, "alpha * delta * z"),
    "lam is in your TD error": (AHEAD, f"lam * {AHEAD}"),
    "has no discount": (AHEAD, "q[s_next, a_next]"),
    "Watkins": (
        *(NEXT, f"{NEXT}; greedy = q[s_next, a_next] == q[s_next].max()"),
        *(ADVANCE, f"z = z * greedy; {ADVANCE}"),
    ),
    "save the updates": (
        *(CLEAR, f"{CLEAR}; total = 0"),
        *(UPDATE, f"total += {UPDATE[4:]} - q; q += total * (terminated or truncated)"),
    ),
    "two mistakes": (MARK, "z[s, a] = 1", FADE, "z = lam * z"),
}
NAMED = SHARED | IN_THE_TRACE | IN_THE_UPDATE | IN_THE_LOOP
NAMED["share one row"] += (
    f"return {SHARE}",
    "for s, row in enumerate(z): q[s] += alpha * delta * row\n    return q",
)


@pytest.mark.parametrize("words", NAMED)
def test_a_classic_mistake_is_named(words):
    assert words in verdict("traces", *NAMED[words])


UNNAMED = {
    "The trace is now z[": (FADE, "z = gamma * lam**2 * z"),
    "with lam = 0,": (FADE, "z = gamma * (lam or 0.9) * z"),
    "first goes wrong": (MARK, f"{MARK}; z[z < 0.01] = 0"),
}


@pytest.mark.parametrize("words", UNNAMED)
def test_any_other_mistake_is_shown(words):
    assert words in verdict("traces", *UNNAMED[words])


@pytest.mark.parametrize(("step", "edits"), [(0, IN_THE_TRACE), (1, IN_THE_UPDATE)])
def test_the_earlier_steps_name_mistakes(step, edits):
    for words, edit in edits.items():
        assert words in step_verdict("traces", step, *edit)
