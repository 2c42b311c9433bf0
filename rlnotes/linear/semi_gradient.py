"""Follow the estimate's gradient towards a target: the return, or a bootstrap held fixed."""

from typing import Any

from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.linear.features import Features
from rlnotes.linear.runs import LinearQRun, LinearValueRun
from rlnotes.linear.weights import LINEAR, linear_control, linear_prediction
from rlnotes.problems.environment import ContinuousEnvironment
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.options import CONTROL, PREDICTION, takes
from rlnotes.running.schedules import Rate


@compiled
def gradient_mc_loop(
    env: Monitor, policy: Actor, phi: Features, w: Floats, alpha: Rate, rng: Rng
) -> None:
    while env.has_budget():
        s, done, episode = env.reset(rng), False, []
        while not done:
            s_next, r, terminated, truncated = env.step(s, policy.act(s, rng), rng)
            episode.append((s, r))
            s, done = s_next, terminated or truncated

        G = 0.0 if terminated else phi.dot(w, s)  # a time limit is not the end
        for s, r in episode[::-1]:
            G = r + env.gamma * G
            error = G - phi.dot(w, s)
            phi.add_to(w, alpha.next(s) * error, s)  # w += α (G − v̂(s)) φ(s)


@takes(PREDICTION | LINEAR)
def gradient_mc(env: ContinuousEnvironment, policy: Any = None, **options: Any) -> LinearValueRun:
    """Fit linear values to the return from every visit, after each episode.

    The unseen tail of a truncated episode is replaced by the estimate of its last state.
    See :ref:`linear-options`.
    """
    return linear_prediction(env, policy, None, **options).run(gradient_mc_loop)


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


@takes(PREDICTION | LINEAR)
def semi_gradient_td(
    env: ContinuousEnvironment, policy: Any = None, **options: Any
) -> LinearValueRun:
    """Estimate the values of ``policy`` by linear TD(0). See :ref:`linear-options`."""
    return linear_prediction(env, policy, **options).run(semi_gradient_td_loop)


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


@takes(CONTROL | LINEAR)
def semi_gradient_sarsa(env: ContinuousEnvironment, **options: Any) -> LinearQRun:
    """Estimate the behaviour's own action values by linear SARSA. See :ref:`linear-options`."""
    return linear_control(env, **options).run(semi_gradient_sarsa_loop)
