"""Off-policy Monte Carlo control: a greedy target, learned from the tails of episodes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlnotes.core import checks
from rlnotes.core.compilation import compiled, inlined
from rlnotes.core.types import Floats, Rng
from rlnotes.problems.environment import Environment, as_problem
from rlnotes.problems.episodes import Episode
from rlnotes.problems.masks import heeding
from rlnotes.problems.policies import PolicyLike
from rlnotes.running.acting import (
    Behaviour,
    EpsilonGreedy,
    FixedBehaviour,
    Policy,
)
from rlnotes.running.monitor import Monitor
from rlnotes.running.runs import ControlRun
from rlnotes.running.schedules import Rate, Schedule
from rlnotes.tabular.behaviour import logged_episodes, require_coverage
from rlnotes.tabular.off_policy_mc import weighted_step
from rlnotes.tabular.setup import SAMPLE_AVERAGE, ControlSetup, takes_options
from rlnotes.tabular.stalling import warn_if_stalled

_UNTRIED = -1e300  # below any return, yet not the -inf of an unavailable action
_STALL_ADVICE = (
    "This method learns only from the greedy tails of episodes, and may not recover; "
    "raise max_steps if episodes were truncated, or use q_learning"
)


@dataclass(frozen=True, repr=False, eq=False)
class OffPolicyRun(ControlRun):
    """A :class:`ControlRun` whose ``estimated`` entries had a return of positive weight.

    If ``initial`` was given, they are all the available ones.
    """


@inlined
def mean_estimate(pi: Policy, q: Floats, s: int) -> float:
    # Unlike pi.average, this lets pi choose by one table and be paid from another.
    total = 0.0
    for a in range(q.shape[1]):
        if q[s, a] > -np.inf:
            total += pi.probability(s, a) * q[s, a]
    return total


@compiled
def off_policy_mc_control_loop(
    env: Monitor, behaviour: Behaviour, q: Floats, alpha: Rate, rng: Rng, pi: Policy, ranked: Floats
) -> None:
    mean_rho = np.ones(q.shape)
    while env.has_budget():
        s, done, episode = env.reset(rng), False, []
        while not done:
            a, b = behaviour.act_with_probability(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            episode.append((s, a, b, r))
            s, done = s_next, terminated or truncated

        G, rho = 0.0 if terminated else mean_estimate(pi, q, s), 1.0
        for s, a, b, r in episode[::-1]:
            G = r + env.gamma * G
            q[s, a] += weighted_step(mean_rho, (s, a), rho, alpha.next(s, a)) * (G - q[s, a])
            ranked[s, a] = q[s, a]  # what a greedy pi compares: the actions that have a return
            rho *= pi.probability(s, a) / b  # after the update: q[s, a] takes a as given
            if rho == 0:
                break  # every earlier step has weight 0 too


@takes_options(ControlSetup)
def off_policy_mc_control(
    env: Environment,
    *,
    target: PolicyLike = "greedy",
    check_coverage: bool = True,
    alpha: float | Schedule = SAMPLE_AVERAGE,
    initial: Any = None,
    experience: Iterable[Episode] | None = None,
    **options: Any,
) -> OffPolicyRun:
    """Estimate a target policy's action values by weighted importance sampling, on every visit.

    The unseen tail of a truncated episode is replaced by the target's mean estimate in its last
    state.

    The greedy target learns only from the greedy tails of episodes. It ranks an action
    that has no return yet below all others, since one that merely looked best would end every
    backward pass. So do an ε-greedy behaviour and the result's ``v`` and ``policy``. Such an
    action has :ref:`no data <no-data>`.

    Short tails are the likeliest to be greedy, so where steps cost, the estimates stay too high
    for a long time, the more so the further the behaviour is from greedy. On an MDP where γ = 1
    or every step costs, there is a warning if the greedy policy cannot terminate from a start.

    Args:
        env: The problem.
        target: ``"greedy"``, which follows the estimates and shares its choice among ties, or a
            fixed policy.
        check_coverage: Whether to refuse a behaviour that never takes an action that the target
            may take, or an ``epsilon`` that reaches 0. The greedy target may take any action.
        alpha: As in :func:`off_policy_mc_prediction`. Only returns of positive weight count.
        initial: A first estimate, by which untried actions are then ranked, as in the textbook
            algorithm. One above the true values can stall learning for good.
        experience: Episodes with their actions. ``behaviour`` must say what chose them.
        **options: See :ref:`learner-options`.
    """
    if experience is not None:
        experience = logged_episodes(as_problem(env), experience, options.get("behaviour"))
    setup = ControlSetup(env, alpha=alpha, initial=initial, experience=experience, **options)
    setup.keep_whole_episodes()
    setup.report_only_data()
    pi = setup.target_policy("greedy" if target is None else target)
    ranked = np.where(setup.problem.available, _UNTRIED, -np.inf) if initial is None else setup.q
    heeding(setup.problem, ranked)
    if isinstance(pi, EpsilonGreedy):
        pi = pi._replace(q=ranked)
    if checks.flag("check_coverage", check_coverage):
        require_coverage(setup.problem, pi, setup.policy)
    if isinstance(setup.policy, EpsilonGreedy):
        # With experience, this is reached only if there is just one action to record.
        actor: Behaviour = setup.policy._replace(q=ranked)
    else:
        actor = FixedBehaviour(setup.behaviour, setup.policy)
    off_policy_mc_control_loop(setup.env, actor, setup.q, setup.alpha, setup.rng, pi, ranked)
    fields = vars(setup.result(usable=ranked > _UNTRIED))
    if initial is not None:
        fields["estimated"] = setup.problem.available.copy()
    run = OffPolicyRun(**fields)
    setup.warn_if_one_episode(run)
    if isinstance(pi, EpsilonGreedy):
        warn_if_stalled(env, run.policy, _STALL_ADVICE)
    return run
