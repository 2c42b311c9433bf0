"""Run an experiment on many seeds."""

import os
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, Executor, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from rlnotes.core import checks, stopping
from rlnotes.core.copying import Original
from rlnotes.core.types import Bools, Seed
from rlnotes.running.stacking import bytes_held, stack

_SECONDS_BEFORE_PROGRESS = 2.0
_MOST_RUNS = 1_000_000
_MOST_BYTES = 4 * 10**9  # and stacking needs as much again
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
        *args: Passed on to ``experiment``.
        runs: How many runs, up to a million. Their results may take up to 4 GB, as judged by the
            first.
        rng: A seed or a Generator.
        workers: How many threads; by default one for each core. Only compiled loops gain.
        executor: Where to run in place of threads: any ``concurrent.futures.Executor``, such as a
            ``ProcessPoolExecutor`` or a Dask client's ``get_executor()``. It is left open.
        progress: Whether to show a bar after two seconds. By default it shows unless the
            environment variable ``RLNOTES_PROGRESS`` is 0.
        **kwargs: Passed on to ``experiment``.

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
    runs = checks.count("runs", runs)
    if runs > _MOST_RUNS:
        raise ValueError(f"runs is {runs:,}, and the limit is {_MOST_RUNS:,}")
    if progress is None:
        progress = os.environ.get("RLNOTES_PROGRESS") != "0"
    progress = checks.flag("progress", progress)
    call = Original(
        (experiment, args, tuple(kwargs.items())),
        "each run needs its own, so build the object inside the experiment, "
        "or pass a list in place of a generator",
    )
    pool = _executor(executor, workers)
    entropy = checks.generator(rng).integers(2**63, size=2).tolist()
    called_off = stopping.new_flag()
    size = -(-runs // _MOST_BATCHES)
    futures: list[Future[list[Any]]] = []
    try:
        for first in range(0, runs, size):
            numbers = range(first, min(first + size, runs))
            futures.append(pool.submit(_Batch(call, entropy, numbers, runs, called_off)))
        return stack(_collect(futures, runs, progress))
    finally:
        called_off[0] = True
        for future in futures:
            future.cancel()
        if executor is None:
            pool.shutdown(wait=False)


@dataclass(frozen=True)
class _Batch:
    """Some of the runs, in a form that can be sent to another process."""

    call: Original[tuple[Callable[..., Any], tuple[Any, ...], tuple[tuple[str, Any], ...]]]
    entropy: list[int]
    numbers: range
    runs: int
    called_off: Bools

    def __call__(self) -> list[Any]:
        results = []
        with stopping.watching(self.called_off):
            for i in self.numbers:
                stopping.heed()
                rng = np.random.default_rng(np.random.SeedSequence(self.entropy, spawn_key=(i,)))
                experiment, args, kwargs = self.call.copy(rng)
                results.append(experiment(*args, rng=rng, **dict(kwargs)))
                if i == 0:
                    _require_room(self.runs * bytes_held(results[0]))
        return results


def _require_room(size: int) -> None:
    if size > _MOST_BYTES:
        raise ValueError(
            f"judging by the first run, the results would take {size / 1e9:,.1f} GB, and the limit "
            f"is {_MOST_BYTES / 1e9:g} GB; lower runs, or repeat a function that returns less"
        )


def _executor(given: Executor | None, workers: int | None) -> Executor:
    if given is None:
        return ThreadPoolExecutor(_cores() if workers is None else checks.count("workers", workers))
    if not isinstance(given, Executor):
        raise ValueError(
            f"executor must be a concurrent.futures.Executor, not a {type(given).__name__}; "
            "for a Dask client, pass client.get_executor()"
        )
    if workers is not None:
        raise ValueError("an executor has its own workers, so leave workers= out")
    return given


def _collect(futures: list[Future[list[Any]]], runs: int, progress: bool) -> list[Any]:
    """The results in order, so that the error raised is always that of the first failed run."""
    with tqdm(
        total=runs,
        unit="run",
        delay=_SECONDS_BEFORE_PROGRESS,
        miniters=0,
        leave=False,
        disable=not progress,
    ) as bar:
        pending = set(futures)
        while pending:
            stopping.heed()  # this study may itself be one run of another
            done, pending = wait(pending, timeout=0.25, return_when=FIRST_EXCEPTION)
            if any(future.exception() for future in done):
                break
            bar.update(sum(len(future.result()) for future in done))
    return [result for future in futures for result in future.result()]


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
