"""Scenes as a strip of stills, for print."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np

from rlnotes.display import figures, style
from rlnotes.display.animation.page import Panel, stops
from rlnotes.display.animation.shapes import WIDTH, Disc, Line, Picture, Polygon, Shape, Text
from rlnotes.display.colours import INK

_ACROSS, _GAP = 3, 14
_TITLE, _NOTE = 52, 48  # the room for a line of each, in a scene's units


def strip(panels: Sequence[Panel]) -> Any:
    """The pixels of six moments of one episode, or three of each of several."""
    from matplotlib.figure import Figure

    width = _ACROSS * (WIDTH + _GAP)
    ax = Figure().add_axes((0, 0, 1, 1))
    ax.figure.figure.set_layout_engine("none")
    pen, top = _Pen(ax, 72 * style.WIDTH / width), 0.0
    for panel in panels:
        if panel.title:
            size = _to_fit(panel.title, width, 28)
            pen.draw(Text((width / 2, top + _TITLE / 2), panel.title, size, INK), np.zeros(2))
            top += _TITLE
        steps, row = _moments(panel, alone=len(panels) == 1), panel.scene.height + _NOTE + _GAP
        for i, step in enumerate(steps):
            corner = np.array([_GAP / 2 + i % _ACROSS * (WIDTH + _GAP), top + i // _ACROSS * row])
            for shape in [*panel.scene.still(step), _note(panel, step)]:
                pen.draw(shape, corner)
        top += row * -(-len(steps) // _ACROSS)
    ax.set(xlim=(0, width), ylim=(top, 0))
    ax.set_axis_off()
    ax.figure.figure.set_size_inches(style.WIDTH, style.WIDTH * top / width)
    return figures.render(ax)


def _moments(panel: Panel, alone: bool) -> list[int]:
    """Evenly spaced steps that end with the last. Only a lone episode has room for the first."""
    steps = stops([panel])
    shares = np.linspace(0, 1, 2 * _ACROSS) if alone else np.linspace(0, 1, _ACROSS + 1)[1:]
    return sorted({steps[round(share * (len(steps) - 1))] for share in shares})


def _note(panel: Panel, step: int) -> Text:
    said = panel.commentary
    ending = f", {said.how_it_ended}" * (step == said.steps)
    text = f"step {step:,}, return {said.total(step)}{ending}"
    return Text((WIDTH / 2, panel.scene.height + _NOTE / 2), text, _to_fit(text, WIDTH, 23), INK)


def _to_fit(text: str, width: float, largest: float) -> float:
    """The size of type in which ``text`` is no wider than ``width``."""
    return min(largest, 1.85 * width / len(text))


class _Pen:
    """Draws shapes in order, on axes with ``points`` to each of a scene's units."""

    def __init__(self, ax: Any, points: float) -> None:
        self._ax, self._points = ax, points

    def draw(self, shape: Shape, corner: Any) -> None:
        from matplotlib import patches
        from PIL import Image

        ax, unit, order = self._ax, self._points, {"zorder": 1}
        match shape:
            case Polygon(points, fill, edge):
                ax.add_artist(patches.Polygon(corner + points, fc=fill, ec=edge, lw=unit, zorder=1))
            case Line(points, colour, width, dashed):
                pen = {"ls": "--" if dashed else "-", "lw": width * unit, "solid_capstyle": "round"}
                ax.plot(*(corner + points).T, color=colour, **pen, **order)
            case Disc(centre, radius, fill):
                ax.add_artist(patches.Circle(corner + centre, radius, fc=fill, lw=0, zorder=1))
            case Text(centre, text, size, colour):
                centred = {"ha": "center", "va": "center_baseline", "parse_math": False}
                ax.text(*corner + centre, text, size=size * unit, color=colour, **centred, **order)
            case Picture(own_corner, extent, data):
                (left, top), (right, bottom) = corner + own_corner, corner + own_corner + extent
                pixels = np.asarray(Image.open(io.BytesIO(data)))
                ax.imshow(pixels, extent=(left, right, bottom, top), aspect="auto", zorder=0)
