"""The matrices behind learning with features, on a ring of three states. γ is 0.9."""

import numpy as np
import pytest

import rlnotes as rl
from tests.by_hand.script import close, model

RING = model(
    ("A", "left", "B", 1, 1),
    ("A", "right", "end", 1, 5),
    ("B", "left", "C", 1, 2),
    ("B", "right", "end", 1, 0),
    ("C", "left", "A", 0.5, 3),
    ("C", "left", "B", 0.5, 7, True),
    ("C", "right", "end", 1, 1),
    states=["A", "B", "C", "end"],
    terminal=["end"],
    start="A",
)
# The target always goes left. The behaviour tosses a coin, so it gets half as far each time.
P, R, MU = (
    np.array([[0, 1, 0], [0, 0, 1], [0.5, 0, 0]]),
    np.array([1, 2, 5]),
    np.array([4, 2, 1]) / 7,
)
PHI, D = np.array([[1, 2], [3, 0], [-1, 4]]), np.diag(MU)
A, B, C = PHI.T @ D @ (PHI - 0.9 * P @ PHI), PHI.T @ D @ R, PHI.T @ D @ PHI
V = np.linalg.solve(np.eye(3) - 0.9 * P, R)
W = [5, 7]  # so the values are 19, 15 and 23
ERRORS = np.array([1 + 0.9 * 15 - 19, 2 + 0.9 * 23 - 15, 5 + 0.45 * 19 - 23])


@pytest.fixture
def system():
    return rl.off_policy_system(RING, [0, 0, 0, 0], features=[*PHI, [0, 0]])


def test_the_share_of_time_in_each_state():
    assert rl.on_policy_distribution(RING, rl.uniform_policy(RING)) == close([*MU, 0])


def test_episodes_start_again_and_a_state_that_is_never_reached_has_no_share():
    rows = [("far", "go", "far", 1, 1), ("A", "go", "B", 1, 0), ("B", "go", "far", 1, 0, True)]
    mdp = model(*rows, ("C", "go", "B", 1, 0), start={"A": 0.25, "C": 0.75})
    assert rl.on_policy_distribution(mdp) == close([0, 1 / 8, 1 / 2, 3 / 8])


def test_the_td_system(system):
    assert close(A) == system.A and system.b == close(B) and close(C) == system.C
    assert A @ system.w_td == close(B)


def test_the_best_fit(system):
    assert system.projection[:3, :3] == close(PHI @ np.linalg.inv(C) @ PHI.T @ D)
    assert C @ system.w_best == close(PHI.T @ D @ V)
    assert system.value_error([W, [0, 0]]) == close([([19, 15, 23] - V) ** 2, V**2] @ MU)


def test_the_bellman_error(system):
    assert system.bellman_error([W, [0, 0]]) == close([ERRORS**2, R**2] @ MU)
    drops = PHI - 0.9 * P @ PHI
    assert drops.T @ D @ (R - drops @ system.w_bellman) == close([0, 0])


def test_the_projected_error(system):
    h = np.linalg.solve(C, PHI.T @ D @ ERRORS)
    assert system.auxiliary(W) == close(h)
    assert system.projected_error([W, system.w_td]) == close([h @ C @ h, 0])
    assert system.projected_gradient(W) == close(-2 * A.T @ h)


def test_the_td_error_squares_each_outcome(system):
    chances, rewards = np.array([4, 2, 0.5, 0.5]) / 7, np.array([1, 2, 3, 7])
    drops = np.array([[1, -0.9, 0], [0, 1, -0.9], [-0.9, 0, 1], [0, 0, 1]]) @ PHI
    assert system.td_error([[W, [0, 0]]]) == close(
        [[(rewards - drops @ W) ** 2, rewards**2] @ chances]
    )
    assert chances * (rewards - drops @ system.w_td_error) @ drops == close([0, 0])


