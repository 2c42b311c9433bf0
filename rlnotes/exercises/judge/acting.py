"""Test a run's actions against the policy that they should follow.

Each test bets on a kind of action coming more or less often than the policy says. Under the
policy a bet's winnings are a martingale, so by Ville's inequality they ever reach K with a chance
of at most 1/K, however the policy changes as it learns. K is 10⁸ times the number of bets.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from rlnotes.core.types import Bools, Floats, Ints
from rlnotes.exercises.judge.recording import Step, counted
from rlnotes.exercises.judge.replay import Replay, shown

FALSE_ALARMS = 1e-8  # for one run. A check makes fewer than a hundred.
_STAKES = np.array([-4, -2, -1, -0.5, -0.25, 0.25, 0.5, 1, 2, 4])[:, None]
_NEAR = 1e-4
_SURE = 5  # standard deviations

# What an ε-greedy policy can get wrong. `epsilon_greedy` knows them.
EPSILON_GREEDY_HABITS = {
    "never explores": (
        "You never explore: every action was a greedy one. With probability epsilon the action "
        "must be drawn at random."
    ),
    "first tie": (
        "Ties always go to the first action, as they do with argmax. In a table of zeros that is "
        "every choice. Draw one of the best actions at random."
    ),
    "last tie": "Ties always go to the last action. Draw one of the best actions at random.",
    "always explores": "Your actions are all random. With probability 1 - epsilon, be greedy.",
    "swapped": "You explore with probability 1 - epsilon. The comparison is the wrong way round.",
    "spares the best": (
        "Your exploring leaves out the best action. It should draw from all the actions alike."
    ),
    "spares the last": (
        "Your exploring never picks the last action. rng.integers(n) draws from 0 to n - 1."
    ),
    "minimises": "Your greedy action is the one of least value. It should be the one of most.",
    "first tie, never explores": (
        "You always take the argmax, so you never explore, and ties go to the first action. With "
        "probability epsilon draw any action, and otherwise draw one of the best."
    ),
    "place among ties": (
        "Your greedy action is a position in the list of best actions, so without a tie it is "
        "always 0. Take the action that the list holds there."
    ),
}


def epsilon_greedy(values: Sequence[float], epsilon: float, habit: str = "") -> list[float] | None:
    """Each action's probability, or ``None`` if rounding could decide which are best."""
    n, top = len(values), min(values) if habit == "minimises" else max(values)
    best = [a for a in range(n) if abs(values[a] - top) <= _NEAR * max(1, abs(top))]
    if len(best) > 1 and any(values[a] for a in best):  # only untouched zeros are sure to tie
        return None
    if habit == "first tie, never explores":
        return [float(a == best[0]) for a in range(n)]
    places = list(range(len(best)))
    best = {"first tie": best[:1], "last tie": best[-1:], "place among ties": places}.get(
        habit, best
    )
    shares = {"never explores": 0, "always explores": 1, "swapped": 1 - epsilon}
    spared = {"spares the best": best, "spares the last": [n - 1]}.get(habit, [])
    epsilon, others = shares.get(habit, epsilon), [a for a in range(n) if a not in spared] or best
    return [
        epsilon * (a in others) / len(others) + (1 - epsilon) * (a in best) / len(best)
        for a in range(n)
    ]


class Choices(NamedTuple):
    """A row for each action that can be tested."""

    numbers: Ints  # of the steps, from 0
    steps: list[Step]
    actions: Ints
    chances: Floats
    scores: Floats

    @classmethod
    def of(cls, rows: Sequence[tuple[Any, ...]]) -> "Choices | None":
        """The choices in ``rows``, each of which has the five fields, if there are any."""
        if not rows:
            return None
        numbers, steps, *rest = zip(*rows, strict=True)
        return cls(np.array(numbers), list(steps), *map(np.array, rest))

    def chosen(self) -> Floats:
        """The probability of each action that was taken."""
        return self.chances[np.arange(len(self.actions)), self.actions]


def choices(replay: Replay, habit: str = "") -> Choices | None:
    """Feed a fresh ``replay`` its run, and note the policy at each step."""
    rows = []
    for number, step in enumerate(replay.run.steps):
        if (chances := replay.chances(step, habit)) is not None:
            scores = replay.scores(step)
            rows.append(
                (number, step, step.a, [*chances], [*(chances if scores is None else scores)])
            )
        replay.learn(step)
    return Choices.of(rows)


