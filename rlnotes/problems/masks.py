"""Unavailable actions that an environment reveals only on arrival, as Gymnasium's masks are."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlnotes.core.types import Bools, Floats


class ActionMasks:
    """Passes the mask of each new state on to the tables and the policies of a run."""

    def __init__(self, env: Any) -> None:
        self._env = env
        self._listeners: list[Callable[[int, Bools], None]] = []

    def listen(self, listener: Callable[[int, Bools], None]) -> None:
        """Have ``listener(s, allowed)`` called before anything is chosen or valued in ``s``."""
        self._listeners.append(listener)

    def arrive(self, s: int) -> None:
        """Announce that the environment's latest observation is ``s``."""
        if self._env.latest_mask is not None:
            for listener in self._listeners:
                listener(s, self._env.latest_mask)


class FixedActionMasks(ActionMasks):
    """For numbered states, each of which has one mask and need be announced only once."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._known: dict[int, bytes] = {}

    def arrive(self, s: int) -> None:
        """Announce ``s`` if it is new, and refuse a mask that has changed."""
        if self._env.latest_mask is None:
            return
        mask = self._env.latest_mask.tobytes()
        if s not in self._known:
            self._known[s] = mask
            super().arrive(s)
        elif self._known[s] != mask:
            raise ValueError(
                f'info["action_mask"] differs between visits to state {self._env.states[s]!r}, so '
                "the observation is not the whole state. Add what the mask depends on to it"
            )


def heeding(problem: Any, table: Any, unavailable: Any = -np.inf, other: Any = None) -> Any:
    """``table``, in which masked pairs will become ``unavailable``, and the rest any ``other``."""

    def mark(s: int, allowed: Bools) -> None:
        if other is not None:
            table[s] = other
        table[s, ~allowed] = unavailable

    if masks := getattr(problem, "masks", None):
        masks.listen(mark)
    return table


def among(allowed: Bools, chances: Floats, state: Any) -> Floats:
    """A policy's ``chances`` in one state, given that it takes an ``allowed`` action."""
    if not chances[allowed].any():
        raise ValueError(
            f'in state {state!r} the policy takes only actions that info["action_mask"] forbids'
        )
    return chances * allowed / chances[allowed].sum()
