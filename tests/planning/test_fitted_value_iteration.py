import numpy as np
import pytest

import rlnotes as rl

LQ = rl.envs.LinearQuadratic()
OPTIONS = {
    "states": np.linspace(-2, 2, 9),
    "actions": np.linspace(-1.5, 1.5, 31),
    "samples": 1,
    "iterations": 30,
    "rng": 0,
}


def quadratic(s):
    return np.stack([s**0, s, s * s], axis=-1)


def test_without_noise_it_solves_the_riccati_equation():
    lq = rl.envs.LinearQuadratic(noise=0)
    options = OPTIONS | {"actions": np.linspace(-2, 2, 2001)}
    run = rl.fitted_value_iteration(lq, quadratic, **options)
    assert run.history[0] == pytest.approx([0, 0, -1])
    assert run.w == pytest.approx([0, 0, -lq.curvature], abs=1e-4)


def test_with_one_action_it_is_unbiased():
    lq, options = rl.envs.LinearQuadratic(growth=0.5), {"actions": [0], "iterations": 60}
    runs = rl.repeat(rl.fitted_value_iteration, lq, quadratic, runs=100, **OPTIONS | options)
    at_0, at_1 = lq.value([0, 1], gain=0)
    assert rl.agrees(runs.w, [at_0, 0, at_1 - at_0])


def test_more_samples_remove_the_optimism():
    few, many = (
        rl.repeat(rl.fitted_value_iteration, LQ, quadratic, runs=6, **OPTIONS | {"samples": n})
        for n in (4, 256)
    )
    assert few.w[:, 0].mean() > LQ.value(0) + 0.5
    assert many.w.mean(axis=0) == pytest.approx([LQ.value(0), 0, -LQ.curvature], abs=0.15)


class ToTwo:
    gamma, ends = 0.9, False

    def step(self, s, a, rng):
        return np.full(s.shape, 2.0), s, self.ends, False


def fit_a_line(env, iterations):
    options = {"states": [1, 2], "actions": [0], "samples": 1, "iterations": iterations}
    return rl.fitted_value_iteration(env, lambda s: s[..., None], **options)


def test_the_fit_can_diverge_and_says_so():
    assert fit_a_line(ToTwo(), 2).history.ravel() == pytest.approx([1, 1 + 0.9 * 6 / 5])
    with pytest.raises(ValueError, match="diverged"):
        fit_a_line(ToTwo(), 20_000)


def test_nothing_follows_termination():
    env = ToTwo()
    env.ends = True
    assert fit_a_line(env, 5).w == pytest.approx([1])


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"env": rl.envs.ring()}, "real-valued states"),
        ({"features": 3}, "must be a function"),
        ({"features": lambda s: s**2}, "one new last axis"),
        ({"features": lambda s: np.stack([s**0, s])}, "one new last axis"),
        ({"states": [0, 1]}, "only 2 of the 3"),
        ({"actions": []}, "actions must be a list"),
        ({"samples": 10**6}, "the limit is"),
        ({"iterations": 0}, "iterations must be"),
    ],
)
def test_bad_input(changes, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.fitted_value_iteration(**{"env": LQ, "features": quadratic} | OPTIONS | changes)


def test_a_class_in_place_of_an_instance_and_no_features_are_refused():
    options = {"states": [0, 1], "actions": [0], "samples": 1, "iterations": 1}
    with pytest.raises(ValueError, match="pass an instance"):
        rl.fitted_value_iteration(rl.envs.LinearQuadratic, lambda s: s[..., None], **options)
    with pytest.raises(ValueError, match="at least one feature"):
        rl.fitted_value_iteration(
            rl.envs.LinearQuadratic(), lambda s: np.empty((*s.shape, 0)), **options
        )
