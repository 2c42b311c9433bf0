"""Off-policy TD, GTD2 and TDC, and the exact quantities that they are held against."""

import inspect

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import sparse

import rlnotes as rl
from rlnotes.linear.off_policy_td import (
    gtd2_loop,
    off_policy_prediction,
    off_policy_td_loop,
    tdc_loop,
)
from tests.models import ReadersCopy, endless_reward, mdps, seeds

LEARNERS = {"td": rl.off_policy_td, "gtd2": rl.gtd2, "tdc": rl.tdc}
LOOPS = {"td": off_policy_td_loop, "gtd2": gtd2_loop, "tdc": tdc_loop}
every_method = pytest.mark.parametrize("method", LEARNERS)

STAR, GATHER, W0 = rl.envs.baird(), [1] * 7, [1, 1, 1, 1, 1, 1, 10, 1]
BAIRD = {"behaviour": [[6 / 7, 1 / 7]] * 7, "features": rl.envs.baird_features()}


@st.composite
def tasks(draw):
    """A model, a target, a behaviour and features, which may be redundant, and a generator."""
    mdp, rng = draw(mdps(gammas=(0.5, 0.9, 1.0), max_states=4)), np.random.default_rng(draw(seeds))
    pi, b = (mdp.available * rng.uniform(0.1, 1, mdp.shape) for _ in range(2))
    pi, b = (table / table.sum(axis=1, keepdims=True) for table in (pi, b))
    features = rng.normal(size=(mdp.n_states, draw(st.integers(1, 4))))
    return mdp, pi, {"behaviour": b, "features": features}, rng


def run_loop(method, setup, w, h):
    """The learner's own source as plain Python, from the given w and h, with β = 2α."""
    steps = (setup.alpha,) if method == "td" else (h, setup.alpha, setup.step_size(0.2))
    loop = inspect.unwrap(LOOPS[method])
    loop(setup.env, setup.behaviour, setup.pi, setup.estimate.phi, w, *steps, setup.rng)


def mean_change(method, mdp, pi, task, w, h):
    """The change of w and h in one real update with α = 0.1, averaged over every possible step."""
    mu, total = rl.on_policy_distribution(mdp, task["behaviour"]), np.zeros((2, len(w)))
    for s, a, s_next, p, r, ends in zip(*mdp.outcomes, strict=True):
        if chance := mu[s] * task["behaviour"][s, a] * p:
            states = mdp.states[s], mdp.states[s_next]
            step = rl.Episode(states, [r], actions=[mdp.actions[a]], truncated=not ends)
            after = np.array([w, h])
            run_loop(
                method, off_policy_prediction(mdp, pi, experience=[step], alpha=0.1, **task), *after
            )
            total += chance * (after - [w, h])
    return total


def slope(error, w):
    """Central differences, which are exact for a quadratic."""
    return (error(w + np.eye(len(w))) - error(w - np.eye(len(w)))) / 2


@given(task=tasks(), seed=seeds)
def test_a_table_on_policy_is_tabular_td(task, seed):
    mdp, pi, *_ = task
    options = {"episodes": 10, "max_steps": 6, "alpha": rl.decay(power=0.7), "rng": seed}
    tabular = rl.td0(mdp, pi, **options).v
    assert rl.off_policy_td(mdp, pi, behaviour=pi, **options).v == pytest.approx(tabular)
    assert rl.tdc(mdp, pi, behaviour=pi, beta=1e-30, **options).v == pytest.approx(tabular)


@every_method
@settings(max_examples=12)
@given(task=tasks())
def test_the_mean_update_is_that_of_the_mean_recursion(method, task):
    mdp, pi, task, rng = task
    system = rl.off_policy_system(mdp, pi, **task)
    mean = rl.mean_recursion(system, method, alpha=0.1, beta=None if method == "td" else 0.2)
    z = rng.normal(size=(2, len(system.b)))
    change, n = mean_change(method, mdp, pi, task, *z).ravel(), len(mean.c)
    assert change[:n] == pytest.approx(0.1 * (mean.c - mean.G @ z.ravel()[:n]), abs=1e-9)


