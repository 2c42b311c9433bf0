"""Judge a function that trains networks, from the weights that it returns.

It is handed small networks, an optimiser, and the object that draws its minibatches. So its
steps settle all its arithmetic, which is replayed in NumPy.
"""

import bisect
import dataclasses
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rlnotes.core.types import Bools, Floats, Ints, Rng
from rlnotes.exercises.algorithms.networks import (
    Pass,
    Weights,
    descended,
    mapped,
    named,
    new_weights,
)
from rlnotes.exercises.cases import Case, Draw
from rlnotes.exercises.judge import astray
from rlnotes.exercises.judge.jax_advice import advised
from rlnotes.exercises.judge.question import LabQuestion
from rlnotes.exercises.judge.recording import RecordingEnv, Run, Step, record
from rlnotes.exercises.judge.replay import Replay, Slips, shown
from rlnotes.exercises.judge.results import Arrays, entry, read, wrong_entries
from rlnotes.exercises.questions import Function, FunctionQuestion, Verdict, not_yet
from rlnotes.exercises.supervision import Stopped
from rlnotes.problems.mdp import MDP

PATIENCE = 10.0  # compiling takes time, and so do gradient steps that are not compiled
TOLERANCE = 1e-4
_NEAR_A_KINK, _REDRAWS = 2e-5, 6
_EXPLODED = 100

STORING_SLIPS = {
    "stale state": (
        "After a reset you carry on from the old episode's last observation. The next transition "
        "must start from the one that env.reset() returns."
    ),
    "reset stored": (
        "An episode's last transition is stored with the next episode's first observation as its "
        "s_next. Store the transition before you reset."
    ),
}
FIRST_WEIGHTS = (
    "You go on acting by the first weights. Act by the latest, and pass them as an argument: a "
    "function under jax.jit keeps any outside variable as it was at the first call."
)


class Observed:
    """A finite problem whose states are seen as vectors of ``size`` numbers."""

    def __init__(self, problem: MDP, size: int) -> None:
        views = np.random.default_rng(size).permutation(np.r_[-15:0, 1:16]) / 10
        self._views = [tuple(view) for view in np.resize(views, (problem.n_states, size))]
        self._problem, self.n_actions, self.gamma = problem, problem.n_actions, problem.gamma

    def reset(self, rng: Rng) -> tuple[float, ...]:
        return self._views[self._problem.reset(rng)]

    def step(self, s: tuple[float, ...], a: int, rng: Rng) -> tuple[Any, ...]:
        s_next, *rest = self._problem.step(self._views.index(s), a, rng)
        return self._views[s_next], *rest


class Sampler(ABC):
    """Draws the reader's minibatches, keeps each in ``drawn``, and stops a call that is amiss."""

    def __init__(self, env: RecordingEnv, interval: int, size: int) -> None:
        self.env, self.interval, self.size = env, interval, size
        self.rng = np.random.default_rng(size)
        self.drawn: list[Any] = []

    @abstractmethod
    def require_all_drawn(self, run: Run) -> None:
        """Stop unless it was called as often as the finished ``run`` needed."""


class Batch(NamedTuple):
    """Transitions as the reader stored them. ``no_future`` is where a target is just the reward."""

    s: Floats
    a: Ints
    r: Floats
    s_next: Floats
    no_future: Bools
    terminated: Bools
    truncated: Bools


