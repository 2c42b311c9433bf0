"""Policies as (S, A) tables of probabilities, and the forms in which people give them."""

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks, frames, limits
from rlnotes.core.labels import Labels
from rlnotes.core.types import Bools, Floats, Ints, Label
from rlnotes.problems.environment import Environment
from rlnotes.problems.greedy import greedy_mask
from rlnotes.problems.guards import Problem, as_problem
from rlnotes.problems.mdp import MDP
from rlnotes.problems.transition_rows import is_blank

PolicyLike: TypeAlias = Mapping[Any, Any] | ArrayLike | None


def policy_table(env: Environment | Problem, policy: PolicyLike) -> Floats:
    """Any form of policy as an (S, A) array of probabilities.

    ``policy`` is a dict from state to action, or to a dict of actions' probabilities, all by label;
    an (S,) array of action indices; or an (S, A) array of probabilities. A dict may leave out the
    states in which episodes end and those with one action, and ``None`` leaves out all of them.
    """
    problem = as_problem(env)
    if policy is None and problem.n_actions == 1:
        return np.ones(problem.shape)
    if callable(policy):
        fault = "in a finite problem a policy is a dict or an array, not a function"
        raise ValueError(fault + "; try {s: policy(s) for s in mdp.states}")
    if frames.is_pandas(policy) and np.ndim(policy) == 1:  # type: ignore[arg-type]
        policy = _from_series(problem, policy)
    policy = frames.in_order("policy", policy, problem.states, problem.actions)
    if policy is None or isinstance(policy, Mapping):
        table = _from_dict(problem, policy or {})
    else:
        table = _from_array(problem, policy)
    table[problem.terminal | (_ends(problem) & ~table.any(axis=1))] = np.eye(1, problem.n_actions)
    table = checks.distributions(table, lambda s: f"policy in state {problem.states[s]!r}")
    for s, a in np.argwhere((table > 0) & ~problem.available)[:1]:
        state, action = problem.states[s], problem.actions[a]
        raise ValueError(f"policy: action {action!r} is not available in state {state!r}")
    return table


def _ends(problem: Problem) -> Bools:
    """The states in which no choice matters: terminal ones, and those that pay once and end."""
    return problem.exits if isinstance(problem, MDP) else problem.terminal


def _from_series(problem: Problem, series: Any) -> PolicyLike:
    """A dict of labels. A Series is half dict and half array, so it may hold labels or indices."""
    choices = frames.by_label("policy", series, problem.states)
    if choices is series:
        if len(series) != problem.n_states:
            return series.to_numpy()  # to be refused for its length
        choices = dict(zip(problem.states, series.tolist(), strict=True))
    choices = {s: a for s, a in choices.items() if not problem.terminal[problem.states.index(s)]}
    indices = Labels(range(problem.n_actions))
    if not all(a in indices for a in choices.values()):
        return choices
    as_indices = {s: problem.actions[indices.index(a)] for s, a in choices.items()}
    if as_indices != choices and all(a in problem.actions for a in choices.values()):
        raise ValueError(
            "policy: this Series may hold the actions' labels or their indices, and the two "
            "differ. Pass .to_dict() for labels, or .to_numpy() for indices"
        )
    return as_indices


def _from_dict(problem: Problem, policy: Mapping[Any, Any]) -> Floats:
    ends = _ends(problem)
    table = (problem.available & ~ends[:, None]).astype(np.float64)
    undecided = (problem.available.sum(axis=1) > 1) & ~ends
    for state, choice in policy.items():
        s = problem.states.index(state)
        table[s], undecided[s] = 0, False
        if problem.terminal[s] or (ends[s] and is_blank(choice) and choice not in problem.actions):
            continue
        for action, probability in choice.items() if hasattr(choice, "items") else [(choice, 1)]:
            name = f"policy in state {state!r}: the probability of {action!r}"
            table[s, problem.actions.index(action)] = checks.number(name, probability)
    for s in np.flatnonzero(undecided)[:1]:
        raise ValueError(f"the policy does not say what to do in state {problem.states[s]!r}")
    return table


