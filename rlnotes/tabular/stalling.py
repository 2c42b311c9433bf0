"""Tell the user when Monte Carlo control has ended on a policy that goes round in circles."""

import warnings

import numpy as np

from rlnotes.core.types import Ints
from rlnotes.exact.bellman import backup
from rlnotes.exact.termination import steps_to_end, trapped
from rlnotes.problems.environment import Environment
from rlnotes.problems.mdp import MDP


def warn_if_stalled(env: Environment, policy: Ints, advice: str) -> None:
    """Warn if ``policy`` cannot reach an end that it should, which only a model can show.

    Averages of old returns can prefer a loop for a very long time, and still look plausible.
    """
    if not isinstance(env, MDP) or not _ending_matters(env):
        return
    model = backup(env)
    stalled = trapped(model, policy) & (env.start > 0)
    if stalled.any():
        stalled &= np.isfinite(steps_to_end(model, env.available))
    for s in np.flatnonzero(stalled)[:1]:
        warnings.warn(
            f"the learned greedy policy never terminates from state {env.states[s]!r}, "
            f"so do not trust it or the estimates. {advice}",
            stacklevel=3,
        )


def _ending_matters(mdp: MDP) -> bool:
    every_step_costs = (mdp.mean_rewards[mdp.available & ~mdp.terminal[:, None]] < 0).all()
    return bool(mdp.gamma == 1 or every_step_costs)