class Training(Replay):
    """A replay that stores its steps, and calls ``train`` after every ``interval`` of them.

    Attributes:
        kink: How near it has come to a corner of the loss, where rounding decides the gradient.
    """

    weights_name: ClassVar[str]  # of the reader's arguments
    sampler_name: ClassVar[str]

    def __init__(self, run: Run, slips: Slips) -> None:
        super().__init__(run, slips)
        self.first = mapped(lambda w: w.astype(float), run.arguments[self.weights_name])
        self.weights, self.optimiser = self.first, run.arguments["optimiser"]
        self.moments = self.optimiser.init(self.first)
        self.drawn = iter(run.arguments[self.sampler_name].drawn)
        self.memory: list[tuple[Any, ...]] = []
        self.kink, self.workings = np.inf, dict[str, Any]()

    def learn(self, step: Step) -> None:
        steps, now, s, s_next = self.run.steps, len(self.memory), self.state(step), step.s_next
        if "stale state" in self.slips and now and not step.t:
            s = steps[now - 1].s_next
        if "reset stored" in self.slips and step.is_last:
            s_next = steps[now + 1].s if now + 1 < len(steps) else self.run.env.last_reset[0]
        flags = [step.terminated, step.truncated][:: -1 if "flags swapped" in self.slips else 1]
        self.memory.append((s, step.a, step.r, s_next, self.has_no_future(step), *flags))
        if len(self.memory) % self.run.arguments["interval"] == 0:
            self.train()

    @abstractmethod
    def train(self) -> None:
        """Learn from the memory, and leave the numbers that a reader can check in ``workings``."""

    def batch(self, rows: Any) -> Batch:
        return Batch(*map(np.array, zip(*(self.memory[i] for i in rows), strict=True)))

    def forward(self, weights: Weights, x: Floats) -> Pass:
        """A pass that will be differentiated."""
        result = Pass(weights, x)
        self.kink = min(self.kink, result.kink)
        return result

    def descend(self, gradient: Any) -> None:
        self.weights, self.moments = descended(
            self.optimiser, self.weights, self.moments, gradient, self.slips
        )

    def result(self) -> Mapping[str, Any]:
        return named(self.weights_name, self.weights)

    def account(self, step: Step) -> str:
        """The latest training, which is asked for after it is done."""
        rounded = {name: np.round(np.asarray(x) * 1, 3) for name, x in self.workings.items()}
        return "\n".join(f"  {name}: {shown(x)}" for name, x in rounded.items())

    @abstractmethod
    def place(self) -> str:
        """The latest training, in words such as "at gradient step 3"."""

    @abstractmethod
    def lead(self, wrong: list[str]) -> str:
        """Where to look, in new lines, if the latest training first made these arrays wrong."""


class _RoundingMayDecide(Exception):
    """A run that seems wrong came so near a corner of the loss that it may be right."""


