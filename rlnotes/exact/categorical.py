"""Distributions held as probabilities on fixed, evenly spaced atoms, and their Bellman backup."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks
from rlnotes.core.compilation import inlined
from rlnotes.core.types import Floats
from rlnotes.problems.mdp import MDP, require_mdp
from rlnotes.problems.policies import PolicyLike, policy_table


@inlined
def split(x: Any, atoms: Floats) -> tuple[Any, Any]:
    """The index of the atom below ``x``, and the share of ``x`` that goes to the next one up."""
    position = (np.minimum(np.maximum(x, atoms[0]), atoms[-1]) - atoms[0]) / (atoms[1] - atoms[0])
    below = np.minimum(np.int64(position), len(atoms) - 2)
    return below, np.minimum(position - below, 1.0)


def categorical_projection(values: ArrayLike, probabilities: ArrayLike, atoms: ArrayLike) -> Floats:
    """Move a distribution on to ``atoms``, sharing each value's mass between its two neighbours.

    The mass is kept. So is the mean, unless a value lies beyond the atoms and moves to the end one.

    Args:
        values: The possible values, in any order.
        probabilities: The probability of each.
        atoms: At least two increasing, evenly spaced numbers, as from ``np.linspace``.
    """
    grid, x = checked_atoms(atoms), checks.finite_floats("values", values)
    mass = checks.floats("probabilities", probabilities)
    if x.ndim != 1 or mass.shape != x.shape:
        raise ValueError(
            "values and probabilities must be lists of the same length, "
            f"but their shapes are {x.shape} and {mass.shape}"
        )
    mass = checks.distributions(mass[None], lambda _: "probabilities")[0]
    return projected_rows(0, x, mass, grid, 1)[0]


def categorical_operator(
    mdp: MDP, policy: PolicyLike = None, *, atoms: ArrayLike
) -> Callable[[ArrayLike], Floats]:
    """The distributional Bellman operator of ``policy``, followed by the projection on ``atoms``.

    It maps a table of shape (S, atoms), whose rows are distributions, to another. The rows of
    terminal states are not used, and come back as the projection of 0.
    """
    grid, o = checked_atoms(atoms), require_mdp(mdp).outcomes
    checks.dense_shape("a table of outcomes by atoms", len(o.state), len(grid))
    chance = policy_table(mdp, policy)[o.state, o.action] * o.probability
    returns = o.reward[:, None] + mdp.gamma * np.outer(~o.terminated, grid)
    shape = mdp.n_states, len(grid)

    def operator(table: ArrayLike) -> Floats:
        p = checks.floats("the table", table)
        if p.shape != shape:
            raise ValueError(f"the table must have shape {shape}, not {p.shape}")
        p = checks.distributions(p, lambda s: f"state {mdp.states[s]!r}")
        mass = chance[:, None] * p[o.next_state]
        return projected_rows(o.state[:, None], returns, mass, grid, mdp.n_states)

    return operator


def projected_rows(rows: Any, x: Floats, mass: Any, atoms: Floats, n_rows: int) -> Floats:
    """A table that collects each ``mass``, lying at ``x``, in the row given for it."""
    below, share = split(x, atoms)
    table = np.zeros(checks.dense_shape("a table of states by atoms", n_rows, len(atoms)))
    np.add.at(table, (rows, below), (1 - share) * mass)
    np.add.at(table, (rows, below + 1), share * mass)
    return table


def checked_atoms(atoms: ArrayLike) -> Floats:
    """``atoms`` as an array, refused unless they rise in equal steps."""
    grid = checks.finite_floats("atoms", atoms)
    if grid.ndim != 1 or len(grid) < 2:
        raise ValueError("atoms must be a list of at least two returns, as np.linspace(0, 10, 51)")
    if float(grid.max()) - float(grid.min()) == np.inf:
        raise ValueError("atoms span a range too wide for floating point")
    gaps = np.diff(grid)
    if not 0 < gaps.min() <= gaps.max() <= gaps.min() * (1 + 1e-3):
        raise ValueError("atoms must be increasing and evenly spaced")
    return np.linspace(grid[0], grid[-1], len(grid))
