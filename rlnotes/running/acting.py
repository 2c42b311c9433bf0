"""Policies as a running loop sees them: they pick actions and average action values."""

from typing import Any, NamedTuple, Protocol

import numpy as np

from rlnotes.core.compilation import compilable, inlined
from rlnotes.core.sampling import draw
from rlnotes.core.types import Bools, Floats, Rng
from rlnotes.problems.greedy import greedy_action, random_action, tie_threshold
from rlnotes.problems.masks import among
from rlnotes.running.schedules import Rate


class Actor(Protocol):
    """Anything that picks actions."""

    def act(self, s: int, rng: Rng) -> int:
        """Draw an action for state ``s``."""


class Policy(Actor, Protocol):
    """An actor that also knows its own probabilities."""

    def average(self, q: Floats, s: int) -> float:
        """The mean of ``q[s]`` under the policy's probabilities in ``s``."""

    def probability(self, s: int, a: int) -> float:
        """The chance that the next choice in ``s`` is ``a``."""


class Behaviour(Protocol):
    """Anything that picks actions and says how likely each pick was."""

    def act_with_probability(self, s: int, rng: Rng) -> tuple[int, float]:
        """Draw an action for state ``s``, and give the probability that it had."""


@compilable
class FixedPolicy(NamedTuple):
    """A policy that learning does not change."""

    probabilities: Floats
    cumulative: Floats

    def act(self, s: int, rng: Rng) -> int:
        """Draw an action for state ``s``."""
        return draw(self.cumulative[s], 0, self.cumulative.shape[1] - 1, rng)

    def average(self, q: Floats, s: int) -> float:
        """The mean of ``q[s]`` under the policy, leaving out the actions that have no value."""
        total, weight = 0.0, 1.0
        for a in range(q.shape[1]):
            if q[s, a] == -np.inf:
                weight -= self.probabilities[s, a]
            else:
                total += self.probabilities[s, a] * q[s, a]
        return total / weight

    def probability(self, s: int, a: int) -> float:
        """The chance of ``a`` in ``s``."""
        return self.probabilities[s, a]


def fixed_policy(table: Floats) -> FixedPolicy:
    """The actor for a checked (S, A) table of probabilities."""
    cumulative = np.cumsum(table, axis=1)
    # Ending on exactly 1 keeps rounding from ever reaching an action of probability 0.
    return FixedPolicy(table, cumulative / cumulative[:, -1:])


@compilable
class EpsilonGreedy(NamedTuple):
    """The policy that is ε-greedy for ``q``, and follows ``q`` as it changes."""

    q: Floats
    epsilon: Rate

    def act(self, s: int, rng: Rng) -> int:
        """With probability ε any available action, and otherwise a best one."""
        if rng.random() < self.epsilon.next(s):
            return random_action(self.q[s], rng)
        return greedy_action(self.q[s], rng)

    def average(self, q: Floats, s: int) -> float:
        """The mean of ``q[s]`` under the policy, where ``q`` is the table that it follows."""
        total, n_available = 0.0, 0
        for value in q[s]:
            if value > -np.inf:
                total, n_available = total + value, n_available + 1
        epsilon = self.epsilon.peek(s)
        return epsilon * total / n_available + (1 - epsilon) * max(q[s])

    def probability(self, s: int, a: int) -> float:
        """The chance that the next choice in ``s`` is ``a``."""
        return _epsilon_greedy_probability(self.q[s], a, self.epsilon.peek(s))

    def act_with_probability(self, s: int, rng: Rng) -> tuple[int, float]:
        """Draw an action for state ``s``, and give the probability that it had."""
        epsilon = self.epsilon.peek(s)  # acting may move the schedule on
        a = self.act(s, rng)
        return a, _epsilon_greedy_probability(self.q[s], a, epsilon)


@inlined
def _epsilon_greedy_probability(values: Floats, a: int, epsilon: float) -> float:
    threshold, n_available, n_best = tie_threshold(max(values)), 0, 0
    for value in values:
        n_available += 1 if value > -np.inf else 0
        n_best += 1 if value >= threshold else 0
    exploring = epsilon / n_available if values[a] > -np.inf else 0.0
    return exploring + ((1 - epsilon) / n_best if values[a] >= threshold else 0.0)


@compilable
class FixedBehaviour(NamedTuple):
    """An ``actor``, live or recorded, whose actions are known to come from ``policy``."""

    actor: Actor
    policy: Policy

    def act_with_probability(self, s: int, rng: Rng) -> tuple[int, float]:
        """The actor's action in ``s``, and the probability that it had."""
        a = self.actor.act(s, rng)
        return a, self.policy.probability(s, a)


def obeying(problem: Any, table: Floats) -> FixedPolicy:
    """The actor for a checked table of probabilities, kept to the actions that masks allow."""
    policy = fixed_policy(table)

    def narrow(s: int, allowed: Bools) -> None:
        chances = among(allowed, table[s], problem.states[s])
        policy.probabilities[s], policy.cumulative[s] = (
            row[0] for row in fixed_policy(chances[None])
        )

    if masks := getattr(problem, "masks", None):
        masks.listen(narrow)
    return policy
