"""How SARSA acts, with a table or with features, and the ways in which that goes wrong.

Every action but an episode's first is drawn a step early, before that step's update.
"""

from collections.abc import Sequence
from typing import NamedTuple

from rlnotes.exercises.judge import acting
from rlnotes.exercises.judge.recording import Step

AT_THE_LIMIT = "Draw a_next there as at any other step, although it will never be taken."

HABITS = acting.EPSILON_GREEDY_HABITS | {
    "stuck action": (
        "Your action never moves on, so a whole episode repeats its first one. "
        "End each step with a = a_next."
    ),
    "old state": (
        "You choose a_next by the values in the state that you left. It is taken in s_next, so "
        "use the values there."
    ),
    "greedy next": (
        "Only the first action of an episode ever explores. a_next must be ε-greedy as well."
    ),
    "greedy first": "The first action of an episode never explores. It must be ε-greedy as well.",
    "fixed first": "Every episode begins with action 0. Its first action must be ε-greedy as well.",
    "carried over": (
        "An episode begins with the action left over from the one before. "
        "Choose a new one after each env.reset()."
    ),
    "random first": "The first action of an episode is random. It must be ε-greedy as well.",
}


class LastStep(NamedTuple):
    """A step's action, and the actions' values in its two states before its update."""

    a: int
    behind: Sequence[float]
    ahead: Sequence[float]

    def chances(
        self, step: Step, scores: Sequence[float], epsilon: float, habit: str
    ) -> list[float] | None:
        """The probabilities of the following step's action, which should go by ``scores``."""
        if habit == ("stuck action" if step.t else "fixed first"):
            return [float(a == (self.a if step.t else 0)) for a in range(len(scores))]
        if habit == ("old state" if step.t else "carried over"):
            scores = self.behind if step.t else self.ahead
        if habit == ("greedy next" if step.t else "greedy first"):
            epsilon = 0
        if habit == "random first" and not step.t:
            epsilon = 1
        return acting.epsilon_greedy(scores, epsilon, habit)
