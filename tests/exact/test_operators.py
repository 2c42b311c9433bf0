import numpy as np
import pytest
from hypothesis import given

import rlnotes as rl
from tests.models import mdps, seeds


def guess(mdp, rng):
    return rng.normal(scale=5) + rng.normal(size=mdp.n_states)


def assert_below(*vectors):
    assert (np.diff(vectors, axis=0) >= -1e-9).all()


def test_one_sweep_by_hand():
    switch = rl.envs.switch(gamma=0.9)
    np.testing.assert_allclose(rl.optimality_operator(switch, [0, 2]), [0.8, 2.8])
    coin = rl.uniform_policy(switch)
    np.testing.assert_allclose(rl.policy_operator(switch, coin, [0, 2]), [0.4, 2.4])
    np.testing.assert_allclose(rl.span_bounds(switch, [0, 0]), [[0, 2], [18, 20]])
    np.testing.assert_allclose(rl.span_bounds(switch, [0, 2]), [[8, 10], [8, 10]])


@given(mdps())
def test_the_values_are_the_fixed_points(mdp):
    coin = rl.uniform_policy(mdp)
    v_coin, v_star = rl.evaluate_policy(mdp, coin), rl.solve(mdp).v
    np.testing.assert_allclose(rl.policy_operator(mdp, coin, v_coin), v_coin, atol=1e-10)
    np.testing.assert_allclose(rl.optimality_operator(mdp, v_star), v_star, atol=1e-10)


@given(mdps(), seeds)
def test_the_operators_are_monotone_contractions(mdp, seed):
    rng, coin = np.random.default_rng(seed), rl.uniform_policy(mdp)
    u, v = guess(mdp, rng), guess(mdp, rng)
    operators = (
        lambda x: rl.policy_operator(mdp, coin, x),
        lambda x: rl.optimality_operator(mdp, x),
    )
    assert_below(*(operator(u) for operator in operators))
    for operator in operators:
        assert_below(operator(u), operator(np.maximum(u, v)))
        assert rl.max_error(operator(u), operator(v)) <= mdp.gamma * rl.max_error(u, v) + 1e-12


@given(mdps(), seeds)
def test_the_bounds_enclose_the_optimal_and_the_greedy_value(episodic, seed):
    endless = rl.envs.random_mdp(5, 3, gamma=episodic.gamma, rng=seed)
    for mdp in (episodic, endless):
        v = guess(mdp, np.random.default_rng(seed))
        low, high = rl.span_bounds(mdp, v)
        greedy = rl.action_values(mdp, v).argmax(axis=1)
        assert_below(low, rl.evaluate_policy(mdp, greedy), rl.solve(mdp).v, high)


def test_an_ending_without_a_terminal_state_widens_the_bounds():
    rows = [("s", "go", "s", 0.8, 1), ("s", "go", "s", 0.2, 1, True)]
    mdp = rl.MDP.from_transitions(rows, gamma=0.9)
    np.testing.assert_allclose(rl.span_bounds(mdp, [0]), [[1], [10]])


@pytest.mark.parametrize("mdp", [rl.envs.jump_grid(), rl.envs.cleaning_robot(0.1, 0.9)])
def test_value_iteration_stops_as_soon_as_the_bounds_allow(mdp):
    found, v, widths = rl.value_iteration(mdp, tol=1e-4), np.zeros(mdp.n_states), []
    for _ in range(found.iterations):
        low, high = rl.span_bounds(mdp, v)
        widths.append((high - low).max())
        v = rl.optimality_operator(mdp, v)
    assert widths[-1] <= 1e-4 < widths[-2]
    np.testing.assert_allclose(found.v[~mdp.terminal], ((low + high) / 2)[~mdp.terminal])


@pytest.mark.parametrize(
    "operator",
    [rl.optimality_operator, rl.span_bounds, lambda mdp, v: rl.policy_operator(mdp, [0, 1], v)],
)
def test_bad_input_is_refused(operator):
    for v, message in [([0, 0, 0], "shape"), (0, "shape"), ([0, np.nan], "finite")]:
        with pytest.raises(ValueError, match=message):
            operator(rl.envs.switch(), v)
    with pytest.raises(ValueError, match="whole model"):
        operator(np.eye(2), [0, 0])


def test_there_are_no_bounds_without_a_discount():
    with pytest.raises(ValueError, match="gamma = 1"):
        rl.span_bounds(rl.envs.leaky_loop(gamma=1), [0, 0])


def test_bounds_that_overflow_are_refused():
    with pytest.raises(ValueError, match="overflow"):
        rl.span_bounds(rl.envs.switch(gamma=0.9), [1e308, -1e307])


@given(mdps(), seeds)
def test_the_last_change_bounds_the_error_of_sweeps_in_place(mdp, seed):
    order = [mdp.states[s] for s in np.random.default_rng(seed).permutation(mdp.n_states)]
    tables = rl.sweep_value_iteration(mdp, theta=0.01, order=order).history
    error, delta = rl.max_error(tables, rl.solve(mdp).v), abs(np.diff(tables, axis=0)).max(axis=1)
    assert_below(error[1:], mdp.gamma * error[:-1])
    assert_below(error[1:], mdp.gamma / (1 - mdp.gamma) * delta)
