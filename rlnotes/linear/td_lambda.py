"""The backward view: a trace hands each TD error back to the features that led up to it."""

from typing import Any

import numpy as np

from rlnotes.core import checks
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.linear.features import Features
from rlnotes.linear.runs import LinearQRun, LinearValueRun
from rlnotes.linear.setup import AnyEnvironment, LinearControlSetup, LinearPredictionSetup
from rlnotes.linear.traces import DEFAULT_LAM, add_scaled, erase, fade, is_replacing
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.schedules import Rate
from rlnotes.tabular.setup import takes_options


@compiled
def td_lambda_loop(
    env: Monitor,
    policy: Actor,
    phi: Features,
    w: Floats,
    alpha: Rate,
    rng: Rng,
    lam: float,
    replacing: bool = False,
    offline: bool = False,
) -> None:
    while env.has_budget():
        s, done, z = env.reset(rng), False, np.zeros(len(w))
        updated = w.copy() if offline else w
        while not done:
            a = policy.act(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            target = r if terminated else r + env.gamma * phi.dot(w, s_next)
            fade(z, env.gamma * lam)  # z *= γλ
            if replacing:
                erase(z, phi, s)
            phi.add_to(z, alpha.next(s), s)  # z += α φ(s)
            add_scaled(updated, target - phi.dot(w, s), z)  # w += δ z
            s, done = s_next, terminated or truncated
        w[:] = updated


@takes_options(LinearPredictionSetup)
def td_lambda(
    env: AnyEnvironment,
    policy: Any = None,
    *,
    lam: float = DEFAULT_LAM,
    trace: str = "accumulating",
    offline: bool = False,
    **options: Any,
) -> LinearValueRun:
    """Estimate the values of ``policy`` by TD(λ), in a table or with features.

    A step costs a few operations for each weight. The trace holds the step size, so under a
    schedule each visit keeps the one that it began with.

    Args:
        env: The problem.
        policy: The policy to follow. A problem that offers no choice needs none.
        lam: λ, from 0, which gives :func:`semi_gradient_td`, to 1.
        trace: ``"accumulating"`` adds each visit to the trace, and can diverge where states recur
            and ``alpha`` is large. ``"replacing"``, which is meant for features that are 0 or 1,
            first erases the trace of the active ones.
        offline: Whether to hold the updates back until the episode ends. An accumulating trace
            then gives :func:`forward_td_lambda` with ``summed=True``.
        **options: See :ref:`linear-options`.
    """
    settings = checks.fraction("lam", lam), is_replacing(trace), checks.flag("offline", offline)
    setup = LinearPredictionSetup(env, policy, **options)
    td_lambda_loop(setup.env, setup.policy, setup.phi, setup.w, setup.alpha, setup.rng, *settings)
    return setup.result()


@compiled
def sarsa_lambda_loop(
    env: Monitor,
    behaviour: Actor,
    phi: Features,
    w: Floats,
    alpha: Rate,
    rng: Rng,
    lam: float,
    replacing: bool = False,
    offline: bool = False,
) -> None:
    while env.has_budget():
        s, done, z = env.reset(rng), False, np.zeros(len(w))
        a, updated = behaviour.act(s, rng), w.copy() if offline else w
        while not done:
            s_next, r, terminated, truncated = env.step(s, a, rng)
            a_next = a if terminated else behaviour.act(s_next, rng)
            target = r if terminated else r + env.gamma * phi.dot(w, s_next, a_next)
            fade(z, env.gamma * lam)  # z *= γλ
            if replacing:
                erase(z, phi, s, a)
            phi.add_to(z, alpha.next(s, a), s, a)  # z += α φ(s, a)
            add_scaled(updated, target - phi.dot(w, s, a), z)  # w += δ z
            s, a, done = s_next, a_next, terminated or truncated
        w[:] = updated


@takes_options(LinearControlSetup)
def sarsa_lambda(
    env: AnyEnvironment,
    *,
    lam: float = DEFAULT_LAM,
    trace: str = "accumulating",
    offline: bool = False,
    **options: Any,
) -> LinearQRun:
    """Estimate the behaviour's own action values by SARSA(λ), in a table or with features.

    The arguments are those of :func:`td_lambda`. A replacing trace leaves alone the traces of the
    actions that were not taken.
    """
    settings = checks.fraction("lam", lam), is_replacing(trace), checks.flag("offline", offline)
    setup = LinearControlSetup(env, **options)
    sarsa_lambda_loop(
        setup.env, setup.behaviour, setup.phi, setup.w, setup.alpha, setup.rng, *settings
    )
    return setup.result()
