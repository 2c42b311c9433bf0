"""The book's palette, and the shading of values."""

import functools
from typing import Any

from rlnotes.core import checks
from rlnotes.core.types import Floats

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
BLUE, RED, GREEN, AMBER, PURPLE, SKY = COLOURS
INK, GREY, PALE = "#222222", "#777777", "#E6E6E6"


@functools.cache
def colour_map() -> Any:
    """The shading of values, from white to blue."""
    from matplotlib.colors import LinearSegmentedColormap

    return LinearSegmentedColormap.from_list("rlnotes", ["#FFFFFF", SKY])


def shades(values: Floats, ends: tuple[float, float] | None) -> Any:
    """A colour for each value. ``ends`` are the values at the two ends of the shading."""
    from matplotlib.colors import Normalize

    if ends is None:
        return colour_map()(Normalize()(values))
    low, high = checks.pair("limits", ends)
    if low > high:
        raise ValueError(f"limits must be (low, high), not {ends!r}")
    return colour_map()(Normalize(low, high)(values))
