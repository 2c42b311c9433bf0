"""Least-squares TD: the weights that solve the TD equations of all the data so far."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng, Seed
from rlnotes.linear.basis import MOST_FEATURES
from rlnotes.linear.feature_maps import FeaturesLike
from rlnotes.linear.features import Features
from rlnotes.linear.gain import LARGEST_GAIN, MatrixGain, matrix_gain
from rlnotes.linear.runs import LinearValueRun
from rlnotes.linear.setup import AnyEnvironment, LinearPredictionSetup
from rlnotes.problems.episodes import Episode
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor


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


def lstd(
    env: AnyEnvironment,
    policy: Any = None,
    *,
    features: FeaturesLike = None,
    ridge: float = 1e-3,
    initial: ArrayLike | None = None,
    episodes: int | None = None,
    steps: int | None = None,
    experience: Iterable[Episode] | None = None,
    max_steps: int | None = None,
    record_at: ArrayLike | None = None,
    rng: Seed = None,
) -> LinearValueRun:
    """Estimate the values of ``policy`` by recursive LSTD(0), which needs no step size.

    After each step w solves (κI + Σ φ(φ − γφ′)ᵀ) w = κ w₀ + Σ R φ, where κ is ``ridge`` and w₀ is
    ``initial``. A step that would make the matrix singular is left out. Each costs about d²
    operations however sparse the features are, and d is at most 2,000. Choose κ small beside ‖φ‖².
    For the other arguments see :ref:`linear-options`.
    """
    if checks.positive("ridge", ridge) * LARGEST_GAIN < 1:
        raise ValueError(f"ridge must be at least {1 / LARGEST_GAIN:g}, or rounding takes over")
    setup = LinearPredictionSetup(
        env,
        policy,
        features=features,
        initial=initial,
        episodes=episodes,
        steps=steps,
        experience=experience,
        max_steps=max_steps,
        record_at=record_at,
        rng=rng,
    )
    if (d := len(setup.w)) > MOST_FEATURES:
        raise ValueError(
            f"there are {d:,} features, and the limit is {MOST_FEATURES:,}: try semi_gradient_td"
        )
    lstd_loop(setup.env, setup.policy, setup.phi, setup.w, matrix_gain(d, 1 / ridge), setup.rng)
    return setup.result()
