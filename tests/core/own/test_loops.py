"""``@rl.compiled`` on a reader's loop."""

import inspect
import os
import pickle
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.display.source import listing
from rlnotes.parts import draw, greedy_action
from tests.blocked import run_with_numpy_alone
from tests.core.test_compilation import python_calls
from tests.models import ReadersCopy
from tests.running.test_interruption import run_script
from tests.test_bad_input import numbers
from tests.valid_calls import MDP, PHI, POLICY

ARMS = rl.envs.bernoulli_bandit([0.25, 0.5, 0.4])
RUN = {"episodes": 30, "max_steps": 20, "alpha": 0.1, "rng": 0}
PREDICT, PULL = RUN | {"policy": POLICY}, {"steps": 200, "rng": 0}
LINEAR = {"features": PHI}
# For each runner: its listings, the options they share, and the options of each.
LISTINGS = {
    "run_prediction": (PREDICT, {"td0": {}, "mc_prediction": {}, "n_step_td": {"n": 3}}),
    "run_control": (
        RUN,
        {
            **{name: {} for name in ["sarsa", "expected_sarsa", "q_learning", "mc_control"]},
            "double_q_learning": {},
            "dyna_q": {"n": 3, "model": "last"},
            "dyna_q_plus": {"n": 3, "kappa": 0.01},
            "prioritized_sweeping": {"n": 3},
        },
    ),
    "run_bandit": (
        PULL,
        {
            "epsilon_greedy_bandit": {"epsilon": 0.2},
            "softmax_bandit": {"tau": 0.3},
            "ucb": {"c": 1.0},
            "thompson_sampling": {"prior": (1.0, 1.0)},
            "gaussian_thompson": {"sigma": 1.0, "prior_pulls": 1.0},
        },
    ),
    "run_linear_prediction": (
        PREDICT | LINEAR,
        {
            **{name: {} for name in ["gradient_mc", "semi_gradient_td"]},
            **{name: {"lam": 0.5} for name in ["td_lambda", "true_online_td_lambda"]},
            "forward_td_lambda": {"lam": 0.5},
            "truncated_td_lambda": {"lam": 0.5, "n": 3},
        },
    ),
    "run_linear_control": (
        RUN | LINEAR,
        {
            "semi_gradient_sarsa": {},
            "sarsa_lambda": {"lam": 0.5},
            "forward_sarsa_lambda": {"lam": 0.5},
        },
    ),
    "run_policy_gradient": (RUN | LINEAR, {"reinforce": {}, "actor_critic": {"n": 2}}),
}
CASES = {
    name: (runner, shared | own)
    for runner, (shared, each) in LISTINGS.items()
    for name, own in each.items()
}


def pasted(name, *edits):
    text, cell = listing(getattr(rl, name)), {}
    for old, new in edits:
        assert old in text
        text = text.replace(old, new)
    exec(text, cell)
    return cell[f"{name}_loop"]


@pytest.mark.parametrize("name", CASES)
def test_a_pasted_listing_compiles_and_gives_the_numbers_of_plain_python(name):
    runner, options = CASES[name]
    run, env, loop = getattr(rl, runner), ARMS if runner == "run_bandit" else MDP, pasted(name)
    plain, results = run(loop, env, **options), []
    ran = python_calls(lambda: results.append(run(rl.compiled(loop), env, **options)))
    assert f"{name}_loop" not in ran
    assert numbers(results[0]) == numbers(plain)


@pytest.mark.parametrize("name", LISTINGS["run_control"][1])
def test_run_control_gives_a_listing_what_its_own_learner_does(name, monkeypatch):
    monkeypatch.setattr("numba.config.DISABLE_JIT", True)
    options = CASES[name][1]
    renamed = {"planning_steps" if key == "n" else key: value for key, value in options.items()}
    expected = getattr(rl, name)(MDP, **renamed)
    assert numbers(rl.run_control(pasted(name), MDP, **options)) == numbers(expected)


def test_a_listing_whose_parameter_is_left_out_says_so():
    with pytest.raises(TypeError, match=r"takes \(env, behaviour, q, alpha, model, n, rng\)"):
        rl.run_control(pasted("dyna_q"), MDP, **RUN)


