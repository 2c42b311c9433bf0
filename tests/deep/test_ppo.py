import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import integrate, stats

import rlnotes as rl
from rlnotes import deep
from rlnotes.deep.ppo import BETA_RANGE, Categorical, Gaussian

KEY = jax.random.key(0)
TWO_ARMS = deep.Task(deep.Spaces(1, n_actions=2), gamma=0.5, steps=100)


def steps_of(rewards, terminated=None, truncated=None, actions=None):
    n = len(rewards)
    flags = [np.zeros(n, bool) if x is None else np.array(x, bool) for x in (terminated, truncated)]
    seen, taken = np.ones((n, 1), np.float32), np.array(actions or [0] * n)
    return deep.Transitions(seen, taken, np.array(rewards, np.float32), seen, *flags)


def test_gae_bootstraps_through_a_time_limit_but_does_not_sum_across_it():
    steps = steps_of([1, 1, 8], terminated=[0, 0, 1], truncated=[0, 1, 0])
    assert deep.gae(steps, np.zeros(3), np.array([0, 6, 99]), 0.5, 0.5).tolist() == [2, 4, 8]


def test_termination_cuts_the_sum_and_outranks_truncation():
    for truncated in ([0, 0], [1, 0]):
        steps = steps_of([1, 8], terminated=[1, 0], truncated=truncated)
        assert deep.gae(steps, np.zeros(2), np.array([6, 4]), 0.5, 1).tolist() == [1, 10]


def test_gae_runs_from_the_td_error_to_the_monte_carlo_error():
    steps, v = steps_of([1, 2, 3], terminated=[0, 0, 1]), np.array([4, 3, 1, 0])
    assert deep.gae(steps, v[:-1], v[1:], 0.9, 0) == pytest.approx([-0.3, -0.1, 2], abs=1e-6)
    errors = rl.discounted_returns([1, 2, 3], 0.9) - v[:-1]
    assert deep.gae(steps, v[:-1], v[1:], 0.9, 1) == pytest.approx(errors, abs=1e-6)


@pytest.mark.parametrize(
    ("ratio", "advantage", "value", "slope"),
    [(1.5, 2, 2.4, 0), (0.5, 2, 1, 2), (1.5, -2, -3, -2), (0.5, -2, -1.6, 0), (1.0, 2, 2, 2)],
)
def test_clipping_removes_only_the_reward_for_going_far(ratio, advantage, value, slope):
    found = jax.value_and_grad(deep.clipped_surrogate)(ratio, advantage, 0.2)
    assert found == pytest.approx((value, slope))
    assert deep.clipped_surrogate(ratio, advantage, None) == ratio * advantage


def test_beta_follows_the_divergence_and_stays_in_range():
    assert deep.adapted_beta(4, np.array([0.006, 0.007, 0.014, 0.016]), 0.01).tolist() == [
        2,
        4,
        4,
        8,
    ]
    ends = deep.adapted_beta(np.array(BETA_RANGE), np.array([0, 1]), 0.01)
    assert tuple(ends.tolist()) == BETA_RANGE


def test_the_categorical_against_scipy():
    p, q = [0.2, 0.3, 0.5], [0.6, 0.3, 0.1]
    first, second = Categorical(np.log(p)), Categorical(np.log(q))
    assert first.kl(second) == pytest.approx(stats.entropy(p, q), rel=1e-5)
    assert first.entropy() == pytest.approx(stats.entropy(p), rel=1e-5)
    assert (first.log_prob(1), first.mode()) == pytest.approx((np.log(0.3), 2))
    draws = Categorical(np.log([p] * 4000)).sample(KEY)
    assert rl.agrees(np.asarray(draws) == 0, 0.2)


def test_the_gaussian_against_scipy():
    p, q = stats.norm(1, 0.5), stats.norm(-1, 2)
    first, second = (Gaussian(np.full(2, x.mean()), np.log([x.std()] * 2)) for x in (p, q))
    kl, _ = integrate.quad(lambda a: p.pdf(a) * (p.logpdf(a) - q.logpdf(a)), -5, 7)
    assert first.kl(second) == pytest.approx(2 * kl, rel=1e-5)
    assert first.entropy() == pytest.approx(2 * p.entropy(), rel=1e-5)
    assert first.log_prob(np.array([0, 3])) == pytest.approx(p.logpdf([0, 3]).sum(), rel=1e-5)
    draws = Gaussian(np.ones(4000), np.log(0.5)).sample(KEY)
    assert rl.agrees((np.asarray(draws) - 1) ** 2, 0.25)


def test_the_loss_by_hand():
    agent = deep.PPO(hidden=(), kl_target=0.01, entropy_bonus=0.1)
    state = jax.tree.map(jnp.zeros_like, agent.init(KEY, TWO_ARMS))._replace(beta=3.0)
    batch = agent.prepare(state, steps_of([4, 0], terminated=[1, 1], actions=[0, 1]))
    assert (batch.advantage.tolist(), batch.target.tolist()) == ([1, -1], [4, 0])
    moved = state.networks._replace(actor=[(jnp.zeros((1, 2)), jnp.log(jnp.array([0.7, 0.3])))])
    objective = (1.2 - 0.8) / 2 + 0.1 * stats.entropy([7, 3]) - 3 * stats.entropy([5, 5], [7, 3])
    assert agent.loss(moved, state, batch) == pytest.approx(4 - objective, rel=1e-5)


def test_real_actions_start_in_the_middle_of_their_range():
    spaces = deep.Spaces(1, low=(10.0, -np.inf), high=(30.0, np.inf))
    agent = deep.PPO(hidden=())
    policy = agent.policy(agent.init(KEY, deep.Task(spaces, 0.9, 100)), jnp.ones(1))
    assert np.asarray(policy.mean) == pytest.approx([20, 0], abs=0.11)
    assert np.exp(policy.log_std) == pytest.approx([5, 1])


def test_ppo_learns_to_work_and_its_critic_sees_past_the_time_limit():
    # Working is worth 10. Taking the time limit for the end would give about 3.
    agent = deep.PPO(hidden=(), learning_rate=0.1, interval=64, kl_target=0.01)
    run = deep.train(agent, deep.OneHot(rl.envs.loop(0.9), max_steps=5), steps=6400, rng=0)
    assert run.greedy([1]) == 1
    assert agent.v(run.agent_states[0], jnp.ones(1)) == pytest.approx(10, abs=0.3)
    assert run.agent_states[0].beta < 1


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ({"clip": 0}, "clip must be positive"),
        ({"kl_target": float("nan")}, "kl_target must be a finite number"),
        ({"lam": 1.5}, "lam must be between 0 and 1"),
        ({"interval": 1, "minibatches": 1}, "interval must be a whole number of at least 2"),
        ({"interval": 10}, "does not split into 4 equal minibatches"),
        ({"epochs": 0}, "epochs must be"),
        ({"entropy_bonus": -1}, "entropy_bonus must not be negative"),
    ],
)
def test_bad_settings_are_named(given, complaint):
    with pytest.raises(ValueError, match=complaint):
        deep.PPO(**given)
