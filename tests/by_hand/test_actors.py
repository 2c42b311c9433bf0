"""Policy gradients, a step at a time. γ is 0.9, and the steps are 0.1 and, for the critic, 0.25."""

from math import exp, inf, log

import numpy as np
import pytest

import rlnotes as rl
from tests.by_hand.script import STORY, Dice, Script, V, close, towards

G2 = 3
G1 = 2 + 0.9 * G2
G0 = 1 + 0.9 * G1
CUT = 4 + 0.9 * 30


def chance(lead):
    """Of the action whose preference is +lead, when the other's is −lead."""
    return 1 / (1 + exp(-2 * lead))


def learn(learner, **options):
    """The story, from even chances: A left 1 B right 2 A left 3 end, and B right 4 C, cut short."""
    steps = {"alpha": 0.1, "alpha_w": 0.25, "initial_w": V, "rng": Dice(0, 0.999999)}
    return learner(Script(*STORY), episodes=2, **steps, **options)


@pytest.mark.parametrize("baseline", [True, False])
def test_reinforce_holds_its_policy_and_baseline_for_an_episode(baseline):
    w_a, w_b = towards(towards(10, G2, 0.25), G0, 0.25), towards(20, G1, 0.25)
    a = 0.1 * ((G0 - 10 * baseline) + 0.81 * (G2 - 10 * baseline)) / 2
    b = 0.1 * 0.9 * (G1 - 20 * baseline) / 2
    b += 0.1 * (CUT - w_b * baseline) * (1 - chance(b))
    run = learn(rl.reinforce, baseline=baseline)
    assert run.theta == close([[a, -a], [-b, b], [0, 0]])
    assert run.w == close([w_a, towards(w_b, CUT, 0.25), 30])


def test_two_step_actor_critic():
    first = 1 + 0.9 * 2 + 0.81 * 10
    a, w_a = 0.1 * (first - 10) / 2, towards(10, first, 0.25)
    b, w_b = 0.1 * 0.9 * (G1 - 20) / 2, towards(20, G1, 0.25)
    a += 0.1 * 0.81 * (G2 - w_a) * (1 - chance(a))
    b += 0.1 * (CUT - w_b) * (1 - chance(b))
    run = learn(rl.actor_critic, n=2)
    assert run.theta == close([[a, -a], [-b, b], [0, 0]])
    assert run.w == close([towards(w_a, G2, 0.25), towards(w_b, CUT, 0.25), 30])


@pytest.mark.parametrize("offset", [-1000, 0, 1000])
@pytest.mark.parametrize(("u", "taken"), [(0, 1), (0.199, 1), (0.201, 2), (0.499, 2), (0.501, 3)])
def test_a_softmax_draws_by_its_chances_and_moves_by_its_score(u, taken, offset):
    env = Script(f"A {'vwxyz'[taken]} 5 C", actions="vwxyz", barred="vz")
    theta = np.log([[1, 2, 3, 5, 1]] * 3) + offset
    run = rl.actor_critic(env, episodes=1, initial=theta, alpha=0.1, rng=Dice(u))
    score = np.eye(5)[taken] - [0, 0.2, 0.3, 0.5, 0]
    assert (run.theta - theta)[0, 1:4] == close(0.1 * 5 * score[1:4])


def test_rounding_does_not_let_a_softmax_take_an_unavailable_action():
    """Ten chances of 0.1 add up to a little less than 1."""
    env = Script("A j 0 C", actions="abcdefghijk", barred="k")
    assert rl.actor_critic(env, episodes=1, rng=Dice(np.nextafter(1, 0))).lengths.tolist() == [1]


@pytest.mark.parametrize("feature", [1e20, -1e20])
@pytest.mark.parametrize(("u", "action"), [(0.49, "left"), (0.51, "right")])
def test_a_preference_that_overflows_counts_as_zero_and_ends_the_run(feature, u, action):
    options = {"features": [[[feature], [0]]] * 3, "initial": 1e290, "rng": Dice(u)}
    with np.errstate(over="ignore"):
        assert rl.actor_critic(Script(f"A {action} 0 C"), episodes=2, **options).diverged_at == 1


class OneShot:
    """One real-valued action, which earns the next of these rewards."""

    gamma = 0.9

    def __init__(self, *rewards, state=3.0):
        self.rewards, self.state, self.taken = rewards, state, []

    def reset(self, rng):
        return self.state

    def step(self, s, a, rng):
        self.taken.append(a)
        return s, self.rewards[len(self.taken) - 1], True, False


def shoot(env, *dice, learner=rl.actor_critic, **options):
    """The mean action is θ₀ s + θ₁, and each die is a standard normal."""
    options = {"features": lambda s: [s, 1], "sigma": 1, "alpha": 1, "alpha_w": 0} | options
    return learner(env, episodes=len(env.rewards), rng=Dice(*dice), **options)


@pytest.mark.parametrize("learner", [rl.reinforce, rl.actor_critic])
@pytest.mark.parametrize("learn_sigma", [True, False])
def test_a_gaussian_moves_its_mean_and_its_log_spread(learner, learn_sigma):
    env, options = OneShot(10, 0), {"initial": [2, 5], "sigma": 4, "alpha": 0.01}
    run = shoot(env, 1.5, -1, learner=learner, learn_sigma=learn_sigma, **options)
    slope, level = 2 + 0.1 * 1.5 / 4 * 3, 5 + 0.1 * 1.5 / 4
    log_sigma = log(4) + 0.1 * (1.5**2 - 1) * learn_sigma
    assert run.theta == close([slope, level, log_sigma])
    assert env.taken == close([2 * 3 + 5 + 4 * 1.5, slope * 3 + level - exp(log_sigma)])


def test_a_gaussian_has_diverged_once_its_spread_is_below_a_trillionth():
    """Taking the mean action lowers log σ by the reward."""
    assert shoot(OneShot(log(1e12), 0), 0).diverged_at == inf
    run = shoot(OneShot(28, 5, 5), 0)
    assert run.diverged_at == 2 and run.theta == close([0, 0, -28])


@pytest.mark.parametrize(("state", "die"), [(3.0, -2e12), (-2e12, 1)])
def test_a_gaussian_does_nothing_once_an_action_or_a_feature_is_past_a_trillion(state, die):
    env = OneShot(5, 5, state=state)
    run = shoot(env, die)
    assert run.diverged_at == 1 and env.taken == [0] and not run.theta.any()
    assert shoot(OneShot(0, state=state / 2), die / 2).diverged_at == inf


def test_a_step_of_over_a_trillion_is_not_taken():
    softmax = rl.actor_critic(Script("A left 1 C"), episodes=1, alpha=1e13, rng=Dice(0))
    for run in softmax, shoot(OneShot(1), 2, alpha=1e13):
        assert run.diverged_at == 1 and not run.theta.any()
