"""A few pulls by each bandit learner. A `Script` objects if another arm is pulled."""

from math import exp, log, sqrt

import numpy as np
import pytest

import rlnotes as rl
from tests.by_hand.script import HALVES, Dice, Q, Script, close, towards

HAIR = 1e-6


def play(learner, text, *, states="ABC", actions=("left", "right"), barred=(), **options):
    env = Script(text, states=states, actions=actions, barred=barred)
    return learner(env, steps=len(env.episodes[0]), **options)


def test_epsilon_greedy_explores_less_with_each_visit():
    """ε is 1/2 and then 1/4, in each context."""
    dice = Dice(0.49, 0.1, 0.25, 0.5, 0.2, 0.9)
    options = {"epsilon": HALVES, "alpha": HALVES, "initial": Q, "rng": dice}
    run = play(rl.epsilon_greedy_bandit, "A left 2 A right 3 B left 1 B right 4 C", **options)
    assert run.q == close([[6, 9], [13, 12], [30, 35]])


@pytest.mark.parametrize(("margin", "arm"), [(-HAIR, "left"), (HAIR, "right")])
def test_ucb_at_the_tipping_point(margin, arm):
    """At the fourth visit to A, left has paid 5 and 3, and right has had one pull."""
    right = 4 + 2 * sqrt(log(4) / 2) - 2 * sqrt(log(4) / 1) + margin
    text = f"B left 9 A left 5 A right {right} A left 3 A {arm} 0 C"
    run = play(rl.ucb, text, c=2, rng=Dice(0))
    assert list(run.q[0]) == close([8 / 3, right] if arm == "left" else [4, right / 2])


@pytest.mark.parametrize(("margin", "arms"), [(-HAIR, "xy"), (HAIR, "yz")])
def test_softmax_at_the_tipping_points(margin, arms):
    x, y, z = exp(1 / 2), exp(3 / 2), exp(2 / 2)
    dice = Dice(x / (x + y + z) + margin, (x + y) / (x + y + z) + margin)
    initial = np.array([[1, 3, 2], [5001, 5003, 5002], [0, 0, 0]])  # only differences count
    options = {"actions": "xyz", "tau": 2, "initial": initial, "rng": dice}
    run = play(rl.softmax_bandit, f"A {arms[0]} 7 B {arms[1]} 8 C", **options)
    assert run.q[0, "xyz".index(arms[0])] == 7 and run.q[1, "xyz".index(arms[1])] == 8


def test_a_cold_softmax_is_greedy():
    options = {"tau": 1e-3, "alpha": HALVES, "initial": Q, "rng": Dice(0.01)}
    run = play(rl.softmax_bandit, "A right 13 A right 2 C", **options)
    assert run.q[0] == close([10, towards(14, 2, 1 / 4)])


def test_thompson_sampling_counts_wins_and_losses():
    # Each pull takes a guess for each arm, and then a coin that rounds the reward to 0 or 1.
    dice = Dice(0.7, 0.2, 0.29, 0.1, 0.6, 0.3, 0.1, 0.6, 0.5)
    text, options = "A left 0.3 A right 0.3 A right 1 C", {"prior": (2, 5), "rng": dice}
    run = play(
        rl.thompson_sampling, text, actions=["left", "up", "right"], barred=["up"], **options
    )
    assert dice.betas == [(2, 5), (2, 5), (3, 5), (2, 5), (3, 5), (2, 6)]
    assert run.q[0] == close([3 / 8, -np.inf, 3 / 9])


@pytest.mark.parametrize(("margin", "arm"), [(-HAIR, "left"), (HAIR, "right")])
def test_gaussian_thompson_at_the_tipping_point(margin, arm):
    """After one pull, left has the mean (3 × 1 + 9) / 4 and the deviation 6 / √4."""
    tipping = (3 + 3 * 0.5 - 1) / (6 / sqrt(3))
    options = {"sigma": 6, "prior_pulls": 3, "initial": 1, "rng": Dice(1, 0, 0.5, tipping + margin)}
    run = play(rl.gaussian_thompson, f"A left 9 A {arm} 14 C", **options)
    assert run.q[0] == close([(3 + 9 + 14) / 5, 1] if arm == "left" else [3, (3 + 14) / 4])


def test_a_greedy_bandit_keeps_to_its_best_arm():
    options = {"epsilon": 0, "alpha": HALVES, "initial": Q, "rng": Dice(0)}
    run = play(rl.epsilon_greedy_bandit, "A right 13 A right 2 C", **options)
    assert run.q[0] == close([10, towards(14, 2, 1 / 4)])


@pytest.mark.parametrize("states", ["A", "ABCD"])
@pytest.mark.parametrize(
    "learner", [rl.ucb, rl.softmax_bandit, rl.thompson_sampling, rl.gaussian_thompson]
)
def test_the_last_arm_is_open_whatever_the_number_of_contexts(learner, states):
    dice = Dice(0.9) if learner in (rl.ucb, rl.softmax_bandit) else Dice(0.1, 0.2)
    assert play(learner, "A right 1 A", states=states, rng=dice).arms.tolist() == [1]
