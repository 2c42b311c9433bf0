import numpy as np
import pytest

import rlnotes as rl

COIN = rl.MDP.from_transitions([("s", "go", "s", 0.5, r) for r in (-1, 3)], gamma=0.75)


def test_one_pair_by_hand():
    linear = rl.linearise(COIN)
    assert (linear.A.item(), linear.Sigma.item()) == pytest.approx((-0.25, 4))
    assert linear.optimal_covariance.item() == pytest.approx(64)
    assert linear.covariance([[8]]).item() == pytest.approx(8**2 * 4 / (2 * 8 * 0.25 - 1))


def test_newtons_gain_attains_the_optimum_and_others_exceed_it():
    linear = rl.linearise(rl.envs.ring())
    newton = -np.linalg.inv(linear.A)
    np.testing.assert_allclose(linear.covariance(newton), linear.optimal_covariance)
    for gain in (0.6 * newton, 200 * np.eye(12), newton + np.tri(12)):
        assert np.linalg.eigvalsh(linear.covariance(gain) - linear.optimal_covariance).min() > 0


@pytest.mark.parametrize("mdp", [rl.envs.cleaning_robot(rho=0.3), rl.envs.orchard()])
def test_the_optimum_is_the_error_of_the_fitted_model(mdp):
    linear, n = rl.linearise(mdp), 20_000
    fits = rl.repeat(rl.learn_model, mdp, runs=300, rng=0, steps=n)
    errors = np.array([rl.solve(m).q[linear.live] for m in fits.mdp]) - rl.solve(mdp).q[linear.live]
    assert rl.agrees(fits.visits[:, linear.live] / n, linear.mu)
    assert rl.agrees(n * errors**2, np.diag(linear.optimal_covariance))


def test_what_has_no_linearisation():
    with pytest.raises(ValueError, match="tie in state 'inside'"):
        rl.linearise(rl.envs.casino())
    with pytest.raises(ValueError, match="keep trying action 'rest'"):
        rl.linearise(rl.envs.loop(), {"s": "work"})
    with pytest.raises(ValueError, match="limit"):
        rl.linearise(rl.envs.ring(1001))


@pytest.mark.parametrize(("gain", "complaint"), [([[2]], "real part -0.5"), (3, "shape")])
def test_a_gain_without_a_covariance(gain, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.linearise(COIN).covariance(gain)
