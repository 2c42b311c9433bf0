"""What a bandit learner returns."""

from dataclasses import dataclass

import numpy as np

from rlnotes.core.types import Bools, Floats, Ints
from rlnotes.running.runs import ControlRun


@dataclass(frozen=True, repr=False, eq=False)
class BanditRun(ControlRun):
    """A :class:`ControlRun` whose ``q`` estimates mean rewards, with an entry for each pull.

    Attributes:
        contexts: The index of the state in which each pull was made.
        arms: The index of the arm that was pulled.
        rewards: What it paid.
        means: Its true mean at that moment, or ``None`` if the problem does not tell.
        gaps: How far that fell short of the best mean in its context, or ``None`` likewise.
    """

    contexts: Ints
    arms: Ints
    rewards: Floats
    means: Floats | None
    gaps: Floats | None

    @property
    def regret(self) -> Floats:
        """The sum of the gaps after 1, 2, 3, ... pulls."""
        return self._known_gaps().cumsum(axis=-1)

    @property
    def chose_best(self) -> Bools:
        """Whether each pull was of the best arm, or of one tied with it."""
        return self._known_gaps() == 0

    @property
    def counts(self) -> Ints:
        """How often each arm was pulled in each context, with the shape of ``q``."""
        n_states, n_actions = self.q.shape[-2:]
        pairs = self.contexts * n_actions + self.arms
        rows = pairs.reshape(-1, pairs.shape[-1])
        tallies = [np.bincount(row, minlength=n_states * n_actions) for row in rows]
        return np.reshape(tallies, self.q.shape)

    def _known_gaps(self) -> Floats:
        if not isinstance(self.gaps, np.ndarray):
            raise ValueError(
                "this needs the arms' true means: give your class a method mean_reward(s, a)"
            )
        return self.gaps
