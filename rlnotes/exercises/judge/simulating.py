"""Give a reader's search a sample model that keeps every call, and part those into simulations."""

import itertools
import operator
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlnotes.exercises.judge import acting
from rlnotes.exercises.judge.recording import Step, attempt, counted
from rlnotes.exercises.judge.replay import shown
from rlnotes.exercises.questions import NO_RETURN, Function
from rlnotes.exercises.supervision import Stopped, Watchdog
from rlnotes.problems.mdp import MDP

Simulation = list[Step]

_SPARE = 4  # times the calls that a right function can make, before a wrong one is stopped
_STUCK = "Your state never moves on. After each call of simulate, set s = s_next."
_SHARED_HORIZON = (
    " The steps in the tree count too: selection must stop at the horizon, and the rollout gets "
    "only those left over."
)


@dataclass(frozen=True, eq=False)
class SearchTrial:
    """One call of the reader's search.

    Attributes:
        states: What the reader is told that the problem's states are. The last is the root. If it
            is one too many, it behaves as the first does, and no step leads back to it.
    """

    problem: MDP
    states: list[Hashable]
    simulations: int
    horizon: int
    c: float
    gamma: float

    @property
    def root(self) -> Hashable:
        return self.states[-1]


class _Overrun(Stopped):
    """The function has made far more calls than it can need."""


class Simulator:
    """The ``simulate(s, a)`` that a reader's function is given."""

    def __init__(self, trial: SearchTrial) -> None:
        self._trial, self._watchdog = trial, Watchdog()
        self._indices = {s: i % trial.problem.n_states for i, s in enumerate(trial.states)}
        self._rng = np.random.default_rng(1)
        self._calls: list[Step] = []

    def __call__(self, s: Any, a: Any) -> tuple[Hashable, float, bool]:
        trial = self._trial
        if len(self._calls) > _SPARE * trial.simulations * (trial.horizon + 2):
            raise _Overrun
        index, a = self._state(s), self._action(a)
        index, r, terminated, _ = trial.problem.step(index, a, self._rng)
        s_next = trial.states[index]
        self._calls.append(Step(s, a, r, s_next, terminated, False, len(self._calls), trial.root))
        self._watchdog.progress()
        return s_next, r, terminated

    def run(self, function: Function, *arguments: Any, limit: str) -> tuple[Any, list[Simulation]]:
        """The result of ``function(self, *arguments)``, and its simulations.

        One that breaks a rule is ``Stopped``. ``limit`` is the reader's name for the horizon.
        """
        self._calls, overran = [], False
        try:
            result = attempt(self._watchdog, function, [self, *arguments])
        except _Overrun:
            result, overran = None, True
        simulations = parted(self._calls, self._trial)
        if overran and len(simulations) > 1:
            simulations.pop()  # it was cut short
        if fault := _Rules(self._trial, simulations, limit, overran).fault():
            raise Stopped(fault)
        if result is None:
            raise Stopped(NO_RETURN)
        return result, simulations

    def _state(self, s: Any) -> int:
        try:
            return self._indices[s]
        except (KeyError, TypeError):
            raise Stopped(
                f"Your function gives simulate {s!r} for a state. The call is simulate(s, a), "
                "where s is the first state or one that simulate has given back."
            ) from None

    def _action(self, a: Any) -> int:
        n = self._trial.problem.n_actions
        if a is Ellipsis:
            raise TypeError("an 'ellipsis' is no action")  # by which `attempt` knows a starter
        if np.ndim(a) or np.asarray(a).dtype.kind not in "iu" or not 0 <= a < n:
            raise Stopped(
                f"Your function gives simulate {shown(a)} for an action. The call is "
                f"simulate(s, a), where a is one integer from 0 to {n - 1}."
            )
        return operator.index(a)


def parted(calls: list[Step], trial: SearchTrial) -> list[Simulation]:
    """Part the calls wherever two of three signs say that a simulation begins."""
    simulations: list[Simulation] = []
    for call in calls:
        last = simulations[-1] if simulations else []
        is_over = not last or last[-1].terminated or len(last) >= trial.horizon
        signs = is_over, not last or call.s != last[-1].s_next, call.s == trial.root
        if not last or sum(signs) >= 2:
            simulations.append([])
        simulations[-1].append(call)
    return simulations


