"""Q-learning with Polyak-Ruppert averaging: take large steps, and report the mean of the tables."""

from typing import Any

from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.problems.environment import Environment
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.runs import ControlRun
from rlnotes.running.schedules import Rate, Schedule, decay, step_size
from rlnotes.tabular.setup import SAMPLE_AVERAGE, ControlSetup, takes_options

_POLYNOMIAL = decay(power=0.6)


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


@takes_options(ControlSetup)
def averaged_q_learning(
    env: Environment, *, alpha: float | Schedule = _POLYNOMIAL, **options: Any
) -> ControlRun:
    """Estimate the optimal action values by Q-learning with Polyak-Ruppert averaging.

    The result holds the mean of the values that each entry has had after its updates, and an
    ε-greedy behaviour follows that mean. With a fixed ``behaviour`` and one optimal policy, its
    error in the long run is that of :func:`zap_q_learning`, for two tables in place of a matrix.
    But a mean is slow to forget the early tables: at a long horizon, or where actions nearly tie,
    :func:`q_learning` with the step ``decay(rate=1 - gamma)`` gets near much sooner.

    Args:
        env: An MDP, or your own :class:`Environment`.
        alpha: The step size of the table that is averaged; by default k ** -0.6 at an entry's
            k-th update. The long-run error is the least possible for powers between 0.5 and 1.
        **options: Those of :func:`q_learning`. See :ref:`learner-options`.
    """
    setup = ControlSetup(env, alpha=alpha, **options)
    q = setup.another_table()
    share = step_size(SAMPLE_AVERAGE, setup.env.clock, setup.problem.shape)
    averaged_q_learning_loop(setup.env, setup.behaviour, q, setup.q, setup.alpha, share, setup.rng)
    return setup.result()
