"""Prioritized replay: Q-learning from a memory that favours the steps with large TD errors."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from rlnotes.core import checks, limits, stopping
from rlnotes.core.compilation import compilable, compiled
from rlnotes.core.missing import with_gaps
from rlnotes.core.types import Bools, Floats, Rng
from rlnotes.problems.environment import Environment
from rlnotes.problems.episodes import Episode
from rlnotes.problems.guards import GuardedEnvironment, Problem, as_problem
from rlnotes.problems.outcomes import Outcomes
from rlnotes.running.monitor import blank_history
from rlnotes.running.options import DEFAULT_ALPHA, RECORDING, REQUIRED, takes
from rlnotes.running.playback import logged_steps, playback
from rlnotes.running.runs import ControlRun
from rlnotes.tabular import evidence
from rlnotes.tabular.value_table import initial_values


class ReplayRun(ControlRun):
    """A :class:`ControlRun` with no episodes, whose ``record_at`` counts replayed steps."""


@compilable
class StoredSteps(NamedTuple):
    columns: tuple[Any, ...]  # those of Outcomes

    def stored(self, i: int) -> tuple[int, int, float, int, bool]:
        state, action, next_state, _, reward, terminated = self.columns
        return state[i], action[i], reward[i], next_state[i], terminated[i]


@compilable
class SumTree(NamedTuple):
    """Node k holds the sum of nodes 2k and 2k + 1. The root is node 1, and the leaves come last."""

    size: int
    sums: Floats

    def draw_index(self, rng: Rng) -> int:
        """An index, with a chance in proportion to its priority."""
        stopping.heed()
        node, u = 1, rng.random() * self.sums[1]
        while node < self.size:
            node *= 2
            if u >= self.sums[node]:
                u, node = u - self.sums[node], node + 1
        return node - self.size

    def chance_of(self, i: int) -> float:
        """The probability that the next draw is ``i``."""
        return self.sums[self.size + i] / self.sums[1]

    def reweigh(self, i: int, priority: float) -> None:
        """Change one priority. The sums above it are added afresh, so rounding cannot build up."""
        node = self.size + i
        self.sums[node] = priority
        while node > 1:
            node //= 2
            self.sums[node] = self.sums[2 * node] + self.sums[2 * node + 1]


def sum_tree(size: int) -> SumTree:
    """A tree of ``size`` priorities, all 1."""
    sums = np.ones(2 * size)
    for node in range(size - 1, 0, -1):
        sums[node] = sums[2 * node] + sums[2 * node + 1]
    return SumTree(size, sums)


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


@takes(RECORDING, steps=REQUIRED, alpha=DEFAULT_ALPHA)
def prioritized_replay(
    env: Environment,
    experience: Iterable[Episode],
    *,
    omega: float = 0.6,
    beta: float = 1.0,
    floor: float = 1e-3,
    **options: Any,
) -> ReplayRun:
    """Run Q-learning on a fixed memory, drawing its steps by priority. All priorities start at 1.

    Args:
        env: The problem. Only its labels, available actions and discount are read.
        experience: The episodes whose steps make up the memory.
        omega: The power of the TD error in a priority, from 0 (uniform replay) to 1.
        beta: The power of the importance weight, from 0 (no correction) to 1 (a full one).
        floor: Added to the size of every TD error, so that no step is dropped for good.
        initial: With none, a pair that the memory says nothing of is left out of the maxima, and
            masked in the result.
        **options: See :ref:`learner-options`. Steps are replayed ones, and ``alpha`` is a number.
    """
    problem, guessed = as_problem(env), options["initial"] is not None
    log = logged_steps(playback(problem, experience, needs_actions=True))
    q, _ = initial_values(problem, options["initial"], pairs=True)
    log, known = (log, problem.available.copy()) if guessed else _kept_to_data(problem, log)
    unknown = evidence.passed_over(problem, known)
    q[unknown] = -np.inf
    steps = checks.count("steps", options["steps"], most=limits.STEPS)
    times, history = blank_history(options["record_at"], steps, "steps", q.size)
    history, tree = history.reshape(-1, *q.shape), sum_tree(len(log.state))
    alpha = checks.positive("alpha", checks.fraction("alpha", options["alpha"]))
    omega, beta = checks.fraction("omega", omega), checks.fraction("beta", beta)
    settings = alpha, omega, beta, checks.positive("floor", floor), checks.generator(options["rng"])
    for k, stretch in enumerate(np.diff([0, *times, steps]).tolist()):
        prioritized_replay_loop(StoredSteps(tuple(log)), tree, q, stretch, problem.gamma, *settings)
        history[k : k + 1] = q
    q[unknown], history[:, unknown] = 0, 0
    if not np.isfinite(q[problem.available]).all() or not np.isfinite(tree.sums).all():
        raise ValueError("the estimates overflowed: check the rewards' scale")
    if not guessed:
        sound = evidence.supported_pairs(log, problem.shape, problem.gamma, q)
        known[log.state, log.action] = sound[log.state, log.action]
    q = with_gaps(q, problem.available & ~known)
    records: Any = {"history": history, "record_at": times}
    return ReplayRun(q, problem.actions, known, unit="steps", states=problem.states, **records)


def _kept_to_data(problem: Problem, log: Outcomes) -> tuple[Outcomes, Bools]:
    """The steps that can be learned from, and the pairs that will then have values."""
    kept = evidence.with_known_outcomes(log, problem.shape, problem.gamma)
    if not kept.any():
        raise evidence.unknown_future(log, problem.states, "give initial= a guess at its value")
    log, known = log.select(kept), np.repeat(problem.terminal[:, None], problem.n_actions, axis=1)
    if isinstance(problem, GuardedEnvironment):  # which shows its ends only by ending there
        known[np.setdiff1d(log.next_state[log.terminated], log.state)] = True
    known[log.state, log.action] = True
    return log, known & problem.available
