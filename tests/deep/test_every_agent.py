"""Every agent learns under both drivers, and the manual's example runs."""

import inspect
import re
from dataclasses import dataclass
from pathlib import Path

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

from rlnotes import deep

SMALL = {"hidden": (), "learning_rate": 0.05}
REPLAYING = SMALL | {"batch_size": 16, "warm_up": 32}
FINITE = [deep.DQN(**REPLAYING), deep.PrioritizedDQN(**REPLAYING), deep.C51(**REPLAYING)]
REAL = [deep.DDPG(**REPLAYING), deep.TD3(**REPLAYING), deep.SAC(**REPLAYING, temperature=0.1)]
EITHER = [deep.PPO(**SMALL, interval=64, epochs=2)]


@dataclass(frozen=True)
class Lever:
    """One state. A step pays the action, which is at most 1."""

    discrete: bool
    gamma, max_steps = 0.5, 4

    @property
    def spaces(self):
        return deep.Spaces(1, 2) if self.discrete else deep.Spaces(1, low=(-1.0,), high=(1.0,))

    def reset(self, key):
        return jnp.ones(1, jnp.float32)

    def observe(self, state):
        return state

    def step(self, state, action, key):
        return state, action.sum(), False


class GymLever(gymnasium.Env):
    """The same, without the time limit."""

    observation_space = Box(0, 1, (1,))

    def __init__(self, discrete):
        self.action_space = Discrete(2) if discrete else Box(-1, 1, (1,))

    def reset(self, *, seed=None, options=None):
        return np.ones(1), {}

    def step(self, action):
        return np.ones(1), np.sum(action), False, False, {}


def test_no_agent_is_left_out():
    exported = {x for x in vars(deep).values() if isinstance(x, type) and hasattr(x, "act")}
    agents = {x for x in exported if not inspect.isabstract(x)} - {deep.Agent}
    assert agents == {type(agent) for agent in FINITE + REAL + EITHER}


@pytest.fixture(params=[False, True], ids=["32 bits", "64 bits"])
def precision(request):
    with jax.enable_x64(request.param):
        yield


@pytest.mark.usefixtures("precision")
@pytest.mark.filterwarnings("error::FutureWarning")  # which JAX gives for an unsafe cast
@pytest.mark.parametrize("compiled", [True, False], ids=["train", "train_gymnasium"])
@pytest.mark.parametrize(
    ("agent", "discrete"),
    [(agent, True) for agent in FINITE + EITHER] + [(agent, False) for agent in REAL + EITHER],
    ids=lambda x: ["real", "finite"][x] if isinstance(x, bool) else type(x).__name__,
)
def test_every_agent_learns_to_pull_the_lever(agent, discrete, compiled):
    budget = {"steps": 640, "record_at": [], "evaluate": 1, "rng": 0}
    if compiled:
        run = deep.train(agent, Lever(discrete), **budget)
    else:
        env = gymnasium.wrappers.TimeLimit(GymLever(discrete), Lever.max_steps)
        run = deep.train_gymnasium(agent, env, gamma=Lever.gamma, **budget)
    assert run.truncated.all() and (run.lengths == 4).all()
    # Random play earns 2 an episode with two actions, and 0 with real ones.
    assert run.returns[0, -40:].mean() > (3 if discrete else 1.5)


def test_the_example_in_the_manual_runs():
    manual = (Path(__file__).parents[2] / "book/reference/api.md").read_text("utf-8")
    [example] = re.findall(r"python\n(from rlnotes import deep\n.*?)```", manual, re.DOTALL)
    names = {}
    exec(re.sub(r"steps=[\d_]+", "steps=1_200", example), names)
    assert repr(names["run"]) == "DQN: 1 run of 1,200 steps"
