"""A reader's loop and a reader's class under ``rl.compiled``, against the package's own."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

import rlnotes as rl
from benchmarks.racing import race, timed
from rlnotes.display.source import listing

ROUNDS = 7
CLIFF, CAR = rl.envs.cliff_walking(), rl.envs.MountainCar()
TABULAR = {"alpha": 0.5, "epsilon": 0.1}
TILED = {"features": rl.TileCoding(CAR.low, CAR.high), "alpha": 0.05, "max_steps": 1_000}

# From a number of steps and a seed, to a run.
Learner = Callable[[int, int], Any]


class Cliff:
    """The cliff as a reader would write it, with the same states and actions."""

    n_states, n_actions, gamma = CLIFF.n_states, 4, 1.0

    def __init__(self) -> None:
        moves = {"up": (-1, 0), "right": (0, 1), "down": (1, 0), "left": (0, -1)}
        self.moves = np.array([moves[str(action)] for action in CLIFF.actions])
        self.cells = np.array(list(CLIFF.states))
        self.numbers = np.full((4, 12), -1)
        self.numbers[*self.cells.T] = np.arange(self.n_states)

    def reset(self, rng: np.random.Generator) -> int:
        return self.numbers[3, 0]

    def step(self, s: int, a: int, rng: np.random.Generator) -> tuple[int, float, bool, bool]:
        row = min(max(self.cells[s, 0] + self.moves[a, 0], 0), 3)
        column = min(max(self.cells[s, 1] + self.moves[a, 1], 0), 11)
        if row == 3 and 0 < column < 11:
            return self.numbers[3, 0], -100.0, False, False
        return self.numbers[row, column], -1.0, row == 3 and column == 11, False


class Car:
    """The mountain car, likewise."""

    n_actions, gamma = 3, 1.0

    def reset(self, rng: np.random.Generator) -> tuple[float, float]:
        return -0.6 + 0.2 * rng.random(), 0.0

    def step(self, s: Any, a: int, rng: np.random.Generator) -> tuple[Any, float, bool, bool]:
        x, v = s
        v = min(max(v + ((a - 1) * 0.001 - 0.0025 * np.cos(3 * x)), -0.07), 0.07)
        x = min(max(x + v, -1.2), 0.6)
        if x == -1.2 and v < 0:
            v = 0.0
        return (x, v), -1.0, x >= 0.5 and v >= 0, False


def rivals(learner: Any, runner: Any, problem: Any, own: type, options: Any) -> dict[str, Learner]:
    """The package's learner, and the four ways to run its listing and a copy of its problem."""
    cell: dict[str, Any] = {}
    exec(listing(learner), cell)
    loop = cell[f"{learner.__name__}_loop"]
    quick_loop, quick_class = rl.compiled(loop), rl.compiled(type(own.__name__, (own,), {}))
    calls = {
        "the package's own": (learner, problem),
        "compiled loop": (runner, quick_loop, problem),
        "compiled class": (learner, quick_class()),
        "both compiled": (runner, quick_loop, quick_class()),
        "both plain": (runner, loop, own()),
    }

    def run(call: Any, steps: int, seed: int) -> Any:
        return call[0](*call[1:], steps=steps, rng=seed, **options)

    return {name: functools.partial(run, call) for name, call in calls.items()}


def steps_per_second(learner: Learner, steps: int, runs: int) -> float:
    seconds, _ = timed(lambda: [learner(steps, seed) for seed in range(runs)])
    return steps * runs / seconds


def compare(title: str, learners: dict[str, Learner], total: int) -> None:
    """Print each one's first wait and its speeds, after checking that all take the same steps."""
    waits, returns = {}, []
    for name, learner in learners.items():
        waits[name], _ = timed(functools.partial(learner, 1, 0))
        returns.append(learner(5_000, 0).returns)
        np.testing.assert_array_equal(returns[-1], returns[0])
    columns = {"first call, s": waits}
    for steps in (total, 10_000):
        turns = {
            name: functools.partial(steps_per_second, learner, steps, total // steps)
            for name, learner in learners.items()
        }
        turns["both plain"] = functools.partial(steps_per_second, learners["both plain"], 10_000, 1)
        speeds = race(turns, ROUNDS)
        if steps == total:
            columns["million steps/s"] = {name: speed / 1e6 for name, speed in speeds.items()}
        ours = speeds["the package's own"]
        columns[f"share, runs of {steps:,}"] = {name: s / ours for name, s in speeds.items()}
    print(title)
    print(rl.Table(columns), end="\n\n")


def main() -> None:
    """Print each speed, as a share of the package's own, and how long the first call takes."""
    tabular = rivals(rl.q_learning, rl.run_control, CLIFF, Cliff, TABULAR)
    compare("Q-learning on the cliff", tabular, 10_000_000)
    tiled = rivals(rl.semi_gradient_sarsa, rl.run_linear_control, CAR, Car, TILED)
    compare("SARSA with tiles on the mountain car", tiled, 1_000_000)
    print("The aim is half the package's speed. A first call includes compiling.")


if __name__ == "__main__":
    main()
