"""Bandits: problems in which an action earns a reward and has no other consequence."""

import copy
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, limits
from rlnotes.core.compilation import compilable
from rlnotes.core.labels import Labels
from rlnotes.core.types import Floats, Ints, Label, Rng, Step
from rlnotes.problems.mdp import MDP
from rlnotes.problems.model_input import read_labels

_NEVER = -1
_SHARED = {"n_actions", "actions", "_offered", "_arms"}


def bernoulli_bandit(
    chances: ArrayLike,
    *,
    prize: float = 1.0,
    gamma: float = 0.0,
    states: Iterable[Label] | None = None,
    actions: Iterable[Label] | None = None,
) -> MDP:
    """Arms that pay ``prize`` or nothing, as an MDP whose states are the contexts.

    ``chances`` is each arm's probability of paying, or a row of them for each context; ``-inf``
    makes an arm unavailable. Contexts are equally likely and drawn afresh for every pull. The
    default ``gamma`` makes an action's value its mean reward. ``states`` and ``actions`` label
    the contexts and the arms, which are otherwise 0, 1, 2, ...
    """
    table, prize = np.atleast_2d(checks.floats("chances", chances)), checks.number("prize", prize)
    if table.ndim != 2 or table.size == 0:
        raise ValueError(f"chances must have shape (arms,) or (contexts, arms), not {table.shape}")
    checks.count("contexts² × arms", len(table) * table.size, most=limits.LISTED_OUTCOMES)
    contexts = read_labels(states, table.shape[0], "state")
    arms = read_labels(actions, table.shape[1], "action")
    rows = []
    for s, a in np.argwhere(table != -np.inf):
        wins = checks.fraction(f"the chance of arm {arms[a]!r}", float(table[s, a]))
        for p, reward in [(wins, prize), (1 - wins, 0.0)]:
            rows += [(contexts[s], arms[a], then, p / len(contexts), reward) for then in contexts]
    return MDP.from_transitions(rows, gamma=gamma, states=contexts, actions=arms)


@compilable
class GaussianArms(NamedTuple):
    """What compiled code sees of a :class:`GaussianBandit` during one run."""

    means: Floats
    clock: Ints
    first_means: Floats
    later_means: Floats
    switch_at: int
    noise: float
    spread: float
    drift: float

    def reset(self, rng: Rng) -> int:
        self.clock[0] = 0
        for a in range(len(self.first_means)):
            self.means[0, a] = self.first_means[a] + self.spread * rng.standard_normal()
        return 0

    def step(self, s: int, a: int, rng: Rng) -> Step:
        reward = self.means[0, a] + self.noise * rng.standard_normal()
        self.clock[0] += 1
        if self.clock[0] == self.switch_at:
            for arm in range(len(self.later_means)):
                self.means[0, arm] = self.later_means[arm]
        elif self.drift > 0:
            for arm in range(len(self.first_means)):
                self.means[0, arm] += self.drift * rng.standard_normal()
        return 0, reward, False, False


class GaussianBandit:
    """Arms with normal rewards, whose means may be random, may drift and may switch.

    It is an :class:`~rlnotes.Environment` with one state, γ = 0 and no end.

    Args:
        means: Each arm's mean reward at the start. ``-inf`` makes an arm unavailable.
        noise: The standard deviation of a reward about its mean.
        spread: That of a normal term that each run adds to each of ``means``.
        drift: That of a normal step that every mean takes after every pull.
        switch_at: After this many pulls, the means become ``switch_to``.
        actions: Labels for the arms. By default 0, 1, 2, ...
    """

    n_states, states, gamma = 1, Labels([0], "state"), 0.0

    def __init__(
        self,
        means: ArrayLike,
        *,
        noise: float = 1.0,
        spread: float = 0.0,
        drift: float = 0.0,
        switch_at: int | None = None,
        switch_to: ArrayLike | None = None,
        actions: Iterable[Label] | None = None,
    ) -> None:
        if (switch_at is None) != (switch_to is None):
            raise ValueError("give both switch_at= and switch_to=, or neither")
        first = _read_means("means", means)
        later = first if switch_to is None else _read_means("switch_to", switch_to)
        if not np.array_equal(np.isfinite(first), np.isfinite(later)):
            raise ValueError("switch_to must give a mean to the same arms as means does")
        self.n_actions = len(first)
        self.actions = read_labels(actions, len(first), "action")
        self._offered = np.flatnonzero(np.isfinite(first)).tolist()
        switch_at = _NEVER if switch_at is None else checks.count("switch_at", switch_at)
        scales = map(checks.non_negative, ["noise", "spread", "drift"], [noise, spread, drift])
        clock = np.zeros(1, dtype=np.int64)
        self._arms = GaussianArms(first[None].copy(), clock, first, later, switch_at, *scales)

    def reset(self, rng: Rng) -> int:
        """Start afresh, and return the only state."""
        return self._arms.reset(rng)

    def step(self, s: int, a: int, rng: Rng) -> Step:
        """Pull the arm with index ``a``."""
        if checks.index("a", a, self.n_actions) not in self._offered:
            raise ValueError(f"arm {self.actions[a]!r} is not available")
        _, reward, terminated, truncated = self._arms.step(s, a, rng)
        return 0, float(reward), terminated, truncated

    def available_actions(self, s: int) -> list[int]:
        """The indices of the arms that can be pulled."""
        return list(self._offered)

    def mean_reward(self, s: int, a: int) -> float:
        """The true mean of the arm with index ``a``, at this moment."""
        return float(self._arms.means[0, checks.index("a", a, self.n_actions)])

    def new_arms(self) -> GaussianArms:
        """An unchecked sampler with a state of its own, for one run of a compiled loop.

        :meta private:
        """
        means, clock, *fixed = self._arms
        return GaussianArms._make([means.copy(), clock.copy(), *fixed])

    def __repr__(self) -> str:
        return f"<GaussianBandit with {self.n_actions} arms>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copy only what changes, since ``repeat`` does this for every run."""
        twin = object.__new__(type(self))
        own = {name: value for name, value in vars(self).items() if name not in _SHARED}
        vars(twin).update(vars(self), _arms=self.new_arms())
        if own:  # a reader's subclass may keep state
            vars(twin).update(copy.deepcopy(own, memo))
        return twin


def bandit_testbed(arms: int = 10) -> GaussianBandit:
    """Sutton and Barto's testbed. Each run draws standard normal means; the noise is 1."""
    return GaussianBandit(np.zeros(checks.count("arms", arms, most=limits.LISTED)), spread=1.0)


def _read_means(name: str, given: ArrayLike) -> Floats:
    means = checks.floats(name, given)
    if means.ndim != 1 or not (means != -np.inf).any():
        raise ValueError(f"{name} must list a number for each arm, and offer at least one")
    checks.finite_floats(name, means[means != -np.inf])
    return means
