"""Recorded experience, by label, and the reading of it from text as people type it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks
from rlnotes.core.labels import checked_label
from rlnotes.core.types import Floats, Label

# From the strongest to the weakest. Arrows and dashes count as spaces.
_SEPARATORS = (";", ",", " ")
_BLANK = re.compile(r"[\s\ufeff\u200b>→–—.'\"‘’“”()\[\]-]")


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
            found = f"{len(visited)} states and {paid.size} rewards"
            raise ValueError(f"an episode has one more state than rewards, but this has {found}")
        if taken is not None and len(taken) != len(paid):
            found = f"{len(taken)} actions and {len(paid)} rewards"
            raise ValueError(f"an episode has an action for each reward, but this has {found}")
        rewards = tuple(paid.tolist())
        vars(self).update(states=visited, rewards=rewards, actions=taken, truncated=truncated)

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


def parse_episodes(text: str, *, rewards: Mapping[str, float], terminal: str) -> list[Episode]:
    """Read episodes whose states are single letters, such as ``"ABABBC, BBC"``.

    Letter case and blank lines do not matter. Spaces, commas, semicolons and arrows may stand
    between states or between episodes. A line may hold several episodes, and each must end in a
    state whose letter is in ``terminal``. ``rewards`` has what each other state pays as it is left.
    """
    text, rewards = checks.text("text", text), checks.mapping("rewards", rewards, "state to reward")
    paid = {state: checks.number(f"rewards[{state!r}]", r) for state, r in rewards.items()}
    known = [*paid, *checks.listed("terminal", terminal)]
    by_letter = {state.lower(): state for state in known if isinstance(state, str)}
    if len(by_letter) < len(known) or not all(len(c) == 1 and c.isalnum() for c in by_letter):
        raise ValueError(f"the states must be different single letters, not {known}")

    def read(stretch: str, line: str) -> Iterator[Episode]:
        states: list[str] = []
        for letter in stretch:
            if (state := by_letter.get(letter.lower())) is None:
                raise ValueError(f"{line}: {letter!r} is not a state; use {', '.join(known)}")
            if state in paid:
                states.append(state)
            elif states:
                yield Episode([*states, state], [paid[left] for left in states])
                states = []
            else:
                raise ValueError(f"{line}: an episode cannot begin in the terminal state {state}")
        if states:
            fault = f"{''.join(states)} does not end in {' or '.join(terminal)}"
            raise ValueError(f"{line}: {fault}, so its returns are unknown")

    episodes: list[Episode] = []
    for number, line in enumerate(text.splitlines(), start=1):
        for stretch in _stretches(_BLANK.sub(" ", line), _SEPARATORS):
            episodes += read(stretch, f"line {number}")
    if not episodes:
        raise ValueError(f"type at least one episode, such as {''.join(paid)}{terminal[:1]}")
    return episodes


def _stretches(text: str, separators: tuple[str, ...]) -> Iterator[str]:
    """The runs of letters that must each hold whole episodes."""
    parts = [part for part in text.split(separators[0]) if _letters(part)] if separators else []
    # No episode has just one state, so beside a lone letter the separator stands between states,
    # unless the same line also has states that are written with nothing between them.
    if parts and (all(len(_letters(part)) > 1 for part in parts) or re.search(r"\w\w", text)):
        for part in parts:
            yield from _stretches(part, separators[1:])
    else:
        yield _letters(text)


def _letters(text: str) -> str:
    return "".join(character for character in text if character not in _SEPARATORS)
