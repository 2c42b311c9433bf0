"""A problem behind Gymnasium's ``reset`` and ``step``, for readers who have only NumPy."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from rlnotes.core import checks
from rlnotes.core.types import Floats, Rng, Seed
from rlnotes.problems.guards import RealValued, as_problem, is_continuous
from rlnotes.problems.mdp import MDP
from rlnotes.problems.toy_text import ToyTextTable, penalty, toy_text_table


def _own_stream(rng: Seed) -> Rng:
    """A child of ``rng``, so that an agent with the same seed does not share the world's luck."""
    return checks.generator(rng).spawn(1)[0]


@dataclass
class Discrete:
    """The numbers from 0 to ``n - 1``."""

    n: int
    rng: Rng = field(repr=False, compare=False)
    shape: tuple[()] = field(default=(), repr=False)

    def sample(self) -> int:
        return int(self.rng.integers(self.n))

    def seed(self, seed: int | None = None) -> None:
        self.rng = _own_stream(seed).spawn(1)[0]


@dataclass
class Box:
    """The arrays that lie between ``low`` and ``high``."""

    low: Floats
    high: Floats

    @property
    def shape(self) -> tuple[int, ...]:
        return self.low.shape


class LabEnv:
    """A problem with Gymnasium's ``reset`` and ``step``, which needs only NumPy.

    Code that is written for it runs unchanged on a Gymnasium environment. An observation is a
    state's index, or an array if the states are real numbers, and an action is an index.
    ``observation_space`` has ``n``, or else ``shape``, ``low`` and ``high``. ``action_space`` has
    ``n`` and ``sample()``. If some actions are unavailable, ``info["action_mask"]`` says which.

    Args:
        problem: One of the book's problems with a finite set of actions, or a class of your own.
        max_steps: The time limit, at which an episode is truncated.
        rng: A seed or a ``Generator``, for the problem's chance and for ``action_space.sample()``.
            Their draws are independent of an agent's, even if it has the same seed.

    Attributes:
        returns: The sum of the rewards of each finished episode, with no discount.
        lengths: The number of steps of each.
    """

    def __init__(self, problem: Any, *, max_steps: int = 1000, rng: Seed = None) -> None:
        self.problem, self.max_steps = problem, checks.count("max_steps", max_steps)
        self.np_random = _own_stream(rng)
        self._real_valued = is_continuous(problem)
        if hasattr(problem, "observation_space"):
            raise ValueError("this already has Gymnasium's reset and step, so use it as it is")
        self._guarded: Any = (
            RealValued(problem, self.np_random) if self._real_valued else as_problem(problem)
        )
        self._simulator = self._guarded.simulator
        self._masked = not self._guarded.available.all()
        self.observation_space: Any = self._observation_space()
        self.action_space = Discrete(self._guarded.n_actions, self.np_random.spawn(1)[0])
        self.returns: list[float] = []
        self.lengths: list[int] = []
        self._s, self._total, self._taken = 0, 0.0, 0
        self._why_stopped = "no episode has begun"

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """Begin an episode, and give ``(observation, info)``."""
        if seed is not None:
            self.np_random = _own_stream(seed)
        self._s = int(self._simulator.reset(self.np_random))
        self._total, self._taken, self._why_stopped = 0.0, 0, ""
        return self._observation(), self._info()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take an action, and give ``(observation, reward, terminated, truncated, info)``."""
        if self._why_stopped:
            raise ValueError(f"env.step was called, but {self._why_stopped}: call env.reset()")
        a = self._index(action)
        s_next, reward, terminated, truncated = self._simulator.step(self._s, a, self.np_random)
        self._s, self._total, self._taken = int(s_next), self._total + reward, self._taken + 1
        truncated = bool(truncated or self._out_of_time())
        if terminated or truncated:
            self._why_stopped = f"the episode {'has terminated' if terminated else 'was truncated'}"
            self.returns.append(float(self._total))
            self.lengths.append(self._taken)
        return self._observation(), float(reward), bool(terminated), truncated, self._info()

    def close(self) -> None:
        """Do nothing, since there is nothing to release."""

    @property
    def unwrapped(self) -> Self:
        """The environment itself, which has no wrappers."""
        return self

    @cached_property
    def P(self) -> ToyTextTable:
        """An :class:`MDP`'s model, as Gymnasium's toy-text environments give theirs.

        ``P[s][a]`` is a list of ``(probability, next state, reward, terminated)``. An unavailable
        action is listed as staying put, for less than any reward.
        """
        if not isinstance(self.problem, MDP):
            raise AttributeError(f"only an MDP has a table P, not a {type(self.problem).__name__}")
        return toy_text_table(self.problem, penalty(self.problem))

    def __repr__(self) -> str:
        return f"LabEnv({type(self.problem).__name__}, max_steps={self.max_steps})"

    def _out_of_time(self) -> bool:
        return self._taken >= self.max_steps

    def _index(self, action: Any) -> int:
        n = self.action_space.n
        if type(action) is not int:
            given = np.asarray(action)
            if given.shape or given.dtype.kind not in "iub":  # as Gymnasium's spaces insist
                raise ValueError(f"an action must be one integer from 0 to {n - 1}, not {action!r}")
            action = int(given)
        if not 0 <= action < n:
            raise ValueError(f"an action must be from 0 to {n - 1}, not {action}")
        if self._masked and not self._guarded.available[self._s, action]:
            raise ValueError(f"action {action} is not available in state {self._s}")
        return action

    def _observation_space(self) -> Discrete | Box:
        if not self._real_valued:
            return Discrete(self._guarded.n_states, self.np_random)
        shape = np.atleast_1d(self._guarded.state(0)).shape
        bounds = getattr(self.problem, "low", -np.inf), getattr(self.problem, "high", np.inf)
        return Box(*(np.full(shape, bound, dtype=float) for bound in bounds))

    def _observation(self) -> Any:
        if self._real_valued:
            return np.array(self._guarded.state(self._s), dtype=float, ndmin=1)
        return self._s

    def _info(self) -> dict[str, Any]:
        if self._masked:
            return {"action_mask": self._guarded.available[self._s].astype(np.int8)}
        return {}
