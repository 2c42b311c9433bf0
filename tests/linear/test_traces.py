import inspect
import warnings
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rlnotes as rl
from tests.models import ReadersCopy, endless_reward, mdps, seeds

PREDICTION = [
    rl.td_lambda,
    rl.true_online_td_lambda,
    rl.forward_td_lambda,
    rl.truncated_td_lambda,
]
CONTROL = [rl.sarsa_lambda, rl.forward_sarsa_lambda]
every_learner = pytest.mark.parametrize("learner", PREDICTION + CONTROL)

SHORT = {"episodes": 5, "max_steps": 8}
lams = st.sampled_from([0.0, 0.4, 0.9, 1.0])
problems = mdps(gammas=(0.0, 0.9, 1.0))
close = partial(np.testing.assert_allclose, atol=1e-10)


def on(mdp, learner):
    """The learner with a policy to evaluate, if it needs one."""
    return partial(learner, policy=rl.uniform_policy(mdp)) if learner in PREDICTION else learner


def random_features(mdp, seed):
    """Three features, of which some are 0."""
    rng = np.random.default_rng(seed)
    features = rng.uniform(-1, 1, (mdp.n_states, 3))
    features[:, 1:] *= rng.random((mdp.n_states, 2)) < 0.7
    return features


def finished_episodes(mdp, seed, episodes=4):
    return rl.sample_episodes(mdp, rl.uniform_policy(mdp), episodes=episodes, rng=seed)


@given(mdp=problems, seed=seeds)
def test_without_a_trace_the_learners_are_td0_and_sarsa(mdp, seed):
    options = SHORT | {"alpha": rl.decay(0.8, power=0.6), "initial": 0.5, "rng": seed}
    v = rl.td0(mdp, rl.uniform_policy(mdp), **options).v
    for learner in (rl.td_lambda, rl.true_online_td_lambda):
        close(on(mdp, learner)(mdp, lam=0, **options).v, v)
    close(on(mdp, rl.truncated_td_lambda)(mdp, lam=0.7, n=1, **options).v, v)
    close(rl.sarsa_lambda(mdp, lam=0, **options).q, rl.sarsa(mdp, **options).q)


@given(mdp=problems, seed=seeds)
def test_with_features_and_no_trace_they_are_the_semi_gradient_methods(mdp, seed):
    options = SHORT | {"features": random_features(mdp, seed), "rng": seed}
    w = rl.semi_gradient_td(mdp, rl.uniform_policy(mdp), **options).w
    for learner in (rl.td_lambda, rl.true_online_td_lambda):
        close(on(mdp, learner)(mdp, lam=0, **options).w, w)
    close(rl.sarsa_lambda(mdp, lam=0, **options).w, rl.semi_gradient_sarsa(mdp, **options).w)


@given(mdp=problems, seed=seeds)
def test_the_forward_view_at_one_is_every_visit_monte_carlo(mdp, seed):
    options = {"experience": finished_episodes(mdp, seed), "alpha": rl.decay(), "initial": 2}
    v = rl.mc_prediction(mdp, visits="every", **options).v
    close(rl.forward_td_lambda(mdp, lam=1, **options).v, v)
    q = rl.mc_control(mdp, visits="every", **options).q
    close(rl.forward_sarsa_lambda(mdp, lam=1, **options).q, q)


@given(mdp=problems, seed=seeds)
def test_offline_traces_at_one_make_the_monte_carlo_updates(mdp, seed):
    (episode,) = finished_episodes(mdp, seed, episodes=1)
    options = {"experience": [episode], "lam": 1, "offline": True, "alpha": 0.1, "initial": 2}
    every = np.where(mdp.terminal, 0.0, 2.0)
    np.add.at(every, list(episode.states[:-1]), 0.1 * (episode.returns(mdp.gamma) - 2))
    close(rl.td_lambda(mdp, **options).v, every)
    if mdp.gamma == 1:
        first = rl.mc_prediction(mdp, experience=[episode], alpha=0.1, initial=2).v
        close(rl.td_lambda(mdp, trace="replacing", **options).v, first)


@given(mdp=problems, seed=seeds, lam=lams)
def test_offline_the_backward_view_is_the_forward_view(mdp, seed, lam):
    options = SHORT | {"features": random_features(mdp, seed), "lam": lam, "rng": seed}
    options |= {"alpha": rl.decay(0.2, power=0.5, by="step"), "initial": 0.3}
    for backward, forward in [(rl.td_lambda, rl.forward_td_lambda), CONTROL]:
        close(
            on(mdp, backward)(mdp, offline=True, **options).w,
            on(mdp, forward)(mdp, summed=True, **options).w,
        )


