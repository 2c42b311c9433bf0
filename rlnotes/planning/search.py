"""What the searches share: simulations that all start in one state, and the result."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rlnotes.core import checks
from rlnotes.core.compilation import compilable
from rlnotes.core.labels import Labels
from rlnotes.core.missing import mean_over_runs, with_gaps
from rlnotes.core.tables import ShownAsTable, Table
from rlnotes.core.types import Floats, Ints, Label, Rng, Step
from rlnotes.problems.environment import Problem
from rlnotes.problems.greedy import greedy_action
from rlnotes.running.monitor import episode_records
from rlnotes.running.stacking import SHARED
from rlnotes.running.time_limit import DEFAULT_MAX_STEPS, horizon
from rlnotes.tabular.setup import Setup

_NEGLIGIBLE_DISCOUNT = 1e-4


@dataclass(frozen=True, repr=False, eq=False)
class Search(ShownAsTable):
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

    def table(self) -> Table:
        """The estimates and the visits, action by action."""
        columns: dict[str, Any] = {"q": self.q, "visits": self.visits}
        note = f"steps: {np.sum(self.steps):,}; simulations truncated: {np.sum(self.truncated):,}"
        if self.q.ndim > 1:
            columns = {heading: mean_over_runs(values) for heading, values in columns.items()}
            note = f"mean of {len(self.q):,} runs; {note}"
        table = Table(columns, rows=self.actions, corner="action")
        table.notes.append(note)
        return table


@compilable
class StartingFrom(NamedTuple):
    """A sample model whose episodes all begin in ``root``, and which has no time limit."""

    inner: Any
    root: int

    def reset(self, rng: Rng) -> int:
        """Go back to the root."""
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


def budget(gamma: float, simulations: int, max_steps: int | None) -> dict[str, Any]:
    """A search's length as a learner's options. By default it looks as far as the discount does."""
    if max_steps is None and (far := horizon(gamma, _NEGLIGIBLE_DISCOUNT)) <= DEFAULT_MAX_STEPS:
        max_steps = far
    return {"episodes": checks.count("simulations", simulations), "max_steps": max_steps}


def tried_only(q: Floats, visits: Ints) -> Floats:
    """``q`` with a gap for each available action that has no visit."""
    return with_gaps(q, (visits == 0) & (q != -np.inf))


def findings(setup: Setup, q: Floats, visits: Ints) -> dict[str, Any]:
    """The fields of a :class:`Search`, from the root's estimates and visits."""
    if not np.isfinite(q[visits > 0]).all():
        raise ValueError("the estimates overflowed: check the rewards' scale")
    records = episode_records(setup.env)
    return {
        "action": greedy_action(np.where(visits > 0, q, -np.inf), setup.rng),
        "q": tried_only(q.copy(), visits),
        "visits": visits.copy(),
        "steps": int(records["lengths"].sum()),
        "truncated": int(records["truncated"].sum()),
        "actions": setup.problem.actions,
    }
