"""The lab on empirical dynamic programming."""

import functools
import itertools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises import Case, Draw, Function, FunctionQuestion
from rlnotes.exercises.algorithms import tables
from rlnotes.exercises.algorithms.misdrawing import CALL_SLIPS, Calls
from rlnotes.exercises.failures import indented
from rlnotes.exercises.judge.planning import NO_SLIPS, Plan, PlanningQuestion, Settings, slipping
from rlnotes.exercises.judge.recording import counted
from rlnotes.exercises.judge.replay import Slips, shown
from rlnotes.exercises.judge.results import TOLERANCE, entry, wrong_entries
from rlnotes.exercises.judge.simulator import Sample, Simulator, World, scripted, stream

Batches = Callable[[int, int], list[Sample]]  # a sweep's draws for a state and an action

_DRAWS_SHOWN = 6

_AVERAGE_SLIPS = tables.TARGET_SLIPS | {
    "sum": "You add up the targets, and never divide by the number of samples.",
    "one short": "You divide by samples - 1. A mean divides by the number of samples.",
    "last draw": "Only the last draw counts. Is the update outside the loop over the samples?",
    "last share": "Your total holds only the last draw. Add to it with +=, and not =.",
    "first draw": "Only the first draw counts, although you make them all. Take their mean.",
    "best draw": "You take an action's luckiest draw. Chance picks that, so take their mean.",
    "median": "You take the median of the targets. An expectation calls for their mean.",
    "rounded down": "Your mean is rounded down to a whole number. Divide with /, and not //.",
    "divides each time": "You divide the total after every draw. Divide it once, at the end.",
    "survivors": (
        "You average the next state's value over only the draws that did not terminate. The "
        "others add 0 to it, but they still count, so divide by the number of samples."
    ),
    "best state": (
        "Every next state counts for the largest value in v. A target needs v[s_next], and v needs "
        "each row's maximum, rather than that of the whole table."
    ),
}
_SWEEP_SLIPS = {
    "in place": (
        "You change v during the sweep, so later states read new values. Every entry of a sweep "
        "must use the v from before it."
    ),
    "running total": "An action's total includes those before it. Start each action's from 0.",
    "whole entries": (
        "Your table's entries are cut to whole numbers, as they are in an array of integers. Make "
        "it with np.zeros, which holds floats."
    ),
    "shared rows": (
        "All the rows of your table are equal. Are they the same list, as in [[0] * n_actions] * "
        "n_states, or do you write to q[:, a]? Make it with np.zeros, and set q[s, a]."
    ),
}
_LOOP_SLIPS = tables.MAXIMUM_SLIPS | {
    "mean of maxima": (
        "You take the best action within each draw, and then average. That is an agent who knows "
        "its luck before it chooses. Average each action's draws first, and then take the largest."
    ),
    "one table": (
        "You read the next state's value from the table that you are filling, so some entries see "
        "new values. Every entry of a sweep must use the v from before it."
    ),
    "adds": "You add each sweep's table to the last. It should replace it.",
    "adds values": "You add each state's best entry to v[s]. It should replace v[s].",
    "keeps the total": "Each sweep's totals start from the last table. Start them from 0.",
    "averages sweeps": (
        "You average the tables of all the sweeps so far. Each sweep's table replaces the last."
    ),
    "starts at one": "Your values start at 1. They should start at 0.",
    "table before": "You return the table from before the last sweep, and not the last one.",
}
_DRAWING_SLIPS = {
    "reuses": (
        "You use the same samples in every sweep. That solves the small model which those draws "
        "make up. This algorithm draws fresh outcomes in each sweep."
    ),
    "one sweep": "You make only one sweep. Is the return inside the loop?",
}
_MISTAKES = _DRAWING_SLIPS | CALL_SLIPS | _AVERAGE_SLIPS | _SWEEP_SLIPS | _LOOP_SLIPS


def _targets(s: int, draws: list[Sample], v: Any, gamma: float, slips: Slips) -> list[float]:
    v = [max(v)] * len(v) if "best state" in slips else v
    going_on = sum(not terminated for *_, terminated in draws)
    weight = len(draws) / going_on if "survivors" in slips and going_on else 1
    parts = (tables.target(s, (1, *draw), v, gamma, slips) for draw in draws)
    return [r + weight * future for r, future in parts]


def _average(targets: list[float], slips: Slips, carried: float = 0) -> float:
    n = len(targets)
    wrong: dict[str, Callable[[], float]] = {
        "sum": lambda: sum(targets),
        "one short": lambda: sum(targets) / (n - 1 or np.nan),
        "rounded down": lambda: sum(targets) // n,
        "last draw": lambda: targets[-1],
        "last share": lambda: targets[-1] / n,
        "first draw": lambda: targets[0],
        "best draw": lambda: max(targets),
        "median": lambda: float(np.median(targets)),
        "divides each time": lambda: functools.reduce(lambda x, y: (x + y) / n, targets, 0.0),
    }
    return next((f() for slip, f in wrong.items() if slip in slips), (carried + sum(targets)) / n)


