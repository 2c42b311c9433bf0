"""A walk on a gridworld's map."""

import itertools
import math
import re
from typing import Any

import numpy as np

from rlnotes.display.animation.shapes import (
    WHITE,
    WIDTH,
    Disc,
    Frame,
    Line,
    Point,
    Scene,
    Shape,
    Text,
    arrow,
    box,
)
from rlnotes.display.colours import BLUE, GREY, INK, RED, SKY
from rlnotes.envs.grids import CLIFF, GOAL, MOVES, START, WALL, Cell, GridWorld
from rlnotes.problems.changing import ChangingMDP
from rlnotes.running.stages import Rollout

_PAINT = {WALL: GREY, CLIFF: "#EEBF99", GOAL: "#B2E2D5"}  # tints of the book's red and green
_LARGEST_CELL, _SMALLEST_RULED, _TALLEST = 56, 6, 300


def is_grid(problem: object) -> bool:
    """Whether ``problem`` has a map at every step."""
    worlds = [problem.before, problem.after] if isinstance(problem, ChangingMDP) else [problem]
    return all(isinstance(world, GridWorld) and hasattr(world, "layout") for world in worlds)


class _Map:
    def __init__(self, world: GridWorld) -> None:
        self.world, self.rows, self.columns = world, len(world.layout), len(world.layout[0])
        self.side = min((WIDTH - 2) / self.columns, _TALLEST / self.rows, _LARGEST_CELL)
        self.left = (WIDTH - self.side * self.columns) / 2
        o = world.outcomes
        self.worst_reward = o.reward.min()
        moves = np.unique(np.column_stack([o.state, o.next_state]), axis=0)
        leaps = (np.bincount(moves[:, 0])[moves[:, 0]] == 1) & (moves[:, 0] != moves[:, 1])
        self.jumps = {world.states[s] for s in moves[leaps, 0]}  # every action leads to one place

    def point(self, i: float, j: float) -> Point:
        """The centre of a cell."""
        return self.left + (j + 0.5) * self.side, 1 + (i + 0.5) * self.side

    def mark(self, i: int, j: int) -> str:
        return self.world.layout[i][j] if 0 <= i < self.rows and 0 <= j < self.columns else WALL

    def shapes(self) -> list[Shape]:
        side, rows, columns = self.side, self.rows, self.columns
        shapes: list[Shape] = [box(self.left, 1, columns * side, rows * side, WHITE, GREY)]
        letters: list[Shape] = []
        for i, row in enumerate(self.world.layout):
            for run in re.finditer(f"{WALL}+|{CLIFF}+|{GOAL}+", row):
                corner = self.point(i - 0.5, run.start() - 0.5)
                shapes.append(box(*corner, len(run[0]) * side, side, _PAINT[run[0][0]]))
            for end in re.finditer(f"{START}|{GOAL}", row):
                corner = self.point(i + 0.28, end.start() - 0.3)  # clear of the path
                letters.append(Text(corner, end[0], 0.36 * side, INK))
        across = [((i, 0), (i, columns)) for i in range(rows + 1)]
        down = [((0, j), (rows, j)) for j in range(columns + 1)]
        for ends in across + down if side >= _SMALLEST_RULED else []:
            shapes.append(Line([self.point(i - 0.5, j - 0.5) for i, j in ends], GREY, 0.5))
        return shapes + letters

    def changes(self, before: "_Map") -> list[Shape]:
        """The cells that are not as they were ``before``."""
        cells = itertools.product(range(self.rows), range(self.columns))
        changed = {
            (i, j): self.mark(i, j) for i, j in cells if self.mark(i, j) != before.mark(i, j)
        }
        return [
            box(*self.point(i - 0.5, j - 0.5), self.side, self.side, _PAINT.get(mark, WHITE), GREY)
            for (i, j), mark in changed.items()
        ]

    def agent(self, cell: Cell, action: str | None) -> list[Shape]:
        """A disc, with an arrow for the action that brought it here."""
        (x, y), radius = self.point(*cell), max(0.36 * self.side, 4)
        if action is None:
            return [Disc((x, y), radius, BLUE)]
        down, right = MOVES[action]
        tail = x - 0.7 * radius * right, y - 0.7 * radius * down
        pointer = arrow(tail, math.atan2(down, right), 1.4 * radius, WHITE)
        return [Disc((x, y), radius, BLUE), pointer]

    def track(self, cell: Cell, action: str, landing: Cell, reward: float) -> list[Shape]:
        """The line of one step. It is dashed for a jump, and ends in a cross for a fall."""
        (i, j), (down, right) = cell, MOVES[action]
        width, distance = max(self.side / 9, 1), abs(landing[0] - i) + abs(landing[1] - j)
        ways = [(i + down, j + right), (i + right, j + down), (i - right, j - down)]
        drops = [way for way in ways if self.mark(*way) == CLIFF and cell not in self.jumps]
        # A fall lands on a start, and beside one only its reward tells it from an ordinary step.
        if drops and self.mark(*landing) == START and (distance > 1 or reward == self.worst_reward):
            (x, y), arm = self.point(*drops[0]), self.side / 5
            cross = [((x - arm, y - d), (x + arm, y + d)) for d in (arm, -arm)]
            edge = Line((self.point(*cell), (x, y)), SKY, width)
            return [edge, *(Line(stroke, RED, width) for stroke in cross)]
        ends = tuple(sorted([self.point(*cell), self.point(*landing)]))
        return [Line(ends, SKY, width / (1 + (distance > 1)), distance > 1)] if distance else []


def grid_scene(problem: Any, rollout: Rollout) -> Scene:
    """The agent and its path. The walls of a maze that changes move when it does."""
    changing = isinstance(problem, ChangingMDP)
    maps = {0: problem.before, problem.at: problem.after} if changing else {0: problem}
    board = _Map(maps[0])
    cells: list[Cell] = [problem.states[s] for s in rollout.snapshots]
    backdrop, frames = board.shapes(), [Frame(board.agent(cells[0], None))]
    for step, (a, reward) in enumerate(zip(rollout.actions, rollout.rewards, strict=True), 1):
        action = str(problem.actions[a])
        trail = board.track(cells[step - 1], action, cells[step], reward)
        if step in maps:
            before, board = board, _Map(maps[step])
            trail += board.changes(before)
        frames.append(Frame(board.agent(cells[step], action), trail))
    return Scene("a grid", board.rows * board.side + 2, backdrop, frames, rate=5)
