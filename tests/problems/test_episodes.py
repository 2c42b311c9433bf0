import numpy as np
import pytest

import rlnotes as rl
from tests.models import ReadersCopy, endless_reward


def test_returns():
    assert rl.Episode("ABCD", [1, 2, 3]).returns(0.9) == pytest.approx([5.23, 4.7, 3])


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (("ABC", [1, 2, 3]), "3 states and 3 rewards"),
        (("AB", [np.nan]), "finite"),
        (("AB", [1], "xy"), "2 actions and 1 rewards"),
    ],
)
def test_bad_episodes(arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.Episode(*arguments)


def test_sampled_episodes_follow_the_model():
    robot = rl.envs.cleaning_robot(rho=0.3)
    policy = rl.uniform_policy(robot)
    episodes = rl.sample_episodes(robot, policy, episodes=2000, rng=0)
    possible = {(s, a, s_next, r) for s, a, s_next, _, r, _ in robot.transitions()}
    for e in episodes:
        assert set(zip(e.states, e.actions, e.states[1:], e.rewards, strict=False)) <= possible
    assert {(e.states[0], e.states[-1], e.truncated) for e in episodes} == {("high", "none", False)}
    assert rl.agrees([e.returns(0.9)[0] for e in episodes], rl.evaluate_policy(robot, policy)[0])
    assert rl.sample_episodes(ReadersCopy(robot), policy, episodes=5, rng=0) == episodes[:5]


def test_limits_truncate():
    episodes = rl.sample_episodes(endless_reward(), steps=7, max_steps=3, rng=0)
    assert [(len(e), e.truncated) for e in episodes] == [(3, True), (3, True), (1, True)]


def test_ending_on_the_last_allowed_step_is_termination():
    (episode,) = rl.sample_episodes(rl.envs.merging_paths(), episodes=1, max_steps=3, rng=0)
    assert not episode.truncated


def test_a_record_too_large_to_hold_is_refused():
    with pytest.raises(ValueError, match="limit of 5,000,000"):
        rl.sample_episodes(endless_reward(), episodes=100_000, rng=0)
