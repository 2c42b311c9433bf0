"""The errors that a linear learner might minimise, and their minimisers, from the model."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core.types import Floats
from rlnotes.linear.exact import LinearSystem, linear_system, on_policy_distribution
from rlnotes.linear.feature_maps import FeaturesLike
from rlnotes.linear.fitting import trusted_fit
from rlnotes.problems.mdp import MDP, require_mdp
from rlnotes.problems.outcomes import Outcomes
from rlnotes.problems.policies import PolicyLike, policy_table, uniform_policy
from rlnotes.running.acting import fixed_policy, require_coverage
from rlnotes.running.results import Rows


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
        v, o = self._values(w), self._steps
        future = self.gamma * ~o.terminated * v[..., o.next_state]
        return (o.reward + future - v[..., o.state]) ** 2 @ o.probability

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
        root = np.sqrt(self.mu)
        drops = root[:, None] * (basis - self.gamma * self.P @ basis)
        return trusted_fit(
            drops[root > 0], (root * self.r)[root > 0], weights, "least Bellman error"
        )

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

    Args:
        mdp: The problem, with at most 5,000 states.
        policy: The target policy, which gives P and r.
        behaviour: The policy that acts, which gives μ and must cover the target. By default, the
            uniform one. Pass the target again for the on-policy case.
        features: As for :func:`linear_system`.
    """
    pi = policy_table(require_mdp(mdp), policy)
    b = uniform_policy(mdp) if behaviour is None else policy_table(mdp, behaviour)
    require_coverage(mdp, fixed_policy(pi), fixed_policy(b))
    system = linear_system(mdp, pi, features=features, mu=on_policy_distribution(mdp, b))
    o = mdp.outcomes
    steps = o._replace(probability=system.mu[o.state] * pi[o.state, o.action] * o.probability)
    return OffPolicySystem(**vars(system), _steps=steps.select(steps.probability > 0))
