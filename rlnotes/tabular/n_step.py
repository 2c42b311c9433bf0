"""n-step methods: wait for n rewards, and only then bootstrap."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, limits
from rlnotes.core.compilation import compilable, compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.problems.environment import Environment
from rlnotes.problems.episodes import discounted_returns
from rlnotes.problems.policies import PolicyLike
from rlnotes.running.acting import Actor, Behaviour, Policy
from rlnotes.running.monitor import Monitor
from rlnotes.running.options import CONTROL, OFF_POLICY, PREDICTION, takes
from rlnotes.running.runs import ControlRun, PredictionRun
from rlnotes.running.schedules import Rate
from rlnotes.tabular.value_table import control, prediction, target_policy


def look_ahead(n: int) -> int:
    """``n``, checked. Every update costs n operations."""
    advice = "for whole returns, use a Monte Carlo method"
    return checks.at_most("n", checks.count("n", n), limits.LOOK_AHEAD, advice)


def n_step_returns(rewards: ArrayLike, values: ArrayLike, gamma: float, *, n: int) -> Floats:
    """The ``n``-step return from every step of an episode. See :func:`lambda_returns`."""
    return lambda_returns(rewards, values, gamma, lam=1.0, n=checks.count("n", n))


def lambda_returns(
    rewards: ArrayLike, values: ArrayLike, gamma: float, *, lam: float, n: int | None = None
) -> Floats:
    """The λ-return from every step of an episode.

    Args:
        rewards: R₁, ..., R_T.
        values: The estimates of S₀, ..., S_T. The last is 0 if the episode terminated.
        lam: λ, from 0, for the TD target, to 1, for the whole return.
        n: Truncates each return after this many steps.
    """
    paid, v = checks.finite_floats("rewards", rewards), checks.finite_floats("values", values)
    if paid.ndim != 1 or v.shape != (len(paid) + 1,):
        raise ValueError(
            "give flat lists, with one more value than rewards: the last state's, which is 0 if "
            f"it is terminal. These have the shapes {paid.shape} and {v.shape}"
        )
    gamma = checks.fraction("gamma", gamma)
    fade = gamma * checks.fraction("lam", lam)
    deltas = paid + gamma * v[1:] - v[:-1]
    if n is None or (n := checks.count("n", n)) >= len(paid):
        return v[:-1] + discounted_returns(deltas, fade)
    return v[:-1] + np.convolve(deltas[::-1], fade ** np.arange(n))[: len(paid)][::-1]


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


@takes(PREDICTION)
def n_step_td(
    env: Environment, policy: PolicyLike = None, *, n: int = 4, **options: Any
) -> PredictionRun:
    """Estimate the values of ``policy`` from ``n`` rewards and the estimate that follows them.

    ``n`` is from 1, which gives :func:`td0`, to 10,000. When an episode ends, the states that are
    still waiting make do with fewer rewards. See :ref:`learner-options`.
    """
    return prediction(env, policy, **options).run(n_step_td_loop, n=look_ahead(n))


@compilable
class OnPolicy(NamedTuple):
    """A behaviour that is its own target, so that every importance ratio is 1."""

    actor: Actor

    def act_with_ratio(self, s: int, rng: Rng) -> tuple[int, float]:
        return self.actor.act(s, rng), 1.0


@compilable
class OffPolicy(NamedTuple):
    """A behaviour whose actions are weighed for the target policy ``pi``."""

    behaviour: Behaviour
    pi: Policy

    def act_with_ratio(self, s: int, rng: Rng) -> tuple[int, float]:
        a, b = self.behaviour.act_with_probability(s, rng)
        return a, self.pi.probability(s, a) / b


@compiled
def n_step_sarsa_loop(
    env: Monitor, behaviour: OnPolicy | OffPolicy, q: Floats, alpha: Rate, rng: Rng, n: int
) -> None:
    while env.has_budget():
        s, done, waiting = env.reset(rng), False, []
        a, _ = behaviour.act_with_ratio(s, rng)
        while not done:
            s_next, r, terminated, truncated = env.step(s, a, rng)
            a_next, ratio = (a, 1.0) if terminated else behaviour.act_with_ratio(s_next, rng)
            waiting.append((s, a, r, ratio))  # the ratio of the action that follows
            s, a, done = s_next, a_next, terminated or truncated

            while len(waiting) == n or (done and len(waiting) > 0):
                G, rho = 0.0 if terminated else q[s, a], 1.0
                for k in range(len(waiting) - 1, -1, -1):
                    r, ratio = waiting[k][2:]
                    G, rho = r + env.gamma * G, rho * ratio
                oldest = waiting.pop(0)[:2]
                q[oldest] += alpha.next(*oldest) * rho * (G - q[oldest])
                if not np.isfinite(q[oldest]):
                    return  # large ratios have blown the table up


@takes(CONTROL | OFF_POLICY)
def n_step_sarsa(
    env: Environment, *, n: int = 4, target: PolicyLike = None, **options: Any
) -> ControlRun:
    """Estimate action values from ``n`` rewards and the estimate that follows them.

    ``n`` is from 1, which on-policy gives :func:`sarsa`, to 10,000. ``target`` is the policy to
    learn about: a fixed one, ``"greedy"``, or by default the behaviour. Each update is multiplied
    by the importance ratios of up to ``n`` later actions, so keep ``alpha`` times their product
    below about 1. A table that overflows is an error. See :ref:`learner-options`.
    """
    setup = control(env, **options)
    actor: OnPolicy | OffPolicy = OnPolicy(setup.behaviour)
    if target is not None:
        setup.learn_about(target_policy(setup, target))
        actor = OffPolicy(setup.behaviour, setup.pi)
        advice = "lower alpha or n, or bring the behaviour closer to the target"
        setup.estimate.overflow_advice = f"importance ratios multiply the step size, so {advice}"
    with np.errstate(over="ignore", invalid="ignore"):
        return setup.run(n_step_sarsa_loop, behaviour=actor, n=look_ahead(n))
