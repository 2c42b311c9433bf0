import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rlnotes as rl
from tests.models import ReadersCopy, mdps, seeds

SHORT = {"episodes": 6, "max_steps": 7, "alpha": rl.decay(0.8, power=0.6), "initial": 0.5}
MOSTLY_WORK = {"s": {"rest": 0.2, "work": 0.8}}


@given(mdp=mdps(), seed=seeds)
def test_one_step_is_td0_and_sarsa(mdp, seed):
    policy = rl.uniform_policy(mdp)
    one_step = rl.n_step_td(mdp, policy, n=1, rng=seed, **SHORT)
    np.testing.assert_allclose(one_step.v, rl.td0(mdp, policy, rng=seed, **SHORT).v, atol=1e-12)
    one_step = rl.n_step_sarsa(mdp, n=1, rng=seed, **SHORT)
    np.testing.assert_allclose(one_step.q, rl.sarsa(mdp, rng=seed, **SHORT).q, atol=1e-12)


@given(mdp=mdps(gammas=(0.5, 1.0)), seed=seeds)
def test_long_returns_are_every_visit_monte_carlo(mdp, seed):
    episodes = rl.sample_episodes(mdp, rl.uniform_policy(mdp), episodes=5, rng=seed)
    common = {"experience": episodes, "alpha": rl.decay(), "initial": 3}
    v = rl.mc_prediction(mdp, visits="every", **common).v
    np.testing.assert_allclose(rl.n_step_td(mdp, n=10_000, **common).v, v, atol=1e-12)
    q = rl.mc_control(mdp, visits="every", **common).q
    np.testing.assert_allclose(rl.n_step_sarsa(mdp, n=10_000, **common).q, q, atol=1e-12)


@given(seed=seeds, n=st.integers(1, 6), cut=st.booleans())
def test_each_state_gets_its_own_n_step_return(seed, n, cut):
    rng = np.random.default_rng(seed)
    rewards, initial = rng.normal(size=4), rng.normal(size=7)
    episode = rl.Episode([1, 2, 3, 4, 5], rewards, truncated=cut)
    expected = rl.n_step_returns(rewards, [*initial[1:5], cut * initial[5]], 0.9, n=n)
    walk, common = rl.envs.random_walk(gamma=0.9), {"experience": [episode], "n": n, "alpha": 1}
    assert rl.n_step_td(walk, initial=initial, **common).v[1:5] == pytest.approx(expected)
    assert rl.n_step_sarsa(walk, initial=initial[:, None], **common).v[1:5] == pytest.approx(
        expected
    )


def test_a_state_is_updated_as_soon_as_its_rewards_are_in():
    episode = rl.Episode([1, 2, 3, 4, 5, 6], [1] * 5)
    run = rl.n_step_td(
        rl.envs.random_walk(), experience=[episode], n=3, steps=5, record_at=range(6)
    )
    assert np.count_nonzero(run.history, axis=1).tolist() == [0, 0, 0, 1, 2, 5]


@pytest.mark.parametrize("n", [1, 2, 3, 4])
def test_the_mean_off_policy_update_vanishes_at_the_targets_values(n):
    rows = [(s, a, s + 1, 1, (s + 1) * a) for s in range(4) for a in (0, 1)]
    line = rl.MDP.from_transitions(rows, gamma=0.9, start=0, terminal=[4])
    b, pi = np.tile([0.6, 0.4], (5, 1)), np.tile([0.1, 0.9], (5, 1))
    q_pi = rl.action_values(line, rl.evaluate_policy(line, pi))

    def mean_update(target):
        total = 0
        for actions in itertools.product((0, 1), repeat=4):
            episode = rl.Episode(range(5), np.arange(1, 5) * actions, actions)
            settings = {"n": n, "behaviour": b, "target": target, "initial": q_pi}
            run = rl.n_step_sarsa(line, experience=[episode], **settings)
            total += b[0, actions].prod() * (run.q - q_pi)
        return abs(total).max()

    assert mean_update(pi) < 1e-12 and mean_update(None) > 0.01


def test_the_first_action_has_no_ratio_and_the_last_one_has():
    rows = [(s, a, s + 1, 1, 1) for s in range(2) for a in (0, 1)]
    line = rl.MDP.from_transitions(rows, gamma=1, start=0, terminal=[2])
    policies = {"behaviour": rl.uniform_policy(line), "target": np.tile([0.8, 0.2], (3, 1))}
    episode = rl.Episode([0, 1, 2], [1, 1], [0, 1])
    run = rl.n_step_sarsa(line, n=1, experience=[episode], alpha=0.5, **policies)
    assert run.q[:2].tolist() == [[pytest.approx(0.5 * 0.4), None], [None, 0.5]]


def test_off_policy_learning_finds_the_targets_values_through_time_limits():
    loop = rl.envs.loop()
    options = {"n": 3, "steps": 50_000, "max_steps": 5, "alpha": 0.005}
    options["behaviour"] = rl.uniform_policy(loop)
    runs = rl.repeat(rl.n_step_sarsa, loop, target=MOSTLY_WORK, runs=20, rng=0, **options)
    assert rl.agrees(runs.q[:, 0], [7.2, 8.2])
    greedy = rl.n_step_sarsa(loop, target="greedy", rng=0, **options)
    assert greedy.q[0] == pytest.approx([9, 10])


@settings(max_examples=10)
@given(mdp=mdps(), seed=seeds)
def test_off_policy_runs_are_the_same_compiled_and_plain(mdp, seed):
    options = SHORT | {"n": 2, "target": "greedy", "epsilon": 0.5, "rng": seed}
    fast, plain = (rl.n_step_sarsa(env, **options).q for env in (mdp, ReadersCopy(mdp)))
    np.testing.assert_allclose(fast, plain, atol=1e-12)
    assert (np.isfinite(fast) == mdp.available).all()


@pytest.mark.parametrize("wrap", [lambda mdp: mdp, ReadersCopy])
def test_ratios_that_blow_the_table_up_are_named(wrap):
    policies = {"behaviour": {"s": {"rest": 0.9, "work": 0.1}}, "target": {"s": "work"}}
    with pytest.raises(ValueError, match="importance ratios multiply the step size"):
        rl.n_step_sarsa(
            wrap(rl.envs.loop(gamma=0.1)), n=1, steps=200_000, alpha=1, rng=0, **policies
        )


def test_the_behaviour_must_be_known_and_cover_the_target():
    loop = rl.envs.loop()
    idle = {"steps": 5, "behaviour": {"s": "rest"}, "target": MOSTLY_WORK}
    with pytest.raises(ValueError, match="does not cover"):
        rl.n_step_sarsa(loop, **idle)
    assert rl.n_step_sarsa(loop, check_coverage=False, **idle).q.tolist() == [[0, None]]
    with pytest.raises(ValueError, match="needs behaviour="):
        rl.n_step_sarsa(loop, target="greedy", experience=[rl.Episode("ss", [1], ["work"])])


@pytest.mark.parametrize("learner", [rl.n_step_td, rl.n_step_sarsa])
@pytest.mark.parametrize(("n", "complaint"), [(0, "whole"), (1.5, "whole"), (10**6, "limit")])
def test_bad_n(learner, n, complaint):
    with pytest.raises(ValueError, match=complaint):
        learner(rl.envs.random_walk(), episodes=1, n=n)
