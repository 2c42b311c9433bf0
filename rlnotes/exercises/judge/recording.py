"""Run a reader's function in an environment that keeps every step, and holds it to the rules."""

import copy
import dataclasses
import inspect
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlnotes.exercises.failures import indented, is_readers, raised, readers_line
from rlnotes.exercises.questions import NO_RETURN, Function
from rlnotes.exercises.supervision import PATIENCE, Stopped, Watchdog, repeatable
from rlnotes.problems.lab_env import LabEnv


class Unwritten(Stopped):
    """The function still has a starter's ``...`` in it."""


@dataclass(slots=True)
class Step:
    """One call of ``env.step``. ``a_next`` is the episode's next action, if there was one."""

    s: Any
    a: int
    r: float
    s_next: Any
    terminated: bool
    truncated: bool
    t: int  # the steps before it in its episode
    s_first: Any
    a_next: int | None = None

    @property
    def is_last(self) -> bool:
        return self.terminated or self.truncated


@dataclass(frozen=True, eq=False)
class Trial:
    """One call of the reader's function.

    Attributes:
        settings: Its arguments by name, other than ``env`` and ``rng``. It is held to ``episodes``
            or ``steps``, whichever is among them.
        extras: Given the environment, arguments that must be made anew for each call.
        cut: A step at which to truncate the episode, whatever its length.
    """

    problem: Any
    max_steps: int
    settings: Mapping[str, Any]
    extras: Callable[["RecordingEnv"], Mapping[str, Any]] = lambda env: {}
    seed: int = 0
    cut: int | None = None

    @classmethod
    def of(cls, names: str, problem: Any, max_steps: int, *settings: float) -> "Trial":
        """The trial whose settings have these ``names``, such as "episodes, gamma"."""
        return cls(problem, max_steps, dict(zip(names.split(", "), settings, strict=True)))

    def changed(self, cut: int | None = None, **settings: Any) -> "Trial":
        return dataclasses.replace(self, cut=cut, settings={**self.settings, **settings})


class RecordingEnv(LabEnv):
    """The judge's environment. It stops code that breaks Gymnasium's rules or runs over."""

    def __init__(self, trial: Trial, watchdog: Watchdog) -> None:
        super().__init__(trial.problem, max_steps=trial.max_steps, rng=trial.seed)
        self.steps: list[Step] = []
        self.last_reset: Any = None
        self._trial, self._watchdog = trial, watchdog
        self._seeds: set[int] = set()
        self._first: Any = None

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        if self._taken and not self._why_stopped:
            raise Stopped(
                f"Your function calls env.reset() after {counted(self._taken, 'step')} of an "
                "episode that is not over. Go on until it is terminated or truncated."
            )
        if seed is not None and self._taken:
            if seed in self._seeds:
                raise Stopped(
                    f"Your function calls env.reset(seed={seed}) again and again, so every episode "
                    "has the same luck. Seed an environment once at most."
                )
            self._seeds.add(seed)
        self.last_reset = super().reset()  # its own chance, which no seed may tie to the reader's
        self._first = self._observation()
        return self.last_reset

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if action is Ellipsis:
            raise Unwritten
        self._require_a_step_to_take()
        try:
            s, a, t = self._observation(), self._index(action), self._taken
        except ValueError as error:
            raise Stopped(f"Your function gives env.step a bad action: {error}.") from None
        outcome = super().step(a)
        if t:
            self.steps[-1].a_next = a
        self.steps.append(
            Step(s, a, outcome[1], self._observation(), *outcome[2:4], t, self._first)
        )
        self._watchdog.progress()
        return outcome

    def taken(self) -> dict[str, int]:
        """How many episodes have been finished, and how many steps taken."""
        return {"episodes": len(self.lengths), "steps": len(self.steps)}

    def _require_a_step_to_take(self) -> None:
        if self._why_stopped and not self.steps:
            raise Stopped("Your function calls env.step before env.reset() has begun an episode.")
        if self._why_stopped:
            raise Stopped(
                f"Your function takes a step after the end: {self._why_stopped}. An episode is "
                "over when it is terminated or truncated, and env.reset() begins the next."
            )
        for unit, taken in self.taken().items():
            if taken == self._trial.settings.get(unit):
                raise Stopped(f"Your function was given {unit} = {taken}, and goes on for more.")

    def _out_of_time(self) -> bool:
        cut = self._trial.cut
        return super()._out_of_time() or (cut is not None and len(self.steps) + 1 >= cut)