def test_threads_give_the_same_runs():
    loop, study = pasted("q_learning"), RUN | {"runs": 6}
    runs = rl.repeat(rl.run_control, rl.compiled(loop), MDP, workers=3, **study)
    assert numbers(runs) == numbers(rl.repeat(rl.run_control, loop, MDP, workers=1, **study))


def test_no_edit_leaves_anything_stale():
    cell = {"SETTINGS": SimpleNamespace(offset=0), "TABLE": np.zeros(2), "COSTS": {"a": [0]}}
    scale = 1

    def define(text):
        exec(text, cell)

    @rl.compiled
    def scaled():
        return scale

    define("def helper(): return TABLE[1] + SETTINGS.offset + COSTS['a'][0]")
    define("def f(): return helper()")
    f = rl.compiled(cell["f"])
    assert (f(), scaled()) == (0, 1)
    cell["TABLE"][1] = 1
    assert f() == 1
    cell["SETTINGS"].offset = 10
    assert f() == 11
    cell["COSTS"]["a"][0] = 100
    assert f() == 111
    define("def helper(): return 5")
    assert f() == 5
    define("def f(): return -helper()")
    assert rl.compiled(cell["f"])() == -5
    scale = 1.0
    assert type(scaled()) is float


def test_an_outside_array_that_changes_under_another_name_is_noticed():
    table = np.zeros(1)

    @rl.compiled
    def count(counts):
        counts[0] += 1
        return table[0]

    with pytest.raises(ValueError, match="changed during the run"):
        count(table)


def test_a_value_that_keeps_changing_gets_advice(monkeypatch):
    monkeypatch.setattr("rlnotes.core.limits.RECOMPILATIONS", 2)

    def constant(x):
        return rl.compiled(lambda: x)()

    assert constant(1) == 1
    with pytest.warns(UserWarning, match="pass it by keyword"):
        assert constant(2) == 2


@rl.compiled
def slip(env, behaviour, q, alpha, rng, which, s, a):
    env.reset(rng)
    if which == "table":
        q[s, a] = 1.0
    elif which == "step":
        env.step(s, a, rng)
    elif which == "alpha":
        alpha.next(s, a)
    elif which == "act":
        behaviour.act(s, rng)
    elif which == "draw":
        draw(q[0], s, a, rng)
    elif which == "greedy":
        greedy_action(q[0, s:], rng)
    elif which == "array":
        q[np.array([0, s]), a] = 1.0
    elif which == "mask":
        q[np.arange(s) > 0, a] = 1.0


@pytest.mark.parametrize(
    ("which", "s", "a"),
    [
        *[(which, 3, 0) for which in ["table", "step", "alpha", "act", "array", "greedy"]],
        *[(which, 0, 2) for which in ["table", "step", "alpha", "draw", "array"]],
        *[(which, -1, 0) for which in ["step", "alpha", "act", "draw"]],
        *[(which, 0, -1) for which in ["step", "alpha"]],
        ("step", 10**15, 0),
        ("mask", 4, 0),
    ],
)
def test_a_wrong_index_is_an_index_error_at_the_readers_line(which, s, a):
    with pytest.raises(IndexError, match=r"At line \d+, in slip:\n    \S") as caught:
        rl.run_control(slip, MDP, episodes=1, which=which, s=s, a=a)
    lines = [line.strip() for line in inspect.getsourcelines(slip)[0]]
    (test,) = [i for i, line in enumerate(lines) if f'"{which}"' in line]
    assert str(caught.value).endswith(lines[test + 1])


def test_a_string_that_is_passed_keeps_its_references():
    which = "".join(["no", "thing"])
    rl.run_control(slip, MDP, episodes=1, which=which, s=0, a=0)
    before = sys.getrefcount(which)
    for _ in range(10):
        rl.run_control(slip, MDP, episodes=1, which=which, s=0, a=0)
    assert sys.getrefcount(which) == before


def test_an_unavailable_action_is_refused():
    rows = [(0, "a", 1, 1, 0), (1, "a", 0, 1, 0), (1, "b", 1, 1, 5)]
    mdp = rl.MDP.from_transitions(rows, gamma=0.5)
    rl.run_control(slip, mdp, episodes=1, which="step", s=1, a=1)
    with pytest.raises(IndexError, match="not available"):
        rl.run_control(slip, mdp, episodes=1, which="step", s=0, a=1)


