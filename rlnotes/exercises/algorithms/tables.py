"""Models in the layout of Gymnasium's ``P[s][a]``, and the look-ahead on them, right or wrong."""

from collections.abc import Sequence

import numpy as np

from rlnotes.core.types import Rng
from rlnotes.exercises.cases import Draw
from rlnotes.exercises.failures import indented
from rlnotes.exercises.judge.planning import NO_SLIPS
from rlnotes.exercises.judge.replay import BOOTSTRAP_SLIPS, Slips, shown
from rlnotes.problems.toy_text import Outcome, ToyTextTable

Values = Sequence[float]

# What one outcome's r + γV(s') can get wrong. `target` knows them.
TARGET_SLIPS = {
    "past the end": (
        "You look past the end. Nothing follows an outcome that terminated, whatever its next "
        "state is worth, so it counts for its reward alone."
    ),
    "flag inverted": (
        "You add the next state's value only when the outcome terminated. Add it only when the "
        "outcome did not."
    ),
    "no last reward": "An outcome that terminates still pays its reward, and you leave that out.",
    "no discount": BOOTSTRAP_SLIPS["no discount"],
    "discounted reward": "You discount the reward too. Only the next state's value is discounted.",
    "no reward": "You leave out the reward. An outcome is worth r + gamma * v[s_next].",
    "no future": (
        "Your result has only the first reward in it. The next state's value must be added, from "
        "a table that is brought up to date."
    ),
    "same state": "You use the value of the state that you are in. It should be v[s_next].",
}

# What a state's maximum can get wrong. `best` knows them.
MAXIMUM_SLIPS = {
    "minimum": "You give a state the value of its worst action. It needs that of the best.",
    "mean action": "You give a state the mean of its actions' values. It needs the largest.",
    "sum of actions": "You add up the values of a state's actions. It needs the largest.",
    "argmax": "You put the best action's index into v. That needs max, and not argmax.",
    "floor of zero": (
        "None of your values is ever below 0. Does the search for the best action start from 0, "
        "or from the old value? Every action may be worth less than that."
    ),
    "never falls": (
        "Your values can rise but never fall, because the old v[s] is among the candidates for "
        "the maximum. Only its actions' values are."
    ),
    "last action": "You give a state the value of its last action. It needs that of the best.",
    "whole numbers": (
        "Your values are cut to whole numbers, as they are in an array of integers. Make the "
        "table with np.zeros(n), which holds floats."
    ),
}

LOOK_AHEAD_SLIPS = TARGET_SLIPS | {
    "no chances": "You add up the outcomes as they are. Multiply each by its probability.",
    "equal chances": "You take the plain mean of the outcomes. Weight each by its probability.",
    "divided": (
        "You divide by the number of outcomes. The probabilities already make the sum a mean."
    ),
    "reward unweighted": (
        "The probability multiplies only the next state's value. It must multiply the reward too."
    ),
    "future unweighted": (
        "The probability multiplies only the reward. It must multiply the next state's value too, "
        "so put brackets round the sum."
    ),
    "last outcome": "Only an action's last outcome counts. Add to the total with +=, and not =.",
    "first outcome": "Only an action's first outcome counts. Is there a return inside the loop?",
    "best outcome": "You take an action's best outcome. Chance picks that, so add them all up.",
    "stops at an end": (
        "You stop adding at the first outcome that terminates. The later outcomes in the list "
        "are other ways that the same step can go, and they count too."
    ),
    "repeats lost": (
        "When two outcomes have the same next state, you keep only the later one. Both count, so "
        "add with +=."
    ),
}

# What a matrix of the chances of going on can get wrong. `overwritten` knows them.
MATRIX_SLIPS = {
    "chance overwritten": (
        "When two outcomes have the same next state, your matrix keeps only the later one's "
        "probability. Both count, so add with +=."
    ),
    "chance erased": (
        "Each outcome overwrites the matrix's entry for its next state, with 0 if it terminates. "
        "Several may have the same next state, so add with +=."
    ),
}


def target(s: int, outcome: Outcome, v: Values, gamma: float, slips: Slips) -> tuple[float, float]:
    """An outcome's reward, and the discounted value of what follows it."""
    _, s_next, r, terminated = outcome
    gamma = 1 if "no discount" in slips else gamma
    if "no reward" in slips or (terminated and "no last reward" in slips):
        r = 0
    ends = terminated != ("flag inverted" in slips) and "past the end" not in slips
    future = 0 if ends or "no future" in slips else v[s if "same state" in slips else s_next]
    return gamma * r if "discounted reward" in slips else r, gamma * future