def online_lambda_return(episodes, Phi, gamma, lam, alpha, w):
    """The weights after each step, by redoing the episode so far."""
    history = []
    for episode in episodes:
        phi = [Phi[s] if s != "end" else 0 * w for s in episode.states]
        start, values, steps_before = w, [w @ phi[0]], len(history)
        for h in range(1, len(episode) + 1):
            values.append(w @ phi[h])
            w = start
            for t, G in enumerate(rl.lambda_returns(episode.rewards[:h], values, gamma, lam=lam)):
                w = w + alpha(steps_before + t + 1) * (G - w @ phi[t]) * phi[t]
            history.append(w)
    return history


@given(mdp=problems, seed=seeds, lam=lams)
def test_true_online_td_is_the_online_lambda_return_algorithm_after_every_step(mdp, seed, lam):
    episodes = rl.sample_episodes(mdp, rl.uniform_policy(mdp), rng=seed, **SHORT)
    Phi, steps = random_features(mdp, seed), sum(map(len, episodes))
    alpha = rl.decay(0.6, power=0.3, by="step")
    options = {"features": Phi, "lam": lam, "alpha": alpha, "initial": 1, "steps": steps}
    run = rl.true_online_td_lambda(
        mdp, experience=episodes, record_at=range(1, steps + 1), **options
    )
    close(run.history, online_lambda_return(episodes, Phi, mdp.gamma, lam, alpha, np.ones(3)))


@given(mdp=problems, seed=seeds, lam=lams, n=st.integers(1, 5))
def test_truncation_runs_from_n_step_td_to_the_offline_algorithm(mdp, seed, lam, n):
    options = {"experience": finished_episodes(mdp, seed), "alpha": 0.3, "initial": 1}
    truncated = partial(rl.truncated_td_lambda, mdp, **options)
    close(truncated(lam=1, n=n).v, rl.n_step_td(mdp, n=n, **options).v)
    close(truncated(lam=lam, n=10_000).v, rl.forward_td_lambda(mdp, lam=lam, **options).v)


def test_the_forward_targets_by_hand():
    walk, episode = rl.envs.random_walk(gamma=0.9), rl.Episode([3, 4, 5, 6], [1, 2, 3])
    options = {"experience": [episode], "lam": 0.5, "alpha": 1, "initial": [0, 0, 0, 4, 3, 1, 0]}
    close(rl.forward_td_lambda(walk, **options).v[3:6], [4.06, 3.8, 3])
    close(rl.forward_sarsa_lambda(walk, **options).v[3:6], [4.06, 3.8, 3])
    close(rl.truncated_td_lambda(walk, n=2, **options).v[3:6], [3.655, 3.8, 3])


@pytest.mark.parametrize("learner", [rl.td_lambda, rl.sarsa_lambda])
@pytest.mark.parametrize(
    ("trace", "credit"),
    [("accumulating", [1 / 4 + 1 / 16, 1 / 2 + 1 / 8, 1]), ("replacing", [1 / 4, 1 / 2, 1])],
)
def test_credit_fades_and_only_an_accumulating_trace_counts_visits(learner, trace, credit):
    episode = rl.Episode([3, 4, 3, 4, 5, 6], [0, 0, 0, 0, 1])
    run = learner(rl.envs.random_walk(), experience=[episode], lam=0.5, alpha=1, trace=trace)
    close(run.v[3:6], credit)


@every_learner
def test_a_cut_episode_bootstraps_and_passes_no_credit_on(learner):
    cut, fresh = rl.Episode([1, 2, 3], [1, 1], truncated=True), rl.Episode([5, 6], [8])
    options = {"lam": 0.5, "alpha": 1, "initial": [0, 0, 0, 6, 0, 0, 0]}
    run = learner(rl.envs.random_walk(gamma=0.5), experience=[cut, fresh], **options)
    close(run.v[[1, 2, 5]], [2, 4, 8])


@every_learner
def test_a_time_limit_is_not_the_end_but_termination_is(learner):
    run = learner(endless_reward(), episodes=500, max_steps=5, alpha=0.5, rng=0)
    assert run.v == pytest.approx([10]) and run.truncated.all()
    once = rl.MDP.from_transitions([("s", "go", "s", 1, 1, True)], gamma=0.9)
    assert learner(once, episodes=200, alpha=0.5, initial=7, rng=0).v == pytest.approx([1])


