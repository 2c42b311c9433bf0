"""Simulators that keep their draws, for a reader's function that samples any state and action."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from rlnotes.exercises.judge.recording import Unwritten, counted
from rlnotes.exercises.judge.replay import shown
from rlnotes.exercises.questions import Function
from rlnotes.exercises.supervision import Stopped

Pair = tuple[int, int]
Sample = tuple[int, float, bool]  # the next state, the reward, and whether it terminated

EARLY_END = (
    "You stop drawing at the first outcome that terminates. Each draw is a separate try from the "
    "same state, so make all of them."
)
WALKS_ON = "You draw from the state that the last draw led to. Every draw starts from the same s."
_BLOCK, _TIMES_TOO_MANY = 64, 30


class World(NamedTuple):
    """Any state can follow any other. The rewards are tenths within their bounds."""

    n_states: int
    n_actions: int
    ending: float = 0.2  # the chance that an outcome terminates
    rewards: tuple[int, int] = (-3, 3)


class Simulator:
    """Gives each pair's outcomes from a stream of its own, so the order of the calls is free."""

    def __init__(self, world: World, due: int, progress: Callable[[], None]) -> None:
        self.drawn: dict[Pair, list[Sample]] = defaultdict(list)
        self.moves: list[Pair] = []  # each call's state and next state
        self._world, self._due, self._progress = world, due, progress

    def __call__(self, s: Any, a: Any) -> Sample:
        drawn = self.drawn[pair := self._pair(s, a)]
        if len(drawn) == _TIMES_TOO_MANY * self._due:
            raise Stopped(
                f"Your function should call simulate{pair} {counted(self._due, 'time')}, but goes "
                f"on for more than {len(drawn):,}. Is there a loop that never ends?"
            )
        block, place = divmod(len(drawn), _BLOCK)
        drawn.append(sample := stream(self._world, pair, block)[place])
        self.moves.append((pair[0], sample[0]))
        self._progress()
        return sample

    def _pair(self, s: Any, a: Any) -> Pair:
        if s is Ellipsis or a is Ellipsis:
            raise Unwritten
        n_states, n_actions = self._world[:2]
        whole = isinstance(s, (int, np.integer)) and isinstance(a, (int, np.integer))
        if not (whole and 0 <= s < n_states and 0 <= a < n_actions):
            raise Stopped(
                f"Your function calls simulate({shown(s)}, {shown(a)}). It takes one state from 0 "
                f"to {n_states - 1}, and then one action from 0 to {n_actions - 1}, as integers."
            )
        return int(s), int(a)


@functools.lru_cache(512)
def stream(world: World, pair: Pair, block: int = 0) -> list[Sample]:
    """One block of a pair's outcomes."""
    rng, (low, high) = np.random.default_rng([*pair, block, world.n_states]), world.rewards
    paid = rng.integers(10 * low, 10 * high + 1, _BLOCK) / 10
    columns = rng.integers(world.n_states, size=_BLOCK), paid, rng.random(_BLOCK) < world.ending
    return list(zip(*(column.tolist() for column in columns), strict=True))


def scripted(script: Mapping[Pair, list[Sample]], call: Function) -> Any:
    """What ``call`` makes of a simulator that gives the draws of ``script``, each just once."""
    streams = {pair: itertools.cycle(draws) for pair, draws in script.items()}
    given: dict[Pair, list[Sample]] = {pair: [] for pair in script}

    def simulate(s: Any, a: Any) -> Sample:
        if (s, a) in script:
            given[s, a].append(next(streams[s, a]))
            return given[s, a][-1]
        if len(script) == 1 and any(s == drawn[-1][0] for drawn in given.values() if drawn):
            raise Stopped(WALKS_ON)
        raise ValueError(f"simulate({s}, {a}) is not a state and an action that were asked for")

    result = call(simulate)
    for pair, drawn in given.items():
        if len(drawn) != (due := len(script[pair])) and result is not Ellipsis:
            ended = 1 < len(drawn) < due - 1 and drawn[-1][2]
            raise Stopped(
                f"Given samples = {due}, your function calls simulate{pair} "
                f"{counted(len(drawn), 'time')}. "
                + (EARLY_END if ended else "Each sample is one call, which gives a whole outcome.")
            )
    return result
