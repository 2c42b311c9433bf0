"""The Q-learning judge, on right functions in other styles and on the classic mistakes."""

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.exercises.check import question_of
from rlnotes.exercises.judge.recording import record
from tests.labs.judged import as_episodes, defined, solution, step_verdict, verdict

ACT = "a = solved_epsilon_greedy(q[s], epsilon, rng)"
TARGET = "target = solved_td_target(r, q[s_next], terminated, gamma)"
UPDATE = "q[s, a] += alpha * (target - q[s, a])"
BEST = "rng.choice(np.flatnonzero(values == values.max()))"

WITH_LISTS = """
import random

def learn(world, n, step, explore, discount, _):
    q = [[0] * world.action_space.n for _ in range(world.observation_space.n)]
    s, finished = world.reset(seed=3)[0], 0
    while finished < n:
        a = max(range(len(q[s])), key=lambda a: (q[s][a], random.random()))
        a = world.action_space.sample() if random.random() < explore else a
        t, r, ended, cut, _ = world.step(a)
        q[s][a] = (1 - step) * q[s][a] + step * (r + discount * (not ended) * max(q[t]))
        s, finished = (world.reset()[0], finished + 1) if ended or cut else (t, finished)
    return q
"""
CHOOSING_AHEAD = """
def learn(env, episodes, alpha, epsilon, gamma, rng, verbose=False):
    q = np.zeros((env.observation_space.n, env.action_space.n), np.float32)
    rng = np.random.default_rng(5)

    def act(s):
        best = np.isclose(q[s], q[s].max())
        return rng.choice(len(best), p=epsilon / len(best) + (1 - epsilon) * best / best.sum())

    for episode in range(episodes):
        s, done = env.reset(seed=episode)[0], False
        a = act(s)
        while not done:
            t, r, ended, cut, _ = env.step(a)
            b = act(t)
            q[s, a] += alpha * (r + (0 if ended else gamma * q[t].max()) - q[s, a])
            s, a, done = t, b, ended or cut
    return q
"""


@pytest.mark.parametrize("source", [WITH_LISTS, CHOOSING_AHEAD], ids=["lists", "ahead"])
def test_other_styles_are_right(source):
    assert rl.check("q-learning-lab", defined(source)).message == "Right."


def test_the_replay_is_the_packages_learner():
    question = question_of("q-learning-lab")
    run = record(defined(solution("q-learning")), question.parameters, trial := question.trials[0])
    problem = trial.problem.replace(gamma=trial.settings["gamma"])
    ours = rl.q_learning(problem, experience=as_episodes(run), alpha=trial.settings["alpha"])
    assert np.allclose(run.result, ours.q) and question.judge(defined(solution("q-learning")))


def target(value):
    return TARGET, f"target = r if terminated else r + gamma * {value}"


