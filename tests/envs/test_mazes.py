import numpy as np
import pytest

import rlnotes as rl
from rlnotes.core.compilation import kind_of
from rlnotes.problems.guards import as_problem
from tests.models import endless_reward


def route_length(maze):
    return len(rl.sample_episodes(maze, rl.solve(maze).policy, episodes=1, rng=0)[0])


def pays(reward):
    return rl.MDP.from_transitions([("s", "go", "s", 1, reward)], gamma=0.9)


def test_the_dyna_maze_is_the_books():
    maze = rl.envs.dyna_maze()
    walls = {(i, j) for i in range(6) for j in range(9)} - set(maze.states)
    assert walls == {(0, 7), (1, 2), (1, 7), (2, 2), (2, 7), (3, 2), (4, 5)}
    assert (maze.n_states, route_length(maze)) == (47, 14)
    assert maze.start[maze.states.index((2, 0))] == 1 and maze.terminal[maze.states.index((0, 8))]
    assert maze.start @ rl.solve(maze).v == pytest.approx(0.5133420832795051, abs=1e-12)


@pytest.mark.parametrize(
    ("maze", "lengths"), [(rl.envs.blocking_maze(), [10, 16]), (rl.envs.shortcut_maze(), [16, 10])]
)
def test_the_routes_before_and_after_the_change(maze, lengths):
    assert [route_length(maze.before), route_length(maze.after)] == lengths
    assert kind_of(as_problem(maze).simulator) is not None, "it runs compiled"


@pytest.mark.parametrize(
    ("maze", "at", "walls"),
    [
        (rl.envs.blocking_maze(), 1000, ["########.", ".########"]),
        (rl.envs.shortcut_maze(), 3000, [".########", ".#######."]),
    ],
)
def test_the_changing_mazes_are_the_books(maze, at, walls):
    assert maze.at == at
    for world, wall in zip((maze.before, maze.after), walls, strict=True):
        assert world.layout == ("........G", 9 * ".", 9 * ".", wall, 9 * ".", "...S.....")


def test_an_agent_caught_in_a_closing_gap_can_leave():
    after = rl.envs.blocking_maze().after
    assert after.layout[3] == ".########"
    assert rl.solve(after).v[after.states.index((3, 8))] == pytest.approx(0.95**2)


def test_the_change_comes_on_time_in_every_run_and_by_hand():
    changing, rng = rl.ChangingMDP(pays(0), pays(1), at=3), np.random.default_rng(0)
    for _ in range(2):
        assert rl.sample_episodes(changing, steps=5)[0].rewards == (0, 0, 0, 1, 1)
    assert [changing.step(changing.reset(rng), 0, rng)[1] for _ in range(5)] == [0, 0, 0, 1, 1]


def test_a_subclass_with_its_own_step_is_obeyed():
    class Generous(rl.MDP):
        def step(self, s, a, rng):
            return 0, 7.0, False, False

    after = Generous.from_transitions(pays(1).transitions(), gamma=0.9)
    assert rl.sample_episodes(rl.ChangingMDP(pays(0), after, at=1), steps=2)[0].rewards == (0, 7)


@pytest.mark.parametrize(
    ("after", "at", "complaint"),
    [
        (rl.envs.orchard(), 1, "same states"),
        (endless_reward(0.5), 1, "same gamma"),
        (endless_reward(), -1, "at must be"),
        ("maze", 1, "as an MDP"),
    ],
)
def test_bad_changes(after, at, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.ChangingMDP(endless_reward(), after, at=at)


def test_the_prize_tree_misleads_random_play():
    tree = rl.envs.prize_tree()
    assert rl.solve(tree).q[0] == pytest.approx([0.9, 0.6])
    at_random = rl.evaluate_policy(tree, rl.uniform_policy(tree))
    assert rl.action_values(tree, at_random)[0] == pytest.approx([0.3, 0.5])
    with pytest.raises(ValueError, match="2, 4, 8"):
        rl.envs.prize_tree([0.1, 0.2, 0.3])
