"""Read a model from arrays, in the layouts of QuantEcon and of pymdptoolbox."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from rlnotes.core import checks, frames
from rlnotes.core.labels import Labels
from rlnotes.core.types import Bools, Floats, Ints
from rlnotes.problems import terminal_rewards
from rlnotes.problems.model_input import read_labels, read_terminal
from rlnotes.problems.outcomes import Outcomes, last_steps

_P_FORMS = {
    "state-first": "shape (S, A, S), or be sparse with shape (S*A, S), or come with pairs=",
    "action-first": "shape (A, S, S), or be a list of A sparse (S, S) matrices",
}


class Model(NamedTuple):
    """What arrays describe. Of the ``ends`` that were listed, those that pay 0 are ``terminal``."""

    outcomes: Outcomes
    states: Labels
    actions: Labels
    ends: Bools
    terminal: Bools


def read_arrays(
    P: Any,
    R: Any,
    order: str,
    pairs: Any,
    terminal: Any,
    states: Iterable[Any] | None,
    actions: Iterable[Any] | None,
) -> Model:
    """The model in a transition array and a reward array."""
    checks.one_of("order", order, list(_P_FORMS))
    if pairs is not None:
        if order != "state-first":
            raise ValueError('pairs= belongs to QuantEcon\'s layout, whose order is "state-first"')
        return _read_listed_pairs(P, R, pairs, terminal, states, actions)

    states = None if states is None else Labels(states, "state")
    matrix, n_actions = _pair_matrix("P", _blocks("P", P, states), order)
    n_states = matrix.shape[1]
    row, next_state, chance = _entries(matrix)
    if order == "state-first":
        state, action = np.divmod(row, n_actions)
    else:
        action, state = np.divmod(row, n_states)

    R = _blocks("R", R, states)
    states = read_labels(states, n_states, "state")
    actions = read_labels(actions, n_actions, "action")
    R = frames.in_order("R", R, states, actions)
    if checks.is_sparse(R) and R.shape == (n_states, n_actions):
        R = R.toarray()
    if not _is_sparse(R):
        R = checks.floats("R", R)

    ends = read_terminal(terminal, states)
    if _is_sparse(R) or R.ndim == 3:
        paid, _ = _pair_matrix("R", R, order)
        if paid.shape != matrix.shape:
            raise ValueError("R has a reward for each transition, so it must have the shape of P")
        paid = paid.tocsr() if checks.is_sparse(paid) else paid

        def reward(s: Ints, a: Ints, s_next: Ints) -> Floats:
            row = s * n_actions + a if order == "state-first" else a * n_states + s
            return np.asarray(paid[row, s_next], np.float64).ravel() if len(s) else np.zeros(0)

    elif R.shape == (n_states, n_actions):

        def reward(s: Ints, a: Ints, s_next: Ints) -> Floats:
            return R[s, a]

    elif R.shape == (n_states,):
        paying = ends & terminal_rewards.pays(R)
        live = _possible(state, action, next_state, chance, R[state])
        outcomes = terminal_rewards.paid_on_leaving(live, R, paying, n_actions)
        return Model(outcomes, states, actions, ends, ends & ~paying)
    else:
        raise ValueError(
            f"R must have shape (S, A) = {(n_states, n_actions)} to match P, not {R.shape}"
            + ". For a reward in each row of P, give pairs=" * (R.shape == matrix.shape[:1])
        )
    given = _possible(state, action, next_state, chance, reward(state, action, next_state))
    loops = last_steps(np.flatnonzero(ends), n_actions)
    loops = loops._replace(reward=reward(*loops[:3]))
    terminal_rewards.refuse_unpaid(given, loops, ends, states, actions)
    return Model(given, states, actions, ends, ends)


def _read_listed_pairs(
    P: Any,
    R: Any,
    pairs: Any,
    terminal: Any,
    states: Iterable[Any] | None,
    actions: Iterable[Any] | None,
) -> Model:
    """The layout in which P and R have a row for each available pair."""
    P = P if checks.is_sparse(P) else checks.floats("P", P)
    R, indices = checks.floats("R", R), checks.finite_floats("pairs", pairs)
    if P.ndim != 2 or not all(P.shape) or R.shape != P.shape[:1] or indices.shape != (2, len(R)):
        raise ValueError(
            "with pairs=(state indices, action indices) for L pairs, P must have shape (L, S) and "
            f"R shape (L,); the shapes of P, R and pairs are {P.shape}, {R.shape}, {indices.shape}"
        )
    if (indices % 1).any() or indices.min() < 0:
        raise ValueError("pairs must hold indices, which are whole numbers from 0")
    states = read_labels(states, P.shape[1], "state")
    actions = (
        read_labels(None, int(indices[1].max()) + 1, "action")
        if actions is None
        else Labels(actions, "action")
    )
    for kind, column, labels in zip(("state", "action"), indices, (states, actions), strict=True):
        checks.index(f"each {kind} in pairs", int(column.max()), len(labels))
    (row, next_state, chance), (state, action) = _entries(P), indices.astype(np.int64)
    ends = read_terminal(terminal, states)
    given = _possible(state[row], action[row], next_state, chance, R[row])
    last = np.flatnonzero(ends[state])
    loops = _possible(state[last], action[last], state[last], np.ones(len(last)), R[last])
    terminal_rewards.refuse_unpaid(given, loops, ends, states, actions)
    return Model(given, states, actions, ends, ends)


def _entries(matrix: Any) -> tuple[Ints, Ints, Any]:
    """The row, column and value of what a dense or a sparse matrix holds."""
    if checks.is_sparse(matrix):
        listed = matrix.tocoo()
        return listed.row.astype(np.int64), listed.col.astype(np.int64), listed.data
    row, column = np.nonzero(matrix)
    return row, column, matrix[row, column]


def _possible(state: Ints, action: Ints, next_state: Ints, chance: Any, reward: Floats) -> Outcomes:
    ends = np.zeros(len(state), dtype=bool)
    outcomes = Outcomes(state, action, next_state, chance.astype(np.float64), reward, ends)
    return outcomes.select((outcomes.probability != 0) & (reward != -np.inf))


def _blocks(name: str, given: Any, states: Labels | None) -> Any:
    """An array of matrices as a list of them, with square data frames lined up by label."""
    if isinstance(given, np.ndarray) and given.dtype == object and given.ndim == 1:
        given = list(given)
    if not isinstance(given, (list, tuple)) or not given:
        return given
    if not all(frames.is_pandas(x) and x.ndim == 2 and len(x) == x.shape[1] for x in given):
        return given
    if states is None:
        if any(set(x.index) != set(x.columns) for x in given):
            return given
        states = Labels(given[0].index, "state")
    return [frames.in_order(name, block, states, states) for block in given]


def _is_sparse(given: Any) -> bool:
    listed = isinstance(given, (list, tuple))
    return checks.is_sparse(given) or (listed and any(map(checks.is_sparse, given)))


def _pair_matrix(name: str, given: Any, order: str) -> tuple[Any, int]:
    """``given`` as a matrix with a row for each pair, and the number of actions."""
    if checks.is_sparse(given):
        shape = given.shape
        if order == "state-first" and len(shape) == 2 and all(shape) and shape[0] % shape[1] == 0:
            return given, shape[0] // shape[1]
    elif _is_sparse(given):
        from scipy import sparse

        blocks = [sparse.coo_array(block) for block in given]
        shape = [block.shape for block in blocks]
        if order == "action-first" and set(shape) == {(shape[0][0],) * 2}:
            return sparse.vstack(blocks, format="coo"), len(blocks)
    else:
        dense = checks.floats(name, given)
        shape = dense.shape
        state_axis = 0 if order == "state-first" else 1
        if dense.ndim == 3 and dense.size and shape[state_axis] == shape[2]:
            return dense.reshape(-1, shape[2]), shape[1 - state_axis]
    raise ValueError(
        f"with order={order!r}, {name} must have {_P_FORMS[order]}; its shape is {shape}"
    )
