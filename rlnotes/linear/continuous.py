"""Problems with real-valued states, made to look finite to a learning loop.

A loop needs nothing of a state but its features. So each new state is encoded once, into the next
of a few rows that are used in turn, and the loop is handed the row's number as ``s``.
"""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from rlnotes.core import checks
from rlnotes.core.compilation import compilable
from rlnotes.core.labels import plain
from rlnotes.core.sampling import draw
from rlnotes.core.types import Bools, Floats, Rng, Seed, Step
from rlnotes.envs.mountain_car import MountainCar
from rlnotes.linear.divergence import Fuse
from rlnotes.linear.feature_maps import Encoder, FeaturesLike
from rlnotes.linear.features import Features, VectorisedFeatures, blank_features
from rlnotes.linear.tiles import Tilings
from rlnotes.problems.environment import remedy
from rlnotes.problems.masks import ActionMasks, among
from rlnotes.problems.model_input import read_labels
from rlnotes.running.time_limit import DEFAULT_MAX_STEPS

_THRIFTY_ENTRIES = 2**23


class ContinuousEnvironment(Protocol):
    """An :class:`Environment` with no ``n_states``, whose states are sequences of floats.

    The learners that take ``features`` accept it. Every action is available in every state.

    Attributes:
        n_actions: The number of actions.
        gamma: The discount.
    """

    @property
    def n_actions(self) -> int: ...

    @property
    def gamma(self) -> float: ...

    def reset(self, rng: Rng) -> Any:
        """Begin an episode and return its first state."""

    def step(self, s: Any, a: int, rng: Rng) -> tuple[Any, float, bool, bool]:
        """Take ``a`` in ``s`` and return ``(next state, reward, terminated, truncated)``."""


def is_continuous(env: Any) -> bool:
    """Whether ``env`` does not number its states."""
    return getattr(env, "n_states", None) is None


@compilable
class TiledSimulator(NamedTuple):
    """One of the package's own simulators, seen through tile coding."""

    inner: Any
    grids: Tilings
    phi: Features
    points: Floats

    def reset(self, rng: Rng) -> int:
        """Begin an episode, in the first row."""
        self.keep_state(0, self.inner.reset(rng))
        return 0

    def step(self, s: int, a: int, rng: Rng) -> Step:
        """Take a step, into the next row."""
        point, r, terminated, truncated = self.inner.step(self.points[s], a, rng)
        s_next = s + 1 if s + 1 < len(self.points) else 0
        self.keep_state(s_next, point)
        return s_next, r, terminated, truncated

    def keep_state(self, s: int, point: Any) -> None:
        """Put a state and its features in row ``s``."""
        for j in range(len(point)):
            self.points[s, j] = point[j]
        self.grids.find_tiles(self.points[s], self.phi.indices[s])
        self.phi.counts[s] = self.phi.values.shape[1]
        for k in range(self.phi.counts[s]):
            self.phi.values[s, k] = 1.0