def test_features_and_real_valued_states_check_their_actions_too():
    @rl.compiled
    def loop(env, behaviour, phi, w, alpha, rng, step):
        s = env.reset(rng)
        if step:
            env.step(s, 3, rng)
        phi.dot(w, s, 2)

    car = rl.envs.MountainCar()
    with pytest.raises(IndexError, match="step was given an action"):
        rl.run_linear_control(
            loop, car, features=rl.TileCoding(car.low, car.high), steps=1, step=True
        )
    with pytest.raises(IndexError, match="features were given an action"):
        rl.run_linear_control(loop, MDP, features=np.ones((3, 2, 4)), steps=1, step=False)


def test_on_a_class_that_is_not_marked_a_loop_runs_plainly_and_says_so():
    loop = pasted("q_learning")
    with pytest.warns(UserWarning, match="ReadersCopy is not marked @rl.compiled"):
        run = rl.run_control(rl.compiled(loop), ReadersCopy(MDP), **RUN)
    assert numbers(run) == numbers(rl.run_control(loop, ReadersCopy(MDP), **RUN))


def test_a_marked_function_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(slip)) is slip


def test_the_word_goes_only_on_a_function_or_an_environments_class():
    for wrong, message in [
        (ReadersCopy(MDP), "above a def"),
        (dict, "not an environment"),
        (ReadersCopy.step, "above the class"),
    ]:
        with pytest.raises(ValueError, match=message):
            rl.compiled(wrong)
    assert rl.compiled(slip) is slip


BOTH = """
import rlnotes as rl

@rl.compiled
class Coin:
    n_states, n_actions, gamma = 1, 2, 0.5
    def reset(self, rng): return 0
    def step(self, s, a, rng): return 0, PRIZE * a, True, False

@rl.compiled
def secret_loop(env, behaviour, q, alpha, rng):
    q[0, 1] = env.step(env.reset(rng), 1, rng)[1]

ours = rl.q_learning(Coin(), steps=99, alpha=1, epsilon=1, rng=0)
print(rl.run_control(secret_loop, Coin(), steps=1).q[0, 1], ours.q[0, 1])
"""


def test_without_numba_the_word_does_nothing():
    assert run_with_numpy_alone("PRIZE = 3" + BOTH) == "3.0 3.0\n"


def test_with_compiling_switched_off_anything_runs(monkeypatch):
    monkeypatch.setattr("numba.config.DISABLE_JIT", True)
    assert rl.compiled(lambda: {"any": object})() == {"any": object}


def test_the_disk_cache_holds_nothing_of_the_readers(tmp_path):
    def printed(prize):
        command, env = (
            [sys.executable, "-c", f"PRIZE = {prize}" + BOTH],
            {"NUMBA_CACHE_DIR": str(tmp_path)},
        )
        return subprocess.check_output(command, env=os.environ | env, text=True)

    assert printed(3) == "3.0 3.0\n"
    kept = {path: path.read_bytes() for path in tmp_path.rglob("*.nbc")}
    assert kept and not any(b"Coin" in code or b"secret" in code for code in kept.values())
    assert printed(4) == "4.0 4.0\n"
    assert kept == {path: path.read_bytes() for path in tmp_path.rglob("*.nbc")}


def test_ctrl_c_stops_an_endless_loop():
    run_script("""
@rl.compiled
def spin(env, behaviour, q, alpha, rng, n):
    while n:
        pass

@rl.compiled
class Stuck:
    n_states, n_actions, gamma = 1, 1, 0.5
    def __init__(self, n): self.n = n
    def reset(self, rng): return 0
    def step(self, s, a, rng):
        while self.n: pass
        return 0, 0.0, True, False

for run in [
    lambda n: rl.run_control(spin, ring, steps=1, n=n),
    lambda n: rl.repeat(rl.run_control, spin, ring, runs=2, workers=2, steps=1, n=n),
    lambda n: rl.q_learning(Stuck(n), steps=1),
]:
    run(0)
    interrupt(lambda: run(1))
    run(0)
""")
