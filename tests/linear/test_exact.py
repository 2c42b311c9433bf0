import numpy as np
import pytest
from hypothesis import given

import rlnotes as rl
from tests.models import mdps, seeds


def random_system(mdp, seed):
    features = np.random.default_rng(seed).normal(size=(mdp.n_states, 2))
    return rl.linear_system(mdp, rl.uniform_policy(mdp), features=features)


def test_the_cycle_by_hand():
    system = rl.linear_system(rl.envs.cycle(), features=[[1], [2]])
    assert (system.A.item(), system.b.item(), system.C.item()) == pytest.approx((0.7, 0.5, 2.5))
    assert (system.w_best.item(), system.w_td.item()) == pytest.approx((56 / 19, 5 / 7))
    skewed = rl.linear_system(rl.envs.cycle(), features=[[1], [2]], mu=[0.9, 0.1])
    assert skewed.A.item() == pytest.approx(-0.5)


def test_episodic_visits_are_not_discounted():
    mu = rl.on_policy_distribution(rl.envs.random_walk(gamma=0.5))
    assert mu == pytest.approx(np.array([0, 1, 2, 3, 2, 1, 0]) / 9)


def test_an_outcome_may_end_an_episode_outside_a_terminal_state():
    rows = [("a", "go", "b", 1, 0), ("b", "go", "b", 0.5, 1), ("b", "go", "b", 0.5, 1, True)]
    system = rl.linear_system(rl.MDP.from_transitions(rows, gamma=1, start="a"))
    assert system.mu == pytest.approx([1 / 3, 2 / 3]) and system.w_td == pytest.approx([2, 2])


def test_only_states_that_can_be_reached_count():
    rows = [("a", "go", "b", 1, 0), ("b", "go", "b", 1, 0), ("c", "go", "c", 1, 0)]
    apart = rl.MDP.from_transitions(rows, gamma=0.9)
    assert rl.on_policy_distribution(apart.replace(start="a")) == pytest.approx([0, 1, 0])
    with pytest.raises(ValueError, match="2 closed sets"):
        rl.on_policy_distribution(apart)


@given(mdps(), seeds)
def test_the_fixed_point_the_projection_and_the_error_bound(mdp, seed):
    x = random_system(mdp, seed)
    close = np.testing.assert_allclose
    close(x.A @ x.w_td, x.b, atol=1e-9)
    close(x.projection @ x.projection, x.projection, atol=1e-8)
    close(x.projection @ x.v, x.Phi @ x.w_best, atol=1e-8)
    close(x.projection @ (x.r + x.gamma * x.P @ x.Phi @ x.w_td), x.Phi @ x.w_td, atol=1e-8)
    least, at_td = x.value_error([x.w_best, x.w_td])
    assert least - 1e-12 <= at_td <= least / (1 - x.gamma**2) + 1e-12


@given(mdps(gammas=(0.5, 1.0)), seeds)
def test_the_key_matrix_is_positive_definite_on_policy(mdp, seed):
    x, live = random_system(mdp, seed), ~mdp.terminal
    key = (x.mu[:, None] * (np.eye(len(live)) - x.gamma * x.P))[np.ix_(live, live)]
    assert np.linalg.eigvalsh(key + key.T).min() > 1e-6


def test_dependent_features_and_odd_units_change_no_value():
    walk = rl.envs.jumping_walk(12, reach=3)
    groups = rl.state_aggregation(walk, 3)
    plain = rl.linear_system(walk, features=groups)
    for features in (np.hstack([groups, groups]), groups * [1e-7, 1, 1e7]):
        other = rl.linear_system(walk, features=features)
        np.testing.assert_allclose(other.Phi @ other.w_td, groups @ plain.w_td, atol=1e-9)


def test_bad_input():
    def skewed(mu, features=((1,), (2,))):
        return rl.linear_system(rl.envs.cycle(), features=features, mu=mu)

    with pytest.raises(ValueError, match="singular"):
        _ = skewed([11 / 15, 4 / 15]).w_td
    with pytest.raises(ValueError, match="sum to"):
        skewed([1, 1])
    with pytest.raises(ValueError, match="0 in every state"):
        skewed([1, 0], [[0], [1]])
    with pytest.raises(ValueError, match="only 5 states"):
        rl.state_aggregation(rl.envs.random_walk(), 6)


def test_a_jump_of_one_is_the_random_walk():
    jumps, steps = rl.envs.jumping_walk(7, reach=1), rl.envs.random_walk(7, left_reward=-1)
    assert jumps.transitions() == steps.transitions() and (jumps.start == steps.start).all()
