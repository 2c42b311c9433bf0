"""A learned model keeps a place for every state, but has values only for those with data."""

from typing import Any

import numpy as np

from rlnotes.core.missing import with_gaps
from rlnotes.core.types import Bools
from rlnotes.problems.mdp import MDP


class FittedMDP(MDP):
    """An MDP that has values only for its ``known`` pairs, and for the states that have one."""

    known: Bools

    @property
    def no_data(self) -> Bools:
        """The states that have no value."""
        return np.logical_not(self.known.any(axis=1))


def reported(mdp: MDP, values: Any, runs: int = 0) -> Any:
    """An (S,) or (S, A) result, after ``runs`` other axes, with gaps. Indices have none."""
    if not isinstance(mdp, FittedMDP) or values.dtype.kind == "i":
        return values
    return with_gaps(values, mdp.no_data if values.ndim == runs + 1 else ~mdp.known & mdp.available)


def computed(mdp: MDP, v: Any) -> Any:
    """State values without the gaps of :func:`reported`, if those states only pay and end."""
    if isinstance(mdp, FittedMDP) and np.ma.is_masked(v) and np.array_equal(v.mask, mdp.no_data):
        o = mdp.outcomes.select(mdp.no_data[mdp.outcomes.state])
        if o.terminated.all():
            v = v.filled(0)
            v[o.state] = mdp.mean_rewards[o.state, o.action]
    return v
