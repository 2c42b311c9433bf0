"""Curves over many seeds, and the exact answers to hold them against."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks
from rlnotes.core.types import Floats
from rlnotes.display.colours import BLUE, INK, RED
from rlnotes.display.style import Axes, axes, legend_text, panel
from rlnotes.running.measures import standard_error

_Z_95 = 1.96
_DASHES: list[dict[str, Any]] = [{}, {"linestyle": ":", "linewidth": 1.6}, {"linestyle": "-."}]


def band(
    ax: Axes,
    x: ArrayLike | None,
    samples: ArrayLike,
    label: str | None = None,
    *,
    show: str = "mean",
    **style: Any,
) -> Axes:
    """Draw one curve, with a band, from ``samples`` of shape (runs, points).

    ``x`` places the points, or is ``None`` for 1, 2, 3, ... ``label`` is the legend's text, and
    ``style`` goes to ``Axes.plot``. ``show`` is ``"mean"``, within its 95% confidence band of 1.96
    standard errors; or ``"spread"``, the median, within the middle 80% of the runs.
    """
    checks.one_of("show", show, ["mean", "spread"])
    x, values = _positions_and_runs(x, samples)
    # Past the shortest run, an average would describe only the runs that happened to get there.
    complete = ~np.ma.getmaskarray(values).any(axis=0)
    x, runs = x[complete], checks.finite_floats("samples", values[:, complete])
    if show == "mean":
        centre, reach = runs.mean(axis=0), _Z_95 * standard_error(runs)
        low, high = centre - reach, centre + reach
    else:
        low, centre, high = np.percentile(runs, [10, 50, 90], axis=0)
    (line,) = panel(ax).plot(x, centre, label=legend_text(label), **style)
    ax.fill_between(x, low, high, color=line.get_color(), alpha=0.22, linewidth=0)
    return ax


def curves(
    x: ArrayLike | None,
    samples: Mapping[str, ArrayLike],
    *,
    show: str = "mean",
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """Draw a :func:`band` for each label in ``samples``. ``settings`` go to ``Axes.set``."""
    samples = checks.mapping("samples", samples, "legend text to runs")
    ax = axes() if ax is None else panel(ax)
    for label, runs in samples.items():
        band(ax, x, runs, label, show=show)
    ax.set(**settings)
    return ax


def seeds(
    ax: Axes, x: ArrayLike, samples: ArrayLike, label: str | None = None, **style: Any
) -> Axes:
    """Draw every run as a thin line, and their median, where none is masked, as a thick one.

    The arguments are as for :func:`band`. ``style`` is for the median, whose colour the runs take.
    """
    x, values = _positions_and_runs(checks.finite_floats("x", x), samples)
    checks.finite_floats("samples", values.compressed())
    median = np.ma.array(np.median(values.filled(0), 0), mask=np.ma.getmaskarray(values).any(0))
    (line,) = panel(ax).plot(x, median, label=legend_text(label), **{"zorder": 2.5, **style})
    ax.plot(x, values.T, color=line.get_color(), linewidth=0.7, alpha=0.45)
    return ax


def exact(
    ax: Axes, y: ArrayLike, label: str | None = None, *, x: ArrayLike | None = None, **style: Any
) -> Axes:
    """Draw an exact answer as a dashed line: level at each ``y``, or through ``x`` and ``y``."""
    style = {"color": INK, "linestyle": (0, (4, 2.5)), "linewidth": 1.2, "zorder": 3, **style}
    ax, heights = panel(ax), checks.masked_floats("y", y)
    checks.finite_floats("y", heights.compressed())
    if x is not None:
        named = all(isinstance(place, str) for place in checks.listed("x", x))
        x = np.array(x) if named else checks.finite_floats("x", x)
        if x.shape[:1] != heights.shape[:1] or max(x.ndim, heights.ndim) > 2:
            raise ValueError(f"x has shape {x.shape}, which does not fit y's {heights.shape}")
        ax.plot(x, heights, label=legend_text(label), **style)
        return ax
    for i, level in enumerate(heights.compressed()):
        ax.axhline(level, label=None if i else legend_text(label), **style)
    return ax


def your_run(
    x: ArrayLike | None,
    yours: ArrayLike,
    package: ArrayLike,
    answers: Mapping[str, ArrayLike] | None = None,
    *,
    block: int = 1,
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """Draw your curve over the median and the middle 80% of the package's runs.

    Args:
        x: The points' places, or ``None`` for 1, 2, 3, ...
        yours: One run, or an array of shape (runs, points), each of which is drawn.
        package: The package's runs, in that shape, or its one curve if chance plays no part.
        answers: For each legend text, an exact level, or a curve with a value for each point.
        block: So many points are averaged into one, at the last of them. A remainder is dropped.
        settings: They go to ``Axes.set``.
    """
    x, ours = _positions_and_runs(x, np.atleast_2d(checks.finite_floats("package", package)))
    mine = np.atleast_2d(checks.finite_floats("yours", yours))
    if mine.ndim > 2 or mine.shape[1] != len(x):
        raise ValueError(f"yours has shape {np.shape(yours)}, but the package has {len(x)} points")
    ends = x[checks.count("block", block, most=len(x)) - 1 :: (block := int(block))]

    def in_blocks(runs: Floats) -> Floats:
        return runs[..., : len(ends) * block].reshape(*runs.shape[:-1], -1, block).mean(axis=-1)

    ax = axes() if ax is None else panel(ax)
    width = 5 if len(ours) == 1 else None  # or a right curve would hide it
    band(ax, ends, in_blocks(ours), "the package", show="spread", color=BLUE, linewidth=width)
    lines = ax.plot(ends, in_blocks(mine).T, color=RED, linewidth=1.8 if len(mine) == 1 else 1)
    lines[0].set_label("your run" if len(mine) == 1 else "your runs")
    answers = checks.mapping("answers", {} if answers is None else answers, "legend text to values")
    for (label, answer), dashes in zip(answers.items(), itertools.cycle(_DASHES)):
        if (y := checks.finite_floats("answers", answer)).shape not in ((), x.shape):
            raise ValueError(f"answers[{label!r}] must be a number, or have {len(x)} points")
        exact(ax, in_blocks(y) if y.ndim else y, label, x=ends if y.ndim else None, **dashes)
    ax.set(**settings)
    return ax


def _positions_and_runs(x: ArrayLike | None, samples: ArrayLike) -> tuple[Floats, Any]:
    values = checks.masked_floats("samples", samples)
    if values.ndim != 2:
        raise ValueError(f"samples must have shape (runs, points), not {values.shape}")
    x = np.arange(1, values.shape[1] + 1) if x is None else checks.finite_floats("x", x)
    if x.shape != values.shape[1:]:
        raise ValueError(f"x has {x.size} points, but each run has {values.shape[1]}")
    return x, values