def _from_array(problem: Problem, policy: ArrayLike) -> Floats:
    array = checks.floats("a policy that is not a dict of labels", policy)
    if np.ma.is_masked(policy) and array.shape in (problem.shape, (problem.n_states,)):
        gaps = np.ma.asarray(policy).mask.reshape(problem.n_states, -1).any(axis=1)
        for s in np.flatnonzero(gaps & ~problem.terminal)[:1]:
            raise ValueError(
                f"the policy is masked in state {problem.states[s]!r}, so it does not say what "
                "to do there. Choose an action for such states with policy.filled(...)"
            )
    if array.shape == problem.shape:
        return array
    if array.shape != (problem.n_states,):
        forms = f"{problem.n_states} action indices, or probabilities with shape {problem.shape}"
        raise ValueError(f"a policy array must hold {forms}; its shape is {array.shape}")
    table = array[:, None] == np.arange(problem.n_actions)
    for s in np.flatnonzero(~table.any(axis=1) & ~_ends(problem))[:1]:
        fault = f"{array[s]:g} is not an action index from 0 to {problem.n_actions - 1}"
        raise ValueError(f"policy in state {problem.states[s]!r}: {fault}")
    return table.astype(np.float64)


def uniform_policy(env: Environment) -> Floats:
    """The policy that picks every available action with the same probability, shape (S, A)."""
    available = as_problem(env).available
    return available / available.sum(axis=1, keepdims=True)


def epsilon_greedy_policy(q: ArrayLike, epsilon: float) -> Floats:
    """The ε-greedy probabilities for action values ``q``, along its last axis.

    The available actions share ``epsilon`` equally, and the best actions share the rest.
    An action whose value is ``-inf`` is unavailable.
    """
    epsilon = checks.fraction("epsilon", epsilon)
    values = action_value_array(q)
    available, best = np.isfinite(values), greedy_mask(values)
    exploring = available / available.sum(axis=-1, keepdims=True)
    return epsilon * exploring + (1 - epsilon) * best / best.sum(axis=-1, keepdims=True)


def action_value_array(q: ArrayLike) -> Floats:
    """``q`` as floats, of which each state has a finite one and none is NaN or ``+inf``."""
    checks.require_data("q", q)
    values = checks.floats("q", q)
    if values.ndim == 0 or values.size == 0 or not np.isfinite(values.max(axis=-1)).all():
        raise ValueError("q must give each state a finite value, and hold neither NaN nor +inf")
    return values


def deterministic_policies(env: Environment) -> Iterator[dict[Label, Label]]:
    """Every deterministic policy as a dict, if there are at most a million."""
    problem = as_problem(env)
    choices = {
        problem.states[s]: [problem.actions[a] for a in np.flatnonzero(problem.available[s])]
        for s in np.flatnonzero(~problem.terminal)
    }
    digits = sum(math.log10(len(actions)) for actions in choices.values())
    if digits > math.log10(limits.LISTED) + 1e-9:
        raise ValueError(
            f"there are about 10^{digits:.0f} policies; the limit is {limits.LISTED:,}"
        )
    return (dict(zip(choices, p, strict=True)) for p in itertools.product(*choices.values()))


def softmax_policy(q: ArrayLike, tau: float) -> Floats:
    """The softmax probabilities at temperature ``tau`` for ``q``, along its last axis.

    An action whose value is ``-inf`` is unavailable, and gets exactly 0.
    """
    tau, values = checks.positive("tau", tau), action_value_array(q)
    with np.errstate(over="ignore"):  # an exponent of -inf gives the right weight
        weights = np.exp((values - values.max(axis=-1, keepdims=True)) / tau)
    return weights / weights.sum(axis=-1, keepdims=True)


def deterministic(name: str, problem: Problem, policy: PolicyLike) -> Ints:
    """The action indices of a policy in any form, which must not mix."""
    table = policy_table(problem, policy)
    for s in np.flatnonzero(table.max(axis=1) < 1)[:1]:
        raise ValueError(f"{name} must be deterministic, but mixes in state {problem.states[s]!r}")
    return table.argmax(axis=1)
