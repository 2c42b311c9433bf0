"""Empirical dynamic programming: value and policy iteration, with averages for expectations."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rlnotes.core import checks, stopping
from rlnotes.core.compilation import compiled
from rlnotes.core.labels import Labels
from rlnotes.core.tables import ShownAsTable, Table
from rlnotes.core.types import Floats, Ints, Rng, Seed
from rlnotes.planning.generative import GenerativeModel, generative_model
from rlnotes.planning.sample_model import as_sample_model
from rlnotes.problems.environment import Environment, Problem
from rlnotes.problems.greedy import greedy_policy
from rlnotes.problems.policies import PolicyLike, policy_table
from rlnotes.running.stacking import SHARED
from rlnotes.tabular.initial import initial_values

_MOST_CALLS = 10**9  # in one iteration, which cannot be interrupted
_MOST_HISTORY_ENTRIES = 250_000_000
_NEGLIGIBLE_DISCOUNT = 1e-3


@dataclass(frozen=True, repr=False, eq=False)
class EmpiricalRun(ShownAsTable):
    """What empirical value iteration and empirical policy iteration return.

    Attributes:
        q: The last sampled look-ahead, shape (S, A), with ``-inf`` for an unavailable action.
        history: With ``keep_history=True``, ``q`` after iteration 1, 2, ... Otherwise empty.
        states: The state labels.
        actions: The action labels.
    """

    q: Floats
    history: Floats
    states: Labels = field(metadata=SHARED)
    actions: Labels = field(metadata=SHARED)

    @property
    def v(self) -> Floats:
        """The highest action value in each state."""
        return self.q.max(axis=-1)

    @property
    def policy(self) -> Ints:
        """The index of the first greedy action in each state."""
        return greedy_policy(self.q)

    @property
    def policies(self) -> Ints:
        """The same for each table in ``history``."""
        return greedy_policy(self.history)

    def table(self) -> Table:
        """The estimate, state by state."""
        q = self.q.mean(axis=0) if self.q.ndim > 2 else self.q
        columns = {f"q(·, {a})": q[:, i] for i, a in enumerate(self.actions)}
        table = Table(columns, rows=self.states, corner="state")
        if self.q.ndim > 2:
            table.notes.append(f"mean of {len(self.q):,} runs")
        return table


@compiled
def sampled_look_ahead(env: GenerativeModel, v: Floats, samples: int, rng: Rng) -> Floats:
    q = np.where(env.available, 0.0, -np.inf)
    for s, a in env.pairs:
        total = 0.0
        for _ in range(samples):
            s_next, r, terminated, _truncated = env.step(s, a, rng)
            total += r if terminated else r + env.gamma * v[s_next]
        q[s, a] = total / samples
    return q


@compiled
def rollout_values(
    env: GenerativeModel, policy: Ints, rollouts: int, horizon: int, rng: Rng
) -> Floats:
    v = np.zeros(len(policy))
    for start in env.states:
        for _ in range(rollouts):
            s, discount = start, 1.0
            for _t in range(horizon):
                s, r, terminated, _truncated = env.step(s, policy[s], rng)
                v[start] += discount * r
                discount *= env.gamma
                if terminated:
                    break
    return v / rollouts


def empirical_value_iteration_loop(
    env: GenerativeModel, v: Floats, samples: int, rng: Rng
) -> Iterator[Floats]:
    while True:
        q = sampled_look_ahead(env, v, samples, rng)
        v = q.max(axis=1)
        yield q


def empirical_policy_iteration_loop(
    env: GenerativeModel, policy: Ints, samples: int, rollouts: int, horizon: int, rng: Rng
) -> Iterator[Floats]:
    while True:
        v = rollout_values(env, policy, rollouts, horizon, rng)
        q = sampled_look_ahead(env, v, samples, rng)
        policy = greedy_policy(q)
        yield q


def empirical_value_iteration(
    env: Environment,
    *,
    samples: int,
    iterations: int,
    initial: Any = 0.0,
    keep_history: bool = False,
    rng: Seed = None,
) -> EmpiricalRun:
    """Value iteration that needs only a simulator. Its error settles at order 1/√samples.

    Args:
        env: An MDP, or your own class, which must be a :ref:`sample model <sample-models>`. It is
            asked about every state in which it offers an action, so have ``available_actions``
            offer none in a wall or a terminal state. What it says of truncation is ignored.
        samples: The fresh draws for each state and action in each iteration. One iteration may
            make up to 10⁹ draws in all.
        iterations: The number of sweeps.
        initial: The first values: a number, an array, or a dict by state.
        keep_history: Whether to keep the table of every iteration.
        rng: A seed or a Generator.
    """
    problem, samples = as_sample_model(env), checks.count("samples", samples)
    v = initial_values(problem, initial, (problem.n_states,))
    model = generative_model(problem)
    _require_affordable(len(model.pairs) * samples, "samples")
    tables = empirical_value_iteration_loop(model, v, samples, checks.generator(rng))
    return _run(problem, tables, iterations, keep_history)


def empirical_policy_iteration(
    env: Environment,
    *,
    samples: int,
    iterations: int,
    rollouts: int | None = None,
    horizon: int | None = None,
    initial_policy: PolicyLike = None,
    keep_history: bool = False,
    rng: Seed = None,
) -> EmpiricalRun:
    """Policy iteration that evaluates by rollouts and improves by a sampled look-ahead.

    The other arguments are those of :func:`empirical_value_iteration`.

    Args:
        rollouts: The rollouts from each state in each evaluation; by default, ``samples``.
        horizon: The most steps in a rollout. By default, enough for the discount to fall to
            0.001, so at γ = 1 it must be given.
        initial_policy: A deterministic policy; by default, the first available action.
    """
    problem, samples = as_sample_model(env), checks.count("samples", samples)
    rollouts = samples if rollouts is None else checks.count("rollouts", rollouts)
    horizon = checks.count("horizon", _horizon(problem.gamma) if horizon is None else horizon)
    policy = _deterministic(problem, initial_policy)
    model = generative_model(problem)
    calls = len(model.pairs) * samples + len(model.states) * rollouts * horizon
    _require_affordable(calls, "samples, rollouts or horizon")
    rng = checks.generator(rng)
    tables = empirical_policy_iteration_loop(model, policy, samples, rollouts, horizon, rng)
    return _run(problem, tables, iterations, keep_history)


def _horizon(gamma: float) -> int:
    if gamma == 1:
        raise ValueError("at gamma = 1 a rollout may never end, so give horizon=")
    return 1 if gamma == 0 else math.ceil(math.log(_NEGLIGIBLE_DISCOUNT, gamma))


def _deterministic(problem: Problem, policy: PolicyLike) -> Ints:
    if policy is None:
        return problem.available.argmax(axis=1)
    table = policy_table(problem, policy)
    for s in np.flatnonzero(table.max(axis=1) < 1)[:1]:
        raise ValueError(
            f"initial_policy must be deterministic, but mixes in state {problem.states[s]!r}"
        )
    return table.argmax(axis=1)


def _require_affordable(calls: int, culprits: str) -> None:
    if calls > _MOST_CALLS:
        raise ValueError(
            f"one iteration could take {calls:,} draws, and the limit is {_MOST_CALLS:,}; "
            f"lower {culprits}"
        )


def _run(
    problem: Problem, tables: Iterator[Floats], iterations: int, keep_history: bool
) -> EmpiricalRun:
    iterations = checks.count("iterations", iterations, most=_MOST_CALLS)
    kept = iterations if checks.flag("keep_history", keep_history) else 0
    if (entries := kept * problem.available.size) > _MOST_HISTORY_ENTRIES:
        raise ValueError(
            f"keep_history asks for {entries:,} numbers, and the limit is {_MOST_HISTORY_ENTRIES:,}"
        )
    history = np.empty((kept, *problem.shape))
    with np.errstate(over="ignore", invalid="ignore"):
        for k, q in enumerate(itertools.islice(tables, iterations)):
            stopping.heed()
            if not np.isfinite(q[problem.available]).all():
                raise ValueError("the estimates overflowed: scale the rewards down")
            if keep_history:
                history[k] = q
    return EmpiricalRun(q, history, problem.states, problem.actions)
