"""Recorded episodes played back as if they were an environment, so learners can share them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from rlnotes.core import checks
from rlnotes.core.compilation import compilable
from rlnotes.core.types import Bools, Floats, Ints, Rng, Step
from rlnotes.problems.episodes import Episode, episode_list
from rlnotes.problems.guards import Problem, RealValued
from rlnotes.problems.outcomes import Outcomes
from rlnotes.problems.policies import PolicyLike, policy_table
from rlnotes.running.options import Options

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
        self.cursor[0] += 1
        i = self.cursor[0]
        return self.states[i], self.rewards[i], self.terminated[i], self.truncated[i]


@compilable
class RecordedActor(NamedTuple):
    """Takes the recorded action, and asks ``policy`` where the record has none."""

    playback: Playback
    policy: Any

    def act(self, s: int, rng: Rng) -> int:
        own = self.policy.act(s, rng)  # always asked, so that its schedule counts the visit
        recorded = self.playback.actions[self.playback.cursor[0]]
        return own if recorded == _UNRECORDED else recorded


def playback(problem: Problem, episodes: Iterable[Episode], needs_actions: bool) -> Playback:
    """``episodes`` checked against ``problem`` and turned into indices."""
    entries = []
    for number, episode in enumerate(filter(len, episode_list(episodes)), start=1):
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
                    fault = f"action {episode.actions[t]!r} is not available in state {state!r}"
                    raise ValueError(f"episode {number}: {fault}")
            entries.append((s, a, episode.rewards[t - 1] if t else 0.0, ends, last and not ends))
    return Playback._make([*map(np.array, zip(*entries, strict=True)), np.array([-1])])


def read_experience(problem: Any, options: Options, needs_actions: bool) -> Playback | None:
    """The option ``experience``, if it is given. It sets the length in ``options`` too."""
    if options.experience is None:
        return None
    if isinstance(problem, RealValued):
        raise ValueError("experience= needs a problem whose states are numbered")
    if options.max_steps is not None:
        raise ValueError("experience= already fixes where episodes end, so leave max_steps out")
    tape = playback(problem, options.experience, needs_actions)
    lengths = np.diff(np.flatnonzero(tape.terminated | tape.truncated), prepend=-1) - 1
    for name, held in [("episodes", len(lengths)), ("steps", lengths.sum())]:
        if (asked := getattr(options, name)) is not None and checks.count(name, asked) > held:
            raise ValueError(f"{name} is {asked}, but the experience holds only {held}")
    if options.episodes is None and options.steps is None:
        options.episodes = len(lengths)
    options.max_steps = int(lengths.max())
    return tape


def logged_steps(tape: Playback) -> Outcomes:
    """The steps, with counts of 1 for probabilities. An unrecorded action counts as the first."""
    now = np.flatnonzero(~(tape.terminated | tape.truncated))
    s, a, then = tape.states[now], np.maximum(tape.actions[now], 0), now + 1
    once = np.ones(len(now))
    return Outcomes(s, a, tape.states[then], once, tape.rewards[then], tape.terminated[then])


def require_logged_by(problem: Problem, tape: Playback, behaviour: PolicyLike) -> None:
    """Refuse a recording with an action that ``behaviour`` could not have taken."""
    if behaviour is None:
        raise ValueError("experience= needs behaviour=, the policy that chose its actions")
    last = tape.terminated | tape.truncated
    impossible = policy_table(problem, behaviour)[tape.states, tape.actions] == 0
    for i in np.flatnonzero(impossible & ~last)[:1]:
        raise ValueError(
            f"episode {last[:i].sum() + 1} takes {problem.actions[tape.actions[i]]!r} in state "
            f"{problem.states[tape.states[i]]!r}, which the behaviour never does"
        )
