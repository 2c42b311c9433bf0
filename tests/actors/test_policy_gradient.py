import functools
import warnings

import numpy as np
import pytest
from scipy.special import expit

import rlnotes as rl
from rlnotes.core import compilation
from rlnotes.display.source import listing
from tests.models import ReadersCopy, endless_reward

CORRIDOR = rl.envs.short_corridor()
RIGHT = np.tile([[0.0], [1.0]], (4, 1, 1))
PLANT = rl.envs.LinearQuadratic()
QUADRATIC = {"features": rl.Powers(1), "critic_features": rl.Powers(0, 2), "sigma": 0.5}

LEARNERS = {
    "reinforce": functools.partial(rl.reinforce, baseline=False),
    "with baseline": rl.reinforce,
    "one step": rl.actor_critic,
    "three steps": functools.partial(rl.actor_critic, n=3),
}
every_learner = pytest.mark.parametrize("learner", LEARNERS.values(), ids=LEARNERS)


def updates(learner, env, episodes=100_000, **options):
    """Each episode's change in theta for a unit step, with a step too small to move it."""
    always = np.arange(episodes + 1)
    run = learner(env, episodes=episodes, alpha=1e-10, record_at=always, rng=0, **options)
    return np.diff(run.history, axis=0) / 1e-10


def uneven_problem(gamma=0.8):
    """Three states, of which each lacks a different action, with random features and theta."""
    rng = np.random.default_rng(0)
    rows = [
        (s, a, s_next, p, rng.normal())
        for s in range(3)
        for a in range(3)
        if a != s
        for s_next, p in [(a, 0.6), (s, 0.2), ("end", 0.2)]
    ]
    labels = {"states": [0, 1, 2, "end"], "actions": range(3), "terminal": ["end"]}
    mdp = rl.MDP.from_transitions(rows, gamma=gamma, start=0, **labels)
    return mdp, rng.normal(size=(4, 3, 2)), rng.normal(size=2) / 2


@every_learner
@pytest.mark.parametrize("gamma", [0.8, 1])
def test_the_mean_update_is_the_gradient_when_the_critic_is_exact(learner, gamma):
    mdp, features, theta = uneven_problem(gamma)
    v = rl.evaluate_policy(mdp, rl.linear_softmax(mdp, theta, features))
    found = updates(learner, mdp, features=features, initial=theta, initial_w=v, alpha_w=0)
    exact = rl.policy_gradient(mdp, theta, features)
    assert rl.agrees(found, exact) and not rl.agrees(found, 0.8 * exact)


@pytest.mark.parametrize("features", [None, np.array([[1, 0], [1, 1], [0.5, -1], [0, 0]])])
def test_state_features_give_each_action_its_own_parameters(features):
    mdp, _, _ = uneven_problem()
    theta = np.linspace(-1, 1, 12).reshape(3, 4).T if features is None else np.linspace(-1, 1, 6)
    found = updates(rl.reinforce, mdp, features=features, initial=theta)
    assert rl.agrees(found, rl.policy_gradient(mdp, theta, features))
    run = rl.reinforce(mdp, features=features, episodes=50, alpha=0.1, rng=0)
    assert run.policy == pytest.approx(rl.linear_softmax(mdp, run.theta, features))


def test_a_baseline_that_learns_fast_adds_no_bias():
    assert rl.agrees(updates(rl.reinforce, CORRIDOR, features=RIGHT, alpha_w=0.5), 2)


def test_a_large_step_adds_no_bias():
    options = {"features": RIGHT, "alpha": 1.0, "episodes": 1, "baseline": False}
    rng = np.random.default_rng(0)
    assert rl.agrees([rl.reinforce(CORRIDOR, rng=rng, **options).theta for _ in range(500)], 2)
    small, large = (rl.reinforce(CORRIDOR, rng=0, **options | {"alpha": a}) for a in (1e-6, 1))
    assert large.theta == pytest.approx(1e6 * small.theta)


