"""What the two drivers share: seeds, records, the progress bar and the watch for divergence."""

import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Protocol

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from tqdm.auto import tqdm

from rlnotes.core import checks, stopping
from rlnotes.core.types import Rng, Seed
from rlnotes.deep.agent import Agent, Spaces, Task
from rlnotes.deep.runs import DeepRun, DivergenceError
from rlnotes.deep.wrapper_state import WrapperState
from rlnotes.running.stacking import stack

_MOST_STEPS = 10**9  # agents count in 32 bits
_MOST_RUNS = 1_000
_SECONDS_BEFORE_PROGRESS = 2.0


class Stretch(NamedTuple):
    """Some rounds of training: three entries for each step, and the totals of the metrics."""

    reward: Any
    terminated: Any
    truncated: Any
    metrics: dict[str, Any]


class Trainer(Protocol):
    """One run in progress. A round is ``agent.interval`` steps and then an update."""

    most_rounds: int

    @property
    def state(self) -> Any:
        """The agent's state, until the next call of :meth:`advance` reuses its storage."""

    @property
    def wrappers(self) -> WrapperState:
        """What the environment's wrappers have learned."""

    def advance(self, rounds: int) -> Stretch:
        """Train for up to ``most_rounds`` rounds."""

    def evaluate(self, episodes: int) -> float:
        """The greedy policy's mean return."""


def plan(agent: Agent, spaces: Spaces, gamma: float, steps: int) -> Task:
    """The task, with ``steps`` rounded up to a whole number of rounds."""
    steps, interval = checks.count("steps", steps), checks.count("interval", agent.interval)
    steps += -steps % interval
    if steps > _MOST_STEPS:
        raise ValueError(f"the run has {steps:,} steps, and the limit is {_MOST_STEPS:,}")
    return Task(spaces, checks.fraction("gamma", gamma), steps)


def generators(rng: Seed, runs: int) -> list[Rng]:
    """A generator for each run. The i-th depends only on ``rng`` and i."""
    if (runs := checks.count("runs", runs)) > _MOST_RUNS:
        raise ValueError(f"runs is {runs:,}, and the limit is {_MOST_RUNS:,}")
    entropy = checks.generator(rng).integers(2**63, size=2).tolist()
    return [np.random.default_rng(seed) for seed in np.random.SeedSequence(entropy).spawn(runs)]


def random_key(rng: Seed) -> Array:
    """A JAX random key, drawn from a seed or a NumPy ``Generator``."""
    bits = checks.generator(rng).integers(2**32, size=2, dtype=np.uint32)
    return jax.random.wrap_key_data(jnp.asarray(bits), impl="threefry2x32")


@partial(jax.jit, static_argnums=0)
def first_state(agent: Agent, task: Task, key: Array) -> Any:
    """``agent.init``, with a definite type for any Python number, which would recompile later."""
    state = jax.tree.map(jnp.asarray, agent.init(key, task))
    return jax.tree.map(lambda x: x.astype(x.dtype) if jax.typeof(x).weak_type else x, state)


def supervise(
    agent: Agent,
    task: Task,
    start: Callable[[Rng], Trainer],
    *,
    runs: int,
    rng: Seed,
    record: Callable[[Any], Any] | None,
    records: int,
    evaluate: int,
    progress: bool | None,
) -> DeepRun:
    """Train each run in turn, pausing to take the records."""
    rngs = generators(rng, runs)
    evaluate = checks.count("evaluate", evaluate, least=0)
    if record is not None and not callable(record):
        raise ValueError(f"record must be a function of the agent's state, not {record!r}")
    rounds = task.steps // agent.interval
    records = min(checks.count("records", records), rounds)
    pauses = np.arange(records + 1) * rounds // records
    if progress is None:
        progress = os.environ.get("RLNOTES_PROGRESS") != "0"
    with tqdm(
        total=len(rngs) * task.steps,
        unit="step",
        unit_scale=True,
        delay=_SECONDS_BEFORE_PROGRESS,
        leave=False,
        disable=not checks.flag("progress", progress),
    ) as bar:
        results = [
            _one_run(agent, task, partial(start, own), pauses, record, evaluate, bar)
            for own in rngs
        ]
    return results[0].joined(results)


