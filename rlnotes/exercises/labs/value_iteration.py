"""The value iteration lab."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises import Case, Draw, Function, FunctionQuestion
from rlnotes.exercises.algorithms import tables
from rlnotes.exercises.algorithms.tables import look_aheads, thicket
from rlnotes.exercises.failures import indented
from rlnotes.exercises.judge.planning import NO_SLIPS, Plan, PlanningQuestion, Settings, slipping
from rlnotes.exercises.judge.replay import Slips, shown
from rlnotes.exercises.judge.results import TOLERANCE, entry, wrong_entries
from rlnotes.problems.toy_text import Outcome, ToyTextTable

_UPDATE_SLIPS = tables.MAXIMUM_SLIPS | {
    "first state only": "You update only state 0. Is the return inside the loop over the states?",
    "last state only": (
        "You store only the last state's new value. The line that sets v[s] belongs inside the "
        "loop over the states."
    ),
    "two tables": (
        "Your sweep reads only the values from before it began. That converges too, but the lab "
        "asks for a sweep in place: write v[s] at once, so that later states see it."
    ),
    "backwards": "You sweep from the last state to the first. Go from state 0 upwards.",
    "skips a state": "You never update the last state. range(len(P)) has them all.",
    "skips an action": "You never try the last action. range(len(P[s])) has them all.",
    "running total": "An action's total includes those before it. Start each action's from 0.",
    "adds": "You add the best look-ahead to v[s]. It should replace v[s].",
}
_CHANGE_SLIPS = {
    "no change": (
        "You find no change in a sweep, so the first one seems to be the last. Measure the change "
        "before you overwrite v[s], or against a real copy: old = v makes none."
    ),
    "signed change": "A fall in a value counts as no change. Take the absolute value.",
    "reversed change": "A rise in a value counts as no change. Take the absolute value.",
    "last change": "You measure only the last state's change. Keep the largest over all states.",
    "least change": "You measure the smallest change in a sweep. It should be the largest.",
    "total change": "You add up the changes in a sweep. Keep only the largest.",
    "mean change": "You take the mean of the changes in a sweep. It should be the largest.",
}
_LOOP_SLIPS = {
    "one sweep": (
        "Your values are those of a single sweep. Is the return inside the loop, or the test of "
        "theta the wrong way round? Or a sweep may find no change, because it measures too late "
        "or against old = v, which makes no copy."
    ),
    "never stops": (
        "You make all the sweeps, even after one whose largest change is below theta. Is there no "
        "test against theta, or is the largest change not reset to 0 for each sweep?"
    ),
    "two at a time": (
        "You make two sweeps each time round the loop. Every call of sweep changes v, so call it "
        "once, and test the number that it returns."
    ),
    "no limit": "You go on until the values settle, but must make no more than `sweeps` sweeps.",
    "one more": "You make one sweep more than `sweeps` allows. Check the loop's range.",
    "one fewer": "You stop one sweep before the limit `sweeps`. Check the loop's range.",
    "stops at theta": "You stop when the change equals theta. Stop only when it is below theta.",
    "drops the last": "You return the values from before your last sweep, and not those after it.",
    "starts at one": "Your values start at 1. They should start at 0.",
}
_POLICY_SLIPS = {
    "policy of the sweep": (
        "Your policy holds the actions that were best during the last sweep, and v has changed "
        "since. Look ahead once more, with the v that you return."
    ),
    "worst policy": "Your policy takes the worst action in each state. It needs argmax.",
    "policy of values": "Your policy holds each best action's value. It needs its index: argmax.",
    "policy past the end": (
        "Your values are right, but the look-ahead for your policy counts the next state's value "
        "even when the outcome terminated."
    ),
    "policy no discount": "Your values are right, but the look-ahead for your policy has no gamma.",
    "policy no reward": "Your values are right, but your policy's look-ahead ignores the reward.",
    "policy no future": "Your values are right, but your policy looks only at the first reward.",
}
_SWEEP_SLIPS = tables.LOOK_AHEAD_SLIPS | tables.MATRIX_SLIPS | _UPDATE_SLIPS | _CHANGE_SLIPS
_MISTAKES = {"one sweep": ""} | _SWEEP_SLIPS | _LOOP_SLIPS | _POLICY_SLIPS
_SWEEPS_WITH_NO_LIMIT = 40  # more than any telling trial needs


def _sweep(P: ToyTextTable, v: Any, gamma: float, slips: Slips = NO_SLIPS) -> float:
    """Update ``v`` in place, and give the largest change."""
    old, new, states = list(v), list(v), range(len(P) - ("skips a state" in slips))
    states = states[:1] if "first state only" in slips else states
    for s in reversed(states) if "backwards" in slips else states:
        values = look_aheads(P, s, old if "two tables" in slips else v, gamma, slips)
        values = values[:-1] or values if "skips an action" in slips else values
        values = list(itertools.accumulate(values)) if "running total" in slips else values
        value = tables.best(values, v[s], slips)
        new[s] = v[s] + value if "adds" in slips else value
        if "last state only" not in slips or s == len(P) - 1:
            v[s] = new[s]
    return _change([after - before for after, before in zip(new, old, strict=True)], slips)


def _change(rises: list[float], slips: Slips) -> float:
    sizes = [abs(rise) for rise in rises]
    wrong = {
        "no change": 0,
        "signed change": max(0, *rises),
        "reversed change": -min(0, *rises),
        "last change": sizes[-1],
        "least change": min(sizes),
        "total change": sum(sizes),
        "mean change": sum(sizes) / len(sizes),
    }
    return next((change for slip, change in wrong.items() if slip in slips), max(sizes))


class ValueIteration(Plan):
    parameters, unit = "P, sweeps, theta, gamma", "sweep"

    def fresh_arguments(self) -> Settings:
        self.P, self.gamma = self.settings["P"], self.settings["gamma"]
        return {"P": tables.copied(self.P)}

    def blank(self) -> Mapping[str, Any]:
        return dict.fromkeys(["v", "policy"], np.zeros(len(self.P)))

    def history(self, slips: Slips = NO_SLIPS) -> list[list[float]]:
        """The values at the start, and after each sweep."""
        history, theta = [[float("starts at one" in slips)] * len(self.P)], self.settings["theta"]
        limit = self.limit + ("one more" in slips) - ("one fewer" in slips)
        for _ in range(_SWEEPS_WITH_NO_LIMIT if "no limit" in slips else limit):
            history.append(list(history[-1]))
            if "two at a time" in slips:
                _sweep(self.P, history[-1], self.gamma, slips)
            change = _sweep(self.P, history[-1], self.gamma, slips)
            settled = change <= theta if "stops at theta" in slips else change < theta
            if "one sweep" in slips or (settled and "never stops" not in slips):
                return history[:-1] if "drops the last" in slips else history
        return history

    def fits(self, slips: Slips) -> bool:
        if len(slips & _POLICY_SLIPS.keys()) > 1:  # together they could make all actions tie
            return False
        history = self.history(slips)
        if wrong_entries(self.given, {"v": history[-1]}):
            return False
        if slips and not slips & _POLICY_SLIPS.keys() and self._has_wrong_values():
            return True  # whatever policy is made from them
        return not any(self._strays(s, history, slips) for s in self.P)

    def _has_wrong_values(self) -> bool:
        return bool(wrong_entries(self.given, {"v": self.history()[-1]}))

    def _strays(self, s: int, history: list[list[float]], slips: Slips) -> bool:
        """Whether the policy's action in ``s`` is none of the best."""
        v, a = history[-1], self.given["policy"][s]
        if "policy of the sweep" in slips:
            v = v[:s] + history[-2:][0][s:]
        own = frozenset(slip.removeprefix("policy ") for slip in slips)
        q = np.array(look_aheads(self.P, s, v, self.gamma, own))
        q, rounding = -q if "worst policy" in slips else q, TOLERANCE * max(1, *np.abs(q))
        if "policy of values" in slips:
            return min(abs(a - q.max()), abs(a - np.trunc(q.max()))) > rounding
        return a not in np.flatnonzero(q >= q.max() - rounding)

    def fault(self) -> str:
        *_, before, after = history = self.history()
        if not (wrong := wrong_entries(self.given, {"v": after})):
            return self._policy_fault(history)
        opening, made = self.where("theta", "gamma"), len(history) - 1
        if made < self.limit:
            return f"{opening} {_largest(history)}, below theta, so that sweep should be the last."
        if made > 1 and not wrong_entries(self.given, {"v": before}):
            return f"{opening} It stops too soon. {_largest(history[:-1])}, not below theta."
        place, (s,) = entry("v", wrong["v"])
        return (
            f"{opening} When the turn of state {s} comes, v is\n"
            f"{self._working(s, after[:s] + before[s:])}\n"
            f"So {place} should become {shown(after[s])}, but yours is {shown(self.given['v'][s])}."
        )

    def _policy_fault(self, history: list[list[float]]) -> str:
        s = next(s for s in self.P if self._strays(s, history, NO_SLIPS))
        return (
            f"Your values are right, but your policy is not greedy for them. With gamma = "
            f"{shown(self.gamma)}, v is\n{self._working(s, history[-1])}\n"
            f"But your policy[{s}] is {shown(self.given['policy'][s])}."
        )

    def _working(self, s: int, v: list[float]) -> str:
        a = int(np.argmax(q := look_aheads(self.P, s, v, self.gamma)))
        return (
            f"{indented(shown(v))}\nThe look-aheads in state {s} are {shown(q)}. The best is that "
            f"of action {a}:\n{tables.worked(self.P, s, a, v, self.gamma)}"
        )


