"""The exact policy gradient and its kin, against a list of all the episodes. γ is 0.9."""

from math import inf, log

import numpy as np
import pytest

import rlnotes as rl
from tests.by_hand.script import close, episode, model

LADDER = model(
    ("A", "left", "B", 1, 1),
    ("A", "right", "end", 1, 5),
    ("B", "left", "C", 1, 2),
    ("B", "right", "A", 1, -3, True),
    ("C", "left", "D", 1, 0),
    ("C", "right", "end", 1, 1),
    ("D", "left", "end", 0.5, 4),
    ("D", "left", "end", 0.5, 8),
    states=["A", "B", "C", "D", "end"],
    terminal=["end"],
    start="A",
)
EPISODES = {
    "A right 5 end": 0.2,
    "A left 1 B right -3 A": 0.8 * 0.2,
    "A left 1 B left 2 C right 1 end": 0.8 * 0.8 * 0.2,
    "A left 1 B left 2 C left 0 D left 4 end": 0.8**3 / 2,
    "A left 1 B left 2 C left 0 D left 8 end": 0.8**3 / 2,
}
# One weight, log 4, for going left. In D there is no choice.
FEATURES, THETA, SCORE = [[[1], [0]]] * 5, [log(4)], {"left": 0.2, "right": -0.8}
POLICY = [[0.8, 0.2]] * 3 + [[1, 0]] * 2
V_C = 0.8 * 0.9 * 6 + 0.2 * 1
V_B = 0.8 * (2 + 0.9 * V_C) + 0.2 * -3
V_A = 0.8 * (1 + 0.9 * V_B) + 0.2 * 5
GAPS = np.array([1 + 0.9 * V_B - 5, 2 + 0.9 * V_C + 3, 0.9 * 6 - 1])  # left over right
VISITS = np.array([1, 0.72, 0.72**2, 0.72**3])


def estimate(text, baseline):
    """What REINFORCE makes of one episode."""
    steps = episode(text)
    returns = steps.returns(0.9)
    return sum(
        0.9**t * SCORE[a] * (returns[t] - baseline[t]) for t, a in enumerate(steps.actions[:3])
    )


def test_advantages_and_visits():
    expected = [*np.outer(GAPS, [0.2, -0.8]), [0, -inf]]
    assert rl.advantages(LADDER, POLICY)[:4] == close(expected)
    assert rl.discounted_visits(LADDER, POLICY) == close([*VISITS, 0])


@pytest.mark.parametrize("baseline", [[0, 0, 0, 0, 0], [7, -2, 3, 1, 0]])
def test_the_gradient_and_the_variance_are_those_of_reinforce(baseline):
    estimates = np.array([estimate(text, baseline) for text in EPISODES])
    chances = list(EPISODES.values())
    mean, square = estimates @ chances, estimates**2 @ chances
    assert rl.policy_gradient(LADDER, THETA, FEATURES) == close([mean])
    assert rl.reinforce_variance(LADDER, THETA, FEATURES, baseline=baseline) == close(
        [square - mean**2]
    )


def test_the_surrogate_weighs_the_new_choices_by_the_old_visits():
    new = [[0.5, 0.5], [0.9, 0.1], *POLICY[2:]]
    change = rl.policy_change(LADDER, POLICY, new)
    kl = 0.8 * log(0.8 / 0.5) + 0.2 * log(0.2 / 0.5)
    assert change.old_value == close(V_A)
    assert change.new_value == close(0.5 * (1 + 0.9 * (V_B + 0.1 * GAPS[1])) + 0.5 * 5)
    assert change.surrogate == close(V_A - 0.3 * GAPS[0] + 0.72 * 0.1 * GAPS[1])
    assert change.max_kl == close(kl)
    assert change.error_bound == close(2 * 0.9 * (0.8 * GAPS[1]) * kl / 0.1**2)


def test_the_error_bound_at_its_extremes():
    assert rl.policy_change(LADDER.replace(gamma=1), POLICY, POLICY).error_bound == 0
    assert rl.policy_change(LADDER.replace(gamma=0), POLICY, [0] * 5).error_bound == 0
    even = rl.uniform_policy(LADDER)
    assert rl.policy_change(LADDER.replace(gamma=1), POLICY, even).error_bound == inf


def bet(left, right):
    return model(("A", "left", "A", 1, left, True), ("A", "right", "A", 1, right, True))


def test_reinforce_has_no_variance_if_both_actions_give_the_same_estimate():
    """0.2 × 4k = −0.8 × −k. Rounding must not take the variance below 0."""
    for k in range(1, 9):
        assert 0 <= rl.reinforce_variance(bet(4 * k, -k), THETA, FEATURES[:1])[0] < 1e-12


def test_rounding_does_not_make_a_divergence_negative():
    for p in np.arange(1, 10) / 10:
        assert rl.policy_change(bet(0, 1), [[p, 1 - p]], [[p + 1e-12, 1 - p - 1e-12]]).max_kl >= 0


def test_an_unavailable_action_adds_nothing_to_the_error_bound():
    rows = ("A", "left", "A", 1, 0, True), ("A", "right", "A", 1, 0.2, True)
    mdp = model(*rows, actions=["left", "right", "up"])
    change = rl.policy_change(mdp, [[0.5, 0.5, 0]], [[0.2, 0.8, 0]])
    assert change.error_bound == close(2 * 0.9 * 0.1 * change.max_kl / 0.1**2)


def test_no_change_of_policy_forecasts_exactly_no_gain():
    mdp = model(("A", "left", "A", 1, 1), ("A", "right", "A", 1, 7), gamma=1 - 1e-9)
    for p in np.arange(1, 10) / 10:
        change = rl.policy_change(mdp, [[p, 1 - p]], [[p, 1 - p]])
        assert change.surrogate == change.old_value


def test_each_weight_has_its_own_variance():
    """The estimate is 0.2 × 5 or −0.8 × 5, for a variance of 4. A feature of 3 makes it 36."""
    variances = rl.reinforce_variance(bet(5, 5), [log(4), 0], [[[1, 3], [0, 0]]])
    assert variances == close([4, 36])


def test_the_divergence_counts_only_what_the_old_policy_does():
    assert rl.policy_change(bet(0, 1), [0], [[0.8, 0.2]]).max_kl == close(log(1 / 0.8))
    assert rl.policy_change(bet(0, 1), [[0.8, 0.2]], [0]).max_kl == inf
