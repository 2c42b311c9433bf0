"""Problems whose states are real numbers: the mountain car, and linear-quadratic control."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, limits
from rlnotes.core.compilation import compilable
from rlnotes.core.types import Floats, Rng
from rlnotes.problems.mdp import MDP

_WALL, FLAG, _EDGE = -1.2, 0.5, 0.6
_TOP_SPEED = 0.07

CarState = tuple[float, float]


@compilable
class CarSimulator(NamedTuple):
    """The unchecked physics."""

    force: float
    gravity: float

    def reset(self, rng: Rng) -> CarState:
        return -0.6 + 0.2 * rng.random(), 0.0

    def step(self, s: Any, a: int, rng: Rng) -> tuple[CarState, float, bool, bool]:
        velocity = s[1] + ((a - 1) * self.force - self.gravity * math.cos(3 * s[0]))
        velocity = min(max(velocity, -_TOP_SPEED), _TOP_SPEED)
        position = min(max(s[0] + velocity, _WALL), _EDGE)
        if position == _WALL and velocity < 0:
            velocity = 0.0
        return (position, velocity), -1.0, position >= FLAG and velocity >= 0, False


@dataclass(frozen=True)
class MountainCar:
    """A car too weak to climb the hill on its right without first backing up the one on its left.

    A state is ``(position, velocity)``. Every step pays −1 until the position reaches 0.5. The
    physics is that of Gymnasium's ``MountainCar-v0``, whose time limit is ``max_steps=200``.
    The ``actions`` are ``"left"``, ``"coast"`` and ``"right"``, with indices 0, 1 and 2. ``low``
    and ``high`` hold the least and the greatest position and velocity. ``gamma`` is the discount.
    """

    gamma: float = 1.0
    n_actions: ClassVar[int] = 3
    actions: ClassVar[tuple[str, ...]] = ("left", "coast", "right")
    low: ClassVar[CarState] = (_WALL, -_TOP_SPEED)
    high: ClassVar[CarState] = (_EDGE, _TOP_SPEED)
    simulator: ClassVar[CarSimulator] = CarSimulator(force=0.001, gravity=0.0025)
    """:meta private:"""

    def __post_init__(self) -> None:
        checks.fraction("gamma", self.gamma)

    def reset(self, rng: Rng) -> CarState:
        """Draw a first state: at rest, between −0.6 and −0.4."""
        return self.simulator.reset(rng)

    def step(self, s: Any, a: int, rng: Rng) -> tuple[CarState, float, bool, bool]:
        """Give ``(next state, reward, terminated, truncated)``. Nothing here is random."""
        state = checks.pair("s = (position, velocity)", s)
        return self.simulator.step(state, checks.index("a", a, self.n_actions), rng)


@compilable
class Plant(NamedTuple):
    """The dynamics of a :class:`LinearQuadratic`, for numbers and for NumPy's or JAX's arrays."""

    growth: float
    effort: float
    noise: float

    def outcome(self, s: Any, a: Any, shock: Any) -> tuple[Any, Any]:
        """The next state and the reward, given a standard normal ``shock``."""
        return self.growth * s + a + self.noise * shock, -(s**2 + self.effort * a**2)

    def reset(self, rng: Rng) -> tuple[float]:
        return (rng.standard_normal(),)

    def step(self, s: Any, a: float, rng: Rng) -> tuple[tuple[float], float, bool, bool]:
        s_next, r = self.outcome(s[0], a, rng.standard_normal())
        return (s_next,), r, False, False


@dataclass(frozen=True, kw_only=True)
class LinearQuadratic:
    """Hold a drifting point near 0. Action a in state s pays −(s² + ``effort``·a²).

    The next state is ``growth``·s + a, plus Gaussian noise with standard deviation ``noise``.
    Episodes never end, so ``gamma`` is below 1.
    """

    growth: float = 1.0
    effort: float = 1.0
    noise: float = 0.5
    gamma: float = 0.8

    def __post_init__(self) -> None:
        if abs(checks.number("growth", self.growth)) > limits.GROWTH:
            raise ValueError(f"growth must be at most {limits.GROWTH:g} in size")
        checks.positive("effort", self.effort)
        checks.non_negative("noise", self.noise)
        if checks.fraction("gamma", self.gamma) == 1:
            raise ValueError("the costs go on for ever, so gamma must be below 1")

    def reset(self, rng: Rng) -> float:
        """Draw a first state, which is standard normal."""
        return rng.standard_normal()

    def step(self, s: ArrayLike, a: ArrayLike, rng: Rng) -> tuple[Any, Any, bool, bool]:
        """Draw ``(next state, reward, False, False)``. Arrays get a draw for each entry."""
        s, a = checks.finite_floats("s", s), checks.finite_floats("a", a)
        return *self.simulator.outcome(s, a, rng.standard_normal((s + a).shape)), False, False

    @property
    def simulator(self) -> Plant:
        """The unchecked dynamics.

        :meta private:
        """
        return Plant(float(self.growth), float(self.effort), float(self.noise))

    @property
    def curvature(self) -> float:
        """The κ in v*(s) = v*(0) − κs², which is the positive root of the Riccati equation."""
        c, gamma = self.effort, self.gamma
        linear = c - gamma - gamma * c * self.growth**2
        root = math.sqrt(linear**2 + 4 * gamma * c)
        # Each form avoids a cancellation, and the first holds at gamma = 0 too.
        return 2 * c / (linear + root) if linear > 0 else (root - linear) / (2 * gamma)

    @property
    def gain(self) -> float:
        """The g of the optimal policy, a = −gs."""
        future = self.gamma * self.curvature
        return self.growth * future / (self.effort + future)

    def value(self, s: ArrayLike, *, gain: float | None = None) -> Floats:
        """The optimal value of each state, or its value under the policy a = −``gain``·s.

        A gain that lets the costs outgrow the discount is worth ``-inf``.
        """
        s = checks.finite_floats("s", s)
        g = self.gain if gain is None else checks.number("gain", gain)
        shrinkage = self.gamma * (self.growth - g) ** 2
        if shrinkage >= 1:
            return np.where((s == 0) & (self.noise == 0), 0.0, -np.inf)[()]
        curvature = (1 + self.effort * g**2) / (1 - shrinkage)
        return -curvature * (s**2 + self.gamma * self.noise**2 / (1 - self.gamma))

    def on_grid(self, states: ArrayLike, actions: ArrayLike) -> MDP:
        """The finite MDP with only these actions, whose next state is the nearest of ``states``.

        Both are increasing lists of numbers, and become the labels.
        """
        s, a = checks.increasing("states", states), checks.increasing("actions", actions)
        if not (size := len(s) ** 2 * len(a)):
            raise ValueError("states and actions must each be an increasing list, and not empty")
        checks.at_most("this grid's number of transitions", size, limits.BUILT_OUTCOMES)
        edges = np.concatenate([[-np.inf], (s[:-1] + s[1:]) / 2, [np.inf]])
        means, R = self.simulator.outcome(s[:, None], a, 0)
        distinct, which = np.unique(means, return_inverse=True)  # an even grid has few
        gaps = edges - distinct[:, None]
        below = _normal_cdf(gaps / self.noise) if self.noise else (gaps >= 0).astype(np.float64)
        P = np.maximum(np.diff(below), 0)[which.reshape(means.shape)]
        return MDP.from_arrays(P, R, gamma=self.gamma, order="state-first", states=s, actions=a)


def _normal_cdf(x: Floats) -> Floats:
    """By erfc, which keeps the digits of the lower tail."""
    tails = map(math.erfc, (x / -math.sqrt(2)).ravel().data)
    return np.fromiter(tails, np.float64, x.size).reshape(x.shape) / 2
