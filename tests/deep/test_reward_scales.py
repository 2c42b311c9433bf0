"""No default depends on the size or the sign of the rewards."""

from dataclasses import dataclass

import jax.numpy as jnp
import numpy as np
import pytest

import rlnotes as rl
from rlnotes import deep
from rlnotes.deep.networks import no_rewards

SEEN = jnp.ones(1)


@dataclass(frozen=True)
class Levers:
    """One state, and a reward for each action."""

    rewards: tuple
    ends: bool = True
    gamma: float = 0.99
    max_steps = 20
    spaces = deep.Spaces(1, 3)

    def reset(self, key):
        return SEEN

    def observe(self, state):
        return state

    def step(self, state, action, key):
        return state, jnp.array(self.rewards)[action], self.ends


@dataclass(frozen=True)
class Dial(Levers):
    """The best action is 0.5, which pays the first of the rewards."""

    spaces = deep.Spaces(1, low=(-1.0,), high=(1.0,))

    def step(self, state, action, key):
        return state, self.rewards[0] * (1 + (action[0] - 0.5) ** 2), self.ends


@pytest.mark.parametrize("rewards", [(-3, -2, -1), (-3e-9, 2e-9, 1e-9), (1001e6, 1003e6, 1002e6)])
def test_c51_finds_the_range_of_the_rewards(rewards):
    agent = deep.C51()
    [state] = deep.train(agent, Levers(rewards), steps=2000, rng=0).agent_states
    np.testing.assert_allclose(agent.q(state, SEEN), rewards, rtol=0, atol=0.01 * np.ptp(rewards))
    np.testing.assert_allclose(np.array(state.atoms)[[0, -1]], np.sort(rewards)[[0, -1]], rtol=1e-5)


def test_c51_finds_returns_that_lie_beyond_every_reward():
    agent = deep.C51(hidden=(8,))
    [state] = deep.train(agent, Levers((-3, -2, -1), False, 0.9), steps=4000, rng=0).agent_states
    np.testing.assert_allclose(agent.q(state, SEEN), [-12, -11, -10], atol=0.1)


@pytest.mark.parametrize(
    ("ends", "env", "named"),
    [
        ({"v_min": 0, "v_max": 100}, Levers((-3e-3, -2e-3, -1e-3)), "v_min = 0"),
        ({"v_max": 20}, Levers((1, 2, 3), False, 0.9), "v_max = 20"),
    ],
)
def test_c51_refuses_returns_beyond_an_end_that_was_given(ends, env, named):
    with pytest.raises(ValueError, match=f"beyond {named} "):
        deep.train(deep.C51(hidden=(8,), **ends), env, steps=4000, rng=0)


def test_c51_keeps_ends_that_the_returns_just_reach():
    agent = deep.C51(hidden=(8,), v_min=10, v_max=30)
    [state] = deep.train(agent, Levers((1, 2, 3), False, 0.9), steps=4000, rng=0).agent_states
    np.testing.assert_allclose([state.atoms, agent.atoms], [np.linspace(10, 30, 51)] * 2, rtol=1e-6)
    np.testing.assert_allclose(agent.q(state, SEEN), [28, 29, 30], atol=0.2)
    with pytest.raises(AttributeError, match=r"states\[0\].atoms"):
        _ = deep.C51().atoms


@pytest.mark.parametrize(
    ("rewards", "unit"),
    [([0, 0], 1), ([0.1, 0], 1), ([-30, 1], 1), ([0, -1e-30], 1e-29), ([3e30, -3e30], 1e29)],
)
def test_the_unit_is_one_for_ordinary_rewards_and_ignores_zeros(rewards, unit):
    size = no_rewards()
    for reward in rewards:
        size = size.including(jnp.array([reward], float))
    assert float(size.unit) == pytest.approx(unit, rel=1e-5, abs=0)


@pytest.mark.parametrize(
    ("agent", "scale"), [(deep.DQN(), 1e-8), (deep.PrioritizedDQN(), 1e8), (deep.PPO(), 1e-8)]
)
def test_finite_actions_with_tiny_or_huge_rewards(agent, scale):
    run = deep.train(agent, Levers((-3 * scale, -scale, -2 * scale)), steps=5120, rng=0)
    value = agent.v if isinstance(agent, deep.PPO) else agent.q
    assert run.greedy(SEEN) == 1
    assert float(value(run.agent_states[0], SEEN).max()) / scale == pytest.approx(-1, abs=0.1)


@pytest.mark.parametrize(("agent", "scale"), [(deep.TD3(), 1e-6), (deep.SAC(), 1e6)])
def test_real_actions_with_tiny_or_huge_rewards(agent, scale):
    run = deep.train(agent, Dial((-scale,)), steps=2000, rng=0)
    assert run.greedy(SEEN) == pytest.approx([0.5], abs=0.15)
    value = agent.q(run.agent_states[0], SEEN, jnp.array([0.5]))
    assert float(value) / scale == pytest.approx(-1, abs=0.05)


def test_nfq_with_tiny_rewards_and_every_repeated_run_kept():
    env = Levers((-3e-8, -1e-8, -2e-8))
    batch = deep.random_transitions(env, 30, rng=0)
    runs = rl.repeat(deep.nfq, env, batch, runs=3, rng=0, sweeps=2)
    q = runs.q([[1]])
    assert q.shape == (3, 3, 1, 3) and len(set(q[:, 0, 0, 0])) == 3
    assert "mean of 3 runs" in repr(runs) and runs.to_frame().shape == (9, 1)
    assert (runs.unit, runs.record_at.tolist(), runs.returns) == ("sweeps", [0, 1, 2], None)
    second = [(matrix[1], bias[1]) for matrix, bias in runs.w]
    np.testing.assert_allclose(deep.mlp(second, SEEN), q[1, -1, 0], rtol=1e-5)
    np.testing.assert_allclose(q[:, -1, 0], [env.rewards] * 3, rtol=0.02)
