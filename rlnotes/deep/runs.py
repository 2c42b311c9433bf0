"""What training returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, cast

import jax
import numpy as np
from jax import Array
from numpy.typing import ArrayLike

from rlnotes.core import checks
from rlnotes.core.types import Bools, Floats, Ints
from rlnotes.deep.agent import Agent, Spaces, Task
from rlnotes.deep.gymnasium_spaces import GymnasiumSpaces
from rlnotes.deep.wrapper_state import WrapperState
from rlnotes.running.stacking import SHARED, OneForEachRun, stack


class DivergenceError(ValueError):
    """Training produced an infinity or a NaN."""


@dataclass(frozen=True, repr=False, eq=False)
class DeepRun:
    """One or more runs of an agent. Every array but ``record_at`` has a first axis for the runs.

    :func:`~rlnotes.repeat` joins its results along that axis, and adds no other.

    Attributes:
        agent: The agent, or a list of each run's if a repeated experiment drew its own.
        task: The spaces, the discount and the number of steps.
        states: A list of each run's last state.
        record_at: The steps at which records were taken. The first is 0.
        history: What ``record`` returned at each of them, or ``None``.
        evaluations: The greedy policy's mean return at each of them, or ``None``.
        metrics: The means of what ``update`` reported between records, for ``record_at[1:]``.
        returns: The undiscounted sum of each finished episode's rewards. This and the next two
            are masked arrays if the runs finished different numbers of episodes.
        lengths: The number of steps in each of those episodes.
        truncated: Whether each was cut off rather than terminated.
        seconds: The time spent acting and learning, without compiling, recording or evaluating.
        compile_seconds: The time spent getting ready. Only the first run has to compile.
        wrappers: A list of what each run's Gymnasium wrappers learned.
        gymnasium_spaces: The spaces of the Gymnasium environment, or ``None``.
    """

    agent: Agent = field(metadata=SHARED)
    task: Task = field(metadata=SHARED)
    states: list[Any]
    record_at: Ints = field(metadata=SHARED)
    history: Any
    evaluations: Any
    metrics: dict[str, Floats]
    returns: Floats
    lengths: Ints
    truncated: Bools
    seconds: Floats
    compile_seconds: Floats
    wrappers: list[WrapperState]
    gymnasium_spaces: GymnasiumSpaces | None = field(default=None, metadata=SHARED)

    def greedy(self, observation: ArrayLike, run: int = 0) -> Any:
        """The action that one run's final policy takes on seeing the vector ``observation``.

        After :func:`train_gymnasium`, the observation may also be as the environment gave it, and
        the action is ready for the environment's ``step``.
        """
        agent, state = players(self, self.task.spaces)[checks.index("run", run, len(self.states))]
        seen, theirs = checks.finite_floats("observation", observation), self.gymnasium_spaces
        if theirs is not None and seen.shape == theirs.observations.shape:
            seen = theirs.vector(seen)
        if seen.shape != (shape := (self.task.spaces.observation_size,)):
            raise ValueError(f"observation must have shape {shape}, not {seen.shape}")
        choice = np.asarray(greedy_action(agent, self.task, state, seen))
        return choice[()] if theirs is None else np.asarray(theirs.action(choice))[()]

    def recent_returns(self, episodes: int = 10) -> Floats:
        """At each of ``record_at``, the mean return of the latest ``episodes`` training episodes.

        The array is masked where a run had not finished any.
        """
        episodes = checks.count("episodes", episodes)
        means = np.ma.masked_all((len(self.states), len(self.record_at)))
        for run, (returns, lengths) in enumerate(zip(self.returns, self.lengths, strict=True)):
            ends = np.cumsum(np.ma.compressed(lengths))
            for i, finished in enumerate(np.searchsorted(ends, self.record_at, side="right")):
                if finished:
                    means[run, i] = returns[max(0, finished - episodes) : finished].mean()
        return means

    def joined(self, results: Sequence["DeepRun"]) -> "DeepRun":
        """All the runs of ``results``, in order. They must have had the same task as this one."""
        for other in results:
            same = other.task == self.task and other.gymnasium_spaces == self.gymnasium_spaces
            if not same or not np.array_equal(other.record_at, self.record_at):
                raise ValueError(
                    "the runs differ in their spaces, discount, steps or records. Let the "
                    "experiment return only what they can share, such as run.returns"
                )
        agents = [agent for result in results for agent, _ in players(result, self.task.spaces)]
        rows = [(result, i) for result in results for i in range(len(result.states))]
        own = {x.name for x in fields(self) if x.metadata != SHARED} - {"states", "wrappers"}
        arrays = {
            name: stack([_row(getattr(result, name), i) for result, i in rows])
            for name in own
            if any(getattr(result, name) is not None for result in results)
        }
        return replace(
            self,
            agent=cast(Agent, agents[0] if len(set(agents)) == 1 else OneForEachRun(agents)),
            states=[state for result in results for state in result.states],
            wrappers=[learned for result in results for learned in result.wrappers],
            **arrays,
        )

    def __repr__(self) -> str:
        runs = f"{len(self.states)} run{'s' * (len(self.states) > 1)}"
        kinds = dict.fromkeys(type(agent).__name__ for agent, _ in players(self, self.task.spaces))
        return f"{', '.join(kinds)}: {runs} of {self.task.steps:,} steps"


@partial(jax.jit, static_argnums=0)
def greedy_action(agent: Agent, task: Task, state: Any, observation: Array) -> Array:
    """The agent's greedy action, within the bounds."""
    return task.spaces.clip(agent.greedy(state, observation))


def players(run: Any, spaces: Spaces) -> list[tuple[Agent, Any]]:
    """Each run's agent and last state, which must have been trained for these spaces."""
    if not isinstance(run, DeepRun):
        raise ValueError(f"run must be what training returned, not a {type(run).__name__}")
    if run.task.spaces != spaces:
        raise ValueError(f"the agent was trained for {run.task.spaces}, but env has {spaces}")
    agents = run.agent if isinstance(run.agent, OneForEachRun) else [run.agent] * len(run.states)
    return list(zip(agents, run.states, strict=True))


def _row(record: Any, i: int) -> Any:
    """One run's part of something that ``stack`` has made."""
    if isinstance(record, dict):
        return {name: _row(item, i) for name, item in record.items()}
    if isinstance(record, tuple):
        return getattr(record, "_make", tuple)(_row(item, i) for item in record)
    return None if record is None else record[i]
