"""Neural fitted Q iteration: value iteration on a fixed batch, with a regression for each sweep."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax
from numpy.typing import ArrayLike

from rlnotes.core import checks, stopping
from rlnotes.core.types import Floats, Seed
from rlnotes.deep import settings
from rlnotes.deep.agent import Transitions
from rlnotes.deep.dqn import q_loss, q_targets
from rlnotes.deep.envs.environment import JaxEnvironment, require_environment
from rlnotes.deep.networks import Weights, init_mlp, mlp
from rlnotes.deep.optimiser import adam_step, init_adam
from rlnotes.deep.reward_unit import no_rewards
from rlnotes.deep.runs import DivergenceError
from rlnotes.deep.training import random_key
from rlnotes.running.stacking import stack

_MOST_EPOCHS = 100_000  # one regression cannot be interrupted


@partial(jax.jit, static_argnames="epochs")
def fitted_sweep(
    weights: Weights, batch: Transitions, gamma: float, rate: float, epochs: int
) -> Weights:
    """Compute the targets once, and then fit the network to them."""
    targets = q_targets(weights, batch, gamma)

    def descend(carry: Any, step_size: Array) -> Any:
        weights, moments = carry
        gradient = jax.grad(q_loss)(weights, batch, targets)
        return adam_step(weights, moments, gradient, step_size), None

    step_sizes = jnp.linspace(rate, 0, epochs, endpoint=False)
    (weights, _), _ = lax.scan(descend, (weights, init_adam(weights)), step_sizes)
    return weights


@dataclass(frozen=True, repr=False, eq=False)
class NFQRun:
    """What :func:`nfq` returns.

    Attributes:
        weights: A list of the network's weights after 0, 1, 2, ... sweeps. After
            :func:`~rlnotes.repeat`, a list of such lists.
        repeats: The lengths of the axes that ``repeat`` has added.
    """

    weights: list[Any]
    repeats: tuple[int, ...] = ()

    def q(self, observations: ArrayLike) -> Floats:
        """Every network's values, with shape (sweeps + 1, observations, actions) for each run."""
        if self.repeats:
            return stack([NFQRun(own, self.repeats[1:]).q(observations) for own in self.weights])
        rows, size = checks.finite_floats("observations", observations), len(self.weights[0][0][0])
        if rows.ndim != 2 or rows.shape[1] != size:
            raise ValueError(f"observations must have shape (n, {size}), not {rows.shape}")
        return np.array([_mlp(weights, rows) for weights in self.weights], dtype=np.float64)

    def joined(self, results: Sequence["NFQRun"]) -> "NFQRun":
        """All of ``results``, with a new first axis."""
        return NFQRun([result.weights for result in results], (len(results), *self.repeats))

    def __repr__(self) -> str:
        if self.repeats:
            return f"NFQ: {math.prod(self.repeats):,} runs"
        return f"NFQ: {len(self.weights) - 1:,} sweeps"


def nfq(
    env: JaxEnvironment,
    batch: Transitions,
    *,
    sweeps: int = 30,
    epochs: int = 100,
    hidden: Sequence[int] = (32,),
    learning_rate: float = 1e-2,
    rng: Seed = None,
) -> NFQRun:
    """Learn the optimal action values from a fixed batch, without acting.

    Args:
        env: Gives the spaces and the discount.
        batch: The transitions, such as :func:`random_transitions` collects.
        sweeps: How many times to compute the targets and fit them.
        epochs: The gradient steps in each fit, up to 100,000. Each uses the whole batch.
        hidden: The widths of the hidden layers.
        learning_rate: Adam's step size, which falls to 0 within each fit.
        rng: A seed or a Generator, for the first weights.
    """
    spaces = require_environment(env).spaces
    spaces.require_discrete("NFQ")
    batch = _checked(batch, spaces.observation_size, spaces.n_actions)
    sweeps, rate = checks.count("sweeps", sweeps), checks.positive("learning_rate", learning_rate)
    if (epochs := checks.count("epochs", epochs)) > _MOST_EPOCHS:
        raise ValueError(f"epochs is {epochs:,}, and the limit is {_MOST_EPOCHS:,}")
    sizes = spaces.observation_size, *settings.layer_sizes("hidden", hidden), spaces.n_actions
    unit = _unit(batch.reward)
    batch, weights = batch.in_units_of(unit), [_init_mlp(random_key(rng), sizes)]
    for sweep in range(1, sweeps + 1):
        stopping.heed()
        weights.append(fitted_sweep(weights[-1], batch, env.gamma, rate, epochs))
        if not all(np.isfinite(np.asarray(x)).all() for x in jax.tree.leaves(weights[-1])):
            raise DivergenceError(
                f"NFQ diverged in sweep {sweep}. Try a smaller learning rate or smaller rewards"
            )
    return NFQRun([[*body, (unit * matrix, unit * bias)] for *body, (matrix, bias) in weights])


_init_mlp, _mlp = jax.jit(init_mlp, static_argnums=1), jax.jit(mlp)
_unit = jax.jit(lambda rewards: no_rewards().including(rewards).unit)


def _checked(batch: Any, size: int, n_actions: int) -> Transitions:
    if not isinstance(batch, Transitions):
        raise ValueError(f"batch must be a deep.Transitions, not a {type(batch).__name__}")
    if not (n := np.size(batch.reward)):
        raise ValueError("the batch is empty")
    columns = []
    for name, given in batch._asdict().items():
        column = checks.finite_floats(f"batch.{name}", given)
        if column.shape != (shape := (n, size) if name.endswith("observation") else (n,)):
            raise ValueError(f"batch.{name} must have shape {shape}, not {column.shape}")
        columns.append(column)
    if not np.isin(batch.action, range(n_actions)).all():
        raise ValueError(f"batch.action must hold indices from 0 to {n_actions - 1}")
    kinds = np.float32, np.int32, np.float32, np.float32, bool, bool
    return jax.device_put(Transitions._make(map(np.asarray, columns, kinds)))
