"""One update of semi-gradient SARSA, with a row of weights for each action, right or wrong."""

from typing import NamedTuple

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises.judge.replay import Slips

UPDATE_SLIPS = {
    "unchanged": (
        "Your weights never change. If the update makes a new array, keep it and return it."
    ),
    "q-learning": (
        "That is Q-learning: your target uses the largest value in the next state. SARSA's uses "
        "the value of the action that is taken next, w[a_next] @ x_next."
    ),
    "same action": "Your target uses w[a] @ x_next. The next step's action is a_next.",
    "same state": "Your target uses the features of the state that you left. It needs x_next.",
    "next state": (
        "Both your estimate and your step use the features of the next state. Is x = x_next done "
        "before the update?"
    ),
    "best estimate": "You subtract the largest value in the state. Subtract that of a, w[a] @ x.",
    "no gradient": (
        "You add the same amount to every weight of the row. Multiply it by the gradient, which "
        "is x, so that each weight moves in proportion to its feature."
    ),
    "next gradient": "You step along x_next. The gradient of the estimate w[a] @ x is x.",
    "binary": (
        "You treat each feature as on or off. Features may be any numbers, so multiply by x."
    ),
    "positive": "You add the same step wherever a feature is positive. Multiply it by x instead.",
    "full gradient": (
        "You differentiate the target too, and move w[a_next] along x_next. A semi-gradient holds "
        "the target fixed, and moves only w[a], along x."
    ),
    "difference": "You step along x - gamma * x_next. A semi-gradient steps along x alone.",
    "every row": "You update every action's weights. Only the row w[a] made the estimate.",
    "next row": "You update the row of a_next. It is w[a] that made the estimate.",
    "next action": "You learn about a_next in place of a. Is a = a_next done before the update?",
    "elementwise": (
        "You multiply weights and features entry by entry, and never add up. A value is one "
        "number, w[a] @ x."
    ),
    "no subtraction": "The - w[a] @ x is missing. The TD error is the target minus the estimate.",
    "row subtracted": "You subtract the row w[a], as if it were a table. The estimate is w[a] @ x.",
    "mixes": (
        "You shrink the whole row by 1 - alpha, which is right only for one entry of a table. "
        "Add alpha * (target - w[a] @ x) * x to it."
    ),
    "brackets": (
        "Your x multiplies the estimate but not the target. Work out the TD error first, and then "
        "multiply all of it by alpha * x."
    ),
    "in turn": (
        "You work out the estimate again after changing each weight. Compute the TD error once, "
        "before any weight moves."
    ),
    "wrong sign": "The step has the wrong sign. Add alpha * (target - estimate) * x.",
    "assigns": "You overwrite w[a] with its change. Write += in place of =.",
    "no step size": "You never use alpha. It multiplies the whole step.",
    "by sum": "You divide alpha by the sum of the features. Use it as given: the caller scales it.",
    "by count": "You divide alpha by the number of features. Use it as it is given.",
    "by eight": "You divide alpha by 8. Use it as given: the caller divides it by the tilings.",
    "by norm": "You divide alpha by x @ x. Use it as given: the caller scales it.",
    "no reward": "Your target leaves out the reward.",
    "no last reward": "A step that terminates still pays its reward, which is then the target.",
    "discounted reward": "You discount the reward too. Only the next value is discounted.",
    "discounted estimate": "You discount w[a] @ x too. Only the next value is discounted.",
}


class Update(NamedTuple):
    """The arguments of the reader's function for one update."""

    w: Floats
    x: Floats
    a: int
    r: float
    x_next: Floats
    a_next: int
    terminated: bool
    alpha: float
    gamma: float

    def target(self, slips: Slips = frozenset(), epsilon: float = 0.0) -> float | Floats:
        """The reward and the next value. Only "expected sarsa" needs ``epsilon``."""
        r = self.gamma * self.r if "discounted reward" in slips else self.r
        if self.terminated:
            return 0.0 if "no last reward" in slips or "no reward" in slips else r
        x = self.x if "same state" in slips else self.x_next
        if "q-learning" in slips:
            value = (self.w @ x).max()
        elif "expected sarsa" in slips:
            value = (1 - epsilon) * (self.w @ x).max() + epsilon * (self.w @ x).mean()
        else:
            row = self.w[self.a if "same action" in slips else self.a_next]
            value = row * x if "elementwise" in slips else row @ x
        return ("no reward" not in slips) * r + self.gamma * value

    def result(self, slips: Slips, epsilon: float = 0.0) -> Floats:
        """The new weights."""
        if "unchanged" in slips:
            return self.w
        w, x = self.w.copy(), self.x_next if "next state" in slips else self.x
        a = self.a_next if "next action" in slips else self.a
        alpha, target = self._step_size(slips), self.target(slips, epsilon)
        size = alpha * (target - self._estimate(slips, x, a))
        rows = slice(None) if "every row" in slips else self.a_next if "next row" in slips else a
        if "assigns" in slips:
            w[rows] = 0
        if "in turn" in slips:
            for i in np.flatnonzero(x):
                w[a, i] += alpha * (np.sum(target) - w[a] @ x) * x[i]
        elif "mixes" in slips:
            w[rows] += alpha * (target * x - w[rows])
        elif "brackets" in slips:
            w[rows] += alpha * target + (size - alpha * target) * x
        else:
            w[rows] += size * self._direction(slips, x)
        if "full gradient" in slips and not self.terminated:
            w[self.a_next] -= size * self.gamma * self.x_next
        return w

    def _estimate(self, slips: Slips, x: Floats, a: int) -> float | Floats:
        if "no subtraction" in slips:
            return 0.0
        if "row subtracted" in slips:
            return np.array(self.w[a])
        if "best estimate" in slips:
            return (self.w @ x).max()
        value = self.w[a] * x if "elementwise" in slips else self.w[a] @ x
        return self.gamma * value if "discounted estimate" in slips else value

    def _step_size(self, slips: Slips) -> float:
        alpha = 1.0 if "no step size" in slips else self.alpha
        if "by sum" in slips:
            alpha /= self.x.sum()
        if "by count" in slips:
            alpha /= len(self.x)
        if "by eight" in slips:
            alpha /= 8
        if "by norm" in slips:
            alpha /= self.x.dot(self.x)
        return -alpha if "wrong sign" in slips else alpha

    def _direction(self, slips: Slips, x: Floats) -> Floats:
        if "no gradient" in slips:
            return np.ones_like(x)
        if "binary" in slips:
            return np.abs(np.sign(x))
        if "positive" in slips:
            return np.sign(x).clip(0)
        if "difference" in slips and not self.terminated:
            return x - self.gamma * self.x_next
        return self.x_next if "next gradient" in slips else x
