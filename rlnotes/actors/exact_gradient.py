"""The exact policy gradient of a finite MDP, and the exact noise in REINFORCE's estimate of it."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from rlnotes.actors.pair_features import tabulate_pairs
from rlnotes.core import checks
from rlnotes.core.types import Floats
from rlnotes.exact.bellman import action_values, backup, refusing_overflow
from rlnotes.exact.error_bounds import require_few_steps
from rlnotes.exact.evaluation import (
    chain_lengths,
    chain_value,
    chain_visits,
    evaluate_policy,
    policy_chain,
)
from rlnotes.linear.feature_maps import FeaturesLike, sparse_rows
from rlnotes.linear.layout import Layout, action_layout
from rlnotes.problems.fitted_mdp import computed
from rlnotes.problems.mdp import MDP, require_mdp
from rlnotes.problems.policies import PolicyLike, softmax_policy


def linear_softmax(mdp: MDP, theta: ArrayLike, features: FeaturesLike = None) -> Floats:
    """The policy whose probabilities are proportional to exp θᵀφ(s, a), shape (S, A).

    ``theta`` and ``features`` have the forms of :func:`reinforce`'s ``initial`` and ``features``.
    So with no features, ``theta`` is a table of preferences, shape (S, A). An unavailable action
    gets exactly 0.
    """
    return _policy(mdp, theta, *_pair_rows(mdp, features))


def advantages(mdp: MDP, policy: PolicyLike = None) -> Floats:
    """q_π(s, a) − v_π(s), shape (S, A), with ``-inf`` for an unavailable action."""
    v = computed(mdp, evaluate_policy(mdp, policy))
    return action_values(mdp, v) - v[:, None]


def discounted_visits(mdp: MDP, policy: PolicyLike = None) -> Floats:
    """η(s) = Σ γᵗ Pr(S_t = s) from the start distribution, shape (S,). Terminal states get 0."""
    visits = chain_visits(policy_chain(mdp, policy), mdp.start)
    return np.where(mdp.terminal, 0.0, visits)


def policy_gradient(mdp: MDP, theta: ArrayLike, features: FeaturesLike = None) -> Floats:
    """The gradient in ``theta`` of the expected return of :func:`linear_softmax`.

    It has the shape of the parameters: (S, A) for a table, and otherwise a vector.
    """
    rows, layout = _pair_rows(mdp, features)
    policy = _policy(mdp, theta, rows, layout)
    advantage = np.where(mdp.available, advantages(mdp, policy), 0)
    # Advantages average to 0 in each state, so the features can stand in for the score.
    visits = discounted_visits(mdp, policy)
    require_few_steps(visits.sum(), "the gradient")
    by_pair = visits[:, None] * policy * advantage
    return layout.shown(by_pair.ravel() @ rows)


@refusing_overflow()
def reinforce_variance(
    mdp: MDP, theta: ArrayLike, features: FeaturesLike = None, *, baseline: ArrayLike = 0.0
) -> Floats:
    """The variance of each entry of one episode's estimate of :func:`policy_gradient`.

    The estimate is Σ γᵗ (G_t − b(S_t)) ∇ln π(A_t | S_t). ``baseline`` is b: a number, or one for
    each state. Each entry costs three linear solves.
    """
    rows, layout = _pair_rows(mdp, features)
    b = checks.finite_floats("baseline", baseline)
    if b.shape not in ((), (mdp.n_states,)):
        raise ValueError(f"baseline must be a number or {mdp.n_states} of them, not {b.shape}")
    policy = _policy(mdp, theta, rows, layout)
    o, chain = mdp.outcomes, backup(mdp).chain(policy)
    chance = policy[o.state, o.action] * o.probability

    def summed(term: Floats, discount: float) -> Floats:
        """From each state, the mean discounted sum of a term that each outcome has."""
        means = o.per_pair(chance * term, mdp.shape).sum(axis=1)
        return chain_value(chain.paying(means)._replace(gamma=discount))

    def after(values: Floats, discount: float) -> Floats:
        return np.where(o.terminated, 0, discount * values[o.next_state])

    # Both the return, G = R + γG′, and the estimate, X = score (G − b) + γX′, are recursive. So
    # the means of X, G², GX and X² each solve a Bellman equation, the last three with discount γ².
    once, twice = mdp.gamma, mdp.gamma**2
    require_few_steps(float(mdp.start @ chain_lengths(chain)), "the variance")
    # With TD errors for rewards, and b − v for b, G − b is the same, but G has mean 0. Otherwise a
    # good baseline would leave the variance as a small difference of large squares.
    v = computed(mdp, evaluate_policy(mdp, policy))
    r = o.reward + after(v, once) - v[o.state]
    net = r - (b - v)[o.state]
    gg = after(summed(r**2, twice), twice)
    columns, variances = sparse.csc_array(rows), []
    for i in range(rows.shape[1]):
        feature = columns[:, [i]].toarray().reshape(mdp.shape)
        score = (feature - (policy * feature).sum(axis=1, keepdims=True))[o.state, o.action]
        mean = summed(score * net, once)
        x = after(mean, once)
        gx = after(summed(score * (r * net + gg) + r * x, twice), twice)
        xx = summed(score**2 * (net**2 + gg) + 2 * score * (net * x + gx), twice)
        variances.append(mdp.start @ xx - (mdp.start @ mean) ** 2)
    return layout.shown(np.maximum(variances, 0))


def _pair_rows(mdp: MDP, features: FeaturesLike) -> tuple[sparse.csr_array, Layout]:
    """φ(s, a), in row s·A + a. Features of the state alone go into a block for each action."""
    rows = sparse_rows(mdp, tabulate_pairs(require_mdp(mdp), features), pairs=True)
    (S, A), layout = mdp.shape, action_layout(mdp, rows)
    if rows.shape[0] > S:
        return rows, layout
    by_action = sparse.csr_array(sparse.block_diag([rows] * A))
    return by_action[np.arange(A * S).reshape(A, S).T.ravel()], layout


def _policy(mdp: MDP, theta: ArrayLike, rows: sparse.csr_array, layout: Layout) -> Floats:
    preferences = checks.finite_floats("the preferences", rows @ layout.vector("theta", theta))
    return softmax_policy(np.where(mdp.available, preferences.reshape(mdp.shape), -np.inf), tau=1)
