import numpy as np
import pytest
from scipy import sparse

from rlnotes.core import checks


def test_increasing_gives_floats_or_counts():
    assert checks.increasing("x", (-1, 0.5)).tolist() == [-1, 0.5]
    times = checks.increasing("x", [0, 1e3], "steps", 1000)
    assert (times.tolist(), times.dtype) == ([0, 1000], np.int64)


@pytest.mark.parametrize("times", [[1, 1], [2, 1], [0.5], [-1], [11], [[1]], 1, [np.nan], "a"])
def test_increasing_refuses(times):
    with pytest.raises(ValueError, match="times must"):
        checks.increasing("times", times, "steps", 10)


def test_every_sparse_format_is_recognised():
    for kind in ("csr", "csc", "coo", "lil", "dok", "dia", "bsr"):
        for family in ("array", "matrix"):
            assert checks.is_sparse(getattr(sparse, f"{kind}_{family}")(np.eye(2)))
    assert not any(map(checks.is_sparse, [np.eye(2), [[1]], None, sparse.csr_array]))
