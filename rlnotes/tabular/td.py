"""TD(0): move each estimate towards the reward plus the estimate of the next state."""

from typing import Any

from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.problems.environment import Environment
from rlnotes.problems.policies import PolicyLike
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.runs import PredictionRun
from rlnotes.running.schedules import Rate
from rlnotes.tabular.setup import PredictionSetup, run_prediction, takes_options


@compiled
def td0_loop(env: Monitor, policy: Actor, v: Floats, alpha: Rate, rng: Rng) -> None:
    while env.has_budget():
        s, done = env.reset(rng), False
        while not done:
            a = policy.act(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            target = r if terminated else r + env.gamma * v[s_next]
            v[s] += alpha.next(s) * (target - v[s])
            s, done = s_next, terminated or truncated


@takes_options(PredictionSetup)
def td0(env: Environment, policy: PolicyLike = None, **options: Any) -> PredictionRun:
    """Estimate the values of ``policy`` by TD(0).

    A problem that offers no choice needs no policy. See :ref:`learner-options`.
    """
    return run_prediction(td0_loop, env, policy, **options)
