"""The judges of the linear TD lab, on right functions in other styles and on mistakes."""

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.exercises.check import question_of
from rlnotes.exercises.judge.recording import Trial, record
from rlnotes.exercises.judge.worlds import tangle
from rlnotes.exercises.labs.linear_td import Sarsa
from tests.labs.judged import as_episodes, defined, edited, solution, step_verdict, verdict

CHOOSE = "a_next = epsilon_greedy(w @ x_next, epsilon, rng)"
CALL = "w = solved_sarsa_update(w, x, a, r, x_next, a_next, terminated, alpha, gamma)"
UPDATE = "w[a] += alpha * (target - w[a] @ x) * x"
NEXT, MOVE = "w[a_next] @ x_next", "x, a, done = x_next, a_next,"
OPEN = "a = epsilon_greedy(w @ x, epsilon, rng)"
SIZE = "len(features(env.observation_space.low))"

WITH_LISTS = """
import random

def learn(world, n, phi, step, explore, discount, _):
    d = len(phi(world.reset(seed=1)[0]))
    w = [[0.0] * d for _ in range(world.action_space.n)]

    def q(s, a):
        return sum(weight * feature for weight, feature in zip(w[a], phi(s)))

    def act(s):
        if random.random() < explore:
            return world.action_space.sample()
        return max(range(len(w)), key=lambda a: (q(s, a), random.random()))

    for _ in range(n):
        s = world.reset()[0]
        a = act(s)
        while True:
            t, r, ended, cut, _ = world.step(a)
            b = None if ended else act(t)
            error = r + (0 if ended else discount * q(t, b)) - q(s, a)
            w[a] = [weight + step * error * feature for weight, feature in zip(w[a], phi(s))]
            if ended or cut:
                break
            s, a = t, b
    return w
"""


def test_other_styles_are_right():
    assert rl.check("linear-td-lab", defined(WITH_LISTS)).message == "Right."
    single = "(env.action_space.n, d))", "(env.action_space.n, d), np.float32)"
    assert verdict("linear-td", *single, "rng.random()", "np.random.rand()") == "Right."


def test_the_replay_is_the_packages_learner():
    problem, table = tangle(5, 3), np.random.default_rng(0).uniform(-1, 1, (5, 3))
    settings = {"episodes": 20, "features": table.__getitem__, "alpha": 0.1, "epsilon": 0.5}
    run = record(
        defined(edited(solution("linear-td"), SIZE, "3")),
        question_of("linear-td-lab").parameters,
        Trial(problem, 1000, settings | {"gamma": problem.gamma}),
    )
    (replay,) = Sarsa.ways(run, frozenset())
    for step in run.steps:
        replay.learn(step)
    ours = rl.semi_gradient_sarsa(problem, experience=as_episodes(run), features=table, alpha=0.1)
    assert np.allclose(table @ replay.w.T, ours.q) and np.allclose(replay.w, run.result)


def along(direction):
    return "@ x) * x", f"@ x) * {direction}"


def at_the_limit(action):
    return CALL, f"a_next = {action} if truncated else a_next; {CALL}"


