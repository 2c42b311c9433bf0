"""The few calls on matplotlib's ``Axes`` that curves need, for the published page.

A sketch only keeps what it is told. :mod:`rlnotes.display.chart` turns that into shapes.
"""

import re
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from rlnotes.core import checks
from rlnotes.core.types import Floats
from rlnotes.display.colours import COLOURS

_SETTINGS = {"title"} | {a + part for a in "xy" for part in ("label", "lim", "scale", "ticks")}
_UNSEEN = {"zorder", "markersize", "ms"}
_DASHES = {"-": (), "--": (4, 2.5), ":": (0.1, 2.5), "-.": (5, 2.5, 0.1, 2.5)}


@dataclass
class Stroke:
    """A curve, a set of marks, or with no ``x`` a level line."""

    x: Floats | None
    y: Floats
    colour: str
    width: float = 1.8
    opacity: float = 1
    dashes: tuple[float, ...] = ()
    marker: str = ""
    label: str = ""

    def get_color(self) -> str:
        return self.colour

    def set_label(self, label: str) -> None:
        self.label = label


class Sketch:
    """One panel. ``panels`` are all those of its figure."""

    def __init__(self, panels: list["Sketch"], **settings: Any) -> None:
        self.panels = panels
        self.strokes: list[Stroke] = []
        self.bands: list[tuple[Floats, Floats, Floats, str]] = []
        self.settings: dict[str, Any] = {}
        self._colours_used = 0
        self.set(**settings)

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(_beyond(f"ax.{name}"))

    def plot(self, *given: Any, **style: Any) -> list[Stroke]:
        """As ``Axes.plot(y)`` or ``plot(x, y)``, with perhaps a marker such as "o" after them."""
        form = given[-1] if given and isinstance(given[-1], str) else ""
        arrays = given[:-1] if form else given
        if len(arrays) not in (1, 2) or form not in [*_DASHES, "", ".", "o", "s", "X"]:
            raise ValueError(_beyond("this form of ax.plot"))
        y: Floats = np.ma.filled(np.ma.atleast_1d(np.ma.asarray(arrays[-1], float)), np.nan)
        x = checks.finite_floats("x", arrays[0] if len(arrays) == 2 else np.arange(len(y)))
        if x.shape != y.shape[:1] or y.ndim > 2:
            raise ValueError(f"x has shape {x.shape}, which does not fit y's {y.shape}")
        style |= {"linestyle" if form in _DASHES else "marker": form} if form else {}
        return [self._stroke(x, column, **style) for column in np.atleast_2d(y.T)]

    def axhline(self, y: float, **style: Any) -> Stroke:
        return self._stroke(None, checks.finite_floats("y", [y]), **style)

    def fill_between(
        self, x: Any, low: Any, high: Any, *, color: str = COLOURS[0], **_: Any
    ) -> None:
        x, low, high = np.broadcast_arrays(
            *(checks.finite_floats("a band", a) for a in (x, low, high))
        )
        self.bands.append((x, low, high, color))

    def set(self, **settings: Any) -> None:
        for name, value in settings.items():
            if name not in _SETTINGS or (name.endswith("scale") and value not in ("linear", "log")):
                raise ValueError(_beyond(f"{name}={value!r}"))
        self.settings |= settings

    def set_yticks(self, ticks: Any, labels: Any = None) -> None:
        if labels is not None and list(labels) != list(ticks):
            raise ValueError(_beyond("a tick's own label"))
        self.set(yticks=ticks)

    def minorticks_off(self) -> None:
        """A chart has none."""

    def _stroke(
        self,
        x: Floats | None,
        y: Floats,
        *,
        color: str | None = None,
        linewidth: float | None = None,
        linestyle: Any = "-",
        alpha: float = 1,
        marker: str = "",
        label: str | None = None,
        **others: Any,
    ) -> Stroke:
        if unknown := sorted(others.keys() - _UNSEEN):
            raise ValueError(_beyond(f"{unknown[0]}="))
        if color is None:
            color = COLOURS[self._colours_used % len(COLOURS)]
            self._colours_used += 1
        if isinstance(linestyle, str):
            linestyle = 0, _DASHES[checks.one_of("linestyle", linestyle, list(_DASHES))]
        stroke = Stroke(x, y, color, linewidth or 1.8, alpha, linestyle[1], marker, label or "")
        self.strokes.append(stroke)
        return stroke


def plain_text(label: Any) -> str:
    """A label as it was meant for matplotlib, in plain text: ``$q_*$`` becomes q*."""
    text = re.sub(r"(?<!\\)\$(.*?)\$", lambda m: m[1].replace("_*", "*"), str(label))
    return text.replace(r"\$", "$").strip()


def _beyond(what: str) -> str:
    return f"the page draws only simple curves, and {what} needs matplotlib, in a notebook"
