"""The Dyna-Q judge, on right functions in other styles and on the classic mistakes."""

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.exercises.check import question_of
from rlnotes.exercises.judge.dyna_replay import DYNA_SLIPS, UPDATE_SLIPS
from rlnotes.exercises.judge.recording import record
from tests.labs.judged import as_episodes, defined, solution, step_verdict, verdict

WITH_LISTS = """
import random

def learn(world, trips, thoughts, pick, step, explore, discount, _):
    q = [[0] * world.action_space.n for _ in range(world.observation_space.n)]
    s, notes = world.reset()[0], {}
    while trips:
        a = max(range(len(q[s])), key=lambda a: (q[s][a], random.random()))
        a = world.action_space.sample() if random.random() < explore else a
        t, r, ended, cut, _ = world.step(a)
        notes.setdefault(s, {})[a] = r, t, discount * (not ended)
        tried = [[x, b] for x in notes for b in notes[x]]
        random.shuffle(tried)
        todo, s = [(s, a)], world.reset()[0] if ended or cut else t
        for x, b in todo + [pick(tried) for _ in range(thoughts)]:
            r, t, weight = notes[x][b]
            q[x][b] = (1 - step) * q[x][b] + step * (r + weight * max(q[t]))
        trips -= ended or cut
    return q
"""
WITH_ARRAYS = """
def learn(env, episodes, n, pick, alpha, epsilon, gamma, rng):
    q, R, goes_on = np.zeros((3, env.observation_space.n, env.action_space.n), np.float32)
    leads_to = np.full(q.shape, -1)
    for _ in range(episodes):
        here, done = env.reset()[0], False
        while not done:
            best = q[here] == q[here].max()
            p = epsilon / len(best) + (1 - epsilon) * best / best.sum()
            pair = here, rng.choice(len(p), p=p)
            here, R[pair], terminated, truncated, _ = env.step(pair[1])
            leads_to[pair], goes_on[pair], done = here, not terminated, terminated or truncated
            for k in range(n + 1):
                pair = tuple(pick(np.argwhere(leads_to >= 0))) if k else pair
                target = R[pair] + gamma * goes_on[pair] * q[leads_to[pair]].max()
                q[pair] += alpha * (target - q[pair])
    return q
"""


@pytest.mark.parametrize("source", [WITH_LISTS, WITH_ARRAYS], ids=["lists", "arrays"])
def test_other_styles_are_right(source):
    assert rl.check("dyna-lab", defined(source)).message == "Right."


def test_the_solution_ends_as_the_packages_learner_does():
    """Their picks differ, but with enough of them both solve the model of the latest outcomes."""
    question = question_of("dyna-lab")
    trial = question.trials[0].changed(episodes=4, n=600, alpha=1.0, gamma=0.5)
    run = record(defined(solution("dyna")), question.parameters, trial)
    options = {"experience": as_episodes(run), "planning_steps": 2000, "alpha": 1, "rng": 0}
    ours = rl.dyna_q(trial.problem.replace(gamma=0.5), model="last", **options)
    replay = question.replay(run, frozenset())
    for step in run.steps:
        replay.learn(step)
    assert np.allclose(replay.q, run.result) and np.ptp(run.result) > 1
    assert np.allclose(replay.q, np.ma.filled(ours.q, 0), atol=1e-3)


REAL = "solved_update(q, s, a, (s_next, r, terminated), alpha, gamma)"
REMEMBER = "solved_remember(model, s, a, s_next, r, terminated, truncated)\n"
PLAN = "solved_plan(q, model, n, pick, alpha, gamma)\n"
IMAGINED = "solved_update(q, s, a, model[s, a], alpha, gamma)"
STORE, NEXT = "model[s, a] = s_next, r, terminated", " " * 12
MOVE = "s, done = s_next, terminated or truncated"
IN_UPDATE = {
    "past the end": ("r if terminated else ", ""),
    "no discount": ("gamma * q", "q"),
    "same state": ("q[s_next].max()", "q[s].max()"),
    "same action": ("q[s_next].max()", "q[s_next, a]"),
    "argmax": ("q[s_next].max()", "q[s_next].argmax()"),
    "no step size": ("alpha * (", "("),
    "no subtraction": ("(target - q[s, a])", "target"),
    "assigns": ("q[s, a] +=", "q[s, a] ="),
}


def inline(body):
    """Planning written out in the main loop, where the real step's names are in reach."""
    return PLAN, f"for _ in range(n): {body}\n"


def imagining(s="x", a="b", s_next="t", r="g", terminated="e"):
    return inline(
        "x, b = pick(list(model)); t, g, e = model[x, b]; "
        f"solved_update(q, {s}, {a}, ({s_next}, {r}, {terminated}), alpha, gamma)"
    )


def borrowing(names):
    return imagining(**{name: name for name in names.split(", ")})


