"""What a learner needs from a problem, and the guard around a reader's own class."""

from typing import Any, Protocol

import numpy as np

from rlnotes.core import checks
from rlnotes.core.types import Bools, Rng, Step
from rlnotes.problems.changing import ChangingMDP
from rlnotes.problems.masks import FixedActionMasks, heeding
from rlnotes.problems.mdp import MDP
from rlnotes.problems.model_input import read_labels


class Environment(Protocol):
    """The protocol that your own class follows. It need not inherit from anything.

    States and actions are indices. Three more members are optional: ``available_actions(s)``,
    which lists the actions allowed in ``s`` and must depend on ``s`` alone, and ``states`` and
    ``actions``, which are labels for results. Take all randomness from ``rng``.

    Attributes:
        n_states: The number of states.
        n_actions: The number of actions.
        gamma: The discount.
    """

    n_states: int
    n_actions: int
    gamma: float

    def reset(self, rng: Rng) -> int:
        """Begin an episode and return its first state."""

    def step(self, s: int, a: int, rng: Rng) -> Step:
        """Take ``a`` in ``s`` and return ``(next state, reward, terminated, truncated)``.

        *Terminated* says that no reward can follow. *Truncated* says that we stop watching
        although more could, so a learner still counts the value of the next state. A class that
        keeps its own state may ignore ``s``, but is then no model to plan or search in.
        """


class GuardedEnvironment:
    """A reader's environment, described as an MDP is, with each of its answers checked."""

    def __init__(self, env: Any) -> None:
        if isinstance(env, type):
            raise ValueError(f"pass an instance, {env.__name__}(), rather than the class itself")
        self._env = env
        self._name = name = type(env).__name__
        needed = ["n_states", "n_actions", "gamma", "reset", "step"]
        if missing := [member for member in needed if not hasattr(env, member)]:
            raise ValueError(
                f"a {name} is not an environment: it lacks {', '.join(missing)}. "
                + remedy(env, missing)
            )
        self.n_states = checks.count(f"{name}.n_states", env.n_states)
        self.n_actions = checks.count(f"{name}.n_actions", env.n_actions)
        self.shape = checks.problem_shape(self.n_states, self.n_actions)
        self.gamma = checks.fraction(f"{name}.gamma", env.gamma)
        self.states = read_labels(getattr(env, "states", None), self.n_states, "state")
        self.actions = read_labels(getattr(env, "actions", None), self.n_actions, "action")
        offered = self._offered_actions()
        self.terminal: Bools = env.terminal if isinstance(env, MDP) else offered.sum(axis=1) == 0
        self.available = offered | self.terminal[:, None]
        self.ended_in: set[int] = set()
        self.masks = FixedActionMasks(env) if hasattr(env, "latest_mask") else None
        heeding(self, self.available, False)

    @property
    def simulator(self) -> "GuardedEnvironment":
        """What the loops step. Being no compilable record, it makes them run as plain Python."""
        return self

    def _offered_actions(self) -> Bools:
        if not hasattr(self._env, "available_actions"):
            return np.ones(self.shape, dtype=bool)
        offered = np.zeros(self.shape, dtype=bool)
        for s in range(self.n_states):
            source = f"{self._name}.available_actions({s})"
            for a in self._env.available_actions(s):
                if isinstance(a, (bool, np.bool_)):
                    raise ValueError(f"{source} must list action indices, not a mask")
                offered[s, checks.index(f"each of {source}", a, self.n_actions)] = True
        return offered

    def reset(self, rng: Rng) -> int:
        """The reader's ``reset``, checked."""
        s = checks.index(f"the state from {self._name}.reset", self._env.reset(rng), self.n_states)
        if self.terminal[s]:
            raise ValueError(f"{self._name}.reset gave state {s}, which has no available action")
        if self.masks:
            self.masks.arrive(s)
        return s

    def step(self, s: int, a: int, rng: Rng) -> Step:
        """The reader's ``step``, checked."""
        answer = self._env.step(int(s), int(a), rng)
        try:
            if not isinstance(answer, (tuple, list)) or len(answer) != 4:
                raise ValueError(
                    f"it must return (next state, reward, terminated, truncated), not {answer!r}"
                )
            s_next = checks.index("the next state", answer[0], self.n_states)
            reward = checks.number("the reward", answer[1])
            terminated = checks.flag("terminated", answer[2])
            truncated = checks.flag("truncated", answer[3])
            if self.terminal[s_next] and not terminated:
                raise ValueError(f"state {s_next} has no available action, yet did not terminate")
        except ValueError as error:
            place = f"state {self.states[s]!r}, action {self.actions[a]!r}"
            raise ValueError(f"{self._name}.step in {place}: {error}") from None
        if terminated:
            self.ended_in.add(s_next)
        if self.masks:
            self.masks.arrive(s_next)
        return s_next, reward, terminated, truncated


def remedy(env: Any, missing: list[str], protocol: str = "Environment") -> str:
    """What to do about an environment that lacks the ``missing`` members."""
    if hasattr(env, "observation_space"):
        return "Wrap it, as in rl.envs.GymnasiumEnv(env, gamma=0.99)"
    if missing == ["n_states"]:
        return "For continuous states, give features= as a function, as semi_gradient_sarsa allows"
    return f"See rlnotes.{protocol}"


Problem = MDP | ChangingMDP | GuardedEnvironment


def as_problem(env: Environment | Problem) -> Problem:
    """``env`` itself if all that it does is sample MDPs' tables, or else ``env`` guarded."""
    if isinstance(env, GuardedEnvironment):
        return env
    if isinstance(env, MDP) and _samples_its_table(env):
        return env
    if type(env) is ChangingMDP and all(map(_samples_its_table, (env.before, env.after))):
        return env
    return GuardedEnvironment(env)


def _samples_its_table(mdp: MDP) -> bool:
    return all(
        getattr(getattr(mdp, method), "__func__", None) is getattr(MDP, method)
        for method in ("reset", "step", "available_actions")
    )