@pytest.mark.parametrize("method", ["gtd2", "tdc"])
@settings(max_examples=12)
@given(task=tasks())
def test_with_h_settled_the_mean_update_descends_the_projected_error(method, task):
    mdp, pi, task, rng = task
    system = rl.off_policy_system(mdp, pi, **task)
    w = rng.normal(size=len(system.b))
    w_change, h_change = mean_change(method, mdp, pi, task, w, system.auxiliary(w))
    gradient = slope(system.projected_error, w)
    assert system.projected_gradient(w) == pytest.approx(gradient, abs=1e-8)
    assert w_change == pytest.approx(-0.1 * gradient / 2, abs=1e-8)
    assert h_change == pytest.approx(0 * w, abs=1e-8)


@given(task=tasks())
def test_the_errors_are_ordered_and_each_is_flat_at_its_minimiser(task):
    mdp, pi, task, rng = task
    system = rl.off_policy_system(mdp, pi, **task)
    w = rng.normal(size=(2, 3, len(system.b)))
    assert (system.projected_error(w) <= system.bellman_error(w) + 1e-9).all()
    assert (system.bellman_error(w) <= system.td_error(w) + 1e-9).all()
    assert system.projected_error(system.w_td) == pytest.approx(0, abs=1e-12)
    assert slope(system.bellman_error, system.w_bellman) == pytest.approx(0 * system.b, abs=1e-7)
    assert slope(system.td_error, system.w_td_error) == pytest.approx(0 * system.b, abs=1e-7)


@given(task=tasks(), kappa=st.sampled_from([0.01, 1, 100]))
def test_the_stability_theorem(task, kappa):
    mdp, pi, task, _ = task
    system = rl.off_policy_system(mdp, pi, **task)
    assume(np.linalg.svd(system.A, compute_uv=False)[-1] > 1e-3)
    definite = np.linalg.eigvalsh(kappa * system.C + (system.A + system.A.T) / 2)[0] > 0
    for method in ["gtd2", "tdc"] if definite else ["gtd2"]:
        assert rl.mean_recursion(system, method, alpha=1, beta=kappa).eigenvalues[0].real > 0


def test_the_minimisers_on_the_cycle():
    system = rl.off_policy_system(rl.envs.cycle(0.9), features=[[1], [2]])
    least = [system.w_best, system.w_td, system.w_bellman, system.w_td_error]
    assert np.ravel(least) == pytest.approx([56 / 19, 5 / 7, -16 / 37, -16 / 37])
    assert "least TDE" in repr(system)


def test_the_td_error_is_least_at_the_wrong_table():
    rows = [("A", "go", s, 0.5, 0) for s in "BC"] + [(s, "go", ".", 1, s == "B") for s in "BC"]
    split = rl.MDP.from_transitions(rows, gamma=1, start="A", terminal=["."])
    system = rl.off_policy_system(split)
    assert system.w_bellman[:3] == pytest.approx([1 / 2, 1, 0])
    assert system.w_td_error[:3] == pytest.approx([1 / 2, 3 / 4, 1 / 4])


def test_bairds_eigenvalues():
    mean = rl.mean_recursion(rl.off_policy_system(STAR, GATHER, **BAIRD), alpha=1e-6)
    negative = [(-183 + sign * np.sqrt(23089)) / 1400 for sign in (-1, 1)]
    assert mean.eigenvalues == pytest.approx(negative + [4 / 7] * 5)
    assert "not stable" in repr(mean)


