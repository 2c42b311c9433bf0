"""The sliders and text boxes of ``explore``, and the frames that they choose between."""

import html
import numbers
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rlnotes.core import checks, limits
from rlnotes.core.labels import plain
from rlnotes.core.tables import ShownAsTable, Table
from rlnotes.display.figures import render

_GREEK = {"alpha": "α", "beta": "β", "gamma": "γ", "epsilon": "ε", "kappa": "κ", "lam": "λ"}
_GREEK |= {"rho": "ρ", "sigma": "σ", "tau": "τ"}


class Slider:
    """A slider for :func:`explore`, for when a plain list of values is not enough.

    Args:
        values: Its stops, in order: from 2 to 10,000.
        start: The stop to begin on; by default, the first.
        label: The text beside it; by default the argument's name, with γ for gamma and so on.
    """

    def __init__(self, values: Iterable[Any], *, start: Any = None, label: str = "") -> None:
        stops = checks.listed("a slider's values", values, most=limits.SLIDER_STOPS)
        self.values = [v.item() if isinstance(v, np.generic) else v for v in stops]
        self.label = checks.text("label", label)
        if any(isinstance(v, float) and np.isnan(v) for v in self.values):
            raise ValueError("a slider's values cannot be NaN")
        if len(self.values) < 2:
            raise ValueError(f"a slider needs at least two values, not {self.values}")
        self.texts = _texts(self.values)
        matches = [i for i, value in enumerate(self.values) if start is None or _same(value, start)]
        if not matches:
            raise ValueError(f"start is {start!r}, which is not one of {', '.join(self.texts)}")
        self.start = matches[0]


@dataclass(frozen=True)
class TextBox:
    """A box for :func:`explore` that holds ``text`` until the reader types something else."""

    text: str
    label: str = ""

    def __post_init__(self) -> None:
        checks.text("text", self.text)
        checks.text("label", self.label)


Control = Slider | TextBox


def control(name: str, given: Any) -> Control:
    """The control for one of ``explore``'s keyword arguments."""
    if isinstance(given, (Slider, TextBox)):
        return given
    if isinstance(given, str):
        return TextBox(given)
    if not isinstance(given, Iterable):
        raise ValueError(f"{name} must be a list of values, a Slider or a string, not {given!r}")
    if type(given) is tuple and len(given) == 3 and all(isinstance(x, numbers.Real) for x in given):
        low, high, step = given
        if low < high and step < high:  # ipywidgets would read this as a range
            raise ValueError(f"{name} takes the stops themselves: try np.arange{given}, or a list")
    return Slider(given)


def label(name: str, given: Control) -> str:
    """The text beside a control."""
    return given.label or _GREEK.get(name, name.replace("_", " "))


def _same(a: Any, b: Any) -> bool:
    if isinstance(a, float) and isinstance(b, (float, int)):
        return bool(np.isclose(a, b, rtol=1e-9, atol=1e-15))
    return bool(plain(a) == plain(b))


def _texts(values: list[Any]) -> list[str]:
    """The shortest readouts that tell the stops apart."""

    def text(value: Any, digits: int) -> str:
        if isinstance(value, bool) or not isinstance(value, numbers.Real):
            return str(value)
        return f"{value:,}" if isinstance(value, int) else f"{float(value):z,.{digits}g}"

    attempts = [[text(value, digits) for value in values] for digits in (5, 15)]
    return max(attempts, key=lambda texts: len(set(texts)))


@dataclass(frozen=True)
class Frame:
    """What one setting of the controls shows: a picture, some words and tables, or both."""

    picture: Any  # from render, or None
    markup: str
    text: str


def draw_frame(draw: Callable[..., Any], settings: dict[str, Any]) -> Frame:
    """Call ``draw`` and render what it returns, leaving no figure open."""
    import matplotlib.pyplot as plt

    already_open = set(plt.get_fignums())
    try:
        result = draw(**settings)
        if result is None and (opened := set(plt.get_fignums()) - already_open):
            result = plt.figure(max(opened))
        parts = list(result) if isinstance(result, (tuple, list, np.ndarray)) else [result]
        words = [part for part in parts if isinstance(part, (str, Table, ShownAsTable))]
        drawings = [part for part in parts if not isinstance(part, (str, Table, ShownAsTable))]
        if result is None:
            raise ValueError("the function must return its panel, table or text, and not show it")
        picture = render(drawings[0]) if drawings else None
    finally:
        for number in set(plt.get_fignums()) - already_open:
            plt.close(number)
    markup = [f"<p>{html.escape(w)}</p>" if isinstance(w, str) else w._repr_html_() for w in words]
    return Frame(picture, "".join(markup), "\n".join(map(str, words)))
