"""Q-learning: bootstrap from the best next action, whichever is taken."""

from typing import Any

from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.problems.environment import Environment
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.runs import ControlRun
from rlnotes.running.schedules import Rate
from rlnotes.tabular.setup import ControlSetup, run_control, takes_options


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


@takes_options(ControlSetup)
def q_learning(env: Environment, **options: Any) -> ControlRun:
    """Estimate the optimal action values by Q-learning. See :ref:`learner-options`."""
    return run_control(q_learning_loop, env, **options)
