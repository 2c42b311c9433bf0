"""Off-policy Monte Carlo: reweight one policy's returns to learn about another."""

from typing import Any

import numpy as np

from rlnotes.core import checks
from rlnotes.core.compilation import compiled, inlined
from rlnotes.core.types import Bools, Floats, Rng
from rlnotes.problems.environment import Environment
from rlnotes.problems.guards import heeding
from rlnotes.problems.policies import PolicyLike
from rlnotes.running.acting import Behaviour, EpsilonGreedy, Policy
from rlnotes.running.monitor import Monitor
from rlnotes.running.options import CONTROL, OFF_POLICY, PREDICTION, SAMPLE_AVERAGE, takes
from rlnotes.running.runs import ControlRun, PredictionRun
from rlnotes.running.schedules import Rate
from rlnotes.tabular.monte_carlo import average_returns, is_every, warn_if_stalled
from rlnotes.tabular.value_table import control, prediction, target_policy

_UNTRIED = -1e300  # below any return, yet not the -inf of an unavailable action


class OffPolicyRun(ControlRun):
    """A :class:`ControlRun` whose ``estimated`` entries had a return of positive weight.

    If ``initial`` was given, they are all the available ones.
    """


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


@takes(PREDICTION | OFF_POLICY, alpha=SAMPLE_AVERAGE)
def off_policy_mc_prediction(
    env: Environment,
    policy: PolicyLike = None,
    *,
    sampling: str = "weighted",
    visits: str = "first",
    **options: Any,
) -> PredictionRun:
    """Estimate the values of ``policy`` from the returns of another, by importance sampling.

    The unseen tail of a truncated episode is replaced by the estimate of its last state. Where all
    the returns have the weight 0, the weighted estimate is 0/0, and has :ref:`no data <no-data>`.
    The ordinary one is 0, as it must be to be unbiased.

    Args:
        sampling: ``"weighted"`` divides the sum of the reweighted returns by the sum of the
            ratios, and ``"ordinary"`` by their number.
        visits: ``"first"`` or ``"every"``.
        alpha: By default 1/n, which gives those two averages. Any other step size is used for
            the running means of both the reweighted returns and the ratios; the second starts at 1.
        **options: See :ref:`learner-options`. ``behaviour`` is uniform by default.
    """
    weighted = checks.one_of("sampling", sampling, ["weighted", "ordinary"]) == "weighted"
    every_visit, setup = is_every(visits), prediction(env, policy, True, **options)
    average_returns(setup, once_an_episode=not every_visit)
    usable = setup.estimate.usable = np.full(setup.problem.n_states, not weighted)
    own = {"weighted": weighted, "every_visit": every_visit, "usable": usable}
    return setup.run(off_policy_mc_prediction_loop, **own)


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


@takes(CONTROL | OFF_POLICY, alpha=SAMPLE_AVERAGE)
def off_policy_mc_control(
    env: Environment, *, target: PolicyLike = "greedy", **options: Any
) -> OffPolicyRun:
    """Estimate a target policy's action values by weighted importance sampling, on every visit.

    A truncated episode's unseen tail is replaced by the target's mean estimate in its last state.

    The greedy target learns only from the greedy tails of episodes. An action with no return yet
    has :ref:`no data <no-data>`, and ranks below all others, since one that merely looked best
    would end every backward pass. An ε-greedy behaviour, ``v`` and ``policy`` rank it so too.

    Short tails are the likeliest to be greedy, so where steps cost, the estimates stay too high
    for a long time, the more so the further the behaviour is from greedy. On an MDP where γ = 1
    or every step costs, there is a warning if the greedy policy cannot terminate from a start.

    Args:
        target: ``"greedy"``, which follows the estimates and shares its choice among ties, or a
            fixed policy. For ``check_coverage``, the greedy target may take any action.
        alpha: As in :func:`off_policy_mc_prediction`. Only returns of positive weight count.
        initial: A first estimate, by which untried actions are then ranked, as in the textbook
            algorithm. One above the true values can stall learning for good.
        **options: See :ref:`learner-options`.
    """
    setup, guessed = control(env, **options), options["initial"] is not None
    average_returns(setup)
    table, untried = setup.estimate, np.where(setup.problem.available, _UNTRIED, -np.inf)
    ranked = table.array if guessed else heeding(setup.problem, untried)
    setup.learn_about(target_policy(setup, "greedy" if target is None else target))
    behaviour, pi = (
        policy._replace(q=ranked) if isinstance(policy, EpsilonGreedy) else policy
        for policy in (setup.behaviour, setup.pi)
    )
    setup.call(off_policy_mc_control_loop, behaviour=behaviour, pi=pi, ranked=ranked)
    table.usable = ranked > _UNTRIED
    table.supplied |= guessed
    run = OffPolicyRun(**vars(table.result(setup)))
    if isinstance(pi, EpsilonGreedy):
        cause = "This method learns only from the greedy tails of episodes, and may not recover"
        advice = "raise max_steps if episodes were truncated, or use q_learning"
        warn_if_stalled(env, run.policy, f"{cause}; {advice}")
    return run
