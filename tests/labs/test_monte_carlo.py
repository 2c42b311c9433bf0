"""The Monte Carlo judge, on right functions in other styles and on the classic mistakes."""

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.exercises.check import question_of
from rlnotes.exercises.judge.recording import record
from tests.labs.judged import as_episodes, defined, solution, step_verdict, verdict

TAIL = "(1 - epsilon) * q[s].max() + epsilon * q[s].mean()"
RECURSION, RETURNS = "G = r + gamma * G", "returns = solved_returns_of(rewards, gamma, tail)"
FIRSTS = "firsts = solved_first_visits(states, actions)"
COUNT, UPDATE = "n[s, a] += 1", "q[s, a] += (G - q[s, a]) / n[s, a]"
COUNTS, LISTS = "n = np.zeros(q.shape)", "states, actions, rewards, done = [], [], [], False"

WITH_LISTS = """
import random

def learn(world, n, explore, discount, _):
    q = [[0] * world.action_space.n for _ in range(world.observation_space.n)]
    kept = {}
    for _ in range(n):
        s, steps, ended, cut = world.reset()[0], [], False, False
        while not (ended or cut):
            a = max(range(len(q[s])), key=lambda a: (q[s][a], random.random()))
            a = world.action_space.sample() if random.random() < explore else a
            t, r, ended, cut, _ = world.step(a)
            steps, s = [*steps, (s, a, r)], t
        G = 0 if ended else (1 - explore) * max(q[s]) + explore * sum(q[s]) / len(q[s])
        earliest = {}
        for s, a, r in reversed(steps):
            earliest[s, a] = G = r + discount * G
        for (s, a), G in earliest.items():
            kept.setdefault((s, a), []).append(G)
            q[s][a] = sum(kept[s, a]) / len(kept[s, a])
    return q
"""


def test_other_styles_are_right():
    assert rl.check("monte-carlo-lab", defined(WITH_LISTS)).message == "Right."
    assert verdict("monte-carlo", "action_space.n))", "action_space.n), 'f4')") == "Right."


def test_the_replay_is_the_packages_learner():
    question = question_of("monte-carlo-lab")
    run = record(defined(solution("monte-carlo")), question.parameters, trial := question.trials[1])
    problem, episodes = trial.problem.replace(gamma=trial.settings["gamma"]), as_episodes(run)
    ours = rl.mc_control(problem, experience=episodes, epsilon=trial.settings["epsilon"])
    assert any(episode.truncated for episode in episodes) and np.allclose(run.result, ours.q)
    assert question.judge(defined(solution("monte-carlo")))


