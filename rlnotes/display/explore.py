"""One call, two renderings: live widgets in Jupyter, and stored frames in the HTML book."""

import itertools
import json
import math
from collections.abc import Callable
from html import escape
from importlib import resources
from typing import Any

from rlnotes.core import checks, limits
from rlnotes.display import figures
from rlnotes.display.controls import Control, Frame, Slider, TextBox, control, draw_frame, label


def explore(draw: Callable[..., Any], /, *, caption: str = "", alt: str = "", **given: Any) -> None:
    """Show what ``draw`` returns, under a control for each of its keyword arguments.

    In Jupyter, ``draw`` runs again whenever a control changes. When the environment variable
    ``RLNOTES_STATIC`` is 1, as it is while the book is built, every combination of the sliders'
    values is drawn in advance, up to a limit of 200, and text boxes are fixed.

    Args:
        draw: Returns a panel or figure, a :class:`Table`, a string, or a tuple of these.
        caption: Markdown to set underneath.
        alt: What the figure shows, for a reader who cannot see it.
        **given: A list of values or a :class:`Slider`, for a slider; a string or a
            :class:`TextBox`, for a box to type in.
    """
    caption, alt = checks.text("caption", caption), checks.text("alt", alt)
    controls = {name: control(name, values) for name, values in given.items()}
    if not callable(draw) or not controls:
        raise ValueError("give a function and its controls, as in explore(draw, gamma=[0.5, 0.9])")
    if figures.building_book():
        _show_static(draw, controls, alt)
    else:
        _show_live(draw, controls)
    figures.show_caption(caption)


def _show_live(draw: Callable[..., Any], controls: dict[str, Control]) -> None:
    """Show the controls and the first frame, and redraw on every change."""
    import ipywidgets as widgets

    inputs = {name: _widget(label(name, given), given) for name, given in controls.items()}
    # An Output widget would do, but nbval sees inside those.
    picture, words = widgets.Image(format="png"), widgets.HTML()

    def update() -> Frame:
        settings = {
            name: given.values[inputs[name].value]
            if isinstance(given, Slider)
            else inputs[name].value
            for name, given in controls.items()
        }
        frame = draw_frame(draw, settings)
        picture.layout.display = "none" if frame.picture is None else None
        picture.layout.visibility = None
        if frame.picture is not None:
            picture.value = figures.encode(frame.picture, "png", compress_level=1)
            picture.layout.max_width = f"min(100%, {figures.shown_size(frame.picture)[0]}px)"
        words.value = frame.markup
        return frame

    def on_change(_: Any) -> None:
        try:
            update()
        except Exception as error:  # Jupyter would hide it, and leave a stale picture on show
            kind = "" if type(error) is ValueError else f"{type(error).__name__}: "
            picture.layout.visibility = "hidden"
            words.value = f'<p role="alert"><b>{escape(kind + str(error))}</b></p>'

    first = update()
    for widget in inputs.values():
        widget.observe(on_change, names="value")
    box = widgets.VBox([*inputs.values(), picture, words])
    summary = f"<explore {', '.join(controls)}>\n{first.text}".strip()
    figures.show_bundle(box._repr_mimebundle_() | {"text/plain": summary})


def _widget(description: str, given: Control) -> Any:
    import ipywidgets as widgets

    common = {
        # Descriptions are typeset, and a full-width dollar sign cannot open a formula.
        "description": description.replace("$", "＄"),
        "style": {"description_width": "initial"},
        "layout": {"width": "min(100%, 480px)"},
    }
    if isinstance(given, Slider):
        options = [(text, i) for i, text in enumerate(given.texts)]
        return widgets.SelectionSlider(options=options, value=given.start, **common)
    return widgets.Textarea(given.text, rows=given.text.count("\n") + 3, **common)


def _show_static(draw: Callable[..., Any], controls: dict[str, Control], alt: str) -> None:
    """Show every frame as self-contained HTML, with the first as a still for print."""
    sliders = {name: c for name, c in controls.items() if isinstance(c, Slider)}
    texts = {name: c.text for name, c in controls.items() if isinstance(c, TextBox)}
    frames = math.prod(len(slider.values) for slider in sliders.values())
    if frames > limits.STORED_FRAMES:
        raise ValueError(f"the sliders need {frames:,} frames; the limit is {limits.STORED_FRAMES}")
    start = tuple(slider.start for slider in sliders.values())
    stored = {}
    for stops in itertools.product(*(range(len(slider.values)) for slider in sliders.values())):
        chosen = {name: s.values[i] for (name, s), i in zip(sliders.items(), stops, strict=True)}
        frame = draw_frame(draw, chosen | texts)
        address = "" if frame.picture is None else figures.image_address(frame.picture)
        stored[",".join(map(str, stops))] = {"image": address, "words": frame.markup}
        if stops == start:
            first = frame

    image = "" if first.picture is None else figures.image_tag(first.picture, alt)
    script_safe = json.dumps(stored).replace("<", "\\u003c")
    inputs = "".join(_html_input(label(name, given), given) for name, given in controls.items())
    script = resources.files("rlnotes.display").joinpath("explore.js").read_text("utf-8")
    page = (
        f'<div class="rl-explore tex2jax_ignore mathjax_ignore">{inputs}{image}'
        f'<div class="rl-words" aria-live="polite">{first.markup}</div>'
        f'<script type="application/json">{script_safe}</script>'
        f"<script>{script}</script></div>"
    )
    figures.show_bundle(
        {"text/html": page, "text/plain": first.text or "<figure>"}, first.picture, alt
    )
    if sliders:  # print shows neither the sliders, nor the words that came with a picture
        shown = ", ".join(f"{label(name, s)} = {s.texts[s.start]}" for name, s in sliders.items())
        words = f"A still from the web page's slider, at {shown}.\n{first.text * bool(image)}"
        figures.show_bundle({"text/html": "", "text/plain": words.strip()})


def _html_input(description: str, given: Control) -> str:
    if isinstance(given, TextBox):
        rows = given.text.count("\n") + 1
        return (
            f"<label><span>{escape(description)}</span>"
            f'<textarea readonly rows="{rows}">{escape(given.text)}</textarea></label>'
            '<p class="rl-hint">Run this page as a notebook to type in the box.</p>'
        )
    text = escape(given.texts[given.start])
    return (
        f'<label><span>{escape(description)}</span><input type="range" min="0" '
        f'max="{len(given.values) - 1}" value="{given.start}" autocomplete="off" '
        f'aria-valuetext="{text}" data-texts="{escape(json.dumps(given.texts))}">'
        f'<span class="rl-readout" style="--longest: {max(map(len, given.texts))}ch" '
        f'aria-hidden="true">{text}</span></label>'
    )
