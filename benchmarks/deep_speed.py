"""DQN and SAC against stable-baselines3, with equal settings, on one core."""

import functools
import os
from typing import Any

if hasattr(os, "sched_setaffinity"):  # before JAX and PyTorch count the cores
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})

import jax
import stable_baselines3 as sb3

import rlnotes as rl
from benchmarks.racing import race, timed
from rlnotes import deep

STEPS, WARM_UP, ROUNDS = 2_000, 100, 3
HIDDEN, BATCH, RATE = (64, 64), 64, 1e-3

# Both take one gradient step for each step of the environment.
OURS: dict[str, Any] = {
    "hidden": HIDDEN,
    "batch_size": BATCH,
    "learning_rate": RATE,
    "anneal": False,
    "warm_up": WARM_UP,
}
THEIRS: dict[str, Any] = {
    "policy_kwargs": {"net_arch": list(HIDDEN)},
    "batch_size": BATCH,
    "learning_rate": RATE,
    "learning_starts": WARM_UP,
    "train_freq": 1,
    "gradient_steps": 1,
    "buffer_size": STEPS,
    "device": "cpu",
    "seed": 0,
}


def our_dqn() -> tuple[deep.DeepRun, Any]:
    """A run, and the weights that it trained."""
    agent = deep.DQN(**OURS, interval=1, updates=1, target_period=100, epsilon=0.1, exploration=0.2)
    run = deep.train(agent, deep.CartPole(), steps=STEPS, rng=0, progress=False)
    return run, run.agent_states[0].learner.weights


def their_dqn() -> list[Any]:
    """The networks that the same run trains."""
    exploring = {"exploration_final_eps": 0.1, "exploration_fraction": 0.2}
    model = sb3.DQN("MlpPolicy", "CartPole-v1", **THEIRS, target_update_interval=100, **exploring)
    return [model.learn(STEPS).q_net]


def our_sac() -> tuple[deep.DeepRun, Any]:
    """A run, and the weights that it trained."""
    agent = deep.SAC(**OURS, tau=0.005)
    run = deep.train(agent, deep.Pendulum(), steps=STEPS, rng=0, progress=False)
    learner = run.agent_states[0].learner
    return run, (learner.actor.weights, learner.critics.weights)


def their_sac() -> list[Any]:
    """The networks that the same run trains."""
    model = sb3.SAC("MlpPolicy", "Pendulum-v1", **THEIRS, tau=0.005).learn(STEPS)
    return [model.actor, model.critic]


def steps_per_second(train: Any) -> float:
    """The speed of one whole run."""
    return STEPS / timed(train)[0]


def compare(ours: Any, theirs: Any) -> dict[str, float]:
    """Both speeds, after checking that the two train networks of the same size."""
    first, weights = ours()
    our_size = sum(array.size for array in jax.tree.leaves(weights))
    their_size = sum(array.numel() for network in theirs() for array in network.parameters())
    if our_size != their_size:
        raise AssertionError(f"the networks differ: {our_size:,} weights against {their_size:,}")
    rivals = {"rlnotes, steps/s": ours, "stable-baselines3": theirs}
    speeds = race({k: functools.partial(steps_per_second, v) for k, v in rivals.items()}, ROUNDS)
    fast, slow = speeds.values()
    return speeds | {"ratio": fast / slow, "our compiling, s": float(first.compile_seconds[0])}


def main() -> None:
    """Print the speeds, and the compile time that ours leaves out."""
    rows = {"DQN": compare(our_dqn, their_dqn), "SAC": compare(our_sac, their_sac)}
    print(f"Deep agents: {STEPS:,} steps, layers {HIDDEN}, a batch of {BATCH} at every step")
    print(
        rl.Table({key: {k: row[key] for k, row in rows.items()} for key in rows["DQN"]}, digits=1)
    )
    print("The aim is a ratio of 15.")


if __name__ == "__main__":
    main()
