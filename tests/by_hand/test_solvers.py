"""The exact solvers, on problems small enough to solve with a pencil."""

from math import exp, inf, log

import numpy as np
import pytest

import rlnotes as rl
from tests.by_hand.script import close, model

# Cashing in pays most at once. The best plan is to go round, for v*(A) = 1 + 0.9 (4 + 0.9 v*(A)).
ROUND = model(
    ("A", "cash", "B", 1, 3, True),
    ("A", "go", "B", 1, 1),
    ("B", "cash", "A", 0.5, 2, True),
    ("B", "cash", "A", 0.5, 8),
    ("B", "go", "A", 1, 4),
    start="A",
)
BEST = [4.6 / 0.19, 4.9 / 0.19]
MIXED = [[0.25, 0.75], [0.5, 0.5]]
# From cashing in everywhere, only B sees a gain at first.
CORRIDOR = model(
    ("A", "cash", "A", 1, 2, True),
    ("A", "go", "B", 1, 0),
    ("B", "cash", "A", 1, 1, True),
    ("B", "go", "A", 1, 10, True),
)
# With no end: A pays 1 and stays, and B pays 3 and stays.
APART = model(("A", "go", "A", 1, 1), ("B", "go", "B", 1, 3), gamma=0.75)


def test_one_backup():
    q = [[3, 1 + 0.9 * 20], [5 + 0.45 * 10, 4 + 0.9 * 10]]
    assert rl.action_values(ROUND, [10, 20]) == close(q)
    assert rl.optimality_operator(ROUND, [10, 20]) == close([19, 13])
    assert rl.policy_operator(ROUND, MIXED, [10, 20]) == close([0.75 + 0.75 * 19, (9.5 + 13) / 2])


def test_a_backup_passes_over_an_unavailable_action():
    mdp = model(("A", "left", "B", 1, -1), ("B", "right", "A", 1, -2))
    assert rl.action_values(mdp, [10, 20]) == close([[17, -inf], [-inf, 7]])
    assert rl.policy_operator(mdp, [0, 1], [10, 20]) == close([17, 7])


def test_a_policys_values_solve_its_equations():
    a, b = rl.evaluate_policy(ROUND, MIXED)
    assert [a, b] == close([1.5 + 0.675 * b, 4.5 + 0.675 * a])


@pytest.mark.parametrize("solver", [rl.solve, rl.policy_iteration, rl.value_iteration])
def test_the_best_plan(solver):
    best = solver(ROUND)
    assert best.v == close(BEST, within=1e-7) and best.policy.tolist() == [1, 1]


def test_policy_iteration_changes_only_what_it_can_improve():
    assert rl.policy_iteration(CORRIDOR, initial=[0, 0]).iterations == 3
    tied = model(("A", "left", "A", 1, 1), ("A", "right", "A", 1, 1))
    assert rl.policy_iteration(tied, initial=[1]).policy.tolist() == [1]


def test_span_bounds():
    """A sweep from 0 changes the values by 1 and 3, and the horizon γ / (1 − γ) is 3."""
    assert np.array(rl.span_bounds(APART, [0, 0])) == close([[1 + 3, 3 + 3], [1 + 9, 3 + 9]])
    assert np.array(rl.span_bounds(APART, [8, 20])) == close([[7 - 6, 18 - 6], [7 - 3, 18 - 3]])


def test_span_bounds_allow_for_an_end():
    assert np.array(rl.span_bounds(ROUND, [0, 0])) == close([[3, 5], [3 + 9 * 5, 5 + 9 * 5]])
    assert np.array(rl.span_bounds(ROUND, [100, 100])) == close([[91 - 81, 94 - 81], [91, 94]])


def test_value_iteration_stops_in_the_middle_of_its_bounds():
    """The bounds are 6, 4.5 and 3.375 apart after one, two and three sweeps."""
    run = rl.value_iteration(APART, tol=4.6)
    assert run.iterations == 2
    assert run.v == close(np.array([1.75, 5.25]) + 3 * (0.75 + 2.25) / 2)


@pytest.mark.parametrize("reward", [1, -1])
def test_value_iteration_allows_for_an_end(reward):
    """The rest of the return lies between 0 and 3 rewards. The action that ends has no rest."""
    rows = ("A", "go", "A", 1, reward), ("A", "stop", "A", 1, -9, True)
    run = rl.value_iteration(model(*rows, gamma=0.75), tol=3.1)
    assert run.iterations == 1 and run.q == close([[2.5 * reward, -9]])


def test_value_iteration_calls_an_action_optimal_if_it_cannot_rule_it_out():
    rows = [
        ("A", action, "A", 1, reward, True)
        for action, reward in zip("xyz", [-2.1, -1.9, 1], strict=True)
    ]
    run = rl.value_iteration(model(*rows, gamma=0.75), tol=3.1)
    assert run.optimal.tolist() == [[False, True, True]] and run.policy.tolist() == [2]


def test_soft_values_solve_their_equations():
    soft = rl.soft_value_iteration(ROUND, tau=2, tol=1e-11)
    a, b = soft.v
    q = np.array([[3, 1 + 0.9 * b], [5 + 0.45 * a, 4 + 0.9 * a]])
    assert soft.q == close(q) and soft.v == close(2 * np.log(np.exp(q / 2).sum(axis=1)))
    assert soft.policy == close(np.exp((q - soft.v[:, None]) / 2))


