"""Q-learning, plain, double and averaged: bootstrap from the best next action."""

from typing import Any

from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.problems.environment import Environment
from rlnotes.problems.greedy import greedy_action
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.options import CONTROL, SAMPLE_AVERAGE, takes
from rlnotes.running.runs import ControlRun
from rlnotes.running.schedules import Rate, decay
from rlnotes.tabular.value_table import control


@compiled
def q_learning_loop(env: Monitor, behaviour: Actor, q: Floats, alpha: Rate, rng: Rng) -> None:
    while env.has_budget():
        s, done = env.reset(rng), False
        while not done:
            a = behaviour.act(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            target = r if terminated else r + env.gamma * max(q[s_next])
            q[s, a] += alpha.next(s, a) * (target - q[s, a])
            s, done = s_next, terminated or truncated


@takes(CONTROL)
def q_learning(env: Environment, **options: Any) -> ControlRun:
    """Estimate the optimal action values by Q-learning.

    Give the run's length as ``episodes`` or ``steps``. It acts ε-greedily, with an ``epsilon`` of
    0.1 by default, unless ``behaviour`` fixes the policy. See :ref:`learner-options`.
    """
    return control(env, **options).run(q_learning_loop)


@compiled
def double_q_learning_loop(
    env: Monitor,
    behaviour: Actor,
    q: Floats,
    tables: tuple[Floats, Floats],
    alphas: tuple[Rate, Rate],
    rng: Rng,
) -> None:
    while env.has_budget():
        s, done = env.reset(rng), False
        while not done:
            a = behaviour.act(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            coin = int(rng.random() < 0.5)
            q1, q2 = tables[coin], tables[1 - coin]
            best = greedy_action(q1[s_next], rng)
            target = r if terminated else r + env.gamma * q2[s_next, best]
            q1[s, a] += alphas[coin].next(s, a) * (target - q1[s, a])
            q[s, a] = (q1[s, a] + q2[s, a]) / 2  # the behaviour follows the mean
            s, done = s_next, terminated or truncated


@takes(CONTROL)
def double_q_learning(env: Environment, **options: Any) -> ControlRun:
    """Estimate the optimal action values by double Q-learning.

    One table picks the next action and the other values it. The result holds their mean, and
    each counts its own visits for the step size. See :ref:`learner-options`.
    """
    setup = control(env, **options)
    tables = setup.estimate.copy(), setup.estimate.copy()
    alphas = setup.alpha, setup.step_size(options["alpha"])
    return setup.run(double_q_learning_loop, tables=tables, alphas=alphas)


@compiled
def averaged_q_learning_loop(
    env: Monitor, behaviour: Actor, q: Floats, average: Floats, alpha: Rate, share: Rate, rng: Rng
) -> None:
    while env.has_budget():
        s, done = env.reset(rng), False
        while not done:
            a = behaviour.act(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            target = r if terminated else r + env.gamma * max(q[s_next])
            q[s, a] += alpha.next(s, a) * (target - q[s, a])
            average[s, a] += share.next(s, a) * (q[s, a] - average[s, a])  # the share is 1/k
            s, done = s_next, terminated or truncated


@takes(CONTROL, alpha=decay(power=0.6))
def averaged_q_learning(env: Environment, **options: Any) -> ControlRun:
    """Estimate the optimal action values by Q-learning with Polyak-Ruppert averaging.

    The result holds the mean of the values that each entry has had after its updates, and an
    ε-greedy behaviour follows that mean. With a fixed ``behaviour`` and one optimal policy, its
    error in the long run is that of :func:`zap_q_learning`, for two tables in place of a matrix.
    But a mean is slow to forget the early tables: at a long horizon, or where actions nearly tie,
    :func:`q_learning` with the step ``decay(rate=1 - gamma)`` gets near much sooner.

    ``alpha`` is the step size of the table that is averaged. The long-run error is the least
    possible for powers between 0.5 and 1. See :ref:`learner-options`.
    """
    setup = control(env, **options)
    table, share = setup.estimate, setup.step_size(SAMPLE_AVERAGE)
    return setup.run(averaged_q_learning_loop, q=table.copy(), average=table.array, share=share)
