import numpy as np
import pytest
from hypothesis import given, settings

import rlnotes as rl
from rlnotes.linear.lstd import LARGEST_GAIN, matrix_gain
from tests.models import ReadersCopy, endless_reward, mdps, seeds


def textbook_zap(mdp, episodes, phi, lam, rho):
    """The recursion as it is written down, with the matrix itself and a dense solve."""
    live = phi[mdp.available & ~mdp.terminal[:, None]]
    w, A, n = np.zeros(phi.shape[2]), -live.T @ live / len(live), 0
    for episode in episodes:
        z = 0
        for t, r in enumerate(episode.rewards):
            s, s_next = map(mdp.states.index, episode.states[t : t + 2])
            here, n = phi[s, mdp.actions.index(episode.actions[t])], n + 1
            best = np.where(mdp.available[s_next], phi[s_next] @ w, -np.inf).argmax()
            slope = mdp.gamma * phi[s_next, best] * ~mdp.terminal[s_next] - here
            z = lam * mdp.gamma * z + here
            A = A + (np.outer(z, slope) - A) / (n + 1) ** rho
            w = w - np.linalg.solve(A, z) * (r + slope @ w) / (n + 1)
    return w


@pytest.mark.parametrize(("lam", "rho"), [(0, 0.85), (0.6, 0.7), (1, 1)])
@pytest.mark.parametrize("mdp", [rl.envs.orchard(), rl.envs.cleaning_robot(rho=0.4)])
def test_it_is_the_textbook_recursion(mdp, lam, rho):
    phi = np.random.default_rng(0).normal(size=(*mdp.shape, 3))
    episodes = rl.sample_episodes(mdp, rl.uniform_policy(mdp), episodes=20, max_steps=15, rng=0)
    run = rl.zap_q_learning(mdp, features=phi, lam=lam, rho=rho, experience=episodes)
    np.testing.assert_allclose(run.w, textbook_zap(mdp, episodes, phi, lam, rho), rtol=1e-7)


def test_the_first_step_by_hand():
    # With α = β = 1/2, Â is the mean of −1 and γ − 1, which is −3/4.
    run = rl.zap_q_learning(endless_reward(gamma=0.5), steps=1, rho=1)
    assert run.w == pytest.approx([2 / 3])


@pytest.mark.parametrize("lam", [0, 0.5])
def test_it_finds_the_optimal_values(lam):
    run = rl.zap_q_learning(rl.envs.switch(), steps=100_000, epsilon=1, lam=lam, rng=0)
    np.testing.assert_allclose(run.q, [[7.2, 8], [9.2, 10]], atol=0.05)


def test_one_constant_feature_finds_the_mean_reward_over_one_minus_gamma():
    options = {"features": np.ones((2, 2, 1)), "steps": 20_000, "epsilon": 1}
    runs = rl.repeat(rl.zap_q_learning, rl.envs.switch(), runs=30, rng=0, **options)
    assert rl.agrees(runs.q, 5) and rl.agrees(runs.w, 5) and runs.q.std() < 0.2


def test_the_covariance_is_within_a_quarter_of_the_optimum():
    # With 1,500 runs the ratio's standard error is under 0.04.
    ring, n = rl.envs.ring(gamma=0.8), 10_000
    behaviour = rl.uniform_policy(ring)
    runs = rl.repeat(rl.zap_q_learning, ring, runs=1500, rng=0, steps=n, behaviour=behaviour)
    optimum = np.trace(rl.linearise(ring).optimal_covariance)
    assert n * runs.q.var(axis=0, ddof=1).sum() == pytest.approx(optimum, rel=0.25)
    squared_error = ((runs.q - rl.solve(ring).q) ** 2).mean(axis=0).sum()
    assert n * squared_error == pytest.approx(optimum, rel=0.25)


@pytest.mark.parametrize("features", ["mixed", "badly scaled", "dependent", "both", "repeated"])
def test_only_the_span_of_the_features_matters(features):
    ring, rng = rl.envs.ring(), np.random.default_rng(0)
    uneven = np.random.default_rng(1).normal(size=(12, 15)) * np.geomspace(1e-8, 1e8, 15)
    phi = {
        "mixed": rng.normal(size=(12, 12)),
        "badly scaled": np.diag(np.geomspace(1e-9, 1e9, 12)),
        "dependent": np.c_[rng.normal(size=(12, 15)), np.zeros(12)],
        "both": uneven,
        "repeated": uneven[:, [*range(11), 14, 14]],
    }[features].reshape(6, 2, -1)
    # Distinct first values leave no tie for rounding to break.
    options = {"steps": 500, "lam": 0.3, "initial": rng.normal(size=(6, 2)), "rng": 0}
    run = rl.zap_q_learning(ring, features=phi, **options)
    np.testing.assert_allclose(run.q, rl.zap_q_learning(ring, **options).q, atol=1e-7)
    np.testing.assert_allclose(phi @ run.w, run.q, atol=1e-7)


