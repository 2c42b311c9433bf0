"""Quick solvers for a chain's (I − γP)x = b. Their answers are guesses until they are checked."""

import functools
from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse
from scipy.sparse import linalg

from rlnotes.core.types import Floats
from rlnotes.exact.bellman import Backup

MOST_DENSE_STATES = 500
_KRYLOV_STEPS = 150
_NARROW = 32

Solver = Callable[[Floats], Floats]


def quick_solvers(chain: Backup, *, transposed: bool = False) -> Iterator[Solver]:
    """The solvers worth trying, cheapest first. One may fail with ``LinAlgError``.

    Krylov steps suit large chains that mix fast, whose factors would fill in; LU suits the rest.
    No rows are exchanged, so that a huge value cannot blur a small one that it does not touch.
    """
    n = chain.n_states
    if n <= MOST_DENSE_STATES:
        # LAPACK pivots within columns, and in the transpose their diagonals dominate.
        system = np.eye(n) - chain.gamma * chain.onward.toarray().T
        inverse = functools.cache(lambda: np.linalg.inv(system))
        yield lambda b: inverse() @ b if transposed else b @ inverse()
        return
    onward = chain.quickest.T if transposed else chain.quickest
    product = linalg.LinearOperator((n, n), lambda x: x - onward @ (chain.gamma * x), dtype=float)
    if not _is_narrow(chain.onward):
        yield functools.partial(_krylov, product)
    matrix = sparse.eye_array(n, format="csr") - chain.gamma * chain.onward
    try:
        factors = linalg.splu(matrix.tocsc(), diag_pivot_thresh=0)
    except RuntimeError:  # singular, to rounding
        return
    yield functools.partial(factors.solve, trans="T" if transposed else "N")


def _is_narrow(P: sparse.csr_array) -> bool:
    """Whether every step stays near its own state, so that the factors cannot fill in."""
    if P.nnz > (2 * _NARROW + 1) * P.shape[0]:
        return False
    own = np.repeat(np.arange(P.shape[0]), np.diff(P.indptr))
    return bool(np.abs(P.indices - own).max(initial=0) <= _NARROW)


def _krylov(system: linalg.LinearOperator, b: Floats) -> Floats:
    size = np.abs(b).max()
    if not 0 < size < np.inf:
        return b
    x, _ = linalg.bicgstab(system, b / size, rtol=1e-8, maxiter=_KRYLOV_STEPS)
    if not np.abs(b / size - system @ x).max() < 1e-3:
        raise np.linalg.LinAlgError
    return size * x