ALIKE = "never change", "leaves out the reward"  # in a run from weights of zero
IN_THE_UPDATE = {
    "bootstrap past the end": ("r if terminated else ", ""),
    "never discount": ("gamma * w", "w"),
    "never change": (UPDATE, "pass"),
    "That is Q-learning": (f"gamma * {NEXT}", "gamma * (w @ x_next).max()"),
    "uses w[a] @ x_next": (NEXT, "w[a] @ x_next"),
    "state that you left. It needs": (NEXT, "w[a_next] @ x"),
    "x = x_next done before": (UPDATE, f"x = x_next; {UPDATE}"),
    "subtract the largest": ("- w[a] @ x", "- (w @ x).max()"),
    "same amount to every weight": along("1"),
    "along x_next. The gradient": along("x_next"),
    "on or off": along("(x != 0)"),
    "feature is positive": along("(x > 0)"),
    "differentiate the target": (
        UPDATE,
        f"c = alpha * (target - w[a] @ x); {UPDATE}\n"
        "    w[a_next] -= c * gamma * x_next * (not terminated)",
    ),
    "x - gamma * x_next": along("(x - gamma * x_next * (not terminated))"),
    "every action's weights": ("w[a] +=", "w +="),
    "the row of a_next": ("w[a] +=", "w[a_next] +="),
    "a = a_next done before": (UPDATE, f"a = a_next; {UPDATE}"),
    "entry by entry": (NEXT, "w[a_next] * x_next", "w[a] @ x", "w[a] * x"),
    "@ x is missing": ("(target - w[a] @ x)", "target"),
    "test of terminated": ("r if terminated", "r if not terminated"),
    "subtract the row": ("- w[a] @ x", "- w[a]"),
    "shrink the whole row": (UPDATE, "w[a] = (1 - alpha) * w[a] + alpha * target * x"),
    "but not the target": ("@ x) * x", "@ x * x)"),
    "after changing each weight": (
        UPDATE,
        "for i in range(len(x)): w[a, i] += alpha * (target - w[a] @ x) * x[i]",
    ),
    "by 8": ("+= alpha", "+= alpha / 8"),
    "wrong sign": ("w[a] +=", "w[a] -="),
    "overwrite": ("w[a] +=", "w[a] ="),
    "never use alpha": ("+= alpha *", "+="),
    "sum of the features": ("+= alpha", "+= alpha / x.sum()"),
    "number of features": ("+= alpha", "+= alpha / len(x)"),
    "by x @ x": ("+= alpha", "+= alpha / (x @ x)"),
    "leaves out the reward": ("r if terminated else r +", "0 if terminated else"),
    "still pays": ("r if terminated", "0 if terminated"),
    "discount the reward": ("r if terminated else r", "gamma * r if terminated else gamma * r"),
    "discount w[a] @ x": ("- w[a] @ x", "- gamma * w[a] @ x"),
}
NAMED = {words: edits for words, edits in IN_THE_UPDATE.items() if words not in ALIKE} | {
    "stay at zero": IN_THE_UPDATE["never change"],
    "time limit for the end": (CALL, CALL.replace("terminated", "terminated or truncated")),
    "wrong way round. env.step": ("r, terminated, truncated, _", "r, truncated, terminated, _"),
    "state never moves on": (MOVE, "x, a, done = x, a_next,"),
    "Expected SARSA": (
        *(CALL, f"q = w @ x_next; v = (1 - epsilon) * q.max() + epsilon * q.mean(); {CALL}"),
        *(CALL, "w[a] += alpha * (r + gamma * v * (not terminated) - w[a] @ x) * x"),
    ),
    "last step": (CALL, f"if terminated or truncated: break\n            {CALL}"),
    "a step that terminated. It": (CALL, f"if not terminated: {CALL}"),
    "a step that was truncated": (CALL, f"if not truncated: {CALL}"),
    "All your features": ("features(s_next)", "features(s)"),
    "old episode's last state": (
        *("    for _ in", "    x = None\n    for _ in"),
        *("features(s), False", "features(s) if x is None else x, False"),
    ),
    "alpha and gamma": (CALL, CALL.replace("alpha, gamma", "gamma, alpha")),
    "Only the first action": (CHOOSE, CHOOSE.replace("epsilon,", "0,")),
    "of an episode never explores": (OPEN, OPEN.replace("epsilon,", "0,")),
    "of an episode is random": (OPEN, OPEN.replace("epsilon,", "1,")),
    "begins with action 0": (OPEN, "a = 0"),
    "left over": (
        "    for _ in",
        "    a = None\n    for _ in",
        OPEN,
        f"{OPEN} if a is None else a",
    ),
    "start of every episode": ("        s, _ =", "        w = w * 0; s, _ ="),
    "not always the one that you take": (CALL, f"{CALL}; {CHOOSE}"),
    "action never moves on": (MOVE, "x, a, done = x_next, a,"),
    "always a greedy action": at_the_limit("(w @ x_next).argmax()"),
    "always the action just taken": at_the_limit("a"),
    "always action 0": at_the_limit("0"),
    "even at epsilon = 0": at_the_limit("env.action_space.sample()"),
    "values in the state that you left": (CHOOSE, CHOOSE.replace("x_next", "x")),
    "never explore": ("rng.random() < epsilon", "False"),
    "to the first action": ("if len(best) == 1", "if True"),
    "two mistakes": ("gamma * w", "w", "w[a] +=", "w +="),
}
UNNAMED = {
    "at step 1 of a run with alpha = 0.2": ("+= alpha", "+= alpha / 2"),
    "should stay at 0, but yours is 1": ("np.zeros", "np.ones"),
    "with alpha = 0.02": (CALL, CALL.replace("r, x_next", "np.clip(r, -10, 10), x_next")),
    "with a tie": ("if len(best) == 1", "if len(best) <= 2"),
    "with alpha = 1, ": (CALL, f"gamma = min(gamma, 0.99); {CALL}"),
    "of the time. It should be about": ("< epsilon", "< epsilon / 2"),
}


