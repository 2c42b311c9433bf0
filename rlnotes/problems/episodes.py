"""Recorded experience, by label."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks
from rlnotes.core.labels import checked_label
from rlnotes.core.types import Floats, Label


@dataclass(frozen=True, init=False)
class Episode:
    """One run of a problem, from its first state to its last.

    Args:
        states: The labels S₀, ..., S_T. A string gives one state for each letter.
        rewards: R₁, ..., R_T: one for each step, so one fewer than there are states.
        actions: The labels A₀, ..., A_{T−1}, where they matter.
        truncated: Whether the record was cut off. Otherwise the episode terminated.
    """

    states: tuple[Label, ...]
    rewards: tuple[float, ...]
    actions: tuple[Label, ...] | None
    truncated: bool

    def __init__(
        self,
        states: Iterable[Label],
        rewards: ArrayLike,
        actions: Iterable[Label] | None = None,
        truncated: bool = False,
    ) -> None:
        visited, paid = _labels("states", states), checks.finite_floats("rewards", rewards)
        taken = None if actions is None else _labels("actions", actions)
        truncated = checks.flag("truncated", truncated)
        if paid.shape != (len(visited) - 1,):
            raise ValueError(
                "an episode has one more state than rewards, "
                f"but this has {len(visited)} states and {paid.size} rewards"
            )
        if taken is not None and len(taken) != len(paid):
            raise ValueError(
                "an episode has an action for each reward, "
                f"but this has {len(taken)} actions and {len(paid)} rewards"
            )
        vars(self).update(
            states=visited, rewards=tuple(paid.tolist()), actions=taken, truncated=truncated
        )

    def __len__(self) -> int:
        """The number of steps."""
        return len(self.rewards)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def returns(self, gamma: float) -> Floats:
        """G₀, ..., G_{T−1}. For a truncated episode they lack whatever would have followed."""
        return discounted_returns(self.rewards, gamma)


def _labels(name: str, given: Iterable[Label]) -> tuple[Label, ...]:
    each = f"one of the {name}"
    return tuple(checked_label(each, label) for label in checks.listed(name, given))


def discounted_returns(rewards: ArrayLike, gamma: float) -> Floats:
    """The return from every step of an episode, given its rewards in order."""
    gamma = checks.fraction("gamma", gamma)
    paid = checks.finite_floats("rewards", rewards)
    if paid.ndim != 1:
        raise ValueError(f"rewards must be a flat list, not of shape {paid.shape}")
    returns, G = np.zeros(len(paid)), 0.0
    for t in reversed(range(len(paid))):
        G = paid[t] + gamma * G
        returns[t] = G
    return returns


def episode_list(episodes: Episode | Iterable[Episode]) -> list[Episode]:
    """``episodes`` as a list that holds at least one step."""
    batch = list(episodes) if isinstance(episodes, Iterable) else [episodes]
    for episode in batch:
        if not isinstance(episode, Episode):
            raise ValueError(f"expected Episode(states=..., rewards=...), not {episode!r}")
    if not any(map(len, batch)):
        raise ValueError("there are no steps to learn from: give at least one episode")
    return batch