def _largest(history: list[list[float]]) -> str:
    change = np.abs(np.subtract(history[-1], history[-2])).max()
    return f"The largest change in sweep {len(history) - 1:,} is {shown(change)}"


def value_iteration_lab() -> PlanningQuestion:
    trial = ValueIteration.trial
    costs, prizes = thicket(6, 2, rewards=(-9, -1)), thicket(5, 4, rewards=(1, 9))
    halving = {0: {0: [(1.0, 0, 8.0, False)]}}  # its changes are 8, 4, 2, ... exactly
    tally = {0: {0: [(1.0, 1, 1.0, False)]}, 1: {0: [(1.0, 0, -2.0, False)]}}
    trials = [
        trial(thicket(4, 3), 3, 0.01, 0.8),
        trial(thicket(12, 3), 1, 0.01, 0.5),
        trial(costs, 30, 0.3, 0.8),
        trial(prizes, 30, 0.1, 0.7),
        trial(thicket(7, 2, seed=1), 30, 0.02, 0.75),
        trial(halving, 9, 2.0, 0.5),
        trial(prizes, 5, 50.0, 0.9),
        trial(thicket(3, 5), 4, 0.0, 0.0),
        trial(thicket(30, 4, ending=0.5, rewards=(-900, 500)), 2, 0.001, 1.0),
        *(trial(thicket(5, 2, seed=seed), 40, 0.3 / 3**seed, 0.6) for seed in range(6)),
        trial(thicket(4, 2, ending=0, rewards=(-9, 2)), 120, 1e-9, 0.99),
        trial(tally, 1100, 0.5, 1.0),
    ]
    return PlanningQuestion(ValueIteration, trials, _MISTAKES, telling=5)