@dataclasses.dataclass(frozen=True)
class TrainingQuestion(LabQuestion):
    """A lab whose ``replay`` is a ``Training``.

    Attributes:
        pairs: Slips that come together, for a lab with too many to try every pair.
        redraws: How often the trials may start again with new luck, if rounding may be to blame.
    """

    tolerance: float = TOLERANCE
    patience: float = PATIENCE
    pairs: Sequence[tuple[str, str]] = ()
    redraws: int = _REDRAWS

    def judge(self, answer: Function) -> Verdict:
        try:
            return super().judge(answer)
        except _RoundingMayDecide:
            trials = [dataclasses.replace(trial, seed=trial.seed + 1) for trial in self.trials]
            return dataclasses.replace(self, trials=trials, redraws=self.redraws - 1).judge(answer)
        except Stopped as stopped:
            if "NaN" in str(stopped) and (mistake := self._before_exploding(answer)):
                return not_yet(mistake)
            raise Stopped(advised(str(stopped))) from None

    def _before_exploding(self, answer: Function) -> str:
        """What is wrong with the first training, whose weights are not yet used for acting."""
        first = self.trials[0]
        trial = first.changed(steps=first.settings["interval"])
        trial = trial.changed(epochs=1) if "epochs" in first.settings else trial
        run = record(answer, self.parameters, trial, self.patience)
        last_try = dataclasses.replace(self, redraws=0)
        if last_try._way(run, frozenset()) is not None:
            return ""
        return last_try._named(run) or last_try._first_fault(answer, run)

    def _given(self, run: Run) -> Arrays:
        fresh: Any = self._fresh(run, 0)
        run.arguments[fresh.sampler_name].require_all_drawn(run)
        given, wanted = named(fresh.weights_name, run.result), fresh.result()
        if given.keys() != wanted.keys():
            raise Stopped(
                f"Your function should return the last {fresh.weights_name} and nothing else, "
                "nested as the first ones were."
            )
        return read(list(given.values()), wanted)

    def _way(self, run: Run, slips: Slips) -> int | None:
        way = super()._way(run, slips)
        if way is None and not slips and self.redraws and self._replayed(run).kink < _NEAR_A_KINK:
            raise _RoundingMayDecide
        return way

    def _suspects(self, run: Run) -> Iterator[tuple[str, ...]]:
        yield from super()._suspects(run)
        yield from self.pairs

    def _replayed(self, run: Run) -> Any:
        replay = self._fresh(run, 0)
        for step in run.steps:
            replay.learn(step)
        return replay

    def _first_fault(self, answer: Function, run: Run) -> str:
        interval = run.arguments["interval"]
        exploded = not all((abs(array) < _EXPLODED).all() for array in self._given(run).values())
        run = self._least(answer, run, "steps", range(interval, len(run.steps), interval))
        if len(run.steps) == interval and "epochs" in run.arguments:
            run = self._least(answer, run, "epochs", range(1, run.arguments["epochs"]))
        if exploded and (mistake := self._named(run)):  # an explosion can be replayed only briefly
            return mistake
        replay, given = self._replayed(run), self._given(run)
        wrong = wrong_entries(given, replay.result(), self.tolerance)
        name, mask = [*wrong.items()][-1]
        place, index = entry(name, mask)
        return (
            f"Your function first goes wrong {replay.place()}{astray.settings(run)}. "
            f"These are the numbers that it should have there:\n{replay.account(run.steps[-1])}\n"
            f"So {place} should become {shown(replay.result()[name][index])}, "
            f"but yours is {shown(given[name][index])}.{replay.lead(list(wrong))}"
        )

    def _least(self, answer: Function, run: Run, setting: str, smaller: range) -> Run:
        """A run that fails, with the least value of a setting that bisection finds."""
        failed = [run]

        def fails(value: int) -> bool:
            trial = run.trial.changed(**{setting: value})
            try:
                shorter = record(answer, self.parameters, trial, self.patience)
                if self._way(shorter, frozenset()) is None:
                    failed.append(shorter)
                return failed[-1] is shorter
            except Stopped:  # a fault that only so short a run has would hide the one we seek
                return False

        bisect.bisect_left(smaller, True, key=fails)
        return failed[-1]


def minibatch(d: Draw) -> tuple[Weights, Floats, Ints]:
    """A network, observations and actions. JAX compiles for each shape, so there are just two."""
    n, sizes = (3, [2, 2, 3]) if d.n < 5 else (6, [3, 4, 2])
    return (
        new_weights(sizes, d.rng),
        d.features(n, sizes[0]) + 0.1,
        d.rng.integers(sizes[-1], size=n),
    )


class _StepQuestion(FunctionQuestion):
    def judge(self, answer: Any) -> Verdict:
        verdict = super().judge(answer)
        return Verdict(verdict.right, advised(verdict.message))


def step_question(
    right: Function, messages: Mapping[str, str], hint: str, draw: Callable[[Draw], Case]
) -> FunctionQuestion:
    """A step's question. ``right`` takes ``slips`` last, and ``messages`` names them."""

    def making(*slips: str) -> Function:
        return functools.partial(right, slips=frozenset(slips))

    mistakes = {message: making(slip) for slip, message in messages.items()}
    # Drawn numbers of either sign, so many that no two mistakes look alike on them all.
    examples = [draw(Draw(np.random.default_rng(seed), 1, -50, 50, 10)) for seed in range(6)]
    return _StepQuestion(
        making(), mistakes, hint, examples, draw, tolerance=TOLERANCE, patience=PATIENCE
    )
