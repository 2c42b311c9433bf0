"""n-step TD: wait for n rewards, and only then bootstrap."""

from typing import Any

from rlnotes.core import checks
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.problems.environment import Environment
from rlnotes.problems.policies import PolicyLike
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.runs import PredictionRun
from rlnotes.running.schedules import Rate
from rlnotes.running.time_limit import DEFAULT_MAX_STEPS
from rlnotes.tabular.setup import PredictionSetup, takes_options

DEFAULT_N = 4


def look_ahead(n: int) -> int:
    """``n``, checked. Every update costs n operations, in a loop that cannot be interrupted."""
    n = checks.count("n", n)
    if n > DEFAULT_MAX_STEPS:
        raise ValueError(
            f"n is {n:,}, and the limit is {DEFAULT_MAX_STEPS:,}; for whole returns, "
            "use a Monte Carlo method"
        )
    return n


@compiled
def n_step_td_loop(env: Monitor, policy: Actor, v: Floats, alpha: Rate, rng: Rng, n: int) -> None:
    while env.has_budget():
        s, done, waiting = env.reset(rng), False, []
        while not done:
            a = policy.act(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            waiting.append((s, r))
            s, done = s_next, terminated or truncated

            while len(waiting) == n or (done and len(waiting) > 0):
                G = 0.0 if terminated else v[s]
                for k in range(len(waiting) - 1, -1, -1):
                    _, r = waiting[k]
                    G = r + env.gamma * G
                oldest, _ = waiting.pop(0)
                v[oldest] += alpha.next(oldest) * (G - v[oldest])


@takes_options(PredictionSetup)
def n_step_td(
    env: Environment, policy: PolicyLike = None, *, n: int = DEFAULT_N, **options: Any
) -> PredictionRun:
    """Estimate the values of ``policy`` from ``n`` rewards and the estimate that follows them.

    ``n`` is from 1, which gives :func:`td0`, to 10,000. When an episode ends, the states that are
    still waiting make do with fewer rewards. See :ref:`learner-options`.
    """
    setup = PredictionSetup(env, policy, **options)
    n_step_td_loop(setup.env, setup.policy, setup.v, setup.alpha, setup.rng, look_ahead(n))
    return setup.result()
