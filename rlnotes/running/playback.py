"""Recorded episodes played back as if they were an environment, so learners can share them."""

from typing import Any, NamedTuple

import numpy as np

from rlnotes.core.compilation import compilable
from rlnotes.core.types import Bools, Floats, Ints, Rng, Step
from rlnotes.problems.environment import Problem
from rlnotes.problems.episodes import Episode

_UNRECORDED = -1


@compilable
class Playback(NamedTuple):
    """Episodes laid end to end, with an entry for each state, and a cursor on the current one."""

    states: Ints
    actions: Ints
    rewards: Floats
    terminated: Bools
    truncated: Bools
    cursor: Ints

    def reset(self, rng: Rng) -> int:
        """Move to the first state of the next episode."""
        i = self.cursor[0]
        while i >= 0 and not (self.terminated[i] or self.truncated[i]):
            i += 1
        self.cursor[0] = i + 1
        return self.states[i + 1]

    def step(self, s: int, a: int, rng: Rng) -> Step:
        """Whatever happened next."""
        self.cursor[0] += 1
        i = self.cursor[0]
        return self.states[i], self.rewards[i], self.terminated[i], self.truncated[i]


@compilable
class RecordedActor(NamedTuple):
    """Takes the recorded action, and asks ``policy`` where the record has none."""

    playback: Playback
    policy: Any

    def act(self, s: int, rng: Rng) -> int:
        """The action at the cursor."""
        own = self.policy.act(s, rng)  # always asked, so that its schedule counts the visit
        recorded = self.playback.actions[self.playback.cursor[0]]
        return own if recorded == _UNRECORDED else recorded


@compilable
class StoredSteps(NamedTuple):
    """Parallel arrays, with an entry for each remembered step."""

    state: Ints
    action: Ints
    reward: Floats
    next_state: Ints
    terminated: Bools

    def stored(self, i: int) -> tuple[int, int, float, int, bool]:
        """Step ``i``."""
        return self.state[i], self.action[i], self.reward[i], self.next_state[i], self.terminated[i]


def playback(problem: Problem, episodes: list[Episode], *, needs_actions: bool) -> Playback:
    """``episodes``, none of them empty, checked against ``problem`` and turned into indices."""
    entries = []
    for number, episode in enumerate(episodes, start=1):
        if episode.actions is None and needs_actions and problem.n_actions > 1:
            raise ValueError(f"episode {number} has no actions, and this learner needs them")
        for t, state in enumerate(episode.states):
            s, a, last = problem.states.index(state), _UNRECORDED, t == len(episode)
            ends = last and not episode.truncated
            if problem.terminal[s] and not ends:
                raise ValueError(f"episode {number} does not end at the terminal state {state!r}")
            if episode.actions is not None and not last:
                a = problem.actions.index(episode.actions[t])
                if not problem.available[s, a]:
                    raise ValueError(
                        f"episode {number}: action {episode.actions[t]!r} "
                        f"is not available in state {state!r}"
                    )
            entries.append((s, a, episode.rewards[t - 1] if t else 0.0, ends, last and not ends))
    return Playback._make([*map(np.array, zip(*entries, strict=True)), np.array([-1])])


def stored_steps(tape: Playback) -> StoredSteps:
    """The steps of a recording. An action that was not recorded counts as the first."""
    now = np.flatnonzero(~(tape.terminated | tape.truncated))
    return StoredSteps(
        tape.states[now],
        np.maximum(tape.actions[now], 0),
        tape.rewards[now + 1],
        tape.states[now + 1],
        tape.terminated[now + 1],
    )
