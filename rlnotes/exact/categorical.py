"""The distribution of the return: exact, or as probabilities on fixed, evenly spaced atoms."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, limits
from rlnotes.core.compilation import inlined
from rlnotes.core.types import Floats, Ints
from rlnotes.exact.bellman import refusing_overflow
from rlnotes.problems.greedy import TIE_TOLERANCE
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
    ``values`` may come in any order, each with its entry of ``probabilities``. ``atoms`` are at
    least two increasing, evenly spaced numbers, as from ``np.linspace``.
    """
    grid, x = checked_atoms(atoms), checks.finite_floats("values", values)
    mass = checks.floats("probabilities", probabilities)
    if x.ndim != 1 or mass.shape != x.shape:
        shapes = f"their shapes are {x.shape} and {mass.shape}"
        raise ValueError(f"values and probabilities must be lists of the same length, but {shapes}")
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


@refusing_overflow()
def return_distribution(mdp: MDP, policy: PolicyLike = None) -> tuple[Floats, Floats]:
    """Every return that ``policy`` can earn from the start, in order, and the probability of each.

    Returns count as one if they agree to twelve digits of the rewards that make them up. For
    another first state, pass ``mdp.replace(start=...)``.

    Raises:
        ValueError: If an episode can revisit a state, or there are over a million paths.
    """
    o = require_mdp(mdp).outcomes
    chance = policy_table(mdp, policy)[o.state, o.action] * o.probability
    o = o._replace(probability=chance).select(chance > 0)
    first = np.searchsorted(o.state, np.arange(mdp.n_states + 1))

    state: Ints = np.flatnonzero(mdp.start)
    earned: Floats = np.zeros((len(state), 2))  # the sum of the rewards, and that of their sizes
    mass = mdp.start[state]
    returns: list[Floats] = []
    masses: list[Floats] = []
    for t in range(mdp.n_states):
        branches = first[state + 1] - first[state]
        if branches.sum() + sum(map(len, returns)) > limits.LISTED:
            break
        path = np.repeat(np.arange(len(state)), branches)
        sibling = np.arange(len(path)) - (np.cumsum(branches) - branches)[path]
        step = o.select(first[state[path]] + sibling)
        paid = np.column_stack([step.reward, np.abs(step.reward)])
        earned, mass = earned[path] + mdp.gamma**t * paid, mass[path] * step.probability
        returns.append(earned[step.terminated])
        masses.append(mass[step.terminated])
        going = ~step.terminated
        state, earned, mass = step.next_state[going], earned[going], mass[going]
        if not len(state):
            return _merged(np.concatenate(returns), np.concatenate(masses))
    raise ValueError(
        "the paths cannot be listed: episodes can revisit a state, or there are over "
        f"{limits.LISTED:,}. Iterate categorical_operator for an approximation"
    )


def _merged(earned: Floats, mass: Floats) -> tuple[Floats, Floats]:
    """The distinct returns, without the digits that are only rounding, and their probabilities."""
    order = earned[:, 0].argsort()
    value, size = earned[order].T
    apart = np.diff(value) > TIE_TOLERANCE * np.maximum(size[:-1], size[1:])
    first = np.flatnonzero(np.concatenate([[True], apart]))
    places = 13 - np.floor(np.log10(np.where(size > 0, size, 1))).astype(int)
    tidy = map(round, value[first].tolist(), places[first].tolist())
    return np.fromiter(tidy, np.float64) + 0.0, np.add.reduceat(mass[order], first)