SARSA = (
    *("        done = False\n", f"        done = False\n        {ACT}\n"),
    *(f"            {ACT}\n", ""),
    *(
        TARGET,
        f"{ACT.replace('a =', 'b =').replace('[s]', '[s_next]')}; {target('q[s_next, b]')[1]}",
    ),
    *("s, done = s_next,", "s, a, done = s_next, b,"),
)
IN_THE_ACTION = {
    "always take the argmax": (BEST, "values.argmax()", "rng.random() < epsilon", "False"),
    "position in the list": (BEST, "rng.integers(sum(values == values.max()))"),
}
IN_THE_TARGET = {
    "still pays its reward": ("r if terminated", "0 if terminated"),
    "test of terminated": ("r if terminated", "r if not terminated"),
    "~False is -1": ("r if terminated else r +", "r + ~int(terminated) *"),
}
NAMED = {
    **IN_THE_ACTION,
    **IN_THE_TARGET,
    "That is SARSA": SARSA,
    "holds integers": ("action_space.n))", "action_space.n), int)"),
    "reward alone. Add": (TARGET, "target = r"),
    "step that terminated. It has": (TARGET, f"if terminated: break\n            {TARGET}"),
    "step that was truncated": (UPDATE, f"{UPDATE} * (not truncated)"),
    "Close its bracket": (
        "target - q[s, a]",
        "r - q[s, a] if terminated else r + gamma * (q[s_next].max() - q[s, a])",
    ),
    "old value twice": ("q[s, a] +=", "q[s, a] = (1 - alpha) * q[s, a] +"),
    "error is still the target": ("(target - q[s, a])", "(r if terminated else target - q[s, a])"),
    "1 - alpha swapped": ("+= alpha", "+= (1 - alpha)"),
    "whole row": ("q[s, a] +=", "q[s] +="),
    "when the episode began": (
        "done = False",
        "done, old = False, q.copy()",
        "(q[s], e",
        "(old[s], e",
    ),
    "less and less": ("done = False", "done, epsilon = False, epsilon * 0.995"),
    "time limit for the end": ("], terminated, g", "], terminated or truncated, g"),
    "bootstrap past the end": ("], terminated, g", "], False, g"),
    "wrong way round. env.step": ("r, terminated, truncated, _", "r, truncated, terminated, _"),
    "never discount": ("r + gamma *", "r +"),
    "state never moves on": ("s, done = s_next,", "s, done = s,"),
    "state that you left": ("q[s_next]", "q[s]"),
    "Expected SARSA": target("((1 - epsilon) * q[s_next].max() + epsilon * q[s_next].mean())"),
    "uses q[s_next, a]": target("q[s_next, a]"),
    "whole table": target("q.max()"),
    "uses argmax": target("q[s_next].argmax()"),
    "least value in the next": target("q[s_next].min()"),
    "mean value": target("q[s_next].mean()"),
    "- q[s, a] is missing": ("(target - q[s, a])", "target"),
    "wrong sign": ("q[s, a] +=", "q[s, a] -="),
    "overwrite": ("q[s, a] +=", "q[s, a] ="),
    "only the share alpha": (UPDATE, "q[s, a] = target"),
    "discount the reward": (TARGET, TARGET.replace("(r,", "(gamma * r,")),
    "last step": (TARGET, f"if terminated or truncated: break\n            {TARGET}"),
    "row of s_next": (UPDATE, f"s = s_next; {UPDATE}"),
    "never explore": ("rng.random() < epsilon", "False"),
    "to the first action": (BEST, "values.argmax()"),
    "to the last action": (BEST, "len(values) - 1 - values[::-1].argmax()"),
    "all random": (ACT, "a = env.action_space.sample()"),
    "probability 1 - epsilon. The": ("< epsilon", "> epsilon"),
    "leaves out the best": (
        "rng.integers(len(values))",
        "rng.choice(np.flatnonzero(values < values.max()).tolist() or len(values))",
    ),
    "never picks the last": ("rng.integers(len(values))", "rng.integers(len(values) - 1)"),
    "one of least value": ("values == values.max()", "values == values.min()"),
    "two mistakes": ("r + gamma *", "r +", "q[s_next]", "q[s]"),
}


@pytest.mark.parametrize("words", NAMED)
def test_a_classic_mistake_is_named(words):
    assert words in verdict("q-learning", *NAMED[words])


UNNAMED = {
    "at step 1 of a run with alpha = 0.25": (UPDATE, UPDATE.replace("alpha", "alpha / 2")),
    "should stay at 0, but yours is 1": ("np.zeros", "np.ones"),
    "not finite: q[0, 0] is nan": ("return q", "return q * np.nan"),
    "q holds a NaN": (UPDATE, f"{UPDATE} * target / q[s, a]"),
    "at step 61 ": (
        *("    for _ in", "    n = 0\n    for _ in"),
        *(UPDATE, f"n += 1; {UPDATE} * (n != 61)"),
    ),
    "with alpha = 0.02": (TARGET, TARGET.replace("(r,", "(np.clip(r, -10, 10),")),
    "of the time. It should be about": ("< epsilon", "< epsilon / 2"),
    "do not follow the policy": (
        "        done = False",
        "        done, epsilon = False, epsilon * 0.995",
    ),
    "Your function took action": ("< epsilon", "< max(epsilon, 0.05)"),
}


@pytest.mark.parametrize("words", UNNAMED)
def test_any_other_mistake_is_shown(words):
    assert words in verdict("q-learning", *UNNAMED[words])


def test_too_little_exploring_at_a_constant_rate_is_not_called_a_decay():
    assert "less and less" not in verdict("q-learning", "< epsilon", "< epsilon / 2")


@pytest.mark.parametrize(
    ("step", "edits"),
    [(0, IN_THE_ACTION | {"in place of its index": (BEST, "values.max()")}), (1, IN_THE_TARGET)],
)
def test_the_earlier_steps_name_mistakes(step, edits):
    for words, edit in edits.items():
        assert words in step_verdict("q-learning", step, *edit)
