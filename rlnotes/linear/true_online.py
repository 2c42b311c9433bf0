"""True online TD(λ): the backward view that equals the forward view after every step."""

from typing import Any

import numpy as np

from rlnotes.core import checks
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.linear.features import Features
from rlnotes.linear.runs import LinearValueRun
from rlnotes.linear.setup import AnyEnvironment, LinearPredictionSetup
from rlnotes.linear.traces import DEFAULT_LAM, add_scaled, fade
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.schedules import Rate
from rlnotes.tabular.setup import takes_options


@compiled
def true_online_td_lambda_loop(
    env: Monitor,
    policy: Actor,
    phi: Features,
    w: Floats,
    alpha: Rate,
    rng: Rng,
    lam: float,
) -> None:
    while env.has_budget():
        s, done, z, v_old = env.reset(rng), False, np.zeros(len(w)), 0.0
        while not done:
            a = policy.act(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            v, v_next = phi.dot(w, s), 0.0 if terminated else phi.dot(w, s_next)
            step = alpha.next(s)
            fade(z, env.gamma * lam)
            phi.add_to(z, step * (1 - phi.dot(z, s)), s)  # the Dutch trace
            add_scaled(w, r + env.gamma * v_next - v_old, z)
            phi.add_to(w, step * (v_old - v), s)
            s, v_old, done = s_next, v_next, terminated or truncated


@takes_options(LinearPredictionSetup)
def true_online_td_lambda(
    env: AnyEnvironment, policy: Any = None, *, lam: float = DEFAULT_LAM, **options: Any
) -> LinearValueRun:
    """Estimate the values of ``policy`` by true online TD(λ), in a table or with features.

    After every step the weights are those that come of redoing the episode so far, with λ-returns
    truncated at the present. That holds for any step sizes, and a step costs a few operations for
    each weight. See :ref:`linear-options`.
    """
    lam = checks.fraction("lam", lam)
    setup = LinearPredictionSetup(env, policy, **options)
    true_online_td_lambda_loop(
        setup.env, setup.policy, setup.phi, setup.w, setup.alpha, setup.rng, lam
    )
    return setup.result()