IN_THE_RETURNS = {
    "never discount": (RECURSION, "G = r + G"),
    "own reward too": (RECURSION, "G = gamma * (r + G)"),
    "not what follows it": (RECURSION, "G += gamma * r"),
    "in place of its return": (RECURSION, "G = r"),
    "order that they came": ("reversed(rewards)", "rewards", "returns[::-1]", "returns"),
    "reverse order": ("returns[::-1]", "returns"),
    "whole episode": ("returns[::-1]", "[G] * len(returns)"),
    "since the episode began": (
        "returns[::-1]",
        "returns[::-1] * gamma ** np.arange(len(returns))",
    ),
    "step after it": ("returns[::-1]", "[*returns[-2::-1], tail]"),
}
IN_THE_VISITS = {
    "every visit to a pair": ("pair not in seen", "True"),
    "last visit": (
        *("zip(states, actions, strict=True)", "zip(states[::-1], actions[::-1])"),
        *("return firsts", "return firsts[::-1]"),
    ),
    "visit to a state": ("zip(states, actions, strict=True)", "states"),
    "occurred together": (
        "pair not in seen",
        "any(all(x[i] != pair[i] for x in seen) for i in (0, 1))",
    ),
    "occurs twice": ("pair not in seen", "list(zip(states, actions)).count(pair) == 1"),
    "only the repeated": ("pair not in seen", "pair in seen"),
}
IN_THE_LOOP = {
    "time limit for the end": ("0 if terminated", "0 if done"),
    "episode that terminated": ("0 if terminated else ", ""),
    "wrong way round. env.step": ("r, terminated, truncated, _", "r, truncated, terminated, _"),
    "state never moves on": ("s, done = s_next,", "s, done = s,"),
    "nothing from a truncated": ("if first:", "if first and terminated:"),
    "largest value": (TAIL, "q[s].max()"),
    "plain mean. It": (TAIL, "q[s].mean()"),
    "1 - epsilon swapped": (TAIL, "epsilon * q[s].max() + (1 - epsilon) * q[s].mean()"),
    "state before the last": (TAIL, TAIL.replace("[s]", "[states[-1]]")),
    "the rest twice": (TAIL, f"gamma * ({TAIL})"),
    "terminated as well": ("0 if terminated", "0 if not truncated"),
    "with q[s_next, a]": (TAIL, "q[s, a]"),
    "new table": (LISTS, f"{LISTS}; q, n = 0 * q, 0 * n"),
    "still all zeros": ("if first:", "if False:"),
    "outside the if": (
        RETURNS,
        "kept = np.flatnonzero(solved_first_visits(states, actions)); "
        "states, actions, rewards = (np.take(x, kept) for x in (states, actions, rewards)); "
        + RETURNS,
    ),
    "G carries over": (
        *(COUNTS, f"{COUNTS}; returns = [0]"),
        *("0 if terminated", "returns[0] if terminated"),
    ),
    "visits from earlier episodes": ("if first:", "if not n[s, a]:"),
    "still holds the earlier": (LISTS, "done = False", COUNTS, f"{COUNTS}; {LISTS}"),
    "record s_next": ("states.append(s)", "states.append(s_next)"),
    "last step": (RETURNS, f"del states[-1], actions[-1], rewards[-1]; {RETURNS}"),
    "before step 0": (FIRSTS, f"{FIRSTS}; firsts[0] = False"),
    "only its latest return": (LISTS, f"{LISTS}; {COUNTS}"),
    "count for the state": (COUNT, "n[s] += 1"),
    "grow at every visit": (COUNT, "pass", "if first:", f"{COUNT}\n            if first:"),
    "number of episodes": (COUNT, "pass", LISTS, f"{LISTS}; n += 1"),
    "one more than the count": (COUNTS, "n = np.ones(q.shape)"),
    "fixed step": ("/ n[s, a]", "* 0.1"),
    "sums of the returns": (UPDATE, "q[s, a] += G"),
    "- q[s, a] is missing": ("(G - q[s, a])", "G"),
    "wrong sign": ("(G - q[s, a])", "(q[s, a] - G)"),
    "overwrite": ("q[s, a] +=", "q[s, a] ="),
    "never explore": ("rng.random() < epsilon", "False"),
    "to the first action": (
        "rng.choice(np.flatnonzero(values == values.max()))",
        "values.argmax()",
    ),
    "two mistakes": (RECURSION, "G = r + G", "pair not in seen", "True"),
}
NAMED = IN_THE_RETURNS | IN_THE_VISITS | IN_THE_LOOP


@pytest.mark.parametrize("words", NAMED)
def test_a_classic_mistake_is_named(words):
    assert words in verdict("monte-carlo", *NAMED[words])


UNNAMED = {
    "at episode 1 of a run with epsilon = 0.4": ("/ n[s, a]", "/ n[s, a] / 3"),
    "its return number 2 is": ("/ n[s, a]", "/ n[s, a] ** 2"),
    "It was truncated where": (TAIL, "q[s].min()"),
    "with epsilon = 0.1": ("rewards.append(r)", "rewards.append(np.clip(r, -10, 10))"),
}


@pytest.mark.parametrize("words", UNNAMED)
def test_any_other_mistake_is_shown(words):
    assert words in verdict("monte-carlo", *UNNAMED[words])


def test_returns_kept_in_an_array_of_integers_are_named():
    edit = "returns[::-1]", "np.array(returns[::-1], np.array(rewards).dtype)"
    assert "holds integers" in step_verdict("monte-carlo", 0, *edit)


@pytest.mark.parametrize(
    ("step", "edits"),
    [(0, IN_THE_RETURNS | {"leave out the tail": ("= tail, []", "= 0, []")}), (1, IN_THE_VISITS)],
)
def test_the_earlier_steps_name_mistakes(step, edits):
    for words, edit in edits.items():
        assert words in step_verdict("monte-carlo", step, *edit)
