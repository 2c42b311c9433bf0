"""Empirical dynamic programming, with averages for expectations: in a table, or fitted."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, limits, stopping
from rlnotes.core.compilation import compilable, compiled
from rlnotes.core.labels import Labels
from rlnotes.core.types import Bools, Floats, Ints, Rng, Seed, Step
from rlnotes.planning.sample_model import as_sample_model
from rlnotes.problems.environment import (
    ContinuousEnvironment,
    Environment,
    Problem,
    is_continuous,
    require_members,
)
from rlnotes.problems.greedy import greedy_policy
from rlnotes.problems.policies import PolicyLike, deterministic
from rlnotes.running import time_limit
from rlnotes.running.monitor import iterate
from rlnotes.running.options import RECORDING, takes
from rlnotes.running.results import Rows
from rlnotes.running.runs import ControlRun, Run
from rlnotes.tabular.value_table import initial_values

_NEGLIGIBLE_DISCOUNT = 1e-3


class EmpiricalRun(ControlRun):
    """A :class:`ControlRun` with no episodes, whose ``q`` is the last sampled look-ahead."""

    @property
    def policies(self) -> Ints:
        """The greedy policy of each table in ``history``."""
        return greedy_policy(self.history)


@compilable
class GenerativeModel(NamedTuple):
    """A simulator, its ``states`` that are not terminal, and their available ``pairs`` (s, a)."""

    inner: Any
    gamma: float
    available: Bools
    states: Ints
    pairs: Ints

    def step(self, s: int, a: int, rng: Rng) -> Step:
        stopping.heed()
        return self.inner.step(s, a, rng)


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


@takes(RECORDING, initial=0.0)
def empirical_value_iteration(
    env: Environment, *, samples: int, iterations: int, **options: Any
) -> EmpiricalRun:
    """Value iteration that needs only a simulator. Its error settles at order 1/√samples.

    Args:
        env: An MDP, or your own class, which must be a :ref:`sample model <sample-models>`. It is
            asked about every state in which it offers an action, so have ``available_actions``
            offer none in a wall or a terminal state. What it says of truncation is ignored.
        samples: The fresh draws for each state and action in each iteration. One iteration may
            make up to 10⁹ draws in all.
        iterations: The number of sweeps.
        **options: See :ref:`learner-options`. ``initial`` gives the states' values.
    """
    problem, samples = as_sample_model(env), checks.count("samples", samples)
    v, _ = initial_values(problem, options["initial"], pairs=False)
    model, rng = _generative(problem, samples, 0, "samples"), checks.generator(options["rng"])
    tables = empirical_value_iteration_loop(model, v, samples, rng)
    return _run(problem, tables, v[:, None], iterations, options["record_at"])


@takes({"record_at": None, "rng": None})
def empirical_policy_iteration(
    env: Environment,
    *,
    samples: int,
    iterations: int,
    rollouts: int | None = None,
    horizon: int | None = None,
    initial_policy: PolicyLike = None,
    **options: Any,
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
    if horizon is None and problem.gamma == 1:
        raise ValueError("at gamma = 1 a rollout may never end, so give horizon=")
    far = time_limit.horizon(problem.gamma, _NEGLIGIBLE_DISCOUNT)
    horizon = checks.count("horizon", far if horizon is None else horizon)
    policy = problem.available.argmax(axis=1)
    if initial_policy is not None:
        policy = deterministic("initial_policy", problem, initial_policy)
    model = _generative(problem, samples, rollouts * horizon, "samples, rollouts or horizon")
    rng = checks.generator(options["rng"])
    tables = empirical_policy_iteration_loop(model, policy, samples, rollouts, horizon, rng)
    return _run(problem, tables, 0.0, iterations, options["record_at"])


def _generative(problem: Problem, per_pair: int, per_state: int, culprits: str) -> GenerativeModel:
    """``problem`` made ready for iterations that take so many draws."""
    pairs = np.ascontiguousarray(np.argwhere(problem.available & ~problem.terminal[:, None]))
    states = np.flatnonzero(~problem.terminal)
    draws = len(pairs) * per_pair + len(states) * per_state
    checks.at_most("the number of draws in one iteration", draws, limits.STEPS, f"lower {culprits}")
    problem.reset(np.random.default_rng(0))  # a reader's step may need what reset sets up
    return GenerativeModel(problem.simulator, problem.gamma, problem.available, states, pairs)


def _run(
    problem: Problem, tables: Iterator[Floats], guess: Any, iterations: int, record_at: Any
) -> EmpiricalRun:
    first = np.where(problem.available, guess, -np.inf)
    q, records = iterate(tables, first, iterations, record_at, "scale the rewards down")
    return EmpiricalRun(q, problem.actions, np.isfinite(q), states=problem.states, **records)


class FittedRun(Run):
    """A :class:`Run` with no episodes, whose ``history`` holds weights.

    Attributes:
        w: The last weights, shape (d,). The value of ``s`` is ``features(s) @ w``.
    """

    w: Floats
    _views = ("feature",)

    def _by_feature(self) -> Rows:
        return range(self.w.shape[-1]), {"w": self.w}


def fitted_value_iteration_loop(
    env: ContinuousEnvironment,
    features: Callable[[Floats], Floats],
    states: Floats,
    actions: Floats,
    samples: int,
    rng: Rng,
) -> Iterator[Floats]:
    s, a, _ = np.meshgrid(states, actions, range(samples), indexing="ij")
    design = features(states)
    w = np.zeros(design.shape[1])
    while True:
        s_next, r, terminated, _ = env.step(s, a, rng)
        targets = r + env.gamma * np.where(terminated, 0, features(s_next) @ w)
        backed_up = targets.mean(axis=2).max(axis=1)
        w = np.linalg.lstsq(design, backed_up, rcond=None)[0]
        yield w


def fitted_value_iteration(
    env: ContinuousEnvironment,
    features: Callable[[Floats], Floats],
    *,
    states: ArrayLike,
    actions: ArrayLike,
    samples: int,
    iterations: int,
    record_at: ArrayLike | None = None,
    rng: Seed = None,
) -> FittedRun:
    """Back up a few states by sampling, fit their values by least squares, and repeat.

    The fit can amplify errors, so unlike the tabular method this one may diverge.

    Args:
        env: Has ``gamma``, and a ``step(s, a, rng)`` that takes two arrays of the same shape and
            draws an outcome for each entry. States and actions are single numbers.
        features: Takes an array of states, and returns it with a new last axis of d features.
        states: The states to back up. They must be enough to determine the d weights.
        actions: The actions to choose among.
        samples: The fresh draws for each state and action in each iteration. One iteration may
            make up to 10⁷ draws in all.
        iterations: The number of fits, starting from weights of 0.
        record_at: The iterations after which to keep the weights; by default 1, 2, 3, ...
    """
    require_members(env)
    if not is_continuous(env) or not (hasattr(env, "gamma") and hasattr(env, "step")):
        raise ValueError(
            "env must have real-valued states, a gamma and a step, as rl.envs.LinearQuadratic() "
            "does; for a finite problem use rl.empirical_value_iteration"
        )
    checks.fraction("gamma", env.gamma)
    points, choices = _numbers("states", states), _numbers("actions", actions)
    samples = checks.count("samples", samples)
    iterations = checks.count("iterations", iterations, most=limits.KEPT_STEPS)
    draws = len(points) * len(choices) * samples
    checks.at_most("the number of draws in one iteration", draws, limits.KEPT_STEPS)
    first, rng = np.zeros(_count_features(features, points)), checks.generator(rng)
    fits = fitted_value_iteration_loop(env, features, points, choices, samples, rng)
    times = np.arange(1, iterations + 1) if record_at is None else record_at
    fault = "the fit has diverged, or step or features gave a value that is not finite"
    w, records = iterate(fits, first, iterations, times, fault)
    return FittedRun(w, states=Labels([], "state"), **records)


def _numbers(name: str, values: ArrayLike) -> Floats:
    array = checks.finite_floats(name, values)
    if array.ndim != 1 or not len(array):
        raise ValueError(f"{name} must be a list of numbers, not an array of shape {array.shape}")
    return array


def _count_features(features: Callable[[Floats], Floats], states: Floats) -> int:
    if not callable(features):
        raise ValueError("features must be a function of an array of states")
    for given in (states.reshape(-1, 1, 1), states):
        design = features(given)
        if not isinstance(design, np.ndarray) or design.shape[:-1] != given.shape:
            raise ValueError(
                "features must return an array with one new last axis, whatever the shape of the "
                "states, as np.stack([s**0, s, s**2], axis=-1) does"
            )
    if not design.shape[1]:
        raise ValueError("features must give at least one feature")
    rank = np.linalg.matrix_rank(checks.finite_floats("the features", design))
    if rank < design.shape[1]:
        raise ValueError(
            f"these states determine only {rank} of the {design.shape[1]} weights; "
            "add states or drop features"
        )
    return design.shape[1]
