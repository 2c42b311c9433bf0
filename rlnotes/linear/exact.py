"""Where the linear learners are heading, and the errors they might minimise, from the model."""

from functools import cached_property
from typing import Any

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
from rlnotes.problems.mdp import MDP, require_mdp
from rlnotes.problems.outcomes import Outcomes
from rlnotes.problems.policies import PolicyLike, policy_table, uniform_policy
from rlnotes.running.acting import fixed_policy, require_coverage
from rlnotes.running.results import Result, Rows

_ERRORS_AT_ONCE = 30_000  # so that they stay in the cache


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
    _views, _stacks = ("feature",), False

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
    """The exact quantities behind linear prediction of ``policy``, which a chain does not need.

    There may be up to 5,000 states and 2,000 ``features``, given as for :func:`feature_matrix`.
    ``mu`` is the probability with which each state is updated: by default, the policy's own
    :func:`on_policy_distribution`. Off-policy, pass the behaviour's.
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
    v = computed(mdp, evaluate_policy(mdp, policy_table(mdp, policy)))
    return LinearSystem(Phi, shares, P, r, mdp.gamma, v)


class OffPolicySystem(LinearSystem):
    """A :class:`LinearSystem` that also knows the errors built on the Bellman equation.

    Each method takes weights, or a stack of them such as ``run.history``. The value error is least
    at ``w_best``, and the projected Bellman error is 0 at ``w_td``.
    """

    _steps: Outcomes  # with the probability of the whole step: state from μ, and action from π

    def mean_td_errors(self, w: ArrayLike) -> Floats:
        """The Bellman error of each state, r + γPΦw − Φw."""
        values = self._values(w)
        return self.r + self.gamma * values @ self.P.T - values

    def bellman_error(self, w: ArrayLike) -> Floats:
        """The μ-weighted mean of the squared Bellman errors."""
        return self.mean_td_errors(w) ** 2 @ self.mu

    def projected_error(self, w: ArrayLike) -> Floats:
        """The same, after the Bellman errors have been projected onto the features."""
        return (self.mean_td_errors(w) @ self.projection.T) ** 2 @ self.mu

    def td_error(self, w: ArrayLike) -> Floats:
        """The mean of the squared TD error, under the target policy's actions."""
        values, o = self._values(w), self._steps
        stack, discount, means = values.reshape(-1, len(self.mu)), self.gamma * ~o.terminated, []
        for v in np.array_split(stack, 1 + len(stack) * len(o.state) // _ERRORS_AT_ONCE):
            errors = o.reward + discount * v.take(o.next_state, axis=1) - v.take(o.state, axis=1)
            means.append(errors**2 @ o.probability)
        return np.concatenate(means).reshape(values.shape[:-1])[()]

    def auxiliary(self, w: ArrayLike) -> Floats:
        """C⁻¹(b − Aw), the weights of the projected errors, which gradient TD's h tracks."""
        basis, weights = self.orthonormal
        return (self.mean_td_errors(w) * self.mu) @ basis @ weights.T

    def projected_gradient(self, w: ArrayLike) -> Floats:
        """The gradient of :meth:`projected_error`, −2AᵀC⁻¹(b − Aw)."""
        return -2 * self.auxiliary(w) @ self.A

    @cached_property
    def w_bellman(self) -> Floats:
        """The weights of least :meth:`bellman_error`."""
        basis, weights = self.orthonormal
        root, met = np.sqrt(self.mu), self.mu > 0
        drops = root[:, None] * (basis - self.gamma * self.P @ basis)
        return trusted_fit(drops[met], (root * self.r)[met], weights, "least Bellman error")

    @cached_property
    def w_td_error(self) -> Floats:
        """The weights of least :meth:`td_error`."""
        basis, weights = self.orthonormal
        # There may be far more steps than states, so sum each V(s) − γV(s′) by states first.
        o, curvature, slope = self._steps, np.zeros_like(self.P), np.zeros_like(self.r)
        terms: Any = [(o.state, 1.0), (o.next_state, -self.gamma * ~o.terminated)]
        for s, share in terms:
            np.add.at(slope, s, o.probability * share * o.reward)
            for t, other in terms:
                np.add.at(curvature, (s, t), o.probability * share * other)
        return trusted_fit(basis.T @ curvature @ basis, basis.T @ slope, weights, "least TD error")

    def _by_feature(self) -> Rows:
        least = {"VE": self.w_best, "PBE": self.w_td, "BE": self.w_bellman, "TDE": self.w_td_error}
        return range(self.Phi.shape[1]), {f"least {name}": w for name, w in least.items()}


def off_policy_system(
    mdp: MDP,
    policy: PolicyLike = None,
    *,
    behaviour: PolicyLike = None,
    features: FeaturesLike = None,
) -> OffPolicySystem:
    """The exact quantities behind :func:`off_policy_td`, :func:`gtd2` and :func:`tdc`.

    The target ``policy`` gives P and r. The ``behaviour``, by default uniform, gives μ and must
    cover it; pass the target again for the on-policy case. The rest is as in :func:`linear_system`.
    """
    pi = policy_table(require_mdp(mdp), policy)
    b = uniform_policy(mdp) if behaviour is None else policy_table(mdp, behaviour)
    require_coverage(mdp, fixed_policy(pi), fixed_policy(b))
    system = linear_system(mdp, pi, features=features, mu=on_policy_distribution(mdp, b))
    o = mdp.outcomes
    steps = o._replace(probability=system.mu[o.state] * pi[o.state, o.action] * o.probability)
    return OffPolicySystem(**vars(system), _steps=steps.select(steps.probability > 0))
