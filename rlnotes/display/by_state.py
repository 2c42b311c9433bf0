"""Values and policies, state by state: on a gridworld's map, or as a chart for any problem."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, frames
from rlnotes.core.limits import CHART_ACTIONS, CHART_STATES, DIGITS
from rlnotes.core.types import Bools, Floats
from rlnotes.display.colours import BLUE, GREY, INK, RED, shades
from rlnotes.display.style import WIDTH, Axes, Pair, axes, legend_text, literal, panel
from rlnotes.envs.grids import CLIFF, GOAL, MOVES, START, WALL, Cell, GridWorld
from rlnotes.problems.environment import Environment
from rlnotes.problems.guards import as_problem
from rlnotes.problems.policies import PolicyLike, policy_table

_CHARACTERS_ACROSS = 60


def grid(
    world: GridWorld,
    values: ArrayLike | None = None,
    *,
    policy: PolicyLike = None,
    paths: Mapping[str, Iterable[Cell]] | None = None,
    digits: int | None = 1,
    limits: Pair | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a gridworld, with any of values, a policy and paths.

    Args:
        values: A number for each state, which shades its cell: the higher, the bluer. A state
            with no data is left blank, and gets no arrow.
        policy: Its likeliest actions get arrows. A mask such as ``solution.optimal`` will do.
        paths: A legend text for each list of cells.
        digits: Decimal places for writing the values, or ``None`` to shade only.
        limits: The values at the two ends of the shading, to keep it steady under a slider.
    """
    from matplotlib.colors import to_rgba

    if not isinstance(world, GridWorld):
        raise ValueError("only a gridworld can be drawn as a grid; try diagram")
    marks = np.array([list(row) for row in world.layout])
    rows, columns = marks.shape
    paths = {} if paths is None else checks.mapping("paths", paths, "legend text to cells")
    digits = None if digits is None else checks.count("digits", digits, least=0, most=DIGITS)
    if ax is None:
        ax = axes(height=min(WIDTH * rows / columns, 0.7 * rows, 4.2) + 0.15 + 0.35 * bool(paths))
    ax, cells = panel(ax), np.array(world.states)
    paint = np.ones((rows, columns, 4))
    paint[marks == WALL], paint[marks == CLIFF] = to_rgba(GREY), to_rgba(RED, 0.4)
    written = values is not None and digits is not None
    blank = world.terminal.copy()
    if values is not None:
        v = checks.masked_floats("values", frames.in_order("values", values, world.states))
        if v.shape != (world.n_states,):
            raise ValueError(f"values must have shape {(world.n_states,)}, not {v.shape}")
        known, at = checks.finite_floats("values", v.compressed()), cells[~np.ma.getmaskarray(v)]
        paint[at[:, 0], at[:, 1]] = shades(known, limits)
        blank |= np.ma.getmaskarray(v)
        for (i, j), value in zip(at, known, strict=True) if written else []:
            text = f"{value:z.{digits}f}".replace("-", "−")
            ax.text(j, i, text, ha="center", va="center", fontsize=10 if columns < 8 else 9)
    ax.imshow(paint, interpolation="nearest")
    ax.hlines(np.arange(rows + 1) - 0.5, -0.5, columns - 0.5, color=GREY, lw=0.6, clip_on=False)
    ax.vlines(np.arange(columns + 1) - 0.5, -0.5, rows - 0.5, color=GREY, lw=0.6, clip_on=False)

    crowded = written or policy is not None or bool(paths)
    shift, size = (0.33, 8.5) if crowded else (0.0, 12)
    for i, j in np.argwhere((marks == START) | (marks == GOAL)):
        ax.text(j - shift, i + shift, marks[i, j], ha="center", va="center", size=size, weight=700)
    if policy is not None:
        chosen = _likeliest(world, policy) & ~blank[:, None]
        _draw_arrows(ax, cells, chosen, inner=0.3 if written else 0.0)
    for k, (label, path) in enumerate(paths.items()):
        route = checks.finite_floats(f"path {label!r}", checks.listed(f"path {label!r}", path))
        if route.shape[1:] != (2,):
            raise ValueError(f"path {label!r} must be a list of cells, each (row, column)")
        # Paths that share cells are set a little apart, so that each stays visible.
        y, x = route.T + 0.14 * (k - (len(paths) - 1) / 2)
        ax.plot(x, y, label=legend_text(label), linewidth=2.6, solid_capstyle="round")
    ax.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5))
    ax.set_axis_off()
    return ax


def _likeliest(world: GridWorld, policy: PolicyLike) -> Bools:
    if isinstance(policy, np.ndarray) and policy.dtype == bool and policy.shape == world.shape:
        return policy
    table = policy_table(world, policy)
    return np.isclose(table, table.max(axis=1, keepdims=True))


def _draw_arrows(ax: Axes, cells: Floats, chosen: Bools, inner: float) -> None:
    s, a = np.nonzero(chosen)
    moves = np.array(list(MOVES.values()))[a]
    alone = (chosen.sum(axis=1)[s] == 1) & (inner == 0)
    tail, tip = np.where(alone, -0.25, inner), np.where(alone, 0.25, 0.48 if inner else 0.38)
    y, x = (cells[s] + tail[:, None] * moves).T
    dy, dx = ((tip - tail)[:, None] * moves).T
    shape: dict[str, Any] = {"width": 0.035, "headwidth": 5, "headlength": 4.5, "headaxislength": 4}
    ax.quiver(x, y, dx, dy, angles="xy", scale_units="xy", scale=1, units="xy", color=INK, **shape)


def policy(
    env: Environment, policy: PolicyLike, *, ax: Axes | None = None, **settings: Any
) -> Axes:
    """Draw a dot for each choice that ``policy`` makes, with its probability as the area.

    A cross marks an unavailable action, and terminal states are left out. There may be up to 40
    other states and 20 actions. ``settings`` go to ``Axes.set``.
    """
    problem = as_problem(env)
    live = np.flatnonzero(~problem.terminal)
    checks.at_most("the number of states to draw", len(live), CHART_STATES)
    checks.at_most("the number of actions to draw", problem.n_actions, CHART_ACTIONS)
    chances = policy_table(problem, policy)[live]
    ax = axes() if ax is None else panel(ax)
    area = min(16, 350 / len(live), 170 / problem.n_actions) ** 2
    x, y = np.nonzero(chances)
    ax.scatter(x, y, s=area * chances[chances > 0], c=BLUE, label="chosen")
    x, y = np.nonzero(~problem.available[live])
    if len(x):
        ax.scatter(x, y, s=area / 6, c=GREY, marker="x", linewidths=1, label="unavailable")
    names = [literal(problem.states[s]) for s in live]
    crowded = len(names) * max(map(len, names)) > _CHARACTERS_ACROSS
    ax.set_xticks(range(len(live)), names, rotation=90 * crowded)
    ax.set_yticks(range(problem.n_actions), [literal(a) for a in problem.actions])
    margins = {"xlim": (-0.6, len(live) - 0.4), "ylim": (-0.6, problem.n_actions - 0.4)}
    ax.set(**{"xlabel": "state", "ylabel": "action"} | margins | settings)
    return ax
