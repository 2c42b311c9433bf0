"""Mazes for planning, two of which change while the agent is in them."""

from rlnotes.envs.grids import WALL, Cell, GridWorld, gridworld
from rlnotes.problems.changing import ChangingMDP

_TWO_GAPS = """
    ........G
    .........
    .........
    .#######.
    .........
    ...S.....
"""
_LEFT_GAP, _RIGHT_GAP = (3, 0), (3, 8)


def dyna_maze(gamma: float = 0.95) -> GridWorld:
    """Sutton and Barto's Example 8.1. The goal is 14 steps away and pays 1; nothing else pays."""
    return _maze(
        """
        .......#G
        ..#....#.
        S.#....#.
        ..#......
        .....#...
        .........
        """,
        gamma,
    )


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
    closed = GridWorld.from_transitions(
        [
            (s, a, s if s_next == gap else s_next, *rest)
            for s, a, s_next, *rest in maze.transitions()
        ],
        gamma=maze.gamma,
        start=maze.start,
        terminal=maze.terminal,
        states=maze.states,
    )
    closed.layout = tuple(
        "".join(WALL if (i, j) == gap else mark for j, mark in enumerate(row))
        for i, row in enumerate(maze.layout)
    )
    return closed
