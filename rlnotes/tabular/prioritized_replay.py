"""Prioritized replay: Q-learning from a memory that favours the steps with large TD errors."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks
from rlnotes.core.compilation import compiled
from rlnotes.core.missing import with_gaps
from rlnotes.core.types import Floats, Ints, Rng, Seed
from rlnotes.problems.environment import Environment, GuardedEnvironment, as_problem
from rlnotes.problems.episodes import Episode, episode_list
from rlnotes.running.evidence import unknown_future, with_known_outcomes
from rlnotes.running.monitor import monitor
from rlnotes.running.playback import StoredSteps, playback, stored_steps
from rlnotes.running.stacking import SHARED
from rlnotes.tabular.initial import initial_values, passed_over
from rlnotes.tabular.setup import DEFAULT_ALPHA
from rlnotes.tabular.sum_tree import SumTree, sum_tree
from rlnotes.tabular.support import counted, supported_pairs


@dataclass(frozen=True, eq=False)
class ReplayRun:
    """What :func:`prioritized_replay` has learned.

    Attributes:
        q: The final estimate, shape (S, A), with ``-inf`` for an unavailable action.
        history: The estimate at each time in ``record_at``.
        record_at: Those times, counted in replayed steps.
    """

    q: Floats
    history: Floats = field(repr=False)
    record_at: Ints = field(metadata=SHARED, repr=False)


@compiled
def prioritized_replay_loop(
    memory: StoredSteps,
    tree: SumTree,
    q: Floats,
    steps: int,
    gamma: float,
    alpha: float,
    omega: float,
    beta: float,
    floor: float,
    rng: Rng,
) -> None:
    for _ in range(steps):
        i = tree.draw_index(rng)
        s, a, r, s_next, terminated = memory.stored(i)
        target = r if terminated else r + gamma * max(q[s_next])
        delta = target - q[s, a]
        rho = (tree.size * tree.chance_of(i)) ** -beta
        q[s, a] += min(1.0, alpha * rho) * delta  # a large weight must not overshoot the target
        tree.reweigh(i, (abs(delta) + floor) ** omega)


def prioritized_replay(
    env: Environment,
    experience: Iterable[Episode],
    *,
    steps: int,
    alpha: float = DEFAULT_ALPHA,
    omega: float = 0.6,
    beta: float = 1.0,
    floor: float = 1e-3,
    initial: Any = None,
    record_at: ArrayLike | None = None,
    rng: Seed = None,
) -> ReplayRun:
    """Run Q-learning on a fixed memory, drawing its steps by priority. All priorities start at 1.

    Args:
        env: The problem. Only its labels, available actions and discount are read.
        experience: The episodes whose steps make up the memory.
        steps: How many steps to replay.
        alpha: The step size, a number in (0, 1].
        omega: The power of the TD error in a priority, from 0 (uniform replay) to 1.
        beta: The power of the importance weight, from 0 (no correction) to 1 (a full one).
        floor: Added to the size of every TD error, so that no step is dropped for good.
        initial: The first estimate, as in :ref:`learner-options`. With none, a pair that the
            memory says nothing of is left out of the maxima, and masked in the result.
        record_at: After how many replayed steps to copy the estimate into ``.history``.
        rng: A seed or a Generator.
    """
    problem = as_problem(env)
    episodes = [episode for episode in episode_list(experience) if len(episode)]
    memory = stored_steps(playback(problem, episodes, needs_actions=True))
    q = initial_values(problem, initial, problem.shape)
    known = np.full(problem.shape, initial is not None)
    if initial is None:
        known[problem.terminal] = True
        kept = with_known_outcomes(counted(memory), problem.shape, problem.gamma)
        if not kept.any():
            way_out = "give initial= a guess at its value"
            raise unknown_future(counted(memory), problem.states, way_out)
        memory = StoredSteps._make(column[kept] for column in memory)
        if isinstance(problem, GuardedEnvironment):  # which shows its ends only by ending there
            known[np.setdiff1d(memory.next_state[memory.terminated], memory.state)] = True
        known[memory.state, memory.action] = True
    unknown = passed_over(problem, known)
    q[unknown] = -np.inf
    steps = checks.count("steps", steps)
    records = monitor(
        None, problem.gamma, q, episodes=None, steps=steps, max_steps=None, record_at=record_at
    )
    times, history = records.record_at[:-1], records.history.reshape(-1, *q.shape)
    settings = (
        problem.gamma,
        checks.positive("alpha", checks.fraction("alpha", alpha)),
        checks.fraction("omega", omega),
        checks.fraction("beta", beta),
        checks.positive("floor", floor),
        checks.generator(rng),
    )
    tree = sum_tree(len(memory.state))
    for k, stretch in enumerate(np.diff([0, *times, steps]).tolist()):
        prioritized_replay_loop(memory, tree, q, stretch, *settings)
        history[k : k + 1] = q
    q[unknown], history[:, unknown] = 0, 0
    if not np.isfinite(q[problem.available]).all() or not np.isfinite(tree.sums).all():
        raise ValueError("the estimates overflowed: check the rewards' scale")
    if initial is None:
        sound = supported_pairs(counted(memory), problem.shape, problem.gamma, q)
        known[memory.state, memory.action] = sound[memory.state, memory.action]
    return ReplayRun(with_gaps(q, problem.available & ~known), history, times)
