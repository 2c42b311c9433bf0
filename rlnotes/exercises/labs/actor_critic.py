"""The actor-critic lab."""

import dataclasses
from typing import Any

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises import Case, Draw, Function, FunctionQuestion
from rlnotes.exercises.algorithms import linear_softmax
from rlnotes.exercises.algorithms.linear_softmax import (
    ACTOR_SLIPS,
    SoftmaxReplay,
    dense_features,
    rounded,
    score,
)
from rlnotes.exercises.judge.question import LabQuestion
from rlnotes.exercises.judge.recording import Run, Step, Trial
from rlnotes.exercises.judge.replay import BOOTSTRAP_SLIPS, ENDING_SLIPS, Slips
from rlnotes.exercises.judge.worlds import tangle

# `_td_error` makes these.
_ERROR_SLIPS = {
    "undiscounted value": "Your TD error does not discount the next state's value by gamma.",
    "no subtraction": "Your TD error is only the target. Subtract the value of the state you left.",
    "wrong sign": "Your TD error has the wrong sign. It is the target minus the present value.",
    "discounted reward": "You discount the reward too. Only the next state's value is discounted.",
    "discounted gap": "You discount both values. Only the next state's is discounted.",
    "same state": "Your target uses the value of the state that you left. It needs that of s_next.",
    "values swapped": "Your TD error has the two states the wrong way round.",
    "bare reward": (
        "When a step terminates, your TD error is the reward alone. That is the target: the value "
        "of the state that you left is still subtracted."
    ),
    "lost reward": "When a step terminates, your target is 0. It should be that step's reward.",
}
_MISTAKES = (
    BOOTSTRAP_SLIPS
    | _ERROR_SLIPS
    | ACTOR_SLIPS
    | {
        "fresh error": (
            "You work out the TD error again after the critic has moved. Work it out once, before "
            "either update, and use it for both."
        ),
        "actor by target": "Your actor is moved by the target. It should use the TD error.",
        "actor by reward": "Your actor is moved by the reward. It should use the TD error.",
        "actor by value": "Your actor is moved by the state's value. Use the TD error.",
        "actor by nothing": "The TD error is missing from the actor's update.",
        "actor assigns": "You overwrite theta with its change. Add the change to it.",
        "idle actor": "Your theta never changes. Is the result of the actor's update stored?",
        "sizes swapped": "The step sizes are swapped: alpha is the actor's, alpha_w the critic's.",
        "actor's size": "Your critic uses alpha. Its own step size is alpha_w.",
        "critic's size": "Your actor uses alpha_w. Its own step size is alpha.",
        "weighted critic": "Your critic's update has the factor gamma**t. Only the actor's has it.",
        "critic downhill": "Your critic moves away from its target. Add its update to w.",
        "critic at next": (
            "Your critic's update uses the features of s_next. It is the value of the state that "
            "you left which should move."
        ),
        "critic at both": (
            "Your critic's update follows the gradient of the target too. Hold the target fixed, "
            "and use only the features of the state that you left."
        ),
        "critic everywhere": "You add the same to every weight. Multiply by the state's features.",
        "critic assigns": "You overwrite w with its change. Write += in place of =.",
        "idle critic": "Your w never changes. The critic must learn at every step too.",
    }
)
_RARER = (
    ENDING_SLIPS
    | linear_softmax.RARER_SLIPS
    | {
        "idle": (
            "Both theta and w are still 0 at the end. Is the reward in your TD error, and are both "
            "updates stored in the arrays that you return?"
        ),
        "moved early": (
            "You move s on to s_next before you learn. The TD error and both updates need the "
            "state that you left, so do that last."
        ),
        "stale phi": "Your actor keeps the features of the episode's first state. Renew phi.",
        "stale x": "Your critic keeps the features of the episode's first state. Renew x.",
        "actor doubles": (
            "You add the new theta to the old one. Your actor's step returns the new theta, and "
            "not its change, so write = in place of +=."
        ),
        "critic unscaled": "The step size alpha_w is missing from the critic's update.",
        "critic by nothing": "The TD error is missing from the critic's update.",
        "critic forgets": "You set w back to 0 for each episode. Keep it for the whole run.",
        "forgets": "You set theta and w back to 0 for each episode. Keep them for the whole run.",
    }
)
_OLD_THETA = (
    "Your actions are drawn by an old theta. Finish each step's update, and only then work out "
    "the probabilities of the next action."
)
_HABITS = linear_softmax.SOFTMAX_HABITS | {"chosen ahead": _OLD_THETA, "held": _OLD_THETA}