@pytest.mark.parametrize(("words", "edits"), (NAMED | UNNAMED).items(), ids=list(NAMED | UNNAMED))
def test_a_mistake_is_named_or_shown(words, edits):
    assert words in verdict("linear-td", *edits)


@pytest.mark.parametrize("words", IN_THE_UPDATE)
def test_a_mistake_in_the_update_alone_is_named(words):
    assert words in step_verdict("linear-td", 1, *IN_THE_UPDATE[words])


FIRST, SECOND = "int(p + k / tilings)", "int(v + 3 * k % tilings / tilings)"
IN_THE_TILES = {
    "indices of the tiles": ("x.ravel()", "np.flatnonzero(x)"),
    "Flatten": ("x.ravel()", "x"),
    "same grid": (FIRST, "int(p)", SECOND, "int(v)"),
    "both coordinates by": ("3 * k % tilings", "k"),
    "belongs to the second": ("3 * k % tilings", "k", "p + k", "p + 3 * k % tilings"),
    "past a whole tile": (" % tilings", ""),
    "subtract the shifts": ("p + k", "p - k", "v + 3", "v - 3"),
    "nearest whole number": ("int(p", "round(p", "int(v", "round(v"),
    "scale the box": ("* tiles)", "* (tiles + 1))"),
    "box to 1.": (" * tiles)", ")"),
    "shifts by tiles": ("k / tilings", "k / tiles", "tilings / tilings", "tilings / tiles"),
    "You cap": (FIRST, f"min({FIRST}, tiles - 1)", SECOND, f"min({SECOND}, tiles - 1)"),
    "tiles by tiles": ("tiles + 1, tiles + 1", "tiles, tiles"),
    "inside the loop": ("    return x", "        return x"),
    "subtract low": ("(s - low)", "s"),
    "wrong way round": ("x.ravel()", "x.transpose(0, 2, 1).ravel()"),
    "last axis": ("x.ravel()", "x.transpose(1, 2, 0).ravel()"),
    "share the first": ("x[k,", "x[0,"),
    "rows are tiles long": (f"x[k, {FIRST}, {SECOND}]", f"x[k].flat[{FIRST} * tiles + {SECOND}]"),
    "1 / tilings": ("] = 1", "] = 1 / tilings"),
}


@pytest.mark.parametrize("words", IN_THE_TILES)
def test_a_mistake_in_the_tiles_is_named(words):
    assert words in step_verdict("linear-td", 0, *IN_THE_TILES[words])


def test_an_unnamed_mistake_in_the_tiles_is_shown_in_one_tiling():
    message = " ".join(step_verdict("linear-td", 0, FIRST, "int(p)").split())
    assert "p is 0.7 and v is 1.3. Tiling 1 adds 0.5 and 0.5" in message
    assert message.endswith("belongs at [1, 1, 1]. You have a 1 at [1, 0, 1].")
    assert "no 1 in that tiling" in step_verdict("linear-td", 0, "range(t", "range(1, t")


def test_the_tile_coder_is_the_packages():
    def packaged(s, low, high, tiles, tilings):
        return rl.TileCoding(low, high, tiles=tiles, tilings=tilings)(s)

    assert rl.check("linear-td-tiles", packaged)
