import numpy as np
import pytest

from rlnotes.core import graphs

TAILS, HEADS = np.array([0, 1, 2, 2, 3, 3]), np.array([1, 0, 1, 3, 3, 3])
NONE = np.array([], dtype=int)


@pytest.mark.parametrize("n", [5, 2_000])
def test_a_graph_by_hand(n):
    assert graphs.distances(TAILS, HEADS, n, [2])[:5].tolist() == [2, 1, 0, 1, np.inf]
    assert graphs.distances(TAILS, HEADS, n, [0, 3, 3])[:5].tolist() == [0, 1, np.inf, 0, np.inf]
    label = graphs.components(TAILS, HEADS, n)
    assert label[0] == label[1]
    assert len(set(label)) == n - 1


@pytest.mark.parametrize("n", [3, 2_000])
def test_no_edges_and_no_sources(n):
    assert np.isinf(graphs.distances(NONE, NONE, n, [])).all()
    assert len(set(graphs.components(NONE, NONE, n))) == n


@pytest.mark.parametrize("seed", range(20))
def test_idle_nodes_change_nothing_though_they_make_the_graph_large(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(1, 150))
    tails, heads = rng.integers(n, size=(2, rng.integers(3 * n)))
    sources = rng.integers(n, size=2)
    small, large = (graphs.distances(tails, heads, size, sources)[:n] for size in (n, 2_000))
    assert np.array_equal(small, large)
    small, large = (graphs.components(tails, heads, size)[:n] for size in (n, 2_000))
    assert np.array_equal(small[:, None] == small, large[:, None] == large)
