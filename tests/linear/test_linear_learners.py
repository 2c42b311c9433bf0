"""Gradient MC, semi-gradient TD and SARSA, and LSTD, on finite problems."""

import inspect
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import rlnotes as rl
from rlnotes.display.source import listing
from tests.models import ReadersCopy, endless_reward, mdps, seeds

STEPPED = [rl.gradient_mc, rl.semi_gradient_td, rl.semi_gradient_sarsa]
every_learner = pytest.mark.parametrize("learner", [*STEPPED, rl.lstd])
CYCLE, ONE_TWO = rl.envs.cycle(), [[1], [2]]


def on(mdp, learner):
    control = learner is rl.semi_gradient_sarsa
    return learner if control else partial(learner, policy=rl.uniform_policy(mdp))


def some_features(mdp, seed, d=3):
    """Random features with some zeros, and with a constant so that not all are."""
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(mdp.n_states, d)) * (rng.random((mdp.n_states, d)) < 0.7)
    features[:, 0] = 1
    return features


@pytest.mark.parametrize(
    ("linear", "tabular"),
    [
        (rl.semi_gradient_td, rl.td0),
        (rl.gradient_mc, partial(rl.mc_prediction, visits="every")),
        (rl.semi_gradient_sarsa, rl.sarsa),
    ],
)
@given(mdp=mdps(), seed=seeds, alpha=st.sampled_from([0.3, rl.decay(power=0.7)]))
def test_one_hot_features_give_the_tabular_learner(linear, tabular, mdp, seed, alpha):
    options = {"episodes": 10, "max_steps": 7, "alpha": alpha, "initial": 0.5, "rng": seed}
    if tabular is not rl.sarsa:
        options["policy"] = rl.uniform_policy(mdp)
    ours, theirs = linear(mdp, **options), tabular(mdp, **options)
    assert (ours.values() == getattr(theirs, "q", theirs.v)).all()
    assert (ours.returns == theirs.returns).all() and (ours.truncated == theirs.truncated).all()


@given(mdp=mdps(), seed=seeds)
def test_one_hot_features_of_pairs_give_tabular_sarsa(mdp, seed):
    S, A = mdp.shape
    options = {"steps": 60, "alpha": 0.3, "epsilon": rl.decay(), "record_at": [9, 60], "rng": seed}
    ours = rl.semi_gradient_sarsa(mdp, features=np.eye(S * A).reshape(S, A, -1), **options)
    theirs = rl.sarsa(mdp, **options)
    assert (ours.values(w=ours.history) == theirs.history).all()
    assert (ours.policy == theirs.policy).all()


@given(mdp=mdps(), seed=seeds, ridge=st.sampled_from([1e-3, 1.0]), d=st.integers(1, 8))
def test_recursive_lstd_gives_the_direct_solve(mdp, seed, ridge, d):
    features, initial = some_features(mdp, seed, d), np.linspace(-1, 1, d)
    data = rl.sample_episodes(mdp, rl.uniform_policy(mdp), episodes=12, max_steps=9, rng=seed)
    run = rl.lstd(
        mdp, features=features, experience=data, ridge=ridge, initial=initial, record_at=[4, 12]
    )
    for count, w in zip(run.record_at, run.history, strict=True):
        A, b = ridge * np.eye(d), ridge * initial
        for episode in data[:count]:
            x = rl.feature_matrix(mdp, features)[[mdp.states.index(s) for s in episode.states]]
            A, b = A + x[:-1].T @ (x[:-1] - mdp.gamma * x[1:]), b + episode.rewards @ x[:-1]
        np.testing.assert_allclose(w, np.linalg.solve(A, b), rtol=1e-6, atol=1e-7)


def test_tabular_lstd_is_batch_td():
    walk = rl.envs.random_walk()
    data = rl.sample_episodes(walk, episodes=30, rng=0)
    batch = rl.batch_td(data, gamma=1)
    run = rl.lstd(walk, experience=data, ridge=1e-7)
    assert run.values(range(1, 6)) == pytest.approx([batch[s] for s in range(1, 6)], abs=1e-6)


def test_lstd_leaves_out_a_step_that_makes_its_matrix_singular():
    # The three steps add −0.8, 2.2 and −0.8 to the matrix, and 1, 0 and 1 to the vector.
    run = rl.lstd(CYCLE, features=ONE_TWO, ridge=0.8, steps=3)
    assert run.w == pytest.approx([1 / (0.8 + 2.2 - 0.8)])


@every_learner
@given(mdp=mdps(), seed=seeds)
def test_every_form_of_features_and_of_problem_gives_the_same_run(learner, mdp, seed):
    array = some_features(mdp, seed)
    learn = partial(on(mdp, learner), episodes=6, max_steps=6, rng=seed)
    expected = learn(mdp, features=array).w
    for env, features in [
        (mdp, sparse.coo_array(array)),
        (mdp, lambda label: list(array[label])),  # fails on "end", which must not be asked
        (ReadersCopy(mdp), array),
    ]:
        np.testing.assert_allclose(learn(env, features=features).w, expected, atol=1e-9)


