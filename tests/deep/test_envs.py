from functools import partial

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import rlnotes as rl
from rlnotes import deep
from rlnotes.deep.scan_driver import Position, move

KEY = jax.random.key(0)
DRAWS = 20_000
compiled_move = jax.jit(move, static_argnums=0)


def follow(ours, name, policy):
    """Play an episode in Gymnasium, checking our step from each of its states."""
    theirs = gymnasium.make(name)
    observation, _ = theirs.reset(seed=0)
    elapsed = jnp.int32(0)
    while True:
        position = Position(jnp.asarray(theirs.unwrapped.state, jnp.float32), elapsed)
        action = policy(observation)
        (_, elapsed), step = compiled_move(ours, position, action, KEY)
        np.testing.assert_allclose(step.observation, observation, atol=2e-5)
        observation, reward, terminated, truncated, _ = theirs.step(action)
        np.testing.assert_allclose(step.next_observation, observation, atol=2e-5)
        assert float(step.reward) == pytest.approx(reward, abs=1e-4)
        assert (step.terminated, step.truncated) == (terminated, truncated)
        if terminated or truncated:
            return int(elapsed), terminated, observation


def test_cart_pole_matches_gymnasium_until_the_pole_falls():
    _, terminated, last = follow(deep.CartPole(), "CartPole-v1", lambda x: 1)
    assert terminated and abs(last[2]) > 0.2


def test_cart_pole_matches_gymnasium_until_the_track_ends():
    def lean(x):
        return int(x[2] + 0.3 * x[3] > 0.05)

    _, terminated, last = follow(deep.CartPole(), "CartPole-v1", lean)
    assert terminated and abs(last[0]) > 2.4


def test_cart_pole_matches_gymnasium_until_the_time_limit():
    def balance(x):
        return int(x @ [0.1, 0.3, 3, 1] > 0)

    assert follow(deep.CartPole(), "CartPole-v1", balance)[:2] == (500, False)


@pytest.mark.parametrize("torque", [lambda x: 3 * np.sign(x[2:]), lambda x: x[:1]])
def test_pendulum_matches_gymnasium_with_clipped_torque_and_speed(torque):
    assert follow(deep.Pendulum(), "Pendulum-v1", torque)[:2] == (200, False)


@pytest.mark.parametrize(
    ("env", "reach"), [(deep.CartPole(), [0.05] * 4), (deep.Pendulum(), [np.pi, 1])]
)
def test_first_states_fill_gymnasiums_box(env, reach):
    states = np.array(jax.jit(jax.vmap(env.reset))(jax.random.split(KEY, DRAWS)))
    np.testing.assert_allclose([-states.min(0), states.max(0)], [reach, reach], rtol=2e-3)


def steps_from(env, state, action):
    draw = jax.jit(jax.vmap(partial(env.step, state, action)))
    return map(np.array, draw(jax.random.split(KEY, DRAWS)))


def test_one_hot_draws_from_the_model():
    rows = [
        ("a", "go", "a", 0.2, 1.0),
        ("a", "go", "b", 0.5, 2.0),
        ("a", "go", "end", 0.3, 3.0),
        ("b", "go", "a", 1.0, 4.0),
    ]
    mdp = rl.MDP.from_transitions(rows, gamma=0.5, terminal=["end"], start={"b": 1})
    env = deep.OneHot(mdp)
    states, rewards, terminated = steps_from(env, 0, 0)
    assert rl.agrees(np.eye(3)[states], [0.2, 0.5, 0.3])
    assert (rewards == states + 1).all() and (terminated == (states == 2)).all()
    states, rewards, _ = steps_from(env, 1, 0)
    assert (states == 0).all() and (rewards == 4).all()
    assert env.observe(env.reset(KEY)).tolist() == [0, 1, 0] == env.observations[1].tolist()


def test_one_hot_refuses_an_unavailable_action():
    rows = [("a", "go", "b", 1, 0), ("a", "stay", "a", 1, 0), ("b", "go", "a", 1, 0)]
    with pytest.raises(ValueError, match="'stay' is not available in state 'b'"):
        deep.OneHot(rl.MDP.from_transitions(rows, gamma=0.5))


def test_linear_quadratic_clips_the_action_and_keeps_the_noise():
    problem = rl.envs.LinearQuadratic(growth=1.5, effort=2, noise=0.5)
    env = deep.BoundedLinearQuadratic(problem, bound=1, max_steps=1)
    start = Position(jnp.array([2.0]), jnp.int32(0))
    draw = jax.jit(jax.vmap(partial(move, env, start, jnp.array([-5.0]))))
    _, steps = draw(jax.random.split(KEY, DRAWS))
    after = np.array(steps.next_observation[:, 0])
    assert rl.agrees(after, 2.0) and rl.agrees((after - 2) ** 2, 0.25)
    assert (steps.reward[0], steps.action[0, 0]) == (-6, -5)
    assert steps.truncated[0] and not steps.terminated[0]


@pytest.mark.parametrize(
    "env",
    [deep.CartPole(), deep.Pendulum(), deep.BoundedLinearQuadratic(), deep.OneHot(rl.envs.loop())],
    ids=lambda env: type(env).__name__,
)
def test_each_environment_works_in_64_bits(env):
    with jax.enable_x64(True):
        agent = deep.PPO(hidden=(), interval=8, epochs=1)
        run = deep.train(agent, env, steps=8, rng=0)
        assert np.isfinite(deep.evaluate(run, env, episodes=1, discounted=True)).all()
        if env.spaces.discrete:
            fitted = deep.nfq(env, deep.random_transitions(env, 8), sweeps=1, epochs=1)
            assert fitted.w[0][0].dtype == np.float64
