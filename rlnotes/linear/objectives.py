"""The errors that a linear learner might minimise, and their minimisers, from the model."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rlnotes.core import checks
from rlnotes.core.tables import Table
from rlnotes.core.types import Floats
from rlnotes.linear.exact import LinearSystem, linear_system, on_policy_distribution
from rlnotes.linear.feature_maps import FeaturesLike
from rlnotes.linear.fitting import trusted_fit
from rlnotes.problems.mdp import MDP, require_mdp
from rlnotes.problems.outcomes import Outcomes
from rlnotes.problems.policies import PolicyLike, policy_table, uniform_policy
from rlnotes.running.acting import fixed_policy
from rlnotes.tabular.behaviour import require_coverage


@dataclass(frozen=True, repr=False, eq=False)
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
        values = self._values(w)
        drops = (self._drop @ values.reshape(-1, len(self.mu)).T).T
        errors = (self._steps.reward - drops) ** 2 @ self._steps.probability
        return errors.reshape(values.shape[:-1])[()]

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
        # There may be far more steps than states, so sum over them while the matrix is sparse.
        weighted = self._drop.T @ sparse.diags_array(self._steps.probability)
        curvature = basis.T @ ((weighted @ self._drop) @ basis)
        slope = basis.T @ (weighted @ self._steps.reward)
        return trusted_fit(curvature, slope, weights, "least TD error")

    @cached_property
    def _drop(self) -> sparse.csr_array:
        """The matrix that takes values V to V(s) − γV(s′), with a row for each step."""
        steps, states = self._steps, sparse.eye_array(len(self.mu), format="csr")
        discounts = sparse.diags_array(self.gamma * ~steps.terminated, dtype=np.float64)
        return states[steps.state] - discounts @ states[steps.next_state]

    def _values(self, w: ArrayLike) -> Floats:
        weights = checks.finite_floats("w", w)
        if weights.shape[-1:] != self.Phi.shape[1:]:
            raise ValueError(f"w must end in {self.Phi.shape[1]} weights, not {weights.shape}")
        return weights @ self.Phi.T

    def table(self) -> Table:
        """The minimiser of each error, feature by feature."""
        least = {"VE": self.w_best, "PBE": self.w_td, "BE": self.w_bellman, "TDE": self.w_td_error}
        return Table({f"least {name}": w for name, w in least.items()}, corner="feature")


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
    require_coverage(mdp, fixed_policy(pi), fixed_policy(b), optional=False)
    system = linear_system(mdp, pi, features=features, mu=on_policy_distribution(mdp, b))
    o = mdp.outcomes
    steps = o._replace(probability=system.mu[o.state] * pi[o.state, o.action] * o.probability)
    shared = {field.name: getattr(system, field.name) for field in fields(system)}
    return OffPolicySystem(**shared, _steps=steps.select(steps.probability > 0))
