"""Run an experiment on many seeds."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, Executor, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any

import numpy as np

from rlnotes.core import checks, limits, stopping
from rlnotes.core.copying import Original
from rlnotes.core.progress import Progress
from rlnotes.core.types import Bools, Seed
from rlnotes.running.stacking import bytes_held, stack

_MOST_BATCHES = 200  # enough for a smooth progress bar, and each costs a hand-over


def repeat(
    experiment: Callable[..., Any],
    /,
    *args: Any,
    runs: int,
    rng: Seed = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    **kwargs: Any,
) -> Any:
    """Call ``experiment(*args, rng=..., **kwargs)`` on independent seeds and stack the results.

    Run i depends only on ``rng`` and i: not on ``workers``, ``executor`` or ``runs``. Each run
    gets its own deep copy of the arguments, and any random generator inside them is reseeded. So
    pass a stateful environment as an argument; one that ``experiment`` reaches as a global is
    shared, as is the state behind ``np.random.rand``. An environment keeps whatever was set on it
    after it was made, or else is refused.

    Ctrl-C returns at once and cancels the runs that have not begun. On threads it also stops
    those under way, at their next step of a learner or of an MDP.

    Args:
        experiment: A learner, or any function with an ``rng`` argument.
        runs: Up to a million. Their results may take up to 4 GB, as judged by the first.
        workers: How many threads; by default one for each core. Only compiled loops gain. With
            one worker, or in a browser, the runs take turns in the calling thread.
        executor: Where to run in place of threads: any ``concurrent.futures.Executor``, such as a
            ``ProcessPoolExecutor`` or a Dask client's ``get_executor()``. It is left open.
        progress: Whether to show a bar after two seconds. By default it shows unless the
            environment variable ``RLNOTES_PROGRESS`` is 0. With one worker it is drawn
            only as runs end.

    Returns:
        What ``experiment`` returns, with a new first axis on every number or array in it.
        Where runs differ in length, or some lack a key, the array is a masked array.
        Labels and ``record_at`` are kept once, and must be the same in every run. A model is kept
        once too, unless the runs drew their own, and then ``.mdp`` is a list.
    """
    if not callable(experiment):
        raise ValueError(
            "repeat takes the function first and then its arguments, as in "
            f"repeat(rl.q_learning, env, runs=100, ...), not a {type(experiment).__name__}"
        )
    runs = checks.count("runs", runs, most=limits.RUNS)
    advice = "so build the object inside the experiment, or pass a list in place of a generator"
    call = Original((experiment, args, tuple(kwargs.items())), f"each run needs its own, {advice}")
    pool = _executor(executor, workers)
    run = partial(_run, call, checks.generator(rng).integers(2**63, size=2).tolist(), runs)
    try:
        with Progress(progress, total=runs, unit="run") as bar:
            return stack(_in_turn(run, runs, bar) if pool is None else _on(pool, run, runs, bar))
    finally:
        if pool is not None and pool is not executor:
            pool.shutdown(wait=False)


def _executor(given: Executor | None, workers: int | None) -> Executor | None:
    """Where to run, or None for the calling thread."""
    if given is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        workers = (cores or 1) if workers is None else checks.count("workers", workers)
        return None if workers == 1 or sys.platform == "emscripten" else ThreadPoolExecutor(workers)
    if not isinstance(given, Executor):
        raise ValueError(
            f"executor must be a concurrent.futures.Executor, not a {type(given).__name__}; "
            "for a Dask client, pass client.get_executor()"
        )
    if workers is not None:
        raise ValueError("an executor has its own workers, so leave workers= out")
    return given


def _run(call: Original[Any], entropy: list[int], runs: int, i: int) -> Any:
    stopping.heed()
    rng = np.random.default_rng(np.random.SeedSequence(entropy, spawn_key=(i,)))
    experiment, args, kwargs = call.copy(rng)
    result = experiment(*args, rng=rng, **dict(kwargs))
    if i == 0 and (size := runs * bytes_held(result)) > limits.RESULT_BYTES:
        raise ValueError(
            f"judging by the first run, the results would take {size / 1e9:,.1f} GB, and the "
            f"limit is {limits.RESULT_BYTES / 1e9:g} GB; lower runs, or return less from each"
        )
    return result


def _in_turn(run: Callable[[int], Any], runs: int, bar: Progress) -> list[Any]:
    results = []
    for i in range(runs):
        results.append(run(i))
        bar.advance(1)
    return results


def _on(pool: Executor, run: Callable[[int], Any], runs: int, bar: Progress) -> list[Any]:
    """The results in order, so that the error raised is always that of the first failed run."""
    called_off, size = stopping.new_flag(), -(-runs // _MOST_BATCHES)
    futures: list[Future[list[Any]]] = []
    try:
        for first in range(0, runs, size):
            numbers = range(first, min(first + size, runs))
            futures.append(pool.submit(partial(_batch, run, numbers, called_off)))
        pending = set(futures)
        while pending:
            stopping.heed()  # this study may itself be one run of another
            done, pending = wait(pending, timeout=0.25, return_when=FIRST_EXCEPTION)
            if any(future.exception() for future in done):
                break
            bar.advance(sum(len(future.result()) for future in done))
        return [result for future in futures for result in future.result()]
    finally:
        called_off[0] = True
        for future in futures:
            future.cancel()


def _batch(run: Callable[[int], Any], numbers: range, called_off: Bools) -> list[Any]:
    with stopping.watching(called_off):
        return [run(i) for i in numbers]
