"""A sketch as the shapes that animations are made of. ``book/_page/chart.js`` shows them."""

import math
from typing import Any

import numpy as np

from rlnotes.core import checks
from rlnotes.core.types import Floats
from rlnotes.display.animation import svg
from rlnotes.display.animation.shapes import (
    WHITE,
    WIDTH,
    Disc,
    Line,
    Point,
    Polygon,
    Shape,
    Text,
    box,
)
from rlnotes.display.animation.words import number
from rlnotes.display.colours import GREY, INK, PALE
from rlnotes.display.sketch import Sketch, Stroke, plain_text

_HEIGHT, _TOP, _BOTTOM, _RIGHT = 250, 26, 208, WIDTH - 16
_TYPE, _LETTER = 13, 7.4  # the size of the text, and about the width of a digit
_MOST_POINTS = 5_000
_FAR = 20  # times the axis's length: a point beyond it is as good as infinitely far away


class _Axis:
    """The limits and the ticks of "x" or "y"."""

    def __init__(self, name: str, values: list[Floats], settings: dict[str, Any]) -> None:
        self._is_log = settings.get(f"{name}scale") == "log"
        given = settings.get(f"{name}ticks")
        ticks = np.zeros(0) if given is None else checks.finite_floats("ticks", list(given))
        spread = self._scaled(np.concatenate([ticks, *values]))
        spread = spread[np.isfinite(spread)]
        low, high = (spread.min(), spread.max()) if spread.size else (0, 1)
        margin = 0.04 * (high - low) if high - low > 1e-9 * abs(high) else 0.05 * abs(high) or 1
        wanted = zip(
            settings.get(f"{name}lim", (None, None)), (low - margin, high + margin), strict=True
        )
        self._low, self._high = (end if own is None else self._scaled(own) for own, end in wanted)
        if not 0 < self._high - self._low < math.inf:
            raise ValueError(f"{name}lim must be (low, high), within the range of its scale")
        ticks = self._round_numbers() if given is None else ticks
        self.ticks = ticks[abs(self.share(ticks) - 0.5) <= 0.5 + 1e-9]

    def share(self, values: Any) -> Floats:
        """How far along the axis each value is, from 0 to 1."""
        return np.clip((self._scaled(values) - self._low) / (self._high - self._low), -_FAR, _FAR)

    def labels(self) -> list[str]:
        """With enough digits to tell the ticks apart."""
        short = [number(tick) for tick in self.ticks]
        return short if len(set(short)) == len(short) else [f"{t:.10g}" for t in self.ticks]

    def _scaled(self, values: Any) -> Any:
        values = np.where(np.isfinite(values), values, np.nan)
        return np.log10(np.where(values > 0, values, np.nan)) if self._is_log else values

    def _round_numbers(self) -> Floats:
        span = self._high - self._low
        if self._is_log and span >= 1:
            powers = np.arange(math.floor(self._low), self._high, math.ceil(span / 6))
            return np.outer(10.0**powers, [1, 3] if span < 3 else [1]).ravel()
        low, high = (10**end if self._is_log else end for end in (self._low, self._high))
        unit = 10.0 ** math.floor(math.log10((high - low) / 7))
        step = next(unit * k for k in (1, 2, 5, 10, 20) if unit * k >= (high - low) / 7)
        return step * np.arange(math.ceil(low / step), math.floor(high / step) + 1.0)


def of_figure(sketch: Sketch, caption: str, alt: str) -> dict[str, Any]:
    """The output for every panel of a sketch's figure."""
    panels = [_panel(each) for each in sketch.panels]
    return {"kind": "chart", "panels": panels, "caption": caption, "alt": alt}


def _panel(sketch: Sketch) -> dict[str, Any]:
    settings, strokes, bands = sketch.settings, sketch.strokes, sketch.bands
    across = _Axis("x", [s.x for s in strokes if s.x is not None] + [b[0] for b in bands], settings)
    up = _Axis("y", [s.y for s in strokes] + [y for b in bands for y in b[1:3]], settings)
    left = 12 + _LETTER * max(map(len, up.labels()), default=0)

    def points(x: Floats | None, y: Floats) -> list[Point]:
        stride = 1 + (len(y) - 1) // _MOST_POINTS or 1
        xs = np.array([0, 1]) if x is None else across.share(x[::stride])
        xs, ys = np.broadcast_arrays(xs, up.share(y[::stride]))
        places = left + xs * (_RIGHT - left), _BOTTOM - ys * (_BOTTOM - _TOP)
        return list(zip(*(place.tolist() for place in places), strict=True))

    rules = [points(None, np.array([tick])) for tick in up.ticks]
    drawn = svg.elements(Line(rule, PALE) for rule in rules)
    for x, low, high, colour in bands:
        outline = [p for p in points(x, low) + points(x, high)[::-1] if math.isfinite(sum(p))]
        drawn += _styled([Polygon(outline, colour)], opacity="0.22")
    for stroke in strokes:
        drawn += _stroke(stroke, points(stroke.x, stroke.y))
    drawn += svg.elements(_frame(across, up, left, settings))
    return {
        "title": plain_text(settings.get("title", "")),
        "size": [WIDTH, _HEIGHT],
        "shapes": drawn,
        "legend": [
            {
                "label": plain_text(s.label),
                "shapes": _stroke(s, [(15, 6)] if s.marker else [(3, 6), (27, 6)]),
            }
            for s in strokes
            if s.label
        ],
        "description": _description(sketch),
    }


