"""The bandit lab, which ends in UCB."""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises import Case, Draw, Function, FunctionQuestion
from rlnotes.exercises.judge.choices import ChoiceQuestion
from rlnotes.exercises.judge.question import LabQuestion
from rlnotes.exercises.judge.recording import Run, Step, Trial
from rlnotes.exercises.judge.replay import Replay, Slips, shown
from rlnotes.exercises.judge.worlds import tangle
from rlnotes.exercises.questions import Verdict
from rlnotes.exercises.supervision import Stopped
from rlnotes.problems.mdp import MDP

_NEAR = 3e-5  # scores this close may be ranked by rounding, or tied by np.isclose

# Wrong ways to take the nth reward r into an average q.
_WRONG_MEANS: dict[str, Callable[[float, float, float], float]] = {
    "You divide by one more than the count. The nth reward has the step size 1 / n.": (
        lambda q, n, r: q + (r - q) / (n + 1)
    ),
    "You divide by the count from before this reward. The nth reward has the step size 1 / n.": (
        lambda q, n, r: q + (r - q) / max(n - 1, 1)
    ),
    "The - q is missing. Move the estimate by the gap r - q, divided by the count.": (
        lambda q, n, r: q + r / n
    ),
    "The error has the wrong sign. It is the reward minus the estimate.": (
        lambda q, n, r: q - (r - q) / n
    ),
    "You replace the estimate by its change. Add the change to the old estimate.": (
        lambda q, n, r: (r - q) / n
    ),
    "The estimate is only the latest reward. Move it the share 1 / n of the way there.": (
        lambda q, n, r: r
    ),
    "That is the sum of the rewards. It should be their average.": lambda q, n, r: q + r,
    "You go half way to each reward, so old ones fade. The nth has the step size 1 / n.": (
        lambda q, n, r: (q + r) / 2
    ),
    "Your step size is a constant 0.1, so old rewards fade. An average needs 1 / n.": (
        lambda q, n, r: q + 0.1 * (r - q)
    ),
    "You divide q + r by the count, but q is an average already, and not a sum.": (
        lambda q, n, r: (q + r) / n
    ),
    "Only the estimate is divided by the count. Put brackets round r - q.": (
        lambda q, n, r: q + r - q / n
    ),
}
_MISTAKES = {message: message for message in _WRONG_MEANS} | {
    "all pulls": "You divide by t, which counts all the pulls. Divide by this arm's own count.",
    "counts from 1": "Your counts start at 1. No arm has been pulled yet, so they start at 0.",
    "never counts": "Your counts stay at 1 once an arm is tried. Add 1 at every pull.",
    "counts all": "You add 1 to every arm's count. Only the arm that was pulled gets it.",
    "skips the last": "You ignore a pull that ends an episode. Learn from it first, then reset.",
    "forgets": "You start afresh with each episode. Keep q and n for the whole run.",
    "swapped": "You return the counts first. Return the estimates and then the counts: q, n.",
    "scores": "You return the scores. Return the plain averages, with no bonus.",
}


def _score(q: float, n: float, t: float, c: float) -> float:
    return q + c * math.sqrt(math.log(t) / n)