@settings(max_examples=10)
@given(mdp=mdps(), seed=seeds)
def test_a_readers_class_gives_the_same_run_with_features(mdp, seed):
    phi = np.random.default_rng(seed).normal(size=(*mdp.shape, 2))
    phi[~mdp.available | mdp.terminal[:, None]] = np.nan  # never read
    options = {"features": phi, "lam": 0.5, "episodes": 5, "max_steps": 6, "rng": seed}
    fast, plain = (rl.zap_q_learning(env, **options) for env in (mdp, ReadersCopy(mdp)))
    np.testing.assert_allclose(fast.q, plain.q, atol=1e-12)
    assert (fast.q[mdp.terminal] == 0).all() and (np.isfinite(fast.q) == mdp.available).all()


@pytest.mark.parametrize("rotated", [False, True])
def test_a_pair_that_is_never_tried_does_no_harm(rotated):
    # Unchecked, its gain would reach exp(2√n), far beyond floating point.
    phi = np.random.default_rng(0).normal(size=(1, 2, 2)) if rotated else None
    options = {"behaviour": {"s": "work"}, "steps": 200_000, "rho": 0.5, "features": phi}
    run = rl.zap_q_learning(rl.envs.loop(), initial=-1, **options)
    rest, work = run.q[0]
    assert work == pytest.approx(10, abs=0.01)
    # The data say nothing about resting. Shared features may move its value, but a table may not.
    assert abs(rest) < 10 if rotated else rest == -1


def test_a_pair_that_is_tried_after_a_long_neglect_is_learned():
    work = rl.Episode("s" * 5001, [1] * 5000, ["work"] * 5000, truncated=True)
    both = rl.Episode("s" * 20_001, [0, 1] * 10_000, ["rest", "work"] * 10_000, truncated=True)
    run = rl.zap_q_learning(rl.envs.loop(gamma=0.5), experience=[work, both], rho=0.5)
    np.testing.assert_allclose(run.q, [[0.8, 2]], atol=0.1)  # q* = 1, and a fifth of 0 remains


def test_the_gain_stays_bounded():
    gain, first = matrix_gain(2, scale=1.0), np.array([1.0, 0.0])
    for _ in range(200):
        gain.average_in(first, -first, 0.3)
    assert gain.G[0, 0] == pytest.approx(1) and 0 < gain.G[1, 1] <= LARGEST_GAIN


def test_a_sample_that_would_make_the_matrix_singular_is_left_out():
    gain = matrix_gain(1, scale=1.0)
    gain.average_in(np.ones(1), np.ones(1), 0.5)  # the mean of −1 and 1
    assert gain.G.tolist() == [[1]]


def test_no_discount_is_fine_if_every_policy_ends():
    walk = rl.envs.random_walk()
    runs = rl.repeat(rl.zap_q_learning, walk, runs=20, rng=0, steps=50_000)
    assert rl.max_error(runs.v.mean(axis=0), rl.evaluate_policy(walk)) < 0.02


@pytest.mark.parametrize("env", [rl.envs.cliff_walking(), ReadersCopy(rl.envs.casino())])
def test_no_discount_is_refused_if_a_policy_might_not_end(env):
    with pytest.raises(ValueError, match="gamma below 1"):
        rl.zap_q_learning(env, steps=10)


def test_overflow_is_reported():
    rich = rl.MDP.from_transitions([("s", "go", "s", 1, 1e308)], gamma=0.9)
    with pytest.raises(ValueError, match="overflowed"):
        rl.zap_q_learning(rich, steps=100)


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"lam": 1.5}, "lam must be between"),
        ({"rho": 0.2}, "rho must be between"),
        ({"features": np.eye(4)}, r"or \(2, 2, d\)"),
        ({"features": np.zeros((2, 2, 3))}, "must not be 0"),
        ({"features": np.zeros((2, 2, 0))}, "must not be 0"),
        ({"features": np.full((2, 2, 1), np.nan)}, "must be finite"),
        ({"features": np.ones((2, 2, 2001))}, "limit is 2,000"),
    ],
)
def test_bad_options(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.zap_q_learning(rl.envs.switch(), steps=5, **options)


def test_unavailable_pairs_take_no_room_in_the_basis():
    # A basis with a column for every pair would have 64 million entries.
    rows = [(s, f"leave {s}", (s + 1) % 400, 1, 1.0) for s in range(400)]
    run = rl.zap_q_learning(rl.MDP.from_transitions(rows, gamma=0.5), steps=2, initial=2)
    np.testing.assert_allclose(run.v, 2)


def test_an_action_mask_does_not_bring_back_what_the_behaviour_never_takes():
    mdp = rl.MDP.from_transitions([("s", a, "s", 1, -1.0) for a in "xy"], gamma=0.5)
    masked = rl.envs.GymnasiumEnv(mdp.to_gymnasium(max_steps=9), gamma=0.5)
    run = rl.zap_q_learning(masked, behaviour=[[1.0, 0.0]], steps=300, rng=0)
    assert run.v[0] == pytest.approx(-2, abs=0.05)  # and not −1, by way of y's first value


def test_a_table_that_is_too_large_is_refused():
    with pytest.raises(ValueError, match="weights is 2,002"):
        rl.zap_q_learning(rl.envs.ring(1001), steps=5)
