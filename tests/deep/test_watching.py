import re

import gymnasium
import numpy as np
import pytest

import rlnotes as rl
from rlnotes import deep


def ends_of_the_blue_line(drawing):
    route = re.search('d="M([^"]*)" fill="none" stroke="#0072B2"', drawing)[1]
    return np.array([point.split(",") for point in route.split()], float)


def test_pushing_right_tips_the_pole_to_the_left(watch):
    seen = watch(deep.CartPole(), lambda _: 1)
    foot, tip = ends_of_the_blue_line(seen.drawing(-1))
    assert seen.endings[0].startswith("Terminated") and set(seen.actions) == {"right"}
    assert foot[0] > 200 and 12 < np.degrees(np.arctan2(*foot - tip)) < 16


def test_the_pendulum_is_drawn_as_observed_and_keeps_its_limits(watch):
    observations = []
    seen = watch(deep.Pendulum(max_steps=5), lambda x: observations.append(x) or 9)
    assert seen.actions == ["2"] * 5 and seen.endings == ["Cut off after 5 steps"]
    for stop, (cos, sin, _) in enumerate(observations):
        pivot, tip = ends_of_the_blue_line(seen.drawing(stop))
        assert (pivot - tip) / 92 == pytest.approx([sin, cos], abs=0.01)


def test_one_hot_and_bounded_problems_show_their_vectors(watch):
    cliff = rl.envs.cliff_walking()
    best = rl.solve(cliff)
    assert watch(deep.OneHot(cliff), lambda x: int(x @ best.policy)).steps[-1] == 13
    assert watch(deep.BoundedLinearQuadratic(), lambda x: 0 * x - 9).actions == ["−3"] * 20


def test_an_agent_plays_behind_the_statistics_that_it_was_trained_on(watch, monkeypatch):
    def make(**options):
        return gymnasium.wrappers.NormalizeObservation(gymnasium.make("CartPole-v1", **options))

    agent, trained = deep.DQN(hidden=(4,), warm_up=32), make()
    run = deep.train_gymnasium(agent, trained, steps=64, gamma=0.9, rng=0)
    fresh, means = make(render_mode="rgb_array"), []
    monkeypatch.setattr(type(run), "greedy", lambda *_: means.append(fresh.obs_rms.mean) or 0)
    watch(fresh, run, max_steps=3)
    assert np.array_equal(means, [trained.obs_rms.mean] * 3) and not fresh.obs_rms.mean.any()

    monkeypatch.undo()
    with pytest.raises(ValueError, match="lacks that wrapper"):
        rl.watch("CartPole-v1", run)
    with pytest.raises(ValueError, match="trained for other actions"):
        rl.watch(deep.Pendulum(), run)


def test_a_run_acts_greedily_in_any_form_of_its_problem(watch):
    grid = rl.envs.gridworld("S..G")
    run = deep.train(deep.DQN(hidden=(4,), warm_up=32), deep.OneHot(grid), steps=64, rng=0)
    expected = watch(grid, [run.greedy(x) for x in np.eye(4)], max_steps=5).actions
    for problem in grid, deep.OneHot(grid):
        assert watch(problem, run, max_steps=5).actions == expected
