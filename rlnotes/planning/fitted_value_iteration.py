"""Empirical value iteration for real-valued states, with a fitted function for the table."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, stopping
from rlnotes.core.tables import ShownAsTable, Table
from rlnotes.core.types import Floats, Rng, Seed

_MOST_DRAWS = 10_000_000  # in one iteration, which holds them all in memory


class ArraySimulator(Protocol):
    """A problem with real states and actions, whose ``step`` works entry by entry on arrays."""

    @property
    def gamma(self) -> float:
        """The discount."""

    def step(self, s: Floats, a: Floats, rng: Rng) -> tuple[Any, Any, Any, Any]:
        """Draw ``(next state, reward, terminated, truncated)`` for each entry."""


@dataclass(frozen=True, repr=False, eq=False)
class FittedRun(ShownAsTable):
    """What fitted value iteration returns. The value of ``s`` is ``features(s) @ weights``.

    Attributes:
        weights: The last weights, shape (d,).
        history: The weights after iteration 1, 2, ...
    """

    weights: Floats
    history: Floats

    def table(self) -> Table:
        """The weight of each feature."""
        if self.weights.ndim > 1:
            return Table({"mean weight": self.weights.mean(axis=0)}, corner="feature")
        return Table({"weight": self.weights}, corner="feature")


def fitted_value_iteration_loop(
    env: ArraySimulator,
    features: Callable[[Floats], Floats],
    states: Floats,
    actions: Floats,
    samples: int,
    rng: Rng,
) -> Iterator[Floats]:
    s, a, _ = np.meshgrid(states, actions, range(samples), indexing="ij")
    design = features(states)
    weights = np.zeros(design.shape[1])
    while True:
        s_next, r, terminated, _ = env.step(s, a, rng)
        targets = r + env.gamma * np.where(terminated, 0, features(s_next) @ weights)
        backed_up = targets.mean(axis=2).max(axis=1)
        weights = np.linalg.lstsq(design, backed_up, rcond=None)[0]
        yield weights


def fitted_value_iteration(
    env: ArraySimulator,
    features: Callable[[Floats], Floats],
    *,
    states: ArrayLike,
    actions: ArrayLike,
    samples: int,
    iterations: int,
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
        rng: A seed or a Generator.
    """
    if isinstance(env, type):
        raise ValueError(f"pass an instance, {env.__name__}(), rather than the class itself")
    if hasattr(env, "n_states") or not (hasattr(env, "gamma") and hasattr(env, "step")):
        raise ValueError(
            "env must have real-valued states, a gamma and a step, as rl.envs.LinearQuadratic() "
            "does; for a finite problem use rl.empirical_value_iteration"
        )
    checks.fraction("gamma", env.gamma)
    points, choices = _numbers("states", states), _numbers("actions", actions)
    samples = checks.count("samples", samples)
    iterations = checks.count("iterations", iterations, most=_MOST_DRAWS)
    if (draws := len(points) * len(choices) * samples) > _MOST_DRAWS:
        raise ValueError(f"one iteration takes {draws:,} draws, and the limit is {_MOST_DRAWS:,}")
    _check_features(features, points)
    history: list[Floats] = []
    fits = fitted_value_iteration_loop(
        env, features, points, choices, samples, checks.generator(rng)
    )
    with np.errstate(over="ignore", invalid="ignore"):
        for weights in itertools.islice(fits, iterations):
            stopping.heed()
            if not np.isfinite(weights).all():
                raise ValueError(
                    f"the weights are not finite after iteration {len(history) + 1}: the fit has "
                    "diverged, or step or features gave a value that is not finite"
                )
            history.append(weights)
    return FittedRun(history[-1], np.array(history))


def _numbers(name: str, values: ArrayLike) -> Floats:
    array = checks.finite_floats(name, values)
    if array.ndim != 1 or not len(array):
        raise ValueError(f"{name} must be a list of numbers, not an array of shape {array.shape}")
    return array


def _check_features(features: Callable[[Floats], Floats], states: Floats) -> None:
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
