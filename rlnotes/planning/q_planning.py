"""Q-planning: Q-learning's update on steps drawn from a model, at pairs chosen at random."""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core.compilation import compilable, compiled, inlined
from rlnotes.core.sampling import uniform_index
from rlnotes.core.types import Floats, Ints, Rng, Seed, Step
from rlnotes.planning.sample_model import as_sample_model
from rlnotes.problems.environment import Environment, GuardedEnvironment
from rlnotes.problems.greedy import random_action
from rlnotes.running.monitor import Monitor
from rlnotes.running.runs import ControlRun
from rlnotes.running.schedules import Rate, Schedule
from rlnotes.tabular.setup import DEFAULT_ALPHA, ControlSetup


class States(Protocol):
    """The states to plan for."""

    def any_state(self, rng: Rng) -> int:
        """One of them, each equally likely."""


@inlined
def q_update(
    q: Floats, s: int, a: int, outcome: tuple[int, float, bool], gamma: float, alpha: Rate
) -> None:
    s_next, r, terminated = outcome
    target = r if terminated else r + gamma * max(q[s_next])
    q[s, a] += alpha.next(s, a) * (target - q[s, a])


@compiled
def q_planning_loop(model: Monitor, states: States, q: Floats, alpha: Rate, rng: Rng) -> None:
    while model.has_budget():
        s = states.any_state(rng)
        a = random_action(q[s], rng)
        s_next, r, terminated, _ = model.step(s, a, rng)
        q_update(q, s, a, (s_next, r, terminated), model.gamma, alpha)


def q_planning(
    model: Environment,
    *,
    steps: int,
    alpha: float | Schedule = DEFAULT_ALPHA,
    initial: Any = None,
    record_at: ArrayLike | None = None,
    rng: Seed = None,
) -> ControlRun:
    """Estimate a model's optimal action values from ``steps`` draws at random pairs.

    The options are those of :ref:`learner-options`. There are no episodes, so the record counts
    the whole run as one. Your own class must be a :ref:`sample model <sample-models>`. Unless its
    ``available_actions`` marks terminal states, it is asked only about states that it has been
    seen to start in or go on from.
    """
    problem = as_sample_model(model)
    length: dict[str, Any] = {"steps": steps, "max_steps": steps}  # no state can trap a planner
    setup = ControlSetup(
        problem, alpha=alpha, initial=initial, record_at=record_at, rng=rng, **length
    )
    setup.report_only_data()
    watched = setup.env._replace(jumps=True)
    states: States = _Listed(np.flatnonzero(~problem.terminal))
    if isinstance(problem, GuardedEnvironment) and not problem.terminal.any():
        states = _Discovered(problem)
        watched = watched._replace(inner=setup.noting(states))
    watched.reset(setup.rng)
    q_planning_loop(watched, states, setup.q, setup.alpha, setup.rng)
    return setup.result()


@compilable
class _Listed(NamedTuple):
    states: Ints

    def any_state(self, rng: Rng) -> int:
        return self.states[uniform_index(len(self.states), rng)]


class _Discovered:
    """A reader's class and the states met so far. It may have no answer for an end or a wall."""

    def __init__(self, env: GuardedEnvironment) -> None:
        self._env = env
        self._states: list[int] = []
        self._met: set[int] = set()

    def any_state(self, rng: Rng) -> int:
        self.reset(rng)  # there may be first states that have not come up yet
        return self._states[uniform_index(len(self._states), rng)]

    def reset(self, rng: Rng) -> int:
        return self._meet(self._env.reset(rng))

    def step(self, s: int, a: int, rng: Rng) -> Step:
        s_next, _, terminated, _ = answer = self._env.step(s, a, rng)
        if not terminated:
            self._meet(s_next)
        return answer

    def _meet(self, s: int) -> int:
        if s not in self._met:
            self._met.add(s)
            self._states.append(s)
        return s
