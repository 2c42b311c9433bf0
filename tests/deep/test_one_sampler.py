"""GymnasiumEnv and the deep driver get the same steps from Gymnasium, and refuse the same ones."""

from dataclasses import dataclass
from types import SimpleNamespace

import gymnasium
import jax
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

import rlnotes as rl
from rlnotes import deep

STEPS = 200


@dataclass(frozen=True)
class Diarist:
    """Acts at random, and keeps every step."""

    interval = STEPS

    def init(self, key, task):
        return deep.empty_memory(task.spaces, STEPS)

    def act(self, state, observation, key):
        return jax.random.randint(key, (), 0, 2)

    def greedy(self, state, observation):
        return 0

    def update(self, state, transitions, key):
        return deep.remember(state, transitions), {}


class Seeds(gymnasium.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.given = []

    def reset(self, *, seed=None, options=None):
        self.given.append(seed)
        return self.env.reset(seed=seed)


class Answers(gymnasium.Env):
    observation_space, action_space = Box(0, 1, (1,)), Discrete(2)

    def __init__(self, **faults):
        good = {"seen": [0.5], "reward": 0, "terminated": False, "truncated": False, "info": {}}
        self.answer = tuple((good | faults).values())

    def reset(self, *, seed=None, options=None):
        return np.zeros(1), {}

    def step(self, action):
        return self.answer


@pytest.mark.parametrize("name", ["FrozenLake-v1", "CartPole-v1"])
def test_the_same_seeds_and_actions_give_the_same_steps(name):
    spy = Seeds(gymnasium.make(name, max_episode_steps=15))
    rows = jax.device_get(deep.train_gymnasium(Diarist(), spy, steps=STEPS, rng=0).agent_states[0])
    rows, seeds = rows.rows, iter(spy.given)
    assert rows.terminated.any() and rows.truncated.any() and None not in spy.given

    env = rl.envs.GymnasiumEnv(gymnasium.make(name, max_episode_steps=15), gamma=1)
    rng = SimpleNamespace(integers=lambda _: next(seeds))
    see = np.eye(env.n_states).__getitem__ if name == "FrozenLake-v1" else np.float32
    s = env.reset(rng)
    for observation, a, reward, next_observation, terminated, truncated in zip(*rows, strict=True):
        s_next, *answer = env.step(s, a, rng)
        assert (see(s) == observation).all() and (see(s_next) == next_observation).all()
        assert answer == [reward, terminated, truncated]
        s = env.reset(rng) if terminated or truncated else s_next


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"seen": [np.nan]}, "observation that is not finite"),
        ({"reward": np.inf}, "reward of inf"),
        ({"terminated": np.nan}, "terminated must be True or False"),
        ({"truncated": "False"}, "truncated must be True or False"),
        ({"info": {"action_mask": [1, 1, 1]}}, "each of the 2 actions"),
        ({"info": {"action_mask": [0, 0]}}, "allows no action"),
    ],
)
def test_both_refuse_the_same_answers(fault, message):
    with pytest.raises(ValueError, match=message):
        rl.envs.GymnasiumEnv(Answers(**fault), gamma=1).step(None, 0, None)
    with pytest.raises(ValueError, match=message):
        deep.train_gymnasium(Diarist(), Answers(**fault), steps=STEPS)


def test_an_observation_beyond_32_bits_is_not_blamed_on_the_agent():
    with pytest.raises(ValueError, match="observation is too large"):
        deep.train_gymnasium(Diarist(), Answers(seen=[-1e300]), steps=STEPS)