def test_an_end_earns_no_entropy():
    mdp = model(("A", "left", "end", 1, 1), ("A", "right", "end", 1, 3), terminal=["end"])
    assert rl.soft_value_iteration(mdp, tau=2).v == close([2 * log(exp(1 / 2) + exp(3 / 2)), 0])


def test_soft_value_iteration_stops_when_the_rest_is_within_the_tolerance():
    """B changes by 3 and then by 2.25, and the rest is at most three times that."""
    runs = [rl.soft_value_iteration(APART, tau=1, tol=tol) for tol in (9, 8.9)]
    assert [run.iterations for run in runs] == [1, 2] and runs[1].v == close([1.75, 5.25])


def test_sweeps_use_each_new_value_at_once():
    evaluation = rl.sweep_evaluation(ROUND, MIXED, theta=4)
    b = 4.5 + 0.675 * 1.5
    a = 1.5 + 0.675 * b  # a change of 3.7
    assert evaluation.history == close([[0, 0], [1.5, b], [a, 4.5 + 0.675 * a]])
    best = rl.sweep_value_iteration(ROUND, theta=4.1)
    assert best.history == close([[0, 0], [3, 6.7], [7.03, 4 + 0.9 * 7.03]])


@pytest.mark.parametrize("sweeper", [rl.sweep_evaluation, rl.sweep_value_iteration])
def test_sweeps_stop_when_every_change_is_below_theta(sweeper):
    """The changes in A are −1, −1/2, −1/4 and so on, and B does not change."""
    mdp = model(("A", "go", "A", 1, -1), ("B", "go", "A", 1, 0, True), gamma=0.5)
    assert sweeper(mdp, theta=0.25).v == close([-15 / 8, 0])


def test_policy_iteration_by_sweeps():
    run = rl.sweep_policy_iteration(CORRIDOR, [0, 0])
    assert run.policies.argmax(axis=2).tolist() == [[0, 0], [0, 1], [1, 1]]
    assert run.v == close([9, 10])


def test_the_chain_of_a_policy_has_a_state_for_having_ended():
    P, r = rl.induced_chain(ROUND, MIXED)
    assert close([[0, 0.75, 0.25], [0.75, 0, 0.25], [0, 0, 1]]) == P and r == close([1.5, 4.5, 0])


def test_stationary_distributions():
    """The first state is left for good, the second is never left, and three go round."""
    P = np.zeros((5, 5))
    P[0, 1:3], P[1, 1], P[2:, 2:] = 0.5, 1, [[0.5, 0.25, 0.25], [0.25, 0, 0.75], [0.5, 0.5, 0]]
    assert rl.stationary_distributions(P) == close(
        [[0, 1, 0, 0, 0], np.array([0, 0, 10, 6, 7]) / 23]
    )


def test_a_long_ring_spends_time_where_it_is_slow():
    """State k is left with the chance 1 / k, for the next one round."""
    k = np.arange(1, 71)
    for direction in 1, -1:
        P = np.diag(1 - 1 / k) + np.roll(np.diag(1 / k), direction, axis=1)
        assert rl.stationary_distributions(P) == close([k / k.sum()])


def test_the_categorical_projection_keeps_the_mean_between_the_ends():
    def project(x):
        return rl.categorical_projection([x], [1], [2, 6, 10, 14])

    assert project(7) == close([0, 0.75, 0.25, 0]) and project(13) == close([0, 0, 0.25, 0.75])
    assert project(-9) == close([1, 0, 0, 0]) and project(99) == close([0, 0, 0, 1])


def test_the_categorical_operator():
    """From B, the return of 0 in A becomes 2, 8 or 4, and that of 10 becomes 2, 17 or 13."""
    operator = rl.categorical_operator(ROUND, MIXED, atoms=[0, 10, 20])
    a = 0.25 * np.array([0.7, 0.3, 0]) + 0.75 * np.array([0, 0.1, 0.9])
    from_0 = np.array([0.25, 0.25, 0.5]) @ [[0.8, 0.2, 0], [0.2, 0.8, 0], [0.6, 0.4, 0]]
    from_10 = np.array([0.25, 0.25, 0.5]) @ [[0.8, 0.2, 0], [0, 0.3, 0.7], [0, 0.7, 0.3]]
    assert operator([[0.4, 0.6, 0], [0, 0, 1]]) == close([a, 0.4 * from_0 + 0.6 * from_10])


def test_a_belief_moves_and_is_then_weighed_by_what_is_seen():
    mdp = model(("A", "go", "A", 0.25, 0), ("A", "go", "B", 0.75, 0), ("B", "go", "A", 1, 0))
    sensor = {"A": {"red": 0.2, "blue": 0.8}, "B": {"red": 0.6, "blue": 0.4}}
    beliefs = rl.filter_beliefs(mdp, sensor, [("go", "red")], prior=[0.8, 0.2])
    assert beliefs[1] == close(np.array([0.4 * 0.2, 0.6 * 0.6]) / 0.44)
