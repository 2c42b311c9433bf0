"""Double Q-learning: one table picks the next action and the other values it."""

from typing import Any

from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.problems.environment import Environment
from rlnotes.problems.greedy import greedy_action
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.runs import ControlRun
from rlnotes.running.schedules import Rate
from rlnotes.tabular.setup import ControlSetup, takes_options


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


@takes_options(ControlSetup)
def double_q_learning(env: Environment, **options: Any) -> ControlRun:
    """Estimate the optimal action values by double Q-learning.

    The result holds the mean of the two tables, each of which counts its own visits for the step
    size. See :ref:`learner-options`.
    """
    setup = ControlSetup(env, **options)
    tables = setup.another_table(), setup.another_table()
    alphas = setup.alpha, setup.new_step_size()
    double_q_learning_loop(setup.env, setup.behaviour, setup.q, tables, alphas, setup.rng)
    return setup.result()