def test_the_mean_recursion_knows_its_largest_step_and_its_limit():
    system = rl.linear_system(rl.envs.cycle(0.9), features=[[1], [2]])  # A is 0.7
    assert [rl.mean_recursion(system, alpha=a / 0.7).stable for a in (1.9, 2.1)] == [True, False]
    path = rl.mean_recursion(system, "tdc", alpha=0.1).weights([0, 1, 10**6], initial=3)
    assert path.ravel() == pytest.approx([3, 2.84, 5 / 7])


@every_method
def test_with_independent_steps_the_mean_recursion_is_the_exact_mean(method):
    options = {"steps": 200, "max_steps": 1, "alpha": 0.01, "initial": W0, "record_at": [20, 200]}
    runs = rl.repeat(LEARNERS[method], STAR, GATHER, runs=300, rng=0, **options, **BAIRD)
    mean = rl.mean_recursion(rl.off_policy_system(STAR, GATHER, **BAIRD), method, alpha=0.01)
    assert rl.agrees(runs.history, mean.weights([20, 200], W0))


@every_method
@settings(max_examples=8)
@given(task=tasks(), seed=seeds)
def test_a_readers_class_and_function_give_the_compiled_run(method, task, seed):
    mdp, pi, task, _ = task
    options = {"behaviour": task["behaviour"], "episodes": 8, "max_steps": 6, "rng": seed}
    fast = LEARNERS[method](mdp, pi, features=task["features"], **options)
    by_label = dict(zip(mdp.states, task["features"], strict=True))
    plain = LEARNERS[method](ReadersCopy(mdp), pi, features=lambda s: by_label[s], **options)
    assert plain.w == pytest.approx(fast.w, abs=1e-12)


@every_method
def test_only_termination_stops_the_bootstrap(method):
    once = rl.MDP.from_transitions([("s", "go", "s", 1, 1, True)], gamma=0.9)
    options = {"episodes": 2000, "max_steps": 5, "alpha": 0.5, "initial": 7, "rng": 0}
    assert LEARNERS[method](endless_reward(), **options).v == pytest.approx([10])
    assert LEARNERS[method](once, **options).v == pytest.approx([1])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("env", [STAR, ReadersCopy(STAR)], ids=["compiled", "plain"])
@pytest.mark.parametrize(("method", "alpha"), [("td", 0.05), ("gtd2", 5), ("tdc", 1e6)])
def test_a_diverging_run_is_finite_and_says_so(method, alpha, env):
    options = {"steps": 10**6, "alpha": alpha, "initial": W0, "record_at": [0, 10, 10**6], "rng": 0}
    run = LEARNERS[method](env, GATHER, **options, **BAIRD)
    errors = rl.off_policy_system(STAR, GATHER, **BAIRD).projected_error(run.history)
    assert run.diverged and "diverged" in repr(run)
    assert np.isfinite(errors).all() and errors[-1] > errors[0]


@pytest.mark.parametrize("method", ["gtd2", "tdc"])
def test_the_default_steps_solve_bairds_problem(method):
    run = LEARNERS[method](STAR, GATHER, steps=50_000, initial=W0, rng=0, **BAIRD)
    assert rl.off_policy_system(STAR, GATHER, **BAIRD).projected_error(run.w) < 0.01
    assert np.abs(run.h).max() < 0.1


def test_the_default_step_allows_for_a_large_ratio():
    rarely = {"s": {"rest": 0.99, "work": 0.01}}
    run = rl.off_policy_td(rl.envs.loop(0.5), {"s": "work"}, behaviour=rarely, steps=10**5, rng=0)
    assert run.v == pytest.approx([2])


@every_method
def test_a_step_touches_only_the_active_features(method):
    class Counted(dict):
        reads = 0

        def __getitem__(self, i):
            Counted.reads += 1
            return self.get(i, 1.0)

    wide = sparse.hstack([sparse.csr_array(BAIRD["features"]), sparse.csr_array((7, 10**6))])
    setup = off_policy_prediction(STAR, GATHER, features=wide, steps=50, alpha=0.01, rng=0)
    run_loop(method, setup, Counted(), Counted())
    assert Counted.reads == 50 * 2 * (3 if method == "td" else 6)


