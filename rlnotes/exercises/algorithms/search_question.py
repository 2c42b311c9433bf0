"""The questions that a tree search, and its rollout, answer."""

import bisect
import contextlib
import dataclasses
import itertools
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises.algorithms import search_tree
from rlnotes.exercises.algorithms.search_tree import TreeReplay, Wrong, rollout_return
from rlnotes.exercises.failures import indented
from rlnotes.exercises.judge.recording import Step, Unwritten, counted, require_parameters
from rlnotes.exercises.judge.replay import Slips, shown
from rlnotes.exercises.judge.results import read, wrong_entries
from rlnotes.exercises.judge.simulating import (
    SearchTrial,
    Simulation,
    Simulator,
    uneven,
    uneven_rollouts,
)
from rlnotes.exercises.questions import RIGHT, UNTRIED, Function, Verdict, not_yet
from rlnotes.exercises.supervision import Stopped, repeatable

_NO_SLIPS: Slips = frozenset()
_STEPS_SHOWN = 8

MISTAKES = (
    search_tree.TREE_SLIPS
    | search_tree.SCORE_SLIPS
    | search_tree.ROLLOUT_SLIPS
    | search_tree.BACKUP_SLIPS
)
_NOT_FINITE = (
    "Your result is not finite: it is {}. Does a count go up only after the mean has been divided "
    "by it, or not at all?"
)
_FLAT = (
    "Only your root learns: one step below it, the actions take no notice of what happened before. "
    "Each new node must be stored in its parent's children, selection must go on down through the "
    "nodes that exist, and the backup must reach them all."
)


class Search(NamedTuple):
    """A finished trial: what the function simulated, and the means that it returned."""

    trial: SearchTrial
    simulations: list[Simulation]
    means: Floats

    def replayed(self, slips: Slips = _NO_SLIPS) -> tuple[TreeReplay, Wrong | None]:
        """The tree as far as the first wrong choice, and that choice if there is one."""
        tree = TreeReplay(self.trial, slips)
        return tree, next(filter(None, map(tree.learn, self.simulations)), None)

    def fits(self, slips: Slips = _NO_SLIPS) -> bool:
        """Whether a search with these slips could have made every choice, and the result."""
        replays = map(self.replayed, search_tree.ways(slips))
        return any(not wrong and not self.wrong_means(tree) for tree, wrong in replays)

    def wrong_means(self, tree: TreeReplay) -> list[int]:
        """The actions, of those tried at the root, whose means are not the tree's."""
        given, tried = np.zeros_like(self.means), [steps[0].a for steps in self.simulations]
        given[tried] = self.means[tried]
        masks = wrong_entries({"means": given}, {"means": tree.root.means})
        return np.flatnonzero(masks.get("means", [])).tolist()


def search(function: Function, trial: SearchTrial) -> Search:
    """Call the reader's search. A fault in how it calls ``simulate`` is ``Stopped``."""
    n, rng = trial.problem.n_actions, np.random.default_rng(0)
    arguments = trial.root, n, trial.simulations, trial.horizon, trial.c, trial.gamma, rng
    with repeatable(0):
        result, simulations = Simulator(trial).run(function, *arguments, limit="horizon")
    return Search(
        trial, simulations, read(result, {"the root's means": [0] * n})["the root's means"]
    )


