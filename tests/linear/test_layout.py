"""Where the features are a table, weights are taken and given as one."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax

import rlnotes as rl

ROBOT = rl.envs.cleaning_robot()
CONTROL = [rl.semi_gradient_sarsa, rl.sarsa_lambda, rl.forward_sarsa_lambda]
ACTORS = [rl.reinforce, rl.actor_critic]
EXACT = [rl.linear_softmax, rl.policy_gradient, rl.reinforce_variance]


@pytest.fixture(params=[(4, 3), (3, 3), (2, 5)], ids=str)
def world(request):
    return rl.envs.random_mdp(*request.param, gamma=0.8, rng=0)


@pytest.fixture
def table(world):
    return np.random.default_rng(1).normal(size=world.shape)


@pytest.mark.parametrize("one_hot", [lambda mdp: None, rl.feature_matrix])
def test_the_exact_functions_agree_with_a_feature_for_each_pair(world, table, one_hot):
    pairs = np.eye(table.size).reshape(*table.shape, -1)
    assert np.allclose(rl.linear_softmax(world, table, one_hot(world)), softmax(table, axis=1))
    for function in EXACT:
        expected = function(world, table.ravel(), pairs).reshape(table.shape)
        result = function(world, table, one_hot(world))
        assert result.shape == table.shape and np.allclose(result, expected)


def test_a_ravelled_table_is_refused_everywhere(world, table):
    actor, critic = rl.reinforce(world, episodes=1), rl.semi_gradient_sarsa(world, steps=1)
    for flat in table.ravel(), table.T.ravel():
        calls = [(function, (world, flat), {}) for function in EXACT]
        calls += [(f, (world,), {"steps": 1, "initial": flat}) for f in CONTROL + ACTORS]
        calls += [(actor.probabilities, (), {"theta": flat}), (critic.values, (), {"w": flat})]
        for function, arguments, options in calls:
            with pytest.raises(ValueError, match="state by state or action by action"):
                function(*arguments, **options)


def test_a_flat_vector_that_reads_alike_both_ways_is_taken():
    assert (rl.policy_gradient(ROBOT, np.zeros(6)) == rl.policy_gradient(ROBOT, 0)).all()


@pytest.mark.parametrize("learner", CONTROL)
def test_the_weights_of_a_control_learner_are_its_table(world, table, learner):
    length = {"episodes": 5, "max_steps": 10, "record_at": [0, 5]}
    runs = rl.repeat(learner, world, runs=2, rng=0, initial=table, **length)
    assert (runs.history[:, 0] == table).all() and (runs.history[:, 1] == runs.w).all()
    assert (runs.w == runs.q).all() and (runs.w != table).any()
    assert (runs.values(w=runs.history) == runs.history).all()
    assert str(world.actions[-1]) in repr(runs).splitlines()[0]


@pytest.mark.parametrize("learner", ACTORS)
def test_an_actors_parameters_are_a_table_of_preferences(world, table, learner):
    runs = rl.repeat(learner, world, runs=2, rng=0, episodes=5, initial=table, record_at=[0, 5])
    assert (runs.history[:, 0] == table).all() and (runs.history[:, 1] == runs.theta).all()
    assert np.allclose(runs.policy, softmax(runs.theta, axis=-1))
    assert np.allclose(runs.probabilities(theta=runs.history), softmax(runs.history, axis=-1))
    assert np.allclose(runs.policy[1], rl.linear_softmax(world, runs.theta[1]))
    assert runs.w.shape == runs.v.shape == (2, world.n_states)
    assert len(repr(runs).splitlines()) > world.n_states


def test_zaps_weights_are_its_table(world, table):
    run = rl.zap_q_learning(world, steps=50, initial=table, rng=0)
    assert run.w.shape == table.shape and np.allclose(run.w, run.q)


def test_a_frame_goes_by_its_labels():
    table = np.arange(6.0).reshape(3, 2) ** 2 / 10
    frame = pd.DataFrame(table, list(ROBOT.states), list(ROBOT.actions)).iloc[::-1, ::-1]
    assert (rl.linear_softmax(ROBOT, frame) == rl.linear_softmax(ROBOT, table)).all()
    run = rl.sarsa_lambda(ROBOT, steps=1, initial=frame, record_at=[0])
    assert (run.history[0] == table).all()


def test_action_values_with_unavailable_actions_may_start_a_run():
    gambler = rl.envs.gambler(goal=6)
    q = rl.solve(gambler).q
    run = rl.semi_gradient_sarsa(gambler, steps=1, initial=q, record_at=[0])
    assert np.isinf(q).any() and (run.values(w=run.history)[0] == q).all()
    with pytest.raises(ValueError, match="initial must be finite"):
        rl.semi_gradient_sarsa(gambler, steps=1, initial=np.full(q.shape, -np.inf))


def test_other_features_of_the_state_have_a_block_for_each_action(world):
    rng = np.random.default_rng(2)
    phi, weights = rng.normal(size=(world.n_states, 2)), rng.normal(size=(2, world.n_actions))
    with pytest.raises(ValueError, match=r"2 for each action in turn.*\.T\.ravel\(\)"):
        rl.linear_softmax(world, weights, phi)
    policy = rl.linear_softmax(world, weights.T.ravel(), phi)
    assert np.allclose(policy, softmax(phi @ weights, axis=1))


def test_an_empty_history_has_no_values_with_features_of_pairs():
    run = rl.semi_gradient_sarsa(rl.envs.ring(), features=np.ones((6, 2, 3)), steps=5, rng=0)
    assert run.values(w=run.history).shape == (0, 6, 2)


@pytest.mark.parametrize("stacked", [1, 60_000])
@pytest.mark.parametrize(("active", "d"), [(1, 5), (1, 40), (2, 5), (2, 40)])
def test_values_are_the_product_however_it_is_worked_out(stacked, active, d):
    rng, features = np.random.default_rng(0), np.zeros((9, d))
    for row in features:
        row[rng.choice(d, active, replace=False)] = rng.normal(size=active)
    ring, w = rl.envs.ring(9), rng.normal(size=(stacked, d))
    run = rl.semi_gradient_td(ring, rl.uniform_policy(ring), features=features, steps=1, rng=0)
    np.testing.assert_allclose(run.values(w=w), w @ features.T, atol=1e-12)
