"""How far estimates are from the truth, and how sure a mean over seeds is."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, frames
from rlnotes.core.missing import with_gaps
from rlnotes.core.types import Bools, Floats


def rms_error(estimate: ArrayLike, exact: ArrayLike, *, where: ArrayLike | None = None) -> Floats:
    """The root-mean-square error of a table, or of each table in a stack or a history.

    Args:
        estimate: Its last axes have the shape of ``exact``; the others are kept.
        exact: The true values. Unavailable actions, whose value is ``-inf``, are left out.
        where: A mask of the states, or of the pairs, to count, such as ``~mdp.terminal``. A
            run's ``estimated`` will do, and after ``repeat`` each run is judged on its own entries.
    """
    errors, counts = _errors(estimate, exact, where)
    return np.sqrt(np.sum(errors**2, axis=-1) / counts)


def max_error(estimate: ArrayLike, exact: ArrayLike, *, where: ArrayLike | None = None) -> Floats:
    """The largest absolute error. The arguments are those of :func:`rms_error`."""
    return np.abs(_errors(estimate, exact, where)[0]).max(axis=-1)


def _errors(estimate: ArrayLike, exact: ArrayLike, where: ArrayLike | None) -> tuple[Floats, Any]:
    """The errors along a last axis, 0 where they do not count, and how many do."""
    guess, truth = checks.floats("estimate", estimate), checks.floats("exact", exact)
    if guess.shape[guess.ndim - truth.ndim :] != truth.shape:
        raise ValueError(f"an estimate of shape {guess.shape} must end in the shape {truth.shape}")
    _require_same_order(estimate, exact)
    counted = np.asarray(truth != -np.inf)
    if where is not None:
        counted = counted & _fitted_mask(where, guess.shape, truth.shape)
    own = tuple(range(-truth.ndim, 0))
    counts = counted.sum(axis=own)
    if not np.all(counts):
        raise ValueError("there is no entry left to compare")
    anywhere = counted.reshape(-1, *truth.shape).any(axis=0)
    for name, given in [("the estimate", estimate), ("exact", exact)]:
        gaps = np.ma.getmaskarray(checks.masked_floats(name, given))
        gaps = gaps & (counted if given is estimate else anywhere)
        for place in np.argwhere(gaps)[:1].tolist():
            raise ValueError(
                f"{name} has no data at {place}. Leave out such entries with where=, for which a "
                "run's .estimated will do, or give the learner initial= to count a guess there"
            )
    for place in np.argwhere((guess == -np.inf) & counted)[:1].tolist():
        raise ValueError(
            f"the estimate must be finite where exact is, but holds -inf at {place}: that action "
            'was unavailable to the learner, as by Gymnasium\'s info["action_mask"]. Leave out '
            "such entries with where=, for which a run's .estimated will do"
        )
    counted = counted[..., anywhere]
    guess = checks.finite_floats("estimate", np.where(counted, guess[..., anywhere], 0))
    return np.where(counted, guess - checks.finite_floats("exact", truth[anywhere]), 0), counts


def _fitted_mask(where: ArrayLike, stack: tuple[int, ...], table: tuple[int, ...]) -> Bools:
    """``where``, with its axes in line with those of a ``stack`` of tables."""
    checks.floats("where", where)
    mask = np.asarray(where)
    if mask.dtype == bool:
        if mask.shape == table[: mask.ndim]:
            return mask.reshape(mask.shape + (1,) * (len(table) - mask.ndim))
        # A state has a value if any of its actions has.
        for each in [mask, np.asarray(mask.any(axis=-1))] if len(table) == 1 else [mask]:
            runs, spare = each.shape[: each.ndim - len(table)], len(stack) - each.ndim
            if spare >= 0 and each.shape == stack[: len(runs)] + table:
                return each.reshape(runs + (1,) * spare + table)
    raise ValueError(f"where must be a mask of booleans that fits the shape {table}")


def _require_same_order(estimate: Any, exact: Any) -> None:
    if frames.is_pandas(estimate) and frames.is_pandas(exact):
        for ours, theirs in zip(estimate.axes[::-1], exact.axes[::-1], strict=False):
            if list(ours) != list(theirs) and set(ours) == set(theirs):
                raise ValueError("the estimate and exact have their labels in different orders")


def standard_error(samples: ArrayLike) -> Any:
    """The standard error of the mean over the first axis, which holds independent runs."""
    values = checks.masked_floats("samples", samples)
    checks.finite_floats("samples", values.compressed())
    if values.ndim == 0 or len(values) < 2:
        raise ValueError("a standard error needs at least two runs")
    error = values.std(axis=0, ddof=1) / np.sqrt(np.maximum(values.count(axis=0), 1))
    return with_gaps(np.asarray(error)[()], np.ma.getmaskarray(error))


def agrees(samples: ArrayLike, exact: ArrayLike, *, standard_errors: float = 5.0) -> bool:
    """Whether the mean over runs is everywhere within five standard errors of ``exact``.

    For a Gaussian mean, chance breaks that bound less than once in a million times. Unavailable
    actions, whose value is ``-inf``, are left out.
    """
    _require_same_order(samples, exact)
    values, truth = checks.masked_floats("samples", samples), checks.floats("exact", exact)
    if values.shape[1:] == truth.shape and 0 < (unavailable := truth == -np.inf).sum() < truth.size:
        values, truth = values[:, ~unavailable], truth[~unavailable]
    error, truth = standard_error(values), checks.finite_floats("exact", truth)
    lengths = zip(truth.shape[::-1], np.shape(error)[::-1], strict=False)
    if any(1 != a != b != 1 for a, b in lengths):
        raise ValueError(f"exact has shape {truth.shape}, but each run has {np.shape(error)}")
    if not np.isfinite(np.asarray(error)).all():
        raise ValueError("some entry has data in fewer than two runs, so leave it out of samples")
    gap = np.abs(values.mean(axis=0) - truth)
    allowed = checks.positive("standard_errors", standard_errors) * error
    return bool(np.all(gap <= allowed + 1e-12 * (1 + np.abs(truth))))
