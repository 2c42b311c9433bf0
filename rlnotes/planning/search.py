"""Search by simulations that all start in the present state, and its simplest kind, TD search."""

from dataclasses import field
from typing import Any, NamedTuple

import numpy as np

from rlnotes.core import checks
from rlnotes.core.compilation import compilable, compiled
from rlnotes.core.labels import Labels
from rlnotes.core.missing import with_gaps
from rlnotes.core.types import Floats, Ints, Label, Rng, Step
from rlnotes.planning.sample_model import as_sample_model
from rlnotes.problems.environment import Environment
from rlnotes.problems.greedy import greedy_action
from rlnotes.problems.guards import Problem
from rlnotes.running.acting import Actor
from rlnotes.running.monitor import Monitor
from rlnotes.running.options import takes
from rlnotes.running.results import Result, Rows
from rlnotes.running.schedules import Rate, decay
from rlnotes.running.setup import Setup
from rlnotes.running.stacking import SHARED
from rlnotes.running.time_limit import DEFAULT_MAX_STEPS, horizon
from rlnotes.tabular.value_table import control

_NEGLIGIBLE_DISCOUNT = 1e-4
SEARCH = {"max_steps": None, "rng": None}


class Search(Result):
    """What a search found out about the state that it started from.

    Attributes:
        action: The index of the best-looking action among those tried. Ties are broken at random.
        q: Each action's estimate, shape (A,): ``-inf`` if it is unavailable, and masked if it
            was never tried.
        visits: How often each action was tried, shape (A,).
        steps: The simulated steps in all.
        truncated: How many simulations were cut off by ``max_steps``.
        actions: The action labels.
    """

    action: int
    q: Floats
    visits: Ints
    steps: int
    truncated: int
    actions: Labels = field(metadata=SHARED)
    _views = ("action",)

    def _by_action(self) -> Rows:
        return self.actions, {"q": self.q, "visits": self.visits}

    def _notes(self) -> list[str]:
        return [f"steps: {np.sum(self.steps):,}; simulations truncated: {np.sum(self.truncated):,}"]


@compilable
class StartingFrom(NamedTuple):
    """A sample model whose episodes all begin in ``root``, and which has no time limit."""

    inner: Any
    root: int

    def reset(self, rng: Rng) -> int:
        self.inner.reset(rng)  # a reader's class may set itself up there
        return self.root

    def step(self, s: int, a: int, rng: Rng) -> Step:
        """The model's step. It can go on from any state, so its truncation is no reason to stop."""
        s_next, r, terminated, _ = self.inner.step(s, a, rng)
        return s_next, r, terminated, False


def starting_from(problem: Problem, state: Label) -> StartingFrom:
    """``problem``'s simulator, rooted at the state with this label."""
    root = problem.states.index(state)
    if problem.terminal[root]:
        raise ValueError(f"state {state!r} is terminal, so there is nothing to choose")
    return StartingFrom(problem.simulator, root)


def search_length(gamma: float, simulations: int, max_steps: int | None) -> dict[str, Any]:
    """A search's length as a learner's options. By default it looks as far as the discount does."""
    if max_steps is None and (far := horizon(gamma, _NEGLIGIBLE_DISCOUNT)) <= DEFAULT_MAX_STEPS:
        max_steps = far
    return {"episodes": checks.count("simulations", simulations), "max_steps": max_steps}


def tried_only(q: Floats, visits: Ints) -> Floats:
    """``q`` with a gap for each available action that has no visit."""
    return with_gaps(q, (visits == 0) & (q != -np.inf))


def findings(setup: Setup, q: Floats, visits: Ints) -> Search:
    """What the root's estimates and visits say."""
    if not np.isfinite(q[visits > 0]).all():
        raise ValueError("the estimates overflowed: check the rewards' scale")
    action, records = greedy_action(np.where(visits > 0, q, -np.inf), setup.rng), setup.records()
    steps, cut = int(records["lengths"].sum()), int(records["truncated"].sum())
    shown = tried_only(q.copy(), visits)
    return Search(action, shown, visits.copy(), steps, cut, setup.problem.actions)


@compiled
def td_search_loop(
    model: Monitor, policy: Actor, q: Floats, alpha: Rate, visits: Ints, rng: Rng
) -> None:
    while model.has_budget():
        s, done = model.reset(rng), False  # always the state that we are searching from
        a = policy.act(s, rng)
        while not done:
            s_next, r, terminated, truncated = model.step(s, a, rng)
            a_next = a if terminated else policy.act(s_next, rng)
            target = r if terminated else r + model.gamma * q[s_next, a_next]
            q[s, a] += alpha.next(s, a) * (target - q[s, a])
            visits[s, a] += 1
            s, a, done = s_next, a_next, terminated or truncated


@takes(
    SEARCH,
    alpha=decay(power=0.7),
    epsilon=decay(0.5, power=0.75, rate=0.0015, by="episode"),
    initial=0.0,
)
def td_search(model: Environment, state: Label, *, simulations: int, **options: Any) -> Search:
    """Choose an action in ``state`` by running SARSA from it in a model, on a fresh table.

    The table has a row for each state, so paths that meet share what they learn. By default ε is
    the same in every state, and falls from 0.5 to 0.25 in 1,000 simulations and to 0.06 in 10,000.
    One that fades sooner locks on to the first route found, and a high one values random play.
    Even this one values an agent that explores, so beside a cliff it prefers the safe way round.

    A simulation that is cut counts the table's value of its last state. The first three
    arguments and ``max_steps`` are those of :func:`mcts`; for the rest see :ref:`learner-options`.
    """
    problem = as_sample_model(model)
    rooted, visits = starting_from(problem, state), np.zeros(problem.shape, dtype=np.int64)
    setup = control(
        problem, **options | search_length(problem.gamma, simulations, options["max_steps"])
    )
    setup.call(td_search_loop, model=setup.env._replace(inner=rooted), visits=visits)
    return findings(setup, setup.estimate.array[rooted.root], visits[rooted.root])
