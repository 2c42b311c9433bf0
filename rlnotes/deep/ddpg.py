"""Deep deterministic policy gradient: deep Q-learning with an actor in place of the maximum."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from rlnotes.core import checks
from rlnotes.deep.agent import Spaces, Transitions
from rlnotes.deep.critics import ReplayActorCritic, critic_value, fit_critics
from rlnotes.deep.networks import Network, Weights, init_mlp, mlp, new_network
from rlnotes.deep.settings import setting


def actor_action(actor: Weights, observation: Array) -> Array:
    return jnp.tanh(mlp(actor, observation))


def ddpg_targets(actor: Weights, critic: Weights, batch: Transitions, gamma: float) -> Array:
    action = actor_action(actor, batch.next_observation)
    future = critic_value(critic, batch.next_observation, action)
    return batch.reward + gamma * jnp.where(batch.terminated, 0.0, future)


def actor_loss(actor: Weights, critic: Weights, observation: Array) -> Array:
    return -critic_value(critic, observation, actor_action(actor, observation)).mean()


class DDPGLearner(NamedTuple):
    actor: Network
    critics: Network


@dataclass(frozen=True, kw_only=True)
class DDPG(ReplayActorCritic):
    """Deep deterministic policy gradient, for real actions in a bounded range.

    It takes the settings of :class:`ReplayActorCritic`, and one more.

    Attributes:
        noise: The standard deviation of the exploration noise, in half-widths of the range.
    """

    noise: float = setting(0.2, checks.non_negative)

    def new_actor(self, key: Array, spaces: Spaces) -> Network:
        """An actor whose actions start near the middle of their range."""
        sizes = [spaces.observation_size, *self.hidden, spaces.action_size]
        return new_network(init_mlp(key, sizes, last_scale=0.1), target=True)

    def new_learner(self, key: Array, spaces: Spaces) -> Any:
        keys = jax.random.split(key)
        return DDPGLearner(self.new_actor(keys[0], spaces), self.new_critics(keys[1:], spaces))

    def choose(self, actor: Weights, observation: Array, noise: Array) -> Array:
        return jnp.clip(actor_action(actor, observation) + self.noise * noise, -1, 1)

    def learn(
        self, learner: Any, batch: Transitions, gamma: float, rate: Array, key: Array
    ) -> tuple[Any, Array]:
        actor, critics = learner
        targets = ddpg_targets(actor.target, critics.target[0], batch, gamma)
        critics, loss = fit_critics(critics, batch, targets, rate)
        gradient = jax.grad(actor_loss)(actor.weights, critics.weights[0], batch.observation)
        actor = actor.descend(gradient, rate).follow(self.tau)
        return learner._replace(actor=actor, critics=critics.follow(self.tau)), loss