@dataclass(frozen=True)
class Run:
    """A finished trial: the arguments, among them the ``env``, and what the function returned."""

    trial: Trial
    env: RecordingEnv
    arguments: Mapping[str, Any]
    result: Any

    @property
    def steps(self) -> list[Step]:
        return self.env.steps


def record(function: Function, parameters: str, trial: Trial, patience: float = PATIENCE) -> Run:
    """Call ``function`` with ``parameters``, such as "env, steps, rng". A fault is ``Stopped``."""
    names, watchdog = parameters.split(", "), Watchdog(patience)
    require_parameters(function, names)
    env = RecordingEnv(trial, watchdog)
    arguments = {"env": env, "rng": np.random.default_rng(trial.seed)}
    arguments |= copy.deepcopy(dict(trial.settings)) | dict(trial.extras(env))
    with repeatable(trial.seed):
        result = attempt(watchdog, function, [arguments[name] for name in names], env)
    if result is None:
        raise Stopped(NO_RETURN)
    if inspect.isgenerator(result):
        raise Stopped("Your function gives back a generator. It should return, and not yield.")
    for unit, taken in env.taken().items():
        if taken != (asked := trial.settings.get(unit, taken)):
            if env.last_reset is None:
                raise Stopped(
                    "Your function never resets the env that it is given. Is its loop missing, or "
                    "does it play in the env of an earlier cell?"
                )
            raise Stopped(
                f"Your function was given {unit} = {asked}, but returns after "
                f"{counted(taken, unit[:-1])}. Check the loop's range, and the return's indent."
            )
    return Run(trial, env, {**arguments, **trial.settings}, result)


def attempt(watchdog: Watchdog, function: Function, arguments: list[Any], env: Any = None) -> Any:
    """The function's result. Its failure is ``Stopped``, with the reader's own line."""
    try:
        result = watchdog.call(function, *arguments)
    except Stopped as stopped:
        if type(stopped) is Stopped and (line := readers_line(stopped)):
            raise Stopped(f"{stopped}\nIt happens at the line\n{indented(line)}") from None
        raise
    except Exception as error:
        if "'ellipsis'" in str(error):
            raise Unwritten from None
        raise Stopped(f"When your function is run, {raised(error)}{_advice(error, env)}") from None
    if result is Ellipsis or (isinstance(result, tuple) and any(x is Ellipsis for x in result)):
        raise Unwritten
    return result


def require_parameters(function: Any, names: list[str]) -> None:
    """Stop unless ``function`` can be called with so many arguments, in the order of ``names``."""
    if function is Ellipsis:
        raise Unwritten
    if not callable(function):
        raise Stopped("Pass the function itself, without calling it.")
    wanted = f"Your function must take ({', '.join(names)})"
    try:
        own = list(inspect.signature(function).bind(*names).arguments.items())
    except (TypeError, ValueError):
        raise Stopped(f"{wanted}.") from None
    if any(name in names and name != place for name, place in own):
        raise Stopped(f"{wanted}, in that order.")


def counted(n: int, noun: str) -> str:
    """Such as "1 step" or "2,000 steps"."""
    return f"{n:,} {noun}{'s' * (n != 1)}"


def _advice(error: Exception, env: Any) -> str:
    """The likely cause: the interface of the old Gym, or a NaN that arose earlier."""
    if "values to unpack" in str(error) and ".step(" in readers_line(error):
        return "\nenv.step gives five things: s_next, r, terminated, truncated, info."
    if "probabilities contain nan" in str(error).lower():
        return "\nA softmax overflows unless you first subtract the largest preference from all."
    pair = getattr(env, "last_reset", None)
    for frame, _ in traceback.walk_tb(error.__traceback__):
        for name, value in frame.f_locals.items() if is_readers(frame.f_code.co_filename) else ():
            if pair is not None and value is pair:
                return "\nenv.reset() gives a pair, so write s, info = env.reset()."
            if isinstance(value, np.ndarray) and value.dtype.kind == "f" and np.isnan(value).any():
                return f"\nBy then {name} holds a NaN. Look for a 0 / 0, or numbers that overflow."
    return ""