def _sweep(
    batches: Batches, v: list[float], last: list[list[float]], gamma: float, slips: Slips
) -> tuple[list[list[float]], list[float]]:
    """The next table and its states' values, from the ``last`` table and its values ``v``."""
    q, values = [], list(v)
    for s, old in enumerate(last):
        seen = values if slips & {"in place", "one table"} else v
        rows, row = [], list(old)
        for a, entry_before in enumerate(old):
            rows.append(_targets(s, batches(s, a), seen, gamma, slips))
            row[a] = _average(rows[a], slips, entry_before * ("keeps the total" in slips))
            values[s] = max(row) if "one table" in slips else values[s]
        row = list(itertools.accumulate(row)) if "running total" in slips else row
        row = np.trunc(row).tolist() if "whole entries" in slips else row
        q.append(np.add(row, old).tolist() if "adds" in slips else row)
        values[s] = tables.best(q[s], v[s], slips)
        values[s] += v[s] if "adds values" in slips else 0
        if "mean of maxima" in slips:
            values[s] = float(np.max(rows, axis=0).mean())
    if "shared rows" in slips:
        q, values = q[-1:] * len(q), values[-1:] * len(q)
    return q, values


class EmpiricalValueIteration(Plan):
    parameters, unit = "simulate, n_states, n_actions, sweeps, samples, gamma", "sweep"

    def fresh_arguments(self) -> Settings:
        self.shape = self.settings["n_states"], self.settings["n_actions"]
        self.samples, self.gamma = self.settings["samples"], self.settings["gamma"]
        self.simulate = Simulator(
            self.settings["world"], self.limit * self.samples, self.watchdog.progress
        )
        self.calls = Calls(self.simulate, self.shape, self.limit, self.samples)
        return {"simulate": self.simulate}

    def blank(self) -> Mapping[str, Any]:
        return {"q": np.zeros(self.shape)}

    def _batch(self, k: int, dealt: bool, s: int, a: int) -> list[Sample]:
        """The draws of sweep ``k``. Code that draws ahead may have ``dealt`` them to the sweeps."""
        drawn = self.simulate.drawn[s, a]
        return drawn[k :: self.limit] if dealt else drawn[k * self.samples :][: self.samples]

    def _replayed(self, slips: Slips, dealt: bool = False) -> tuple[Any, list[float]]:
        """The table that is returned, and the values from which the last one was made."""
        history, v = [np.zeros(self.shape).tolist()], [0.0] * self.shape[0]
        v = [1.0] * len(v) if "starts at one" in slips else v
        for k in range(1 if "one sweep" in slips else self.limit):
            batches, before = functools.partial(self._batch, k * ("reuses" not in slips), dealt), v
            q, v = _sweep(batches, v, history[-1], self.gamma, slips)
            if "averages sweeps" in slips:
                q = ((k * np.array(history[-1]) + q) / (k + 1)).tolist()
                v = [max(row) for row in q]
            history.append(q)
        return history[-2 if "table before" in slips else -1], before

    def fits(self, slips: Slips) -> bool:
        if slips & CALL_SLIPS.keys():
            return len(slips) == 1 and self.calls.show(*slips)
        if slips == {"shared rows"}:  # their numbers depend on the order of the draws
            q, due = self.given["q"], self.limit * self.samples
            return bool(np.ptp(q) and (q == q[0]).all()) and not self.calls.miscounted(due)
        batches = [1] if slips & {"reuses", "one sweep"} else [self.limit]
        batches += [self.limit] * ("reuses" in slips)  # it may draw them all, and use the first
        return any(not self.calls.miscounted(k * self.samples) for k in batches) and any(
            not wrong_entries(self.given, {"q": self._replayed(slips, dealt)[0]})
            for dealt in ([False] if len(slips) > 1 else [False, True])
        )

    def fault(self) -> str:
        opening, wanted = self.where("samples", "gamma"), self.limit * self.samples
        for pair in self.calls.miscounted(wanted)[:1]:
            return (
                f"{opening} By then it should have called simulate{pair} {counted(wanted, 'time')}"
                f", like every other state and action, but it has called it "
                f"{counted(len(self.simulate.drawn[pair]), 'time')}."
            )
        q, v = self._replayed(NO_SLIPS)
        place, (s, a) = entry("q", wrong_entries(self.given, {"q": q})["q"])
        draws = self._batch(self.limit - 1, False, s, a)
        targets = _targets(s, draws[:_DRAWS_SHOWN], v, self.gamma, NO_SLIPS)
        lines = [
            indented(f"{s_next = }, {r = }, {terminated = }, so the target is {shown(target)}")
            for (s_next, r, terminated), target in zip(draws, targets, strict=False)
        ] + [f"  (and {len(draws) - _DRAWS_SHOWN} more)"] * (len(draws) > _DRAWS_SHOWN)
        drew = f"{opening} Before it, v is\n{indented(shown(v))}\nIn it, simulate({s}, {a}) gave"
        mean = f"So {place} should be their mean, {shown(q[s][a])}"
        return "\n".join([drew, *lines, f"{mean}, but yours is {shown(self.given['q'][s, a])}."])


