"""Replay SARSA, whose target at a time limit rests on an action that is drawn but never taken.

If no later step changes the entry that such a step updated, the function's result shows which
action it was. `Disguises` is a world in which that is always so. Any other is tried every way.
"""

import functools
import itertools
from collections.abc import Iterator, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from rlnotes.core.types import Floats, Rng
from rlnotes.exercises.algorithms.next_action import AT_THE_LIMIT, HABITS, LastStep
from rlnotes.exercises.algorithms.tabular import ONE_STEP_HABITS, ONE_STEP_SLIPS, OneStepReplay
from rlnotes.exercises.judge import acting
from rlnotes.exercises.judge.recording import Run, Step
from rlnotes.exercises.judge.replay import Slips, shown
from rlnotes.problems.mdp import MDP

_DISTINCT = 0.01  # the gap between two values by which the result tells their actions apart

# The last two also fit runs that others explain better, so they come last.
SARSA_SLIPS = ONE_STEP_SLIPS | {
    "maximum": (
        "That is Q-learning's target, the largest value in the next state. SARSA's uses the value "
        "of the action that is taken next, even if it is an exploring one."
    ),
    "expected sarsa": (
        "That is Expected SARSA: your target averages over the ε-greedy policy. SARSA's uses the "
        "value of the one action that is taken next."
    ),
    "mean": "Your target uses the mean value in the next state. It needs q[s_next, a_next].",
    "minimum": "Your target uses the least value in the next state. It needs q[s_next, a_next].",
    "same state": "Your target uses q[s, a_next]. The next action belongs with the next state.",
    "same action": "Your target uses q[s_next, a]. It needs the next action, a_next.",
    "same pair": "Your target uses q[s, a], the entry being updated. It needs q[s_next, a_next].",
    "next action": "You update q[s, a_next]. The entry to update is that of the action just taken.",
    "next pair": "You update q[s_next, a_next]. The entry to update is q[s, a].",
    "expected at the limit": (
        f"At a time limit your target averages over the policy. {AT_THE_LIMIT}"
    ),
    "stuck action": HABITS["stuck action"],
    "draws again": (
        "The action in your target is not the one that you then take. Draw a_next once, use its "
        "value, and carry it into the next step with a = a_next, without drawing again."
    ),
}

SARSA_HABITS = HABITS | ONE_STEP_HABITS


class Disguises:
    """``world``, in which the last state of every ``period`` appears under a number of its own.

    With a time limit that is a multiple of the period, a truncated step always leaves such a state.
    There are numbers for ``spare`` of them in a run.
    """

    def __init__(self, world: MDP, period: int, spare: int) -> None:
        self.world, self._period = world, period
        self.n_states, self.n_actions = world.n_states + spare, world.n_actions
        self.gamma = world.gamma
        self._run: Rng | None = None
        self._s = self._t = self._used = 0

    def reset(self, rng: Rng) -> int:
        if rng is not self._run:  # each run has one generator
            self._run, self._used = rng, 0
        self._s, self._t = self.world.reset(rng), 1
        return self._s

    def step(self, s: int, a: int, rng: Rng) -> tuple[Any, ...]:
        self._s, *outcome = self.world.step(self._s, a, rng)
        self._t += 1
        if self._t % self._period:
            return self._s, *outcome
        self._used += 1
        return self.world.n_states + self._used - 1, *outcome


