"""The look that all of the book's figures share."""

import functools
from typing import TYPE_CHECKING, Any

from rlnotes.core import checks, limits
from rlnotes.core.types import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
else:
    Axes = Any

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9"
BLUE, RED, GREEN, AMBER, PURPLE, SKY = COLOURS
INK, GREY, PALE = "#222222", "#777777", "#E6E6E6"

# Narrow figures with large type stay legible when a phone halves them.
WIDTH, HEIGHT = 6.6, 3.5
_STYLE: dict[Any, Any] = {
    "figure.figsize": (WIDTH, HEIGHT),
    "figure.constrained_layout.use": True,
    "figure.facecolor": "white",
    "font.size": 11.5,
    "axes.titlesize": 11.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": PALE,
    "grid.linewidth": 0.6,
    "text.color": INK,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "lines.linewidth": 1.9,
    "legend.frameon": False,
    "legend.columnspacing": 1.3,
    "legend.handletextpad": 0.5,
}


def use_style() -> None:
    """Give every later matplotlib figure the book's type, palette and size."""
    import matplotlib as mpl

    mpl.rcParams.update(_STYLE | {"axes.prop_cycle": mpl.rcsetup.cycler(color=COLOURS)})


def axes(*, height: float = HEIGHT, **settings: Any) -> Axes:
    """A new figure with one panel. ``settings`` are those of ``Axes.set``, such as ``xlabel``."""
    return panels("", height=height, **settings)[0]


def panels(
    *titles: str,
    columns: int | None = None,
    height: float | None = None,
    sharey: bool = False,
    **settings: Any,
) -> list[Axes]:
    """A new figure with a panel for each title, side by side unless ``columns`` says otherwise.

    ``settings`` go to every panel. With ``sharey``, only the left panels show the y label.
    """
    import matplotlib.pyplot as plt

    if not titles or not all(isinstance(title, str) for title in titles):
        raise ValueError('give each panel a title, as in panels("Bias", "Variance")')
    checks.count("the number of panels", len(titles), most=limits.PANELS)
    columns = checks.count("columns", columns or len(titles), most=limits.PANELS)
    if height is not None and checks.positive("height", height) > limits.FIGURE_INCHES:
        raise ValueError(f"height is in inches, and the limit is {limits.FIGURE_INCHES}")
    if sharey not in ("row", "col", "all", "none"):
        checks.flag("sharey", sharey)
    rows = -(-len(titles) // columns)
    size = WIDTH, height or (HEIGHT if rows == 1 else 2.5 * rows)
    _, grid = plt.subplots(
        rows, columns, figsize=size, sharey=sharey, squeeze=False, layout="constrained"
    )
    for spare in grid.flat[len(titles) :]:
        spare.remove()
    for i, (ax, title) in enumerate(zip(grid.flat, titles, strict=False)):
        ax.set(**{"title": literal(title)} | settings)
        if sharey and i % columns:
            ax.set_ylabel("")
    return list(grid.flat[: len(titles)])


def panel(ax: Axes) -> Axes:
    """``ax``, which must be one panel."""
    from matplotlib.axes import Axes

    if not isinstance(ax, Axes):
        raise ValueError(f"ax must be a panel, as from rl.plot.axes(), not a {type(ax).__name__}")
    return ax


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


class Formula(str):
    """A title or legend text whose ``$...$`` parts are to be typeset. Any other is plain text."""


def literal(label: Any) -> str:
    """``label`` as text in which matplotlib finds no formula, unless it is a :class:`Formula`."""
    return str(label) if isinstance(label, Formula) else str(label).replace("$", r"\$")


def legend_text(label: Any) -> str | None:
    """Like :func:`literal`. A legend would also drop a text that begins with an underscore."""
    if label is None:
        return None
    return " " * str(label).startswith("_") + literal(label)