def value_iteration_look_ahead() -> FunctionQuestion:
    def right(outcomes: list[Outcome], v: Any, gamma: float) -> float:
        return tables.look_ahead(outcomes, v, gamma)

    def draw(d: Draw) -> Case:
        return tables.drawn_table(d)[0][0], d.values(d.n), d.discount(episodic=True)

    outcomes = [(0.5, 1, 3.0, False), (0.125, 0, 7.0, True), (0.375, 1, -2.0, False)]
    mistakes = slipping(tables.LOOK_AHEAD_SLIPS, tables.look_ahead)
    del mistakes[tables.TARGET_SLIPS["same state"]]
    hint = "Each outcome adds its probability times what it is worth, and there are two cases."
    return FunctionQuestion(right, mistakes, hint, [(outcomes, [10, 40], 0.5)], draw)


def value_iteration_sweep() -> FunctionQuestion:
    def swept(sweep: Function, P: ToyTextTable, v: Floats, gamma: float) -> dict[str, Any]:
        return {"returned": sweep(P, v, gamma), "v afterwards": v}

    def draw(d: Draw) -> Case:
        return tables.drawn_table(d), d.values(d.n), d.discount(episodic=True)

    def on_a_copy(*slips: str) -> Function:
        return lambda P, v, gamma: _sweep(P, v.copy(), gamma, frozenset(slips))

    small = thicket(2, 2, ending=0.3)
    examples = [(small, [9, -4], 0.5), (small, [-20, 3], 0.5), (thicket(4, 3), [1, 8, -6, 2], 0.8)]
    unchanged = "Your function leaves v as it was. Write into it with v[s] = ..., and make no copy."
    mistakes = slipping(_SWEEP_SLIPS, _sweep)
    mistakes |= {
        unchanged: on_a_copy(),
        f"{unchanged} Later states must see the new values.": on_a_copy("two tables"),
    }
    hint = "Change v itself, one state at a time, and return one number: the largest change."
    return FunctionQuestion(
        _sweep, mistakes, hint, examples, draw, tolerance=TOLERANCE, trial=swept
    )
