"""Let a policy's features be written as they are in the text, as a function φ(s, a)."""

import inspect
from typing import Any

from rlnotes.linear.continuous import is_continuous
from rlnotes.linear.feature_maps import Encoder
from rlnotes.problems.environment import as_problem


def tabulate_pairs(env: Any, features: Any) -> Any:
    """A function of a state's and an action's labels as an (S, A, d) array; anything else as is."""
    if not _needs_two_arguments(features):
        return features
    if is_continuous(env):
        raise ValueError("with real-valued states, features must be a function of the state alone")
    problem = as_problem(env)
    live = problem.available & ~problem.terminal[:, None]
    pairs = [
        (state, action) if live[s, a] else None
        for s, state in enumerate(problem.states)
        for a, action in enumerate(problem.actions)
    ]
    encoder = Encoder(lambda pair: features(*pair), pairs[live.argmax()])
    return encoder.matrix(pairs).toarray().reshape(*problem.shape, encoder.d)


def _needs_two_arguments(features: Any) -> bool:
    try:
        parameters = inspect.signature(features).parameters.values()
    except (TypeError, ValueError):  # an array, or a built-in with no signature
        return False
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    return sum(p.default is p.empty for p in positional) == 2
