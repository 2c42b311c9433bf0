import numpy as np
import pytest

import rlnotes as rl
from rlnotes.running.acting import EpsilonGreedy
from rlnotes.running.schedules import exploration_rate

ROBOT = rl.envs.cleaning_robot()

TIES = [
    ([1, 0, 1], 0.3, [0.45, 0.1, 0.45]),
    ([0.3, 0.1 + 0.2], 0, [0.5, 0.5]),
    ([-np.inf, -2, -1], 0.2, [0, 0.1, 0.9]),
    ([1e-30, 0], 0, [1, 0]),
]


@pytest.mark.parametrize(("q", "epsilon", "expected"), TIES)
def test_epsilon_greedy_probabilities(q, epsilon, expected):
    assert rl.epsilon_greedy_policy(q, epsilon) == pytest.approx(expected)


@pytest.mark.parametrize(("q", "epsilon", "expected"), TIES)
def test_the_actor_draws_and_averages_with_those_probabilities(q, epsilon, expected):
    table, rng = np.array([q], dtype=float), np.random.default_rng(0)
    actor = EpsilonGreedy(table, exploration_rate(epsilon, np.zeros(2, dtype=int), 1))
    drawn = [actor.act(0, rng) for _ in range(4000)]
    assert rl.agrees(np.eye(len(q))[drawn], expected)
    assert actor.average(table, 0) == pytest.approx(np.nan_to_num(table[0], neginf=0) @ expected)


@pytest.mark.parametrize(
    "policy",
    [
        {"high": "explore", "low": "recharge"},
        {"high": {"explore": 1}, "low": {"explore": 0, "recharge": 1.0}, "none": None},
        [0, 1, 0],
        np.array([0.0, 1.0, -1.0]),
        [[1, 0], [0, 1], [0, 0]],
    ],
)
def test_every_form_of_policy(policy):
    assert rl.evaluate_policy(ROBOT, policy) == pytest.approx([910 / 109, 710 / 109, 0])


def test_dicts_hold_labels_and_arrays_hold_indices_even_for_integer_labels():
    mdp = rl.MDP.from_transitions([("s", 1, "s", 1, 1), ("s", 0, "s", 1, 0)], gamma=0)
    assert rl.evaluate_policy(mdp, {"s": 1}).tolist() == [1]
    assert rl.evaluate_policy(mdp, [1]).tolist() == [0]


@pytest.mark.parametrize(
    ("policy", "complaint"),
    [
        (None, "does not say what to do in state 'high'"),
        ({"high": "explore"}, "state 'low'"),
        ({"high": "explore", "low": "recharg"}, "Did you mean 'recharge'"),
        ({"high": {"explore": 0.5}, "low": "explore"}, "state 'high'.*sum to 0.5"),
        ([0, 2, 0], "state 'low': 2 is not an action index"),
        ([0, -1, 0], "-1 is not an action index"),
        ([0, 1], "3 action indices"),
        (["explore", "recharge", "explore"], "dict of labels"),
        ([[1.2, -0.2], [1, 0], [1, 0]], "state 'high': -0.2"),
    ],
)
def test_bad_policies(policy, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.policy_table(ROBOT, policy)


def test_unavailable_actions_get_no_probability():
    orchard = rl.envs.orchard()
    assert rl.uniform_policy(orchard).tolist() == [[0.5, 0.5], [0.5, 0.5], [1, 0]]
    with pytest.raises(ValueError, match="'wait' is not available in state 'ripe'"):
        rl.policy_table(orchard, [1, 1, 1])


def test_enumerating_policies():
    assert len(list(rl.deterministic_policies(ROBOT))) == 4
    with pytest.raises(ValueError, match="limit is 1,000,000"):
        rl.deterministic_policies(rl.envs.cliff_walking())
