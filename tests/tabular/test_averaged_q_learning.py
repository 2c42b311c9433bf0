"""Averaged Q-learning is the running mean of Q-learning, and has the optimal covariance."""

import numpy as np
import pytest
from hypothesis import given, settings

import rlnotes as rl
from tests.models import ReadersCopy, endless_reward, mdps, seeds


def test_three_updates_by_hand():
    # At γ = 0.9 and α = ½ the table goes 0.5, 0.975, 1.42625. A time limit is not an end.
    run = rl.averaged_q_learning(
        endless_reward(), steps=3, max_steps=1, alpha=0.5, record_at=[0, 1, 2, 3]
    )
    assert run.history.ravel() == pytest.approx([0, 0.5, 1.475 / 2, 2.90125 / 3])


def test_termination_is_the_end_and_the_first_guess_is_not_in_the_mean():
    once = rl.MDP.from_transitions([("s", "go", "s", 1, 1, True)], gamma=0.9)
    assert rl.averaged_q_learning(once, episodes=5, initial=7, rng=0).v == pytest.approx([1])


def test_each_entry_is_the_mean_of_q_learning_after_its_own_updates():
    ring = rl.envs.ring(gamma=0.8)
    (path,) = rl.sample_episodes(ring, rl.uniform_policy(ring), steps=400, rng=0)
    tables = rl.q_learning(
        ring, experience=[path], steps=400, alpha=rl.decay(power=0.6), record_at=range(1, 401)
    ).history
    states = np.array(path.states[:-1])
    actions = np.array([ring.actions.index(a) for a in path.actions])
    averaged = rl.averaged_q_learning(ring, experience=[path]).q
    for s, a in np.ndindex(ring.shape):
        after_updates = tables[(states == s) & (actions == a), s, a]
        assert averaged[s, a] == pytest.approx(after_updates.mean())


@settings(max_examples=10)
@given(mdp=mdps(), seed=seeds)
def test_compiled_and_plain_python_give_the_same_run(mdp, seed):
    fast, plain = (
        rl.averaged_q_learning(env, episodes=8, max_steps=6, rng=seed)
        for env in (mdp, ReadersCopy(mdp))
    )
    np.testing.assert_allclose(fast.q, plain.q, atol=1e-12)


def test_unavailable_actions_stay_unavailable():
    orchard = rl.envs.orchard()
    run = rl.averaged_q_learning(orchard, steps=500, max_steps=20, epsilon=1, rng=0)
    assert (np.isfinite(run.q) == orchard.available).all()


def test_every_direction_has_the_optimal_variance_where_the_last_table_has_not():
    rows = [(s, a, a, 0.5, 2 * a - s + luck) for s in (0, 1) for a in (0, 1) for luck in (-1, 1)]
    mdp, steps = rl.MDP.from_transitions(rows, gamma=0.5), 20_000
    variances, directions = np.linalg.eigh(rl.linearise(mdp).optimal_covariance)

    def ratios(learner):
        options = {"steps": steps, "epsilon": 1, "alpha": rl.decay(power=0.6)}
        errors = rl.repeat(learner, mdp, runs=300, rng=0, **options).q - rl.solve(mdp).q
        return steps * (errors.reshape(-1, 4) @ directions) ** 2 / variances

    assert rl.agrees(ratios(rl.averaged_q_learning), 1)
    assert ratios(rl.q_learning).mean(axis=0).min() > 3
