"""Soft value iteration: the exact solution when entropy is paid as a reward."""

import numpy as np

from rlnotes.core import checks
from rlnotes.exact.bellman import EPS, backup, refusing_overflow
from rlnotes.exact.error_bounds import default_tolerance
from rlnotes.exact.solution import SoftSolution
from rlnotes.problems.fitted_mdp import reported
from rlnotes.problems.mdp import MDP
from rlnotes.problems.policies import softmax_policy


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
    v, o = np.zeros(mdp.n_states), mdp.outcomes
    for sweep in range(1, max_sweeps + 1):
        # action_values would take a free loop for an end, but here it earns a bonus.
        onward = o.probability * ~o.terminated * v[o.next_state]
        q = mdp.mean_rewards + mdp.gamma * o.per_pair(onward, mdp.shape)
        best = q.max(axis=1)  # taken out first, so that no exponential overflows
        soft = best + tau * np.logaddexp.reduce((q - best[:, None]) / tau, axis=1)
        v_next = np.where(mdp.listed_ends, best, soft)  # an end offers no choice, so no bonus
        v, change = v_next, np.abs(v_next - v)
        # A huge value may go on changing in its last digit, which excuses no other state.
        error = change[change > 8 * EPS * np.abs(v)].max(initial=0) * mdp.gamma / (1 - mdp.gamma)
        if error <= tol:
            policy = softmax_policy(q, tau)
            return SoftSolution(reported(mdp, v), reported(mdp, q), policy, sweep, mdp=mdp)
    raise ValueError(
        f"after {max_sweeps:,} sweeps the error may still be {error:.3g}; raise max_sweeps or tol"
    )
