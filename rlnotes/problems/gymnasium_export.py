"""An MDP as a Gymnasium environment. Gymnasium is optional, so import this only on demand."""

from functools import cached_property
from typing import Any

import gymnasium
import numpy as np

from rlnotes.core import checks
from rlnotes.problems.toy_text import ToyTextTable, penalty, toy_text_table


class ExportedMDP(gymnasium.Env[int, int]):
    """Observations and actions are the MDP's indices. See :meth:`MDP.to_gymnasium`."""

    def __init__(self, mdp: Any) -> None:
        self.mdp = mdp
        self.observation_space: Any = gymnasium.spaces.Discrete(mdp.n_states)
        self.action_space: Any = gymnasium.spaces.Discrete(mdp.n_actions)
        self.initial_state_distrib = mdp.start
        self._s = 0
        self.penalty = penalty(mdp)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._s = self.mdp.reset(self.np_random)
        return self._s, self._info()

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        """Take an action. One that is unavailable goes nowhere, and pays ``penalty``."""
        a = checks.index("the action", np.asarray(action)[()], self.mdp.n_actions)
        unavailable = not self.mdp.available[self._s, a]
        reward, terminated = self.penalty, False
        if not unavailable:
            self._s, reward, terminated, _ = self.mdp.step(self._s, a, self.np_random)
        return self._s, reward, terminated, False, self._info() | {"unavailable": unavailable}

    @cached_property
    def P(self) -> ToyTextTable:
        """The table in the toy-text layout: (probability, next state, reward, terminated)."""
        return toy_text_table(self.mdp, self.penalty)

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self.mdp.available[self._s].astype(np.int8)}


def exported(mdp: Any, max_steps: int | None) -> gymnasium.Env[int, int]:
    """``mdp`` with the wrappers and the specification that ``gymnasium.make`` gives."""
    spec = gymnasium.envs.registration.EnvSpec(
        "rlnotes/MDP-v0",
        entry_point=f"{__name__}:{ExportedMDP.__name__}",
        max_episode_steps=None if max_steps is None else checks.count("max_steps", max_steps),
        disable_env_checker=True,
        kwargs={"mdp": mdp},
    )
    return gymnasium.make(spec)
