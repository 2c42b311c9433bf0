"""The bandit lab, which ends in UCB."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises import Case, Draw, Function, FunctionQuestion
from rlnotes.exercises.algorithms.ucb_formulas import WRONG_MEANS, WRONG_SCORES, new_mean, ucb_score
from rlnotes.exercises.judge.choices import ChoiceQuestion
from rlnotes.exercises.judge.question import LabQuestion
from rlnotes.exercises.judge.recording import Run, Step, Trial, attempt
from rlnotes.exercises.judge.replay import Replay, Slips, shown
from rlnotes.exercises.judge.worlds import tangle
from rlnotes.exercises.questions import Verdict, not_yet
from rlnotes.exercises.supervision import Stopped, Watchdog
from rlnotes.problems.mdp import MDP

_NEAR = 3e-5  # scores this close may be ranked by rounding, or tied by np.isclose

_FORGETS = "You start afresh with each episode. Keep q and n for the whole run."
_MISTAKES = {message: message for message in WRONG_MEANS} | {
    "all pulls": "You divide by t, which counts all the pulls. Divide by this arm's own count.",
    "counts from 1": "Your counts start at 1. No arm has been pulled yet, so they start at 0.",
    "never counts": "Your counts stay at 1 once an arm is tried. Add 1 at every pull.",
    "counts all": "You add 1 to every arm's count. Only the arm that was pulled gets it.",
    "moves all": "You move every arm's estimate. Only the arm that was pulled has news: q[a].",
    "observation": "You average the observations. The reward is the second thing that step gives.",
    "skips the last": "You ignore a pull that ends an episode. Learn from it first, then reset.",
    "forgets": _FORGETS,
    "forgets at once": _FORGETS,
    "swapped": "You return the counts first. Return the estimates and then the counts: q, n.",
    "scores": "You return the scores. Return the plain averages, with no bonus.",
}
_TIE_HABITS = {
    "first tie": "Ties always go to the first arm, as they do with argmax. Draw one at random.",
    "last tie": "Ties always go to the last arm. Draw one of the best at random.",
    "minimises": "You choose the arm with the lowest score. It should be the highest.",
    "any arm": "You choose among all the arms at random. Draw only from those that score highest.",
    "place among ties": (
        "You give a position in the list of best arms, so without a tie it is always 0. Give the "
        "arm that the list holds there."
    ),
}
_NO_OPENING = "An arm that has never been pulled must score infinity, so that it is tried first."
_ZERO_COUNT = (
    "Do you divide by a count of 0? Add 1 to n[a] before you update q[a], and give an untried "
    "arm the score np.inf in place of the formula."
)
_HABITS = (
    _TIE_HABITS
    | {message: message for message in WRONG_SCORES}
    | {
        # Both of these faults make the same pulls.
        "minimises": (
            "You never leave the first arm that you pull. Either you choose the lowest score in "
            "place of the highest, or an untried arm scores -np.inf in place of np.inf."
        ),
        "horizon": "You take the logarithm of steps. It should be of t, the number of this pull.",
        "t restarts": "Your t starts again with each episode. It counts the whole run's pulls.",
        "t counts episodes": "Your t counts episodes. It should count pulls.",
        "untried is 0": _NO_OPENING,
        "untried as once": f"You treat a count of 0 as 1. {_NO_OPENING}",
        "one more": f"You add 1 to the counts in the bonus. Divide by n itself. {_NO_OPENING}",
        "tiny count": (
            f"An untried arm gets no bonus from you when c = 0, as with a tiny count. {_NO_OPENING}"
        ),
        "0 is untried": "You take an estimate of 0 for an untried arm. Test n == 0, not q == 0.",
    }
)


def _shares(scores: Sequence[float], habit: str) -> list[float]:
    """Each arm's chance of being chosen."""
    top = min(scores) if habit == "minimises" else max(scores)
    best = [a for a, score in enumerate(scores) if score == top or habit == "any arm"]
    places = list(range(len(best)))
    best = {"first tie": best[:1], "last tie": best[-1:], "place among ties": places}.get(
        habit, best
    )
    return [(a in best) / len(best) for a in range(len(scores))]


