"""Off-policy Monte Carlo: reweight one policy's returns to learn about another."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rlnotes.core import checks
from rlnotes.core.compilation import compiled, inlined
from rlnotes.core.types import Bools, Floats, Rng
from rlnotes.problems.environment import Environment, as_problem
from rlnotes.problems.episodes import Episode
from rlnotes.problems.policies import PolicyLike, policy_table, uniform_policy
from rlnotes.running.acting import (
    Behaviour,
    FixedBehaviour,
    Policy,
    obeying,
)
from rlnotes.running.monitor import Monitor
from rlnotes.running.runs import PredictionRun
from rlnotes.running.schedules import Rate, Schedule
from rlnotes.tabular.behaviour import logged_episodes, require_coverage
from rlnotes.tabular.setup import SAMPLE_AVERAGE, PredictionSetup, takes_options


@inlined
def weighted_step(mean_rho: Floats, entry: Any, rho: float, step: float) -> float:
    # With steps 1/n, mean_rho is C/n, and the result is rho/C.
    mean_rho[entry] = (1 - step) * mean_rho[entry] + step * rho
    return step * rho / mean_rho[entry] if mean_rho[entry] > 0 else 0.0


@compiled
def off_policy_mc_prediction_loop(
    env: Monitor,
    behaviour: Behaviour,
    v: Floats,
    alpha: Rate,
    rng: Rng,
    pi: Policy,
    weighted: bool,
    every_visit: bool,
    usable: Bools,
) -> None:
    earlier_visits, mean_rho = np.zeros(len(v), np.int64), np.ones(len(v))
    while env.has_budget():
        s, done, episode = env.reset(rng), False, []
        while not done:
            a, b = behaviour.act_with_probability(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            episode.append((s, a, b, r))
            earlier_visits[s] += 1
            s, done = s_next, terminated or truncated

        G, rho = 0.0 if terminated else v[s], 1.0
        for s, a, b, r in episode[::-1]:
            G = r + env.gamma * G
            rho *= pi.probability(s, a) / b
            earlier_visits[s] -= 1
            if every_visit or earlier_visits[s] == 0:
                usable[s] |= rho > 0
                if weighted:
                    v[s] += weighted_step(mean_rho, s, rho, alpha.next(s)) * (G - v[s])
                else:
                    v[s] += alpha.next(s) * (rho * G - v[s])


@takes_options(PredictionSetup)
def off_policy_mc_prediction(
    env: Environment,
    policy: PolicyLike = None,
    *,
    behaviour: PolicyLike = None,
    sampling: str = "weighted",
    visits: str = "first",
    check_coverage: bool = True,
    alpha: float | Schedule = SAMPLE_AVERAGE,
    experience: Iterable[Episode] | None = None,
    **options: Any,
) -> PredictionRun:
    """Estimate the values of ``policy`` from the returns of another, by importance sampling.

    The unseen tail of a truncated episode is replaced by the estimate of its last state. Where all
    the returns have the weight 0, the weighted estimate is 0/0, and has :ref:`no data <no-data>`.
    The ordinary one is 0, as it must be to be unbiased.

    Args:
        env: The problem.
        policy: The target policy.
        behaviour: The policy that acts; by default the uniform one.
        sampling: ``"weighted"`` divides the sum of the reweighted returns by the sum of the
            ratios, and ``"ordinary"`` by their number.
        visits: ``"first"`` or ``"every"``.
        check_coverage: Whether to refuse a behaviour that never takes an action of the target's.
        alpha: By default 1/n, which gives those two averages. Any other step size is used for
            the running means of both the reweighted returns and the ratios; the second starts at 1.
        experience: Episodes with their actions. ``behaviour`` must say what chose them.
        **options: See :ref:`learner-options`.
    """
    weighted = checks.one_of("sampling", sampling, ["weighted", "ordinary"]) == "weighted"
    every_visit = checks.one_of("visits", visits, ["first", "every"]) == "every"
    problem = as_problem(env)
    if experience is not None:
        experience = logged_episodes(problem, experience, behaviour)
    pi = obeying(problem, policy_table(problem, policy))
    b = obeying(
        problem, uniform_policy(problem) if behaviour is None else policy_table(problem, behaviour)
    )
    if checks.flag("check_coverage", check_coverage):
        require_coverage(problem, pi, b)
    acts = b.probabilities if experience is None else None
    setup = PredictionSetup(problem, acts, alpha=alpha, experience=experience, **options)
    setup.keep_whole_episodes()
    usable = np.zeros(problem.n_states, dtype=bool)
    actor = FixedBehaviour(setup.policy, b)
    off_policy_mc_prediction_loop(
        setup.env, actor, setup.v, setup.alpha, setup.rng, pi, weighted, every_visit, usable
    )
    run = setup.result(usable if weighted else None)
    if not every_visit:
        setup.warn_if_one_episode(run)
    return run
