"""Q-learning near q*: the slope and the noise that decide how fast it can converge."""

from dataclasses import field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, limits
from rlnotes.core.labels import Labels
from rlnotes.core.types import Bools, Floats
from rlnotes.exact.bellman import backup
from rlnotes.exact.error_bounds import require_few_steps
from rlnotes.exact.evaluation import chain_lengths
from rlnotes.exact.solve import solve
from rlnotes.problems.chains import stationary_distributions
from rlnotes.problems.mdp import MDP, require_mdp
from rlnotes.problems.policies import PolicyLike, policy_table, uniform_policy
from rlnotes.running.results import Result, Rows
from rlnotes.running.stacking import SHARED

_FEW_PAIRS = 24


class Linearisation(Result):
    """The mean update A (Q − q*) of tabular Q-learning near q*, and the noise around it.

    Vectors have an entry for each of the d live pairs, in the order of ``q[live]``.

    Attributes:
        A: The slope of the mean update, shape (d, d).
        Sigma: The covariance of the update at q*, shape (d, d).
        mu: The long-run share of the steps that each pair gets, shape (d,).
        live: Whether each pair is available and not in a terminal state, shape (S, A).
    """

    A: Floats
    Sigma: Floats
    mu: Floats
    live: Bools
    _pairs: Labels = field(metadata=SHARED)
    _views, _stacks = ("pair",), False

    @property
    def optimal_covariance(self) -> Floats:
        """A⁻¹ΣA⁻ᵀ, the least asymptotic covariance that any matrix gain can give."""
        inverse = np.linalg.inv(self.A)
        return inverse @ self.Sigma @ inverse.T

    def covariance(self, gain: ArrayLike) -> Floats:
        """The limit of n times the error's second moment, if step n is multiplied by ``gain`` / n.

        ``gain`` has shape (d, d). Every eigenvalue of ``gain @ A`` must have real part below −1/2.
        """
        G = checks.finite_floats("gain", gain)
        if G.shape != self.A.shape:
            raise ValueError(f"gain must have shape {self.A.shape}, not {G.shape}")
        slowest = np.linalg.eigvals(G @ self.A).real.max()
        if slowest > -0.5 - 1e-9:
            raise ValueError(
                f"gain @ A has an eigenvalue with real part {slowest:.3g}; "
                "for an error of order 1/√n, all must be below -0.5"
            )
        identity: Any = np.eye(len(G))
        noise = G @ self.Sigma @ G.T
        drift = G @ self.A + identity / 2
        if len(G) > _FEW_PAIRS:
            from scipy.linalg import solve_continuous_lyapunov

            return solve_continuous_lyapunov(drift, -noise)
        equations = np.kron(drift, identity) + np.kron(identity, drift)  # one for each entry
        return np.linalg.solve(equations, -noise.ravel()).reshape(G.shape)

    def _by_pair(self) -> Rows:
        return self._pairs, {"mu": self.mu, "variance": self.Sigma.diagonal(axis1=-2, axis2=-1)}


def linearise(mdp: MDP, behaviour: PolicyLike = None) -> Linearisation:
    """Work out A and Σ from the model, for a learner that follows ``behaviour`` for ever.

    ``mdp`` must have one optimal policy and at most 2,000 live pairs. The behaviour, by default
    uniform, must keep trying them all. An episode that ends is followed by a new one.
    """
    live = require_mdp(mdp).available & ~mdp.terminal[:, None]
    d = checks.at_most("the number of live pairs", int(live.sum()), limits.MATRIX_SIDE)
    b = policy_table(mdp, uniform_policy(mdp) if behaviour is None else behaviour)
    best = solve(mdp)
    for label, tied in best.optimal_actions.items():
        if len(tied) > 1:
            raise ValueError(f"actions {tied} tie in state {label!r}, so there is no slope at q*")

    o = mdp.outcomes.select(~mdp.terminal[mdp.outcomes.state])
    pair = (np.cumsum(live) - 1).reshape(live.shape)[o.state, o.action]
    onward = np.zeros((d, mdp.n_states))
    np.add.at(onward, (pair, o.next_state), o.probability * ~o.terminated)
    ending = np.bincount(pair, o.probability * o.terminated)
    state, _ = np.nonzero(live)
    next_pair = (onward + np.outer(ending, mdp.start))[:, state] * b[live]
    mu = stationary_distributions(next_pair)[0]
    pairs = Labels((mdp.states[s], mdp.actions[a]) for s, a in np.argwhere(live))
    if not mu.all():
        s, a = pairs[mu.argmin()]
        raise ValueError(f"the behaviour is not sure to keep trying action {a!r} in state {s!r}")

    P_greedy = onward[:, state] * best.optimal[live]
    future = np.where(o.terminated, 0, best.v[o.next_state])
    delta = o.reward + mdp.gamma * future - best.q[o.state, o.action]
    variance = np.bincount(pair, o.probability * delta**2)
    lengths = chain_lengths(backup(mdp).following(best.policy))
    require_few_steps(lengths.max(), "the covariances")
    A = mu[:, None] * (mdp.gamma * P_greedy - np.eye(d))
    return Linearisation(A, np.diag(mu * variance), mu, live, pairs)
