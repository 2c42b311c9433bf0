"""Deep reinforcement learning in JAX. Use it as ``from rlnotes import deep``."""

from rlnotes.deep import requirements

# isort: split

from rlnotes.deep.actor_critic import ReplayActorCritic
from rlnotes.deep.advantages import gae
from rlnotes.deep.agent import Agent, Spaces, Task, Transitions
from rlnotes.deep.c51 import C51
from rlnotes.deep.ddpg import DDPG
from rlnotes.deep.dqn import DQN
from rlnotes.deep.envs.cart_pole import CartPole
from rlnotes.deep.envs.environment import JaxEnvironment
from rlnotes.deep.envs.linear_quadratic import BoundedLinearQuadratic
from rlnotes.deep.envs.one_hot import OneHot
from rlnotes.deep.envs.pendulum import Pendulum
from rlnotes.deep.gymnasium_driver import evaluate_gymnasium, train_gymnasium
from rlnotes.deep.networks import init_mlp, mlp
from rlnotes.deep.nfq import NFQRun, nfq
from rlnotes.deep.optimiser import adam_step, init_adam
from rlnotes.deep.ppo import PPO, adapted_beta, clipped_surrogate
from rlnotes.deep.prioritized_dqn import PrioritizedDQN
from rlnotes.deep.random_play import random_transitions
from rlnotes.deep.replay import Memory, empty_memory, remember, sample
from rlnotes.deep.runs import DeepRun, DivergenceError
from rlnotes.deep.sac import SAC
from rlnotes.deep.scan_driver import evaluate, train
from rlnotes.deep.targets import hard_update, slow_update
from rlnotes.deep.td3 import TD3

__all__ = [
    "C51",
    "DDPG",
    "DQN",
    "PPO",
    "SAC",
    "TD3",
    "Agent",
    "BoundedLinearQuadratic",
    "CartPole",
    "DeepRun",
    "DivergenceError",
    "JaxEnvironment",
    "Memory",
    "NFQRun",
    "OneHot",
    "Pendulum",
    "PrioritizedDQN",
    "ReplayActorCritic",
    "Spaces",
    "Task",
    "Transitions",
    "adam_step",
    "adapted_beta",
    "clipped_surrogate",
    "empty_memory",
    "evaluate",
    "evaluate_gymnasium",
    "gae",
    "hard_update",
    "init_adam",
    "init_mlp",
    "mlp",
    "nfq",
    "random_transitions",
    "remember",
    "sample",
    "slow_update",
    "train",
    "train_gymnasium",
]