def _td_error(r: float, v: float, v_next: float, ended: bool, gamma: float, slips: Slips) -> float:
    if ended and "bare reward" in slips:
        return r
    v, v_next = (v_next, v) if "values swapped" in slips else (v, v_next)
    future = 0 if ended else v if "same state" in slips else v_next
    target = r * (gamma if "discounted reward" in slips else 1)
    target *= not (ended and "lost reward" in slips)
    target += future * (1 if "undiscounted value" in slips else gamma)
    error = target - v * (
        0 if "no subtraction" in slips else gamma if "discounted gap" in slips else 1
    )
    return -error if "wrong sign" in slips else error


class ActorCritic(SoftmaxReplay):
    """The one-step actor-critic, with a linear critic."""

    def __init__(self, run: Run, slips: Slips) -> None:
        super().__init__(run, slips)
        self.critic_features = run.arguments["critic_features"]
        self.w = np.zeros(len(self.critic_features(0)))
        alpha, alpha_w = self.alpha, run.arguments["alpha_w"]
        self.alpha = alpha_w if slips & {"sizes swapped", "critic's size"} else alpha
        self.alpha_w = alpha if slips & {"sizes swapped", "actor's size"} else alpha_w
        self._earlier = {"chosen ahead": self.theta, "held": self.theta}

    def learn(self, step: Step) -> None:
        self._earlier["chosen ahead"] = self.theta
        if step.t == 0 and self.slips & {"forgets", "critic forgets"}:
            self.w, self.theta = 0 * self.w, self.theta * ("forgets" not in self.slips)
        if not (self.skips(step) or "idle" in self.slips):
            self._update(step)
        if step.is_last:
            self.end_episode(step)
            self._earlier = dict.fromkeys(self._earlier, self.theta)

    def _update(self, step: Step) -> None:
        slips = self.slips
        x = self.critic_features(step.s_first if "stale x" in slips else self.state(step))
        x_next = self.critic_features(step.s_next)
        v, ended = float(self.w @ x), self.has_no_future(step)
        delta = _td_error(step.r, v, float(self.w @ x_next), ended, self.gamma, slips)

        size = 1 if "critic unscaled" in slips else self.alpha_w
        size *= self.gamma**step.t if "weighted critic" in slips else 1
        size *= 1 if "critic by nothing" in slips else delta
        size *= 0 if "idle critic" in slips else -1 if "critic downhill" in slips else 1
        along = x_next if "critic at next" in slips else x
        if "critic at both" in slips and not ended:
            along = x - self.gamma * x_next
        change = size * (np.ones_like(x) if "critic everywhere" in slips else along)
        self.w = change if "critic assigns" in slips else self.w + change

        if "fresh error" in slips:
            values = float(self.w @ x), float(self.w @ x_next)
            delta = _td_error(step.r, *values, ended, self.gamma, slips)
        others = {"actor by target": delta + v, "actor by reward": step.r, "actor by value": v}
        others |= {"actor by nothing": 1, "idle actor": 0}
        delta = next((others[slip] for slip in others if slip in slips), delta)
        scored = dataclasses.replace(step, s=step.s_first) if "stale phi" in slips else step
        change = delta * self.actor_term(scored, step.t, self.theta)
        kept = 0 if "actor assigns" in slips else 2 if "actor doubles" in slips else 1
        self.theta = kept * self.theta + change

    def state(self, step: Step) -> Any:
        return step.s_next if "moved early" in self.slips else super().state(step)

    def acting_theta(self, habit: str) -> Floats:
        return self._earlier.get(habit, self.theta)

    def result(self) -> dict[str, Any]:
        return {"theta": self.theta, "w": self.w}

    def account(self, step: Step) -> str:
        x = self.critic_features(step.s)
        v, v_next = float(self.w @ x), float(self.w @ self.critic_features(step.s_next))
        delta = _td_error(step.r, v, v_next, step.terminated, self.gamma, self.slips)
        future = "the step terminated" if step.terminated else f"s_next was worth {rounded(v_next)}"
        return (
            f"Since s was worth {rounded(v)} and {future}, the TD error is {rounded(delta)}. "
            f"Before it, theta was {rounded(self.theta)} and w was {rounded(self.w)}. The critic's "
            f"features are {rounded(x)}, t is {step.t}, and the score is "
            f"{rounded(score(self.theta, self.features(step.s), step.a))}."
        )


