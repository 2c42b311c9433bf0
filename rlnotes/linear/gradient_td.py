"""GTD2 and TDC: descend the projected Bellman error, with a second vector of weights to help."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.linear.features import Features
from rlnotes.linear.off_policy_setup import OffPolicySetup
from rlnotes.linear.runs import LinearValueRun
from rlnotes.linear.setup import AnyEnvironment
from rlnotes.running.acting import Behaviour, Policy
from rlnotes.running.monitor import Monitor
from rlnotes.running.schedules import Rate, Schedule
from rlnotes.tabular.setup import takes_options


@dataclass(frozen=True, repr=False, eq=False)
class GradientTDRun(LinearValueRun):
    """A :class:`LinearValueRun` of :func:`gtd2` or :func:`tdc`.

    Attributes:
        h: The final auxiliary weights. hᵀφ(s) estimates the projected Bellman error in s.
    """

    h: Floats


@compiled
def gtd2_loop(
    env: Monitor,
    behaviour: Behaviour,
    pi: Policy,
    phi: Features,
    w: Floats,
    h: Floats,
    alpha: Rate,
    beta: Rate,
    rng: Rng,
) -> None:
    while env.has_budget():
        s, done = env.reset(rng), False
        while not done:
            a, b = behaviour.act_with_probability(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            rho = pi.probability(s, a) / b
            gamma = 0.0 if terminated else env.gamma
            delta = r + gamma * phi.dot(w, s_next) - phi.dot(w, s)
            expected, step = phi.dot(h, s), alpha.next(s) * rho
            phi.add_to(w, step * expected, s)
            phi.add_to(w, -step * gamma * expected, s_next)
            phi.add_to(h, beta.next(s) * (rho * delta - expected), s)
            s, done = s_next, terminated or truncated


@compiled
def tdc_loop(
    env: Monitor,
    behaviour: Behaviour,
    pi: Policy,
    phi: Features,
    w: Floats,
    h: Floats,
    alpha: Rate,
    beta: Rate,
    rng: Rng,
) -> None:
    while env.has_budget():
        s, done = env.reset(rng), False
        while not done:
            a, b = behaviour.act_with_probability(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            rho = pi.probability(s, a) / b
            gamma = 0.0 if terminated else env.gamma
            delta = r + gamma * phi.dot(w, s_next) - phi.dot(w, s)
            expected, step = phi.dot(h, s), alpha.next(s) * rho
            phi.add_to(w, step * delta, s)  # the one line that differs from GTD2
            phi.add_to(w, -step * gamma * expected, s_next)
            phi.add_to(h, beta.next(s) * (rho * delta - expected), s)
            s, done = s_next, terminated or truncated


@takes_options(OffPolicySetup)
def gtd2(
    env: AnyEnvironment, policy: Any = None, *, beta: float | Schedule | None = None, **options: Any
) -> GradientTDRun:
    """Estimate the values of ``policy`` by GTD2, while ``behaviour`` acts.

    With small enough steps it is stable in the mean at any ratio of ``beta`` to ``alpha``. See
    :ref:`off-policy-options`.
    """
    return _run(gtd2_loop, OffPolicySetup(env, policy, **options), beta)


@takes_options(OffPolicySetup)
def tdc(
    env: AnyEnvironment, policy: Any = None, *, beta: float | Schedule | None = None, **options: Any
) -> GradientTDRun:
    """Estimate the values of ``policy`` by TD with gradient correction, while ``behaviour`` acts.

    It can diverge if ``beta`` is too small beside ``alpha``. See :ref:`off-policy-options`.
    """
    return _run(tdc_loop, OffPolicySetup(env, policy, **options), beta)


def _run(
    loop: Callable[..., None], setup: OffPolicySetup, given: float | Schedule | None
) -> GradientTDRun:
    alpha, h = setup.alpha, np.zeros_like(setup.w)
    like_alpha = alpha._replace(uses=alpha.uses.copy())
    beta = like_alpha if given is None else setup.step_size(given, "beta")
    loop(setup.env, setup.behaviour, setup.pi, setup.phi, setup.w, h, alpha, beta, setup.rng)
    if not np.isfinite(h).all():
        raise ValueError("the auxiliary weights overflowed: lower beta, or scale down the features")
    return GradientTDRun(h=h, **setup.records())
