"""Off-policy TD with features, and GTD2 and TDC, which descend the projected Bellman error."""

from typing import Any

import numpy as np

from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.linear.features import Features
from rlnotes.linear.runs import LinearValueRun
from rlnotes.linear.weights import LINEAR, linear_prediction
from rlnotes.problems.environment import ContinuousEnvironment
from rlnotes.running.acting import Behaviour, FixedPolicy, Policy
from rlnotes.running.monitor import Monitor
from rlnotes.running.options import OFF_POLICY, PREDICTION, takes
from rlnotes.running.schedules import Rate
from rlnotes.running.setup import Setup

_OPTIONS = PREDICTION | LINEAR | OFF_POLICY


class GradientTDRun(LinearValueRun):
    """A :class:`LinearValueRun` of :func:`gtd2` or :func:`tdc`.

    Attributes:
        h: The final auxiliary weights. hᵀφ(s) estimates the projected Bellman error in s.
    """

    h: Floats


@compiled
def off_policy_td_loop(
    env: Monitor, behaviour: Behaviour, pi: Policy, phi: Features, w: Floats, alpha: Rate, rng: Rng
) -> None:
    while env.has_budget():
        s, done = env.reset(rng), False
        while not done:
            a, b = behaviour.act_with_probability(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            rho = pi.probability(s, a) / b
            gamma = 0.0 if terminated else env.gamma
            delta = r + gamma * phi.dot(w, s_next) - phi.dot(w, s)
            phi.add_to(w, alpha.next(s) * rho * delta, s)  # w += α ρ δ φ(s)
            s, done = s_next, terminated or truncated


@takes(_OPTIONS)
def off_policy_td(env: ContinuousEnvironment, policy: Any = None, **options: Any) -> LinearValueRun:
    """Estimate the values of ``policy`` by linear TD(0), while ``behaviour`` acts.

    With features other than a table it may diverge, whatever the step size, and the result then
    says so. See :ref:`off-policy-options`.
    """
    return off_policy_prediction(env, policy, **options).run(off_policy_td_loop)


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


@takes(_OPTIONS, beta=None)
def gtd2(env: ContinuousEnvironment, policy: Any = None, **options: Any) -> GradientTDRun:
    """Estimate the values of ``policy`` by GTD2, while ``behaviour`` acts.

    With small enough steps it is stable in the mean at any ratio of ``beta`` to ``alpha``. See
    :ref:`off-policy-options`.
    """
    return _with_auxiliary(gtd2_loop, env, policy, **options)


@takes(_OPTIONS, beta=None)
def tdc(env: ContinuousEnvironment, policy: Any = None, **options: Any) -> GradientTDRun:
    """Estimate the values of ``policy`` by TD with gradient correction, while ``behaviour`` acts.

    It can diverge if ``beta`` is too small beside ``alpha``. See :ref:`off-policy-options`.
    """
    return _with_auxiliary(tdc_loop, env, policy, **options)


def off_policy_prediction(env: Any, policy: Any, **options: Any) -> Setup:
    """A run that fits the values of ``policy``. The step that the weights feel is αρ."""
    setup = linear_prediction(env, policy, 2, True, **options)
    weights, pi, b = setup.estimate, setup.pi, setup.behaviour.policy
    largest_ratio = setup.problem.n_actions
    if isinstance(pi, FixedPolicy) and isinstance(b, FixedPolicy):
        weights.teaching, taken = pi.probabilities > 0, b.probabilities > 0
        largest_ratio = max(1.0, (pi.probabilities[taken] / b.probabilities[taken]).max())
    weights.default_alpha /= largest_ratio
    setup.alpha = setup.step_size(setup.options.alpha)
    return setup


def _with_auxiliary(loop: Any, env: Any, policy: Any, beta: Any, **options: Any) -> GradientTDRun:
    setup = off_policy_prediction(env, policy, **options)
    beta = setup.step_size(options["alpha"] if beta is None else beta, "beta")
    h = np.zeros_like(setup.estimate.array)
    run = setup.run(loop, h=h, beta=beta)
    if not np.isfinite(h).all():
        raise ValueError("the auxiliary weights overflowed: lower beta, or scale down the features")
    return GradientTDRun(h=h, **vars(run))
