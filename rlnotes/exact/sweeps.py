"""Dynamic programming as the textbook has it: one state at a time, in place.

These versions are for reading and for watching. To get an answer fast, use ``solve``.
"""

from collections.abc import Iterable

import numpy as np

from rlnotes.core import checks
from rlnotes.core.types import Floats, Label
from rlnotes.exact.bellman import backup
from rlnotes.exact.error_bounds import AIM, default_tolerance
from rlnotes.exact.evaluation import evaluate_policy
from rlnotes.exact.solve import solve
from rlnotes.exact.sweep_model import SweepModel, SweepRun
from rlnotes.exact.termination import ending_policy, trapped
from rlnotes.problems.fitted_mdp import computed
from rlnotes.problems.greedy import greedy_mask, greedy_policy
from rlnotes.problems.mdp import MDP
from rlnotes.problems.policies import PolicyLike, policy_table, uniform_policy

_DEFAULT_ACCURACY = 1e-5
_STOPPED_SHORT = (
    "the sweeps stopped short of the answer, because small changes add up over very long "
    "episodes; lower theta, or use solve or evaluate_policy"
)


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
    order: Iterable[Label] | None = None,
    max_sweeps: int = 10_000,
) -> SweepRun:
    """Evaluate ``policy`` by in-place sweeps, starting from V = 0.

    Args:
        mdp: The problem.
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
    order: Iterable[Label] | None = None,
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
    mdp: MDP,
    *,
    theta: float | None = None,
    order: Iterable[Label] | None = None,
    max_sweeps: int = 10_000,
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
