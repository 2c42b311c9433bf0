"""Least-squares TD: the weights that solve the TD equations of all the data so far."""

from typing import Any

import numpy as np

from rlnotes.core import checks, limits
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.linear.features import Features
from rlnotes.linear.matrix_gain import LARGEST_GAIN, MatrixGain, matrix_gain
from rlnotes.linear.runs import LinearValueRun
from rlnotes.linear.weights import linear_prediction
from rlnotes.problems.environment import ContinuousEnvironment
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.options import LEARNING, takes


@compiled
def lstd_loop(
    env: Monitor, policy: Actor, phi: Features, w: Floats, gain: MatrixGain, rng: Rng
) -> None:
    x, slope, n = np.zeros_like(w), np.zeros_like(w), 1
    while env.has_budget():
        s, done = env.reset(rng), False
        while not done:
            s_next, r, terminated, truncated = env.step(s, policy.act(s, rng), rng)
            discount = 0.0 if terminated else env.gamma
            delta = r + discount * phi.dot(w, s_next) - phi.dot(w, s)
            x[:], slope[:] = 0, 0
            phi.add_to(x, 1.0, s)
            phi.add_to(slope, discount, s_next)
            phi.add_to(slope, -1.0, s)
            n += take_in(gain, w, x, slope, delta, n)
            s, done = s_next, terminated or truncated


# Compiled apart from the loop, so that the d² work is quick in a reader's environment too.
@compiled
def take_in(gain: MatrixGain, w: Floats, x: Floats, slope: Floats, delta: float, n: int) -> int:
    """Add a sample to the n terms of Â and solve again. Returns how many terms were added.

    The gain is the inverse of the terms' mean, which is Zap's with both step sizes 1 / (n + 1).
    """
    if not gain.average_in(x, slope, 1 / (n + 1)):
        return 0
    gain.move(w, x, delta / (n + 1))
    return 1


@takes(LEARNING, features=None)
def lstd(
    env: ContinuousEnvironment, policy: Any = None, *, ridge: float = 1e-3, **options: Any
) -> LinearValueRun:
    """Estimate the values of ``policy`` by recursive LSTD(0), which needs no step size.

    After each step w solves (κI + Σ φ(φ − γφ′)ᵀ) w = κ w₀ + Σ R φ, where κ is ``ridge`` and w₀ is
    ``initial``. A step that would make the matrix singular is left out. Each costs about d²
    operations however sparse the features are, and d is at most 2,000. Choose κ small beside ‖φ‖².
    For the other arguments see :ref:`linear-options`.
    """
    if checks.positive("ridge", ridge) * LARGEST_GAIN < 1:
        raise ValueError(f"ridge must be at least {1 / LARGEST_GAIN:g}, or rounding takes over")
    setup = linear_prediction(env, policy, **options)
    d = len(setup.estimate.array)
    checks.at_most("the number of features", d, limits.MATRIX_SIDE, "try semi_gradient_td")
    return setup.run(lstd_loop, gain=matrix_gain(d, 1 / ridge))
