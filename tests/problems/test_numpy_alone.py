"""Problems are built and repeated with NumPy alone, and with no thread, as in a browser."""

import subprocess
import sys

from tests.blocked import run_with_numpy_alone

PRELUDE = """
import inspect, sys, threading, time
def refuse(self):
    raise RuntimeError("can't start new thread")
threading.Thread.start = refuse
import numpy as np
from rlnotes import MDP, envs, repeat
from rlnotes.core import progress
progress._SECONDS_BEFORE_PROGRESS = 0.01
def draw(rng):
    time.sleep(0.11)  # longer than tqdm leaves between redrawings
    return rng.random()
"""


def test_every_problem_is_built_and_read_back_from_dense_arrays():
    script = """
sys.stderr = sys.stdout
made = [envs.random_mdp(5, 2), envs.bernoulli_bandit([0.5]), envs.gridworld("SG")]
made += [envs.LinearQuadratic().on_grid([-1, 0, 1], [0, 1])]
for _, build in inspect.getmembers(envs, inspect.isfunction):
    if all(p.default is not p.empty for p in inspect.signature(build).parameters.values()):
        made.append(build())
models = [mdp for mdp in made if isinstance(mdp, MDP)]
assert len(models) > 25
for mdp in models:
    again = MDP.from_arrays(mdp.dense_P(), mdp.R, gamma=0.5, order="state-first")
    assert np.allclose(again.R, mdp.R)
assert len(set(repeat(draw, runs=3, workers=1, progress=True))) == 3
"""
    assert run_with_numpy_alone(PRELUDE + script) == ""


def test_a_bar_needs_no_thread_and_is_loaded_only_when_due():
    script = """
repeat(draw, runs=1, workers=1, progress=False)
assert "tqdm" not in sys.modules
sys.platform, platform = "emscripten", sys.platform
repeat(draw, runs=2, workers=2, progress=False)
sys.platform = platform
repeat(draw, runs=3, workers=1, progress=True)
"""
    command = [sys.executable, "-c", PRELUDE + script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert "2/3" in done.stderr and "thread" not in done.stderr
