"""The pictures that a Gymnasium environment renders, made small enough for a page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlnotes.display import figures
from rlnotes.display.animation.shapes import WIDTH, Frame, Picture, Scene

_LONGEST_SIDE, _TALLEST = 640, 300  # in pixels, and in a scene's units
_LOSSLESS_BYTES = 2_000


@dataclass
class _Shot:
    """The parts of one step's picture, or ``None`` once it has been dropped."""

    pictures: list[Picture] | None


class Footage:
    """Films episodes, each in about ``budget`` bytes.

    The first picture is kept whole, and of each later one only the pixels that differ from it.
    Whenever the budget is passed, every other picture is dropped and half as many are taken.
    """

    def __init__(self, name: str, render: Callable[[], Any], rate: float, budget: int) -> None:
        self._name, self._render, self._rate, self._budget = name, render, rate, budget

    def take(self, step: int, last: bool) -> _Shot:
        """Film the present state. Step 0 begins an episode."""
        if step == 0:
            self._first, self._stride = self._pixels(), 1
            self._shots: dict[int, _Shot] = {}
            return _Shot([self._picture(self._first, 0, 0)])
        if step % self._stride and not last:
            return _Shot(None)
        shot = self._shots[step] = _Shot(self._changes(self._pixels()))
        while not last and len(self._shots) > 1 and self._size() > self._budget:
            self._stride *= 2
            for dropped in [kept for kept in self._shots if kept % self._stride]:
                self._shots.pop(dropped).pictures = None
        return shot

    def scene(self, shots: Sequence[_Shot]) -> Scene:
        """An episode's shots, over its first."""
        backdrop = shots[0].pictures or []
        later = [None if shot.pictures is None else Frame(shot.pictures) for shot in shots[1:]]
        return Scene(self._name, backdrop[0].size[1], backdrop, [Frame([]), *later], self._rate)

    def _size(self) -> int:
        """A picture that comes again is stored once."""
        distinct = {part.data for shot in self._shots.values() for part in shot.pictures or []}
        return sum(map(len, distinct))

    def _pixels(self) -> Any:
        from PIL import Image

        pixels = np.asarray(self._render())
        if pixels.ndim != 3 or pixels.shape[2] not in (3, 4) or not pixels.size:
            raise ValueError(
                f"{self._name} cannot be watched: its render() must give an array of shape "
                f"(height, width, 3), not {pixels.shape}"
            )
        picture = Image.fromarray(pixels[..., :3].astype(np.uint8))
        picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
        return np.asarray(picture)

    def _changes(self, pixels: Any) -> list[Picture]:
        if pixels.shape != self._first.shape:
            raise ValueError(f"{self._name} cannot be watched: its pictures change in size")
        differs = pixels != self._first
        changed = differs[..., 0] | differs[..., 1] | differs[..., 2]
        rows, columns = np.flatnonzero(changed.any(axis=1)), np.flatnonzero(changed.any(axis=0))
        if not len(rows):
            return []
        top, left = max(rows[0] - 2, 0), max(columns[0] - 2, 0)  # a margin hides the seam
        return [self._picture(pixels[top : rows[-1] + 3, left : columns[-1] + 3], top, left)]

    def _picture(self, pixels: Any, top: int, left: int) -> Picture:
        from PIL import Image

        picture = Image.fromarray(pixels)
        data = figures.encode(picture, "webp", lossless=True, quality=30, method=2)
        if len(data) > _LOSSLESS_BYTES:
            data = min(data, figures.encode(picture, "webp", quality=70, method=2), key=len)
        height, width, _ = self._first.shape
        scale = min(WIDTH / width, _TALLEST / height)
        corner = (WIDTH - scale * width) / 2 + scale * left, scale * top
        return Picture(corner, (scale * picture.width, scale * picture.height), data)
