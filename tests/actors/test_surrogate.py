import math

import numpy as np
import pytest

import rlnotes as rl

OLD = {"gate": {"stop": 0.9, "enter": 0.1}, "fork": {"left": 0.9, "right": 0.1}}
NEW = {"gate": {"stop": 0.1, "enter": 0.9}, "fork": {"left": 0.5, "right": 0.5}}


def random_case(seed, gamma):
    rng = np.random.default_rng(seed)
    mdp = rl.envs.random_mdp(4, 3, gamma=gamma, rng=rng)
    return mdp, *rng.dirichlet(np.ones(3), size=(2, 4))


def test_the_fork_by_hand():
    change = rl.policy_change(rl.envs.fork(), OLD, NEW)
    assert (change.old_value, change.new_value) == pytest.approx((0.07, -0.45))
    assert change.surrogate == pytest.approx(0.51)
    assert change.max_kl == pytest.approx(0.8 * math.log(9))
    assert change.error_bound == math.inf
    assert "surrogate" in repr(change)


def test_the_bound_by_hand():
    change = rl.policy_change(rl.envs.fork(gamma=0.5), OLD, NEW)
    assert change.error_bound == pytest.approx(2 * 0.5 * 2.7 / 0.5**2 * 0.8 * math.log(9))


@pytest.mark.parametrize("gamma", [0, 0.1, 0.5, 0.95])
def test_the_bound_holds_on_both_sides(gamma):
    for seed in range(20):
        change = rl.policy_change(*random_case(seed, gamma))
        assert abs(change.new_value - change.surrogate) <= change.error_bound + 1e-12


def test_the_surrogate_is_right_to_first_order():
    mdp, old, new = random_case(0, 0.9)
    changes = [rl.policy_change(mdp, old, old + x * (new - old)) for x in (1e-3, 1e-4)]
    far, near = (change.new_value - change.surrogate for change in changes)
    assert far / near == pytest.approx(100, rel=0.02)


def test_dropping_an_action_makes_the_bound_infinite_but_never_nan():
    greedy = {"gate": "enter", "fork": "left"}
    assert rl.policy_change(rl.envs.fork(0.9), OLD, greedy).error_bound == math.inf
    assert rl.policy_change(rl.envs.fork(0), OLD, greedy).error_bound == 0
    assert rl.policy_change(rl.envs.fork(1), greedy, greedy).error_bound == 0


def test_bad_policies_are_named():
    with pytest.raises(ValueError, match="does not say what to do in state 'fork'"):
        rl.policy_change(rl.envs.fork(), OLD, {"gate": "stop"})
    with pytest.raises(ValueError, match="improper"):
        rl.policy_change(rl.envs.loop(gamma=1), {"s": "work"}, {"s": "rest"})
