"""Cliff-walking Q-learning against the loop that most tutorials write, and against C."""

import ctypes
import functools
import inspect
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import rlnotes as rl
from benchmarks.racing import race, timed
from rlnotes.tabular.q_learning import q_learning_loop

ALPHA, EPSILON = 0.5, 0.1
RUN_LENGTHS = 500, 50_000
ROUNDS = 7

CLIFF = rl.envs.cliff_walking()

# From a number of episodes and a seed, to the steps taken and the learned value of the start.
Learner = Callable[[int, int], tuple[int, float]]


def gymnasium_run(episodes: int, seed: int) -> tuple[int, float]:
    """A loop over Gymnasium's environment, with the table in NumPy."""
    env, rng = gymnasium.make("CliffWalking-v1"), np.random.default_rng(seed)
    q, steps = np.zeros((48, 4)), 0
    start, _ = env.reset(seed=seed)
    for _episode in range(episodes):
        (s, _), done = env.reset(), False
        while not done:
            # Taking the first of tied actions is the usual short cut, and favours the peer.
            a = int(rng.integers(4)) if rng.random() < EPSILON else int(q[s].argmax())
            s_next, r, terminated, truncated, _ = env.step(a)
            target = float(r) + (0.0 if terminated else q[s_next].max())
            q[s, a] += ALPHA * (target - q[s, a])
            s, done, steps = s_next, terminated or truncated, steps + 1
    return steps, q[start].max()


def rlnotes_run(episodes: int, seed: int) -> tuple[int, float]:
    """The same run through the public function, argument checks and records included."""
    run = rl.q_learning(CLIFF, episodes=episodes, alpha=ALPHA, epsilon=EPSILON, rng=seed)
    return int(run.lengths.sum()), float(CLIFF.start @ run.v)


def plain_run(episodes: int, seed: int) -> tuple[int, float]:
    """The same source as plain Python, which is how it runs on a reader's own class."""
    loop = inspect.unwrap(q_learning_loop)
    run = rl.run_control(loop, CLIFF, episodes=episodes, alpha=ALPHA, epsilon=EPSILON, rng=seed)
    return int(run.lengths.sum()), float(CLIFF.start @ run.v)


def c_run(episodes: int, seed: int) -> tuple[int, float]:
    """The same run in ``cliff.c``, which knows only this problem and records nothing."""
    value = ctypes.c_double()
    return _c_loop()(episodes, ALPHA, EPSILON, seed, ctypes.byref(value)), value.value


@functools.cache
def _c_loop() -> Any:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name("cliff.c"), Path(folder) / "cliff.so"
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", library], check=True)
        loop = ctypes.CDLL(str(library)).q_learning
    real = ctypes.c_double
    loop.argtypes = ctypes.c_int, real, real, ctypes.c_uint64, ctypes.POINTER(real)
    loop.restype = ctypes.c_int64
    return loop


def steps_per_second(learner: Learner, episodes: int, runs: int) -> float:
    """The speed of ``learner``, after checking that every run learns the right answer."""
    seconds, results = timed(lambda: [learner(episodes, seed) for seed in range(runs)])
    steps, values = zip(*results, strict=True)
    np.testing.assert_allclose(values, CLIFF.start @ rl.solve(CLIFF).v, atol=0.01)
    return sum(steps) / seconds


def main() -> None:
    """Print each speed, and ours as a multiple of it."""
    rlnotes_run(1, 0), c_run(1, 0)  # compiles
    for episodes in RUN_LENGTHS:
        runs = 500_000 // episodes
        rivals = {
            "rlnotes": functools.partial(steps_per_second, rlnotes_run, episodes, runs),
            "C": functools.partial(steps_per_second, c_run, episodes, runs),
        }
        if episodes == RUN_LENGTHS[0]:
            rivals["Gymnasium"] = functools.partial(steps_per_second, gymnasium_run, episodes, 3)
            rivals["uncompiled"] = functools.partial(steps_per_second, plain_run, episodes, 3)
        speeds = race(rivals, ROUNDS)
        print(f"Cliff-walking Q-learning, {episodes:,} episodes a run")
        columns = {
            "million steps/s": {name: speed / 1e6 for name, speed in speeds.items()},
            "rlnotes / peer": {name: speeds["rlnotes"] / speed for name, speed in speeds.items()},
        }
        print(rl.Table(columns), end="\n\n")
    print("The aims are 500 times Gymnasium, and half of C.")


if __name__ == "__main__":
    main()
