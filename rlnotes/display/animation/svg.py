"""Shapes as SVG."""

import base64
import itertools
from collections.abc import Iterable
from html import escape
from typing import Any

from rlnotes.display.animation.shapes import Disc, Line, Picture, Point, Polygon, Shape, Text

Element = tuple[str, dict[str, str], str]  # a tag, its attributes and its text


def markup(shapes: Iterable[Shape]) -> str:
    """The elements for ``shapes``, to go inside an ``svg``."""
    return "".join(itertools.starmap(_written, elements(shapes)))


def elements(shapes: Iterable[Shape]) -> list[Element]:
    """The same as plain data, from which the published page makes its own elements."""
    runs = itertools.groupby(shapes, lambda shape: shape[1:] if isinstance(shape, Line) else None)
    return [e for pen, run in runs for e in ([_path(run, *pen)] if pen else map(_element, run))]


def _written(tag: str, attributes: dict[str, str], text: str) -> str:
    opening = " ".join([tag, *(f'{name}="{value}"' for name, value in attributes.items())])
    return f"<{opening}>{escape(text)}</{tag}>" if tag == "text" else f"<{opening}/>"


def _path(lines: Iterable[Any], colour: str, width: float, dashed: bool) -> Element:
    """Lines that share a pen are one element, which keeps a long trail small."""
    route = "".join(f"M{_points(line.points)}" for line in lines)
    pen = {"fill": "none", "stroke": colour, "stroke-width": _short(width)}
    dashes = {"stroke-dasharray": _short(3 * width)} if dashed else {}
    return "path", {"d": route, **pen, **dashes}, ""


def _element(shape: Any) -> Element:
    match shape:
        case Polygon(points, fill, edge):
            return "polygon", {"points": _points(points), "fill": fill, "stroke": edge}, ""
        case Disc(centre, radius, fill):
            return "circle", {**_pair("cx", "cy", centre), "r": _short(radius), "fill": fill}, ""
        case Text(centre, text, size, colour):
            pen = {"font-size": _short(size), "fill": colour}
            return "text", _pair("x", "y", centre) | pen, text
        case Picture(corner, size, data):
            place = _pair("x", "y", corner, 2) | _pair("width", "height", size, 2)
            address = f"data:image/webp;base64,{base64.b64encode(data).decode()}"
            return "image", place | {"preserveAspectRatio": "none", "href": address}, ""
    raise TypeError(f"{shape!r} is not a shape")


def _short(number: float, digits: int = 1) -> str:
    return f"{round(number, digits):zg}"


def _pair(first: str, second: str, point: Point, digits: int = 1) -> dict[str, str]:
    return {first: _short(point[0], digits), second: _short(point[1], digits)}


def _points(points: Iterable[Point]) -> str:
    return " ".join(f"{_short(x)},{_short(y)}" for x, y in points)
