import gymnasium
import numpy as np
import pytest

import rlnotes as rl

CAR = rl.envs.MountainCar()


def pump(state):
    return 2 if state[1] >= 0 else 0


@pytest.mark.parametrize(
    "env", [CAR, rl.envs.GymnasiumEnv(gymnasium.make("MountainCar-v0"), gamma=1)]
)
def test_real_valued_states_are_recorded_as_they_came(env):
    episodes = rl.sample_episodes(env, pump, episodes=3, rng=0)
    assert episodes == rl.sample_episodes(env, pump, episodes=3, rng=0)
    assert len({episode.states[0] for episode in episodes}) == 3
    for episode in episodes:
        assert not episode.truncated and episode.states[-1][0] >= 0.5
        for s, action, s_next in zip(
            episode.states, episode.actions, episode.states[1:], strict=False
        ):
            assert action == env.actions[pump(s)]
            assert s_next == pytest.approx(CAR.step(s, pump(s), None)[0], abs=1e-6)


@pytest.mark.parametrize("policy", [1, [0, 1, 0], lambda s: [0, 1, 0], lambda s: "coast"])
def test_one_choice_may_hold_in_every_state(policy):
    episodes = rl.sample_episodes(CAR, policy, steps=7, max_steps=5, rng=0)
    assert [episode.actions for episode in episodes] == [("coast",) * 5, ("coast",) * 2]
    assert all(episode.truncated for episode in episodes)


def test_a_learner_sees_the_same_steps():
    (episode,) = rl.sample_episodes(CAR, pump, episodes=1, rng=3)
    run = rl.semi_gradient_td(
        CAR, pump, features=rl.TileCoding(CAR.low, CAR.high), episodes=1, rng=3
    )
    assert run.lengths.tolist() == [len(episode)]


def test_a_real_action_is_recorded_as_a_number():
    plant = rl.envs.LinearQuadratic(noise=0)
    (episode,) = rl.sample_episodes(plant, lambda s: np.array([-s / 2]), steps=3, rng=0)
    s = episode.states[0] * 0.5 ** np.arange(4)
    assert np.allclose(episode.states, s) and np.allclose(episode.actions, -s[:3] / 2)
    assert np.allclose(episode.rewards, -1.25 * s[:3] ** 2)


@pytest.mark.parametrize(
    ("env", "policy", "complaint"),
    [
        (CAR, None, "give a policy"),
        (CAR, lambda s: 3, "index from 0 to 2"),
        (rl.envs.LinearQuadratic(), None, "policy must be a function"),
        (rl.envs.LinearQuadratic(), lambda s: np.nan, "must be a finite number"),
    ],
)
def test_a_bad_policy_is_named(env, policy, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.sample_episodes(env, policy, steps=3)
