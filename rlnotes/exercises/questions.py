"""The two kinds of question, answered with a value or with a function, and their verdicts."""

import copy
import inspect
import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from rlnotes.exercises.cases import Case, Draw, drawn, like
from rlnotes.exercises.comparison import Difference, difference, form, leaves, plain
from rlnotes.exercises.failures import arguments, one_entry, raised, whole_result
from rlnotes.exercises.supervision import PATIENCE, Watchdog

Function = Callable[..., Any]

# Among the mistakes, the starter's own. Its verdict is printed on the page, so it gets a symptom,
# with neither an explanation nor the hint.
PLANTED = "planted"

NO_RETURN = "Your function gives back None. Does it lack a return?"

_NOISE = 1e-5  # what a reader's arithmetic may lose, even in single precision
_USUAL_DECIMALS = 2


@dataclass(frozen=True)
class Verdict:
    """What :func:`check` found. It is true if the answer is right, and shows as its message."""

    right: bool
    message: str

    def __bool__(self) -> bool:
        return self.right

    def __repr__(self) -> str:
        return self.message


RIGHT = Verdict(True, "Right.")
UNTRIED = Verdict(False, "No answer yet: replace the ... and run the cell again.")


def not_yet(explanation: str) -> Verdict:
    """The verdict on a wrong answer."""
    return Verdict(False, f"Not yet. {explanation}")


@dataclass(frozen=True)
class Question(ABC):
    """What ``check`` knows of an exercise."""

    right: Any  # the answer, computed rather than typed in
    mistakes: Mapping[str, Any]  # what to tell the reader, and the answer that earns it
    hint: str  # what to say of any other wrong answer

    @abstractmethod
    def judge(self, answer: Any) -> Verdict:
        """The verdict on ``answer``."""

    def _general_hint(self) -> str:
        """Marked as general, since it may not touch this answer's mistake."""
        return f"A general hint: {self.hint}"


@dataclass(frozen=True)
class ValueQuestion(Question):
    """A question whose answer is a number, a label, or a list or dict of them.

    ``decimals`` are the places that the exercise asks for. If it names none, the answer must be a
    short decimal, which is right as it stands or rounded to two places or more.
    """

    decimals: int | None = None

    def judge(self, answer: Any) -> Verdict:
        given, wanted = plain(answer), plain(self.right)
        if has_a_gap(given):
            return UNTRIED
        if not difference(given, wanted, self._is_right):
            return RIGHT
        for explanation, wrong in self.mistakes.items():
            if not difference(given, plain(wrong), self._rounds_alike):
                return not_yet(explanation)
        if (found := difference(given, wanted)) and form(found.given) != form(found.wanted):
            subject = f"answer{found.place}" if found.place else "The answer"
            return not_yet(f"{subject} should be {form(found.wanted)}, not {form(found.given)}.")
        if not difference(given, wanted, self._is_right_or_coarse):
            return not_yet("That is close: keep more digits.")
        return not_yet(self._general_hint())

    def _rounds_alike(self, given: complex, wanted: float) -> bool:
        return _within_rounding(given, wanted, self.decimals or _USUAL_DECIMALS)

    def _is_right(self, given: complex, wanted: float) -> bool:
        if self.decimals is not None:
            return self._rounds_alike(given, wanted)
        return any(_is_rounded(given, wanted, places) for places in range(_USUAL_DECIMALS, 6))

    def _is_right_or_coarse(self, given: complex, wanted: float) -> bool:
        # One bare digit, such as 4 for 3.81, is likelier to be some other quantity altogether.
        places = range(1 if abs(wanted) < 10 else 0, self.decimals or _USUAL_DECIMALS)
        coarse = any(_is_rounded(given, wanted, fewer) for fewer in places)
        return self._is_right(given, wanted) or (coarse and abs(given - wanted) < abs(wanted) / 6)


