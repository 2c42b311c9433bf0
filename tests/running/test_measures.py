import numpy as np
import pytest

import rlnotes as rl


def test_errors_leave_out_unavailable_actions_and_keep_leading_axes():
    exact = np.array([[1, -np.inf], [0, 0]])
    estimates = np.array([[[4, -np.inf], [0, 0]], [[1, -np.inf], [0, -6]]])
    assert rl.rms_error(estimates, exact) == pytest.approx([np.sqrt(3), np.sqrt(12)])
    assert rl.max_error(estimates, exact, where=[True, False]).tolist() == [3, 0]


@pytest.mark.parametrize(
    ("estimate", "where", "complaint"),
    [([1], None, "shape"), ([np.nan, 0], None, "finite"), ([0, 0], [0, 1], "booleans")],
)
def test_bad_comparisons(estimate, where, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.rms_error(estimate, [0, 0], where=where)


def test_agreement_is_judged_in_standard_errors():
    assert rl.standard_error([1, 3]) == pytest.approx(1)
    assert rl.agrees([1, 3], 6.9) and not rl.agrees([1, 3], 7.1)
    assert not rl.agrees([[1, 1], [1, 1]], [1, 1.001])
    with pytest.raises(ValueError, match="two runs"):
        rl.standard_error([1])