@dataclass(frozen=True)
class SearchQuestion:
    """Rebuild the tree from a search's calls, and test each choice, the result and the rollouts.

    Attributes:
        trials: The first two must make no two mistakes alike, and never revisit their roots.
    """

    trials: Sequence[SearchTrial]
    parameters: str = "simulate, state, n_actions, simulations, horizon, c, gamma, rng"

    def judge(self, answer: Function) -> Verdict:
        """The verdict. A function that breaks a rule or raises an error is ``Stopped``."""
        try:
            require_parameters(answer, self.parameters.split(", "))
            for trial in self.trials:
                run = search(answer, trial)
                if not run.fits():
                    return not_yet(self._named(answer, run) or _first_fault(answer, run))
                if fault := uneven_rollouts(run.replayed()[0].rollouts, trial.problem.n_actions):
                    return not_yet(fault)
        except Unwritten:
            return UNTRIED
        return RIGHT

    def _named(self, answer: Function, run: Search) -> str:
        """The mistakes that explain at least two trials, since a search that sticks fits many."""
        runs = [run]
        for trial in self.trials[: max(2, self.trials.index(run.trial))]:
            with contextlib.suppress(Stopped):  # a second fault can wait its turn
                runs += [search(answer, trial)] if trial is not run.trial else []

        def first(suspects: Iterable[tuple[str, ...]]) -> str:
            for slips in suspects:
                if all(each.fits(frozenset(slips)) for each in runs):
                    messages = [MISTAKES[slip] for slip in slips]
                    return "\n".join(["There are two mistakes."] * (len(slips) - 1) + messages)
            return ""

        if run.trial is not self.trials[0]:
            return first(zip(MISTAKES))
        # Two slips in one score can imitate almost any third.
        pairs = (
            p for p in itertools.combinations(MISTAKES, 2) if p - search_tree.SCORE_SLIPS.keys()
        )
        return first(zip(MISTAKES)) or _symptom(run) or first(pairs)


def _symptom(run: Search) -> str:
    """A fault that is known by its mark on the run, with no slip to replay."""
    if not np.isfinite(run.means).all():
        return _NOT_FINITE.format(shown(run.means))
    if not run.means.any():
        return "The means that you return are all still 0. Does the backup reach the root's?"
    tree, wrong = run.replayed()
    if not wrong and (other := _other_result(run, tree)):
        return f"Your search is right, but it returns {other}. It should return the root's means."
    return _FLAT if _is_flat(run) else ""


def _other_result(run: Search, tree: TreeReplay) -> str:
    root = tree.root
    others = {
        "the root's counts": root.counts,
        "each action's share of the simulations": np.divide(root.counts, sum(root.counts)),
        "the sums of the returns": np.multiply(root.counts, root.means),
        "the scores, bonus and all": search_tree.scores(root, run.trial.c, _NO_SLIPS),
    }
    alike = (what for what, x in others.items() if not wrong_entries({"": run.means}, {"": x}))
    return next(alike, "")


def _is_flat(run: Search) -> bool:
    """Whether the root is right, and the second steps are random, or always the same at a node."""
    tree, seconds, scores = TreeReplay(run.trial), [], []
    taken: dict[Hashable, set[int]] = defaultdict(set)
    for steps in run.simulations:
        first, *rest = steps
        if rest and (node := tree.root.children.get(key := (first.a, first.s_next))):
            seconds.append(rest[0])
            scores.append([*node.means])
            taken[key].add(rest[0].a)
        if first.a not in search_tree.best(search_tree.scores(tree.root, run.trial.c, _NO_SLIPS)):
            return False
        tree.learn(steps, strict=False)
    wrong = run.replayed()[1]
    if run.wrong_means(tree) or not wrong or len(wrong.before) != 1 or all(wrong.node.counts):
        return False
    is_fixed = all(len(actions) == 1 for actions in taken.values())
    return is_fixed or not uneven(seconds, run.trial.problem.n_actions, scores)


def _first_fault(answer: Function, run: Search) -> str:
    """A wrong backup shows in the choices only later, so look for the shortest run that fails."""
    failed = [run]

    def fails(n: int) -> bool:
        try:
            shorter = search(answer, dataclasses.replace(run.trial, simulations=n + 1))
        except Stopped:  # a fault that only so short a run has would hide the one we seek
            return False
        if not (fits := shorter.fits()):
            failed.append(shorter)
        return not fits

    bisect.bisect_left(range(run.trial.simulations), True, key=fails)
    run, trial = failed[-1], run.trial
    tree, wrong = run.replayed()
    number = len(tree.rollouts) + bool(wrong)
    return (
        f"Your function first goes wrong at simulation {number:,} of a run with horizon = "
        f"{trial.horizon}, c = {shown(trial.c)}, gamma = {shown(trial.gamma)}. "
    ) + (_wrong_choice(wrong, trial.c) if wrong else _wrong_mean(run, tree))


