import multiprocessing
import random
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pytest
from distributed import Client

import rlnotes as rl
from tests.models import ReadersCopy

CLIFF = rl.envs.cliff_walking()


class Yielding(ReadersCopy):
    def step(self, s, a, rng):
        time.sleep(0)  # invites another thread in, which would expose a shared position
        return super().step(s, a, rng)


@pytest.mark.parametrize("env", [CLIFF, Yielding(CLIFF)], ids=["compiled", "stateful"])
def test_the_result_depends_on_neither_workers_nor_runs(env):
    settings = {"episodes": 3, "max_steps": 40, "rng": 7}
    reference = rl.repeat(rl.q_learning, CLIFF, runs=8, workers=1, **settings)
    assert len({run.tobytes() for run in reference.q}) == 8
    for workers, runs in [(1, 8), (2, 8), (5, 6)]:
        again = rl.repeat(rl.q_learning, env, runs=runs, workers=workers, **settings)
        assert (again.q == reference.q[:runs]).all()
    assert not hasattr(env, "position")


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState, random.Random])
def test_a_generator_inside_an_argument_is_reseeded(make):
    def draw(holder, rng):
        return holder["own"].random()

    draws = rl.repeat(draw, {"own": make(0)}, runs=5, rng=0)
    assert len(set(draws)) == 5
    assert (draws == rl.repeat(draw, {"own": make(0)}, runs=5, rng=0, workers=1)).all()


def test_a_generator_as_the_seed_moves_on():
    rng = np.random.default_rng(0)
    first, second = (rl.repeat(lambda rng: rng.random(), runs=3, rng=rng) for _ in range(2))
    assert not set(first) & set(second)


def test_records_are_stacked_and_keep_their_labels():
    runs = rl.repeat(rl.q_learning, CLIFF, runs=3, rng=0, episodes=4, record_at=[0, 4])
    assert (runs.q.shape, runs.returns.shape, runs.policy.shape) == ((3, 38, 4), (3, 4), (3, 38))
    assert (runs.history.shape, runs.record_at.tolist()) == ((3, 2, 38, 4), [0, 4])
    assert runs.states == CLIFF.states
    assert "mean of 3 runs" in repr(runs)


def test_a_readers_own_results_are_stacked():
    class Pair(NamedTuple):
        number: float
        more: dict

    result = rl.repeat(lambda rng: Pair(1.0, {"list": [1, 2], "text": "a"}), runs=3, rng=0)
    assert result.number.shape == (3,)
    assert (result.more["list"].shape, result.more["text"]) == ((3, 2), ["a"] * 3)


def test_runs_of_unequal_length_are_masked_not_padded():
    runs = rl.repeat(rl.td0, rl.envs.random_walk(), runs=20, rng=0, steps=100)
    assert np.ma.is_masked(runs.lengths)
    assert (runs.lengths.sum(axis=1) == 100).all() and runs.lengths.min() >= 1


def test_a_key_that_some_runs_lack_is_masked():
    def estimates(rng):
        episodes = rl.sample_episodes(rl.envs.merging_paths(), episodes=1, rng=rng)
        return rl.mc_estimates(episodes, gamma=1)

    result = rl.repeat(estimates, runs=30, rng=0)
    assert result["s1"].count() + result["s2"].count() == 30


def test_an_error_stops_the_study():
    calls = []

    def fail(rng):
        calls.append(threading.get_ident())
        time.sleep(0.01)
        raise ValueError("broken")

    with pytest.raises(ValueError, match="broken"):
        rl.repeat(fail, runs=2000, rng=0)
    assert len(calls) < 2000


@pytest.mark.parametrize(
    ("delay", "variable", "shows"), [(0.01, "1", True), (0.01, "0", False), (1e3, "1", False)]
)
@pytest.mark.parametrize("workers", [1, 2])
def test_the_bar_shows_only_on_long_runs(monkeypatch, capsys, delay, variable, shows, workers):
    monkeypatch.setattr("rlnotes.core.progress._SECONDS_BEFORE_PROGRESS", delay)
    monkeypatch.setenv("RLNOTES_PROGRESS", variable)
    rl.repeat(lambda rng: time.sleep(0.1), runs=4, rng=0, workers=workers)
    assert ("/4" in capsys.readouterr().err) == shows


@pytest.mark.parametrize("options", [{"runs": 0}, {"workers": 0}, {"rng": -1}, {"runs": 10**9}])
def test_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        rl.repeat(lambda rng: 0, **{"runs": 2} | options)


@pytest.fixture(params=["threads", "processes", "dask"])
def executor(request):
    if request.param == "dask":
        local = {"host": "127.0.0.1", "dashboard_address": None}
        with Client(n_workers=2, threads_per_worker=1, **local) as client:
            yield client.get_executor()
    elif request.param == "processes":
        with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
            yield pool
    else:
        with ThreadPoolExecutor(3) as pool:
            yield pool


def test_any_executor_gives_the_same_runs_and_errors_and_stays_open(executor):
    for env, runs in [(CLIFF, 250), (ReadersCopy(CLIFF), 5)]:
        settings = {"runs": runs, "rng": 3, "episodes": 4, "max_steps": 50, "alpha": rl.decay()}
        here = rl.repeat(rl.q_learning, env, **settings)
        there = rl.repeat(rl.q_learning, env, executor=executor, **settings)
        assert (there.q == here.q).all() and (there.returns == here.returns).all()
        assert there.states.index((3, 0)) == CLIFF.states.index((3, 0))
    with pytest.raises(ValueError, match="alpha must be between"):
        rl.repeat(rl.q_learning, CLIFF, runs=3, episodes=1, alpha=2, executor=executor)
    assert executor.submit(abs, -1).result() == 1


def test_an_executor_is_checked():
    with pytest.raises(ValueError, match="get_executor"):
        rl.repeat(lambda rng: 0, runs=2, executor="dask")
    with ThreadPoolExecutor() as pool, pytest.raises(ValueError, match="leave workers"):
        rl.repeat(lambda rng: 0, runs=2, executor=pool, workers=2)


ENDLESS_RUNS = {
    "compiled": "rl.q_learning(ring, episodes=10**6, max_steps=10**15, rng=rng)",
    "by hand": "[ring.step(0, 0, rng) and None for _ in iter(int, 1)]",
    "nested": "rl.repeat(rl.q_learning, ring, runs=9, episodes=9, max_steps=10**15, rng=rng)",
    "nested in turn": "rl.repeat(rl.sarsa, ring, runs=1, workers=1, episodes=1, max_steps=10**15)",
}


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("run", ENDLESS_RUNS.values(), ids=ENDLESS_RUNS)
def test_ctrl_c_stops_runs_that_are_under_way(run, workers):
    script = f"""
import signal
import rlnotes as rl
signal.signal(signal.SIGINT, signal.default_int_handler)
ring = rl.envs.ring()
rl.q_learning(ring, steps=1)
def experiment(rng):
    print("running", flush=True)
    return {run}
rl.repeat(experiment, runs=100, workers={workers})
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            assert "running" in process.stdout.readline()
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            # Python waits for its threads as it exits, and these runs would never end.
            assert process.communicate(timeout=120)[1].endswith("KeyboardInterrupt\n")
        finally:
            process.kill()
