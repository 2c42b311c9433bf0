"""A softmax policy that is linear in its features, and the ways in which it goes wrong."""

from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises.judge.recording import Run, Step, Trial
from rlnotes.exercises.judge.replay import Replay, Slips, shown
from rlnotes.problems.mdp import MDP

# Steps feed back through θ, so rounding in single precision grows more than it does in a table.
TOLERANCE = 2e-4

# `score` makes these.
SCORE_SLIPS = {
    "own features": (
        "Your score is phi[a] alone. Subtract the policy's mean of the rows, pi @ phi, since the "
        "other actions must become less likely."
    ),
    "plain mean": "Your score subtracts the plain mean of the rows. Weight them by the policy.",
    "own row": (
        "Your score is (1 - pi[a]) * phi[a], which leaves out the other actions' features. "
        "Subtract the policy's mean of all the rows, pi @ phi."
    ),
    "of the probability": (
        "Your score is multiplied by pi[a], which makes it the gradient of the probability. "
        "It should be that of its logarithm."
    ),
    "over the probability": "Your score is divided by pi[a]. phi[a] - pi @ phi has that built in.",
    "adds the mean": "Your score adds the policy's mean of the rows. It should subtract it.",
    "preferences": "Your score weights the rows by the preferences. Use the probabilities.",
    "likeliest": "You take the score of the likeliest action. Use the action that was taken.",
}
# `SoftmaxReplay.actor_term` makes these too.
ACTOR_SLIPS = SCORE_SLIPS | {
    "no weight": (
        "The factor gamma**t is missing, or it stays at 1 because t never grows. Step t of an "
        "episode counts for that much less."
    ),
    "weight ahead": (
        "Every term has one factor of gamma too many. An episode's first step has t = 0, and its "
        "own reward is not discounted."
    ),
    "weight behind": "Every term has one factor of gamma too few. The first step has t = 0.",
    "constant weight": "You weight every step by gamma. Step t has the weight gamma**t.",
    "weight runs on": "Your gamma**t runs on from one episode to the next. Each begins at t = 0.",
    "weight by episode": "The t of your gamma**t counts episodes. It should count their steps.",
    "downhill": (
        "You move theta downhill. Add the update, since the return is to rise, and see that the "
        "score is phi[a] minus the mean."
    ),
    "no step size": "The step size alpha is missing from the update of theta.",
    "next features": (
        "You take the score in s_next. It belongs to the state in which the action was chosen."
    ),
}
# `SoftmaxReplay` makes these as well, which are not worth seeking in pairs.
RARER_SLIPS = {
    "weight as product": "You weight step t by gamma * t. It should be the power, gamma**t.",
    "step size twice": "You multiply the update of theta by alpha twice.",
    "reset unused": (
        "You begin each episode with the state left over from before the reset. Keep the state "
        "that it gives: s, _ = env.reset()."
    ),
}
_TOO_RANDOM = (
    "Your actions are more random than the policy's, as with an ε-greedy rule or a temperature. "
    "The softmax explores by itself, so draw every action from it as it is."
)
_SHARPNESS = {"uniform": 0, "negated": -1, "hot": 0.5, "cold": 2}
# `SoftmaxReplay.chances` knows these.
SOFTMAX_HABITS = {
    "argmax": (
        "You always take the likeliest action. Draw it with the policy's probabilities, or the "
        "update is not the gradient: rng.choice(len(pi), p=pi)."
    ),
    "uniform": (
        "Your actions are all equally likely, whatever theta has learned. Draw them with the "
        "probabilities for the present theta: rng.choice(len(pi), p=pi)."
    ),
    "negated": "You favour the actions of least preference. The softmax is of +phi @ theta.",
    "first state": "You choose every action by the features of the episode's first state.",
    "explores": _TOO_RANDOM,
    "hot": _TOO_RANDOM,
    "cold": "You take the likelier actions more often than the policy says. Draw from it as it is.",
}


def softmax(preferences: Floats) -> Floats:
    weights = np.exp(preferences - preferences.max())
    return weights / weights.sum()


