"""What a run's steps, or a log's, say anything about."""

from typing import Any, NamedTuple

import numpy as np

from rlnotes.core.compilation import compilable
from rlnotes.core.labels import Labels
from rlnotes.core.types import Bools, Ints, Rng, Step
from rlnotes.problems.outcomes import Outcomes


@compilable
class Noting(NamedTuple):
    """An environment that notes which pairs have been ``tried``."""

    inner: Any
    tried: Bools

    def reset(self, rng: Rng) -> int:
        """Begin an episode."""
        return self.inner.reset(rng)

    def step(self, s: int, a: int, rng: Rng) -> Step:
        """Take a step."""
        outcome = self.inner.step(s, a, rng)
        self.tried[s, a] = True
        return outcome


def informative(state: Ints, next_state: Ints, terminated: Bools, gamma: float) -> Bools:
    """Which steps end an episode, or lead to a state that another such step leaves.

    The others lead to a state of unknown value. To count that as 0 would make it a free ending.
    """
    kept = np.ones(len(state), dtype=bool)
    if gamma == 0:
        return kept
    departures = np.bincount(state, minlength=next_state.max() + 1)
    onward = np.flatnonzero(~terminated)
    unknown = list(np.unique(next_state[onward][departures[next_state[onward]] == 0]))
    if unknown:
        onward = onward[np.argsort(next_state[onward])]
        first_into = np.searchsorted(next_state[onward], np.arange(len(departures) + 1))
    while unknown:
        s = unknown.pop()
        for i in onward[first_into[s] : first_into[s + 1]]:
            kept[i] = False
            departures[state[i]] -= 1
            if departures[state[i]] == 0:
                unknown.append(state[i])
    return kept


def with_known_outcomes(seen: Outcomes, shape: tuple[int, int], gamma: float) -> Bools:
    """Which steps belong to a pair that has an :func:`informative` one. A pair is kept whole."""
    kept = informative(seen.state, seen.next_state, seen.terminated, gamma)
    return seen.per_pair(kept.astype(np.float64), shape)[seen.state, seen.action] > 0


def unknown_future(seen: Outcomes, states: Labels, way_out: str) -> ValueError:
    """The refusal of data that rest on a state which was never left. It names the commonest."""
    cut = ~seen.terminated & ~np.isin(seen.next_state, seen.state)
    s = np.bincount(seen.next_state[cut], seen.probability[cut]).argmax()
    return ValueError(
        f"the values depend on what follows state {states[s]!r}, where the data are cut off: "
        "it was never left. Record steps from it, end the episodes there if it is an end, "
        f"or {way_out}"
    )
