"""A policy for any problem, drawn as a chart of actions against states."""

from typing import Any

import numpy as np

from rlnotes.core import limits
from rlnotes.display.style import BLUE, GREY, Axes, axes, literal, panel
from rlnotes.problems.environment import Environment, as_problem
from rlnotes.problems.policies import PolicyLike, policy_table

_CHARACTERS_ACROSS = 60


def policy(
    env: Environment, policy: PolicyLike, *, ax: Axes | None = None, **settings: Any
) -> Axes:
    """Draw a dot for each choice that ``policy`` makes, with its probability as the area.

    A cross marks an unavailable action, and terminal states are left out. There may be up to 40
    other states and 20 actions. ``settings`` go to ``Axes.set``.
    """
    problem = as_problem(env)
    live = np.flatnonzero(~problem.terminal)
    if len(live) > limits.CHART_STATES or problem.n_actions > limits.CHART_ACTIONS:
        raise ValueError(
            f"{len(live):,} states by {problem.n_actions:,} actions are too many to draw; "
            f"the limit is {limits.CHART_STATES} by {limits.CHART_ACTIONS}"
        )
    chances = policy_table(problem, policy)[live]
    ax = axes() if ax is None else panel(ax)
    area = min(16, 350 / len(live), 170 / problem.n_actions) ** 2
    x, y = np.nonzero(chances)
    ax.scatter(x, y, s=area * chances[chances > 0], c=BLUE, label="chosen")
    x, y = np.nonzero(~problem.available[live])
    if len(x):
        ax.scatter(x, y, s=area / 6, c=GREY, marker="x", linewidths=1, label="unavailable")
    names = [literal(problem.states[s]) for s in live]
    crowded = len(names) * max(map(len, names)) > _CHARACTERS_ACROSS
    ax.set_xticks(range(len(live)), names, rotation=90 * crowded)
    ax.set_yticks(range(problem.n_actions), [literal(a) for a in problem.actions])
    margins = {"xlim": (-0.6, len(live) - 0.4), "ylim": (-0.6, problem.n_actions - 0.4)}
    ax.set(**{"xlabel": "state", "ylabel": "action"} | margins | settings)
    return ax
