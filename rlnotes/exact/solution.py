"""What the exact solvers return."""

from dataclasses import dataclass, field

import numpy as np

from rlnotes.core.tables import ShownAsTable, Table
from rlnotes.core.types import Bools, Floats, Ints, Label
from rlnotes.problems.fitted_mdp import reported
from rlnotes.problems.mdp import MDP
from rlnotes.running.stacking import SHARED


@dataclass(frozen=True, repr=False, eq=False)
class Solution(ShownAsTable):
    """The optimal values of an MDP, and a policy that attains them.

    Attributes:
        v: The optimal values, shape (S,).
        q: The optimal action values, shape (S, A), with ``-inf`` for an unavailable action.
        policy: An optimal action index for each state. Evaluating it gives ``v``.
        optimal: Whether each action ties for the best, shape (S, A).
        iterations: The sweeps of value iteration, or the evaluations of policy iteration.
        mdp: The problem that was solved.
    """

    v: Floats
    q: Floats
    policy: Ints
    optimal: Bools
    iterations: int
    mdp: MDP = field(metadata=SHARED)

    @property
    def optimal_actions(self) -> dict[Label, list[Label]]:
        """All the best actions in each state that is not terminal, by label."""
        states, actions = self.mdp.states, self.mdp.actions
        return {
            states[s]: [actions[a] for a in np.flatnonzero(self.optimal[s])]
            for s in np.flatnonzero(~self.mdp.terminal)
        }

    def table(self) -> Table:
        """The values and the best actions, state by state."""
        if self.v.ndim > 1:
            return Table({"mean v*": self.v.mean(axis=0)}, rows=self.mdp.states, corner="state")
        best = {s: ", ".join(map(str, tied)) for s, tied in self.optimal_actions.items()}
        columns = {"v*": self.v, "best": best}
        columns |= {f"q*(·, {a})": self.q[:, i] for i, a in enumerate(self.mdp.actions)}
        return Table(columns, rows=self.mdp.states, corner="state")


def solution(mdp: MDP, v: Floats, q: Floats, policy: Ints, optimal: Bools, rounds: int) -> Solution:
    """A :class:`Solution` that says nothing of a state for which a learned model has no data."""
    v, q, policy, optimal = (reported(mdp, part) for part in (v, q, policy, optimal))
    return Solution(v, q, policy, np.ma.filled(optimal, False), rounds, mdp)
