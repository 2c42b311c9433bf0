import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlnotes as rl
from tests.models import seeds

EPISODE = [1, 2, 3], [4, 3, 1, 0], 0.9
fractions = st.sampled_from([0.0, 0.3, 0.9, 1.0])


def test_returns_by_hand():
    assert rl.n_step_returns(*EPISODE, n=1) == pytest.approx([3.7, 2.9, 3])
    assert rl.n_step_returns(*EPISODE, n=2) == pytest.approx([3.61, 4.7, 3])
    assert rl.n_step_returns(*EPISODE, n=10**9) == pytest.approx([5.23, 4.7, 3])
    assert rl.lambda_returns(*EPISODE, lam=0.5) == pytest.approx([4.06, 3.8, 3])
    assert rl.lambda_returns(*EPISODE, lam=0.5, n=2) == pytest.approx([3.655, 3.8, 3])


def test_a_cut_episode_counts_its_last_estimate():
    assert rl.lambda_returns([1, 1], [0, 0, 6], 0.5, lam=0.5) == pytest.approx([2, 4])


def test_an_episode_of_no_steps_has_no_returns():
    assert rl.n_step_returns([], [1], 0.9, n=2).shape == (0,)


@given(seed=seeds, T=st.integers(1, 8), n=st.integers(1, 9), gamma=fractions, lam=fractions)
def test_the_sum_of_td_errors_is_the_mixture_of_n_step_returns(seed, T, n, gamma, lam):
    rng = np.random.default_rng(seed)
    rewards, values = rng.normal(size=T), rng.normal(size=T + 1)

    def mixture(t):
        last = min(n, T - t)
        G = [
            rewards[t : t + i] @ gamma ** np.arange(i) + gamma**i * values[t + i]
            for i in range(1, last + 1)
        ]
        return (1 - lam) * (lam ** np.arange(last - 1) @ G[:-1]) + lam ** (last - 1) * G[-1]

    found = rl.lambda_returns(rewards, values, gamma, lam=lam, n=n)
    np.testing.assert_allclose(found, [mixture(t) for t in range(T)], atol=1e-12)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"values": [4, 3, 1]}, "one more value than rewards"),
        ({"rewards": 1}, "flat lists"),
        ({"rewards": [1, np.nan, 3]}, "rewards must be finite"),
        ({"lam": 1.5}, "lam must be between"),
        ({"gamma": -1}, "gamma must be between"),
        ({"n": 0}, "n must be a whole number"),
    ],
)
def test_bad_input(change, complaint):
    good = {"rewards": [1, 2, 3], "values": [4, 3, 1, 0], "gamma": 0.9, "lam": 0.5}
    with pytest.raises(ValueError, match=complaint):
        rl.lambda_returns(**good | change)
