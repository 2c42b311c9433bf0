"""Lists among the attributes of a class that is marked ``@rl.compiled``."""

import numpy as np
import pytest

import rlnotes as rl
from tests.core.own.test_environments import marked
from tests.test_bad_input import numbers


class Small:
    n_states, n_actions, gamma = 4, 2, 0.9

    def reset(self, rng):
        return 0


class Tally:
    def __init__(self, counts):
        self.counts = counts


class Shared(Small):
    """One list has three names, and ``reset`` gives another a second name."""

    def __init__(self):
        self.first = self.second = [0, 0]
        self.tally, self.kept = Tally(self.first), [1]
        self.replaced = self.unseen = [0]

    def reset(self, rng):
        self.replaced[0] += 1
        self.replaced, self.also_kept = [0], self.kept
        return 0

    def step(self, s, a, rng):
        self.first[a] += 1
        self.also_kept[0] += a
        return self.second[0] % 4, self.tally.counts[1] + self.kept[0], False, s == 3


class Queue(Small):
    def __init__(self):
        self.t, self.waits, self.served, self.costs = 0, [], [], [0]

    def reset(self, rng):
        self.line, self.odd = [], [k for k in range(self.t % 5) if k % 2]
        return len(self.line)

    def step(self, s, a, rng):
        self.t += 1
        if self.line and a:
            arrival, size = self.line.pop(0)
            self.waits.append(size * (self.t - arrival))
        if len(self.line) < 3:
            self.line.append((self.t, rng.random()))
        self.served.append(a == 1)
        self.costs.append(s / 2)
        return len(self.line), -sum(self.waits[-2:]), False, self.t % 20 == 0


def after_the_same_runs(kind):
    plain, fast = kind(), marked(kind)()
    for _ in range(2):
        runs = [rl.q_learning(env, steps=100, epsilon=0.5, rng=0) for env in (plain, fast)]
        assert numbers(runs[0]) == numbers(runs[1])
    return plain, fast


def test_a_list_with_several_names_stays_one_list():
    plain, fast = after_the_same_runs(Shared)
    assert fast.first is fast.second is fast.tally.counts and fast.kept is fast.also_kept
    assert (fast.first, fast.kept, fast.unseen) == (plain.first, plain.kept, plain.unseen)
    assert fast.replaced is not fast.unseen


def test_a_list_takes_its_type_from_what_is_appended():
    plain, fast = after_the_same_runs(Queue)
    assert vars(fast) == vars(plain) and type(fast.served[0]) is bool


def test_a_list_of_other_things_is_refused():
    class Diary(Queue):
        def step(self, s, a, rng):
            self.waits.append("long")
            return 0, 0, False, False

    with pytest.raises(ValueError, match=r"self.waits can hold only numbers.*\nAt line"):
        rl.q_learning(marked(Diary)(), steps=1)


GOAL, WALLS, CELLS, MIXED = [1, 3], [[1, 3], [0, 2]], [(1, 3), (0, 2)], [1, "far"]
PLACES, PRIZES = {"goal": [1, 3]}, {(1, 3): 2.0}


def same(x):
    return x


def rewarded_by(reward):
    class Rewarded(Small):
        def __init__(self):
            self.walls, self.goal = [[1, 3]], GOAL

        def step(self, s, a, rng):
            return a, reward(self, a, rng), False, False

    return Rewarded


@pytest.mark.parametrize(
    "reward",
    [
        lambda env, a, rng: (a, 3) == GOAL,
        lambda env, a, rng: (a, 3) != same(WALLS[a]),
        lambda env, a, rng: (a, 3) in WALLS,
        lambda env, a, rng: (a, 3) in env.walls,
        lambda env, a, rng: GOAL not in CELLS,
        lambda env, a, rng: (a,) == GOAL[:1],
        lambda env, a, rng: (a, "far") == MIXED,
        lambda env, a, rng: (a, 3) == PLACES["goal"],
        lambda env, a, rng: ((1, 3) if a else GOAL) == GOAL,
        lambda env, a, rng: PRIZES[GOAL],
        lambda env, a, rng: PRIZES.get(GOAL, 0.0),
        lambda env, a, rng: WALLS.index((1, 3)),
        lambda env, a, rng: list(WALLS).count((1, 3)),
    ],
)
def test_a_list_from_outside_is_not_taken_for_a_tuple(reward):
    with pytest.raises(ValueError, match=r"a list.*in round brackets.\nAt line"):
        rl.q_learning(marked(rewarded_by(reward))(), steps=1)


def test_a_list_from_outside_has_its_ordinary_uses():
    def reward(env, a, rng):
        x, y = WALLS[a]
        total = x + y + GOAL[a] + WALLS[a][1 - a] + GOAL[1:][0] + MIXED[0] + PLACES["goal"][a]
        for wall in WALLS:
            total += wall[a] + (wall == GOAL) + (wall in env.walls)
        total += int(a in GOAL) + ((a, 3) in CELLS) + (PLACES["goal"] == WALLS[a])
        total += int(same(GOAL) == WALLS[a]) + (same((a, 3)) == CELLS[0]) + WALLS.index(GOAL)
        return total + list(GOAL)[a] + np.array(WALLS)[a, 1] + rng.choice(GOAL)

    plain, fast = after_the_same_runs(rewarded_by(reward))
    assert fast.walls == plain.walls


def test_an_attribute_may_be_given_lists_from_outside_in_every_run():
    class Patrol(Small):
        def reset(self, rng):
            self.place = self.last = GOAL
            return 0

        def step(self, s, a, rng):
            self.place, self.last = WALLS[a], (s, self.last[0])
            return a, (self.place == GOAL) + self.last[1], False, s == 1

    after_the_same_runs(Patrol)
