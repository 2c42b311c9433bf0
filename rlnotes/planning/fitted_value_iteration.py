"""Empirical value iteration for real-valued states, with a fitted function for the table."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, limits
from rlnotes.core.labels import Labels
from rlnotes.core.types import Floats, Rng, Seed
from rlnotes.problems.environment import ContinuousEnvironment
from rlnotes.problems.guards import is_continuous, require_members
from rlnotes.running.monitor import iterate
from rlnotes.running.results import Rows
from rlnotes.running.runs import Run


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