def _stroke(stroke: Stroke, points: list[Point]) -> list[svg.Element]:
    pieces: list[list[Point]] = [[]]
    for point in points:  # a missing value leaves a gap
        if math.isfinite(sum(point)):
            pieces[-1].append(point)
        elif pieces[-1]:
            pieces.append([])
    style = {"opacity": str(stroke.opacity)}
    if stroke.marker or len(points) == 1:
        return _styled([_mark(p, stroke) for piece in pieces for p in piece], **style)
    if stroke.dashes:
        style["stroke-dasharray"] = " ".join(f"{stroke.width * dash:g}" for dash in stroke.dashes)
    return _styled([Line(piece, stroke.colour, stroke.width) for piece in pieces if piece], **style)


def _mark(at: Point, stroke: Stroke) -> Shape:
    """Square, diamond or round, so that colour is not all that tells two sets apart."""
    x, y = at
    if stroke.marker == "s":
        return box(x - 3, y - 3, 6, 6, stroke.colour)
    if stroke.marker == "X":
        return Polygon(((x - 4, y), (x, y - 4), (x + 4, y), (x, y + 4)), stroke.colour)
    return Disc(at, 3, stroke.colour)


def _styled(shapes: list[Shape], **style: str) -> list[svg.Element]:
    return [(tag, attributes | style, text) for tag, attributes, text in svg.elements(shapes)]


def _frame(across: _Axis, up: _Axis, left: float, settings: dict[str, Any]) -> list[Shape]:
    """The margins, which hide whatever passes the limits, and the axes on top of them."""
    xlabel, ylabel = (plain_text(settings.get(f"{name}label", "")) for name in "xy")
    shapes: list[Shape] = [
        box(-1, -1, WIDTH + 2, _TOP + 1, WHITE),
        box(-1, _BOTTOM, WIDTH + 2, _HEIGHT, WHITE),
        box(-1, -1, left + 1, _HEIGHT, WHITE),
        box(_RIGHT, -1, WIDTH, _HEIGHT, WHITE),
        Line([(left, _TOP), (left, _BOTTOM), (_RIGHT, _BOTTOM)], GREY),
        Text(((left + _RIGHT) / 2, _HEIGHT - 11), xlabel, _TYPE, INK),
        Text((6 + 0.45 * _LETTER * len(ylabel), 11), ylabel, _TYPE, INK),
    ]
    for share, label in zip(across.share(across.ticks), across.labels(), strict=True):
        x = left + share * (_RIGHT - left)
        shapes += [
            Line([(x, _BOTTOM), (x, _BOTTOM + 4)], GREY),
            Text((x, _BOTTOM + 14), label, _TYPE, INK),
        ]
    for share, label in zip(up.share(up.ticks), up.labels(), strict=True):
        centre = left - 6 - _LETTER * len(label) / 2, _BOTTOM - share * (_BOTTOM - _TOP)
        shapes.append(Text(centre, label, _TYPE, INK))
    return shapes


def _description(sketch: Sketch) -> str:
    """What this very chart shows, for a reader who cannot see it."""
    xlabel, ylabel = (sketch.settings.get(f"{name}label", name) for name in "xy")
    said = [f"A chart of {plain_text(sketch.settings.get('title') or ylabel)} against {xlabel}."]
    for stroke in sketch.strokes:
        name, y = plain_text(stroke.label), stroke.y[np.isfinite(stroke.y)]
        if not name or not y.size:
            continue
        if stroke.x is None:
            said.append(f"{name}: level at {number(y[0])}.")
        elif stroke.marker:
            said.append(f"{name}: marks between {number(y.min())} and {number(y.max())}.")
        else:
            said.append(f"{name}: from {number(y[0])} to {number(y[-1])}.")
    return " ".join(said)
