"""Gridworlds and mazes, typed as text."""

import re
from collections.abc import Mapping

import numpy as np

from rlnotes.core import checks
from rlnotes.problems.changing import ChangingMDP
from rlnotes.problems.mdp import MDP

Cell = tuple[int, int]

MOVES: dict[str, Cell] = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
OPEN, WALL, START, GOAL, CLIFF = ".#SGC"
_LEGEND = ". (open), # (wall), S (start), G (goal) or C (cliff)"

_DYNA_MAZE = """
    .......#G
    ..#....#.
    S.#....#.
    ..#......
    .....#...
    .........
"""
_TWO_GAPS = """
    ........G
    .........
    .........
    .#######.
    .........
    ...S.....
"""
_LEFT_GAP, _RIGHT_GAP = (3, 0), (3, 8)


class GridWorld(MDP):
    """An MDP whose states are the cells ``(row, column)`` of a map, with row 0 at the top.

    Its ``layout`` is the map, as one string for each row.
    """

    layout: tuple[str, ...]


def gridworld(
    text: str,
    *,
    gamma: float = 1.0,
    step_reward: float = -1.0,
    goal_reward: float | None = None,
    bump_reward: float | None = None,
    cliff_reward: float = -100.0,
    slip: float = 0.0,
    jumps: Mapping[Cell, tuple[Cell, float]] | None = None,
) -> GridWorld:
    """Build a gridworld from a map. The actions are up, right, down and left.

    Args:
        text: A line for each row, made of ``.`` (open), ``#`` (wall), ``S`` (start), ``G``
            (goal, which is terminal) and ``C`` (cliff). Indents, blank lines, letter case and
            a space between cells do not matter. With no ``S``, episodes start in any cell that
            is not a goal.
        step_reward: The reward for an ordinary move.
        goal_reward: The reward for a move into a goal; by default ``step_reward``.
        bump_reward: The reward for a move that a wall or the edge blocks; likewise.
        cliff_reward: The reward for a fall, which leads back to the start and ends nothing.
        slip: The probability that a move goes at right angles, half of it to each side.
        jumps: ``{cell: (destination, reward)}``, for cells from which every action jumps.
    """
    layout = _read_map(text)
    marks = {(i, j): mark for i, row in enumerate(layout) for j, mark in enumerate(row)}
    cells = [cell for cell, mark in marks.items() if mark not in (WALL, CLIFF)]
    starts = [cell for cell in cells if marks[cell] == START]
    if CLIFF in marks.values() and not starts:
        raise ValueError("a map with a cliff needs an S, to which a fall leads back")
    step = checks.number("step_reward", step_reward)
    goal = step if goal_reward is None else checks.number("goal_reward", goal_reward)
    bump = step if bump_reward is None else checks.number("bump_reward", bump_reward)
    fall, slip = checks.number("cliff_reward", cliff_reward), checks.fraction("slip", slip)
    jumps = checks.mapping("jumps", jumps or {}, "cell to (landing, reward)")
    for cell, jump in jumps.items():
        if len(checks.listed(f"jumps[{cell!r}]", jump)) != 2:
            raise ValueError(f"jumps[{cell!r}] must be (landing, reward), not {jump!r}")
        if marks.get(cell) not in (OPEN, START):
            raise ValueError(f"jumps: {cell!r} is not an open cell of the map")

    def landings(cell: Cell, move: Cell) -> list[tuple[Cell, float, float]]:
        if cell in jumps:
            return [(jumps[cell][0], 1.0, jumps[cell][1])]
        ahead = cell[0] + move[0], cell[1] + move[1]
        mark = marks.get(ahead, WALL)
        if mark == CLIFF:
            return [(start, 1 / len(starts), fall) for start in starts]
        return [(cell, 1.0, bump) if mark == WALL else (ahead, 1.0, goal if mark == GOAL else step)]

    rows = (
        (cell, action, landing, chance * share, reward)
        for cell in (cell for cell in cells if marks[cell] != GOAL)
        for action, (i, j) in MOVES.items()
        for move, chance in [((i, j), 1 - slip), ((j, i), slip / 2), ((-j, -i), slip / 2)]
        for landing, share, reward in (landings(cell, move) if chance else [])
    )
    start = dict.fromkeys(starts, 1 / len(starts)) if starts else None
    ends = [cell for cell in cells if marks[cell] == GOAL]
    grid = GridWorld.from_transitions(rows, gamma=gamma, start=start, terminal=ends, states=cells)
    grid.layout = layout
    return grid