@every_learner
@settings(max_examples=10)
@given(mdp=problems, seed=seeds)
def test_one_hot_features_give_the_table(learner, mdp, seed):
    learn = partial(on(mdp, learner), mdp, alpha=0.3, rng=seed, **SHORT)
    shuffled = np.random.default_rng(seed).permutation(np.eye(mdp.n_states))
    close(learn(features=shuffled).values(), learn().values())


@pytest.mark.parametrize(
    ("learner", "options"),
    [(learner, {}) for learner in PREDICTION + CONTROL]
    + [(each, {"trace": "replacing", "offline": True}) for each in (rl.td_lambda, rl.sarsa_lambda)],
)
@settings(max_examples=8)
@given(mdp=problems, seed=seeds)
def test_a_readers_class_and_feature_function_give_the_compiled_run(learner, options, mdp, seed):
    Phi, learn = random_features(mdp, seed), partial(on(mdp, learner), rng=seed, **SHORT, **options)
    fast, plain = learn(mdp, features=Phi), learn(ReadersCopy(mdp), features=lambda s: Phi[s])
    close(fast.w, plain.w)
    assert (fast.returns == plain.returns).all()


@every_learner
def test_real_valued_states_with_tiles_or_a_readers_function(learner):
    car = rl.envs.MountainCar()
    tiles = rl.TileCoding(car.low, car.high, tiles=4, tilings=4)
    options = {"episodes": 2, "max_steps": 40, "rng": 0}
    options |= {"policy": [0.3, 0.2, 0.5]} if learner in PREDICTION else {}
    fast = learner(car, features=tiles, **options)
    close(fast.w, learner(car, features=tiles.__call__, **options).w)
    assert fast.w.min() < 0


def test_waiting_states_keep_their_own_features():
    class Belt:
        n_actions, gamma = 1, 1.0

        def reset(self, rng):
            return [0.0]

        def step(self, s, a, rng):
            return [s[0] + 1], 1.0, s[0] == 5, False

    options = {"features": lambda s: np.arange(6) == s[0], "episodes": 1, "lam": 1, "alpha": 1}
    close(rl.truncated_td_lambda(Belt(), n=3, **options).w, [3, 3, 3, 3, 2, 1])
    close(rl.forward_td_lambda(Belt(), **options).w, [6, 5, 4, 3, 2, 1])
    close(rl.forward_sarsa_lambda(Belt(), **options).w, [6, 5, 4, 3, 2, 1])


@pytest.mark.parametrize("learner", CONTROL)
def test_unavailable_actions_are_never_taken(learner):
    orchard = rl.envs.orchard()  # its copy raises if asked for one
    run = learner(ReadersCopy(orchard), steps=500, max_steps=20, epsilon=1, rng=0)
    assert (np.isfinite(run.q) == orchard.available).all() and run.q[2, 0] > 0


@pytest.mark.parametrize("learner", [rl.td_lambda, rl.sarsa_lambda])
@pytest.mark.parametrize("wrap", [lambda mdp: mdp, ReadersCopy])
def test_a_diverging_run_is_a_quiet_and_finite_result(learner, wrap):
    walk = wrap(rl.envs.random_walk(19, left_reward=-1))
    options = {"lam": 1, "alpha": 1, "episodes": 50, "record_at": range(51), "rng": 0}
    with warnings.catch_warnings(action="error"):
        run = learner(walk, **options)
    assert run.diverged and "diverged" in repr(run) and np.isfinite(run.history).all()
    assert abs(run.history[-1]).max() > 1e9


def test_a_dutch_trace_survives_where_an_accumulating_one_diverges():
    walk = rl.envs.random_walk(19, left_reward=-1)
    run = rl.true_online_td_lambda(walk, lam=1, alpha=1, episodes=50, rng=0)
    assert not run.diverged and abs(run.v).max() == pytest.approx(1)


@every_learner
def test_the_options_are_spelt_out_and_checked(learner):
    assert {"lam", "features", "episodes", "rng"} <= set(inspect.signature(learner).parameters)
    for lam in (-0.1, 1.1, np.nan, "half"):
        with pytest.raises(ValueError, match="lam must be"):
            learner(endless_reward(), episodes=1, lam=lam)


def test_bad_options_of_single_learners():
    with pytest.raises(ValueError, match="trace must be 'accumulating' or 'replacing'"):
        rl.td_lambda(endless_reward(), episodes=1, trace="dutch")
    with pytest.raises(ValueError, match="n must be a whole number"):
        rl.truncated_td_lambda(endless_reward(), episodes=1, n=0)
