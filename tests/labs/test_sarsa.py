"""The SARSA judge, on right functions in other styles and on the classic mistakes."""

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.exercises.algorithms.on_policy import Disguises
from rlnotes.exercises.check import question_of
from rlnotes.exercises.judge.recording import record
from tests.labs.judged import as_episodes, defined, solution, step_verdict, verdict
from tests.labs.sarsa_edits import ADVANCE, AHEAD, FIRST, NEXT, SHARED

UPDATE = "q[s, a] += alpha * solved_td_error(q, s, a, r, s_next, a_next, terminated, gamma)"
SOFT = "((1 - epsilon) * q[s_next].max() + epsilon * q[s_next].mean())"

WITH_LISTS = """
import random

def learn(world, n, step, explore, discount, _):
    q = [[0] * world.action_space.n for _ in range(world.observation_space.n)]

    def act(s):
        if random.random() < explore:
            return world.action_space.sample()
        return max(range(len(q[s])), key=lambda a: (q[s][a], random.random()))

    s, finished = world.reset(seed=3)[0], 0
    a = act(s)
    while finished < n:
        t, r, ended, cut, _ = world.step(a)
        b = None if ended else act(t)
        q[s][a] = (1 - step) * q[s][a] + step * (r if ended else r + discount * q[t][b])
        s, a = t, b
        if ended or cut:
            s, finished = world.reset()[0], finished + 1
            a = act(s)
    return q
"""
SINGLE_PRECISION = """
def learn(env, episodes, alpha, epsilon, gamma, rng):
    q = np.zeros((env.observation_space.n, env.action_space.n), np.float32)

    def act(s):
        best = np.isclose(q[s], q[s].max())
        return rng.choice(len(best), p=epsilon / len(best) + (1 - epsilon) * best / best.sum())

    for episode in range(episodes):
        s, done = env.reset(seed=episode)[0], False
        a = act(s)
        while not done:
            t, r, ended, cut, _ = env.step(a)
            b = act(t)
            q[s, a] += alpha * (r + (1 - ended) * gamma * q[t, b] - q[s, a])
            s, a, done = t, b, ended or cut
    return q
"""


@pytest.mark.parametrize("source", [WITH_LISTS, SINGLE_PRECISION], ids=["lists", "float32"])
def test_other_styles_are_right(source):
    assert rl.check("sarsa-lab", defined(source)).message == "Right."


def test_the_replay_is_the_packages_learner():
    question = question_of("sarsa-lab")
    run = record(defined(solution("sarsa")), question.parameters, trial := question.trials[0])
    problem = trial.problem.replace(gamma=trial.settings["gamma"])
    ours = rl.sarsa(problem, experience=as_episodes(run), alpha=trial.settings["alpha"])
    assert np.allclose(run.result, ours.q) and question.judge(defined(solution("sarsa")))


@pytest.mark.parametrize("name", ["sarsa-lab", "traces-lab"])
def test_no_policy_leaves_many_unseen_actions_to_be_tried(name):
    for trial in question_of(name).trials:
        if isinstance(trial.problem, Disguises) or trial.settings["episodes"] <= 2:
            continue
        o, lasting = trial.problem.outcomes, np.ones(trial.problem.n_states)
        for _ in range(trial.max_steps):
            by_pair = np.zeros(trial.problem.available.shape)
            goes_on = o.probability * ~o.terminated * lasting[o.next_state]
            np.add.at(by_pair, (o.state, o.action), goes_on)
            lasting = by_pair.max(axis=1)
        assert lasting.max() < 1e-20


def towards(target):
    return UPDATE, f"q[s, a] += alpha * (r + (not terminated) * gamma * ({target}) - q[s, a])"


NAMED = SHARED | {
    "never discount": (AHEAD, "q[s_next, a_next]"),
    "That is Expected SARSA": towards(SOFT),
    "limit your target averages": towards(f"{SOFT} if truncated else q[s_next, a_next]"),
    "overwrite": ("q[s, a] +=", "q[s, a] ="),
    "only the share alpha": ("+= alpha *", "+="),
    "row of s_next": (UPDATE, f"s = s_next; {UPDATE}"),
    "update q[s, a_next]": (UPDATE, f"a = a_next; {UPDATE}"),
    "update q[s_next, a_next]": (UPDATE, f"s, a = s_next, a_next; {UPDATE}"),
    "old value is lost": (
        UPDATE,
        "q[s, a] += alpha * (r + (not terminated) * gamma * q[s_next, a_next]) - q[s, a]",
    ),
    "set q[s, a] to the reward": ("+= alpha *", "+= (1 if terminated else alpha) *"),
    "when the episode began": (FIRST, f"old = q.copy(); {FIRST}", NEXT, NEXT.replace("q[", "old[")),
    "two mistakes": (AHEAD, "q[s_next].max()"),
}


@pytest.mark.parametrize("words", NAMED)
def test_a_classic_mistake_is_named(words):
    assert words in verdict("sarsa", *NAMED[words])


UNNAMED = {
    "at step 1 of a run with alpha = 0.25": ("+= alpha *", "+= alpha / 2 *"),
    "should stay at 0, but yours is 1": ("np.zeros", "np.ones"),
    "Since a_next ": (AHEAD, f"gamma * {AHEAD}"),
    "with alpha = 0.02": (NEXT, f"{NEXT}; r = np.clip(r, -10, 10)"),
    "do not follow the policy": (ADVANCE, f"epsilon *= 0.999; {ADVANCE}"),
}


@pytest.mark.parametrize("words", UNNAMED)
def test_any_other_mistake_is_shown(words):
    assert words in verdict("sarsa", *UNNAMED[words])


@pytest.mark.parametrize(
    ("step", "edit", "words"),
    [
        (0, (AHEAD, "gamma * q[s_next].max()"), "Q-learning's target"),
        (0, (AHEAD, "gamma * q[s_next, a]"), "uses q[s_next, a]"),
        (0, ("target - q[s, a]", "target"), "That is the target"),
        (0, ("target - q[s, a]", "r if terminated else target - q[s, a]"), "still the target"),
        (0, ("return target", "q[s_next, 0] += 1; return target"), "changes q"),
        (1, (" and t == len(rewards) - 1", ""), "Only the last one"),
        (1, ("terminated and t", "t"), "time limit for the end"),
        (1, ("enumerate(rewards)", "enumerate(rewards[:-1])"), "leave out the last"),
        (1, ("enumerate(rewards)", "list(enumerate(rewards))[::-1]"), "backwards"),
    ],
)
def test_the_earlier_steps_name_mistakes(step, edit, words):
    assert words in step_verdict("sarsa", step, *edit)
