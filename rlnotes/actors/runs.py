"""What a policy gradient learner returns. After ``repeat`` every array has a new first axis."""

from collections.abc import Iterable
from dataclasses import field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.actors.policies import WIDEST_LOG_SIGMA
from rlnotes.core import checks
from rlnotes.core.labels import Labels
from rlnotes.core.tables import Table
from rlnotes.core.types import Floats
from rlnotes.linear.layout import Layout, values_under
from rlnotes.linear.runs import LinearValueRun
from rlnotes.problems.policies import softmax_policy
from rlnotes.running.results import Rows
from rlnotes.running.stacking import SHARED


class ActorRun(LinearValueRun):
    """A :class:`LinearValueRun` that also learned a policy. ``w`` and ``v`` are the critic's.

    Attributes:
        theta: The policy's final parameters. ``history`` holds these, not the critic's weights.
        w_history: The critic's weights at each time in ``record_at``.
    """

    theta: Floats
    w_history: Floats
    _actor_layout: Layout = field(metadata=SHARED)

    def table(self) -> Table:
        """The policy's parameters."""
        corner = "state" if self._actor_layout.is_table else "parameter"
        return self._table(corner, self._by_parameter(), *self._notes())

    @property
    def _views(self) -> tuple[str, ...]:  # type: ignore[override]
        return ("state",) * bool(self.states) + ("parameter", "feature", "episode")

    def _by_parameter(self) -> Rows:
        labels = self.states if self._actor_layout.is_table else range(self.theta.shape[-1])
        return labels, {"theta": self.theta}


class SoftmaxRun(ActorRun):
    """An :class:`ActorRun` with a softmax policy.

    If the features are a table, as by default, so is ``theta``, shape (S, A). With other features
    of the state alone, it holds d parameters for each of the ``actions`` (labels) in turn.
    """

    actions: Labels = field(metadata=SHARED)

    def probabilities(
        self, states: Iterable[Any] | None = None, theta: ArrayLike | None = None
    ) -> Floats:
        """The policy, with an axis for the states and one for the actions.

        ``states`` lists labels or real-valued states; by default, all those of a finite problem.
        ``theta`` gives other parameters than the final ones, such as ``run.history``.
        """
        theta = self.theta if theta is None else theta
        return softmax_policy(values_under(self._actor_layout, "theta", theta, states), tau=1)

    @property
    def policy(self) -> Floats:
        """The probabilities in every state of a finite problem, shape (S, A)."""
        return self.probabilities()

    def _by_state(self) -> Rows:
        return self.states, super()._by_state()[1] | {"policy": self.policy}


class GaussianRun(ActorRun):
    """An :class:`ActorRun` with a Gaussian policy. The last entry of ``theta`` is ln σ."""

    def mean_actions(self, states: Iterable[Any], theta: ArrayLike | None = None) -> Floats:
        """The mean action in each of ``states``, under the final ``theta`` or any other."""
        theta = checks.finite_floats("theta", self.theta if theta is None else theta)
        if theta.shape[-1:] != self.theta.shape[-1:]:
            raise ValueError(f"theta must end in {self.theta.shape[-1]} weights, not {theta.shape}")
        return values_under(self._actor_layout, "theta", theta[..., :-1], states)[..., 0]

    @property
    def sigma(self) -> Any:
        """The final standard deviation, held between 10⁻¹² and 10¹² if the run diverged."""
        return np.exp(np.clip(self.theta[..., -1], -WIDEST_LOG_SIGMA, WIDEST_LOG_SIGMA))
