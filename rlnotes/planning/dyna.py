"""Dyna: act, learn a model, and plan in it between real steps."""

import math
from typing import Any

import numpy as np

from rlnotes.core import checks
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.planning.q_planning import q_update
from rlnotes.planning.table_model import TableModel, table_model
from rlnotes.problems.environment import Environment
from rlnotes.problems.greedy import random_action
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.runs import ControlRun
from rlnotes.running.schedules import Rate
from rlnotes.tabular.setup import ControlSetup, takes_options

DEFAULT_PLANNING_STEPS = 10
_MOST_PLANNING_STEPS = 1_000_000


@compiled
def dyna_q_loop(
    env: Monitor, behaviour: Actor, q: Floats, alpha: Rate, model: TableModel, n: int, rng: Rng
) -> None:
    while env.has_budget():
        s, done = env.reset(rng), False
        while not done:
            a = behaviour.act(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            q_update(q, s, a, (s_next, r, terminated), env.gamma, alpha)
            model.remember(s, a, r, s_next, terminated)
            for _ in range(n):
                s = model.visited_state(rng)
                a = model.tried_action(s, rng)
                q_update(q, s, a, model.imagine(s, a, rng), env.gamma, alpha)
            s, done = s_next, terminated or truncated


@takes_options(ControlSetup)
def dyna_q(
    env: Environment,
    *,
    planning_steps: int = DEFAULT_PLANNING_STEPS,
    model: str = "counts",
    **options: Any,
) -> ControlRun:
    """Q-learning, with further updates on steps drawn from a learned model.

    Args:
        env: An MDP, or your own :class:`Environment`. Only real steps are asked of it.
        planning_steps: The simulated updates after each real step. With 0 this is Q-learning.
        model: ``"counts"`` draws outcomes as often as they were seen. ``"last"`` keeps only each
            pair's latest outcome: it follows a change at once, but is wrong if there is chance.
        **options: See :ref:`learner-options`. Budgets and records count real steps only.
    """
    setup = ControlSetup(env, **options)
    table, n = planning_options(setup, model, planning_steps)
    dyna_q_loop(setup.env, setup.behaviour, setup.q, setup.alpha, table, n, setup.rng)
    return setup.result()


@compiled
def dyna_q_plus_loop(
    env: Monitor,
    behaviour: Actor,
    q: Floats,
    alpha: Rate,
    model: TableModel,
    n: int,
    kappa: float,
    rng: Rng,
) -> None:
    now, last_tried = 0, np.zeros(q.shape)
    while env.has_budget():
        s, done = env.reset(rng), False
        while not done:
            a = behaviour.act(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            q_update(q, s, a, (s_next, r, terminated), env.gamma, alpha)
            model.remember(s, a, r, s_next, terminated)
            now += 1
            last_tried[s, a] = now
            for _ in range(n):
                s = model.visited_state(rng)
                a = random_action(q[s], rng)  # tried or not
                s_imagined, r, ends = model.imagine(s, a, rng)
                bonus = kappa * math.sqrt(now - last_tried[s, a])
                q_update(q, s, a, (s_imagined, r + bonus, ends), env.gamma, alpha)
            s, done = s_next, terminated or truncated


@takes_options(ControlSetup)
def dyna_q_plus(
    env: Environment,
    *,
    planning_steps: int = DEFAULT_PLANNING_STEPS,
    kappa: float = 1e-3,
    model: str = "counts",
    **options: Any,
) -> ControlRun:
    """:func:`dyna_q` whose simulated rewards have a bonus κ√τ, for a pair untried for τ steps.

    A pair that was never tried is imagined to stay put and pay 0. The values in the result include
    the bonus, so they overestimate q*; the returns do not. ``kappa`` is in units of reward.
    Counts are slow to accept a change, so where moves are certain, prefer ``model="last"``.
    """
    setup = ControlSetup(env, **options)
    table, n = planning_options(setup, model, planning_steps)
    kappa = checks.non_negative("kappa", kappa)
    dyna_q_plus_loop(setup.env, setup.behaviour, setup.q, setup.alpha, table, n, kappa, setup.rng)
    return setup.result()


def planning_options(
    setup: ControlSetup, model: str, planning_steps: int, least: int = 0
) -> tuple[TableModel, int]:
    """The empty model and the number of planning steps, checked."""
    last_only = checks.one_of("model", model, ["counts", "last"]) == "last"
    n = checks.count("planning_steps", planning_steps, least)
    if n > _MOST_PLANNING_STEPS:
        raise ValueError(f"planning_steps is {n:,}, and the limit is {_MOST_PLANNING_STEPS:,}")
    return table_model(setup.env, setup.problem.shape, last_only=last_only), n
