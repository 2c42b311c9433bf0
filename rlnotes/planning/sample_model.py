"""What a planner needs from a problem: a step from any state that it cares to name."""

import numpy as np

from rlnotes.core.copying import Original
from rlnotes.core.types import Rng, Step
from rlnotes.problems.changing import ChangingMDP
from rlnotes.problems.environment import Environment
from rlnotes.problems.guards import GuardedEnvironment, Problem, as_problem
from rlnotes.problems.mdp import MDP

_PROBE_STEPS = 100


def as_sample_model(env: Environment) -> Problem:
    """``env`` if it is an MDP, or else a guarded copy that has been seen to obey its ``s``.

    It is a copy so that planning cannot disturb an episode that the original is running.
    """
    if isinstance(env, ChangingMDP):
        raise ValueError("a ChangingMDP is two models; plan in its .before or its .after")
    problem = as_problem(env)
    if isinstance(problem, MDP):
        return problem
    original = Original(env, "a planner steps its own, so fit a model first, with rl.learn_model")
    _require_repeatable(GuardedEnvironment(original.copy()), type(env).__name__)
    return GuardedEnvironment(original.copy())


def _require_repeatable(env: GuardedEnvironment, name: str) -> None:
    """Walk at random, then ask for each step again out of turn, with the same random numbers."""
    rng = np.random.default_rng(0)  # not the run's, whose stream must match an MDP's

    def seeded(seed: int) -> Rng:
        return np.random.default_rng([1, seed])

    walk: list[tuple[int, int, Step]] = []
    s = env.reset(rng)
    for seed in range(_PROBE_STEPS):
        a = int(rng.choice(np.flatnonzero(env.available[s])))
        s_next, _, terminated, truncated = answer = env.step(s, a, seeded(seed))
        walk.append((s, a, answer))
        s = env.reset(rng) if terminated or truncated else s_next

    for seed, (s, a, answer) in enumerate(walk):
        complaint = (
            f"{name} is no model to plan in: asked twice for state {env.states[s]!r}, action "
            f"{env.actions[a]!r}, it did not answer alike. Its step(s, a, rng) must start from s "
            "and take all randomness from rng. Or fit a model first, with rl.learn_model"
        )
        env.reset(rng)
        try:
            again = env.step(s, a, seeded(seed))
        except (ValueError, LookupError, AssertionError) as error:
            raise ValueError(complaint) from error
        if again[:3] != answer[:3]:  # a time limit may well depend on the past
            raise ValueError(complaint)
