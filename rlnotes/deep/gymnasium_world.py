"""A Gymnasium environment, seen as the agents see their own."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.spaces import Box, Discrete
from gymnasium.wrappers import ClipReward, NormalizeReward

from rlnotes.core import checks
from rlnotes.core.types import Rng
from rlnotes.deep.agent import Spaces
from rlnotes.deep.wrappers import Wrappers, WrapperState, layers
from rlnotes.envs.gymnasium_env import Sampler, Translator

# Environments often write "no bound" as the largest number of 32 bits.
_NO_REAL_BOUND, _NO_WHOLE_BOUND = float(np.finfo(np.float32).max), np.iinfo(np.int32).max


def vector(translator: Translator, state: Any) -> Any:
    """What a network sees of a state: a unit vector for an index."""
    if translator.states is not None:
        state = np.arange(len(translator.states)) == state
    return state.astype(np.float32)


class Till(gymnasium.RewardWrapper[Any, Any]):
    """Adds up the rewards that pass through it."""

    total = 0.0

    def reward(self, reward: SupportsFloat) -> SupportsFloat:
        self.total += float(reward)
        return reward


class World(Sampler):
    """A sampler with what an agent needs to know: its spaces, its wrappers and its true rewards."""

    till: Till | None = None

    def __init__(self, env: Any, ignore_mask: bool) -> None:
        seen, actions = env.observation_space, env.action_space
        for name, space in ("observations", seen), ("actions", actions):
            if not isinstance(space, Box | Discrete):
                raise ValueError(f"env's {name} must be a Box or Discrete, not {space}")
        super().__init__(env, checks.flag("ignore_mask", ignore_mask))
        self.wrappers, size = Wrappers(env), gymnasium.spaces.flatdim(seen)
        if isinstance(actions, Discrete):
            self.spaces = Spaces(size, int(actions.n))
            return
        limit = _NO_REAL_BOUND if actions.dtype.kind == "f" else _NO_WHOLE_BOUND
        bounds = np.array([actions.low.ravel(), actions.high.ravel()], dtype=np.float64)
        low, high = np.where(abs(bounds) < limit, bounds, np.copysign(np.inf, bounds)).tolist()
        self.spaces = Spaces(size, low=tuple(low), high=tuple(high))

    def require_numbering(self, trained: Translator) -> None:
        """Refuse to carry a policy over to spaces in which its numbers mean something else."""
        for name in ("observations", "actions"):
            then, now = getattr(trained, name), getattr(self.translator, name)
            if isinstance(then, Discrete) and isinstance(now, Discrete) and then.start != now.start:
                raise ValueError(f"the agent was trained for {name} {then}, but env has {now}")

    def see(self, state: Any) -> Any:
        """The observation of the latest state, in which every action must be available."""
        if self.latest_mask is not None and not self.latest_mask.all():
            raise ValueError(
                'env rules out some actions in info["action_mask"], and a deep agent may take any '
                "action anywhere. If env allows that, as Taxi does, pass ignore_mask=True"
            )
        return vector(self.translator, state)

    def play(self, choice: Any) -> tuple[Any, float, float, bool, bool]:
        """A step, with two rewards: the one to learn from, and then the one to be scored by."""
        if self.till is not None:
            self.till.total = 0.0
        a = int(choice) if self.spaces.discrete else choice
        state, reward, terminated, truncated = self.step(None, a, None)
        score = reward if self.till is None else self.till.total
        return self.see(state), reward, score, terminated, truncated

    def score(self, policy: Any, learned: WrapperState, max_steps: int, rng: Rng) -> float:
        """The return of one episode, played behind wrappers that are lent what they ``learned``."""
        total = 0.0
        with self.wrappers.lent(learned):
            observation = self.see(self.reset(rng))
            for _step in range(max_steps):
                observation, _, score, terminated, truncated = self.play(policy(observation))
                total += score
                if terminated or truncated:
                    break
        return total


@contextmanager
def opened(env: Any, ignore_mask: bool) -> Iterator[World]:
    """The world of an environment; or of one that is made from its name, and closed afterwards."""
    with ExitStack() as afterwards:
        if not isinstance(env, gymnasium.Env):
            env = afterwards.enter_context(_made(env))
        world = World(env, ignore_mask)
        # The true rewards are read from beneath any wrappers that rescale them for the learner.
        for aid in [x for x in layers(env) if isinstance(x, NormalizeReward | ClipReward)][:1]:
            afterwards.callback(setattr, aid, "env", aid.env)
            aid.env = world.till = Till(aid.env)
        yield world


def _made(name: Any) -> Any:
    if not isinstance(name, str):
        raise ValueError(
            f"env must be a Gymnasium environment or its name, not a {type(name).__name__}. "
            "For a JAX environment, use train and evaluate"
        )
    try:
        return gymnasium.make(name)
    except gymnasium.error.Error as error:
        raise ValueError(f"Gymnasium cannot make {name!r}: {error}") from None
