"""Which choices end an episode. Without discounting, values exist only for those that do."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from rlnotes.core.types import Bools, Floats, Ints
from rlnotes.exact.bellman import Backup


def steps_to_end(model: Backup, allowed: Bools) -> Floats:
    """The fewest steps in which the ``allowed`` pairs, (S, A), can end an episode, or ``inf``."""
    n = model.n_states
    rows = np.flatnonzero(allowed.T)
    pair, successor = model.onward[rows].nonzero()
    exits = rows[model.can_end[rows]] % n
    # The edges point backwards, starting from an extra node n that stands for the end.
    tails = np.concatenate([successor, np.full(len(exits), n)])
    heads = np.concatenate([rows[pair] % n, exits])
    graph = _graph(tails, heads, n + 1)
    return csgraph.dijkstra(graph, indices=n, unweighted=True)[:n]


def trapped(model: Backup, policy: Ints) -> Bools:
    """The states from which a deterministic policy can never end an episode."""
    actions = np.arange(len(model.reward) // model.n_states)
    return np.isinf(steps_to_end(model, policy[:, None] == actions))


def ending_policy(model: Backup, allowed: Bools) -> Ints:
    """Among the ``allowed`` pairs, a choice in each state that is likeliest to near the end.

    If the end can be reached from every state, following these choices is sure to reach it.
    """
    distance = steps_to_end(model, allowed)
    moves = model.onward.tocoo()
    row, successor = moves.coords
    nearer = distance[successor] < distance[row % model.n_states]
    progress = model.ending + np.bincount(row, moves.data * nearer, minlength=len(model.ending))
    return np.where(allowed, model.table(progress), -1).argmax(axis=1)


def can_circle(model: Backup, allowed: Bools) -> Bools:
    """The states that the ``allowed`` pairs can return to for ever, with certainty."""
    n = model.n_states
    kept = allowed.T.ravel() & ~model.can_end
    entering = model.onward.T.tocsr()
    while True:  # each pass drops a row or is the last
        rows = np.flatnonzero(kept)
        pair, successor = model.onward[rows].nonzero()
        state = rows[pair] % n
        _, component = csgraph.connected_components(
            _graph(state, successor, n), connection="strong"
        )
        leaking = pair[component[state] != component[successor]]
        if not len(leaking):
            return np.bincount(rows % n, minlength=n) > 0
        _drop(kept, rows[leaking], entering)


def _drop(kept: Bools, rows: Ints, entering: sparse.csr_array) -> None:
    """Drop ``rows``, and in turn every row that may lead to a state with none left.

    Finding the components again after each of these steps would take quadratic time on a chain.
    """
    n, first = entering.shape[0], entering.indptr
    while len(rows):
        kept[rows] = False
        states = np.unique(rows % n)
        stranded = states[~kept.reshape(-1, n)[:, states].any(axis=0)]
        rows = np.concatenate(
            [rows, *(entering.indices[first[s] : first[s + 1]] for s in stranded)]
        )
        rows = rows[kept[rows]]


def _graph(tails: Ints, heads: Ints, size: int) -> sparse.csr_array:
    edges = tails.astype(np.int32), heads.astype(np.int32)
    return sparse.csr_array((np.ones(len(tails)), edges), shape=(size, size))