def _one_run(
    agent: Agent,
    task: Task,
    start: Callable[[], Trainer],
    pauses: Any,
    record: Callable[[Any], Any] | None,
    evaluate: int,
    bar: Any,
) -> DeepRun:
    began = time.perf_counter()
    trainer = start()
    if task.steps <= (warm_up := getattr(agent, "warm_up", 0)):
        raise ValueError(
            f"steps is {task.steps:,}, and nothing is learned in the {warm_up:,} steps of the "
            "warm-up; raise steps or lower warm_up"
        )
    compile_seconds, seconds = time.perf_counter() - began, 0.0
    episodes, history, evaluations, metrics, done = _Episodes(), [], [], [], 0
    for pause in pauses.tolist():
        totals: dict[str, Any] = {}
        since = pause - done
        while done < pause:
            stopping.heed()
            rounds = min(pause - done, trainer.most_rounds)
            began = time.perf_counter()
            stretch = trainer.advance(rounds)
            seconds += time.perf_counter() - began
            done += rounds
            if not _all_finite((trainer.state, stretch.metrics)):
                raise DivergenceError(
                    f"{type(agent).__name__} diverged within {done * agent.interval:,} steps: it "
                    "holds an infinity or a NaN. Try a smaller learning rate or smaller rewards"
                )
            episodes.extend(stretch)
            totals = {name: totals.get(name, 0.0) + x for name, x in stretch.metrics.items()}
            if episodes.returns:
                bar.set_postfix_str(f"return {np.mean(episodes.returns[-10:]):.4g}", refresh=False)
            bar.update(rounds * agent.interval)
        if since:
            metrics.append({name: total / since for name, total in totals.items()})
        if record is not None:
            history.append(_copied(record(trainer.state)))
        if evaluate:
            evaluations.append(trainer.evaluate(evaluate))
    if hasattr(agent, "vouch_for"):
        agent.vouch_for(trainer.state)
    return DeepRun(
        agent,
        task,
        [trainer.state],
        pauses * agent.interval,
        stack([stack(history)]) if history else None,
        np.array([evaluations]) if evaluate else None,
        stack([stack(metrics)]),
        np.array([episodes.returns]),
        np.array([episodes.lengths], dtype=np.int64),
        np.array([episodes.truncated], dtype=bool),
        np.array([seconds]),
        np.array([compile_seconds]),
        [trainer.wrappers],
    )


def _copied(value: Any) -> Any:
    """NumPy copies of a record's arrays, with lists as tuples, which ``stack`` goes inside."""
    if isinstance(value, dict):
        return {name: _copied(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return getattr(value, "_make", tuple)(map(_copied, value))
    return np.array(value)


def _all_finite(tree: Any) -> bool:
    floats = (x for x in jax.tree.leaves(tree) if jnp.issubdtype(x.dtype, jnp.floating))
    return all(np.isfinite(np.asarray(x)).all() for x in floats)


class _Episodes:
    """Cuts a stream of steps into episodes."""

    def __init__(self) -> None:
        self.returns: list[float] = []
        self.lengths: list[int] = []
        self.truncated: list[bool] = []
        self._reward, self._steps = 0.0, 0

    def extend(self, stretch: Stretch) -> None:
        ends = np.flatnonzero(stretch.terminated | stretch.truncated)
        rewards = self._reward + np.cumsum(stretch.reward, dtype=np.float64)
        *returns, self._reward = np.diff(rewards[ends], prepend=0, append=rewards[-1]).tolist()
        steps = np.diff(ends + 1, prepend=-self._steps, append=len(rewards))
        *lengths, self._steps = steps.tolist()
        self.returns += returns
        self.lengths += lengths
        self.truncated += (~stretch.terminated[ends]).tolist()