class UCB(Replay):
    """The averages and the counts, and the arms that they make best."""

    def __init__(self, run: Run, slips: Slips) -> None:
        super().__init__(run, slips)
        self.c, self.t, self.episode = run.arguments["c"], 1, 1
        self._mean = next((WRONG_MEANS[s] for s in sorted(slips) if s in WRONG_MEANS), new_mean)
        self._start()

    def _start(self) -> None:
        arms = range(self.run.env.action_space.n)
        self.q, self.n = [0.0 for _ in arms], [int("counts from 1" in self.slips) for _ in arms]
        self._paid: list[list[float]] = [[] for _ in arms]

    def learn(self, step: Step) -> None:
        slips, a = self.slips, step.a
        if "forgets" in slips and step.t == 0:
            self._start()
        if not ("skips the last" in slips and step.is_last):
            for arm in range(len(self.n)) if "counts all" in slips else [a]:
                self.n[arm] = 1 if "never counts" in slips else self.n[arm] + 1
            n = self.t if "all pulls" in slips else self.n[a]
            r = step.s_next if "observation" in slips else step.r
            for arm in range(len(self.q)) if "moves all" in slips else [a]:
                self.q[arm] = self._mean(self.q[arm], n, r)
        self._paid[a].append(step.r)
        if "forgets at once" in slips and step.is_last:
            self._start()
        self.t, self.episode = self.t + 1, self.episode + step.is_last

    def result(self) -> dict[str, Any]:
        q = self._scores(self.t - 1 or 1, "") if "scores" in self.slips else self.q
        return {"q": self.n, "n": q} if "swapped" in self.slips else {"q": q, "n": self.n}

    def account(self, step: Step) -> str:
        a = step.a
        return f"Before it, n[{a}] was {self.n[a]} and q[{a}] was {shown(self.q[a])}."

    def chances(self, step: Step, habit: str) -> list[float]:
        # The opening round may be in any order. With few arms, no order is unlikely enough to fail.
        if 0 in self.n and habit in ("first tie", "last tie"):
            habit = ""
        times = {"horizon": len(self.run.steps), "t restarts": step.t + 1}
        t = (times | {"t counts episodes": self.episode}).get(habit, self.t)
        scores = self._scores(t, habit)
        top = min(scores) if habit == "minimises" else max(scores)
        near = [
            a for a, x in enumerate(scores) if math.isclose(x, top, rel_tol=_NEAR, abs_tol=_NEAR)
        ]
        # Only arms that have paid alike are sure to tie, and a wrong score is named whatever is
        # done about ties. Then any of the near arms is right, and no bet can win on the choice.
        unsure = any(self._paid[a] != self._paid[near[0]] for a in near[1:])
        if (unsure or habit not in ("", *_TIE_HABITS)) and step.a in near:
            return [float(a == step.a) for a in range(len(scores))]
        return _shares(scores, habit)

    def scores(self, step: Step) -> list[float]:
        return self._scores(self.t, "")

    def _scores(self, t: int, habit: str) -> list[float]:
        score = WRONG_SCORES.get(habit, ucb_score)
        once = ucb_score(0, 1, t, self.c)
        finite = {"untried is 0": 0, "untried as once": once, "one more": once}
        untried = (finite | {"tiny count": 1e5 * once}).get(habit, math.inf)
        return [
            score(q, n + (habit == "one more"), t, self.c)
            if (q if habit == "0 is untried" else n)
            else untried
            for q, n in zip(self.q, self.n, strict=True)
        ]


class _UCBQuestion(LabQuestion):
    """A NaN stops the run before it can be replayed, but here it has only two likely causes."""

    def judge(self, answer: Function) -> Verdict:
        try:
            return super().judge(answer)
        except Stopped as stopped:
            if "holds a NaN" not in str(stopped):
                raise
            raise Stopped(f"{stopped}\n{_ZERO_COUNT}") from None


class _ScoresQuestion(FunctionQuestion):
    """Right scores are not enough: the loop goes on using the same ``q`` and ``n``."""

    def judge(self, answer: Any) -> Verdict:
        if not (verdict := super().judge(answer)):
            return verdict
        before = {"q": [0.5, 0.0], "n": [2.0, 0.0]}
        arrays = {name: np.array(values) for name, values in before.items()}
        attempt(Watchdog(self.patience), answer, [*arrays.values(), 3, 1.0])
        for name, array in arrays.items():
            if array.tolist() != before[name]:
                return not_yet(
                    f"Your scores are right, but you change the array {name}, which the loop "
                    f"still needs. Work on {name}.copy(), or make a new array."
                )
        return verdict


