"""The question that a tile coder answers."""

import functools
from typing import Any

import numpy as np

from rlnotes.core.types import Floats, Ints
from rlnotes.exercises.cases import Case, Draw
from rlnotes.exercises.failures import arguments
from rlnotes.exercises.judge.replay import shown
from rlnotes.exercises.questions import Function, FunctionQuestion

_SLIPS = {
    "indices": "You return the indices of the tiles. Return the whole vector, with a 1 at each.",
    "not flat": "Your array has an axis for the tiling and for each coordinate. Flatten it.",
    "no shift": "All your tilings are the same grid. Add each one's shift before rounding down.",
    "diagonal": (
        "You shift both coordinates by k / tilings. The second one's shift is "
        "(3 * k % tilings) / tilings."
    ),
    "shifts swapped": "The shift with 3 * k belongs to the second coordinate, not the first.",
    "no remainder": "Your second shift grows past a whole tile. Take 3 * k % tilings first.",
    "subtracts": "You subtract the shifts. Add them.",
    "rounds": "You round to the nearest whole number. A tile's number is found by rounding down.",
    "too wide": "You scale the box to tiles + 1. It is tiles across: the extra tile is for shifts.",
    "unit box": "You scale the box to 1. Multiply by tiles, so that a tile is 1 wide.",
    "by tiles": "You divide the shifts by tiles. They are parts of one tile: divide by tilings.",
    "clips": "You cap the tile's number at tiles - 1. A shift may carry it into the extra tile.",
    "no extra": "Your tilings are tiles by tiles. With the extra tile, each side is tiles + 1.",
    "first only": "Only your first tiling has a 1. Is the return inside the loop?",
    "no low": "You do not subtract low, so your box begins at 0.",
    "transposed": "Your coordinates are the wrong way round. The 1 goes at [k, i, j], i first.",
    "tiling last": "Your tiling is the last axis. It should be the first: the 1 goes at [k, i, j].",
    "one block": "All your tilings share the first one's entries. Tiling k has its own, [k, :, :].",
    "short rows": "Your rows are tiles long. With the extra tile they are tiles + 1.",
    "normalised": "Your active features are 1 / tilings. Make them 1: the step size is divided.",
}


def _tiles(slip: str, s: Floats, low: Floats, high: Floats, tiles: int, tilings: int) -> Ints:
    """For each tiling, the tile's number along the two axes."""
    across = {"too wide": tiles + 1, "unit box": 1}.get(slip, tiles)
    along = (s - (0 if slip == "no low" else low)) / (high - low) * across
    strides = {"no shift": [0, 0], "diagonal": [1, 1], "shifts swapped": [3, 1]}.get(slip, [1, 3])
    steps = np.outer(range(tilings), strides)
    steps = steps if slip == "no remainder" else steps % tilings
    shifts = steps / (tiles if slip == "by tiles" else tilings)
    along = along - shifts if slip == "subtracts" else along + shifts
    along = along.clip(max=tiles - 1) if slip == "clips" else along
    return (along.round() if slip == "rounds" else along).astype(int)


def _coded(slip: str, s: Floats, low: Floats, high: Floats, tiles: int, tilings: int) -> Floats:
    i, j = _tiles(slip, s, low, high, tiles, tilings).T
    side = tiles if slip == "no extra" else tiles + 1
    x, k = np.zeros((tilings, side, side)), np.arange(tilings) * (slip != "one block")
    if slip == "short rows":
        i, j = np.divmod(i * tiles + j, tiles + 1)
    x[(k, j, i) if slip == "transposed" else (k, i, j)] = 1 / tilings if slip == "normalised" else 1
    x[1:] *= slip != "first only"
    x = np.moveaxis(x, 0, -1) if slip == "tiling last" else x
    if slip == "indices":
        return np.flatnonzero(x).astype(float)
    return x if slip == "not flat" else x.ravel()


def _draw(d: Draw) -> Case:
    """A point in the middle of a sliver that no tile's edge crosses, so rounding cannot matter."""
    tiles, tilings = min(d.n, 7), d.pick(1, 2, 3, 4, 5, 8)
    low, widths = d.features(2), d.rng.choice([0.02, 0.5, 1, 3], 2)
    along = (d.rng.integers(tiles * tilings, size=2) + 0.5) / tilings
    return (low + along * widths).round(5), low, low + tiles * widths, tiles, tilings


class TileQuestion(FunctionQuestion):
    """Shows the first wrong tiling, since two long vectors of 0s and 1s are hard to compare."""

    def _explain(self, answer: Function, case: Case, given: Any, wanted: Any) -> str:
        message = super()._explain(answer, case, given, wanted)
        is_alike = isinstance(given, list) and len(given) == len(wanted)
        if message in self.mistakes or not is_alike or any(x not in (0, 1) for x in given):
            return message
        s, low, high, tiles, tilings = case
        yours, right = np.reshape([given, wanted], (2, tilings, tiles + 1, tiles + 1))
        k = int(np.argwhere(yours != right)[0, 0])
        p, v = (s - low) / (high - low) * tiles
        ones = " and ".join(shown([k, *tile]) for tile in np.argwhere(yours[k]))
        return (
            f"Given\n{arguments(['s', 'low', 'high', 'tiles', 'tilings'], case)}\n"
            f"p is {shown(p)} and v is {shown(v)}. Tiling {k} adds {shown(k / tilings)} and "
            f"{shown(3 * k % tilings / tilings)}, so its 1 belongs at "
            f"{shown([k, *np.argwhere(right[k])[0]])}. "
            + (f"You have a 1 at {ones}." if ones else "You have no 1 in that tiling.")
        )


TILE_CODING = TileQuestion(
    functools.partial(_coded, ""),
    {message: functools.partial(_coded, slip) for slip, message in _SLIPS.items()},
    "Measure the point in tiles from the corner low, add the tiling's shift, and round down.",
    [
        ([0.7, 1.3], [0, 0], [2, 2], 2, 2),
        ([0.2, 1.3], [-1, 1], [2, 4], 3, 4),
        ([1.9, 2.6], [-1, 1], [2, 4], 3, 4),
        ([0.3, 3.45], [-1, 1], [2, 4], 3, 8),
    ],
    _draw,
)
