"""Soft value iteration: the exact solution when entropy is paid as a reward."""

from dataclasses import dataclass, field

import numpy as np

from rlnotes.core import checks
from rlnotes.core.tables import ShownAsTable, Table
from rlnotes.core.types import Floats
from rlnotes.exact.bellman import EPS, backup, refusing_overflow
from rlnotes.exact.error_bounds import default_tolerance
from rlnotes.problems.fitted_mdp import reported
from rlnotes.problems.mdp import MDP
from rlnotes.problems.policies import softmax_policy
from rlnotes.running.stacking import SHARED


@dataclass(frozen=True, repr=False, eq=False)
class SoftSolution(ShownAsTable):
    """The best values when each step also pays ``tau`` times the policy's entropy.

    Attributes:
        v: The soft values, shape (S,). They include the bonus, which ends with the episode.
        q: The soft action values, shape (S, A), with ``-inf`` for an unavailable action.
        policy: The probability of each action, proportional to exp(q / tau), shape (S, A).
        iterations: The number of sweeps.
        mdp: The problem that was solved.
    """

    v: Floats
    q: Floats
    policy: Floats
    iterations: int
    mdp: MDP = field(metadata=SHARED)

    def table(self) -> Table:
        """The soft values and the policy, state by state."""
        if self.v.ndim > 1:
            return Table({"mean soft v": self.v.mean(axis=0)}, rows=self.mdp.states, corner="state")
        shares = {f"π({a} | ·)": self.policy[:, i] for i, a in enumerate(self.mdp.actions)}
        return Table({"soft v": self.v} | shares, rows=self.mdp.states, corner="state")


def soft_sweep(mdp: MDP, v: Floats, tau: float) -> tuple[Floats, Floats]:
    q = look_ahead(mdp, v)
    best = q.max(axis=1)  # taken out first, so that no exponential overflows
    v_next = best + tau * np.logaddexp.reduce((q - best[:, None]) / tau, axis=1)
    return np.where(mdp.listed_ends, best, v_next), q  # an end offers no choice, so no bonus


def look_ahead(mdp: MDP, v: Floats) -> Floats:
    """r + γPv. ``action_values`` would take a free loop for an end, but here it earns a bonus."""
    o = mdp.outcomes
    onward = o.probability * ~o.terminated * v[o.next_state]
    return mdp.mean_rewards + mdp.gamma * o.per_pair(onward, mdp.shape)


@refusing_overflow()
def soft_value_iteration(
    mdp: MDP, *, tau: float, tol: float | None = None, max_sweeps: int = 100_000
) -> SoftSolution:
    """Maximise the discounted sum of the rewards and of ``tau`` times the policy's entropy.

    Args:
        mdp: The problem, with γ < 1. Only an outcome that terminates stops the bonus.
        tau: The temperature, in the units of the rewards.
        tol: The largest error allowed in ``v`` and ``q``, unless a state's own rounding error is
            larger. By default 1e-8, or less in proportion if the rewards and ``tau`` are small.
        max_sweeps: The number of sweeps after which to give up with an error.
    """
    tau = checks.positive("tau", tau)
    tol = default_tolerance(backup(mdp), tau) if tol is None else checks.positive("tol", tol)
    max_sweeps = checks.count("max_sweeps", max_sweeps)
    if mdp.gamma == 1:
        raise ValueError("at gamma = 1 the entropy bonus can add up without limit; lower gamma")
    v = np.zeros(mdp.n_states)
    for sweep in range(1, max_sweeps + 1):
        v_next, q = soft_sweep(mdp, v, tau)
        v, change = v_next, np.abs(v_next - v)
        # A huge value may go on changing in its last digit, which excuses no other state.
        error = change[change > 8 * EPS * np.abs(v)].max(initial=0) * mdp.gamma / (1 - mdp.gamma)
        if error <= tol:
            policy = softmax_policy(q, tau)
            return SoftSolution(reported(mdp, v), reported(mdp, q), policy, sweep, mdp)
    raise ValueError(
        f"after {max_sweeps:,} sweeps the error may still be {error:.3g}; raise max_sweeps or tol"
    )
