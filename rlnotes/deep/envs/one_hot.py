"""A finite MDP as a problem for a network, so that what it learns has an exact answer."""

from dataclasses import KW_ONLY, dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from rlnotes.core import checks
from rlnotes.deep.agent import Spaces
from rlnotes.deep.settings import check_settings
from rlnotes.problems.mdp import MDP, require_mdp

_MOST_STATES = 2_000


@dataclass(frozen=True)
class OneHot:
    """An :class:`~rlnotes.MDP` in which state i is seen as the i-th unit vector.

    It may have up to 2,000 states, and every action must be available in all of them.
    """

    mdp: MDP
    _: KW_ONLY
    max_steps: int = 100

    def __post_init__(self) -> None:
        mdp = require_mdp(self.mdp)
        check_settings(self, max_steps=checks.count)
        if mdp.n_states > _MOST_STATES:
            raise ValueError(
                f"this MDP has {mdp.n_states:,} states, and the limit is {_MOST_STATES:,}"
            )
        for s, a in np.argwhere(~mdp.available)[:1]:
            raise ValueError(
                f"action {mdp.actions[a]!r} is not available in state {mdp.states[s]!r}, "
                "and a deep agent may take any action anywhere"
            )

    @property
    def spaces(self) -> Spaces:
        return Spaces(self.mdp.n_states, self.mdp.n_actions)

    @property
    def gamma(self) -> float:
        return self.mdp.gamma

    @property
    def observations(self) -> Array:
        """Every state's observation, as a row. A network maps these to its whole table."""
        return jnp.eye(self.mdp.n_states)

    def reset(self, key: Array) -> Array:
        return _draw(jnp.asarray(np.cumsum(self.mdp.start)), key)

    def observe(self, state: Array) -> Array:
        return jax.nn.one_hot(state, self.mdp.n_states)

    def step(self, state: Array, action: Array, key: Array) -> tuple[Array, Array, Array]:
        tables = self.mdp.simulator
        pair = state * self.mdp.n_actions + action
        bounds = jnp.asarray(tables.first_outcome)
        # Every pair must read the same number of outcomes, so the short ones repeat their last.
        widest = np.diff(tables.first_outcome).max()
        outcomes = jnp.minimum(bounds[pair] + jnp.arange(widest), bounds[pair + 1] - 1)
        i = outcomes[_draw(jnp.asarray(tables.cumulative)[outcomes], key)]
        return (
            jnp.asarray(tables.next_state, jnp.int32)[i],
            jnp.asarray(tables.reward)[i],
            jnp.asarray(tables.terminated)[i],
        )


def _draw(cumulative: Array, key: Array) -> Array:
    return jnp.argmax(jax.random.uniform(key) * cumulative[-1] < cumulative).astype(jnp.int32)
