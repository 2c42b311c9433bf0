"""Categorical TD: move each state's distribution towards the reward plus the next state's."""

from dataclasses import field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core.compilation import compiled
from rlnotes.core.missing import with_gaps
from rlnotes.core.types import Floats, Rng
from rlnotes.exact.categorical import checked_atoms, projected_rows, split
from rlnotes.problems.environment import Environment
from rlnotes.problems.guards import Problem
from rlnotes.problems.policies import PolicyLike
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.options import PREDICTION, takes
from rlnotes.running.runs import PredictionRun
from rlnotes.running.schedules import Rate
from rlnotes.running.stacking import SHARED
from rlnotes.tabular.value_table import prediction

_MOST_MOVED, _ROUNDING = 0.01, 1e-9


class CategoricalRun(PredictionRun):
    """A :class:`PredictionRun` that estimated distributions. Its ``v`` holds their means.

    Attributes:
        probabilities: The final estimate, shape (S, atoms), masked where ``v`` is.
        atoms: The returns that those probabilities belong to.
    """

    probabilities: Floats
    atoms: Floats = field(metadata=SHARED)


@compiled
def categorical_td_loop(
    env: Monitor, policy: Actor, p: Floats, v: Floats, atoms: Floats, alpha: Rate, rng: Rng
) -> None:
    target = np.zeros(len(atoms))
    while env.has_budget():
        s, done = env.reset(rng), False
        while not done:
            s_next, r, terminated, truncated = env.step(s, policy.act(s, rng), rng)
            target[:] = 0
            for k, z in enumerate(atoms):
                below, share = split(r if terminated else r + env.gamma * z, atoms)
                target[below] += (1 - share) * p[s_next, k]
                target[below + 1] += share * p[s_next, k]
            step = alpha.next(s)
            for k in range(len(atoms)):
                p[s, k] += step * (target[k] - p[s, k])
            # TD(0) runs alongside, to show whether the atoms have cut anything off.
            v[s] += step * ((r if terminated else r + env.gamma * v[s_next]) - v[s])
            s, done = s_next, terminated or truncated


@takes(PREDICTION)
def categorical_td(
    env: Environment, policy: PolicyLike = None, *, atoms: ArrayLike, **options: Any
) -> CategoricalRun:
    """Estimate the distribution of the return under ``policy``, as probabilities on ``atoms``.

    The atoms must rise in equal steps. Each state starts as the projection of its ``initial``
    value. See :ref:`learner-options`.

    Raises:
        ValueError: If targets beyond the atoms, which count as the end one, have moved the mean of
            a distribution from TD(0)'s estimate by over 1% of the largest value. Where the atoms'
            range is smaller than that value, the limit is 1% of the range.
    """
    grid, setup = checked_atoms(atoms), prediction(env, policy, **options)
    v = setup.estimate.array
    p = projected_rows(np.arange(len(v)), v, 1.0, grid, len(v))
    v[:] = np.where(setup.problem.terminal, 0, v.clip(grid[0], grid[-1]))
    run = setup.run(categorical_td_loop, p=p, atoms=grid)
    _require_means_kept(p, v, grid, setup.problem)
    p = with_gaps(p, np.ma.getmaskarray(run.v)[:, None])
    return CategoricalRun(**vars(run), probabilities=p, atoms=grid)


def _require_means_kept(p: Floats, v: Floats, atoms: Floats, problem: Problem) -> None:
    means = p @ atoms
    moved = np.where(problem.terminal, 0, abs(means - v))
    allowed = _MOST_MOVED * min(abs(v).max(), atoms[-1] - atoms[0])
    if moved[s := int(moved.argmax())] > allowed + _ROUNDING * abs(atoms).max():
        raise ValueError(
            f"the atoms run from {atoms[0]:g} to {atoms[-1]:g}, and cut off returns beyond them: "
            f"the distribution of state {problem.states[s]!r} has the mean {means[s]:.4g}, "
            f"where TD(0) finds {v[s]:.4g}. Widen the atoms"
        )
