import numpy as np
import pytest
from hypothesis import given

import rlnotes as rl
from tests.models import mdps, seeds

WALK = rl.envs.random_walk()


def test_one_episode_of_td_by_hand():
    episode = rl.Episode([3, 4, 5, 6], [1, 2, 3])
    run = rl.td0(WALK.replace(gamma=0.9), experience=[episode], alpha=1, initial={3: 4, 4: 3, 5: 1})
    assert run.v[3:6] - [4, 3, 1] == pytest.approx([-0.3, -0.1, 2])


@pytest.mark.parametrize("learner", [rl.td0, rl.mc_prediction])
def test_the_mean_estimate_settles_on_the_exact_values(learner):
    orchard = rl.envs.orchard(gamma=0.5)
    policy = rl.uniform_policy(orchard)
    options = {"episodes": 1500, "max_steps": 20, "alpha": rl.decay(power=0.8)}
    runs = rl.repeat(learner, orchard, policy, runs=30, rng=0, **options)
    assert rl.agrees(runs.v, rl.evaluate_policy(orchard, policy))
    assert rl.standard_error(runs.v).max() < 0.01


@pytest.mark.parametrize("visits", ["first", "every"])
@given(mdp=mdps(gammas=[0.9, 1]), seed=seeds)
def test_running_averages_are_the_batch_estimates(visits, mdp, seed):
    episodes = rl.sample_episodes(mdp, rl.uniform_policy(mdp), episodes=5, rng=seed)
    run = rl.mc_prediction(mdp, experience=episodes, visits=visits)
    for state, value in rl.mc_estimates(episodes, gamma=mdp.gamma, visits=visits).items():
        assert run.v[mdp.states.index(state)] == pytest.approx(value)


def test_playing_back_a_seeds_episodes_repeats_its_run():
    episodes = rl.sample_episodes(WALK, episodes=20, rng=3)
    assert np.array_equal(rl.td0(WALK, experience=episodes).v, rl.td0(WALK, episodes=20, rng=3).v)
