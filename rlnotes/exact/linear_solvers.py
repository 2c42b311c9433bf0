"""Quick solvers for a chain's (I − γP)x = b. Their answers are guesses until they are checked."""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from rlnotes.core.matrices import FEW_COLUMNS, as_array
from rlnotes.core.types import Floats
from rlnotes.exact.bellman import Backup

_KRYLOV_STEPS = 150
_NARROW = 32

Solver = Callable[[Floats], Floats]


def quick_solvers(chain: Backup, *, transposed: bool = False) -> Iterator[Solver]:
    """The solvers worth trying, cheapest first. One may fail with ``LinAlgError``.

    Krylov steps suit large chains that mix fast, whose factors would fill in; LU suits the rest.
    No rows are exchanged, so that a huge value cannot blur a small one that it does not touch.
    """
    n = chain.n_states
    if n <= FEW_COLUMNS:
        # LAPACK pivots within columns, and in the transpose their diagonals dominate.
        system = np.eye(n) - chain.gamma * as_array(chain.onward).T
        inverse = functools.cache(lambda: np.linalg.inv(system))
        yield lambda b: inverse() @ b if transposed else b @ inverse()
        return
    from scipy import sparse
    from scipy.sparse import linalg

    onward = chain.quickest.T if transposed else chain.quickest
    product = linalg.LinearOperator((n, n), lambda x: x - onward @ (chain.gamma * x), dtype=float)

    def krylov(b: Floats) -> Floats:
        size = np.abs(b).max()
        if not 0 < size < np.inf:
            return b
        x, _ = linalg.bicgstab(product, b / size, rtol=1e-8, maxiter=_KRYLOV_STEPS)
        if not np.abs(b / size - product @ x).max() < 1e-3:
            raise np.linalg.LinAlgError
        return size * x

    # If every step stays near its own state, the factors cannot fill in.
    if np.abs(chain.moves.columns - chain.moves.rows).max(initial=0) > _NARROW:
        yield krylov
    matrix = sparse.eye_array(n, format="csr") - chain.gamma * chain.onward
    try:
        factors = linalg.splu(matrix.tocsc(), diag_pivot_thresh=0)
    except RuntimeError:  # singular, to rounding
        return
    yield functools.partial(factors.solve, trans="T" if transposed else "N")