def empirical_dp_lab() -> PlanningQuestion:
    def trial(world: World, *numbers: float) -> Settings:
        return {**EmpiricalValueIteration.trial(None, *world[:2], *numbers), "world": world}

    trials = [
        trial(World(3, 2), 3, 5, 0.8),
        trial(World(4, 3, rewards=(-9, -1)), 4, 3, 0.7),
        trial(World(3, 3, rewards=(1, 9)), 5, 4, 0.9),
        trial(World(2, 5), 1, 7, 0.5),
        trial(World(5, 1, ending=0.5, rewards=(-900, 500)), 4, 1, 1.0),
        trial(World(1, 2), 2, 150, 0.0),
        trial(World(25, 4, ending=0), 3, 2, 0.6),
        trial(World(2, 2, ending=0.01), 120, 2, 0.99),
        trial(World(2, 2, ending=0, rewards=(1, 1)), 60, 2, 0.5),  # it settles, and must go on
    ]
    return PlanningQuestion(EmpiricalValueIteration, trials, _MISTAKES, telling=3)


def _drawn_samples(d: Draw, n: int) -> list[Sample]:
    columns = d.rng.integers(d.n, size=n), d.values(n), d.flags(n)
    return list(zip(*(column.tolist() for column in columns), strict=True))


def empirical_dp_average() -> FunctionQuestion:
    def right(
        simulate: Function, s: int, a: int, v: Floats, n: int, gamma: float, slips: Slips = NO_SLIPS
    ) -> float:
        return _average(_targets(s, [simulate(s, a) for _ in range(n)], v, gamma, slips), slips)

    def tried(f: Function, draws: list[Sample], s: int, a: int, v: Floats, gamma: float) -> Any:
        return scripted({(s, a): draws}, lambda simulate: f(simulate, s, a, v, len(draws), gamma))

    def draw(d: Draw) -> Case:
        s, a = int(d.rng.integers(d.n)), d.width()
        return _drawn_samples(d, d.width()), s, a, d.values(d.n), d.discount(episodic=True)

    draws = [(1, 3.0, False), (0, 7.0, True), (2, -2.0, False), (1, 1.0, False), (0, 5.0, False)]
    return FunctionQuestion(
        right,
        slipping(_AVERAGE_SLIPS, right),
        "Each draw gives a target, for which there are two cases. Return the targets' mean.",
        [(draws, 2, 1, [10, 40, -60], 0.5)],
        draw,
        tolerance=TOLERANCE,
        trial=tried,
        setting="Given a simulator that returns these draws in turn, and",
        names="draws, s, a, v, gamma",
    )


def empirical_dp_sweep() -> FunctionQuestion:
    def right(
        simulate: Function, v: Floats, n_actions: int, n: int, gamma: float, slips: Slips = NO_SLIPS
    ) -> Any:
        def batches(s: int, a: int) -> list[Sample]:
            return [simulate(s, a) for _ in range(n)]

        return _sweep(batches, v.tolist(), [[0.0] * n_actions] * len(v), gamma, slips)[0]

    def tried(f: Function, draws: list[list[list[Sample]]], v: Floats, gamma: float) -> Any:
        script = {(s, a): batch for s, row in enumerate(draws) for a, batch in enumerate(row)}
        sizes = len(draws[0]), len(draws[0][0])
        return scripted(script, lambda simulate: f(simulate, v, *sizes, gamma))

    def draw(d: Draw) -> Case:
        actions, n = range(min(d.width(), 5)), d.pick(1, 2, 3, 5)
        draws = [[_drawn_samples(d, n) for _ in actions] for _ in range(d.n)]
        return draws, d.values(d.n), d.discount(episodic=True)

    draws = [[stream(World(2, 2, ending=0.3), (s, a))[:3] for a in range(2)] for s in range(2)]
    return FunctionQuestion(
        right,
        slipping(_SWEEP_SLIPS | _AVERAGE_SLIPS, right),
        "The table has a row for each state and a column for each action. Take no maximum yet.",
        [(draws, [10, -40], 0.5)],
        draw,
        tolerance=TOLERANCE,
        trial=tried,
        setting="Given a simulator that returns draws[s][a] in turn, and",
        names="draws, v, gamma",
    )
