"""The panels that every figure is drawn on, and the text that goes on them."""

from typing import TYPE_CHECKING, Any

from rlnotes.core import checks, limits
from rlnotes.display import screen
from rlnotes.display.sketch import Sketch

if TYPE_CHECKING:
    from matplotlib.axes import Axes
else:
    Axes = Any

WIDTH, HEIGHT = 6.6, 3.5  # in inches

Pair = tuple[float, float]


def use_style() -> None:
    """Give every later matplotlib figure the book's type, palette and size."""
    from matplotlib import style

    style.use("rlnotes.display.book")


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
    if not titles or not all(isinstance(title, str) for title in titles):
        raise ValueError('give each panel a title, as in panels("Bias", "Variance")')
    checks.count("the number of panels", len(titles), most=limits.PANELS)
    columns = checks.count("columns", columns or len(titles), most=limits.PANELS)
    if height is not None and checks.positive("height", height) > limits.FIGURE_INCHES:
        raise ValueError(f"height is in inches, and the limit is {limits.FIGURE_INCHES}")
    if sharey not in ("row", "col", "all", "none"):
        checks.flag("sharey", sharey)
    if screen.current():
        sketches: list[Any] = []
        sketches += (Sketch(sketches, **{"title": literal(t)} | settings) for t in titles)
        return sketches

    import matplotlib.pyplot as plt

    rows = -(-len(titles) // columns)
    size = WIDTH, height or (HEIGHT if rows == 1 else 2.5 * rows)
    figure = plt.figure(figsize=size, layout="constrained")
    grid = figure.subplots(rows, columns, sharey=sharey, squeeze=False)
    for spare in grid.flat[len(titles) :]:
        spare.remove()
    for i, (ax, title) in enumerate(zip(grid.flat, titles, strict=False)):
        ax.set(**{"title": literal(title)} | settings)
        if sharey and i % columns:
            ax.set_ylabel("")
    return list(grid.flat[: len(titles)])


def panel(ax: Axes) -> Axes:
    """``ax``, which must be one panel."""
    if isinstance(ax, Sketch):
        return ax

    from matplotlib.axes import Axes

    if not isinstance(ax, Axes):
        raise ValueError(f"ax must be a panel, as from rl.plot.axes(), not a {type(ax).__name__}")
    return ax


class Formula(str):
    """A title or legend text whose ``$...$`` parts are to be typeset. Any other is plain text."""


def literal(label: Any) -> str:
    """``label`` as text in which matplotlib finds no formula, unless it is a :class:`Formula`."""
    return str(label) if isinstance(label, Formula) else str(label).replace("$", r"\$")


def legend_text(label: Any) -> str | None:
    """Like :func:`literal`. A legend would also drop a text that begins with an underscore."""
    return None if label is None else " " * str(label).startswith("_") + literal(label)