# Wrong scores for an arm that has been tried.
_WRONG_SCORES: dict[str, Callable[[float, float, float, float], float]] = {
    "The bonus has no effect, so you are greedy. Add to each estimate its own arm's bonus.": (
        lambda q, n, t, c: q
    ),
    "The estimate is missing from the score, which is q plus the bonus.": (
        lambda q, n, t, c: _score(0, n, t, c)
    ),
    "You subtract the bonus. An optimist adds it.": lambda q, n, t, c: _score(q, n, t, -c),
    "Your t is one too small. The coming pull counts, so the first pull has t = 1.": (
        lambda q, n, t, c: _score(q, n, max(t - 1, 1), c)
    ),
    "Your t is one too large. The first pull has t = 1, and the logarithm is of t itself.": (
        lambda q, n, t, c: _score(q, n, t + 1, c)
    ),
    "Your bonus divides by n + 1. It should divide by n, the arm's pulls so far.": (
        lambda q, n, t, c: _score(q, n + 1, t, c)
    ),
    "The factor c is missing from the bonus.": lambda q, n, t, c: _score(q, n, t, 1),
    "Your bonus always has the factor √2. Use c.": lambda q, n, t, c: _score(q, n, t, 2**0.5),
    "The factor c stands outside the square root.": lambda q, n, t, c: _score(q, n, t, c**0.5),
    "There is no 2 under the square root: c takes its place.": (
        lambda q, n, t, c: _score(q, n / 2, t, c)
    ),
    "The factor c multiplies only the bonus, and not the estimate.": (
        lambda q, n, t, c: c * _score(q, n, t, 1)
    ),
    "Your logarithm is to base 10. Use the natural one, np.log.": (
        lambda q, n, t, c: _score(q, n * math.log(10), t, c)
    ),
    "Your logarithm is to base 2. Use the natural one, np.log.": (
        lambda q, n, t, c: _score(q, n * math.log(2), t, c)
    ),
    "The logarithm is missing from the bonus.": lambda q, n, t, c: q + c * math.sqrt(t / n),
    "The square root is missing from the bonus.": lambda q, n, t, c: q + c * math.log(t) / n,
    "The count belongs under the square root too.": lambda q, n, t, c: _score(q, n * n, t, c),
    "You take the logarithm of t / n. Take that of t, and then divide by n.": (
        lambda q, n, t, c: _score(q, 1, t / n, c)
    ),
    "You take the logarithm of the arm's own count. It should be of t, which counts all pulls.": (
        lambda q, n, t, c: _score(q, n, n, c)
    ),
    "Your bonus grows with the count. Divide by n, so that it shrinks.": (
        lambda q, n, t, c: _score(q, 1 / n, t, c)
    ),
}
_TIE_HABITS = {
    "first tie": "Ties always go to the first arm, as they do with argmax. Draw one at random.",
    "last tie": "Ties always go to the last arm. Draw one of the best at random.",
    "minimises": "You choose the arm with the lowest score. It should be the highest.",
    "any arm": "You choose among all the arms at random. Draw only from those that score highest.",
}
_NO_OPENING = "An arm that has never been pulled must score infinity, so that it is tried first."
_ZERO_COUNT = (
    "Do you divide by a count of 0? Add 1 to n[a] before you update q[a], and give an untried "
    "arm the score np.inf in place of the formula."
)
_HABITS = (
    _TIE_HABITS
    | {message: message for message in _WRONG_SCORES}
    | {
        "horizon": "You take the logarithm of steps. It should be of t, the number of this pull.",
        "t restarts": "Your t starts again with each episode. It counts the whole run's pulls.",
        "t counts episodes": "Your t counts episodes. It should count pulls.",
        "untried is 0": _NO_OPENING,
        "untried as once": f"You treat a count of 0 as 1. {_NO_OPENING}",
        "one more": f"You add 1 to the counts in the bonus. Divide by n itself. {_NO_OPENING}",
    }
)


def _shares(scores: Sequence[float], habit: str) -> list[float]:
    """Each arm's chance of being chosen."""
    top = min(scores) if habit == "minimises" else max(scores)
    best = [a for a, score in enumerate(scores) if score == top or habit == "any arm"]
    best = {"first tie": best[:1], "last tie": best[-1:]}.get(habit, best)
    return [(a in best) / len(best) for a in range(len(scores))]


class UCB(Replay):
    """The averages and the counts, and the arms that they make best."""

    def __init__(self, run: Run, slips: Slips) -> None:
        super().__init__(run, slips)
        self.c, self.t, self.episode = run.arguments["c"], 1, 1
        self._mean = next((_WRONG_MEANS[s] for s in sorted(slips) if s in _WRONG_MEANS), _mean)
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
            self.q[a] = self._mean(self.q[a], self.t if "all pulls" in slips else self.n[a], step.r)
        self._paid[a].append(step.r)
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
        score = _WRONG_SCORES.get(habit, _score)
        once = _score(0, 1, t, self.c)
        untried = {"untried is 0": 0, "untried as once": once, "one more": once}.get(
            habit, math.inf
        )
        return [
            score(q, n + (habit == "one more"), t, self.c) if n else untried
            for q, n in zip(self.q, self.n, strict=True)
        ]


def _mean(q: float, n: float, r: float) -> float:
    return q + (r - q) / n


class _UCBQuestion(LabQuestion):
    """A NaN stops the run before it can be replayed, but here it has only two likely causes."""

    def judge(self, answer: Function) -> Verdict:
        try:
            return super().judge(answer)
        except Stopped as stopped:
            if "holds a NaN" not in str(stopped):
                raise
            raise Stopped(f"{stopped}\n{_ZERO_COUNT}") from None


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
        trial(tangle(5, 4), 5, 60, 2.5),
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
    return FunctionQuestion(_mean, _WRONG_MEANS, hint, [(2.0, 4, 10.0), (-1.0, 3, 5.0)], draw)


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
    mistakes = {message: by(score) for message, score in _WRONG_SCORES.items()} | {
        _NO_OPENING: by(_score, untried=0),
        "At t = 1 an untried arm's bonus is 0 / 0, or NaN. Set its score to np.inf.": unguarded,
        _HABITS["untried as once"]: lambda q, n, t, c: unguarded(q, np.maximum(n, 1), t, c),
        _HABITS["one more"]: lambda q, n, t, c: unguarded(q, n + 1, t, c),
    }
    hint = "An arm with n = 0 scores np.inf. Any other scores its estimate plus its bonus."
    return FunctionQuestion(by(_score), mistakes, hint, examples, draw)


def bandits_choice() -> ChoiceQuestion:
    cases = [[1.0, 3.0, 2.0], [-2.0, -0.5, -0.51], [4.0, 1.0, 4.0, 4.0], [math.inf, 9.0, math.inf]]
    return ChoiceQuestion("scores, rng", [(case,) for case in cases], _shares, _TIE_HABITS)