def _wrong_choice(wrong: Wrong, c: float) -> str:
    node, scores = wrong.node, search_tree.scores(wrong.node, c, _NO_SLIPS)
    place = (
        f"After\n{_described(wrong.before)}\nit is at a node"
        if wrong.before
        else "It is at the root,"
    )
    reason = f"The scores are {shown(scores)}" if all(node.counts) else "Untried actions come first"
    return (
        f"{place} whose counts should be {shown(node.counts)} and means {shown(node.means)}. "
        f"{reason}, so it should take action {' or '.join(map(str, search_tree.best(scores)))}, "
        f"but it takes action {wrong.step.a}."
    )


def _wrong_mean(run: Search, tree: TreeReplay) -> str:
    steps, wrong, root = run.simulations[-1], run.wrong_means(tree), tree.root
    a = steps[0].a if steps[0].a in wrong else wrong[0]
    G = rollout_return(steps, run.trial.gamma, _NO_SLIPS)
    return (
        f"It saw\n{_described(steps)}\nThe return is {shown(G)}, and it belongs to action "
        f"{steps[0].a}. With {counted(root.counts[a], 'return')} in all, the root's means[{a}] "
        f"should be {shown(root.means[a])}, but yours is {shown(run.means[a])}."
    )


def _described(steps: Sequence[Step]) -> str:
    lines = [
        f"s = {step.s}, a = {step.a}, r = {shown(step.r)}, s_next = {step.s_next}"
        + ", terminated" * step.terminated
        for step in steps[:_STEPS_SHOWN]
    ]
    lines += [f"(and {len(steps) - _STEPS_SHOWN} more)"] * (len(steps) > _STEPS_SHOWN)
    return "\n".join(map(indented, lines)) or indented("no step")


@dataclass(frozen=True)
class RolloutQuestion:
    """Call a rollout ``simulations`` times in each trial, and test its returns and its actions."""

    trials: Sequence[SearchTrial]
    parameters: str = "simulate, s, n_actions, steps, gamma, rng"

    def judge(self, answer: Function) -> Verdict:
        """The verdict. A function that breaks a rule or raises an error is ``Stopped``."""
        try:
            require_parameters(answer, self.parameters.split(", "))
            with repeatable(0):
                fault = next(filter(None, (self._fault(answer, t) for t in self.trials)), "")
        except Unwritten:
            return UNTRIED
        return not_yet(fault) if fault else RIGHT

    def _fault(self, answer: Function, trial: SearchTrial) -> str:
        simulator, n = Simulator(dataclasses.replace(trial, simulations=1)), trial.problem.n_actions
        arguments = trial.root, n, trial.horizon, trial.gamma, np.random.default_rng(0)
        played = []
        for _ in range(trial.simulations):
            result, simulations = simulator.run(answer, *arguments, limit="steps")
            played.append(([*itertools.chain(*simulations)], read(result, {"G": 0.0})))

        def misses(slips: Slips) -> list[str]:
            return [
                f"With gamma = {shown(trial.gamma)}, your rollout saw\n{_described(steps)}\n"
                f"So its return is {shown(G)}, but it gives {shown(given['G'])}."
                for steps, given in played
                if wrong_entries(given, {"G": (G := rollout_return(steps, trial.gamma, slips))})
            ]

        if missed := misses(_NO_SLIPS):
            slips = search_tree.ROLLOUT_SLIPS
            return next((slips[s] for s in slips if not misses(frozenset([s]))), missed[0])
        return uneven_rollouts([steps for steps, _ in played], n)
