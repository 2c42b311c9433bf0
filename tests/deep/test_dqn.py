import jax
import numpy as np
import pytest

import rlnotes as rl
from rlnotes import deep
from rlnotes.deep.dqn import epsilon_greedy_action, q_loss, q_targets

KEY = jax.random.key(0)
TABLE = [(np.float32([[1, 2], [4, 3]]), np.zeros(2, np.float32))]
FIRST, SECOND = np.eye(2, dtype=np.float32)
BATCH = deep.Transitions(
    observation=np.array([FIRST, FIRST, SECOND]),
    action=np.int32([0, 1, 1]),
    reward=np.float32([1, 1, 1]),
    next_observation=np.array([SECOND] * 3),
    terminated=np.array([False, True, False]),
    truncated=np.array([False, False, True]),
)
# Each step pays 1. Staying is worth 10; quitting ends the episode with the same observation.
STAY_OR_QUIT = deep.OneHot(
    rl.MDP.from_transitions([(0, "stay", 0, 1, 1), (0, "quit", 0, 1, 1, True)], gamma=0.9),
    max_steps=5,
)


def test_targets_and_loss_by_hand():
    targets = q_targets(TABLE, BATCH, 0.5)
    assert targets.tolist() == [3, 1, 3]
    loss, [(gradient, _)] = jax.jit(jax.value_and_grad(q_loss))(TABLE, BATCH, targets)
    assert loss == pytest.approx(5 / 6)
    np.testing.assert_allclose(gradient, [[-2 / 3, 1 / 3], [0, 0]])


def test_epsilon_greedy_may_explore_the_best_action_too():
    choose = jax.jit(jax.vmap(lambda key: epsilon_greedy_action(np.array([0, 5, 1]), 0.3, key)))
    assert rl.agrees(np.eye(3)[np.array(choose(jax.random.split(KEY, 10_000)))], [0.1, 0.8, 0.1])


@pytest.mark.parametrize("tau", [1.0, 0.25])
def test_learning_waits_for_the_warm_up_and_the_target_for_its_period(tau):
    agent = deep.DQN(hidden=(), interval=3, updates=1, warm_up=6, target_period=2, tau=tau)
    state = jax.jit(agent.init)(KEY, deep.Task(deep.Spaces(2, 2), 0.5, 30))
    update, weights, targets = jax.jit(agent.update), [], []
    start = np.array(state.learner.weights[0][0])
    for _ in range(3):
        state, _ = update(state, BATCH, KEY)
        weights.append(np.array(state.learner.weights[0][0]))
        targets.append(np.array(state.learner.target[0][0]))
    assert (weights[0] == start).all() and (weights[1] != start).any()
    assert (targets[1] == start).all()
    np.testing.assert_allclose(targets[2], start + tau * (weights[2] - start), atol=1e-6)


def test_dqn_bootstraps_through_a_time_limit_and_not_through_a_termination():
    run = deep.train(deep.DQN(hidden=(16,), batch_size=32), STAY_OR_QUIT, steps=16_000, rng=0)
    assert run.truncated.any()
    np.testing.assert_allclose(run.agent.q(run.agent_states[0], np.ones(1)), [10, 1], atol=0.05)


def test_each_sweep_of_nfq_is_one_of_value_iteration():
    batch = deep.random_transitions(STAY_OR_QUIT, 400, rng=0)
    assert batch.truncated.any() and (batch.terminated == (batch.action == 1)).all()
    stay, leave = deep.nfq(STAY_OR_QUIT, batch, sweeps=80, rng=0).q([[1]])[:, 0].T
    np.testing.assert_allclose(stay[1:], 1 + 0.9 * np.maximum(stay, leave)[:-1], atol=0.05)
    assert [stay[-1], leave[-1]] == pytest.approx([10, 1], abs=0.1)
    with pytest.raises(deep.DivergenceError, match="sweep 1"):
        deep.nfq(STAY_OR_QUIT, batch, learning_rate=1e30, rng=0)


@pytest.mark.parametrize(
    "setting",
    [
        {"hidden": 64},
        {"hidden": [0]},
        {"learning_rate": 0},
        {"anneal": "no"},
        {"capacity": 3},
        {"updates": 1.5},
        {"tau": 0},
        {"epsilon": rl.decay()},
    ],
)
def test_a_bad_setting_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        deep.DQN(**setting)


def test_dqn_refuses_real_actions():
    with pytest.raises(ValueError, match="DQN needs a finite set of actions"):
        deep.train(deep.DQN(), deep.Pendulum(), steps=100)


@pytest.mark.parametrize(
    ("batch", "message"),
    [
        ([], "must be a deep.Transitions"),
        (BATCH._replace(action=[0, 1, 2]), "indices from 0 to 1"),
        (BATCH._replace(reward=[1, np.nan, 1]), "reward must be finite"),
        (BATCH._replace(observation=np.eye(3)), "observation must have shape"),
    ],
)
def test_nfq_names_the_fault_in_a_batch(batch, message):
    rows = [(s, a, 0, 1, 0) for s in (0, 1) for a in (0, 1)]
    with pytest.raises(ValueError, match=message):
        deep.nfq(deep.OneHot(rl.MDP.from_transitions(rows, gamma=0.5)), batch)
