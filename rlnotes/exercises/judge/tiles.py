"""The question that a tile coder answers."""

import functools

import numpy as np

from rlnotes.core.types import Floats, Ints
from rlnotes.exercises.cases import Case, Draw
from rlnotes.exercises.questions import FunctionQuestion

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
    "no low": "You do not subtract low, so your box begins at 0.",
    "transposed": "Your coordinates are the wrong way round. The 1 goes at [k, i, j], i first.",
    "tiling last": "Your tiling is the last axis. It should be the first: the 1 goes at [k, i, j].",
    "one block": "All your tilings share the first one's entries. Tiling k has its own, [k, :, :].",
    "short rows": "Your rows are tiles long. With the extra tile they are tiles + 1.",
    "normalised": "Your active features are 1 / tilings. Make them 1: the step size is divided.",
}


def _tiles(slip: str, s: Floats, low: Floats, high: Floats, tiles: int, tilings: int) -> Ints:
    """For each tiling, the tile's number along the two axes."""
    along = (s - (0 if slip == "no low" else low)) / (high - low) * (tiles + (slip == "too wide"))
    strides = {"no shift": [0, 0], "diagonal": [1, 1], "shifts swapped": [3, 1]}.get(slip, [1, 3])
    steps = np.outer(range(tilings), strides)
    shifts = (steps if slip == "no remainder" else steps % tilings) / tilings
    along = along - shifts if slip == "subtracts" else along + shifts
    return (along.round() if slip == "rounds" else along).astype(int)


def _coded(slip: str, s: Floats, low: Floats, high: Floats, tiles: int, tilings: int) -> Floats:
    i, j = _tiles(slip, s, low, high, tiles, tilings).T
    x, k = np.zeros((tilings, tiles + 1, tiles + 1)), np.arange(tilings) * (slip != "one block")
    if slip == "short rows":
        i, j = np.divmod(i * tiles + j, tiles + 1)
    x[(k, j, i) if slip == "transposed" else (k, i, j)] = 1 / tilings if slip == "normalised" else 1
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


TILE_CODING = FunctionQuestion(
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