@every_learner
def test_a_late_decision_is_discounted(learner):
    rows = [(t, a, t + 1, 1, t * a) for t in (0, 1) for a in (0, 1)]
    mdp = rl.MDP.from_transitions(rows, gamma=0.5, start=0, terminal=[2])
    features = np.zeros((3, 2, 2))
    features[:2, 1] = np.eye(2)
    found = updates(learner, mdp, 20_000, features=features)
    assert rl.policy_gradient(mdp, 0, features) == pytest.approx([0, 0.125])
    assert rl.agrees(found, [0, 0.125])
    assert not rl.agrees(found, [0, 0.25]) and not rl.agrees(found, [0, 0.1875])


def test_the_variance_is_the_exact_one():
    mdp, features, theta = uneven_problem()
    b = np.array([1.0, -2, 0.5, 0])
    found = updates(rl.reinforce, mdp, features=features, initial=theta, initial_w=b, alpha_w=0)
    squares = (found - rl.policy_gradient(mdp, theta, features)) ** 2
    assert rl.agrees(squares, rl.reinforce_variance(mdp, theta, features, baseline=b))


@pytest.mark.parametrize("n", [1, 2, 5])
def test_a_wrong_critic_has_the_bias_of_its_look_ahead(n):
    fair, critic = rl.uniform_policy(CORRIDOR), np.array([-12.0, -10, -3, 0])
    found = updates(rl.actor_critic, CORRIDOR, features=RIGHT, n=n, initial_w=critic, alpha_w=0)
    for _ in range(n - 1):
        critic = rl.policy_operator(CORRIDOR, fair, critic)
    gaps = np.diff(rl.action_values(CORRIDOR, critic))[:, 0]
    assert rl.agrees(found, rl.discounted_visits(CORRIDOR, fair) @ gaps / 4)


@every_learner
def test_the_limit_is_the_best_coin(learner):
    alpha = rl.decay(0.001, rate=0.002, by="episode")
    alpha_w = rl.decay(0.02, rate=0.002, power=0.7, by="episode")
    options = {"features": RIGHT, "episodes": 20_000, "alpha": alpha, "alpha_w": alpha_w}
    runs = rl.repeat(learner, CORRIDOR, runs=16, rng=0, initial=-1, **options)
    assert expit(runs.theta).mean() == pytest.approx(2 - np.sqrt(2), abs=0.012)
    assert runs.v[:, 0].mean() == pytest.approx(-6 - 4 * np.sqrt(2), abs=0.6)


@every_learner
def test_a_table_learns_the_optimal_policy_and_takes_no_unavailable_action(learner):
    mdp, _, _ = uneven_problem()
    run = learner(mdp, episodes=30_000, alpha=0.03, alpha_w=0.02, rng=0)
    best = rl.solve(mdp).v[0]
    at_first = best - rl.evaluate_policy(mdp, rl.uniform_policy(mdp))[0]
    assert best - rl.evaluate_policy(mdp, run.policy)[0] < 0.05 * at_first

    class Strict(ReadersCopy):
        def step(self, s, a, rng):
            assert mdp.available[s, a]
            return super().step(s, a, rng)

    tempting = np.where(mdp.available, 0, 50.0)
    run = learner(Strict(mdp), episodes=30, initial=tempting, rng=0)
    assert not run.policy[~mdp.available].any()


@every_learner
def test_a_time_limit_is_not_the_end(learner):
    run = learner(endless_reward(), episodes=2000, max_steps=2, rng=0)
    assert run.v == pytest.approx([10]) and run.truncated.all()
    # One step is all that the actor sees, so only the critic can tell it that action 1 pays later.
    switch, features = rl.envs.switch(0.9), RIGHT[:2]
    v = rl.evaluate_policy(switch, rl.uniform_policy(switch))
    found = updates(learner, switch, features=features, max_steps=1, initial_w=v, alpha_w=0)
    assert rl.agrees(found, 0.8 / 4)


@pytest.mark.parametrize(("gamma", "length"), [(0, 1), (0.8, 62), (0.99, 1375), (1, 2000)])
def test_an_endless_episode_restarts_when_its_weight_is_spent(gamma, length):
    assert rl.actor_critic(endless_reward(gamma), steps=2000, rng=0).lengths[0] == length


def assert_same(first, second):
    assert first.theta.any() and first.w.any()
    assert first.lengths.tolist() == second.lengths.tolist()
    assert first.theta == pytest.approx(second.theta) and first.w == pytest.approx(second.w)


