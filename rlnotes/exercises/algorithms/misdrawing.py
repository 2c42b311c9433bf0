"""The mistakes that show in a planner's calls of a simulator, whatever it makes of the draws."""

import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rlnotes.exercises.judge.simulator import EARLY_END, WALKS_ON, Pair, Simulator

# For each way of making the wrong number of draws, that number from the sweeps and the samples.
_COUNTS: dict[str, Callable[[int, int], int]] = {
    (
        "You draw once for each state and action in a sweep. Call simulate `samples` times, "
        "inside the loop over the samples, since each call gives one outcome."
    ): lambda k, n: k,
    "You draw one sample too few in each sweep. Check the loop's range.": lambda k, n: k * (n - 1),
    "You draw one sample too many in each sweep. Check the loop's range.": lambda k, n: k * (n + 1),
    "You make one sweep too few. Check the loop's range.": lambda k, n: (k - 1) * n,
    (
        "You make one sweep too many. Check the loop's range, and return the last sweep's table "
        "without drawing again."
    ): lambda k, n: (k + 1) * n,
    (
        "You make twice the draws that you need. Call simulate once for an outcome's three parts, "
        "and take v from the same table that you return."
    ): lambda k, n: 2 * k * n,
    (
        "You make three times the draws that you need. One call of simulate gives the next state, "
        "the reward and the flag of one outcome, and they belong together."
    ): lambda k, n: 3 * k * n,
    "You draw `sweeps` samples in each sweep. It should be `samples`.": lambda k, n: k * k,
    "You make `samples` sweeps. It should be `sweeps`.": lambda k, n: n * n,
}
CALL_SLIPS = {
    "stops at an end": EARLY_END,
    "walks on": WALKS_ON,
    "skips a state": "You never draw from the last state. range(n_states) has them all.",
    "skips an action": "You never try the last action. range(n_actions) has them all.",
} | {message: message for message in _COUNTS}


class Calls(NamedTuple):
    """The calls that a simulator has had, from a function that was given these sizes."""

    simulate: Simulator
    shape: Pair
    sweeps: int
    samples: int

    def miscounted(self, count: int) -> list[Pair]:
        """The pairs that were not drawn exactly ``count`` times."""
        return [pair for pair in self._pairs() if len(self.simulate.drawn[pair]) != count]

    def show(self, slip: str) -> bool:
        """Whether they are the calls that one of ``CALL_SLIPS`` would make."""
        if slip in _COUNTS:
            return not self.miscounted(_COUNTS[slip](self.sweeps, self.samples))
        if slip == "stops at an end":
            return all(map(self._stops_at_ends, self._pairs()))
        if slip == "walks on":
            return self._walks_on()
        axis = int(slip == "skips an action")
        last = [pair for pair in self._pairs() if pair[axis] == self.shape[axis] - 1]
        skipped = not any(self.simulate.drawn[pair] for pair in last)
        return skipped and self.miscounted(self.sweeps * self.samples) == last

    def _pairs(self) -> list[Pair]:
        return [(s, a) for s, a in np.ndindex(self.shape)]

    def _stops_at_ends(self, pair: Pair) -> bool:
        """Whether the pair's draws make one batch for each sweep, if an ending closes a batch."""
        batches = size = 0
        for *_, terminated in self.simulate.drawn[pair]:
            closes = terminated or size + 1 == self.samples
            batches, size = batches + closes, 0 if closes else size + 1
        return (batches, size) == (self.sweeps, 0)

    def _walks_on(self) -> bool:
        """Whether each draw of a batch starts where the one before it led."""
        moves = enumerate(itertools.pairwise(self.simulate.moves), 1)
        follows = [move[0] == last[1] for i, (last, move) in moves if i % self.samples]
        return bool(follows) and all(follows)
