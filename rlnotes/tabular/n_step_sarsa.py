"""n-step SARSA, on the behaviour's own policy or, by importance sampling, on another."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from rlnotes.core import checks
from rlnotes.core.compilation import compilable, compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.problems.environment import Environment, as_problem
from rlnotes.problems.episodes import Episode
from rlnotes.problems.policies import PolicyLike
from rlnotes.running.acting import Actor, Behaviour, EpsilonGreedy, FixedBehaviour, Policy
from rlnotes.running.monitor import Monitor
from rlnotes.running.runs import ControlRun
from rlnotes.running.schedules import Rate
from rlnotes.tabular.behaviour import logged_episodes, require_coverage
from rlnotes.tabular.n_step_td import DEFAULT_N, look_ahead
from rlnotes.tabular.setup import ControlSetup, takes_options


@compilable
class OnPolicy(NamedTuple):
    """A behaviour that is its own target."""

    actor: Actor

    def act_with_ratio(self, s: int, rng: Rng) -> tuple[int, float]:
        """An action for state ``s``, and its importance ratio, which is 1."""
        return self.actor.act(s, rng), 1.0


@compilable
class OffPolicy(NamedTuple):
    """A behaviour whose actions are weighed for the target policy ``pi``."""

    behaviour: Behaviour
    pi: Policy

    def act_with_ratio(self, s: int, rng: Rng) -> tuple[int, float]:
        """An action for state ``s``, and its importance ratio as it is taken."""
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


@takes_options(ControlSetup)
def n_step_sarsa(
    env: Environment,
    *,
    n: int = DEFAULT_N,
    target: PolicyLike = None,
    check_coverage: bool = True,
    experience: Iterable[Episode] | None = None,
    **options: Any,
) -> ControlRun:
    """Estimate action values from ``n`` rewards and the estimate that follows them.

    Args:
        env: The problem.
        n: From 1 to 10,000. On-policy, 1 gives :func:`sarsa`.
        target: The policy to learn about: a fixed one, ``"greedy"``, or by default the behaviour.
            Each update is multiplied by the importance ratios of up to ``n`` later actions, so
            keep ``alpha`` times their product below about 1. A table that overflows is an error.
        check_coverage: Whether to refuse a behaviour that never takes an action that the target
            may take, or an ``epsilon`` that reaches 0.
        experience: Episodes with their actions. With a ``target``, ``behaviour`` must say what
            chose them.
        **options: See :ref:`learner-options`.
    """
    check_coverage = checks.flag("check_coverage", check_coverage)
    if target is not None and experience is not None:
        experience = logged_episodes(as_problem(env), experience, options.get("behaviour"))
    setup = ControlSetup(env, experience=experience, **options)
    actor = (
        OnPolicy(setup.behaviour) if target is None else _off_policy(setup, target, check_coverage)
    )
    with np.errstate(over="ignore", invalid="ignore"):
        n_step_sarsa_loop(setup.env, actor, setup.q, setup.alpha, setup.rng, look_ahead(n))
    if target is not None and not np.isfinite(setup.q[setup.tried]).all():
        raise ValueError(
            "the estimates overflowed, since the importance ratios multiply the step size: "
            "lower alpha or n, or bring the behaviour closer to the target"
        )
    return setup.result()


def _off_policy(setup: ControlSetup, target: PolicyLike, check_coverage: bool) -> OffPolicy:
    pi = setup.target_policy(target)
    if check_coverage:
        require_coverage(setup.problem, pi, setup.policy)
    if isinstance(setup.behaviour, EpsilonGreedy):
        return OffPolicy(setup.behaviour, pi)
    return OffPolicy(FixedBehaviour(setup.behaviour, setup.policy), pi)
