"""A Gymnasium environment as a stage, filmed with no screen and no sound."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from rlnotes.core import checks
from rlnotes.core.labels import Labels
from rlnotes.core.types import Bools, Rng
from rlnotes.display.animation.footage import Footage
from rlnotes.envs.gymnasium_env import GymnasiumEnv, Translator
from rlnotes.running.stages import Stage

_HEADLESS = {
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
    "SDL_NO_SIGNAL_HANDLERS": "1",  # or the process would come to ignore a request to end
}


class GymnasiumStage(Stage):
    """A policy that is a function sees the environment's own observations, whatever their space."""

    def __init__(self, env: Any, budget: int) -> None:
        from gymnasium.spaces import Discrete

        self.env, space = env, env.action_space
        self._name = env.spec.id if env.spec else type(env.unwrapped).__name__
        _require_pictures(env, self._name)
        self.time_limit = env.spec.max_episode_steps if env.spec else None
        self.actions = None
        if isinstance(space, Discrete):
            self.first_action = int(space.start)
            self.actions = Labels(range(space.start, space.start + space.n), "action")
        self.subject = Footage(self._name, env.render, env.metadata.get("render_fps") or 10, budget)

    @cached_property
    def finite(self) -> Any:
        if self.actions is None or self.translator.states is None:
            return None
        return GymnasiumEnv(self.env, gamma=1)

    @cached_property
    def translator(self) -> Translator:
        return Translator(self.env.observation_space, self.env.action_space)

    def reset(self, rng: Rng) -> None:
        self._seen, self._info = self.env.reset(seed=int(rng.integers(2**31)))

    def step(self, action: Any) -> tuple[Any, float, bool, bool]:
        given = self.actions[action] if self.actions else (action := self._within_space(action))
        self._seen, reward, terminated, truncated, self._info = self.env.step(given)
        reward = checks.number(f"a reward of {self._name}", float(reward))
        return action, reward, bool(terminated), bool(truncated)

    def observation(self) -> Any:
        return self._seen

    def state(self) -> Any:
        return self.translator.state(self._seen)

    def allowed(self) -> Bools | None:
        mask = self._info.get("action_mask")
        return None if mask is None else np.asarray(mask) == 1

    def snapshot(self, step: int, last: bool) -> Any:
        return self.subject.take(step, last)

    def _within_space(self, action: Any) -> Any:
        from gymnasium.spaces import Box

        space = self.env.action_space
        if isinstance(space, Box):
            if checks.finite_floats("the policy's action", action).size == space.low.size:
                return Translator(space, space).action(action)
        elif action in space:
            return action
        raise ValueError(f"the policy's action must be in {space}, not {action!r}")


def _require_pictures(env: Any, name: str) -> None:
    if env.render_mode == "rgb_array":
        return
    if "rgb_array" not in env.metadata.get("render_modes", ()):
        advice = ". Pass the MDP itself" * hasattr(env.unwrapped, "mdp")
        raise ValueError(f'{name} cannot be watched: it has no render mode "rgb_array"{advice}')
    remedy = 'give gymnasium.make the argument render_mode="rgb_array"'
    raise ValueError(f"this {name} was made to give no pictures: {remedy}")


@contextmanager
def filming(env: Any, max_steps: int | None, budget: int) -> Iterator[GymnasiumStage]:
    """The stage of an environment; or of one that is made from its id, and closed afterwards."""
    try:
        import gymnasium
    except ModuleNotFoundError:
        raise ValueError(f"{env!r} needs Gymnasium: pip install gymnasium pygame-ce") from None

    if not isinstance(env, str | gymnasium.Env):
        kind = type(env).__name__
        raise ValueError(f"a {kind} cannot be watched: pass one environment, a gymnasium.Env")
    with _headless(), ExitStack() as afterwards:
        try:
            if isinstance(env, str):
                env = afterwards.enter_context(_made(env, max_steps))
            yield GymnasiumStage(env, budget)
        except gymnasium.error.DependencyNotInstalled as error:
            raise ValueError(f"Gymnasium cannot draw this environment: {error}") from None


def _made(name: str, max_steps: int | None) -> Any:
    import gymnasium

    try:
        with gymnasium.make(name) as plain:  # asking for a mode that it lacks would only warn
            if "rgb_array" not in plain.metadata.get("render_modes", ()):
                _require_pictures(plain, name)
        return gymnasium.make(name, render_mode="rgb_array", max_episode_steps=max_steps)
    except (gymnasium.error.Error, ModuleNotFoundError) as error:
        raise ValueError(f"Gymnasium cannot make {name!r}: {error}") from None


@contextmanager
def _headless() -> Iterator[None]:
    """Keep pygame from the screen and the speakers, and leave it free to open a window later."""
    before = {name: os.environ.get(name) for name in _HEADLESS}
    os.environ.update(_HEADLESS)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
        display = getattr(sys.modules.get("pygame"), "display", None)
        asked_for = before["SDL_VIDEODRIVER"] == "dummy"
        if display and display.get_init() and display.get_driver() == "dummy" and not asked_for:
            display.quit()
