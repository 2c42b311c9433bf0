"""The question that a planner answers: a function that is given a model, and takes no steps."""

import bisect
import copy
import functools
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rlnotes.exercises.judge.recording import Unwritten, attempt, require_parameters
from rlnotes.exercises.judge.replay import Slips, shown
from rlnotes.exercises.judge.results import Arrays, entry, read
from rlnotes.exercises.questions import NO_RETURN, RIGHT, UNTRIED, Function, Verdict, not_yet
from rlnotes.exercises.supervision import Stopped, Watchdog, repeatable

Settings = Mapping[str, Any]

NO_SLIPS: Slips = frozenset()
_TRIED_IN_TURN = 12


def slipping(mistakes: Mapping[str, str], right: Function) -> dict[str, Function]:
    """For each slip's message, ``right`` with that slip, as a ``FunctionQuestion`` takes them."""
    return {text: functools.partial(right, slips=frozenset([x])) for x, text in mistakes.items()}


class Plan(ABC):
    """One call of the reader's planner, and what it should have given, or would with slips."""

    parameters: ClassVar[str]  # the function's, with commas
    unit: ClassVar[str]  # such as "sweep", where the parameter `sweeps` is a limit on them
    fewest: ClassVar[int] = 1  # the lowest limit that the lab allows

    def __init__(self, function: Function, settings: Settings) -> None:
        self.settings, self.watchdog = settings, Watchdog()
        self.limit: int = settings[f"{self.unit}s"]
        arguments = {**settings, **self.fresh_arguments()}
        with repeatable(0):
            in_order = [arguments[name] for name in self.parameters.split(", ")]
            result = attempt(self.watchdog, function, in_order)
        if result is None:
            raise Stopped(NO_RETURN)
        self.given: Arrays = read(result, self.blank())

    @classmethod
    def trial(cls, *arguments: Any) -> Settings:
        """The settings of a call with these arguments."""
        return dict(zip(cls.parameters.split(", "), arguments, strict=True))

    @abstractmethod
    def fresh_arguments(self) -> Settings:
        """The arguments that must be made anew for each call."""

    @abstractmethod
    def blank(self) -> Mapping[str, Any]:
        """Arrays with the names and shapes of the result."""

    @abstractmethod
    def fits(self, slips: Slips) -> bool:
        """Whether the algorithm, with these slips, could have done what the function did."""

    @abstractmethod
    def fault(self) -> str:
        """What is wrong, with the arithmetic, if the function is right at any lower limit."""

    def is_swapped(self) -> bool:
        """Whether the result is a pair that would be right the other way round."""
        if len(self.given) != 2 or len({array.shape for array in self.given.values()}) > 1:
            return False
        swapped = copy.copy(self)
        swapped.given = dict(zip(self.given, [*self.given.values()][::-1], strict=True))
        return swapped.fits(NO_SLIPS)

    def where(self, *names: str) -> str:
        """Such as "at sweep 2 of a run with gamma = 0.9"."""
        numbers = ", ".join(f"{name} = {shown(self.settings[name])}" for name in names)
        when = f"at {self.unit} {self.limit:,}" if self.limit else f"before the first {self.unit}"
        return f"Your function first goes wrong {when} of a run with {numbers}."


@dataclass(frozen=True)
class PlanningQuestion:
    """Call a function with each of some settings, and hold what it gives against the algorithm.

    Attributes:
        trials: The quickest come first.
        mistakes: For each slip that ``plan`` can make, what to tell the reader.
        telling: How many of the first trials a mistake must explain, besides the one that failed.
        endless: What to say of a function that is right until the last trial and runs on in it.
    """

    plan: type[Plan]
    trials: Sequence[Settings]
    mistakes: Mapping[str, str]
    telling: int
    endless: str = ""

    def judge(self, answer: Function) -> Verdict:
        """The verdict. A function that breaks a rule or raises an error is ``Stopped``."""
        passed: list[Plan] = []
        try:
            require_parameters(answer, self.plan.parameters.split(", "))
            with np.errstate(all="ignore"):
                for settings in self.trials:
                    if not (plan := self.plan(answer, settings)).fits(NO_SLIPS):
                        evidence = [plan, *passed[: self.telling], *self._later(answer, passed)]
                        return not_yet(self._named(evidence) or self._first_fault(answer, plan))
                    passed.append(plan)
        except Unwritten:
            return UNTRIED
        except Stopped as stopped:
            in_the_last = len(passed) == len(self.trials) - 1
            if self.endless and in_the_last and "does not finish" in str(stopped):
                return not_yet(self.endless)
            raise
        return RIGHT

    def _later(self, answer: Function, passed: list[Plan]) -> Iterator[Plan]:
        """The telling trials after the one that failed, as far as the function gets."""
        try:
            for settings in self.trials[len(passed) + 1 : self.telling]:
                yield self.plan(answer, settings)
        except Stopped:  # the fault that is already found comes first
            return

    def _named(self, evidence: list[Plan]) -> str:
        if all(plan.is_swapped() for plan in evidence):
            order = ", ".join(evidence[0].given)
            return f"You return the pair the wrong way round. It should be ({order})."
        evidence = sorted(evidence, key=lambda plan: plan.limit)  # the cheapest first
        for slips in itertools.chain(zip(self.mistakes), itertools.combinations(self.mistakes, 2)):
            if all(plan.fits(frozenset(slips)) for plan in evidence):
                messages = [self.mistakes[slip] for slip in slips]
                return "\n".join(["There are two mistakes."] * (len(slips) - 1) + messages)
        return ""

    def _first_fault(self, answer: Function, failed: Plan) -> str:
        found = [failed]

        def fails(limit: int) -> bool:
            try:
                plan = self.plan(answer, {**failed.settings, f"{failed.unit}s": limit})
            except Stopped:  # a fault that only so short a run has would hide the one we seek
                return False
            if not plan.fits(NO_SLIPS):
                found.append(plan)
            return found[-1] is plan

        limits = range(failed.fewest, failed.limit)
        if not any(map(fails, limits[:_TRIED_IN_TURN])):
            bisect.bisect_left(limits[_TRIED_IN_TURN:], True, key=fails)
        for name, array in found[-1].given.items():
            if (mask := ~np.isfinite(array)).any():
                place, index = entry(name, mask)
                return f"Your result is not finite: {place} is {array[index]}. {found[-1].fault()}"
        return found[-1].fault()