def score(theta: Floats, phi: Floats, a: int, slips: Slips = frozenset()) -> Floats:
    """The gradient of ln π(a) in θ, where ``phi`` has a row for each action."""
    pi = softmax(preferences := phi @ theta)
    if slips.isdisjoint(SCORE_SLIPS):
        return phi[a] - pi @ phi
    weights = {
        "own features": 0 * pi,
        "plain mean": np.full(len(pi), 1 / len(pi)),
        "own row": pi * (np.arange(len(pi)) == a),
        "adds the mean": -pi,
        "preferences": preferences,
    }
    mean = next((weights[slip] for slip in weights if slip in slips), pi) @ phi
    power = ("of the probability" in slips) - ("over the probability" in slips)
    return (phi[pi.argmax() if "likeliest" in slips else a] - mean) * pi[a] ** power


def rounded(value: Any) -> str:
    """A number or an array for an account, in which a sum that cancels shows as 0."""
    return shown(np.round(value, 12))


def dense_features(n_states: int, *shape: int) -> Callable[[int], Floats]:
    """A function from a state to an array of quarters, of either sign and none of them 0."""
    quarters = np.array([-5, -4, -3, -2, -1, 1, 2, 3, 4, 5]) / 4
    table = np.random.default_rng([n_states, *shape]).choice(quarters, (n_states, *shape))
    return lambda s: table[s].copy()


def decisive(length: int, sharing: int, **settings: Any) -> Trial:
    """A chain of states in which one update makes an action certain, so that no other may follow.

    Each ``sharing`` states in a row have one feature. An unguarded exponential overflows here.
    """
    rows = [(s, a, s + 1, 1, 1000) for s in range(length) for a in (0, 1)]
    chain = MDP.from_transitions(rows, gamma=1, start=0, terminal=[length])

    def features(s: int) -> Floats:
        return np.outer([1.0, -1.0], np.arange(length // sharing) == s // sharing)

    return Trial(chain, length + 1, {"features": features, "alpha": 1.0, "gamma": 1.0} | settings)


class SoftmaxReplay(Replay):
    """An algorithm with the arguments ``features`` and ``alpha``, whose θ starts at 0."""

    def __init__(self, run: Run, slips: Slips) -> None:
        super().__init__(run, slips)
        self.features, self.alpha = run.arguments["features"], run.arguments["alpha"]
        self.theta = np.zeros(self.features(0).shape[1])
        self.steps_before, self.episodes_before = 0, 0  # the present episode
        self._left_over = 0

    @classmethod
    def ways(cls, run: Run, slips: Slips) -> Iterator[Self]:
        # The starter's own reset may have left any state.
        for s in range(run.trial.problem.n_states if "reset unused" in slips else 1):
            replay = cls(run, slips)
            replay._left_over = s
            yield replay

    def state(self, step: Step) -> Any:
        stale = step.t == 0 and "reset unused" in self.slips
        return self._left_over if stale else super().state(step)

    def actor_term(self, step: Step, t: int, theta: Floats) -> Floats:
        """α γᵗ ψ, which is what each unit of return or of TD error adds to θ."""
        slips = self.slips
        t = self.episodes_before if "weight by episode" in slips else t
        t = 0 if "no weight" in slips else 1 if "constant weight" in slips else t
        t += ("weight ahead" in slips) - ("weight behind" in slips and self.gamma > 0)
        t += self.steps_before * ("weight runs on" in slips)
        size = self.alpha ** (1 - ("no step size" in slips) + ("step size twice" in slips))
        size *= self.gamma * t if "weight as product" in slips else self.gamma**t
        phi = self.features(step.s_next if "next features" in slips else self.state(step))
        return (-size if "downhill" in slips else size) * score(theta, phi, step.a, slips)

    def end_episode(self, last: Step) -> None:
        self.steps_before += last.t + 1
        self.episodes_before += 1
        self._left_over = last.s_next

    def acting_theta(self, habit: str) -> Floats:
        """The parameters by which the next action is drawn."""
        return self.theta

    def chances(self, step: Step, habit: str) -> list[float] | None:
        phi = self.features(step.s_first if habit == "first state" else step.s)
        pi = softmax(_SHARPNESS.get(habit, 1) * phi @ self.acting_theta(habit))
        if habit == "argmax":
            best = pi > 0.999 * pi.max()
            return (1.0 * best).tolist() if best.sum() == 1 else None
        return (0.88 * pi + 0.12 / len(pi) if habit == "explores" else pi).tolist()