def departure(made: Choices | None) -> str:
    """How the actions depart from the policy, or "" if chance explains them."""
    if made is None:
        return ""
    for i in np.flatnonzero(made.chosen() == 0)[:1]:
        ranked = not np.array_equal(made.scores[i], made.chances[i])
        return (
            f"At step {made.numbers[i] + 1:,}, in state {shown(made.steps[i].s)}, "
            + f"the actions' values were {shown(made.scores[i])} and " * ranked
            + f"their probabilities should have been {shown(made.chances[i])}. "
            f"Your function took action {made.actions[i]}."
        )
    bets = [_bet(made, *kind) for kind in _kinds(made)]
    winnings, report = max(bets)
    n_bets = len(bets) * len(_STAKES) * len(made.actions)
    return report if winnings > math.log(n_bets / FALSE_ALARMS) else ""


def dwindles(made: Choices | None) -> bool:
    """Whether worse actions are too rare late in a run, and rarer than they were early in it."""
    if made is None:
        return False
    worse = made.scores < made.scores.max(axis=1, keepdims=True)
    taken, due = worse[np.arange(len(worse)), made.actions], (made.chances * worse).sum(axis=1)
    early, late = slice(len(due) // 5), slice(len(due) // 2, None)
    n, total = taken[early].sum(), taken[early].sum() + taken[late].sum()
    if not total or taken[late].sum() >= due[late].sum():
        return False
    # If the rate were constant, however wrong, the early count would be binomial.
    share = due[early].sum() / (due[early].sum() + due[late].sum())
    return bool(n - total * share > _SURE * (1 + math.sqrt(total * share * (1 - share))))


def _kinds(made: Choices) -> Iterator[tuple[str, Bools, str, Bools]]:
    """Kinds of step, and of action at them. None may depend on the action taken at that step."""
    n, n_actions = made.chances.shape
    every, each = np.ones(n, dtype=bool), np.eye(n_actions, dtype=bool)
    best = made.scores == made.scores.max(axis=1, keepdims=True)
    worst = made.scores == made.scores.min(axis=1, keepdims=True)
    tied, opening = best.sum(axis=1) > 1, np.array([step.t == 0 for step in made.steps])
    strayed = np.append(False, ~best[np.arange(n), made.actions][:-1])
    yield "", every, "a best action", best
    yield "", every, "a worst action", worst
    yield "", every, "the same action as before", each[np.append(0, made.actions[:-1])]
    yield " that began an episode", opening, "a best action", best
    yield " that followed a worse action", strayed, "a best action", best
    yield " with a tie", tied, "a best action", best
    yield " with a tie", tied, "the first of the best actions", each[best.argmax(axis=1)]
    yield " with a tie", tied, "the last of the best actions", each[::-1][best[:, ::-1].argmax(1)]
    for a in range(n_actions):
        yield "", every, f"action {a}", np.broadcast_to(each[a], best.shape)
        yield f" at which action {a} was not best", ~best[:, a], "it", each[np.full(n, a)]


def _bet(made: Choices, where: str, at: Bools, what: str, kind: Bools) -> tuple[float, str]:
    """The log of the most that any stake wins over any stretch of the steps, and that stretch."""
    p = np.minimum((made.chances * kind).sum(axis=1), 1) * at
    hit = kind[np.arange(len(p)), made.actions] & at
    gains = _STAKES * hit - np.log1p(p * np.expm1(_STAKES))
    wealth = np.pad(gains.cumsum(axis=1), [(0, 0), (1, 0)])
    won = wealth - np.minimum.accumulate(wealth, axis=1)
    stake, end = np.unravel_index(won.argmax(), won.shape)
    if not (n := int(at[(start := wealth[stake, : end + 1].argmin()) : end].sum())):
        return 0.0, ""
    took, should = hit[start:end].sum() / n, p[start:end].sum() / n
    return float(won[stake, end]), (
        f"Between steps {made.numbers[start] + 1:,} and {made.numbers[end - 1] + 1:,}, in "
        f"{counted(n, 'choice')}{where}, your function took {what} {took:.0%} of the time. "
        f"It should be about {should:.0%}."
    )