@pytest.mark.parametrize("beta", [None, 0.3])
def test_the_mean_recursions(system, beta):
    moves = {
        "gtd2": lambda w, h: A.T @ h,
        "tdc": lambda w, h: B - A @ w - (C - A.T) @ h,
        "td": lambda w, h: B - A @ w,
    }
    for method, move in moves.items():
        w, h, path = np.array(W), np.zeros(2), []
        for _ in range(4):
            path.append(w)
            w, h = w + 0.1 * move(w, h), h + (beta or 0.1) * (B - A @ w - C @ h)
        recursion = rl.mean_recursion(
            system, method, alpha=0.1, beta=None if method == "td" else beta
        )
        assert recursion.weights([0, 1, 3], W) == close([path[0], path[1], path[3]])


def test_a_recursion_is_stable_while_every_factor_is_below_one():
    """A is diag(9/4, 4), so α × 4 must be below 2."""
    mdp = model(("A", "go", "A", 1, 1), ("B", "go", "B", 1, 1), gamma=0.5)
    system = rl.linear_system(mdp, features=[[3, 0], [0, 4]], mu=[0.5, 0.5])
    assert [rl.mean_recursion(system, alpha=alpha).stable for alpha in (0.49, 0.5)] == [True, False]


def test_a_recursion_that_spirals():
    """With A = 1, C = 2 and β = α / 2, GTD2's roots are (1 ± i) / 2, so α must be below 2."""
    mdp = model(("A", "go", "A", 1, 0), ("B", "go", "B", 1, 1), gamma=0.5)
    system = rl.linear_system(mdp, features=2 * np.eye(2), mu=[0.5, 0.5])
    runs = [rl.mean_recursion(system, "gtd2", alpha=alpha, beta=alpha / 2) for alpha in (1.9, 2.1)]
    assert [run.stable for run in runs] == [True, False]


CHOICE = model(
    ("A", "left", "B", 1, 1),
    ("A", "right", "end", 1, 0),
    ("B", "left", "A", 0.5, 0),
    ("B", "left", "B", 0.5, 16, True),
    states=["end", "A", "B"],
    terminal=["end"],
    start="A",
    gamma=0.5,
)


def test_q_learning_near_its_answer():
    """v* is 40/7 in A and 66/7 in B, so the TD error from B is ±46/7."""
    linear = rl.linearise(CHOICE)
    next_greedy_pair = np.array([[0, 0, 1], [0, 0, 0], [0.5, 0, 0]])
    assert linear.mu == close([1 / 3] * 3)
    assert close((0.5 * next_greedy_pair - np.eye(3)) / 3) == linear.A
    assert linear.Sigma == close(np.diag([0, 0, (46 / 7) ** 2 / 3]))
    assert linear.A @ linear.optimal_covariance @ linear.A.T == close(linear.Sigma)
    gain = np.array([[9, 1, 1], [0, 8, 2], [2, 0, 7]])
    drift, covariance = gain @ linear.A + np.eye(3) / 2, linear.covariance(gain)
    assert drift @ covariance + covariance @ drift.T == close(-gain @ linear.Sigma @ gain.T)


def test_the_pairs_frequencies_follow_the_behaviour():
    linear = rl.linearise(CHOICE, {"A": {"left": 0.25, "right": 0.75}, "B": "left"})
    assert linear.mu == close([1 / 5, 3 / 5, 1 / 5])


def test_a_gain_is_too_small_if_any_direction_is_slow():
    """The first and last pairs lead to each other: 2 A has the eigenvalues (−2 ± 1 / √2) / 3."""
    linear = rl.linearise(CHOICE)
    with pytest.raises(ValueError, match=r"real part -0\.431"):
        linear.covariance(2 * np.eye(3))


def test_the_td_error_of_a_long_history(system):
    assert system.td_error(np.tile(W, (20_000, 1)))[-1] == close(system.td_error(W))


def test_the_covariance_of_many_pairs():
    """Each of 30 pays ±1. With the gain 30, Q-learning is a mean of a thirtieth of the steps."""
    mdp = model(*((s, "go", s, 0.5, reward, True) for s in range(30) for reward in (-1, 1)))
    assert rl.linearise(mdp).covariance(30 * np.eye(30)) == close(30 * np.eye(30))
