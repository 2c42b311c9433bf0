"""Gradient Monte Carlo: stochastic gradient descent on the value error."""

from typing import Any

from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.linear.features import Features
from rlnotes.linear.runs import LinearValueRun
from rlnotes.linear.setup import AnyEnvironment, LinearPredictionSetup
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.schedules import Rate
from rlnotes.tabular.setup import takes_options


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


@takes_options(LinearPredictionSetup)
def gradient_mc(env: AnyEnvironment, policy: Any = None, **options: Any) -> LinearValueRun:
    """Fit linear values to the return from every visit, after each episode.

    The unseen tail of a truncated episode is replaced by the estimate of its last state.
    See :ref:`linear-options`.
    """
    setup = LinearPredictionSetup(env, policy, None, **options)
    gradient_mc_loop(setup.env, setup.policy, setup.phi, setup.w, setup.alpha, setup.rng)
    return setup.result()
