"""The problems' distributions are computed without SciPy, and agree with it far into the tails."""

import numpy as np
import pytest
from scipy import stats

import rlnotes as rl


@pytest.mark.parametrize("mean", [0, 1e-6, 0.5, 11.9, 12, 60])
def test_an_empty_rental_site_fills_by_a_capped_poisson_number(mean):
    rental = rl.envs.car_rental(capacity=12, max_move=0, returns=(0, mean))
    expected = [*stats.poisson.pmf(range(12), mean), stats.poisson.sf(11, mean)]
    np.testing.assert_allclose(rental.dense_P()[0, 0, :13], expected, rtol=1e-12)


def test_a_grid_keeps_the_lower_tail_of_its_noise():
    grid = rl.envs.LinearQuadratic(noise=0.5).on_grid([-20, -4, 0], [0, 1])
    np.testing.assert_allclose(grid.dense_P()[2, :, 0], stats.norm.cdf([-24, -26]), rtol=1e-12)
