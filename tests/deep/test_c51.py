import jax
import jax.numpy as jnp
import numpy as np
import pytest

import rlnotes as rl
from rlnotes import deep
from rlnotes.deep.c51 import categorical_loss, categorical_targets, project

ATOMS = jnp.array([0.0, 1.0, 2.0])
# A network that ignores its input. Action 1 has the larger mean, and action 0 the tallest atom.
FIXED = [(jnp.zeros((1, 6)), jnp.log(jnp.array([0.8, 0.1, 0.1, 0.2, 0.3, 0.5])))]
STEPS = deep.Transitions(
    observation=jnp.zeros((3, 1)),
    action=jnp.array([0, 1, 1]),
    reward=jnp.ones(3),
    next_observation=jnp.zeros((3, 1)),
    terminated=jnp.array([False, False, True]),
    truncated=jnp.array([False, True, True]),
)


def test_the_target_follows_the_best_mean_keeps_its_mass_and_survives_a_time_limit():
    targets = jax.jit(categorical_targets)(FIXED, STEPS, 0.5, ATOMS)
    np.testing.assert_allclose(targets, [[0, 0.35, 0.65], [0, 0.35, 0.65], [0, 1, 0]], atol=1e-6)


def test_the_loss_is_the_cross_entropy_of_the_action_taken():
    loss = jax.jit(categorical_loss)(FIXED, STEPS, jnp.eye(3), ATOMS)
    assert float(loss) == pytest.approx(-np.log([0.8, 0.3, 0.5]).mean(), abs=1e-6)


def test_the_projection_agrees_with_the_exact_one():
    rng, atoms = np.random.default_rng(0), np.linspace(-3, 7, 51)
    values, mass = np.append(rng.uniform(-5, 9, 49), atoms), rng.dirichlet(np.ones(100))
    projected = jax.jit(project)(values, mass, atoms)
    np.testing.assert_allclose(projected, rl.categorical_projection(values, mass, atoms), atol=1e-6)


def test_training_bootstraps_through_a_time_limit():
    env = deep.OneHot(rl.envs.loop(gamma=0.9), max_steps=5)
    agent = deep.C51(hidden=(), learning_rate=0.1, n_atoms=21, warm_up=0, batch_size=16)
    run = deep.train(agent, env, steps=6000, rng=0)
    np.testing.assert_allclose(agent.q(run.agent_states[0], env.observations), [[9, 10]], atol=0.3)


@pytest.mark.parametrize(
    "bad",
    [
        {"n_atoms": 1},
        {"n_atoms": 10**6},
        {"v_min": 1, "v_max": 1},
        {"v_max": np.inf},
        {"epsilon": 2},
    ],
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        deep.C51(**bad)


def test_real_actions_are_refused():
    with pytest.raises(ValueError, match="C51 needs a finite set"):
        deep.train(deep.C51(), deep.Pendulum(), steps=16)
