import numpy as np
import pytest
from hypothesis import given, settings

import rlnotes as rl
from tests.models import ReadersCopy, mdps, seeds


def test_the_frequencies_are_binomial():
    fits = rl.repeat(rl.sampled_model, rl.envs.cleaning_robot(rho=0.3), 10, runs=500, rng=0)
    drained = np.array([fit.dense_P()[[0, 1], 0, [1, 2]] for fit in fits])
    assert rl.agrees(drained, 0.3) and rl.agrees((drained - 0.3) ** 2, 0.3 * 0.7 / 10)
    assert rl.agrees((drained - 0.3).prod(axis=1), 0), "the pairs are sampled independently"


@settings(max_examples=20)
@given(mdp=mdps(), seed=seeds)
def test_one_sample_keeps_the_shape_and_many_recover_the_values(mdp, seed):
    one = rl.sampled_model(mdp, 1, rng=seed)
    assert (one.outcomes.probability == 1).all() and (one.available == mdp.available).all()
    assert (one.terminal == mdp.terminal).all() and np.allclose(one.start, mdp.start)
    many = rl.sampled_model(mdp, 10**14, rng=seed)
    assert rl.max_error(rl.solve(many).q, rl.solve(mdp).q) < 1e-3


def test_bad_input():
    with pytest.raises(ValueError, match="samples must be a whole number"):
        rl.sampled_model(rl.envs.loop(), 0)
    with pytest.raises(ValueError, match="whole model"):
        rl.sampled_model(ReadersCopy(rl.envs.loop()), 5)