@dataclass(frozen=True)
class _Rules:
    """Each simulation is one chain of steps from the root, to a termination or the horizon."""

    trial: SearchTrial
    simulations: list[Simulation]
    limit: str
    overran: bool

    def fault(self) -> str:
        made, asked = len(self.simulations), self.trial.simulations * (self.trial.horizon > 0)
        for steps in self.simulations:
            if steps[0].s != self.trial.root:
                return (
                    f"Your function begins a simulation in state {steps[0].s}, and not in the "
                    f"state that it was given, {self.trial.root}. Each must start from there, and "
                    "call simulate for every step, since an outcome may differ from the last time."
                )
        if made == 1 < asked <= len(self.simulations[0]) and not self.overran:
            return "Your simulations never go back to the root. Begin each with s = state."
        for steps in self.simulations:
            if fault := self._broken_chain(steps) or self._wrong_length(steps, made > asked):
                return fault
        if made == asked:
            return ""
        if self.limit == "steps":
            return f"Your function should play one rollout, but plays {made}."
        return (
            f"Your function was given simulations = {asked}, but "
            f"{'goes on for more' if made > asked else f'returns after {made}'}. "
            "Check the loop's range, and the return's indent."
        )

    def _broken_chain(self, steps: Simulation) -> str:
        for before, step in itertools.pairwise(steps[: self.trial.horizon + 1]):
            if before.terminated:
                return (
                    "Your function simulates a step after the end. Once a step has terminated, "
                    "in the tree or outside it, nothing follows and the rest is worth 0."
                )
            if step.s != before.s_next:
                advice = "Each step must begin where the last one ended: set s = s_next."
                return (
                    f"A step from state {before.s} led to state {before.s_next}, but your function "
                    f"takes the next from state {step.s}. {advice}"
                )
        return ""

    def _wrong_length(self, steps: Simulation, too_many: bool) -> str:
        horizon, is_search = self.trial.horizon, self.limit == "horizon"
        given = f"{self.limit} = {horizon}"
        if len(steps) > horizon:
            longest = max(map(len, self.simulations))
            return (
                f"Your function was given {given}, but plays {counted(longest, 'step')} in a row."
                + _SHARED_HORIZON * is_search
            )
        if len(steps) == horizon or steps[-1].terminated:
            return ""
        if too_many and max(map(len, self.simulations)) == 1:
            return _STUCK
        if too_many:
            return (
                f"Your function goes back to the first state after {counted(len(steps), 'step')} "
                f"of a simulation that is not over. It should go on from state {steps[-1].s_next}, "
                "where that step led." + " The rollout begins where selection ended." * is_search
            )
        return (
            f"Your function was given {given}, but stops after {counted(len(steps), 'step')} "
            "although nothing has terminated."
            + " The rollout must play all the steps that selection has left over."
            * is_search
        )


def uneven(steps: list[Step], n_actions: int, scores: Any = None) -> str:
    """How the actions of ``steps`` depart from uniform draws, or "" if chance explains them."""
    if not steps:
        return ""
    chances = np.full((len(steps), n_actions), 1 / n_actions)
    numbers, actions = np.array([(step.t, step.a) for step in steps]).T
    scores = chances if scores is None else np.array(scores)
    return acting.departure(acting.Choices(numbers, steps, actions, chances, scores))


def uneven_rollouts(rollouts: list[Simulation], n_actions: int) -> str:
    """What to say of rollouts whose actions are not uniform draws, and otherwise ""."""
    steps = [step for rollout in rollouts for step in rollout]
    if not (departure := uneven(steps, n_actions)):
        return ""
    if len(taken := {step.a for step in steps}) == 1:
        return f"Your rollouts always take action {min(taken)}. Draw each action at random."
    if taken == set(range(n_actions - 1)):
        return "Your rollouts never take the last action. rng.integers(n) draws from 0 to n - 1."
    if all(step.a == rollout[0].a for rollout in rollouts for step in rollout):
        return "Each of your rollouts repeats one action. Draw a new one at every step."
    shares = shown(np.round(np.bincount([step.a for step in steps]) / len(steps), 2))
    return (
        "Your rollouts do not draw their actions uniformly at random, as they should. "
        f"In all, the actions' shares were {shares}. {departure}"
    )