@pytest.mark.parametrize(
    ("learner", "limit"),
    [(rl.gradient_mc, 56 / 19), (rl.semi_gradient_td, 5 / 7), (rl.lstd, 5 / 7)],
)
def test_the_limits_on_the_cycle(learner, limit):
    step = {} if learner is rl.lstd else {"alpha": 2e-4}
    assert learner(CYCLE, features=ONE_TWO, steps=200_000, **step).w == pytest.approx(limit, 1e-3)


def test_lstd_finds_the_fixed_point_of_an_episodic_problem():
    walk = rl.envs.jumping_walk(30, reach=4)
    groups = rl.state_aggregation(walk, 3)
    runs = rl.repeat(rl.lstd, walk, features=groups, steps=100_000, runs=12, rng=0)
    system = rl.linear_system(walk, features=groups)
    assert rl.agrees(runs.w, system.w_td) and not rl.agrees(runs.w, system.w_best)
    assert runs.v.shape == (12, 32)


@every_learner
def test_a_time_limit_is_not_the_end_but_termination_is(learner):
    learn = partial(learner, features=[[2]], episodes=2000, max_steps=5, initial=3, rng=0)
    once = rl.MDP.from_transitions([("s", "go", "s", 1, 1, True)], gamma=0.9)
    assert learn(endless_reward()).v == pytest.approx([10], abs=1e-4)
    assert learn(once).v == pytest.approx([1], abs=1e-4)


def test_the_first_choice_among_equals_is_fair():
    runs = rl.repeat(rl.semi_gradient_sarsa, rl.envs.loop(), runs=300, rng=0, steps=1, epsilon=0)
    assert rl.agrees(runs.returns, 0.5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("learner", STEPPED)
@pytest.mark.parametrize("env", [CYCLE, ReadersCopy(CYCLE)])
def test_a_diverging_run_stops_and_can_be_plotted(learner, env):
    run = learner(env, features=ONE_TWO, alpha=3, episodes=50, max_steps=900, record_at=range(51))
    assert run.diverged and run.diverged_at == run.lengths.sum() <= 900
    assert np.isfinite(run.history**2).all() and abs(run.w[0]) > 1e10
    assert (run.history[1:] == run.w).all() and run.truncated[-1]
    assert "diverged" in repr(run)


def test_runs_say_one_by_one_whether_they_diverged():
    skewed = CYCLE.replace(start=[0.9, 0.1])
    learn = partial(rl.repeat, rl.semi_gradient_td, features=ONE_TWO, runs=5, rng=0, steps=20_000)
    assert learn(skewed, max_steps=1).diverged.all() and not learn(skewed).diverged.any()


def test_large_rewards_are_not_divergence():
    rich = rl.MDP.from_transitions([("s", "go", "s", 1, 1e20)], gamma=0.9)
    run = rl.semi_gradient_td(rich, steps=5000)
    assert not run.diverged and run.v == pytest.approx([1e21])


@pytest.mark.parametrize(
    ("learner", "driver"),
    [
        (rl.semi_gradient_td, rl.run_linear_prediction),
        (rl.semi_gradient_sarsa, rl.run_linear_control),
    ],
)
def test_a_pasted_listing_runs(learner, driver):
    names, options = {}, {"features": ONE_TWO, "steps": 50, "rng": 0}
    exec(listing(learner), names)
    pasted = driver(names[f"{learner.__name__}_loop"], CYCLE, **options)
    assert pasted.w == pytest.approx(learner(CYCLE, **options).w)


@every_learner
def test_the_signature_spells_out_the_options(learner):
    assert {"features", "episodes", "initial", "rng"} <= set(inspect.signature(learner).parameters)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"features": [1, 2]}, r"shape \(2, d\)"),
        ({"features": np.ones((2, 1, 3))}, r"shape \(2, d\)"),
        ({"features": [[1], [np.nan]]}, "features must be finite"),
        ({"features": np.zeros((2, 0))}, "must not be 0"),
        ({"features": lambda s: [1] * (1 + (s == "B"))}, "2 numbers for state 'B'"),
        ({"features": lambda s: None}, "in state 'A'"),
        ({"features": lambda s: np.eye(2)}, "must be a vector"),
        ({"features": [[1e200], [1]]}, "scale"),
        ({"features": [[1e-200], [0]]}, "scale"),
        ({"alpha": 0}, "alpha must be positive"),
        ({"alpha": rl.decay()}, 'by="step"'),
        ({"alpha": lambda n: 1 / n}, "schedule"),
        ({"initial": [1, 2]}, "1 weights"),
    ],
)
def test_bad_options(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.semi_gradient_td(CYCLE, **{"features": ONE_TWO, "steps": 5} | options)


def test_bad_options_of_lstd():
    with pytest.raises(ValueError, match="ridge"):
        rl.lstd(CYCLE, steps=5, ridge=1e-14)
    with pytest.raises(ValueError, match="limit is 2,000"):
        rl.lstd(CYCLE, steps=5, features=np.ones((2, 2001)))


def test_a_misspelt_option_gets_a_suggestion():
    with pytest.raises(TypeError, match="Did you mean 'features'"):
        rl.semi_gradient_td(CYCLE, steps=5, feature=ONE_TWO)
