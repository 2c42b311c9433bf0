"""Questions for Chapter 11's page on proximal policy optimisation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlnotes.actors.surrogate import policy_change
from rlnotes.core.types import Bools, Floats
from rlnotes.envs import fork
from rlnotes.exercises.cases import Case, Cases, Draw
from rlnotes.exercises.questions import FunctionQuestion, Question, ValueQuestion


def fork_forecast() -> Question:
    def policy(enter: float, left: float) -> dict[str, dict[str, float]]:
        return {
            "gate": {"enter": enter, "stop": 1 - enter},
            "fork": {"left": left, "right": 1 - left},
        }

    change = policy_change(fork(), policy(0.1, 0.9), policy(0.5, 0.6))
    forecast, truth = change.surrogate, change.new_value
    return ValueQuestion(
        {"surrogate": forecast, "true": truth},
        {
            "The surrogate is the one that keeps the old visits.": {
                "surrogate": truth,
                "true": forecast,
            },
            "Those are the changes. Add the old policy's return to each.": {
                "surrogate": forecast - change.old_value,
                "true": truth - change.old_value,
            },
        },
        hint="Find the one-step gain in both states, and weight each by its visits.",
    )


def clip_leak() -> Question:
    common, rare, clip = 0.8, 0.2, 0.2
    left_over = 1 - (1 - clip) * common
    return ValueQuestion(
        left_over / rare,
        {
            "The second action is not in the batch, so nothing clips its ratio.": 1 + clip,
            "That is the first action's ratio.": 1 - clip,
            "That is its new probability. Divide by the old one.": left_over,
        },
        hint="Where does the first action's term go flat, and who gets the probability it lost?",
    )


def still_learning() -> Question:
    def right(ratio: Floats, advantage: Floats, clip: float) -> Bools:
        return np.where(advantage > 0, ratio < 1 + clip, ratio > 1 - clip)

    def both_sides(ratio: Floats, advantage: Floats, clip: float) -> Bools:
        return abs(ratio - 1) < clip

    def high_side(ratio: Floats, advantage: Floats, clip: float) -> Bools:
        return ratio < 1 + clip

    def draw(d: Draw) -> Case:
        clip, advantage = d.pick(0.05, 0.1, 0.2, 0.3, 0.5), d.values(d.n)
        past_the_corner = d.rng.choice([-0.04, -0.001, 0.001, 0.04, 0.4], d.n)
        ratio = 1 + d.rng.choice([-1, 1], d.n) * (clip + past_the_corner)
        return ratio.round(3), np.where(advantage == 0, 0.001, advantage), clip

    ratios, advantages = np.tile([0.5, 0.75, 1, 1.25, 1.5], 2), np.repeat([2.0, -0.5], 5)
    return FunctionQuestion(
        Cases("ratio, advantage, clip", [(ratios, advantages, c) for c in (0.2, 0.3)], draw),
        right,
        {
            "A ratio that has moved the wrong way is never clipped.": both_sides,
            "A negative advantage is clipped on the low side.": high_side,
            "Those are the steps that have stopped.": lambda *case: ~right(*case),
        },
        hint="Read the two panels of the figure of the clipped term.",
    )


def gae_boundary_bug() -> Question:
    def estimator(*, cancels: tuple[int, ...], cuts: tuple[int, ...]) -> Callable[..., Floats]:
        """``cancels`` and ``cuts`` pick endings: 0 for termination and 1 for truncation."""

        def estimate(rewards: Floats, v: Floats, v_next: Floats, *rest: Any) -> Floats:
            *endings, gamma, lam = rest
            advantages, later = np.zeros(len(rewards)), 0.0
            for t in reversed(range(len(rewards))):
                future = 0 if any(endings[i][t] for i in cancels) else v_next[t]
                carried = 0 if any(endings[i][t] for i in cuts) else later
                later = advantages[t] = rewards[t] + gamma * future - v[t] + gamma * lam * carried
            return advantages

        return estimate

    def draw(d: Draw) -> Case:
        v, terminated, truncated = d.values(d.n + 1), d.flags(d.n), d.flags(d.n)
        v_next = np.where(terminated | truncated, d.values(d.n), v[1:])
        ends = terminated, truncated
        return d.values(d.n), v[:-1], v_next, *ends, d.discount(episodic=True), d.fraction()

    rewards, v, v_next = np.array([[1.0, 1, 8, 2], [1, 2, 3, 4], [2, 6, 7, 5]])
    terminated, truncated = np.arange(4) == 2, np.arange(4) == 1
    return FunctionQuestion(
        Cases(
            "rewards, v, v_next, terminated, truncated, gamma, lam",
            [(rewards, v, v_next, terminated, truncated, 0.9, 0.5)],
            draw,
        ),
        estimator(cancels=(0,), cuts=(0, 1)),
        {
            "A time limit cuts the sum, but the last state keeps its value.": (
                estimator(cancels=(0, 1), cuts=(0, 1))
            ),
            "Termination must cut the sum too.": estimator(cancels=(0,), cuts=(1,)),
        },
        hint="Ask two questions of each step: is there a future, and is the next row part of it?",
        planted=estimator(cancels=(0,), cuts=(0,)),
    )


QUESTIONS = {
    "ppo-fork-forecast": fork_forecast,
    "ppo-clip-leak": clip_leak,
    "ppo-still-learning": still_learning,
    "gae-boundary-bug": gae_boundary_bug,
}