class EncodedProblem:
    """A continuous environment and its features, as a problem whose "states" are ``rows`` rows.

    A ``thrifty`` one makes do with fewer rows where they would take much memory.
    """

    def __init__(
        self,
        env: Any,
        features: FeaturesLike,
        rows: int,
        fuse: Fuse,
        rng: Seed = 0,
        thrifty: bool = False,
    ) -> None:
        if isinstance(env, type):
            raise ValueError(f"pass an instance, {env.__name__}(), rather than the class itself")
        self._env = env
        self._name = name = type(env).__name__
        if missing := [m for m in ["n_actions", "gamma", "reset", "step"] if not hasattr(env, m)]:
            raise ValueError(
                f"a {name} is not an environment: it lacks {', '.join(missing)}. "
                + remedy(env, missing, "ContinuousEnvironment")
            )
        if not callable(features):
            raise ValueError(
                f"a {name} has no n_states, so features= must be a function of the state, "
                "such as rl.TileCoding(low, high)"
            )
        self.n_actions = checks.count(f"{name}.n_actions", env.n_actions)
        self.gamma = checks.fraction(f"{name}.gamma", env.gamma)
        self.actions = read_labels(getattr(env, "actions", None), self.n_actions, "action")
        self.states = read_labels(None, 0, "state")
        # Only a state can tell how many features there are. A copy of the run's generator leaves
        # its draws alone, yet gives each run its own noise if the class seeds itself only once.
        example = self._checked(env.reset(checks.generator(copy.deepcopy(rng))), "reset")
        self.encoder = encoder = Encoder(features, _private(example))
        self.example_features = encoder.active(_private(example))[1]
        if thrifty:
            room = _THRIFTY_ENTRIES // max(encoder.most_active, self.n_actions)
            rows = min(rows, max(room, DEFAULT_MAX_STEPS + 1))
        self.n_states = rows
        self.shape = rows, self.n_actions
        self.phi = blank_features(rows, encoder.most_active, encoder.d, fuse)
        self.simulator: Any = self
        self.points: Any = {}
        self.masks = None if getattr(env, "latest_mask", None) is None else ActionMasks(env)
        if type(env) is MountainCar and encoder.tiles:
            self.points = np.zeros((rows, len(example)))
            self.simulator = TiledSimulator(
                env.simulator, encoder.tiles.grids, self.phi, self.points
            )
        else:
            self.phi = VectorisedFeatures(*self.phi)

    def reset(self, rng: Rng) -> int:
        """The reader's ``reset``, checked and encoded."""
        self._keep(0, self._checked(self._env.reset(rng), "reset"))
        return 0

    def step(self, s: int, a: Any, rng: Rng) -> Step:
        """The reader's ``step``, checked and encoded. A terminal state has no features."""
        action = int(a) if isinstance(a, np.integer) else a
        answer = self._env.step(_private(self.points[s]), action, rng)
        source = f"{self._name}.step"
        if not isinstance(answer, (tuple, list)) or len(answer) != 4:
            raise ValueError(
                f"{source} must return (next state, reward, terminated, truncated), not {answer!r}"
            )
        state, reward, terminated, truncated = answer
        terminated = checks.flag(f"{source}: terminated", terminated)
        truncated = checks.flag(f"{source}: truncated", truncated)
        reward = checks.number(f"the reward from {source}", reward)
        s_next = (s + 1) % self.n_states
        if terminated:
            self.points[s_next], self.phi.counts[s_next] = state, 0
        else:
            self._keep(s_next, self._checked(state, "step"))
        return s_next, reward, terminated, truncated

    def _checked(self, state: Any, method: str) -> Any:
        checks.finite_floats(f"the state from {self._name}.{method}", state)
        return state

    def _keep(self, s: int, state: Any) -> None:
        indices, values = self.encoder.active(_private(state))
        self.points[s] = _private(state)
        self.phi.counts[s] = n = len(indices)
        self.phi.indices[s, :n], self.phi.values[s, :n] = indices, values
        if self.masks:
            self.masks.arrive(s)


def _private(state: Any) -> Any:
    """A copy, since a reader's ``step`` or ``features`` may change a state in place."""
    return state.copy() if isinstance(state, (np.ndarray, list)) else state


@compilable
class BlindPolicy(NamedTuple):
    """The same probabilities in every state."""

    probabilities: Floats
    cumulative: Floats

    def act(self, s: int, rng: Rng) -> int:
        """Draw an action."""
        return draw(self.cumulative, 0, len(self.cumulative) - 1, rng)

    def probability(self, s: int, a: int) -> float:
        """The chance of ``a``."""
        return self.probabilities[a]


class FunctionPolicy:
    """A reader's function from a state to an action's index, or to the actions' probabilities."""

    def __init__(self, problem: EncodedProblem, function: Callable[[Any], Any]) -> None:
        self._problem, self._function = problem, function
        self._allowed: dict[int, Bools] = {}
        if problem.masks:
            problem.masks.listen(self._allowed.__setitem__)

    def _in(self, s: int) -> BlindPolicy:
        state, n_actions = self._problem.points[s], self._problem.n_actions
        policy = _blind(self._function(_private(state)), n_actions)
        if s not in self._allowed:
            return policy
        return _blind(among(self._allowed[s], policy.probabilities, state), n_actions)

    def act(self, s: int, rng: Rng) -> int:
        """Draw an action for the state in row ``s``."""
        return self._in(s).act(s, rng)

    def probability(self, s: int, a: int) -> float:
        """The chance of ``a`` for the state in row ``s``."""
        return self._in(s).probability(s, a)


def continuous_policy(problem: EncodedProblem, policy: Any) -> BlindPolicy | FunctionPolicy:
    """The actor for a function of the state, or for one choice that holds in every state."""
    if callable(policy):
        return FunctionPolicy(problem, policy)
    if policy is None and problem.n_actions > 1:
        raise ValueError(
            "give a policy: a function from a state to an action's index or to probabilities"
        )
    blind = _blind(0 if policy is None else policy, problem.n_actions)
    return FunctionPolicy(problem, lambda _: blind.probabilities) if problem.masks else blind


def _blind(choice: Any, n_actions: int) -> BlindPolicy:
    if np.ndim(choice) == 0:
        choice = plain(choice)  # a comparison in NumPy gives its own kind of bool
        chances = np.eye(1, n_actions, checks.index("the policy's action", choice, n_actions))
    else:
        chances = checks.floats("the policy's probabilities", choice)[None]
        if chances.shape != (1, n_actions):
            raise ValueError(f"the policy must give {n_actions} probabilities, not {choice!r}")
        chances = checks.distributions(chances, lambda _: "the policy")
    cumulative = np.cumsum(chances)
    return BlindPolicy(chances[0], cumulative / cumulative[-1])