def _read_map(text: str) -> tuple[str, ...]:
    if not isinstance(text, str):
        raise ValueError(f"the map must be one string with a line for each row, not {text!r}")
    layout: list[str] = []
    for number, line in enumerate(text.splitlines(), start=1):
        if not (row := "".join(line.split()).upper()):
            continue
        here = f"line {number} of the map"
        for mark in row:
            if mark not in (OPEN, WALL, START, GOAL, CLIFF):
                raise ValueError(f"{here}: {mark!r} is not {_LEGEND}")
        if not re.fullmatch(r"\S+|\S(?:[ \t]\S)+", line.strip()):
            remedy = "write an open cell as a dot, with one space between all cells or none"
            raise ValueError(f"{here} has uneven gaps; {remedy}")
        if layout and len(row) != len(layout[0]):
            raise ValueError(f"{here} has {len(row)} cells, but the first row has {len(layout[0])}")
        layout.append(row)
    if not {OPEN, START} & set("".join(layout)):
        raise ValueError("the map has no cell to act in: it needs a dot or an S")
    return tuple(layout)


def cliff_walking(gamma: float = 1.0) -> GridWorld:
    """Sutton and Barto's Example 6.6. A step costs 1; a fall costs 100 and restarts the walk."""
    return gridworld("............\n" * 3 + "SCCCCCCCCCCG", gamma=gamma)


def corner_grid(gamma: float = 1.0) -> GridWorld:
    """Sutton and Barto's Example 4.1: four by four, each step costs 1, and two corners end it."""
    return gridworld("G...\n....\n....\n...G", gamma=gamma)


def jump_grid(gamma: float = 0.9) -> GridWorld:
    """Sutton and Barto's Example 3.5: five by five and endless, and hitting the edge costs 1.

    Cell A = (0, 1) jumps to (4, 1) and pays 10, and cell B = (0, 3) jumps to (2, 3) and pays 5.
    """
    jumps = {(0, 1): ((4, 1), 10.0), (0, 3): ((2, 3), 5.0)}
    return gridworld(".....\n" * 5, gamma=gamma, step_reward=0, bump_reward=-1, jumps=jumps)


def dyna_maze(gamma: float = 0.95) -> GridWorld:
    """Sutton and Barto's Example 8.1. The goal is 14 steps away and pays 1; nothing else pays."""
    return _maze(_DYNA_MAZE, gamma)


def blocking_maze(at: int = 1000, gamma: float = 0.95) -> ChangingMDP:
    """Sutton and Barto's Example 8.2. After ``at`` steps the best route grows from 10 to 16."""
    both = _maze(_TWO_GAPS, gamma)
    return ChangingMDP(_closed(both, _LEFT_GAP), _closed(both, _RIGHT_GAP), at=at)


def shortcut_maze(at: int = 3000, gamma: float = 0.95) -> ChangingMDP:
    """Sutton and Barto's Example 8.3. After ``at`` steps a route of 10 opens beside one of 16."""
    both = _maze(_TWO_GAPS, gamma)
    return ChangingMDP(_closed(both, _RIGHT_GAP), both, at=at)


def _maze(text: str, gamma: float) -> GridWorld:
    return gridworld(text, gamma=gamma, step_reward=0, goal_reward=1)


def _closed(maze: GridWorld, gap: Cell) -> GridWorld:
    """``gap`` cannot be entered. It stays a state, so an agent caught in it can walk out."""
    o, shut = maze.outcomes, maze.states.index(gap)
    o = o._replace(next_state=np.where(o.next_state == shut, o.state, o.next_state))
    labels = maze.states, maze.actions
    closed = GridWorld(o, *labels, gamma=maze.gamma, start=maze.start, terminal=maze.terminal)
    marks = np.array([list(row) for row in maze.layout])
    marks[gap] = WALL
    closed.layout = tuple(map("".join, marks))
    return closed
