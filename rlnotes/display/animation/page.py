"""Scenes as self-contained HTML: a still of each one's end, and a player that moves them."""

import base64
import itertools
import json
import zlib
from collections.abc import Callable, Iterable, Sequence
from html import escape
from importlib import resources
from typing import Any, NamedTuple

from rlnotes.display.animation import svg
from rlnotes.display.animation.shapes import WIDTH, Picture, Scene, Shape
from rlnotes.display.animation.words import Commentary

# Base 64 adds a third to each of these.
_SHAPES_BYTES, PICTURES_BYTES = 60_000, 260_000
_FIRST_STOPS, _FEWEST_STOPS = 2_000, 100
_LONGEST_SECONDS = 25
_SPEEDS = {0.25: "¼×", 0.5: "½×", 1: "1×", 2: "2×", 4: "4×"}

_Draw = Callable[[Iterable[Shape]], Any]


class Panel(NamedTuple):
    """One policy's episode."""

    title: str
    scene: Scene
    commentary: Commentary

    def summary(self) -> str:
        return f"{self.title}: " * bool(self.title) + self.commentary.summary()

    def description(self) -> str:
        return f"{self.scene.name[0].upper()}{self.scene.name[1:]}. {self.summary()}"

    def has_pictures(self) -> bool:
        return isinstance(self.scene.backdrop[0], Picture)


def stops(panels: Sequence[Panel], stride: int = 1) -> list[int]:
    """Every ``stride``-th of the steps that all the panels can show, and the last."""
    last = max(panel.commentary.steps for panel in panels)
    frames = [panel.scene.frames for panel in panels]
    kept = [t for t in range(last) if all(t >= len(own) or own[t] for own in frames)]
    return [*kept[::stride], last]


def html(panels: Sequence[Panel], alt: str) -> str:
    """The whole animation. If it would be too large, the scrubber passes over some steps."""
    budget = _SHAPES_BYTES + PICTURES_BYTES * panels[0].has_pictures()
    stride = _first_stride(panels)
    while True:
        steps = stops(panels, stride)
        film = _film(panels, steps, svg.markup)
        packed = zlib.compress(json.dumps(film, separators=(",", ":")).encode())
        if len(packed) <= budget or len(steps) <= _FEWEST_STOPS:
            break
        stride = max(stride + 1, stride * len(packed) // budget)
    files = resources.files(__package__)
    style, script = (files.joinpath(f"player.{kind}").read_text("utf-8") for kind in ("css", "js"))
    shown = "".join(_panel(panel, steps) for panel in panels)
    return (
        f'<div class="rl-watch tex2jax_ignore mathjax_ignore" role="group" '
        f'aria-label="{escape(alt)}"><style>{style}</style>'
        f'<div class="rl-panels">{shown}</div>{_controls(steps)}'
        f'<rl-player data-film="{base64.b64encode(packed).decode()}"></rl-player>'
        f"<script>{script}</script></div>"
    )


def data(panels: Sequence[Panel], caption: str, alt: str) -> dict[str, Any]:
    """The animation for the published page, where ``book/_page/animation.js`` sets it up."""
    steps = stops(panels, _first_stride(panels))
    scenes = [
        {
            "title": panel.title,
            "size": [WIDTH, panel.scene.height],
            "shapes": svg.elements(panel.scene.backdrop),
            "description": panel.description(),
            "headings": panel.commentary.headings(),
            "ending": panel.commentary.ending(),
        }
        for panel in panels
    ]
    film = _film(panels, steps, svg.elements)
    return {"kind": "animation", "panels": scenes, "film": film, "caption": caption, "alt": alt}


def _first_stride(panels: Sequence[Panel]) -> int:
    return 1 + (len(stops(panels)) - 2) // _FIRST_STOPS


def _film(panels: Sequence[Panel], steps: Sequence[int], draw: _Draw) -> dict[str, Any]:
    rate = max(panels[0].scene.rate, steps[-1] / _LONGEST_SECONDS)
    return {"steps": steps, "rate": rate, "panels": [_reel(each, steps, draw) for each in panels]}


def _reel(panel: Panel, steps: Sequence[int], draw: _Draw) -> dict[str, Any]:
    """What the player needs of a panel at each stop. What comes again is stored once."""
    frames, drawn = panel.scene.frames, set[Shape]()
    places: dict[str, int] = {}
    reel: dict[str, Any] = {"shown": [], "trails": [], "readings": [], "drawings": []}
    own_steps = sorted({min(step, panel.commentary.steps) for step in steps})
    for before, step in itertools.pairwise([-1, *own_steps]):
        passed = [frame for frame in frames[before + 1 : step + 1] if frame]
        trail = dict.fromkeys(part for frame in passed for part in frame.trail if part not in drawn)
        drawn.update(trail)
        reel["trails"].append(draw(trail))
        drawing = draw(passed[-1].shapes)
        reel["shown"].append(places.setdefault(str(drawing), len(places)))
        if len(places) > len(reel["drawings"]):
            reel["drawings"].append(drawing)
        reel["readings"].append(panel.commentary.readings(step))
    return reel


def _panel(panel: Panel, steps: Sequence[int]) -> str:
    scene, said = panel.scene, panel.commentary
    title = f'<div class="rl-title">{escape(panel.title)}</div>' * bool(panel.title)
    described = escape(panel.description())
    moving = scene.still(said.steps)[len(scene.backdrop) :]
    # Each reading has room for its longest, so that nothing shifts while the episode plays.
    columns = zip(*(said.readings(min(step, said.steps)) for step in steps), strict=True)
    readings = "".join(
        f"<span><small>{heading}</small> "
        f'<b style="min-width: {max(map(len, column))}ch">{escape(column[-1])}</b></span>'
        for heading, column in zip(said.headings(), columns, strict=True)
    )
    return (
        f'<div class="rl-panel">{title}<svg viewBox="0 0 {WIDTH} {scene.height:g}" role="img" '
        f'class="{"rl-filmed" if panel.has_pictures() else "rl-drawn"}" aria-label="{described}">'
        f'{svg.markup(scene.backdrop)}<g class="rl-moving">{svg.markup(moving)}</g></svg>'
        f'<div class="rl-readings">{readings}</div>'
        f'<div class="rl-ending">{said.ending()}</div></div>'
    )


def _controls(steps: Sequence[int]) -> str:
    """Hidden until the player shows them."""
    speeds = "".join(
        f'<option value="{speed}"{" selected" * (speed == 1)}>{text}</option>'
        for speed, text in _SPEEDS.items()
    )
    return (
        '<div class="rl-controls" hidden>'
        '<button type="button">Play</button>'
        f'<input type="range" min="0" max="{len(steps) - 1}" value="0" autocomplete="off" '
        f'aria-label="Step"><select aria-label="Speed" autocomplete="off">{speeds}</select></div>'
    )