@pytest.fixture
def plain_calls(monkeypatch):
    """Grows whenever an argument makes a loop run as plain Python."""
    calls, kind = [], compilation.kind_of

    def spy(value):
        found = kind(value)
        calls.extend([value] * (found is None))
        return found

    monkeypatch.setattr(compilation, "kind_of", spy)
    return calls


@every_learner
def test_a_readers_environment_and_features_give_the_compiled_numbers(learner, plain_calls):
    mdp, _, _ = uneven_problem()
    options = {"features": lambda s: [1, s], "episodes": 30, "alpha": 0.05, "rng": 0}
    compiled = learner(mdp, **options)
    assert not plain_calls
    assert_same(compiled, learner(ReadersCopy(mdp), **options))

    options = {"episodes": 10, "max_steps": 8, "alpha": 0.001, "alpha_w": 0.01, "rng": 0}
    plain_calls.clear()
    compiled = learner(PLANT, **QUADRATIC, **options)
    assert not plain_calls
    own = {"features": lambda s: [s], "critic_features": lambda s: [1, s * s], "sigma": 0.5}
    assert_same(compiled, learner(PLANT, **own, **options))
    assert plain_calls
    assert compiled.mean_actions([2.0]) == pytest.approx([2 * compiled.theta[0]])
    assert compiled.values([2.0]) == pytest.approx([compiled.w @ [1, 4]])


def test_tiles_run_compiled_and_agree_with_a_second_encoding(plain_calls):
    car = rl.envs.MountainCar()
    tiles, same = (rl.TileCoding(car.low, car.high, tiles=4, tilings=4) for _ in range(2))
    options = {"features": tiles, "n": 3, "episodes": 3, "max_steps": 40, "rng": 0}
    compiled = rl.actor_critic(car, **options)
    assert not plain_calls
    assert_same(compiled, rl.actor_critic(car, critic_features=same, **options))
    assert compiled.probabilities([(-0.5, 0)]).shape == (1, 3)


@pytest.mark.parametrize("learner", [rl.reinforce, rl.actor_critic])
def test_the_listing_can_be_pasted_and_run(learner):
    names, options = {}, {"features": RIGHT, "episodes": 20, "rng": 0}
    exec(listing(learner), names)
    pasted = rl.run_policy_gradient(names[f"{learner.__name__}_loop"], CORRIDOR, **options)
    assert_same(learner(CORRIDOR, **options), pasted)


@every_learner
def test_the_gaussian_mean_update_is_the_gradient(learner):
    def value(s, gain, log_sigma):
        sigma = np.exp(log_sigma)
        noisier = rl.envs.LinearQuadratic(noise=np.hypot(PLANT.noise, sigma))
        return noisier.value(s, gain=gain) - sigma**2 / (1 - PLANT.gamma)

    at = np.array([0.3, np.log(0.5)])
    exact = [(value(1, *at + e) - value(1, *at - e)) / 2e-5 for e in np.diag([-1e-5, 1e-5])]
    critic = [value(0, *at), value(1, *at) - value(0, *at)]
    found = updates(learner, PLANT, 30_000, initial=-0.3, initial_w=critic, alpha_w=0, **QUADRATIC)
    assert rl.agrees(found, exact) and not rl.agrees(found, 0.6 * np.array(exact))


@every_learner
def test_the_gaussian_limit_is_the_riccati_gain(learner):
    alpha = rl.decay(0.0003, rate=0.001, by="episode")
    options = {"episodes": 10_000, "max_steps": 10, "alpha": alpha, "alpha_w": 0.001}
    options |= {"initial": -0.3, "learn_sigma": False}
    runs = rl.repeat(learner, PLANT, runs=10, rng=0, **QUADRATIC, **options)
    assert -runs.theta[:, 0].mean() == pytest.approx(PLANT.gain, abs=0.025)
    assert runs.sigma == pytest.approx(0.5) and not runs.diverged.any()


