"""A model that grows with experience: what has followed each pair, and how often."""

from typing import NamedTuple

import numpy as np

from rlnotes.core import checks, limits
from rlnotes.core.compilation import compilable
from rlnotes.core.sampling import uniform_index
from rlnotes.core.types import Bools, Floats, Ints, Rng
from rlnotes.problems.greedy import random_at_least
from rlnotes.problems.mdp import MDP
from rlnotes.running.schedules import STEPS
from rlnotes.running.setup import Setup

NONE = -1
OUTCOMES, STATES = 0, 1  # positions in ``sizes``


@compilable
class TableModel(NamedTuple):
    """Outcomes in order of discovery, linked by the pair they follow and the state they enter.

    An outcome is a next state and whether the episode ended. It keeps the mean of its rewards,
    which is all that values depend on, so noisy rewards take no extra room.
    """

    last_only: bool
    sizes: Ints
    visits: Ints
    states_acted_in: Ints
    first_from: Ints
    first_into: Ints
    next_from: Ints
    next_into: Ints
    state: Ints
    action: Ints
    next_state: Ints
    counts: Ints
    reward: Floats
    terminated: Bools

    def remember(self, s: int, a: int, r: float, s_next: int, terminated: bool) -> None:
        """Count one real step."""
        if self.last_only:
            self.forget_pair(s, a)
        i = self.first_from[s, a]
        while i != NONE and (self.next_state[i] != s_next or self.terminated[i] != terminated):
            i = self.next_from[i]
        if i == NONE:
            i = self.add_outcome(s, a, s_next, terminated)
        self.visits[s, a] += 1
        self.counts[i] += 1
        self.reward[i] += (r - self.reward[i]) / self.counts[i]

    def imagine(self, s: int, a: int, rng: Rng) -> tuple[int, float, bool]:
        """Draw (next state, reward, terminated). An untried pair stays put and pays 0."""
        if self.visits[s, a] == 0:
            return s, 0.0, False
        i, skip = self.first_from[s, a], uniform_index(self.visits[s, a], rng)
        while skip >= self.counts[i]:
            i, skip = self.next_from[i], skip - self.counts[i]
        return self.next_state[i], self.reward[i], self.terminated[i]

    def expected_target(self, q: Floats, s: int, a: int, gamma: float) -> float:
        """The model's mean of r + γ max q(s′, ·), for a pair that has been tried."""
        total, i = 0.0, self.first_from[s, a]
        while i != NONE:
            onward = 0.0 if self.terminated[i] else gamma * max(q[self.next_state[i]])
            total += self.counts[i] / self.visits[s, a] * (self.reward[i] + onward)
            i = self.next_from[i]
        return total

    def visited_state(self, rng: Rng) -> int:
        """Any of the states in which an action has been taken."""
        return self.states_acted_in[uniform_index(self.sizes[STATES], rng)]

    def tried_action(self, s: int, rng: Rng) -> int:
        """Any of the actions that have been taken in ``s``."""
        return random_at_least(self.visits[s], 1, rng)

    def forget_pair(self, s: int, a: int) -> None:
        """Set the counts of a pair's outcomes to 0."""
        self.visits[s, a], i = 0, self.first_from[s, a]
        while i != NONE:
            self.counts[i], self.reward[i] = 0, 0.0
            i = self.next_from[i]

    def add_outcome(self, s: int, a: int, s_next: int, terminated: bool) -> int:
        """Make room for an outcome that is new, and return its position."""
        i = self.sizes[OUTCOMES]
        if i == len(self.counts):
            raise ValueError("the model is full: there are too many different outcomes to count")
        if max(self.first_from[s]) == NONE:
            self.states_acted_in[self.sizes[STATES]] = s
            self.sizes[STATES] += 1
        self.sizes[OUTCOMES] += 1
        self.state[i], self.action[i] = s, a
        self.next_state[i], self.terminated[i] = s_next, terminated
        self.next_from[i], self.first_from[s, a] = self.first_from[s, a], i
        self.next_into[i], self.first_into[s_next] = self.first_into[s_next], i
        return i


def table_model(setup: Setup, kind: str = "counts") -> TableModel:
    """An empty model, of a ``kind`` that ``dyna_q`` offers, with room for all that a run sees."""
    last_only = checks.one_of("model", kind, ["counts", "last"]) == "last"
    env, problem = setup.env, setup.problem
    if isinstance(problem, MDP) and setup.playback is None:
        room = len(problem.outcomes.state)
    else:
        longest = env.limit.most if env.limit.quiet else env.limit.least
        steps = env.budget if env.unit == STEPS else env.budget * longest
        room = min(steps, 2 * problem.n_states * setup.tried.size, limits.BUILT_OUTCOMES)
    tallies = (np.zeros(shape, np.int64) for shape in (2, problem.shape, problem.n_states))
    heads = np.full(problem.shape, NONE), np.full(problem.n_states, NONE)
    outcomes = *np.zeros((6, room), np.int64), np.zeros(room), np.zeros(room, dtype=bool)
    return TableModel._make([last_only, *tallies, *heads, *outcomes])
