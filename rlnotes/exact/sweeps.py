"""Dynamic programming as the textbook has it: one state at a time, in place.

These versions are for reading and for watching. To get an answer fast, use ``solve``.
"""

import math
from collections.abc import Iterable

import numpy as np

from rlnotes.core import checks, limits
from rlnotes.core.types import Floats, Label
from rlnotes.exact.bellman import OVERFLOW, backup
from rlnotes.exact.error_bounds import AIM, default_tolerance, small_size
from rlnotes.exact.evaluation import chain_lengths, evaluate_policy
from rlnotes.exact.improvement import chosen
from rlnotes.exact.solution import SweepRun
from rlnotes.exact.solve import solve
from rlnotes.exact.termination import ending_policy, require_proper, trapped
from rlnotes.problems.fitted_mdp import computed
from rlnotes.problems.greedy import TIE_TOLERANCE, greedy_mask, greedy_policy
from rlnotes.problems.mdp import MDP, require_mdp
from rlnotes.problems.policies import PolicyLike, policy_table, uniform_policy

_DEFAULT_ACCURACY = 1e-5
_STOPPED_SHORT = (
    "the sweeps stopped short of the answer, because small changes add up over very long "
    "episodes; lower theta, or use solve or evaluate_policy"
)

Order = Iterable[Label] | None


