"""Semi-gradient TD and SARSA: follow the estimate's gradient, and treat the target as given."""

from typing import Any

from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.linear.features import Features
from rlnotes.linear.runs import LinearQRun, LinearValueRun
from rlnotes.linear.setup import (
    AnyEnvironment,
    LinearControlSetup,
    LinearPredictionSetup,
    run_linear_control,
    run_linear_prediction,
)
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.schedules import Rate
from rlnotes.tabular.setup import takes_options


@compiled
def semi_gradient_td_loop(
    env: Monitor, policy: Actor, phi: Features, w: Floats, alpha: Rate, rng: Rng
) -> None:
    while env.has_budget():
        s, done = env.reset(rng), False
        while not done:
            a = policy.act(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            target = r if terminated else r + env.gamma * phi.dot(w, s_next)
            delta = target - phi.dot(w, s)
            phi.add_to(w, alpha.next(s) * delta, s)  # w += α δ φ(s)
            s, done = s_next, terminated or truncated


@takes_options(LinearPredictionSetup)
def semi_gradient_td(env: AnyEnvironment, policy: Any = None, **options: Any) -> LinearValueRun:
    """Estimate the values of ``policy`` by linear TD(0). See :ref:`linear-options`."""
    return run_linear_prediction(semi_gradient_td_loop, env, policy, **options)


@compiled
def semi_gradient_sarsa_loop(
    env: Monitor, behaviour: Actor, phi: Features, w: Floats, alpha: Rate, rng: Rng
) -> None:
    while env.has_budget():
        s, done = env.reset(rng), False
        a = behaviour.act(s, rng)
        while not done:
            s_next, r, terminated, truncated = env.step(s, a, rng)
            a_next = a if terminated else behaviour.act(s_next, rng)
            target = r if terminated else r + env.gamma * phi.dot(w, s_next, a_next)
            delta = target - phi.dot(w, s, a)
            phi.add_to(w, alpha.next(s, a) * delta, s, a)  # w += α δ φ(s, a)
            s, a, done = s_next, a_next, terminated or truncated


@takes_options(LinearControlSetup)
def semi_gradient_sarsa(env: AnyEnvironment, **options: Any) -> LinearQRun:
    """Estimate the behaviour's own action values by linear SARSA. See :ref:`linear-options`."""
    return run_linear_control(semi_gradient_sarsa_loop, env, **options)
