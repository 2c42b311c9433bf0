"""Questions for Chapter 19: learning the model."""

import rlnotes as rl
from rlnotes.core.types import Floats, Ints
from rlnotes.exercises import PLANTED, Case, Draw, FunctionQuestion, ValueQuestion


def run_or_sell() -> ValueQuestion:
    def run_value(survives: float, gamma: float = 0.9) -> float:
        rows = [("working", "run", "working", survives, 2)]
        rows += [("working", "run", "gone", 1 - survives, 2), ("working", "sell", "gone", 1, 6)]
        return rl.solve(rl.MDP.from_transitions(rows, gamma=gamma, terminal=["gone"])).q[0, 0]

    for_ever = {"q(run)": 2 / (1 - 0.9 * 0.7), "plan": "sell"}
    mistakes = {
        "That is the value of running for ever. After one run, the owner may sell.": for_ever,
        "Remember the discount.": {"q(run)": run_value(0.7, gamma=1), "plan": "run"},
    }
    hint = "Find the fitted model's optimal value first, and then look one step ahead."
    return ValueQuestion({"q(run)": run_value(0.7), "plan": "sell"}, mistakes, hint)


def model_samples_needed() -> ValueQuestion:
    def factor(horizon_power: int, accuracy_power: int) -> float:
        return ((1 - 0.9) / (1 - 0.99)) ** horizon_power * 2**accuracy_power

    mistakes = {
        "The error falls like 1/√n, so halving it takes four times the samples.": factor(4, 1),
        "The width D also grows with the horizon.": factor(2, 2),
    }
    hint = "See how the number of samples depends on 1 − γ and on Δ."
    return ValueQuestion(factor(4, 2), mistakes, hint)


def fitted_rows_bug() -> FunctionQuestion:
    def frequencies(counts: Ints, axis: int = 2) -> Floats:
        return counts / counts.sum(axis=axis, keepdims=True)

    def draw(d: Draw) -> Case:
        chances = d.distributions(d.n, min(d.width(), 7), d.n)
        return (d.rng.multinomial(d.rng.choice([1, 2, 5, 10, 1000], chances.shape[:2]), chances),)

    examples = [([[[9, 1], [2, 2]], [[3, 5], [1, 6]]],)]
    mistakes = {
        PLANTED: lambda counts: counts / counts.sum(axis=2),
        "Sum over the next states, which are the last axis.": lambda c: frequencies(c, axis=0),
    }
    hint = "Every row P[s, a] must sum to 1."
    return FunctionQuestion(frequencies, mistakes, hint, examples, draw)
