"""What a JAX environment is, and the time limit that they all share."""

from collections.abc import Hashable
from typing import Any, NamedTuple, Protocol, runtime_checkable

import jax.numpy as jnp
from jax import Array, lax

from rlnotes.core import checks
from rlnotes.deep.agent import Spaces, Transitions
from rlnotes.problems.mdp import MDP


@runtime_checkable
class JaxEnvironment(Protocol):
    """A frozen record of a problem's settings, with three pure functions."""

    @property
    def spaces(self) -> Spaces:
        """The shapes of observations and actions."""

    @property
    def gamma(self) -> float:
        """The discount."""

    @property
    def max_steps(self) -> int:
        """An episode is truncated after this many steps."""

    def reset(self, key: Array) -> Any:
        """Draw a first state."""

    def observe(self, state: Any) -> Array:
        """What the agent sees of a state: a vector."""

    def step(self, state: Any, action: Array, key: Array) -> tuple[Any, Array, Array]:
        """Draw ``(next state, reward, terminated)``."""


class Position(NamedTuple):
    """Where an episode has got to."""

    state: Any
    elapsed: Array


def begin(env: JaxEnvironment, key: Array) -> Position:
    """The start of an episode."""
    return Position(env.reset(key), jnp.int32(0))


def move(
    env: JaxEnvironment, position: Position, action: Array, key: Array
) -> tuple[Position, Transitions]:
    """Take one step. A real action is clipped for the environment, and recorded as it was given."""
    # Under jax_enable_x64, a wider action would widen a state that the environment keeps narrow.
    allowed = jnp.asarray(
        env.spaces.clip(action), jnp.int32 if env.spaces.discrete else jnp.float32
    )
    state, reward, terminated = env.step(position.state, allowed, key)
    elapsed = position.elapsed + 1
    transition = Transitions(
        env.observe(position.state),
        action,
        jnp.asarray(reward, jnp.float32),
        env.observe(state),
        jnp.asarray(terminated, bool),
        elapsed >= env.max_steps,
    )
    return Position(state, elapsed), transition


def move_on(
    env: JaxEnvironment, position: Position, action: Array, keys: Array
) -> tuple[Position, Transitions]:
    """:func:`move`, and begin another episode if that ends this one. Each takes one of ``keys``."""
    position, transition = move(env, position, action, keys[0])
    over = transition.terminated | transition.truncated
    return lax.cond(over, lambda: begin(env, keys[1]), lambda: position), transition


def require_environment(env: Any) -> JaxEnvironment:
    """``env``, or an error that says what to use in its place."""
    if isinstance(env, type):
        raise ValueError(f"env must be an instance, such as {env.__name__}(), not a class")
    if isinstance(env, MDP):
        raise ValueError("a network needs vectors to look at: pass deep.OneHot(mdp)")
    if not isinstance(env, JaxEnvironment):
        raise ValueError(
            f"env must be a JAX environment, such as deep.CartPole(), not a {type(env).__name__}. "
            "For Gymnasium's, use train_gymnasium and evaluate_gymnasium"
        )
    if not isinstance(env, Hashable):
        raise ValueError("an environment's settings must be fixed: use @dataclass(frozen=True)")
    checks.count("env.max_steps", env.max_steps)  # a compiled episode cannot be interrupted
    return env
