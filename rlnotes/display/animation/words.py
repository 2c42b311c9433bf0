"""What is said beside the pictures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlnotes.core.labels import plain
from rlnotes.running.stages import Rollout, Stage


def number(value: float) -> str:
    """Three digits, or more where the whole part needs them."""
    if 100 <= abs(value) < 1e9:
        text = f"{value:,.1f}".removesuffix(".0")
    else:
        text = f"{value:z.3g}"
    return text.replace("-", "−")


def label(value: Any, longest: int = 40) -> str:
    """A state or an action in at most ``longest`` characters."""
    value = plain(value)
    if isinstance(value, tuple):
        parts = ", ".join(label(part, longest) for part in value[:longest])
        text = parts if len(value) == 1 else f"({parts})"
    else:
        text = number(value) if isinstance(value, float) else " ".join(str(value).split())
    return text if len(text) <= longest else text[: longest - 1] + "…"


def labels(values: Sequence[Any], longest: int) -> list[str]:
    """A :func:`label` for each. If two would look alike, all lose their middles instead."""
    short = [label(value, longest) for value in values]
    if len(set(short)) == len(short):
        return short
    head, tail = (longest - 1) // 2, longest // 2
    whole = [" ".join(str(plain(value)).split()) for value in values]
    return [text if len(text) <= longest else f"{text[:head]}…{text[-tail:]}" for text in whole]


class Commentary:
    """The step, the action, the reward and the return at each moment of an episode."""

    def __init__(self, stage: Stage, rollout: Rollout) -> None:
        names, self._rewards = stage.actions, rollout.rewards
        taken = rollout.actions
        if names is not None:
            used = sorted(set(taken))
            texts = dict(zip(used, labels([names[a] for a in used], 24), strict=True))
            taken = [texts[a] for a in taken]
        self._actions = taken
        self.steps = len(rollout.rewards)
        self.how_it_ended = "terminated" if rollout.terminated else "cut off"
        self._gamma = stage.gamma if stage.gamma and stage.gamma < 1 else None
        self._totals = np.cumsum([0, *self._rewards])
        weights = (self._gamma or 1) ** np.arange(self.steps)
        self._discounted = np.cumsum([0, *(weights * self._rewards)])

    def total(self, step: int) -> str:
        """The sum of the first ``step`` rewards."""
        return number(self._totals[step])

    def headings(self) -> list[str]:
        return ["step", "action", "reward", "return", *["discounted"] * bool(self._gamma)]

    def readings(self, step: int) -> list[str]:
        """An entry for each heading. The action is the one that has just been taken."""
        latest = [label(self._actions[step - 1], 24), number(self._rewards[step - 1])]
        discounted = [number(self._discounted[step])] * bool(self._gamma)
        return [f"{step:,}", *(latest if step else "––"), self.total(step), *discounted]

    def ending(self) -> str:
        return f"{self.how_it_ended.capitalize()} after {self.steps:,} step{'s' * (self.steps > 1)}"

    def summary(self) -> str:
        return f"{self.ending()}, with a return of {self.total(self.steps)}."
