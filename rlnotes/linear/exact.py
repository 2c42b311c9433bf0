"""Where the linear learners are heading, worked out from the model."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, frames, graphs, limits
from rlnotes.core.types import Floats
from rlnotes.exact.evaluation import evaluate_policy
from rlnotes.linear.feature_maps import FeaturesLike, read_features
from rlnotes.linear.features import dense
from rlnotes.linear.fitting import orthonormal_weights, trusted_fit
from rlnotes.problems.chains import induced_chain, stationary_distributions
from rlnotes.problems.fitted_mdp import computed
from rlnotes.problems.mdp import MDP
from rlnotes.problems.policies import PolicyLike, policy_table
from rlnotes.running.results import Result, Rows


def on_policy_distribution(mdp: MDP, policy: PolicyLike = None) -> Floats:
    """μ, the long-run share of a learner's updates that each state gets, shape (S,).

    If episodes never end, it is the stationary distribution. If they do, it is proportional to the
    expected visits in an episode, undiscounted, and is 0 in terminal states. No time limit applies.

    Raises:
        ValueError: If chance decides which of several closed sets of states a run ends up in.
    """
    P, _ = _onward_chain(mdp, policy)
    ending = induced_chain(mdp, policy).P[: mdp.n_states]
    ending[:, np.flatnonzero(~mdp.terminal)] = 0
    restarting = P + np.outer(ending.sum(axis=1), mdp.start)
    tails, heads = restarting.nonzero()
    reached = np.isfinite(graphs.distances(tails, heads, mdp.n_states, np.flatnonzero(mdp.start)))
    laws = stationary_distributions(restarting[np.ix_(reached, reached)])
    if len(laws) > 1:
        raise ValueError(
            f"a run can end up in any of {len(laws)} closed sets of states, so there is no one "
            "on-policy distribution. Choose a start with mdp.replace(start=...)"
        )
    mu = np.zeros(mdp.n_states)
    mu[reached] = laws[0]
    return mu


def _onward_chain(mdp: MDP, policy: PolicyLike) -> tuple[Floats, Floats]:
    """P and r, where P leaves out the steps that end an episode."""
    P, r = induced_chain(mdp, policy)
    return P[: mdp.n_states, : mdp.n_states] * ~mdp.terminal, r[: mdp.n_states]


class LinearSystem(Result):
    """A policy's values, some features and a weighting of the states, with all that follows.

    Where several weight vectors give the same values, the shortest is reported.

    Attributes:
        Phi: The features, shape (S, d).
        mu: The weight of each state. D is diag(μ).
        P: The policy's transition matrix, without the steps that end an episode.
        r: The mean reward of a step from each state.
        gamma: The discount.
        v: The true values.
    """

    Phi: Floats
    mu: Floats
    P: Floats
    r: Floats
    gamma: float
    v: Floats
    _views = ("feature",)

    @cached_property
    def A(self) -> Floats:
        """ΦᵀD(I − γP)Φ. The mean update of TD is α(b − Aw)."""
        return (self.Phi.T * self.mu) @ (self.Phi - self.gamma * self.P @ self.Phi)

    @cached_property
    def b(self) -> Floats:
        """ΦᵀDr."""
        return self.Phi.T @ (self.mu * self.r)

    @cached_property
    def C(self) -> Floats:
        """ΦᵀDΦ, the mean of φφᵀ."""
        return (self.Phi.T * self.mu) @ self.Phi

    @cached_property
    def orthonormal(self) -> tuple[Floats, Floats]:
        """Features with the same span that are orthonormal under μ, and the weights of each."""
        weighted = np.sqrt(self.mu)[:, None] * self.Phi
        weights = orthonormal_weights(weighted)
        return self.Phi @ weights, weights

    @cached_property
    def projection(self) -> Floats:
        """Π, which maps values to the nearest that the features can express, shape (S, S)."""
        basis, _ = self.orthonormal
        return basis @ (basis.T * self.mu)

    @cached_property
    def w_best(self) -> Floats:
        """The weights of least value error, which are the limit of gradient Monte Carlo."""
        basis, weights = self.orthonormal
        gram = (basis.T * self.mu) @ basis
        return trusted_fit(gram, basis.T @ (self.mu * self.v), weights, "least value error")

    @cached_property
    def w_td(self) -> Floats:
        """The TD fixed point, which solves Aw = b. Off-policy, TD need not approach it."""
        basis, weights = self.orthonormal
        A = (basis.T * self.mu) @ (basis - self.gamma * self.P @ basis)
        return trusted_fit(A, basis.T @ (self.mu * self.r), weights, "TD fixed point")

    def value_error(self, w: ArrayLike) -> Floats:
        """The μ-weighted mean of the squared error, for weights or for a stack of them."""
        return (self._values(w) - self.v) ** 2 @ self.mu

    def _values(self, w: ArrayLike) -> Floats:
        weights = checks.finite_floats("w", w)
        if weights.shape[-1:] != self.Phi.shape[1:]:
            raise ValueError(f"w must end in {self.Phi.shape[1]} weights, not {weights.shape}")
        return weights @ self.Phi.T

    def _by_feature(self) -> Rows:
        return range(self.Phi.shape[1]), {"least error": self.w_best, "TD fixed point": self.w_td}


def linear_system(
    mdp: MDP,
    policy: PolicyLike = None,
    *,
    features: FeaturesLike = None,
    mu: ArrayLike | None = None,
) -> LinearSystem:
    """The exact quantities behind linear prediction.

    Args:
        mdp: The problem, with at most 5,000 states.
        policy: The policy whose values are wanted. A chain needs none.
        features: As for :func:`feature_matrix`, and at most 2,000 of them.
        mu: The probability with which each state is updated. By default, the policy's own
            :func:`on_policy_distribution`; off-policy, pass the behaviour's.
    """
    P, r = _onward_chain(mdp, policy)
    phi = read_features(mdp, features)
    checks.at_most("the number of features", phi.d, limits.MATRIX_SIDE)
    Phi = dense(phi.indices, phi.values, phi.d)
    mu = frames.in_order("mu", mu, mdp.states)
    shares = on_policy_distribution(mdp, policy) if mu is None else checks.floats("mu", mu)
    if shares.shape != r.shape:
        raise ValueError(f"mu must have shape {r.shape}, not {shares.shape}")
    shares = checks.distributions(shares[None], lambda _: "mu")[0]
    if not (shares @ abs(Phi)).any():
        raise ValueError("the features are 0 in every state that has any weight")
    return LinearSystem(
        Phi, shares, P, r, mdp.gamma, computed(mdp, evaluate_policy(mdp, policy_table(mdp, policy)))
    )
