"""The question that a whole learner answers."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from rlnotes.exercises.judge import acting, astray
from rlnotes.exercises.judge.recording import Run, Trial, Unwritten, record
from rlnotes.exercises.judge.replay import Replay, Slips
from rlnotes.exercises.judge.results import TOLERANCE, Arrays, entry, read, wrong_entries
from rlnotes.exercises.questions import RIGHT, UNTRIED, Function, Verdict, not_yet
from rlnotes.exercises.supervision import PATIENCE, Stopped

_NO_SLIPS: Slips = frozenset()
_STEPS_FOR_PAIRS = 60_000  # the replaying that a search for two mistakes at once may cost


@dataclass(frozen=True)
class LabQuestion:
    """Run a function in each trial, and replay its steps to test first its result, then its acts.

    Attributes:
        parameters: The function's, with commas.
        trials: The shortest come first.
        telling: How many of the first trials a mistake may be named from. Their settings must
            make no two mistakes alike, as an ``alpha`` or a ``gamma`` of 1 would.
        mistakes: For each slip that ``replay`` can make in learning, what to tell the reader.
        habits: The same for each wrong way of acting that its ``chances`` know.
        rarer: More mistakes, which are sought only singly, since a search for pairs is costly.
    """

    parameters: str
    trials: Sequence[Trial]
    replay: type[Replay]
    mistakes: Mapping[str, str]
    habits: Mapping[str, str] = field(default_factory=dict)
    telling: int = 1
    tolerance: float = TOLERANCE
    patience: float = PATIENCE
    rarer: Mapping[str, str] = field(default_factory=dict)

    def judge(self, answer: Function) -> Verdict:
        """The verdict. A function that breaks a rule or raises an error is ``Stopped``."""
        runs = []
        try:
            for trial in self.trials:
                run = record(answer, self.parameters, trial, self.patience)
                if (way := self._way(run, _NO_SLIPS)) is None:
                    return not_yet(self._diagnosis(answer, run) or self._first_fault(answer, run))
                runs.append((run, way))
        except Unwritten:
            return UNTRIED
        for run, way in runs:
            if departure := acting.departure(self._choices(run, way, "")):
                return not_yet(
                    self._habit(runs) or self._dwindling(runs) + self._misacting(run, departure)
                )
        for run, way in runs:
            if objection := self._fresh(run, way).objection():
                return not_yet(objection)
        return RIGHT

    def _given(self, run: Run) -> Arrays:
        return read(run.result, self._fresh(run, 0).result())

    def _fresh(self, run: Run, way: int) -> Replay:
        return next(itertools.islice(self.replay.ways(run, _NO_SLIPS), way, None))

    def _way(self, run: Run, slips: Slips) -> int | None:
        """The number of the first replay with these slips that ends as the function did."""
        given = self._given(run)
        for way, replay in enumerate(self.replay.ways(run, slips)):
            with np.errstate(all="ignore"):
                for step in run.steps:
                    replay.learn(step)
                if not (replay.breach or wrong_entries(given, replay.result(), self.tolerance)):
                    return way
        return None

    def _suspects(self, run: Run) -> Iterator[tuple[str, ...]]:
        yield from zip([*self.mistakes, *self.rarer])
        if len(run.steps) * len(self.mistakes) ** 2 / 2 <= _STEPS_FOR_PAIRS:
            yield from itertools.combinations(self.mistakes, 2)

    def _diagnosis(self, answer: Function, failed: Run) -> str:
        """The mistakes that explain this run, or else a later one that is telling."""
        later = self.trials[self.trials.index(failed.trial) + 1 : self.telling]
        runs = (record(answer, self.parameters, trial, self.patience) for trial in later)
        others = (run for run in runs if self._way(run, _NO_SLIPS) is None)
        return next(filter(None, map(self._named, itertools.chain([failed], others))), "")

    def _named(self, run: Run) -> str:
        for slips in self._suspects(run):
            if self._way(run, frozenset(slips)) is not None:
                messages = [{**self.mistakes, **self.rarer}[slip] for slip in slips]
                return "\n".join(["There are two mistakes."] * (len(slips) - 1) + messages)
        return ""

    def _first_fault(self, answer: Function, run: Run) -> str:
        def failed(trial: Trial) -> Run | None:
            try:
                shorter = record(answer, self.parameters, trial, self.patience)
                return shorter if self._way(shorter, _NO_SLIPS) is None else None
            except Stopped:  # a fault that only so short a run has would hide the one we seek
                return None

        for step in (whole := self._fresh(run, 0)).run.steps:
            whole.learn(step)
        if whole.breach:  # it says where, and a run cut short could suggest another cause
            return whole.breach
        if isinstance(run.result, np.ndarray) and run.result.dtype.kind in "iu":
            return "Your array holds integers, so it drops every fraction. Make it of floats."
        overflow = ""
        for name, array in self._given(run).items():
            if not overflow and (mask := ~np.isfinite(array)).any():
                place, index = entry(name, mask)
                overflow = f"Your result is not finite: {place} is {array[index]}. "
        shortest = astray.shortest(run, self.replay.unit, failed)
        given = self._given(shortest)
        return overflow + astray.report(self._nearest(shortest, given), given, self.tolerance)

    def _nearest(self, run: Run, given: Arrays) -> Replay:
        """A fresh right replay, by the way that has the fewest entries unlike the function's."""
        counts = []
        for replay in self.replay.ways(run, _NO_SLIPS):
            for step in run.steps:
                replay.learn(step)
            wrong = wrong_entries(given, replay.result(), self.tolerance)
            counts.append(sum(mask.sum() for mask in wrong.values()))
        return self._fresh(run, int(np.argmin(counts)))

    def _choices(self, run: Run, way: int, habit: str) -> acting.Choices | None:
        return acting.choices(self._fresh(run, way), habit)

    def _habit(self, runs: list[tuple[Run, int]]) -> str:
        """The first habit by which the actions of every run pass."""
        for habit, message in self.habits.items():
            if not any(acting.departure(self._choices(run, way, habit)) for run, way in runs):
                return message
        return ""

    def _dwindling(self, runs: list[tuple[Run, int]]) -> str:
        made = (self._choices(run, way, "") for run, way in runs if "epsilon" in run.arguments)
        advice = "You explore less and less as the run goes on. Keep epsilon constant.\n"
        return advice * any(map(acting.dwindles, made))

    def _misacting(self, run: Run, departure: str) -> str:
        opening = "Your updates are right, but your actions do not follow the policy"
        return f"{opening}{astray.settings(run).replace(' of ', ', in ', 1)}. {departure}"
