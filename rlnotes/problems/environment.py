"""What a learner needs from a problem."""

from typing import Any, Protocol

from rlnotes.core.types import Rng


class ContinuousEnvironment(Protocol):
    """The least that a problem offers. Your own class need not inherit from anything.

    With no ``n_states``, a state is a number or a sequence of them, and every action is available
    in it. With no ``n_actions``, an action is a real number. Take all randomness from ``rng``.
    """

    @property
    def gamma(self) -> float:
        """The discount."""

    def reset(self, rng: Rng) -> Any:
        """Begin an episode and return its first state."""

    def step(self, s: Any, a: Any, rng: Rng) -> tuple[Any, Any, Any, Any]:
        """Take ``a`` in ``s`` and return ``(next state, reward, terminated, truncated)``.

        *Terminated* says that no reward can follow. *Truncated* says that we stop watching
        although more could, so a learner still counts the value of the next state. A class that
        keeps its own state may ignore ``s``, but is then no model to plan or search in.
        """


class Environment(ContinuousEnvironment, Protocol):
    """A problem with ``gamma``, ``reset`` and ``step``, whose states and actions are indices.

    Three more members are optional: ``available_actions(s)``, which lists the actions allowed in
    ``s`` and must depend on ``s`` alone, and ``states`` and ``actions``, which are labels for
    results.

    Attributes:
        n_states: The number of states.
        n_actions: The number of actions.
    """

    n_states: int
    n_actions: int
