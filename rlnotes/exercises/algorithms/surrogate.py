"""PPO's advantages and loss in NumPy, right or with the mistakes that a reader may make."""

from typing import Any

import numpy as np

from rlnotes.core.types import Bools, Floats, Ints
from rlnotes.exercises.judge.replay import Slips

ADVANTAGE_SLIPS = {
    "across limits": (
        "Your advantages run on across a time limit, so one episode is credited with the next "
        "one's errors. Cut the sum where a step terminated or was truncated."
    ),
    "across terminations": (
        "You cut the sum of TD errors at a time limit, but not where a step terminated. "
        "Cut it at both."
    ),
    "across ends": (
        "Your advantages run on from one episode into the next. Cut the sum where a step "
        "terminated or was truncated."
    ),
    "no lambda": "Your advantages ignore lam. The next advantage is multiplied by gamma * lam.",
    "lambda alone": "You multiply the next advantage by lam alone. It needs gamma * lam.",
    "gamma alone": "Your TD errors do not discount the next value. Multiply it by gamma.",
    "one step": (
        "Your advantages are just the TD errors. Add gamma * lam times the next step's advantage, "
        "working backwards so that it is ready."
    ),
    "forwards": "You sum the TD errors forwards. Each step needs the later ones, so go backwards.",
    "reversed": "Your advantages are in reverse order. Entry t must belong to step t.",
    "next row": (
        "After a time limit you take the next value from the batch's next row, which begins "
        "another episode. Use the value of the s_next that env.step returned, before any reset."
    ),
    "batch end": (
        "You take the end of the batch for the end of an episode. Its last TD error still needs "
        "the value of s_next."
    ),
    "no baseline": "Your TD errors lack the - v, the value of the observation that the step left.",
}
LOG_PROB_SLIPS = {
    "preferences": (
        "You take the actor's outputs for log-probabilities. They are only preferences: apply "
        "jax.nn.log_softmax."
    ),
    "probabilities": "You use probabilities in place of their logarithms. Use jax.nn.log_softmax.",
    "axis": "Your softmax runs down the batch. It should run along each row, over the actions.",
}
LOSS_SLIPS = {
    "actor sign": (
        "You add the clipped objective to the loss, so good actions become less likely. "
        "The optimiser minimises, so subtract it."
    ),
    "critic sign": "You subtract the critic's squared error, so that it grows. Add it to the loss.",
    "loss sign": (
        "Your loss has the wrong sign throughout. The optimiser minimises, so it is the critic's "
        "error minus the clipped objective."
    ),
    "no minimum": (
        "You clip without taking the minimum, so a ratio that has gone the wrong way is never "
        "pulled back. Take the lesser of the clipped and the unclipped term."
    ),
    "maximum": (
        "Your objective is the greater of the clipped and the unclipped term. It should be the "
        "lesser. If you negate the terms first, to make losses, that means their maximum."
    ),
    "no clip": "Your objective is never clipped: it is just the ratio times the advantage.",
    "least ratio": (
        "You take the lesser of the two ratios, which is wrong when the advantage is negative. "
        "Multiply each by the advantage first, and then take the minimum."
    ),
    "around zero": "You clip the ratio between -clip and clip. The bounds are 1 ± clip.",
    "clips product": "You clip the ratio times the advantage. Clip the ratio alone, then multiply.",
    "inverted": "Your ratio is upside down. It is the new probability over the old.",
    "no exp": "Your ratio is a difference of log-probabilities. Take jnp.exp of it.",
    "ratio of logs": "You divide the log-probabilities. The ratio is exp(new - old).",
    "all pairs": (
        "The critic's output has shape (B, 1) and its targets (B,), so their difference "
        "broadcasts to (B, B). Take the output's column, with [:, 0]."
    ),
    "no half": "The critic's term is twice too large. It is half the squared error.",
    "no critic": "Your loss has no term for the critic, which so never learns. Add its error.",
    "sum": "Your loss sums over the minibatch. It should take the mean.",
}