@every_learner
@pytest.mark.parametrize(
    ("env", "options"),
    [
        (PLANT, QUADRATIC | {"alpha": 10}),
        (PLANT, QUADRATIC | {"alpha": 1e300}),
        (PLANT, QUADRATIC | {"alpha": 10, "features": lambda s: [s]}),
        (PLANT, QUADRATIC | {"initial": 1e3, "max_steps": 1000}),
        (rl.envs.LinearQuadratic(growth=5), QUADRATIC | {"max_steps": 1000, "alpha_w": 0}),
        (CORRIDOR, {"alpha_w": 50, "alpha": 1e-30}),
        (CORRIDOR, {"alpha": 1e300}),
        (ReadersCopy(CORRIDOR), {"alpha_w": 50, "alpha": 1e-30}),
    ],
)
def test_a_diverging_run_is_a_quiet_finite_result(learner, env, options):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        run = learner(env, episodes=300, record_at=[0, 300], rng=0, **options)
        assert run.diverged and "diverged" in repr(run)
        shown = run.policy if isinstance(run, rl.SoftmaxRun) else run.sigma
    for numbers in (run.theta, run.w, run.history, run.w_history, run.returns, shown):
        assert np.isfinite(numbers).all()
    assert (run.history[-1] == run.theta).all()


@every_learner
@pytest.mark.parametrize(
    ("env", "options", "complaint"),
    [
        (CORRIDOR, {"alpha": 0}, "alpha must be positive"),
        (CORRIDOR, {"alpha_w": -1}, "alpha_w must not be negative"),
        (CORRIDOR, {"alpha_w": rl.decay()}, "alpha_w counts visits"),
        (CORRIDOR, {"initial": [0, 0]}, "initial must be"),
        (CORRIDOR, {"initial_w": [0, 0]}, "initial_w must be"),
        (CORRIDOR, {"critic_features": RIGHT}, "critic_features"),
        (CORRIDOR, {"experience": []}, "own episodes"),
        (CORRIDOR, {"sigma": 1}, "real-valued states and actions"),
        (PLANT, {"features": rl.Powers(1)}, "give sigma="),
        (PLANT, {"sigma": 1}, "must be a function of the state"),
        (PLANT, QUADRATIC | {"sigma": 0}, "sigma must be positive"),
        (PLANT, QUADRATIC | {"critic_features": np.eye(2)}, "critic_features"),
        (rl.envs.LinearQuadratic, QUADRATIC, "pass an instance"),
        (rl.envs.MountainCar(), {"features": rl.Powers(1)}, "one number"),
    ],
)
def test_bad_options_are_named(learner, env, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        learner(env, episodes=1, **options)


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda: rl.actor_critic(CORRIDOR, episodes=1, n=0), "n must be"),
        (lambda: rl.actor_critic(CORRIDOR, episodes=1, n=10**5), "use a Monte Carlo method"),
        (lambda: rl.reinforce(CORRIDOR, episodes=1, baseline=-12), "initial_w="),
        (lambda: rl.reinforce(CORRIDOR, episodes=1).probabilities(theta=[0]), "theta must end"),
        (rl.Powers, "give exponents"),
        (lambda: rl.Powers(-1), "each exponent"),
    ],
)
def test_other_bad_input_is_named(call, complaint):
    with pytest.raises(ValueError, match=complaint):
        call()


def test_features_may_be_a_function_of_the_state_and_the_action():
    def by_labels(s, a):
        assert s != "goal"
        return [a == "right", s * (a == "left")]

    array = [[[0, s], [1, 0]] for s in (1, 2, 3, 0)]
    for learner in (rl.reinforce, rl.actor_critic):
        runs = [learner(CORRIDOR, features=f, episodes=20, rng=0) for f in (by_labels, array)]
        assert runs[0].theta.any() and runs[0].theta.tolist() == runs[1].theta.tolist()
    exact = [rl.policy_gradient(CORRIDOR, [0.3, -0.1], f) for f in (by_labels, array)]
    assert exact[0] == pytest.approx(exact[1])
    with pytest.raises(ValueError, match="function of the state alone"):
        rl.reinforce(PLANT, features=by_labels, sigma=1, episodes=1)


@pytest.mark.parametrize("learner", [rl.reinforce, rl.actor_critic])
def test_the_default_steps_improve_a_gaussian_policy(learner):
    runs = rl.repeat(learner, PLANT, runs=20, episodes=500, rng=0, **QUADRATIC)
    assert runs.diverged.mean() < 0.5
    assert 0.05 < np.median(-runs.theta[:, 0]) < PLANT.gain
