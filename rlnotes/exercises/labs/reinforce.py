"""The REINFORCE lab."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises import Case, Draw, Function, FunctionQuestion
from rlnotes.exercises.algorithms import linear_softmax
from rlnotes.exercises.algorithms.linear_softmax import (
    SoftmaxReplay,
    dense_features,
    rounded,
    score,
    softmax,
)
from rlnotes.exercises.judge.question import LabQuestion
from rlnotes.exercises.judge.recording import Run, Step, Trial
from rlnotes.exercises.judge.replay import BOOTSTRAP_SLIPS, Slips
from rlnotes.exercises.judge.worlds import tangle

# `_returns` makes these.
_RETURN_SLIPS = {
    "plain sums": "Your returns are not discounted. G[t] is rewards[t] + gamma * G[t + 1].",
    "discounted reward": (
        "You discount each reward once, and the return that follows it not at all. G[t] is "
        "rewards[t] + gamma * G[t + 1]."
    ),
    "reversed": (
        "Your returns are in reverse order, so the first step gets the last step's. If you build "
        "the list backwards, turn it round afterwards."
    ),
    "forwards": (
        "Your returns add up the rewards before each step. They should add up those from it "
        "onwards, so work backwards from the last."
    ),
    "whole": (
        "Every step gets the return of the whole episode. An action cannot affect what came "
        "before it, so G[t] starts from step t."
    ),
    "reward": "Each step gets only its own reward. Its return includes all the later ones too.",
    "late": "Your G[t] leaves out the reward of step t itself, and starts with the next one.",
    "from the start": (
        "Your returns are discounted from the start of the episode. G[t] is discounted from step "
        "t, whose own reward counts in full."
    ),
    "standardised": (
        "You standardise the returns. That is a common trick, but it changes the mean of the "
        "update. Use them as they are."
    ),
    "centred": (
        "You subtract the episode's mean return. It depends on the actions, so unlike a true "
        "baseline it changes the mean of the update. Use the returns as they are."
    ),
}
_KEEPS = "You keep the steps of earlier episodes. Empty the lists at each reset."
_MISTAKES = (
    linear_softmax.ACTOR_SLIPS
    | _RETURN_SLIPS
    | {slip: BOOTSTRAP_SLIPS[slip] for slip in ("no discount", "stuck state")}
    | {
        "moves": (
            "You change theta as you go through the episode, so later scores are not those of the "
            "policy that acted. Add up all the terms first, and then change theta once."
        ),
        "moves backwards": (
            "You change theta as you go back through the episode, so earlier scores are not those "
            "of the policy that acted. Add up all the terms first, and then change theta once."
        ),
        "weight from the end": "The t of your gamma**t is counted from the end of the episode.",
        "mean": "You divide by the length of the episode. The estimate is the sum of the terms.",
        "last term": "Only an episode's last step reaches theta. Add up the terms of all of them.",
        "first term": "Only an episode's first step reaches theta. Add up the terms of them all.",
        "skips the last": "You leave out each episode's last step. Store it before you stop.",
        "skips truncated": "You learn nothing from a truncated episode. Treat it like any other.",
        "assigns": "You overwrite theta with its change. Write += in place of =.",
        "sum runs on": "Your sum of terms runs on from one episode to the next. Start it at 0.",
        "keeps steps": _KEEPS,
        "keeps scores": _KEEPS,
        "last features": (
            "You take every score with the features of the episode's last step. Store each "
            "step's own."
        ),
    }
)
_WHOLE_NUMBERS = (
    "Your returns are cut to whole numbers, as they are in an array of integers. Keep them in an "
    "array of floats, such as np.zeros(len(rewards))."
)
_RARER = linear_softmax.RARER_SLIPS | {
    "idle": (
        "Your theta is still 0 at the end. Is each episode's update stored in the theta that you "
        "return?"
    ),
    "last episode": (
        "Only the last episode reaches theta. Set theta to 0 once, before the first episode, and "
        "update it inside the loop over episodes."
    ),
    "whole numbers": _WHOLE_NUMBERS,
    "no return": "The return G[t] is missing from the update, so every action is reinforced alike.",
    "last return": "Every step gets the return of the episode's last step. Use its own, G[t].",
    "last action": "You take every score for the episode's last action. Store each step's own.",
    "final state": (
        "You take every score in the state where the episode ended. Store each step's own state."
    ),
}


def _returns(rewards: Sequence[float], gamma: float, slips: Slips = frozenset()) -> Floats:
    n, total, gamma = len(rewards), 0.0, 1 if "plain sums" in slips else gamma
    returns = np.zeros(n)
    for t in range(n) if "forwards" in slips else reversed(range(n)):
        later, total = total, rewards[t] + gamma * total * ("reward" not in slips)
        returns[t] = later if "late" in slips else total
    if "discounted reward" in slips:
        returns = gamma * np.cumsum(rewards[::-1])[::-1]
    if "whole" in slips:
        returns[:] = total
    if slips & {"last return", "no return"}:
        returns[:] = returns[-1:] if "last return" in slips else 1
    if "whole numbers" in slips:
        returns = np.trunc(returns)
    if "from the start" in slips:
        returns *= gamma ** np.arange(n)
    if n and slips & {"centred", "standardised"}:
        returns = (returns - returns.mean()) / (1 if "centred" in slips else returns.std() + 1e-8)
    return returns[::-1] if "reversed" in slips else returns


class Reinforce(SoftmaxReplay):
    """REINFORCE with no baseline."""

    unit = "episode"

    def __init__(self, run: Run, slips: Slips) -> None:
        super().__init__(run, slips)
        self._steps: list[Step] = []
        self._acted_by: list[Floats] = []
        self._change = np.zeros_like(self.theta)

    def learn(self, step: Step) -> None:
        slips = self.slips
        if not (step.is_last and "skips the last" in slips):
            self._steps.append(step)
            self._acted_by.append(self.theta)
        if step.is_last:
            if "last episode" in slips:
                self.theta = np.zeros_like(self.theta)
            if "idle" not in slips and (step.terminated or "skips truncated" not in slips):
                self._update()
            if slips.isdisjoint(["keeps steps", "keeps scores"]):
                self._steps, self._acted_by = [], []
            self.end_episode(step)

    def _update(self) -> None:
        slips, steps = self.slips, self._steps
        if "last action" in slips:
            steps = [dataclasses.replace(step, a=steps[-1].a) for step in steps]
        returns = _returns([step.r for step in steps], self.gamma, slips)
        times = range(len(steps))
        times = (
            times[-1:] if "last term" in slips else times[:1] if "first term" in slips else times
        )
        change = self._change if "sum runs on" in slips else np.zeros_like(self.theta)
        moving = not slips.isdisjoint(["moves", "moves backwards"])
        for t in reversed(times) if "moves backwards" in slips else times:
            when = len(steps) - 1 - t if "weight from the end" in slips else t
            theta = self._acted_by[t] if "keeps scores" in slips else self.theta
            term = returns[t] * self.actor_term(steps[t], when, theta)
            total = self.theta if moving else change
            total += term / len(steps) if "mean" in slips else term
        self.theta = change + (0 if "assigns" in slips else self.theta)

    def state(self, step: Step) -> Any:
        if "final state" in self.slips:
            return self._steps[-1].s_next
        return self._steps[-1].s if "last features" in self.slips else super().state(step)

    def result(self) -> dict[str, Any]:
        return {"theta": self.theta}

    def account(self, step: Step) -> str:
        steps = [*self._steps, step]
        returns = _returns([each.r for each in steps], self.gamma)
        scores = np.array([score(self.theta, self.features(each.s), each.a) for each in steps])
        estimate = (self.gamma ** np.arange(len(steps)) * returns) @ scores
        return (
            f"Before it, theta was {rounded(self.theta)}. The first step's return is "
            f"{rounded(returns[0])} and its score is {rounded(scores[0])}. The terms of all the "
            f"steps add up to {rounded(estimate)}."
        )


def reinforce_lab() -> LabQuestion:
    def trial(problem: Any, d: int, max_steps: int, *settings: float) -> Trial:
        named = dict(zip(("episodes", "alpha", "gamma"), settings, strict=True))
        return Trial(problem, max_steps, named | {"features": dense_features(*problem.shape, d)})

    trials = [
        trial(tangle(5, 3), 4, 4, 10, 0.1, 0.8),
        trial(tangle(4, 2, ending=0.5), 2, 1000, 8, 0.05, 1.0),
        trial(tangle(4, 3), 1, 3, 4, 0.2, 0.0),
        trial(tangle(7, 2, ending=0, rewards=(-90, 120)), 3, 230, 2, 0.0002, 0.99),
        trial(tangle(4, 4, ending=0.3), 8, 3, 600, 0.05, 0.7),
        linear_softmax.decisive(300, 1, episodes=2),
    ]
    parameters, habits = "env, episodes, features, alpha, gamma, rng", linear_softmax.SOFTMAX_HABITS
    return LabQuestion(
        parameters, trials, Reinforce, _MISTAKES, habits, 1, linear_softmax.TOLERANCE, rarer=_RARER
    )


def _policy_case(d: Draw) -> Case:
    size = d.width()
    return d.values(size), d.features(d.n, size)


_PHI = [[1, 0], [0.5, 2], [-1, 1]]
_POLICIES = [([0.3, -0.2], _PHI), ([2000, 500], _PHI), ([-3000, 1], [[1, 0], [1, 2]])]
_OVERFLOW = "The exponentials overflow or vanish. Subtract the largest preference from them all."


def _unsafe_softmax(preferences: Floats) -> Floats:
    return np.exp(preferences) / np.exp(preferences).sum()


def reinforce_policy() -> FunctionQuestion:
    def by(function: Function) -> Function:
        return lambda theta, phi: function(phi @ theta)

    mistakes = {
        _OVERFLOW: by(_unsafe_softmax),
        "Subtract the largest preference, and not the least.": (
            by(lambda h: _unsafe_softmax(h - h.min()))
        ),
        "Divide the exponentials by their sum.": by(lambda h: np.exp(h - h.max())),
        "Those are the preferences. Take their softmax.": by(lambda h: h),
        "The weights are the exponentials of the preferences.": by(lambda h: h / h.sum()),
        linear_softmax.SOFTMAX_HABITS["negated"]: by(lambda h: softmax(-h)),
    }
    hint = "The preferences are phi @ theta. No exponent should be above 0."
    return FunctionQuestion(by(softmax), mistakes, hint, _POLICIES, _policy_case)


def reinforce_score() -> FunctionQuestion:
    def slipping(*slips: str) -> Function:
        return lambda theta, phi, a: score(theta, phi, a, frozenset(slips))

    def draw(d: Draw) -> Case:
        return *_policy_case(d), int(d.rng.integers(d.n))

    mistakes = {text: slipping(slip) for slip, text in linear_softmax.SCORE_SLIPS.items()} | {
        "The sign is wrong: it is phi[a] minus the mean.": lambda *case: -score(*case),
        _OVERFLOW: lambda theta, phi, a: phi[a] - _unsafe_softmax(phi @ theta) @ phi,
    }
    hint = "The result has an entry for each feature: row a, less a weighted mean of the rows."
    return FunctionQuestion(slipping(), mistakes, hint, [(*case, 1) for case in _POLICIES], draw)


def reinforce_returns() -> FunctionQuestion:
    def slipping(*slips: str) -> Function:
        return lambda rewards, gamma: _returns(rewards, gamma, frozenset(slips))

    def draw(d: Draw) -> Case:
        rewards = d.values(d.n)
        if d.n > 2 and d.pick(False, True):  # some of Gymnasium's environments pay integers
            rewards = rewards.astype(int)
        return rewards.tolist(), d.pick(0.0, 0.5, 0.9, 1.0)

    def in_their_type(rewards: Sequence[float], gamma: float) -> Any:
        return _returns(rewards, gamma).astype(np.asarray(rewards).dtype)

    mistakes = {text: slipping(slip) for slip, text in _RETURN_SLIPS.items()} | {
        "You discount each step's own reward too. Only what follows it is discounted.": (
            lambda rewards, gamma: gamma * _returns(rewards, gamma)
        ),
        _WHOLE_NUMBERS: in_their_type,
    }
    hint = "The last return is the last reward. Each earlier one follows from the next."
    examples = [([1.0, 2.0, 8.0], 0.5), ([0.0, -1.0, 0.0, 3.0], 0.9)]
    return FunctionQuestion(slipping(), mistakes, hint, examples, draw)