def gae(
    r: Floats,
    v: Floats,
    v_next: Floats,
    no_future: Bools,
    flags: tuple[Bools, Bools],
    gamma: float,
    lam: float,
    slips: Slips,
) -> Floats:
    """The advantages. ``flags`` are where a step terminated, and where it was truncated."""
    v_next = np.append(v[1:] if "next row" in slips else v_next[:-1], v_next[-1])
    v_next[-1] *= "batch end" not in slips
    future = (1 if "gamma alone" in slips else gamma) * ~no_future * v_next
    deltas = r + future - v * ("no baseline" not in slips)
    cut = flags[0] & ("across terminations" not in slips) | flags[1] & (
        "across limits" not in slips
    )
    decay = (1 if "lambda alone" in slips else gamma) * (1 if "no lambda" in slips else lam)
    decays = decay * ("one step" not in slips) * ~(cut & ("across ends" not in slips))
    advantages, later = np.zeros(len(r)), 0.0
    for t in range(len(r))[:: 1 if "forwards" in slips else -1]:
        advantages[t] = later = deltas[t] + decays[t] * later
    return advantages[::-1] if "reversed" in slips else advantages


def log_softmax(preferences: Floats, axis: int = -1) -> Floats:
    return preferences - np.logaddexp.reduce(preferences, axis=axis, keepdims=True)


class LogProbs:
    """The ``value`` of the log-probability of each action ``a``, from a row of ``preferences``."""

    def __init__(self, preferences: Floats, a: Ints, slips: Slips) -> None:
        self._axis, self._taken = int("axis" not in slips), np.eye(preferences.shape[1])[a]
        raw, logs = "preferences" in slips, log_softmax(preferences, self._axis)
        self._shares = np.exp(logs) * (not raw)
        self.value: Floats = (preferences if raw else logs)[np.arange(len(a)), a]
        self._outer = np.ones(len(a))
        if "probabilities" in slips:
            self.value = self._outer = np.exp(self.value)

    def back(self, slope: Floats) -> Floats:
        """A loss's slope in each preference, given its slope in each value."""
        direct = (slope * self._outer)[:, None] * self._taken
        return direct - self._shares * direct.sum(axis=self._axis, keepdims=True)


class Loss:
    """A minibatch's ``value``, and its slopes ``by_log_p`` and ``by_v``.

    Attributes:
        kink: How near any ratio is to a bound.
    """

    def __init__(
        self, new: Floats, v: Floats, fixed: tuple[Floats, ...], clip: float, slips: Slips
    ) -> None:
        old, advantage, y = fixed
        ratio, by_new = _ratio(new, old, slips)
        objective, by_ratio = _objective(ratio, advantage, clip, slips)
        errors = v[:, None] - (y if "all pairs" in slips else y[:, None])
        scale = (-1 if "loss sign" in slips else 1) / (1 if "sum" in slips else len(v))
        actor = scale * (1 if "actor sign" in slips else -1)
        critic = scale * (-1 if "critic sign" in slips else 1) * ("no critic" not in slips)
        critic *= 2 if "no half" in slips else 1
        self.value = actor * objective.sum() + critic * (errors**2).mean(axis=1).sum() / 2
        self.by_log_p, self.by_v = actor * by_ratio * by_new, critic * errors.mean(axis=1)
        self.ratio, self.kink = ratio, abs(abs(ratio - 1) - clip).min()


def _ratio(new: Floats, old: Floats, slips: Slips) -> tuple[Floats, Floats]:
    """The ratios, and their slopes in ``new``."""
    if "no exp" in slips:
        return new - old, np.ones_like(new)
    if "ratio of logs" in slips:
        return new / old, 1 / old
    sign = -1 if "inverted" in slips else 1
    ratio = np.exp(sign * (new - old))
    return ratio, sign * ratio


def _objective(
    ratio: Floats, advantage: Floats, clip: float, slips: Slips
) -> tuple[Floats, Floats]:
    """Each step's term, and its slope in the ratio."""
    plain, centre = ratio * advantage, 0 if "around zero" in slips else 1
    held = plain if "clips product" in slips else ratio
    bounded = held.clip(centre - clip, centre + clip)
    clipped = bounded if "clips product" in slips else bounded * advantage
    wrong: dict[str, Any] = {
        "no minimum": False,
        "no clip": True,
        "maximum": plain > clipped,
        "least ratio": ratio < bounded,
    }
    unclipped = next((wrong[slip] for slip in wrong if slip in slips), plain < clipped)
    return np.where(unclipped, plain, clipped), advantage * (unclipped | (bounded == held))