def actor_critic_lab() -> LabQuestion:
    def trial(problem: Any, d: int, d_w: int, max_steps: int, *settings: float) -> Trial:
        named = dict(zip(("episodes", "alpha", "alpha_w", "gamma"), settings, strict=True))
        features = {
            "features": dense_features(*problem.shape, d),
            "critic_features": dense_features(problem.n_states, d_w),
        }
        return Trial(problem, max_steps, named | features)

    trials = [
        trial(tangle(5, 3, ending=0.25), 4, 3, 3, 12, 0.1, 0.15, 0.8),
        trial(tangle(5, 3, ending=0.25), 4, 3, 3, 60, 0.1, 0.05, 0.9),
        trial(tangle(4, 2, ending=0.5), 2, 2, 1000, 6, 0.05, 0.1, 1.0),
        trial(tangle(4, 3), 1, 1, 3, 3, 0.2, 0.0, 0.0),
        trial(tangle(7, 2, ending=0, rewards=(-90, 120)), 3, 4, 230, 1, 0.0005, 0.02, 0.99),
        trial(tangle(4, 4, ending=0.3), 8, 3, 3, 600, 0.05, 0.02, 0.7),
        linear_softmax.decisive(
            450, 3, episodes=1, alpha_w=0.0, critic_features=dense_features(451, 2)
        ),
    ]
    parameters = "env, episodes, features, critic_features, alpha, alpha_w, gamma, rng"
    return LabQuestion(
        parameters,
        trials,
        ActorCritic,
        _MISTAKES,
        _HABITS,
        2,
        linear_softmax.TOLERANCE,
        rarer=_RARER,
    )


def actor_critic_error() -> FunctionQuestion:
    def slipping(*slips: str) -> Function:
        def error(
            w: Floats, x: Floats, r: float, x_next: Floats, terminated: bool, gamma: float
        ) -> float:
            ended = terminated != ("ending inverted" in slips) and "past the end" not in slips
            return _td_error(r, float(w @ x), float(w @ x_next), ended, gamma, frozenset(slips))

        return error

    def draw(d: Draw) -> Case:
        w, x, x_next = d.values(d.n), d.features(d.n), d.features(d.n)
        return w, x, d.value(), x_next, d.pick(False, False, True), d.discount(episodic=True)

    examples = [([2, -1], [1, 0.5], 1.0, [3, 1], ended, 0.5) for ended in (False, True)]
    mistakes = {_MISTAKES[slip]: slipping(slip) for slip in [*_ERROR_SLIPS, "past the end"]}
    mistakes[ENDING_SLIPS["ending inverted"]] = slipping("ending inverted")
    hint = "Form the target first, as in Q-learning, and then subtract the value w @ x."
    return FunctionQuestion(slipping(), mistakes, hint, examples, draw)


def actor_critic_actor() -> FunctionQuestion:
    def right(
        theta: Floats, phi: Floats, a: int, delta: float, t: int, alpha: float, gamma: float
    ) -> Floats:
        return theta + alpha * gamma**t * delta * score(theta, phi, a)

    def given(**wrong: Function) -> Function:
        """The right update, with one argument replaced by a function of it."""

        def update(theta: Floats, phi: Floats, a: int, *numbers: Any) -> Floats:
            named = dict(zip(("delta", "t", "alpha", "gamma"), numbers, strict=True))
            return right(
                theta, phi, a, **named | {name: f(named[name]) for name, f in wrong.items()}
            )

        return update

    def by_product(
        theta: Floats, phi: Floats, a: int, delta: float, t: int, alpha: float, gamma: float
    ) -> Floats:
        return right(theta, phi, a, delta, 1, alpha, gamma * t)

    def draw(d: Draw) -> Case:
        size, a, t = d.width(), int(d.rng.integers(d.n)), d.pick(0, 1, 2, 5)
        numbers = d.value(), t, d.pick(0.01, 0.1, 0.5), d.discount(episodic=True)
        return d.features(size), d.features(d.n, size), a, *numbers

    mistakes = {
        _MISTAKES["no weight"]: given(t=lambda t: 0),
        _MISTAKES["weight ahead"]: given(t=lambda t: t + 1),
        _MISTAKES["constant weight"]: given(t=lambda t: 1),
        _MISTAKES["downhill"]: given(alpha=lambda alpha: -alpha),
        _MISTAKES["no step size"]: given(alpha=lambda alpha: 1),
        _MISTAKES["actor by nothing"]: given(delta=lambda delta: 1),
        _RARER["weight as product"]: by_product,
        "That is the change. Return theta plus the change.": lambda *case: right(*case) - case[0],
    }
    phi = [[1, 0], [0.5, 2], [-1, 1]]
    examples = [([0.3, -0.2], phi, 1, -3.0, t, 0.1, 0.5) for t in (2, 0)]
    hint = "The change is the score times three numbers."
    return FunctionQuestion(right, mistakes, hint, examples, draw)