def _steady(*rewards: float) -> MDP:
    """Arms that always pay the same, and episodes of one pull."""
    rows = [(0, a, 0, 1, reward, True) for a, reward in enumerate(rewards)]
    return MDP.from_transitions(rows, gamma=0)


def _fading(pulls: int) -> MDP:
    """Three arms that pay less and less, so that even a timid player keeps changing arms."""
    rows = [(t, a, t + 1, 1, 2 - t / 30 - a / 17) for t in range(pulls) for a in range(3)]
    return MDP.from_transitions(rows, gamma=0, start=0, terminal=[pulls])


def bandits_lab() -> LabQuestion:
    trial = functools.partial(Trial.of, "steps, c")
    trials = [
        trial(tangle(5, 6), 5, 60, 2.5),  # no episode tries every arm, so forgetting shows
        trial(tangle(4, 5), 9, 3, 1.5),  # fewer pulls than arms
        trial(_steady(0.9, 0.1, 0.45), 1, 150, 0.7),  # with no noise, a wrong t is sure to show
        trial(_steady(-2, -0.6, 0, -3), 1, 150, 1.8),
        trial(_fading(150), 150, 150, 0.2),
        trial(_steady(1, 1, 0.5, 1, 1), 1, 400, 0.5),
        trial(_steady(2, 1, 2), 1, 20, 0.0),
        trial(_steady(3e6, 1e6, 2e6), 1, 20, 2e6),  # no large number will do for infinity
        trial(tangle(6, 7, ending=0, rewards=(-90, 120)), 5000, 1200, 60.0),
    ]
    return _UCBQuestion("env, steps, c, rng", trials, UCB, _MISTAKES, _HABITS)


def bandits_mean() -> FunctionQuestion:
    def draw(d: Draw) -> Case:
        return d.value(), d.n, d.value()

    hint = "Move q towards r by the share 1 / n of the gap between them."
    return FunctionQuestion(new_mean, WRONG_MEANS, hint, [(2.0, 4, 10.0), (-1.0, 3, 5.0)], draw)


def bandits_scores() -> FunctionQuestion:
    def by(score: Function, untried: float = math.inf) -> Function:
        def scores(q: Floats, n: Floats, t: int, c: float) -> list[float]:
            return [score(*arm, t, c) if arm[1] else untried for arm in zip(q, n, strict=True)]

        return scores

    def unguarded(q: Floats, n: Floats, t: int, c: float) -> Floats:
        return q + c * np.sqrt(np.log(t) / n)

    def draw(d: Draw) -> Case:
        n = d.rng.integers(0, 9, d.n).astype(float)
        return d.values(d.n) * (n > 0), n, int(n.sum()) + 1, d.pick(0.0, 0.5, 1.0, 2.0, 30.0)

    examples = [([0.5, 0.25], [2, 4], 7, 3.0), ([1, 0], [2, 0], 3, 0.5), ([0, 0], [0, 0], 1, 2.0)]
    mistakes = {message: by(score) for message, score in WRONG_SCORES.items()} | {
        _NO_OPENING: by(ucb_score, untried=0),
        "At t = 1 an untried arm's bonus is 0 / 0, or NaN. Set its score to np.inf.": unguarded,
        _HABITS["untried as once"]: lambda q, n, t, c: unguarded(q, np.maximum(n, 1), t, c),
        _HABITS["one more"]: lambda q, n, t, c: unguarded(q, n + 1, t, c),
        _HABITS["0 is untried"]: lambda q, n, t, c: np.where(q, unguarded(q, n, t, c), math.inf),
    }
    hint = "An arm with n = 0 scores np.inf. Any other scores its estimate plus its bonus."
    return _ScoresQuestion(by(ucb_score), mistakes, hint, examples, draw)


def bandits_choice() -> ChoiceQuestion:
    cases = [[1.0, 3.0, 2.0], [-2.0, -0.5, -0.51], [4.0, 1.0, 4.0, 4.0], [math.inf, 9.0, math.inf]]
    return ChoiceQuestion("scores, rng", [(case,) for case in cases], _shares, _TIE_HABITS)