def overwritten(outcomes: list[Outcome], slips: Slips) -> list[Outcome]:
    """The outcomes, with nothing to follow those whose entry in a matrix a later one replaces."""
    if not slips & MATRIX_SLIPS.keys():
        return outcomes
    last = {o[1]: i for i, o in enumerate(outcomes) if not o[3] or "chance erased" in slips}
    return [(*o[:3], o[3] or last[o[1]] != i) for i, o in enumerate(outcomes)]


def look_ahead(
    outcomes: list[Outcome], v: Values, gamma: float, slips: Slips = NO_SLIPS, s: int = 0
) -> float:
    """The value of an action that has these ``outcomes`` in the state ``s``."""
    if "repeats lost" in slips:
        outcomes = list({outcome[1]: outcome for outcome in outcomes}.values())
    terms = []
    for outcome in overwritten(outcomes, slips):
        r, future = target(s, outcome, v, gamma, slips)
        p = 1 / len(outcomes) if "equal chances" in slips else outcome[0]
        p = 1 if "no chances" in slips else p / len(outcomes) if "divided" in slips else p
        r *= 1 if "reward unweighted" in slips else p
        terms.append(r + future * (1 if "future unweighted" in slips else p))
        if "first outcome" in slips or (outcome[3] and "stops at an end" in slips):
            break
    if "best outcome" in slips:
        return max(terms)
    return terms[-1] if "last outcome" in slips else sum(terms)


def look_aheads(
    P: ToyTextTable, s: int, v: Values, gamma: float, slips: Slips = NO_SLIPS
) -> list[float]:
    """The value of each action in the state ``s``."""
    return [look_ahead(outcomes, v, gamma, slips, s) for outcomes in P[s].values()]


def best(values: list[float], old: float, slips: Slips) -> float:
    """A state's value, from those of its actions, in place of its ``old`` one."""
    value = min(values) if "minimum" in slips else max(values)
    if "mean action" in slips or "sum of actions" in slips:
        value = sum(values) / (len(values) if "mean action" in slips else 1)
    if "argmax" in slips:
        value = int(np.argmax(values))
    value = values[-1] if "last action" in slips else value
    value = max(value, old) if "never falls" in slips else value
    value = max(value, 0) if "floor of zero" in slips else value
    return float(np.trunc(value)) if "whole numbers" in slips else value


def worked(P: ToyTextTable, s: int, a: int, v: Values, gamma: float) -> str:
    """An action's outcomes and the arithmetic of its look-ahead, on two indented lines."""
    terms = [
        f"{shown(p)} × {shown(r)}"
        if terminated
        else f"{shown(p)} × ({shown(r)} + {shown(gamma)} × {shown(v[s_next])})"
        for p, s_next, r, terminated in P[s][a]
    ]
    total = f"{' + '.join(terms)} = {shown(look_ahead(P[s][a], v, gamma))}"
    return f"{indented(f'P[{s}][{a}] = {P[s][a]}')}\n{indented(total)}"


def copied(P: ToyTextTable) -> ToyTextTable:
    """A table that the reader's function may spoil."""
    return {s: {a: list(outcomes) for a, outcomes in row.items()} for s, row in P.items()}


def thicket(
    n_states: int,
    n_actions: int,
    *,
    ending: float = 0.2,
    rewards: tuple[int, int] = (-3, 3),
    seed: int = 0,
) -> ToyTextTable:
    """A random model. Its lists differ in length, repeat next states, and end in states of value.

    The share ``ending`` of the outcomes terminate. The ``rewards`` are tenths within those bounds.
    """
    rng = np.random.default_rng([seed, n_states, n_actions])
    tenths = np.arange(10 * rewards[0], 10 * rewards[1] + 1) / 10
    return _table(rng, n_states, n_actions, tenths, ending)


def drawn_table(d: Draw) -> ToyTextTable:
    """A model for one case of a lab's step."""
    return _table(d.rng, d.n, min(d.width(), 4), d.values(20), 0.25)


def _table(
    rng: Rng, n_states: int, n_actions: int, rewards: Sequence[float] | np.ndarray, ending: float
) -> ToyTextTable:
    def outcomes() -> list[Outcome]:
        cuts = np.sort(rng.integers(1, 16, rng.integers(1, 4)))  # equal cuts give a chance of 0
        return [
            (p, int(rng.integers(n_states)), float(rng.choice(rewards)), rng.random() < ending)
            for p in (np.diff([0, *cuts, 16]) / 16).tolist()
        ]

    return {s: {a: outcomes() for a in range(n_actions)} for s in range(n_states)}
