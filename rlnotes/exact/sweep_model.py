"""What the textbook sweeps see of an MDP, and the record that they leave."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from rlnotes.core import checks
from rlnotes.core.tables import ShownAsTable, Table
from rlnotes.core.types import Floats, Ints, Label
from rlnotes.exact.bellman import OVERFLOW, backup
from rlnotes.exact.error_bounds import small_size
from rlnotes.exact.evaluation import chain_lengths
from rlnotes.exact.termination import steps_to_end
from rlnotes.problems.greedy import TIE_TOLERANCE
from rlnotes.problems.mdp import MDP, require_mdp
from rlnotes.running.stacking import SHARED

_MOST_RECORDED_VALUES = 20_000_000


@dataclass(frozen=True, repr=False, eq=False)
class SweepRun(ShownAsTable):
    """Every step of a run of sweeps. Policies are (S, A) tables of probabilities.

    Attributes:
        v: The last estimate, shape (S,).
        error: Its largest distance from the exact answer, which the sweeps themselves never see.
        policy: The last policy.
        sweeps: The number of sweeps that updated the estimate.
        history: The estimate after 0, 1, ..., ``sweeps`` sweeps.
        work: The terms p·(r + γV) computed by then, one for each outcome looked at.
        total_work: The same for the whole run, with policy iteration's last improvement step.
        policies: The policies in the order in which they were adopted.
        adopted_at: The number of sweeps that came before each.
        mdp: The problem.
    """

    v: Floats
    error: float
    policy: Floats
    sweeps: int
    history: Floats
    work: Ints
    total_work: int
    policies: Floats
    adopted_at: Ints
    mdp: MDP = field(metadata=SHARED)

    def table(self) -> Table:
        """The last estimate, state by state."""
        name, v = ("V", self.v) if self.v.ndim == 1 else ("mean V", self.v.mean(axis=0))
        return Table({name: v}, rows=self.mdp.states, corner="state")


class SweepModel:
    """An MDP that counts its look-aheads, keeps the iterates and stops a run that goes wrong.

    Attributes:
        order: The indices of the states that are not terminal, in the order of a sweep.
        actions: The indices of the available actions, for each state.
    """

    def __init__(self, mdp: MDP, order: Iterable[Label] | None, max_sweeps: int) -> None:
        self.mdp = require_mdp(mdp)
        self.order = _read_order(mdp, order)
        self.actions = [np.flatnonzero(row).tolist() for row in mdp.available]
        self._max_sweeps = checks.count("max_sweeps", max_sweeps)
        o = mdp.outcomes
        pairs = np.arange(mdp.n_states * mdp.n_actions + 1)
        self._first = np.searchsorted(o.state * mdp.n_actions + o.action, pairs).tolist()
        self._mean_reward = mdp.mean_rewards.ravel().tolist()
        self._weight = np.where(o.terminated, 0, mdp.gamma * o.probability)
        self._terms = 0
        self._history, self._work = [np.zeros(mdp.n_states)], [0]
        self._policies: list[Floats] = []
        self._adopted_at: list[int] = []

    def look_ahead(self, v: Floats, s: int, a: int) -> float:
        """The sum of p·(r + γV(s′)) over the outcomes of taking ``a`` in ``s``."""
        pair = s * self.mdp.n_actions + a
        first, last = self._first[pair], self._first[pair + 1]
        self._terms += last - first
        onward = self._weight[first:last].dot(v[self.mdp.outcomes.next_state[first:last]])
        value = self._mean_reward[pair] + float(onward)
        if not math.isfinite(value):
            raise ValueError(OVERFLOW)
        return value

    def horizon(self, pi: Floats) -> float:
        """1 / (1 − γ), or at γ = 1 the longest of the mean lengths of an episode under ``pi``."""
        if self.mdp.gamma < 1:
            return 1 / (1 - self.mdp.gamma)
        return float(chain_lengths(backup(self.mdp).chain(pi)).max())

    def rounding(self, v: Floats) -> Floats:
        """For each state, the gain that rounding alone could show."""
        model = backup(self.mdp)
        q = model.q(v)
        size = np.take_along_axis(model.gross_q(v, q), q.argmax(axis=1)[:, None], axis=1)
        return TIE_TOLERANCE / 100 * size[:, 0]

    def least_change(self, v: Floats) -> float:
        """The change below which more sweeps would only chase rounding."""
        return small_size(self.rounding(v))

    def record_sweep(self, v: Floats) -> None:
        """Keep a copy of the estimate, unless the run has gone on too long."""
        if len(self._history) > self._max_sweeps:
            raise ValueError(
                f"the values have not settled after {self._max_sweeps:,} sweeps; raise theta or "
                "max_sweeps, or use solve, which also says if there is no answer"
            )
        if len(self._history) * len(v) > _MOST_RECORDED_VALUES:
            raise ValueError("there are too many sweeps of too many states to record; use solve")
        self._history.append(v.copy())
        self._work.append(self._terms)

    def record_policy(self, pi: Floats) -> None:
        """Keep a copy of a policy, which must have a value."""
        if self.mdp.gamma == 1:
            for s in np.flatnonzero(np.isinf(steps_to_end(backup(self.mdp), pi > 0)))[:1]:
                given = len(self._history) == 1
                advice = "" if given else "; lower theta, or use solve to find the cause"
                raise ValueError(
                    f"the {'' if given else 'greedy '}policy is improper: from state "
                    f"{self.mdp.states[s]!r} it never terminates, so it has no value at "
                    f"gamma = 1{advice}"
                )
        self._policies.append(pi.copy())
        self._adopted_at.append(len(self._history) - 1)

    def result(self, truth: Floats) -> SweepRun:
        """All that has been recorded, and how far it ended from ``truth``."""
        return SweepRun(
            v=self._history[-1],
            error=float(np.abs(self._history[-1] - truth).max()),
            policy=self._policies[-1],
            sweeps=len(self._history) - 1,
            history=np.array(self._history),
            work=np.array(self._work),
            total_work=self._terms,
            policies=np.array(self._policies),
            adopted_at=np.array(self._adopted_at),
            mdp=self.mdp,
        )


def _read_order(mdp: MDP, order: Iterable[Label] | None) -> list[int]:
    if order is None:
        return np.flatnonzero(~mdp.terminal).tolist()
    if not isinstance(order, Iterable):
        raise ValueError(f"order must be a list of states, not {order!r}")
    indices = [mdp.states.index(label) for label in order]
    visits = np.bincount(indices, minlength=mdp.n_states)
    for s in np.flatnonzero((visits != 1) & ~mdp.terminal)[:1]:
        raise ValueError(
            f"order must list each state once, but has {mdp.states[s]!r} {visits[s]} times"
        )
    return [s for s in indices if not mdp.terminal[s]]