@dataclass(frozen=True)
class FunctionQuestion(Question):
    """A question whose answer is a function. No case may hold what the exercise does not promise.

    Attributes:
        examples: Cases that tell the named mistakes apart. A planted bug shows on a small one.
            Write arrays as lists: they take the types of a drawn case.
        draw: Makes one more case, from ``seed``.
        tolerance: The error allowed, as a share of the result's largest entry if that exceeds 1.
        accepts: Where several results are right, whether a plain result is one of them. It is
            given the case after the result, which has the right shape.
        trial: Given a function and then a case, the result. By default it is just the call.
        setting: The words that introduce a case.
        names: What to call a case's parts, with commas. By default, the parameters of ``right``.
        patience: The seconds after which a call is taken never to end.
    """

    examples: Sequence[Case]
    draw: Callable[[Draw], Case]
    seed: int = 0
    tolerance: float = 1e-6
    accepts: Callable[..., bool] | None = None
    trial: Function = lambda function, *case: function(*case)
    setting: str = "Given"
    names: str = ""
    patience: float = PATIENCE

    def cases(self) -> Iterator[Case]:
        """What a function is tried on: the examples, and then the drawn cases."""
        smallest = next(others := drawn(self.draw, self.seed))
        return itertools.chain((like(smallest, e) for e in self.examples), [smallest], others)

    def judge(self, answer: Any) -> Verdict:
        if answer is Ellipsis:
            return UNTRIED
        if not callable(answer):
            return not_yet("Pass the function itself, without calling it.")
        for case in self.cases():
            given = self._outcome(answer, case)
            if has_a_gap(given):
                return UNTRIED
            wanted = plain(self.trial(self.right, *copy.deepcopy(case)))
            if not self._is_right(given, wanted, case):
                return not_yet(self._explain(answer, case, given, wanted))
        return RIGHT

    def _outcome(self, function: Function, case: Case) -> Any:
        """The plain result on a copy of the case, or else the error."""
        try:
            return Watchdog(self.patience).call(
                lambda: plain(self.trial(function, *copy.deepcopy(case)))
            )
        except Exception as error:
            return error

    def _difference(self, given: Any, wanted: Any) -> Difference | None:
        size = max([1, *(abs(x) for x in leaves(wanted) if math.isfinite(x))])
        return difference(given, wanted, lambda x, y: abs(x - y) <= self.tolerance * size)

    def _is_right(self, given: Any, wanted: Any, case: Case) -> bool:
        if self.accepts is None:
            return not self._difference(given, wanted)
        return not difference(given, wanted) and self.accepts(given, *case)

    def _alike(self, given: Any, other: Any) -> bool:
        if isinstance(other, Exception):
            return repr(given) == repr(other)
        return not self._difference(given, other)

    def _explain(self, answer: Function, case: Case, given: Any, wanted: Any) -> str:
        examples = itertools.islice(self.cases(), len(self.examples))
        telling = [*((e, self._outcome(answer, e)) for e in examples), (case, given)]
        if all(outcome is None for _, outcome in telling):
            return NO_RETURN

        def behaves_like(wrong: Function) -> bool:
            return all(self._alike(outcome, self._outcome(wrong, c)) for c, outcome in telling)

        unmended = PLANTED in self.mistakes and behaves_like(self.mistakes[PLANTED])
        for explanation, wrong in self.mistakes.items():
            if not unmended and explanation != PLANTED and behaves_like(wrong):
                return explanation
        names = self.names.split(", ") if self.names else inspect.signature(self.right).parameters
        setting = f"{self.setting}\n{arguments(names, case)}"
        if isinstance(given, Exception):
            return f"{setting}\n{raised(given)}"
        found = self._difference(given, wanted) or Difference("", given, wanted)
        if unmended:
            return f"{setting}\n{one_entry(found)}"
        return f"{setting}\n{whole_result(given, wanted, found)}\n{self._general_hint()}"


def has_a_gap(answer: Any) -> bool:
    """Whether a plain answer still holds a starter's ``...``."""
    return any(leaf is Ellipsis for leaf in leaves(answer))


def _within_rounding(given: complex, wanted: float, places: int) -> bool:
    return abs(given - wanted) <= 0.5 * 10**-places + _NOISE


def _is_rounded(given: complex, wanted: float, places: int) -> bool:
    """Whether ``given`` is ``wanted`` to so many places. A half may go either way."""
    has_no_more = abs(given - round(given.real, places)) <= _NOISE
    return has_no_more and _within_rounding(given, wanted, places)
