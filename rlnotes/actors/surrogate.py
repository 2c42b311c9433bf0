"""What one policy's advantages say about another policy, and how wrong they can be."""

import math
from dataclasses import fields

import numpy as np

from rlnotes.exact.bellman import action_values, backup
from rlnotes.exact.error_bounds import AIM, require_few_steps
from rlnotes.exact.evaluation import (
    chain_lengths,
    chain_value,
    evaluate_policy,
)
from rlnotes.problems.fitted_mdp import computed
from rlnotes.problems.mdp import MDP, require_mdp
from rlnotes.problems.policies import PolicyLike, policy_table
from rlnotes.running.results import Result, Rows


class PolicyChange(Result):
    """A change of policy, judged exactly from the start distribution.

    Attributes:
        old_value: The expected return of the old policy.
        new_value: That of the new one.
        surrogate: What ``new_value`` would be if states were visited as often as before.
        max_kl: The largest KL divergence, in any state, of the old policy from the new one.
        error_bound: The most by which ``surrogate`` can differ from ``new_value``, given
            ``max_kl``. It is infinite at γ = 1, unless nothing has changed.
    """

    old_value: float
    new_value: float
    surrogate: float
    max_kl: float
    error_bound: float
    _views = ("quantity",)

    def _by_quantity(self) -> Rows:
        names = [each.name for each in fields(self)]
        return names, {"value": np.stack([getattr(self, name) for name in names], axis=-1)}


def policy_change(mdp: MDP, old: PolicyLike, new: PolicyLike) -> PolicyChange:
    """The true effect of replacing ``old`` by ``new``, and the surrogate's forecast of it.

    The policies may have any form that :func:`policy_table` takes. At γ = 1 both must terminate.
    """
    before, after = policy_table(require_mdp(mdp), old), policy_table(mdp, new)
    v_old, v_new = (computed(mdp, evaluate_policy(mdp, policy)) for policy in (before, after))
    advantage = np.where(mdp.available, action_values(mdp, v_old) - v_old[:, None], 0)
    gain = ((after - before) * advantage).sum(axis=1)
    # Summing the gains along the old policy's paths is evaluating it with the gains as rewards.
    chain = backup(mdp).chain(before).paying(gain)
    if gain.any() and mdp.gamma > 1 - AIM:
        require_few_steps(float(mdp.start @ chain_lengths(chain)), "the surrogate")
    forecast = v_old + chain_value(chain)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        surprise = np.where(before > 0, before * np.log(before / after), 0)
    max_kl = max(float(surprise.sum(axis=1).max()), 0.0)
    old_value, new_value, surrogate = (float(mdp.start @ v) for v in (v_old, v_new, forecast))
    bound = _error_bound(mdp.gamma, float(np.abs(advantage).max()), max_kl)
    return PolicyChange(old_value, new_value, surrogate, max_kl, bound)


def _error_bound(gamma: float, max_advantage: float, max_kl: float) -> float:
    if 0 in (gamma, max_advantage, max_kl):  # 0 times an infinite factor is 0 here
        return 0.0
    return 2 * gamma * max_advantage * max_kl / (1 - gamma) ** 2 if gamma < 1 else math.inf
