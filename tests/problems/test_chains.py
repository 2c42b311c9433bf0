import numpy as np
import pytest
from scipy import sparse

import rlnotes as rl
from rlnotes.problems.chains import induced_chain, stationary_distributions


def sparse_random_chain(rng):
    """One or two successors a state, so that cycles and several closed classes are common."""
    n = rng.integers(1, 10)
    P = np.zeros((n, n))
    for row in P:
        successors = rng.integers(n, size=rng.integers(1, 3))
        row[successors] = rng.uniform(0.2, 1, len(successors))
    return P / P.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("form", [list, np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("P", "laws"),
    [
        ([[1]], [[1]]),
        ([[1, 0], [0, 1]], [[1, 0], [0, 1]]),
        ([[0, 1], [1, 0]], [[0.5, 0.5]]),
        ([[0.9, 0.1], [0.3, 0.7]], [[0.75, 0.25]]),
        ([[0.5, 0.5], [0, 1]], [[0, 1]]),
        (
            [[0, 0.5, 0.5, 0], [0, 0, 0, 1], [0, 0, 1, 0], [0, 1, 0, 0]],
            [[0, 0.5, 0, 0.5], [0, 0, 1, 0]],
        ),
    ],
)
def test_laws_that_can_be_found_by_hand(P, laws, form):
    np.testing.assert_allclose(stationary_distributions(form(P)), laws)


def test_the_laws_are_a_basis_of_the_left_eigenspace():
    rng = np.random.default_rng(0)
    for _ in range(200):
        P = sparse_random_chain(rng)
        original = P.copy()
        laws = stationary_distributions(P)
        np.testing.assert_array_equal(P, original)
        np.testing.assert_allclose(laws @ P, laws, atol=1e-14)
        np.testing.assert_allclose(laws.sum(axis=1), 1)
        assert laws.min() >= 0
        assert (laws > 0).sum(axis=0).max() == 1
        assert len(laws) == len(P) - np.linalg.matrix_rank(P - np.eye(len(P)), tol=1e-10)


@pytest.mark.parametrize("n", [32, 33, 34, 65, 150])
def test_a_dense_chain_that_spans_several_blocks(n):
    P = np.random.default_rng(0).dirichlet(np.full(n, 0.3), size=n)
    (mu,) = stationary_distributions(P)
    np.testing.assert_allclose(mu, np.linalg.matrix_power(P, 64)[0], rtol=1e-10)


def test_states_that_barely_communicate():
    np.testing.assert_allclose(stationary_distributions([[1, 1e-20], [3e-20, 1]]), [[0.75, 0.25]])


@pytest.mark.parametrize("direction", [1, -1])
def test_a_long_drifting_walk_does_not_overflow(direction):
    P = 0.9 * np.eye(500, k=1) + 0.1 * np.eye(500, k=-1)
    P[0, 0], P[-1, -1] = 0.1, 0.9
    (law,) = stationary_distributions(P[::direction, ::direction])
    np.testing.assert_allclose(law[::-direction][:100], 8 / 9 ** np.arange(1.0, 101))


def test_rates_that_underflow_both_ways_are_refused():
    tiny = 1e-200
    P = [[1, 0, tiny, 0], [0, 1, 0, tiny], [1, 0, 0, tiny], [0, 1, tiny, 0]]
    with pytest.raises(ValueError, match="too rarely"):
        stationary_distributions(P)


def test_single_precision_thirds_are_accepted():
    laws = stationary_distributions(np.full((3, 3), 1 / 3, dtype=np.float32))
    np.testing.assert_allclose(laws, [[1 / 3] * 3])


@pytest.mark.parametrize(
    ("P", "message"),
    [
        ([[0.6, 0.6], [0, 1]], "row 0 of P.*sum to 1.2"),
        ([[1, 0], [1.2, -0.2]], "row 1 of P.*not a probability"),
        ([[0, 0], [1, 1]], "row 0 of P"),
        ([[np.nan, 1], [0, 1]], "finite"),
        ([[0.5, 0.5]], "square"),
        ([0.5, 0.5], "square"),
        (np.zeros((0, 0)), "square"),
        (None, "square"),
        ([[1], [0, 1]], "rectangular"),
        (sparse.eye_array(100_000), "limit"),
        (rl.MDP.from_transitions([(0, 0, 0, 1, 1)], gamma=0.5), "induced_chain"),
    ],
)
def test_bad_matrices_are_refused(P, message):
    with pytest.raises(ValueError, match=message):
        stationary_distributions(P)


def test_a_mixed_policy_mixes_rows_and_rewards():
    rows = [("x", "stay", "x", 1, 1), ("x", "go", "y", 1, 5), ("y", "go", "x", 1, -1)]
    mdp = rl.MDP.from_transitions(rows, gamma=0.9)
    P, r = induced_chain(mdp, {"x": {"stay": 0.75, "go": 0.25}})
    np.testing.assert_allclose(P, [[0.75, 0.25], [1, 0]])
    np.testing.assert_allclose(r, [2, -1])


@pytest.mark.parametrize(("terminal", "size"), [(None, 3), (["y"], 2)])
def test_endings_keep_the_rows_whole_and_the_value_right(terminal, size):
    rows = [("x", "go", "x", 0.5, 1), ("x", "go", "y", 0.5, 4, True)]
    rows += [] if terminal else [("y", "go", "x", 1, 2)]
    mdp = rl.MDP.from_transitions(rows, gamma=0.9, terminal=terminal)
    P, r = induced_chain(mdp)
    np.testing.assert_allclose(P.sum(axis=1), np.ones(size))
    np.testing.assert_allclose(
        np.linalg.solve(np.eye(size) - 0.9 * P, r)[:2], rl.evaluate_policy(mdp), atol=1e-12
    )


def test_a_chain_needs_a_model_and_a_whole_policy():
    with pytest.raises(ValueError, match="whole model"):
        induced_chain(np.eye(2))
    mdp = rl.MDP.from_transitions([("x", "a", "x", 1, 0), ("x", "b", "x", 1, 1)], gamma=0.9)
    with pytest.raises(ValueError, match="does not say"):
        induced_chain(mdp)