class SweepModel:
    """An MDP that counts its look-aheads, keeps the iterates and stops a run that goes wrong.

    Attributes:
        order: The indices of the states that are not terminal, in the order of a sweep.
        actions: The indices of the available actions, for each state.
    """

    def __init__(self, mdp: MDP, order: Order, max_sweeps: int) -> None:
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
        return TIE_TOLERANCE / 100 * chosen(model.gross_q(v, q), q.argmax(axis=1))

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
        recorded = len(self._history) * len(v)
        checks.at_most("sweeps times states to record", recorded, limits.SWEPT_VALUES, "use solve")
        self._history.append(v.copy())
        self._work.append(self._terms)

    def record_policy(self, pi: Floats) -> None:
        """Keep a copy of a policy, which must have a value."""
        if len(self._history) == 1:
            require_proper(self.mdp, pi)
        else:
            advice = "; lower theta, or use solve to find the cause"
            require_proper(self.mdp, pi, "the greedy policy", advice)
        self._policies.append(pi.copy())
        self._adopted_at.append(len(self._history) - 1)

    @np.errstate(over="ignore")  # in the value of an action that the policy never takes
    def result(self, truth: Floats) -> SweepRun:
        """All that has been recorded, and how far it ended from ``truth``."""
        return SweepRun(
            v=self._history[-1],
            q=np.ascontiguousarray(backup(self.mdp).q(self._history[-1])),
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


def _read_order(mdp: MDP, order: Order) -> list[int]:
    if order is None:
        return np.flatnonzero(~mdp.terminal).tolist()
    if not isinstance(order, Iterable):
        raise ValueError(f"order must be a list of states, not {order!r}")
    indices = [mdp.states.index(label) for label in order]
    visits = np.bincount(indices, minlength=mdp.n_states)
    for s in np.flatnonzero((visits != 1) & ~mdp.terminal)[:1]:
        fault = f"has {mdp.states[s]!r} {visits[s]} times"
        raise ValueError(f"order must list each state once, but {fault}")
    return [s for s in indices if not mdp.terminal[s]]


def sweep_evaluation_loop(model: SweepModel, pi: Floats, v: Floats, theta: float) -> float:
    delta = np.inf
    while delta >= theta:
        delta = 0.0
        for s in model.order:
            old = v[s]
            v[s] = sum(pi[s, a] * model.look_ahead(v, s, a) for a in pi[s].nonzero()[0])
            delta = max(delta, abs(v[s] - old))
        model.record_sweep(v)
    return delta


def sweep_evaluation(
    mdp: MDP,
    policy: PolicyLike = None,
    *,
    theta: float | None = None,
    order: Order = None,
    max_sweeps: int = 10_000,
) -> SweepRun:
    """Evaluate ``policy`` by in-place sweeps, starting from V = 0.

    Args:
        policy: In any form that :func:`policy_table` takes. At γ = 1 it must be proper.
        theta: Stop after a sweep that changes no value by this much. The *error* may be larger,
            and ``.error`` gives it. By default as :func:`value_iteration`'s ``tol``, and then a
            result that is wrong in the fifth digit is refused.
        order: The states, in the order in which to update them. By default, ``mdp.states``.
        max_sweeps: The number of sweeps after which to give up with an error.
    """
    model, v = SweepModel(mdp, order, max_sweeps), np.zeros(mdp.n_states)
    pi = policy_table(mdp, policy)
    model.record_policy(pi)
    sweep_evaluation_loop(model, pi, v, _threshold(mdp, theta))
    return _vouched_for(model, computed(mdp, evaluate_policy(mdp, pi)), theta)


def sweep_policy_iteration_loop(model: SweepModel, pi: Floats, v: Floats, theta: float) -> None:
    threshold = theta
    while True:
        delta = sweep_evaluation_loop(model, pi, v, threshold)
        horizon = model.horizon(pi)  # no value is further than horizon * delta from the truth
        rounding, stable = model.rounding(v), True
        for s in model.order:
            actions = model.actions[s]
            q = np.array([model.look_ahead(v, s, a) for a in actions])
            if q.max() - pi[s, actions] @ q > 2 * horizon * delta + rounding[s]:
                pi[s] = 0
                pi[s, actions[q.argmax()]] = 1
                stable = False
        fine_enough = max(theta / (4 * horizon**2), model.least_change(v))
        if not stable:
            model.record_policy(pi)
        elif delta > fine_enough:  # the errors could still hide a gain that matters
            threshold = fine_enough
        else:
            return


def sweep_policy_iteration(
    mdp: MDP,
    initial: PolicyLike = None,
    *,
    theta: float | None = None,
    order: Order = None,
    max_sweeps: int = 100_000,
) -> SweepRun:
    """Policy iteration with in-place sweeps, from the policy ``initial``, by default uniform.

    A state changes its action only for a gain that the errors in V cannot explain, so each policy
    is better than the last. The final one, and V, are within ``theta`` of optimal. The options are
    those of :func:`sweep_evaluation`, and ``max_sweeps`` covers all the evaluations together.
    """
    model, v = SweepModel(mdp, order, max_sweeps), np.zeros(mdp.n_states)
    pi = policy_table(mdp, uniform_policy(mdp) if initial is None else initial)
    threshold = _threshold(mdp, theta)
    model.record_policy(pi)
    sweep_policy_iteration_loop(model, pi, v, threshold)
    best = computed(mdp, solve(mdp).v)
    # At γ = 1 the optimal policy's horizon may be far longer than any that the loop has met.
    misses = np.abs(best - [v, computed(mdp, evaluate_policy(mdp, pi))])
    if (misses > threshold + AIM * np.abs(best)).any():
        raise ValueError(_STOPPED_SHORT)
    return model.result(best)


def sweep_value_iteration_loop(model: SweepModel, v: Floats, theta: float) -> None:
    delta = np.inf
    while delta >= theta:
        delta = 0.0
        for s in model.order:
            old = v[s]
            v[s] = max(model.look_ahead(v, s, a) for a in model.actions[s])
            delta = max(delta, abs(v[s] - old))
        model.record_sweep(v)


def sweep_value_iteration(
    mdp: MDP, *, theta: float | None = None, order: Order = None, max_sweeps: int = 10_000
) -> SweepRun:
    """Value iteration with in-place sweeps. The options are those of :func:`sweep_evaluation`.

    The policy is greedy for the last V. At γ = 1 it is one that terminates, chosen among the
    actions within ``theta`` of the best, and it is an error if there is none.
    """
    model, v = SweepModel(mdp, order, max_sweeps), np.zeros(mdp.n_states)
    threshold = _threshold(mdp, theta)
    sweep_value_iteration_loop(model, v, threshold)
    model.record_policy(_greedy_policy(mdp, v, threshold))
    return _vouched_for(model, computed(mdp, solve(mdp).v), theta)


def _threshold(mdp: MDP, theta: float | None) -> float:
    return default_tolerance(backup(mdp)) if theta is None else checks.positive("theta", theta)


def _vouched_for(model: SweepModel, truth: Floats, theta: float | None) -> SweepRun:
    """A ``theta`` that was chosen asks for the textbook's rule; the default asks for the answer."""
    run = model.result(truth)
    allowed = _DEFAULT_ACCURACY * np.abs(truth) + 1e3 * _threshold(model.mdp, None)
    if theta is None and (np.abs(run.v - truth) > allowed).any():
        raise ValueError(_STOPPED_SHORT)
    return run


def _greedy_policy(mdp: MDP, v: Floats, theta: float) -> Floats:
    model = backup(mdp)
    q = model.q(v)
    choice = greedy_policy(q)
    if mdp.gamma == 1:
        close = greedy_mask(q) | (q >= q.max(axis=1, keepdims=True) - theta)
        choice = np.where(trapped(model, choice), ending_policy(model, close), choice)
    return policy_table(mdp, choice)
