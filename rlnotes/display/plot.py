"""Drawing, as ``rl.plot``. Each function returns matplotlib's ``Axes``, to adjust at will.

The labels, titles and legend texts given to these functions are drawn as plain text, unless they
are a ``Formula``. The ``settings`` that go to ``Axes.set`` follow matplotlib's own rules.
"""

import typing

from rlnotes.core import public as _public
from rlnotes.display.choices import policy
from rlnotes.display.curves import band, curves, exact, seeds
from rlnotes.display.diagram import diagram
from rlnotes.display.grid import grid
from rlnotes.display.learning import result
from rlnotes.display.search_tree import search_tree
from rlnotes.display.style import (
    AMBER,
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    INK,
    PURPLE,
    RED,
    SKY,
    Formula,
    axes,
    panels,
    use_style,
)
from rlnotes.display.style import colour_map as _colour_map

SHADES: typing.Any  # a colour map, which cannot exist until matplotlib is loaded

_public.publish(globals(), "SHADES")


def __getattr__(name: str) -> object:
    if name != "SHADES":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return _colour_map()
    except ModuleNotFoundError as error:  # help() passes over only an AttributeError
        raise AttributeError(f"SHADES needs matplotlib: {error}") from error


def __dir__() -> list[str]:
    return [*globals(), "SHADES"]
