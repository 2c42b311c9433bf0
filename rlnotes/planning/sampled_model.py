"""The model fitted to the same number of independent samples of every state and action."""

import numpy as np

from rlnotes.core import checks
from rlnotes.core.types import Seed
from rlnotes.problems.mdp import MDP, require_mdp


def sampled_model(mdp: MDP, samples: int, *, rng: Seed = None) -> MDP:
    """Try every available pair ``samples`` times, and return the MDP of the observed frequencies.

    Only the counts are drawn, so a billion samples take no longer than ten. To learn from a path,
    or from your own class, use :func:`learn_model`.

    Args:
        mdp: The true problem. The result keeps its labels, discount, start and terminal states.
        samples: How many outcomes to draw for each pair.
        rng: A seed or a Generator.
    """
    o = require_mdp(mdp).outcomes
    samples, generator = checks.count("samples", samples), checks.generator(rng)
    next_pair = np.flatnonzero(np.diff(o.state * mdp.n_actions + o.action)) + 1
    counts = [generator.multinomial(samples, law) for law in np.split(o.probability, next_pair)]
    return MDP(
        o._replace(probability=np.concatenate(counts) / samples),
        mdp.states,
        mdp.actions,
        gamma=mdp.gamma,
        start=mdp.start,
        terminal=mdp.terminal,
    )
