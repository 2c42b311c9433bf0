"""Code that hangs, crashes or breaks Gymnasium's rules gets a plain message."""

import functools
import random
import sys

import numpy as np
import pytest

import rlnotes as rl
from tests.labs.judged import defined, edited, solution, verdict

RESET, UPDATE = "s, _ = env.reset()", "q[s, a] += alpha * (target - q[s, a])"
FAULTS = {
    "after the end: the episode was truncated": ("terminated or truncated", "terminated"),
    "after the end: the episode has terminated": ("terminated or truncated", "truncated"),
    "before env.reset()": (RESET, "s = 0"),
    "episode that is not over": ("while not done", "if not done"),
    "episodes = 40, and goes on": ("for _ in range(episodes)", "while True"),
    "returns after 1 episode.": ("    return q", "        return q"),
    "returns after 39 episodes": ("range(episodes)", "range(1, episodes)"),
    "again and again": (RESET, "s, _ = env.reset(seed=0)"),
    "lack a return": ("    return q", ""),
    "shape (5, 3), not an array of shape (3, 5)": ("return q\n", "return q.T\n"),
    "not a tuple of 2": ("return q\n", "return q, []\n"),
    "not a dict of 5": ("return q\n", "return dict(enumerate(q))\n"),
    "from 0 to 2, not 3": ("env.step(a)", "env.step(a + 1)"),
    "one integer from 0 to 2, not array(": ("env.step(a)", "env.step(np.array([a]))"),
    "gives a pair": (RESET, "s = env.reset()"),
    "gives five things": ("terminated, truncated, _ =", "terminated, _ ="),
    "must take (env, episodes, alpha, epsilon, gamma, rng).": ("gamma, rng):", "gamma):"),
    "in that order": ("alpha, epsilon, gamma, rng):", "epsilon, alpha, gamma, rng):"),
    "return, and not yield": ("return q\n", "yield q\n"),
    "an array of complex numbers": ("return q\n", "return q + 1j\n"),
    "never resets the env": (
        "    q = np",
        "    env = rl.LabEnv(rl.envs.gridworld('SG'), max_steps=5, rng=0)\n    q = np",
    ),
    "calls exit": (RESET, "raise SystemExit"),
    "RecursionError": (RESET, "solved_q_learning(env, episodes, alpha, epsilon, gamma, rng)"),
    "No answer yet": ("a = solved_epsilon_greedy(q[s], epsilon, rng)", "a = ..."),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_fault_is_put_plainly(words):
    source = edited(solution("q-learning") + "\n", *FAULTS[words])
    assert words in rl.check("q-learning-lab", defined(source)).message


def test_a_partial_function_and_a_callable_object_are_judged_like_any_other():
    learn = defined(solution("q-learning"))

    class Agent:
        def __call__(self, *arguments):
            return learn(*arguments)

    assert rl.check("q-learning-lab", functools.partial(learn))
    assert rl.check("q-learning-lab", Agent())
    assert "must take" in rl.check("q-learning-lab", Agent).message


def test_an_error_shows_the_readers_own_line_and_no_other():
    message = verdict("q-learning", "q_next.max()", "np.max(q_next, axis=1)")
    assert "AxisError" in message and message.endswith("np.max(q_next, axis=1)")
    assert "numpy" not in message and "Traceback" not in message


@pytest.mark.parametrize(
    "body",
    [
        "while True: pass",
        "while True:\n        args[0].reset()",
        "while True:\n        try:\n            args[0].step(0)\n        except:\n            pass",
        "while True:\n        try:\n            while True: x = 1\n        except: pass",
    ],
)
def test_an_endless_loop_is_stopped(body):
    tracer = sys.gettrace()
    assert (
        "does not finish"
        in rl.check("q-learning-lab", defined(f"def f(*args):\n    {body}")).message
    )
    assert sys.gettrace() is tracer


@pytest.mark.parametrize("name", ["q-learning-action", "q-learning-target", "truncation-bug"])
def test_an_endless_loop_is_stopped_in_any_question(name):
    message = rl.check(name, defined("def f(*args):\n    while True:\n        x = 1")).message
    assert "does not finish" in message and "at the line" in message


def test_printing_is_cut_short(capsys):
    assert verdict("q-learning", UPDATE, f"{UPDATE}; print(s)") == "Right."
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == 21 and "left out" in lines[-1]


def test_the_global_generators_are_left_as_they_were():
    before = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    assert verdict("q-learning", "rng.random()", "np.random.rand()") == "Right."
    assert before == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002


def test_yours_is_used_only_when_it_is_right(capsys):
    right, other = defined(solution("q-learning")), lambda *_: ...
    assert rl.yours("q-learning-lab", right, otherwise=other) is right
    assert "use your function" in capsys.readouterr().out
    assert rl.yours("q-learning-lab", other, otherwise=right) is right
    assert "use the lab's solution" in capsys.readouterr().out
