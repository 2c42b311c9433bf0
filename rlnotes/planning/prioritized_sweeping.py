"""Prioritized sweeping: plan where the table disagrees most with the model."""

from typing import Any

from rlnotes.core import checks
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.planning.dyna import DEFAULT_PLANNING_STEPS, planning_options
from rlnotes.planning.pair_queue import PairQueue, pair_queue
from rlnotes.planning.table_model import NONE, TableModel
from rlnotes.problems.environment import Environment
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.runs import ControlRun
from rlnotes.running.schedules import Rate, Schedule
from rlnotes.tabular.setup import ControlSetup, takes_options


@compiled
def prioritized_sweeping_loop(
    env: Monitor,
    behaviour: Actor,
    q: Floats,
    alpha: Rate,
    model: TableModel,
    queue: PairQueue,
    n: int,
    rng: Rng,
) -> None:
    def error(s: int, a: int) -> float:
        return model.expected_target(q, s, a, env.gamma) - q[s, a]

    def score(s: int, a: int) -> None:
        queue.set_priority(s, a, abs(error(s, a)))

    while env.has_budget():
        s, done = env.reset(rng), False
        while not done:
            a = behaviour.act(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            model.remember(s, a, r, s_next, terminated)
            score(s, a)
            for _ in range(n):
                if queue.is_empty():
                    break
                s, a = queue.most_urgent()
                q[s, a] += alpha.next(s, a) * error(s, a)
                score(s, a)
                i = model.first_into[s]
                while i != NONE:  # the predecessors of s
                    score(model.state[i], model.action[i])
                    i = model.next_into[i]
            s, done = s_next, terminated or truncated


@takes_options(ControlSetup)
def prioritized_sweeping(
    env: Environment,
    *,
    planning_steps: int = DEFAULT_PLANNING_STEPS,
    threshold: float = 0.0,
    model: str = "counts",
    alpha: float | Schedule = 1.0,
    **options: Any,
) -> ControlRun:
    """Learn a model, and update the pairs whose error under it is largest.

    Args:
        env: An MDP, or your own :class:`Environment`. Only real steps are asked of it.
        planning_steps: The most updates after each real step. There are no others.
        threshold: Errors of at most this size are left alone.
        model: As in :func:`dyna_q`.
        alpha: The step size. A target is a mean over the model's outcomes, so 1 is safe.
        **options: See :ref:`learner-options`.
    """
    setup = ControlSetup(env, alpha=alpha, **options)
    table, n = planning_options(setup, model, planning_steps, least=1)
    queue = pair_queue(setup.problem.shape, checks.non_negative("threshold", threshold))
    prioritized_sweeping_loop(
        setup.env, setup.behaviour, setup.q, setup.alpha, table, queue, n, setup.rng
    )
    return setup.result()
