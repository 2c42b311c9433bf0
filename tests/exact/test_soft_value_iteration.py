import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import entr

import rlnotes as rl

problems = st.builds(
    rl.envs.random_mdp,
    st.integers(1, 6),
    st.integers(1, 4),
    gamma=st.sampled_from([0, 0.5, 0.8]),
    rng=st.integers(0, 1000),
)
temperatures = st.sampled_from([0.01, 0.3, 5])


def soft_value(mdp, policy, tau):
    P = np.einsum("sa,sat->st", policy, mdp.P.toarray().reshape(*mdp.shape, -1))
    r = (policy * mdp.R + tau * entr(policy)).sum(axis=1)
    return np.linalg.solve(np.eye(mdp.n_states) - mdp.gamma * P, r)


def test_one_state_by_hand():
    soft = rl.soft_value_iteration(rl.envs.loop(gamma=0.9), tau=1)
    assert soft.v == pytest.approx([10 * np.log(1 + np.e)], abs=1e-8)
    assert soft.policy[0] == pytest.approx(np.array([1, np.e]) / (1 + np.e))
    assert "π(work | ·)" in repr(soft)


@given(problems, temperatures)
def test_the_policy_earns_the_soft_value_and_a_random_rival_no_more(mdp, tau):
    soft = rl.soft_value_iteration(mdp, tau=tau)
    assert soft_value(mdp, soft.policy, tau) == pytest.approx(soft.v, abs=1e-7)
    rival = np.random.default_rng(0).dirichlet(np.ones(mdp.n_actions), mdp.n_states)
    assert (soft_value(mdp, rival, tau) <= soft.v + 1e-7).all()


@given(problems, temperatures)
def test_the_bounds_on_the_soft_value_and_on_the_loss(mdp, tau):
    soft, best = rl.soft_value_iteration(mdp, tau=tau), rl.solve(mdp).v
    bound = tau * np.log(mdp.n_actions) / (1 - mdp.gamma)
    assert (best - 1e-7 <= soft.v).all()
    assert (soft.v <= rl.evaluate_policy(mdp, soft.policy) + bound + 1e-7).all()


def test_a_loop_that_pays_nothing_attains_the_bound_unless_it_is_terminal():
    rows = [("s", a, "s", 1, 0) for a in "abc"] + [("t", "a", "s", 1, 0)]
    endless = rl.MDP.from_transitions(rows, gamma=0.5)
    assert rl.soft_value_iteration(endless, tau=1).v == pytest.approx(np.log(3) * np.array([2, 1]))
    ending = rl.MDP.from_transitions(rows, gamma=0.5, terminal=["s"])
    assert rl.soft_value_iteration(ending, tau=1).v.tolist() == [0, 0]


def test_no_bonus_follows_an_outcome_that_terminates():
    once = rl.MDP.from_transitions([("s", a, "s", 1, 1, True) for a in "ab"], gamma=0.9)
    assert rl.soft_value_iteration(once, tau=1).v == pytest.approx([1 + np.log(2)])


def test_a_cold_policy_is_optimal_and_avoids_unavailable_actions():
    rows = [("s", "rest", "s", 1, 0), ("s", "go", "t", 1, -1), ("t", "work", "t", 1, 1)]
    mdp = rl.MDP.from_transitions(rows, gamma=0.9)
    soft = rl.soft_value_iteration(mdp, tau=1e-12)
    assert not mdp.available.all() and (soft.policy[~mdp.available] == 0).all()
    assert soft.v == pytest.approx(rl.solve(mdp).v, abs=1e-7)


def test_huge_values_stop_at_their_rounding_error():
    soft = rl.soft_value_iteration(rl.envs.loop(gamma=0.9), tau=1e15)
    assert soft.v == pytest.approx([1e16 * np.log(2)])


@pytest.mark.parametrize(
    ("gamma", "settings", "complaint"),
    [
        (0.9, {"tau": 0}, "tau must be positive"),
        (0.9, {"tau": 1, "tol": np.nan}, "tol must be a finite"),
        (0.9, {"tau": 1, "max_sweeps": 3}, "after 3 sweeps"),
        (0.9, {"tau": 1e308}, "overflow"),
        (1, {"tau": 1}, "gamma = 1"),
    ],
)
def test_bad_input(gamma, settings, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.soft_value_iteration(rl.envs.cliff_walking(gamma), **settings)
