"""An algorithm that is fed recorded steps, and that can make the classic mistakes on request."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

from rlnotes.exercises.comparison import plain
from rlnotes.exercises.failures import short
from rlnotes.exercises.judge.recording import Run, Step

Slips = frozenset[str]

# Mistakes that any learner which bootstraps can make. `Replay` makes them itself.
BOOTSTRAP_SLIPS = {
    "limit as end": (
        "You take a time limit for the end. A truncated episode could have gone on, so the next "
        "state's value still counts. Drop it only if the step terminated."
    ),
    "past the end": (
        "You bootstrap past the end. Nothing follows a step that terminated, whatever the next "
        "state seems to be worth, so its target is the reward alone."
    ),
    "flags swapped": (
        "You have terminated and truncated the wrong way round. env.step gives terminated first, "
        "and only that leaves no future."
    ),
    "no discount": "You never discount: what follows a step must be multiplied by gamma.",
    "stuck state": (
        "Your state never moves on, so every update goes to the episode's first state. "
        "End each step with s = s_next."
    ),
}

# Mistakes at an episode's end, for a replay that asks `skips` before it learns from a step.
ENDING_SLIPS = {
    "skips the last": (
        "You leave the episode before learning from its last step. Update first, and then stop."
    ),
    "skips terminated": (
        "You do not learn from a step that terminated. It has a target too, which is its reward."
    ),
    "skips truncated": (
        "You do not learn from a step that was truncated. Update as at any other step, and then "
        "end the episode."
    ),
    "ending inverted": (
        "Your test of terminated is the wrong way round. The next state's value counts unless the "
        "step terminated."
    ),
}


class Replay(ABC):
    """What the reader's function should have made of its steps, or would have with ``slips``."""

    unit: ClassVar[str] = "step"  # or "episode", for an algorithm that learns only at their ends
    breach = ""  # set by `learn`, if the function used a trial's extras as these slips would not

    def __init__(self, run: Run, slips: Slips) -> None:
        self.run, self.slips = run, slips
        self.gamma: float = 1.0 if "no discount" in slips else run.arguments.get("gamma", 1.0)

    @classmethod
    def ways(cls, run: Run, slips: Slips) -> Iterator[Self]:
        """A replay for each way in which the choices that the judge cannot see may have gone."""
        yield cls(run, slips)

    @abstractmethod
    def learn(self, step: Step) -> None:
        """Take in the next step."""

    @abstractmethod
    def result(self) -> Mapping[str, Any]:
        """The arrays that the function should return by now, by name. Several make a tuple."""

    @abstractmethod
    def account(self, step: Step) -> str:
        """The arithmetic that ``learn(step)`` is about to do, in a sentence or two."""

    def chances(self, step: Step, habit: str) -> Sequence[float] | None:
        """The probabilities with which ``step.a`` should have been drawn, or would by a ``habit``.

        It is asked before ``learn(step)``. ``None`` leaves out a step at which right functions may
        differ, and must not depend on ``step.a``.
        """
        return None

    def scores(self, step: Step) -> Sequence[float] | None:
        """The values by which the policy ranks the actions at ``step``, if it does."""
        return None

    def objection(self) -> str:
        """What else is wrong with a run whose result and actions pass. The replay is fresh."""
        return ""

    def state(self, step: Step) -> Any:
        """The state that the step left."""
        return step.s_first if "stuck state" in self.slips else step.s

    def skips(self, step: Step) -> bool:
        """Whether nothing is learned from the step."""
        return step.is_last and (
            "skips the last" in self.slips
            or ("skips terminated" in self.slips and step.terminated)
            or ("skips truncated" in self.slips and step.truncated)
        )

    def has_no_future(self, step: Step) -> bool:
        """Whether the step's target is its reward alone."""
        if "past the end" in self.slips:
            return False
        if "ending inverted" in self.slips:
            return not step.terminated
        if "flags swapped" in self.slips:
            return step.truncated
        return step.is_last if "limit as end" in self.slips else step.terminated


def shown(value: Any) -> str:
    """A number or an array, for an account."""
    return short(plain(value))
