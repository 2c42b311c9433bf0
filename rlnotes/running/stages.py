"""Any kind of problem behind one interface, so that one loop can play an episode to be watched."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rlnotes.core import checks
from rlnotes.core.labels import Labels
from rlnotes.core.types import Bools, Rng
from rlnotes.problems.guards import RealValued, as_problem, is_continuous


class PoleOnCart(NamedTuple):
    """What it takes to draw the cart-pole, in metres, radians and seconds."""

    track_end: float
    pole_length: float
    fallen: float
    step_seconds: float


class Rod(NamedTuple):
    """What it takes to draw the pendulum."""

    top_torque: float
    step_seconds: float


class Stage(ABC):
    """A problem that keeps its own position.

    Attributes:
        subject: What is to be drawn.
        finite: The problem as :func:`policy_table` takes it, or ``None`` if no table would fit it.
        actions: The labels of the actions, or ``None`` if they are real numbers.
        first_action: The number by which a policy asks for the action with index 0.
        gamma: The discount, if the problem has one.
        time_limit: The problem's own, if it has one.
    """

    subject: Any
    finite: Any
    actions: Labels | None
    first_action = 0
    gamma: float | None = None
    time_limit: int | None = None

    @abstractmethod
    def reset(self, rng: Rng) -> None:
        """Begin an episode, whose chance all comes from ``rng``."""

    @abstractmethod
    def step(self, action: Any) -> tuple[Any, float, bool, bool]:
        """Give ``(the action as it was taken, reward, terminated, truncated)``."""

    @abstractmethod
    def observation(self) -> Any:
        """The present state as Gymnasium would give it."""

    @abstractmethod
    def state(self) -> Any:
        """The present state as the package's learners know it."""

    def allowed(self) -> Bools | None:
        """Any mask of actions that is revealed only on arriving in the present state."""
        return None

    def snapshot(self, step: int, last: bool) -> Any:
        """What to keep of the present state, in order to draw it."""
        return self.state()


class ProblemStage(Stage):
    """One of the book's problems, or a reader's class. A real action is held within ±``bound``."""

    def __init__(
        self,
        problem: Any,
        time_limit: int | None = None,
        subject: Any = None,
        *,
        bound: float = np.inf,
        one_hot: bool = False,
    ) -> None:
        self.subject, self.time_limit = subject or problem, time_limit
        self._bound, self._one_hot = bound, one_hot
        self.finite = None if is_continuous(problem) else as_problem(problem)
        real_actions = not hasattr(problem, "n_actions")
        self._guarded: Any = self.finite or RealValued(problem, 0, real_actions)
        self.actions = None if real_actions else self._guarded.actions
        self.gamma = self._guarded.gamma

    def reset(self, rng: Rng) -> None:
        self._rng, self._simulator = rng, self._guarded.simulator
        self._s = int(self._simulator.reset(rng))

    def step(self, action: Any) -> tuple[Any, float, bool, bool]:
        if self.actions is None:
            number = checks.number("the policy's action", np.squeeze(action))
            action = min(max(number, -self._bound), self._bound)
        elif self.finite is not None and not self.finite.available[self._s, action]:
            chosen, state = self.actions[action], self.finite.states[self._s]
            raise ValueError(f"policy: action {chosen!r} is not available in state {state!r}")
        with np.errstate(over="ignore"):  # the guard names a state or a reward that has run away
            s, reward, terminated, truncated = self._simulator.step(self._s, action, self._rng)
        self._s = int(s)
        return action, float(reward), bool(terminated), bool(truncated)

    def observation(self) -> Any:
        if self.finite is None:
            return np.array(self.state(), dtype=float, ndmin=1)
        return np.eye(1, self.finite.n_states, self._s)[0] if self._one_hot else self._s

    def state(self) -> Any:
        return self._guarded.state(self._s) if self.finite is None else self._s


class Rollout(NamedTuple):
    """One episode. It has one more snapshot than it has actions."""

    snapshots: list[Any]
    actions: list[Any]
    rewards: list[float]
    terminated: bool


def play(stage: Stage, choose: Callable[[], Any], max_steps: int, rng: Rng) -> Rollout:
    """An episode of at most ``max_steps``, in which ``choose`` gives each action."""
    stage.reset(rng)
    snapshots, actions, rewards = [stage.snapshot(0, False)], [], []
    for step in range(1, max_steps + 1):
        action, reward, terminated, truncated = stage.step(choose())
        actions.append(action)
        rewards.append(reward)
        snapshots.append(stage.snapshot(step, terminated or truncated or step == max_steps))
        if terminated or truncated:
            break
    return Rollout(snapshots, actions, rewards, terminated)
