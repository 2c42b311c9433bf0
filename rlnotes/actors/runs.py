"""What a policy gradient learner returns. After ``repeat`` every array has a new first axis."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.actors.policies import WIDEST_LOG_SIGMA
from rlnotes.core import checks
from rlnotes.core.labels import Labels
from rlnotes.core.tables import Table
from rlnotes.core.types import Floats
from rlnotes.linear.layout import Layout
from rlnotes.linear.runs import LinearValueRun, Readout
from rlnotes.problems.policies import softmax_policy
from rlnotes.running.stacking import SHARED


@dataclass(frozen=True, repr=False, eq=False)
class ActorRun(LinearValueRun):
    """A :class:`LinearValueRun` that also learned a policy. ``w`` and ``v`` are the critic's.

    Attributes:
        theta: The policy's final parameters. ``history`` holds these, not the critic's weights.
        w_history: The critic's weights at each time in ``record_at``.
    """

    theta: Floats
    w_history: Floats
    _actor_readout: Readout = field(metadata=SHARED)

    def _parameters(self, theta: ArrayLike | None, layout: Layout) -> Floats:
        given = self.theta if theta is None else theta
        return checks.finite_floats("theta", layout.vectors("theta", given))

    def table(self) -> Table:
        """The policy's parameters."""
        return self._weight_table("theta", self.theta, self._actor_readout, "parameter")


@dataclass(frozen=True, repr=False, eq=False)
class SoftmaxRun(ActorRun):
    """An :class:`ActorRun` with a softmax policy.

    If the features are a table, as by default, so is ``theta``, shape (S, A). With other features
    of the state alone, it holds d parameters for each action in turn.

    Attributes:
        actions: The action labels.
    """

    actions: Labels = field(metadata=SHARED)

    def probabilities(
        self, states: Iterable[Any] | None = None, theta: ArrayLike | None = None
    ) -> Floats:
        """The policy, with an axis for the states and one for the actions.

        Args:
            states: A list of labels, or of real-valued states. By default, all of a finite problem.
            theta: Other parameters than the final ones, such as ``run.history``.
        """
        parameters = self._parameters(theta, self._actor_readout.layout)
        return softmax_policy(self._actor_readout.values(parameters, states), tau=1)

    @property
    def policy(self) -> Floats:
        """The probabilities in every state of a finite problem, shape (S, A)."""
        return self.probabilities()


@dataclass(frozen=True, repr=False, eq=False)
class GaussianRun(ActorRun):
    """An :class:`ActorRun` with a Gaussian policy. The last entry of ``theta`` is ln σ."""

    def mean_actions(self, states: Iterable[Any], theta: ArrayLike | None = None) -> Floats:
        """The mean action in each of ``states``, under the final ``theta`` or any other."""
        parameters = self._parameters(theta, Layout(self.theta.shape[-1]))
        return self._actor_readout.values(parameters[..., :-1], states)[..., 0]

    @property
    def sigma(self) -> Any:
        """The final standard deviation, held between 10⁻¹² and 10¹² if the run diverged."""
        return np.exp(np.clip(self.theta[..., -1], -WIDEST_LOG_SIGMA, WIDEST_LOG_SIGMA))
