"""The Dyna-Q judge, on right functions in other styles and on the classic mistakes."""

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.exercises.algorithms.dyna_replay import DYNA_HABITS, DYNA_SLIPS, UPDATE_SLIPS
from rlnotes.exercises.check import question_of
from rlnotes.exercises.judge.recording import record
from tests.labs.judged import as_episodes, defined, edited, solution, step_verdict, verdict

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
    "whole table": ("q[s_next].max()", "q.max()"),
    "wrong sign": ("target - q[s, a]", "q[s, a] - target"),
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


def on_one_side(side, slip):
    """Give the real step, or planning, a faulty update of its own."""
    source = solution("dyna")
    update = source[source.index("def solved_update") : source.index("def solved_remember")]
    faulty = edited(update, "solved_update", "faulty", *IN_UPDATE[slip])
    call, last = REAL if side == "real" else IMAGINED, "def solved_dyna_q"
    return call, call.replace("solved_update", "faulty"), last, faulty + last


SOFT_VALUE = "(0.6 * q[s_next].max() + 0.4 * q[s_next].mean())"  # for the first trial's epsilon
TARGET = "r + gamma * (not terminated) * q[s_next].max()"
OLD_TARGET = TARGET.replace("q[", "old[")
SLIPS = {
    **IN_UPDATE,
    **{
        f"{side}: {slip}": on_one_side(side, slip)
        for side in ("planning", "real")
        for slip in UPDATE_SLIPS
    },
    "discounted reward": ("target =", "r *= gamma; target ="),
    "expected sarsa": ("q[s_next].max()", SOFT_VALUE),
    "minimum": ("q[s_next].max()", "q[s_next].min()"),
    "mean": ("q[s_next].max()", "q[s_next].mean()"),
    "whole rewards": (STORE, "model[s, a] = s_next, int(r), terminated"),
    "stored target": (REMEMBER, "\n", REAL, f"model[s, a] = 0, {TARGET}, True; {REAL}"),
    "frozen targets": (
        *("pairs = list(model)", "pairs, old = list(model), q.copy()"),
        IMAGINED,
        f"s_next, r, terminated = model[s, a]; q[s, a] += alpha * ({OLD_TARGET} - q[s, a])",
    ),
    **{slip: borrowing(slip[5:]) for slip in DYNA_SLIPS if slip.startswith("real ")},
    "limit as end": (REAL, f"terminated |= truncated; {REAL}"),
    "flags swapped": ("r, terminated, truncated, _", "r, truncated, terminated, _"),
    "stuck state": (MOVE, "done = terminated or truncated"),
    "next entry": (REAL, f"s = s_next; {REAL}"),
    "skips the last": (REAL, f"if terminated or truncated: break\n{NEXT}{REAL}"),
    "planning: past the end": (STORE, "model[s, a] = s_next, r, False"),
    "planning: limit as end": (STORE, f"{STORE} or truncated"),
    "real: past the end": (REAL, REAL.replace("terminated", "False")),
    "real: limit as end": (REAL, REAL.replace("terminated", "terminated or truncated")),
    "keeps the first": (STORE, "model.setdefault((s, a), (s_next, r, terminated))"),
    "remembers late": (REMEMBER, "\n", PLAN, f"model and {PLAN}{NEXT}{REMEMBER}"),
    "forgets": ("done = False", "done, model = False, {}"),
    "clears the table": ("done = False", "done, q = False, np.zeros_like(q)"),
    "settings swapped": (PLAN, PLAN.replace("alpha, gamma", "gamma, alpha")),
    "omits endings": (REMEMBER, f"terminated or {REMEMBER}"),
    "omits last steps": (REMEMBER, f"terminated or truncated or {REMEMBER}"),
    "files under next": (REMEMBER, f"s = s_next; {REMEMBER}"),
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


@pytest.mark.parametrize("slip", DYNA_SLIPS)
def test_a_classic_mistake_is_named(slip):
    assert verdict("dyna", *SLIPS[slip]) == f"Not yet. {DYNA_SLIPS[slip]}"


CHOOSE = "epsilon_greedy(q[s], epsilon, rng)"


@pytest.mark.parametrize(("habit", "line"), [("before planning", PLAN), ("before learning", REAL)])
def test_an_action_chosen_too_soon_is_named(habit, line):
    edits = f"a = {CHOOSE}", "a = chosen", "done = False", f"done, chosen = False, {CHOOSE}"
    early = f"chosen = {CHOOSE.replace('[s]', '[s_next]')}; {line}"
    assert verdict("dyna", *edits, line, early) == f"Not yet. {DYNA_HABITS[habit]}"


OTHERS = {
    "Check that the model stores s_next": (STORE, "model[s, a] = s, r, terminated"),
    "never calls pick": ("pick(pairs)", "pairs[-1]"),
    "after the last step": (PLAN, f"terminated or truncated or {PLAN}"),
    "only when an episode is over": (PLAN, f"(terminated or truncated) and {PLAN}"),
    "one planning update too few": ("range(n)", "range(1, n)"),
    "one planning update too many": ("range(n)", "range(n + 1)"),
    "calls pick 6 times": ("range(n)", "range(2 * n)"),
    "latest action of each state": (
        STORE,
        f"[model.pop(pair) for pair in [*model] if pair[0] == s]; {STORE}",
    ),
    "only one pair for each real step": (PLAN, PLAN.replace(" n,", " max(n, 1) if n < 2 else 1,")),
    "gives pick a dict": ("list(model)", "model"),
    "must be a pair": ("list(model)", "list(model.items())"),
    "an empty list": (REMEMBER, "\n", PLAN, f"{PLAN}{NEXT}{REMEMBER}"),
    "never tried": ("list(model)", "list(np.ndindex(q.shape))", "model[s, a], a", "(0, 0, 0), a"),
    "with an empty model": (
        "    model = {}\n",
        "",
        "def solved_plan",
        "model = {}\ndef solved_plan",
    ),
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


@pytest.mark.parametrize("slip", UPDATE_SLIPS)
def test_the_planning_step_names_a_mistake_in_its_update(slip):
    assert DYNA_SLIPS[slip] in step_verdict("dyna", 2, *IN_UPDATE[slip])


EARLIER = {
    "has not changed": (0, "q[s, a] +=", "entry = q[s, a] +"),
    "time limit as an end": (1, *SLIPS["planning: limit as end"]),
    "first outcome": (1, *SLIPS["keeps the first"]),
    "also remember whether": (1, STORE, "model[s, a] = s_next, r"),
    "leave truncated out": (1, STORE, f"{STORE}, truncated"),
    "The order is": (1, STORE, "model[s, a] = r, s_next, terminated"),
    "Pick afresh": (2, "list(model)", "n and pick(list(model))", "pick(pairs)", "pairs"),
    "one update too few": (2, "range(n)", "range(1, n)"),
    "only one update": (2, "range(n)", "range(n)[:1]"),
    "bootstraps past the end": (2, *IN_UPDATE["past the end"]),
    "all the model's pairs": (2, "list(model)", "list(model)[1:]"),
}


@pytest.mark.parametrize("words", EARLIER)
def test_the_other_steps_name_theirs(words):
    assert words in step_verdict("dyna", *EARLIER[words])
