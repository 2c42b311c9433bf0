import gymnasium
import numpy as np
import pytest

import rlnotes as rl


def play(env, actions):
    return [env.reset()[0], *(env.step(a)[:4] for a in actions)]


def test_the_cliff_answers_as_gymnasiums_does():
    cliff = rl.envs.cliff_walking()
    actions = [1, 0, *[1] * 11, 2]
    _, *ours = play(env := rl.LabEnv(cliff), actions)
    _, *theirs = play(gymnasium.make("CliffWalking-v1"), actions)
    assert [(cliff.states[s], *rest) for s, *rest in ours] == [
        (divmod(s, 12), *rest) for s, *rest in theirs
    ]
    assert (env.returns, env.lengths) == ([-113], [14])


def test_the_car_moves_as_gymnasiums_does():
    ours, theirs = rl.LabEnv(rl.envs.MountainCar(), max_steps=200), gymnasium.make("MountainCar-v0")
    theirs.reset()
    theirs.unwrapped.state = ours.reset()[0]
    for t in range(200):
        mine, other = ours.step(t // 70), theirs.step(t // 70)
        assert np.allclose(mine[0], other[0], atol=1e-6) and mine[1:4] == other[1:4]
    assert mine[3] and np.allclose(ours.observation_space.high, theirs.observation_space.high)


def test_a_step_needs_an_episode_and_a_real_action():
    env = rl.LabEnv(rl.envs.cliff_walking(), max_steps=1)
    with pytest.raises(ValueError, match="no episode has begun"):
        env.step(0)
    env.reset()
    for action in (4, -1, 1.0, "up", np.array([1]), None):
        with pytest.raises(ValueError, match="an action must be"):
            env.step(action)
    assert env.step(np.array(0))[3]
    with pytest.raises(ValueError, match="was truncated"):
        env.step(0)


def test_unavailable_actions_are_masked_and_refused():
    gambler = rl.envs.gambler()
    s, info = (env := rl.LabEnv(gambler, rng=0)).reset()
    assert (info["action_mask"] == gambler.available[s]).all() and not info["action_mask"].all()
    with pytest.raises(ValueError, match="not available"):
        env.step(info["action_mask"].argmin())


def test_a_seed_repeats_a_run_and_shares_no_luck_with_the_agent():
    coin = rl.envs.bernoulli_bandit([0.5])

    def tosses(env):
        return np.array([play(env, [0])[1][1] for _ in range(200)])

    assert (tosses(rl.LabEnv(coin, rng=3)) == tosses(rl.LabEnv(coin, rng=3))).all()
    env = rl.LabEnv(coin, rng=3)
    draws = [
        rng.random() for rng in (env.np_random, env.action_space.rng, np.random.default_rng(3))
    ]
    assert len(set(draws)) == 3


def test_each_copy_of_a_changing_maze_counts_its_own_steps():
    maze = rl.envs.blocking_maze(at=20)
    through_the_gap = [1] * 5 + [0] * 3
    first = rl.LabEnv(maze)
    rows = [maze.states[play(first, through_the_gap)[-1][0]][0] for _ in range(4)]
    assert rows[0] == maze.states[play(rl.LabEnv(maze), through_the_gap)[-1][0]][0] == 2
    assert rows[-1] == 4


def test_the_table_of_an_mdp_is_gymnasiums():
    theirs = gymnasium.make("CliffWalking-v1")
    cliff = rl.MDP.from_gymnasium(theirs, gamma=1)
    assert rl.LabEnv(cliff).unwrapped.P[36] == theirs.unwrapped.P[36]
    game = rl.envs.gambler(p=0.4)  # in which most stakes are unavailable
    assert rl.LabEnv(game).P == game.to_gymnasium().unwrapped.P


def test_a_simulator_has_no_table():
    with pytest.raises(AttributeError, match="only an MDP has a table"):
        _ = rl.LabEnv(rl.envs.MountainCar()).P


def test_its_table_is_not_mistaken_for_the_whole_problem():
    with pytest.raises(ValueError, match="its attribute problem"):
        rl.MDP.from_gymnasium(rl.LabEnv(rl.envs.gambler(p=0.4)), gamma=1)
