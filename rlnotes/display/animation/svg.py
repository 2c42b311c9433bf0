"""Shapes as SVG."""

import base64
import itertools
from collections.abc import Iterable
from html import escape
from typing import Any

from rlnotes.display.animation.shapes import Disc, Line, Picture, Point, Polygon, Shape, Text


def markup(shapes: Iterable[Shape]) -> str:
    """The elements for ``shapes``, to go inside an ``svg``."""
    runs = itertools.groupby(shapes, lambda shape: shape[1:] if isinstance(shape, Line) else None)
    return "".join(_path(run, *pen) if pen else "".join(map(_element, run)) for pen, run in runs)


def _path(lines: Iterable[Any], colour: str, width: float, dashed: bool) -> str:
    """Lines that share a pen are one element, which keeps a long trail small."""
    route = "".join(f"M{_points(line.points)}" for line in lines)
    pen = f'stroke="{colour}" stroke-width="{_short(width)}"'
    dashes = f' stroke-dasharray="{_short(3 * width)}"' * dashed
    return f'<path d="{route}" fill="none" {pen}{dashes}/>'


def _element(shape: Any) -> str:
    match shape:
        case Polygon(points, fill, edge):
            return f'<polygon points="{_points(points)}" fill="{fill}" stroke="{edge}"/>'
        case Disc(centre, radius, fill):
            return f'<circle {_pair("cx", "cy", centre)} r="{_short(radius)}" fill="{fill}"/>'
        case Text(centre, text, size, colour):
            pen = f'font-size="{_short(size)}" fill="{colour}"'
            return f"<text {_pair('x', 'y', centre)} {pen}>{escape(text)}</text>"
        case Picture(corner, size, data):
            place = f"{_pair('x', 'y', corner, 2)} {_pair('width', 'height', size, 2)}"
            address = f"data:image/webp;base64,{base64.b64encode(data).decode()}"
            return f'<image {place} preserveAspectRatio="none" href="{address}"/>'
    raise TypeError(f"{shape!r} is not a shape")


def _short(number: float, digits: int = 1) -> str:
    return f"{round(number, digits):zg}"


def _pair(first: str, second: str, point: Point, digits: int = 1) -> str:
    return f'{first}="{_short(point[0], digits)}" {second}="{_short(point[1], digits)}"'


def _points(points: Iterable[Point]) -> str:
    return " ".join(f"{_short(x)},{_short(y)}" for x, y in points)
