"""TD search: SARSA on simulated episodes that all start in the present state."""

from typing import Any

import numpy as np

from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Ints, Label, Rng, Seed
from rlnotes.planning.sample_model import as_sample_model
from rlnotes.planning.search import Search, budget, findings, starting_from
from rlnotes.problems.environment import Environment
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.schedules import Rate, Schedule, decay
from rlnotes.tabular.setup import ControlSetup

_SHRINKING_ALPHA = decay(power=0.7)
_SHRINKING_EPSILON = decay(0.5, power=0.75, rate=0.0015, by="episode")


@compiled
def td_search_loop(
    model: Monitor, policy: Actor, q: Floats, alpha: Rate, visits: Ints, rng: Rng
) -> None:
    while model.has_budget():
        s, done = model.reset(rng), False  # always the state that we are searching from
        a = policy.act(s, rng)
        while not done:
            s_next, r, terminated, truncated = model.step(s, a, rng)
            a_next = a if terminated else policy.act(s_next, rng)
            target = r if terminated else r + model.gamma * q[s_next, a_next]
            q[s, a] += alpha.next(s, a) * (target - q[s, a])
            visits[s, a] += 1
            s, a, done = s_next, a_next, terminated or truncated


def td_search(
    model: Environment,
    state: Label,
    *,
    simulations: int,
    alpha: float | Schedule = _SHRINKING_ALPHA,
    epsilon: float | Schedule = _SHRINKING_EPSILON,
    max_steps: int | None = None,
    initial: Any = 0.0,
    rng: Seed = None,
) -> Search:
    """Choose an action in ``state`` by running SARSA from it in a model, on a fresh table.

    The table has a row for each state, so paths that meet share what they learn. By default ε is
    the same in every state, and falls from 0.5 to 0.25 in 1,000 simulations and to 0.06 in 10,000.
    One that fades sooner locks on to the first route found, and a high one values random play.
    Even this one values an agent that explores, so beside a cliff it prefers the safe way round.

    A simulation that is cut counts the table's value of its last state. The first three
    arguments and ``max_steps`` are those of :func:`mcts`; for the rest see :ref:`learner-options`.
    """
    problem = as_sample_model(model)
    rooted = starting_from(problem, state)
    length = budget(problem.gamma, simulations, max_steps)
    setup = ControlSetup(problem, alpha=alpha, epsilon=epsilon, initial=initial, rng=rng, **length)
    watched, visits = setup.env._replace(inner=rooted), np.zeros(problem.shape, dtype=np.int64)
    td_search_loop(watched, setup.behaviour, setup.q, setup.alpha, visits, setup.rng)
    return Search(**findings(setup, setup.q[rooted.root], visits[rooted.root]))
