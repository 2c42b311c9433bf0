"""Monte Carlo prediction: move each estimate towards the return that followed."""

from typing import Any

import numpy as np

from rlnotes.core import checks
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.problems.environment import Environment
from rlnotes.problems.policies import PolicyLike
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.runs import PredictionRun
from rlnotes.running.schedules import Rate, Schedule
from rlnotes.tabular.setup import SAMPLE_AVERAGE, PredictionSetup, takes_options


@compiled
def mc_prediction_loop(
    env: Monitor, policy: Actor, v: Floats, alpha: Rate, rng: Rng, every_visit: bool = False
) -> None:
    earlier_visits = np.zeros(len(v), np.int64)
    while env.has_budget():
        s, done, episode = env.reset(rng), False, []
        while not done:
            a = policy.act(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            episode.append((s, r))
            earlier_visits[s] += 1
            s, done = s_next, terminated or truncated

        G = 0.0 if terminated else v[s]  # a time limit is not the end
        for s, r in episode[::-1]:
            G = r + env.gamma * G
            earlier_visits[s] -= 1
            if every_visit or earlier_visits[s] == 0:
                v[s] += alpha.next(s) * (G - v[s])


@takes_options(PredictionSetup)
def mc_prediction(
    env: Environment,
    policy: PolicyLike = None,
    *,
    visits: str = "first",
    alpha: float | Schedule = SAMPLE_AVERAGE,
    **options: Any,
) -> PredictionRun:
    """Estimate the values of ``policy`` from returns, after each episode.

    ``visits`` is ``"first"`` or ``"every"``, and the default step size takes the plain average.
    The unseen tail of a truncated episode is replaced by the estimate of its last state.
    See :ref:`learner-options`.
    """
    every_visit = checks.one_of("visits", visits, ["first", "every"]) == "every"
    setup = PredictionSetup(env, policy, alpha=alpha, **options)
    setup.keep_whole_episodes()
    mc_prediction_loop(setup.env, setup.policy, setup.v, setup.alpha, setup.rng, every_visit)
    run = setup.result()
    if not every_visit:
        setup.warn_if_one_episode(run)
    return run
