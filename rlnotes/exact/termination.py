"""Which choices end an episode. Without discounting, values exist only for those that do."""

import numpy as np

from rlnotes.core import graphs
from rlnotes.core.matrices import Entries, sums
from rlnotes.core.types import Bools, Floats, Ints
from rlnotes.exact.bellman import Backup, backup
from rlnotes.problems.mdp import MDP


def steps_to_end(model: Backup, allowed: Bools) -> Floats:
    """The fewest steps in which the ``allowed`` pairs, (S, A), can end an episode, or ``inf``."""
    n, rows = model.n_states, np.flatnonzero(allowed.T)
    moves, exits = Entries(model.onward[rows]), rows[model.can_end[rows]] % n
    return 1 + graphs.distances(moves.columns, (rows % n)[moves.rows], n, exits)  # backwards


def require_proper(mdp: MDP, table: Floats, name: str = "the policy", advice: str = "") -> None:
    """At γ = 1, refuse an (S, A) table of probabilities that may never end an episode."""
    if mdp.gamma == 1:
        for s in np.flatnonzero(np.isinf(steps_to_end(backup(mdp), table > 0)))[:1]:
            raise ValueError(
                f"{name} is improper: from state {mdp.states[s]!r} it never terminates, "
                f"so it has no value at gamma = 1{advice}"
            )


def trapped(model: Backup, policy: Ints) -> Bools:
    """The states from which a deterministic policy can never end an episode."""
    actions = np.arange(len(model.reward) // model.n_states)
    return np.isinf(steps_to_end(model, policy[:, None] == actions))


def ending_policy(model: Backup, allowed: Bools) -> Ints:
    """Among the ``allowed`` pairs, a choice in each state that is likeliest to near the end.

    If the end can be reached from every state, following these choices is sure to reach it.
    """
    distance, moves = steps_to_end(model, allowed), model.moves
    nearer = distance[moves.columns] < distance[moves.rows % model.n_states]
    progress = model.ending + sums(moves.rows, moves.values * nearer, len(model.ending))
    return np.where(allowed, model.table(progress), -1).argmax(axis=1)


def can_circle(model: Backup, allowed: Bools) -> Bools:
    """The states that the ``allowed`` pairs can return to for ever, with certainty."""
    n = model.n_states
    kept = allowed.T.ravel() & ~model.can_end
    entering = Entries(model.onward.T)
    while True:  # each pass drops a row or is the last
        rows = np.flatnonzero(kept)
        moves = Entries(model.onward[rows])
        state = rows[moves.rows] % n
        component = graphs.components(state, moves.columns, n)
        leaking = moves.rows[component[state] != component[moves.columns]]
        if not len(leaking):
            return np.bincount(rows % n, minlength=n) > 0
        _drop(kept, rows[leaking], entering)


def _drop(kept: Bools, rows: Ints, entering: Entries) -> None:
    """Drop ``rows``, and in turn every row that may lead to a state with none left.

    Finding the components again after each of these steps would take quadratic time on a chain.
    """
    n, first = len(entering.starts) - 1, entering.starts
    while len(rows):
        kept[rows] = False
        states = np.unique(rows % n)
        stranded = states[~kept.reshape(-1, n)[:, states].any(axis=0)]
        leading_there = [entering.columns[first[s] : first[s + 1]] for s in stranded]
        rows = np.concatenate([rows, *leading_there])
        rows = rows[kept[rows]]
