"""Weighted fits that stay right in states whose weight is tiny, or else are refused."""

import numpy as np

from rlnotes.core import graphs
from rlnotes.core.types import Floats
from rlnotes.exact.bellman import EPS
from rlnotes.exact.error_bounds import PROMISE

_SINGULAR = 1e-12


def orthonormal_weights(features: Floats) -> Floats:
    """The shortest W for which ``features @ W`` has the same span, and orthonormal columns.

    Features that share no state are kept apart, lest rounding in a large one swamp a small one.
    """
    state, feature = features.nonzero()
    first = (features != 0).argmax(axis=1)[state]  # each is linked to the first of its state
    group = graphs.components(np.r_[first, feature], np.r_[feature, first], features.shape[1])
    blocks = []
    for label in np.unique(group[features.any(axis=0)]):
        own = features[:, group == label]
        _, weights = orthonormal_basis(own[own.any(axis=1)])
        blocks.append(np.zeros((len(group), weights.shape[1])))
        blocks[-1][group == label] = weights
    return np.hstack(blocks)


def orthonormal_basis(features: Floats) -> tuple[Floats, Floats]:
    """A basis for columns of which none is 0, and the shortest weights that give each vector."""
    # Without this, a feature in small units would pass for rounding error beside a large one.
    units = np.abs(features).max(axis=0)
    left, sizes, right = np.linalg.svd(features / units, full_matrices=len(features) < len(units))
    rank = int((sizes > _SINGULAR * sizes[0]).sum())
    weights = (right[:rank] / sizes[:rank, None] / units).T
    null = np.where(np.abs(right[rank:]) > _SINGULAR, right[rank:], 0)  # units would magnify noise
    idle = np.linalg.qr((null / units).T).Q  # directions that change no value
    basis, shortest = left[:, :rank], weights - idle @ (idle.T @ weights)
    # If the units are far apart, rounding in those directions does change the values: undo that.
    return basis, shortest + weights @ (basis.T @ (basis - features @ shortest))


def trusted_fit(matrix: Floats, targets: Floats, weights: Floats, what: str) -> Floats:
    """``weights @ x``, where x is the least-squares solution of ``matrix @ x = targets``.

    The matrix must have been worked out from entries of size about 1.
    """
    sizes = np.linalg.svd(matrix, compute_uv=False)
    if EPS * max(1, sizes[0]) <= PROMISE * sizes[-1]:
        # Elimination keeps the digits of small entries, where singular vectors would mix them.
        inverse = np.linalg.inv(matrix) if len(matrix) == len(sizes) else np.linalg.pinv(matrix)
        x = inverse @ targets
        x += inverse @ (targets - matrix @ x)
        slip = EPS * (np.abs(matrix) @ np.abs(x) + np.abs(targets))
        error = np.abs(inverse @ (targets - matrix @ x)) + np.abs(inverse) @ slip
        w = weights @ x
        scale = max(np.abs(w).max(), np.abs(x).max() * np.abs(weights).max(axis=1).min())
        if (np.abs(weights) @ error).max() <= PROMISE * scale:
            return w
    raise ValueError(
        f"there is no one {what} that floating point can verify: its matrix is singular under this "
        "weighting, or nearly so, as when episodes last very long or some states are very rare"
    )