class Sarsa(OneStepReplay):
    """``guesses`` are the unseen actions that the result cannot show, by their steps' ids."""

    # The slips by which A' decides where an update goes, even at a step that terminates.
    misplacing: ClassVar[Slips] = frozenset({"next action", "next pair"})

    def __init__(self, run: Run, slips: Slips, guesses: Mapping[int, int]) -> None:
        super().__init__(run, slips)
        self._guesses = guesses
        self._row_before = self._row_ahead = [0.0] * run.env.action_space.n
        self._last_action = 0

    @classmethod
    def ways(cls, run: Run, slips: Slips) -> Iterator[Self]:
        if "stuck action" in slips and any(x.a_next not in (x.a, None) for x in run.steps):
            return
        # Later steps may change the entries that these updated. The trials must make them few.
        unknown = [x for x in run.steps[:-1] if _is_cut(x) and not _is_disguised(run, x)]
        if slips & cls.misplacing and len(unknown := [x for x in run.steps if x.is_last]) > 2:
            return
        for guesses in itertools.product(range(run.env.action_space.n), repeat=len(unknown)):
            yield cls(run, slips, dict(zip(map(id, unknown), guesses, strict=True)))

    def learn(self, step: Step) -> None:
        # The next action is drawn before the update, which may change these rows.
        self._row_before, self._row_ahead = self.q[step.s].copy(), self.q[step.s_next].copy()
        self._last_action = step.a
        super().learn(step)

    def entry(self, step: Step) -> tuple[int, int]:
        s, a = super().entry(step)
        if "next pair" in self.slips:
            return step.s_next, self.next_action(step)
        return s, self.next_action(step) if "next action" in self.slips else a

    def next_action(self, step: Step) -> int:
        """The action in the step's target."""
        if step.a_next is not None and self.slips.isdisjoint(("draws again", "stuck action")):
            return step.a_next
        if id(step) in self._guesses:
            return self._guesses[id(step)]
        old, new = self.q[step.s][step.a], self._returned[step.s, step.a]
        targets = [step.r + self.gamma * value for value in self.q[step.s_next]]
        share = self.own_share(step)
        misses = [abs(old + share * (target - old) - new) for target in targets]
        return misses.index(min(misses))

    def own_share(self, step: Step) -> float:
        """How much of its error the step's own entry is about to take."""
        return self.alpha

    def next_value(self, step: Step) -> float:
        slips, row = self.slips, self.q[step.s_next]
        if "maximum" in slips or "minimum" in slips:
            return max(row) if "maximum" in slips else min(row)
        if "expected sarsa" in slips or ("expected at the limit" in slips and step.is_last):
            return self.soft_value(step.s_next)
        if "mean" in slips:
            return sum(row) / len(row)
        if "same pair" in slips:
            return self.q[step.s][step.a]
        row = self.q[step.s] if "same state" in slips else row
        return row[step.a if "same action" in slips else self.next_action(step)]

    def grounds(self, step: Step) -> str:
        a_next = self.next_action(step)
        was = "seems to have been" if step.a_next is None else "was"
        value = shown(self.q[step.s_next][a_next])
        return f"a_next {was} {a_next} and q[{step.s_next}, {a_next}] was {value}"

    def scores(self, step: Step) -> list[float]:
        return self._row_ahead if step.t else self.q[step.s]

    def chances(self, step: Step, habit: str) -> list[float] | None:
        if habit == "learns late":
            return super().chances(step, habit)
        last = LastStep(self._last_action, self._row_before, self._row_ahead)
        return last.chances(step, self.scores(step), self.epsilon, habit)

    def objection(self) -> str:
        """Hold the actions that were drawn at time limits to the policy."""
        rows = []
        for number, step in enumerate(self.run.steps):
            row = self.q[step.s_next].copy()
            if _is_cut(step) and _is_disguised(self.run, step) and _are_distinct(row):
                chances = acting.epsilon_greedy(row, self.epsilon)
                rows += [(number, step, self.next_action(step), chances, row)] if chances else []
            self.learn(step)
        unseen = acting.Choices.of(rows)
        if unseen is None or not acting.departure(unseen):
            return ""
        if (unseen.actions == unseen.scores.argmax(axis=1)).all():
            fault = "uses the largest value in the next state"
        elif (unseen.actions == [step.a for step in unseen.steps]).all():
            fault = "uses the action just taken in place of the next"
        else:
            fault = "uses an action that is not drawn ε-greedily in the next state"
        return f"At a time limit your target {fault}. {AT_THE_LIMIT}"

    @functools.cached_property
    def _returned(self) -> Floats:
        return np.array(self.run.result, dtype=float)


def _is_cut(step: Step) -> bool:
    return step.truncated and not step.terminated


def _is_disguised(run: Run, step: Step) -> bool:
    problem = run.trial.problem
    return isinstance(problem, Disguises) and step.s >= problem.world.n_states


def _are_distinct(values: list[float]) -> bool:
    return all(b - a > _DISTINCT for a, b in itertools.pairwise(sorted(values)))
