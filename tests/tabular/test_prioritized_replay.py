import numpy as np
import pytest

import rlnotes as rl
from rlnotes.tabular.prioritized_replay import sum_tree

LOTTERY = rl.MDP.from_transitions(
    [("t", "buy", "e", 0.9, 0), ("t", "buy", "e", 0.1, 10)], gamma=1, terminal=["e"]
)
TICKETS = tuple(rl.Episode("te", [prize]) for prize in [0] * 9 + [10])


@pytest.mark.parametrize("size", [1, 2, 5, 8])
def test_a_sum_tree_draws_in_proportion_to_priority(size):
    tree, rng, priorities = sum_tree(size), np.random.default_rng(0), np.arange(1.0, size + 1)
    assert tree.chance_of(0) == 1 / size
    for i, priority in enumerate(priorities):
        tree.reweigh(i, priority)
    chances = priorities / priorities.sum()
    assert [tree.chance_of(i) for i in range(size)] == pytest.approx(chances)
    assert rl.agrees(np.eye(size)[[tree.draw_index(rng) for _ in range(5000)]], chances)


@pytest.mark.parametrize(("omega", "beta", "limit"), [(0, 0, 1), (1, 0, 2.5), (1, 1, 1)])
def test_priorities_bias_the_estimate_and_weights_correct_it(omega, beta, limit):
    options = {"steps": 200_000, "alpha": 1e-4, "omega": omega, "beta": beta}
    runs = rl.repeat(rl.prioritized_replay, LOTTERY, TICKETS, runs=20, rng=0, **options)
    assert rl.agrees(runs.q[:, 0, 0], limit)


def test_a_memory_of_every_step_of_a_certain_problem_gives_its_optimal_values():
    rope = rl.envs.tightrope(3)
    memory = rl.sample_episodes(rope, rl.uniform_policy(rope), episodes=200, rng=0)
    run = rl.prioritized_replay(rope, memory, steps=50_000, alpha=0.5, rng=0)
    assert run.q[:3] == pytest.approx(np.array([[4 / 9, 0], [2 / 3, 0], [1, 0]]))


@pytest.mark.parametrize(("truncated", "value"), [(True, 10), (False, 1 / 0.28)])
def test_only_termination_cancels_the_future(truncated, value):
    loop = rl.envs.leaky_loop(stay=1, gamma=0.9)
    memory = [rl.Episode(6 * [loop.states[0]], 5 * [1], truncated=truncated)]
    options = {"steps": 100_000, "alpha": 0.002, "omega": 0, "rng": 0}
    assert rl.prioritized_replay(loop, memory, **options).q[0, 0] == pytest.approx(value, abs=0.4)


def test_recording_does_not_change_the_run():
    plain = rl.prioritized_replay(LOTTERY, TICKETS, steps=50, initial=3, rng=0)
    watched = rl.prioritized_replay(LOTTERY, TICKETS, steps=80, initial=3, record_at=[0, 50], rng=0)
    assert watched.history[:, 0, 0].tolist() == [3, plain.q[0, 0]]
    assert watched.q[0, 0] != plain.q[0, 0]


@pytest.mark.parametrize(
    "bad",
    [{"steps": 0}, {"alpha": 0}, {"omega": 2}, {"beta": -1}, {"floor": 0}, {"record_at": [11]}],
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        rl.prioritized_replay(LOTTERY, TICKETS, **{"steps": 10} | bad)


def test_an_empty_memory_is_refused():
    with pytest.raises(ValueError, match="no steps"):
        rl.prioritized_replay(LOTTERY, [], steps=10)
