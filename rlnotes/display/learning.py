"""One drawing for every result: how it improved with time, or else what it holds."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from rlnotes.display.curves import band, seeds
from rlnotes.display.curves import exact as draw_exact
from rlnotes.display.style import Axes, axes, legend_text, literal, panel
from rlnotes.running.measures import rms_error
from rlnotes.running.results import Result

_FEW_RUNS, _MOST_TICKS = 10, 12


class _Curve(NamedTuple):
    xlabel: str
    ylabel: str
    x: Any
    y: Any


def result(
    runs: Result | Mapping[str, Result],
    exact: Any = None,
    *,
    ax: Axes | None = None,
    **settings: Any,
) -> Axes:
    """Draw any result, or several by their legend texts. ``settings`` go to ``Axes.set``.

    Given ``exact`` values, as an array or a :class:`~rlnotes.Solution`, it draws their RMS error
    at each time in ``record_at``. Otherwise it draws the first of these that the result has: a
    bandit's regret, an agent's evaluations, the mean value at each time in ``record_at``, the
    return of each episode, or the first column of its data frame.

    A number as ``exact`` adds a dashed line. Up to nine runs are drawn as by :func:`seeds`, and
    more as by :func:`band`.
    """
    labelled = runs if isinstance(runs, Mapping) else {None: runs}
    if not labelled or not all(isinstance(run, Result) for run in labelled.values()):
        raise ValueError("runs must be what a learner or a solver returned, or a dict of those")
    level = isinstance(exact, (int, float, np.number))
    curves = [
        _errors(run, exact) if exact is not None and not level else _progress(run)
        for run in labelled.values()
    ]
    if len(kinds := {f"{curve.ylabel} by {curve.xlabel}" for curve in curves}) > 1:
        raise ValueError(
            f"these results cannot share axes: they show {' and '.join(sorted(kinds))}"
        )
    ax = axes() if ax is None else panel(ax)
    for label, curve in zip(labelled, curves, strict=True):
        _draw(ax, curve, label)
    if level:
        draw_exact(ax, exact, "exact")
    ax.set(**{"xlabel": curves[0].xlabel, "ylabel": curves[0].ylabel} | settings)
    return ax


def _draw(ax: Axes, curve: _Curve, label: str | None) -> None:
    y: Any = np.ma.asarray(curve.y, dtype=float).reshape(-1, len(curve.x))
    x, style = curve.x, dict[str, Any]()
    if not isinstance(x, np.ndarray):  # labels, between which a line would mean nothing
        x, style = np.arange(len(x)), {"marker": "o", "linestyle": ""}
        ticks = x[:: -(-len(x) // _MOST_TICKS)]
        ax.set_xticks(ticks, [literal(curve.x[i]) for i in ticks])
    if len(y) == 1 or style:
        ax.plot(x, np.ma.masked_invalid(y).mean(axis=0), label=legend_text(label), **style)
    else:
        (seeds if len(y) < _FEW_RUNS else band)(ax, x, y, label)


def _progress(run: Any) -> _Curve:
    if isinstance(getattr(run, "gaps", None), np.ndarray):
        return _Curve("steps", "regret", np.arange(run.gaps.shape[-1]) + 1, run.regret)
    if getattr(run, "evaluations", None) is not None:
        return _Curve(run.unit, "greedy return", run.record_at, run.evaluations)
    if _has_values_in_time(run):
        values = _values_in_time(run)
        values = values.max(axis=-1) if values.ndim > len(run._runs) + 2 else values
        return _Curve(run.unit, "mean value of a state", run.record_at, values.mean(axis=-1))
    if getattr(run, "returns", None) is not None and (episodes := run.returns.shape[-1]) > 1:
        return _Curve("episodes", "return", np.arange(episodes) + 1, run.returns)
    by, (labels, columns) = run._views[0], run._rows()
    name, values = run._spread(columns, "{}({})")[0]
    return _Curve(by, literal(name), list(labels), values)


def _errors(run: Any, exact: Any) -> _Curve:
    if not _has_values_in_time(run):
        raise ValueError(
            f"this {type(run).__name__} has no history of values to hold against exact. A learner "
            "on a finite problem keeps one if it is given record_at="
        )
    values = _values_in_time(run)
    by_pair = values.ndim > len(run._runs) + 2
    if isinstance(exact, Result):
        exact = getattr(exact, "q" if by_pair else "v", None)
    elif by_pair and np.ndim(exact) == 1:
        values = values.max(axis=-1)
    padding = np.ma.getmaskarray(values).reshape(*values.shape[: len(run._runs) + 1], -1).all(-1)
    errors = np.ma.array(rms_error(np.ma.filled(values, 0), exact), mask=padding)
    return _Curve(run.unit, "RMS error", run.record_at, errors)


def _has_values_in_time(run: Any) -> bool:
    return bool(getattr(run, "states", None)) and len(getattr(run, "record_at", ())) > 0


def _values_in_time(run: Any) -> Any:
    history = getattr(run, "w_history", run.history)
    return run.values(w=history) if hasattr(run, "values") else history
