"""The shapes that scenes are made of. A scene is ``WIDTH`` units wide, and y points down."""

import math
from collections.abc import Sequence
from typing import NamedTuple

WIDTH = 400  # about a phone's width in pixels, so that text stays legible there
NONE, WHITE = "none", "#FFFFFF"

Point = tuple[float, float]


class Polygon(NamedTuple):
    points: Sequence[Point]
    fill: str
    edge: str = NONE


class Line(NamedTuple):
    points: Sequence[Point]
    colour: str
    width: float = 1
    dashed: bool = False


class Disc(NamedTuple):
    centre: Point
    radius: float
    fill: str


class Text(NamedTuple):
    """A line of text, centred on a point."""

    centre: Point
    text: str
    size: float
    colour: str


class Picture(NamedTuple):
    """The contents of a WebP file, and the rectangle that it fills."""

    corner: Point
    size: Point
    data: bytes


Shape = Polygon | Line | Disc | Text | Picture


class Frame(NamedTuple):
    """One moment: the shapes that only it shows, and a trail that stays in all later frames."""

    shapes: Sequence[Shape]
    trail: Sequence[Shape] = ()


class Scene(NamedTuple):
    """An episode as shapes, with a frame for each state, or ``None`` for one that was not kept.

    ``name`` says what is drawn, and ``rate`` is the number of steps to play in a second.
    """

    name: str
    height: float
    backdrop: Sequence[Shape]
    frames: Sequence[Frame | None]
    rate: float

    def still(self, step: int) -> list[Shape]:
        """All that is on show at ``step``, from back to front."""
        frames = [frame for frame in self.frames[: step + 1] if frame]
        trail = dict.fromkeys(shape for frame in frames for shape in frame.trail)
        return [*self.backdrop, *trail, *frames[-1].shapes]


def box(x: float, y: float, width: float, height: float, fill: str, edge: str = NONE) -> Polygon:
    """A rectangle whose top left corner is ``(x, y)``."""
    return Polygon(((x, y), (x + width, y), (x + width, y + height), (x, y + height)), fill, edge)


def placed(points: Sequence[Point], at: Point, angle: float = 0) -> tuple[Point, ...]:
    """``points`` turned clockwise about the origin by ``angle``, and then moved to ``at``."""
    cos, sin = math.cos(angle), math.sin(angle)
    return tuple((at[0] + x * cos - y * sin, at[1] + x * sin + y * cos) for x, y in points)


def arrow(tail: Point, angle: float, length: float, colour: str) -> Polygon:
    """An arrow that points ``angle`` clockwise from the right."""
    half = [(0, 0.08), (0.55, 0.08), (0.55, 0.26)]
    outline = [*half, (1, 0), *((x, -y) for x, y in reversed(half))]
    return Polygon(placed([(length * x, length * y) for x, y in outline], tail, angle), colour)
