"""Problems and random numbers that follow a script, and the two episodes that most tests use."""

import itertools

import numpy as np
import pytest

import rlnotes as rl


def episode(text):
    """Read ``"A left 1 B right 2 C"``: state, action, reward, state, and so on.

    The episode terminates in its last state, unless "..." follows, for a time limit.
    """
    words = text.removesuffix("...").split()
    rewards = [float(word) for word in words[2::3]]
    return rl.Episode(words[::3], rewards, words[1::3], truncated=text.endswith("..."))


class Script:
    """A problem that plays these episodes, and objects if the learner does anything else."""

    def __init__(self, *texts, states="ABC", actions=("left", "right"), barred=(), gamma=0.9):
        self.states, self.actions, self.barred = list(states), list(actions), barred
        self.n_states, self.n_actions, self.gamma = len(states), len(actions), gamma
        self.episodes = [episode(text) for text in texts]
        self.to_come = iter(self.episodes)

    def available_actions(self, s):
        return [a for a, action in enumerate(self.actions) if action not in self.barred]

    def reset(self, rng):
        self.now, self.t = next(self.to_come), 0
        return self.states.index(self.now.states[0])

    def step(self, s, a, rng):
        now, t = self.now, self.t
        assert min(s, a) >= 0
        assert (self.states[s], self.actions[a]) == (now.states[t], now.actions[t]), f"step {t}"
        self.t += 1
        last = self.t == len(now)
        s_next = self.states.index(now.states[t + 1])
        return s_next, now.rewards[t], last and not now.truncated, last and now.truncated


class Dice(np.random.Generator):
    """Gives these numbers in turn, over and over, whatever distribution is asked for."""

    def __init__(self, *numbers):
        super().__init__(np.random.PCG64(0))
        self.numbers, self.betas = itertools.cycle(numbers), []

    def random(self):
        return next(self.numbers)

    standard_normal = random

    def beta(self, a, b):
        self.betas.append((a, b))
        return next(self.numbers)


def model(*rows, gamma=0.9, **options):
    return rl.MDP.from_transitions(rows, gamma=gamma, **options)


def towards(old, target, step):
    return old + step * (target - old)


def close(expected, within=1e-9):
    return pytest.approx(np.array(expected, dtype=float), rel=0, abs=within)


# The first episode terminates, so the guess at C must not count. The second is cut, so it must.
STORY = "A left 1 B right 2 A left 3 C", "B right 4 C ..."
ROUTE = {"A": "left", "B": "right", "C": "left"}
V = [10, 20, 30]
Q = [[10, 15], [25, 20], [30, 35]]  # on the route, these are V; off it, they are higher
HALVES = rl.decay(0.5)  # 1/2 at an entry's first update, then 1/4, 1/6, ...

# The story's importance ratios are 1.6 in A, 2.4 in B, and 0.2 for going left in C.
TARGET = [[0.8, 0.2], [0.4, 0.6], [0.1, 0.9]]
BEHAVIOUR = [[0.5, 0.5], [0.75, 0.25], [0.5, 0.5]]


def predict(learner, **options):
    """Run a learner of state values through the story, with γ = 0.9."""
    return learner(Script(*STORY), ROUTE, **{"initial": V, "alpha": HALVES} | options, episodes=2)


def control(learner, **options):
    """Run a learner of action values through the story."""
    options = {"initial": Q, "alpha": HALVES} | options
    return learner(Script(*STORY), behaviour=ROUTE, episodes=2, **options)


def off_policy(learner, *target, story=STORY, **options):
    """Give a learner the story as a log of BEHAVIOUR."""
    env, options = Script(*story), {"behaviour": BEHAVIOUR, "alpha": HALVES} | options
    return learner(env, *target, experience=env.episodes, **options)


def on_route(a, b):
    """Q, with new values for going left in A and right in B."""
    return close([[a, 15], [25, b], [30, 35]])
