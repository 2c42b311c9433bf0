"""Questions for Chapter 12: prioritized replay and distributions of returns."""

from collections.abc import Callable

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exact.categorical import categorical_projection
from rlnotes.exercises.cases import Case, Cases, Draw
from rlnotes.exercises.questions import FunctionQuestion, Question, ValueQuestion


def replay_resting_point() -> Question:
    def rest(power: float) -> float:
        return float(8 / (1 + (4 / 1) ** (1 / power)))

    omega, beta = 1.0, 0.5
    return ValueQuestion(
        rest(1 + omega * (1 - beta)),
        {
            "That is the mean, which needs the full correction.": rest(1),
            "That is the answer without any weights.": rest(1 + omega),
            "The update has a factor δ of its own, besides the priority.": rest(omega * (1 - beta)),
        },
        hint="Each error pulls with its size to the power 1 + ω(1 − β). Balance the pulls.",
        decimals=2,
    )


def categorical_target_by_hand() -> Question:
    atoms, p, reward, gamma = np.array([0.0, 2, 4]), np.array([0.5, 0.25, 0.25]), 1.5, 0.75
    return ValueQuestion(
        categorical_projection(reward + gamma * atoms, p, atoms),
        {
            "The discount shrinks the atoms before the reward is added.": (
                categorical_projection(gamma * (reward + atoms), p, atoms)
            ),
            "The discount is missing.": categorical_projection(reward + atoms, p, atoms),
            "That projects the mean, and loses the shape.": (
                categorical_projection([reward + gamma * atoms @ p], [1], atoms)
            ),
        },
        hint="The masses move to 1.5, 3 and 4.5. The nearer atom gets the larger share.",
    )


def projection_bug() -> Question:
    def leaky(values: Floats, probabilities: Floats, atoms: Floats) -> Floats:
        kept = probabilities * ~np.isin(values.clip(atoms[0], atoms[-1]), atoms)
        return categorical_projection(values, kept / kept.sum(), atoms) * kept.sum()

    def rescaled(values: Floats, probabilities: Floats, atoms: Floats) -> Floats:
        result = leaky(values, probabilities, atoms)
        return result / result.sum()

    def draw(d: Draw) -> Case:
        # These gaps are exact in binary, so that a value on an atom is exactly on it.
        gap, count = d.pick(0.25, 0.5, 1.0, 2.0, 8.0), d.width() + 1
        atoms = d.pick(-10, -0.5, 0, 3) + gap * np.arange(count)
        values = atoms[0] + gap * d.rng.integers(-8, 8 * count, d.n) / 8
        values = np.where(d.flags(d.n), d.rng.choice(atoms, d.n), values)
        return values, d.distributions(d.n), atoms

    examples = [
        (np.array([1, 1.5, 2]), np.array([0.2, 0.3, 0.5]), np.array([0.0, 1, 2])),
        (np.array([-5, 0.5, 2, 9]), np.array([0.1, 0.2, 0.3, 0.4]), np.array([-2.0, 0, 2, 4])),
    ]
    return FunctionQuestion(
        Cases("values, probabilities, atoms", examples, draw),
        categorical_projection,
        {
            "Rescaling hides the loss, but the mass is then in the wrong place.": rescaled,
        },
        hint="The two shares of each value must add up to 1, also at the ends.",
        planted=leaky,
    )


def worst_share_mean() -> Question:
    def right(values: Floats, probabilities: Floats, share: float) -> float:
        counted = np.diff(np.minimum(np.cumsum(probabilities), share), prepend=0)
        return float(counted @ values / share)

    def boundary(probabilities: Floats, share: float) -> int:
        return int(np.searchsorted(np.cumsum(probabilities), share))

    def whole_atoms(values: Floats, probabilities: Floats, share: float) -> float:
        n = boundary(probabilities, share) + 1
        return float(np.average(values[:n], weights=probabilities[:n]))

    def draw(d: Draw) -> Case:
        values = np.unique(d.values(d.n))
        return values, d.distributions(len(values)), d.pick(0.001, 0.05, 0.25, 0.5, 0.7, 1.0)

    mistakes: dict[str, Callable[..., float]] = {
        "Only part of the last atom belongs to the worst share.": whole_atoms,
        "That is the quantile. Average what lies below it.": (
            lambda values, p, share: values[boundary(p, share)]
        ),
        "Divide by the share.": lambda values, p, share: share * right(values, p, share),
    }
    values, p = np.array([-4.0, 0, 2, 10]), np.array([0.125, 0.25, 0.5, 0.125])
    examples = [(values, p, share) for share in (0.25, 0.1, 0.5, 1.0)]
    examples.append((np.array([-100.0, 1]), np.array([1, 63]) / 64, 0.05))
    return FunctionQuestion(
        Cases("values, probabilities, share", examples, draw),
        right,
        mistakes,
        hint="Take mass from the left until you have the share, and find its mean.",
    )


QUESTIONS = {
    "replay-resting-point": replay_resting_point,
    "categorical-target-by-hand": categorical_target_by_hand,
    "projection-bug": projection_bug,
    "worst-share-mean": worst_share_mean,
}
