"""Q-learning near q*: the slope and the noise that decide how fast it can converge."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from rlnotes.core import checks
from rlnotes.core.types import Bools, Floats
from rlnotes.exact.bellman import backup
from rlnotes.exact.error_bounds import require_few_steps
from rlnotes.exact.evaluation import chain_lengths
from rlnotes.exact.solve import solve
from rlnotes.problems.chains import stationary_distributions
from rlnotes.problems.mdp import MDP, require_mdp
from rlnotes.problems.policies import PolicyLike, policy_table, uniform_policy

_MOST_PAIRS = 2_000


@dataclass(frozen=True, eq=False)
class Linearisation:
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

    @property
    def optimal_covariance(self) -> Floats:
        """A⁻¹ΣA⁻ᵀ, the least asymptotic covariance that any matrix gain can give."""
        inverse = np.linalg.inv(self.A)
        return inverse @ self.Sigma @ inverse.T

    def covariance(self, gain: ArrayLike) -> Floats:
        """The limit of n times the error's second moment, if step n is multiplied by ``gain`` / n.

        Args:
            gain: Shape (d, d). Every eigenvalue of ``gain @ A`` must have real part below −1/2.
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
        drift = G @ self.A + np.eye(len(G)) / 2
        return linalg.solve_continuous_lyapunov(drift, -G @ self.Sigma @ G.T)


def linearise(mdp: MDP, behaviour: PolicyLike = None) -> Linearisation:
    """Work out A and Σ from the model, for a learner that follows ``behaviour`` for ever.

    Args:
        mdp: The problem, with one optimal policy and at most 2,000 live pairs. An episode that
            ends is followed by a new one.
        behaviour: It must keep trying every live pair. By default, uniform.
    """
    live = require_mdp(mdp).available & ~mdp.terminal[:, None]
    d = int(live.sum())
    if d > _MOST_PAIRS:
        raise ValueError(f"there are {d:,} live pairs, and the limit is {_MOST_PAIRS:,}")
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
    mu = _frequencies(mdp, live, next_pair)

    P_greedy = onward[:, state] * best.optimal[live]
    future = np.where(o.terminated, 0, best.v[o.next_state])
    delta = o.reward + mdp.gamma * future - best.q[o.state, o.action]
    variance = np.bincount(pair, o.probability * delta**2)
    lengths = chain_lengths(backup(mdp).following(best.policy))
    require_few_steps(lengths.max(), "the covariances")
    A = mu[:, None] * (mdp.gamma * P_greedy - np.eye(d))
    return Linearisation(A, np.diag(mu * variance), mu, live)


def _frequencies(mdp: MDP, live: Bools, next_pair: Floats) -> Floats:
    mu = stationary_distributions(next_pair)[0]
    for s, a in np.argwhere(live)[mu == 0][:1]:
        raise ValueError(
            f"the behaviour is not sure to keep trying action {mdp.actions[a]!r} "
            f"in state {mdp.states[s]!r}"
        )
    return mu