SLIPS = {
    **IN_UPDATE,
    **{slip: borrowing(slip[5:]) for slip in DYNA_SLIPS if slip.startswith("real ")},
    "limit as end": (REAL, f"terminated |= truncated; {REAL}"),
    "flags swapped": ("r, terminated, truncated, _", "r, truncated, terminated, _"),
    "stuck state": (MOVE, "done = terminated or truncated"),
    "next entry": (REAL, f"s = s_next; {REAL}"),
    "skips the last": (REAL, f"if terminated or truncated: break\n{NEXT}{REAL}"),
    "planning: past the end": (STORE, "model[s, a] = s_next, r, False"),
    "planning: limit as end": (STORE, f"{STORE} or truncated"),
    "planning: no discount": (PLAN, PLAN.replace("gamma", "1")),
    "planning: no step size": (PLAN, PLAN.replace("alpha", "1")),
    "real: past the end": (REAL, REAL.replace("terminated", "False")),
    "real: limit as end": (REAL, REAL.replace("terminated", "terminated or truncated")),
    "real: no discount": (REAL, REAL.replace("gamma", "1")),
    "keeps the first": (STORE, "model.setdefault((s, a), (s_next, r, terminated))"),
    "remembers late": (REMEMBER, "\n", PLAN, f"model and {PLAN}{NEXT}{REMEMBER}"),
    "forgets": ("done = False", "done, model = False, {}"),
    "omits endings": (REMEMBER, f"terminated or {REMEMBER}"),
    "omits last steps": (REMEMBER, f"terminated or truncated or {REMEMBER}"),
    "files under next": (REMEMBER, f"s = s_next; {REMEMBER}"),
    "stays put": (STORE, "model[s, a] = s, r, terminated"),
    "no real update": (REAL, "pass"),
    "plans first": (REAL, "pass", MOVE, f"{REAL}; {MOVE}"),
    "no planning update": (PLAN, PLAN.replace("(q,", "(q.copy(),")),
    "moves to imagined s_next": inline(
        f"s, a = pick(list(model)); s_next = model[s, a][0]; {IMAGINED}"
    ),
    "moves to imagined s": (
        *inline(f"s, a = pick(list(model)); {IMAGINED}"),
        *(MOVE, "done = terminated or truncated"),
    ),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_classic_mistake_is_named(slip):
    assert verdict("dyna", *SLIPS[slip]) == f"Not yet. {DYNA_SLIPS[slip]}"


OTHERS = {
    "never calls pick": ("pick(pairs)", "pairs[-1]"),
    "after the last step": (PLAN, f"terminated or truncated or {PLAN}"),
    "only when an episode is over": (PLAN, f"(terminated or truncated) and {PLAN}"),
    "calls pick 2 times": ("range(n)", "range(1, n)"),
    "calls pick 1 time": (PLAN, PLAN.replace(" n,", " max(n, 1) if n < 2 else 1,")),
    "gives pick a dict": ("list(model)", "model"),
    "must be a pair": ("list(model)", "list(model.items())"),
    "an empty list": (REMEMBER, "\n", PLAN, f"{PLAN}{NEXT}{REMEMBER}"),
    "never tried": ("list(model)", "list(np.ndindex(q.shape))", "model[s, a], a", "(0, 0, 0), a"),
    "lacks": ("list(model)", "list(model)[-5:]"),
    "more than once": ("list(model)", "list(model) * 2"),
    "overwrite the real terminated": inline(
        f"s, a = pick(list(model)); s_next, r, terminated = model[s, a]; {IMAGINED}"
    ),
    "never explore": ("rng.random() < epsilon", "False"),
    "to the first action": (
        "rng.choice(np.flatnonzero(values == values.max()))",
        "values.argmax()",
    ),
    "do not follow the policy": (
        *("done = False", "done = False; old = q.copy()"),
        *("epsilon_greedy(q[s]", "epsilon_greedy(old[s]"),
    ),
    "The updates are, in order": (PLAN, PLAN.replace("alpha", "alpha / n")),
    "n = 40": ("for _ in range(n):", "for _ in range(n):\n        alpha *= _ < 10"),
}


@pytest.mark.parametrize("words", OTHERS)
def test_any_other_mistake_is_shown(words):
    assert words in verdict("dyna", *OTHERS[words])


@pytest.mark.parametrize("slip", ["past the end", *UPDATE_SLIPS])
def test_the_update_step_names_its_mistakes(slip):
    assert DYNA_SLIPS[slip] in step_verdict("dyna", 0, *IN_UPDATE[slip])


EARLIER = {
    "time limit as an end": (1, *SLIPS["planning: limit as end"]),
    "first outcome": (1, *SLIPS["keeps the first"]),
    "also remember whether": (1, STORE, "model[s, a] = s_next, r"),
    "leave truncated out": (1, STORE, f"{STORE}, truncated"),
    "The order is": (1, STORE, "model[s, a] = r, s_next, terminated"),
    "Pick afresh": (2, "list(model)", "n and pick(list(model))", "pick(pairs)", "pairs"),
    "only one update": (2, "range(n)", "range(n)[:1]"),
    "bootstraps past the end": (2, *IN_UPDATE["past the end"]),
    "all the model's pairs": (2, "list(model)", "list(model)[1:]"),
}


@pytest.mark.parametrize("words", EARLIER)
def test_the_other_steps_name_theirs(words):
    assert words in step_verdict("dyna", *EARLIER[words])