class Mirror:
    """A point of [−1, 1] that pays its position. Action 1 reflects it, and action 0 redraws it."""

    n_actions, gamma = 2, 0.5

    def reset(self, rng):
        return [rng.uniform(-1, 1)]

    def step(self, s, a, rng):
        return [-s[0]] if a else self.reset(rng), s[0], False, False


@every_method
def test_a_continuous_problem_with_policies_that_are_functions(method):
    options = {"features": lambda s: s, "steps": 1500, "alpha": 0.1, "rng": 0}
    run = LEARNERS[method](Mirror(), lambda s: 1, **options)
    assert run.values([[0.6]]) == pytest.approx([0.6 / 1.5], abs=1e-3)


def test_a_behaviour_must_cover_the_target():
    mirror = {"features": lambda s: s, "steps": 200, "rng": 0}
    for call in [
        lambda: rl.gtd2(STAR, GATHER, behaviour=[0] * 7, steps=1),
        lambda: rl.off_policy_system(STAR, GATHER, behaviour=[0] * 7),
        lambda: rl.tdc(Mirror(), 1, behaviour=0, **mirror),
        lambda: rl.tdc(Mirror(), 1, behaviour=lambda s: [0.5, 0.5] if s[0] < 0 else 0, **mirror),
    ]:
        with pytest.raises(ValueError, match="does not cover"):
            call()
    with pytest.raises(ValueError, match=r"check_coverage=False to run anyway$"):
        rl.gtd2(STAR, GATHER, behaviour=[0] * 7, steps=1)
    with pytest.raises(ValueError, match=r"never takes$"):  # it has no such option
        rl.off_policy_system(STAR, GATHER, behaviour=[0] * 7)
    blind = rl.gtd2(STAR, GATHER, behaviour=[0] * 7, check_coverage=False, steps=9, initial=1)
    assert (blind.w == 1).all()


SYSTEM = rl.off_policy_system(STAR, GATHER, **BAIRD)
LOGGED = [rl.Episode([1, 7], [0], actions=["gather"], truncated=True)]


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: rl.gtd2(STAR, GATHER, steps=1, beta=0), "beta must be positive"),
        (lambda: rl.tdc(STAR, GATHER, steps=1, beta=rl.decay(), **BAIRD), "beta counts visits"),
        (lambda: rl.tdc(STAR, GATHER, experience=LOGGED), "needs behaviour="),
        (lambda: SYSTEM.td_error([1, 2]), "must end in 8 weights"),
        (lambda: SYSTEM.projected_error([np.nan] * 8), "must be finite"),
        (lambda: rl.mean_recursion(STAR, alpha=0.1), "must come from off_policy_system"),
        (lambda: rl.mean_recursion(SYSTEM, "gtd", alpha=0.1), "method must be"),
        (lambda: rl.mean_recursion(SYSTEM, alpha=0.1, beta=0.1), "leave beta out"),
        (lambda: rl.mean_recursion(SYSTEM, alpha=0.1).weights([2, 1]), "increasing"),
        (lambda: rl.mean_recursion(SYSTEM, alpha=0.1).weights([1], [1, 2]), "8 weights"),
        (lambda: rl.mean_recursion(SYSTEM, alpha=0.1).weights([10**9], W0), "earlier times"),
    ],
)
def test_bad_input_is_named(call, complaint):
    with pytest.raises(ValueError, match=complaint):
        call()


def test_a_long_stack_of_weights_has_the_td_error_of_each():
    star = rl.envs.baird()
    system = rl.off_policy_system(star, rl.uniform_policy(star), features=rl.envs.baird_features())
    stack = np.random.default_rng(0).normal(size=(3, 500, 8))
    each = [[system.td_error(w) for w in run] for run in stack]
    np.testing.assert_allclose(system.td_error(stack), each)
