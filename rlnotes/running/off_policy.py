"""What importance sampling needs of a behaviour: known probabilities that cover the target."""

from typing import Any, NamedTuple

import numpy as np

from rlnotes.core.compilation import compilable
from rlnotes.core.labels import Labels
from rlnotes.core.types import Rng
from rlnotes.problems.environment import Problem, RealValued
from rlnotes.problems.policies import PolicyLike, policy_table
from rlnotes.running.acting import Actor, Behaviour, EpsilonGreedy, FixedPolicy, Policy
from rlnotes.running.playback import Playback

_ADVICE = ". Pass check_coverage=False to run anyway"


@compilable
class FixedBehaviour(NamedTuple):
    """An ``actor``, live or recorded, whose actions are known to come from ``policy``."""

    actor: Actor
    policy: Policy

    def act_with_probability(self, s: int, rng: Rng) -> tuple[int, float]:
        a = self.actor.act(s, rng)
        return a, self.policy.probability(s, a)


class _CheckedInEachState(NamedTuple):
    """For real-valued states, which cannot be listed."""

    actor: Actor
    policy: Policy
    target: Policy
    actions: Labels

    def act(self, s: int, rng: Rng) -> int:
        self.check(s)
        return self.actor.act(s, rng)

    def check(self, s: int) -> None:
        for a, action in enumerate(self.actions):
            if self.policy.probability(s, a) == 0 and self.target.probability(s, a) > 0:
                raise ValueError(
                    f"the behaviour does not cover the target, which may take {action!r} where the "
                    f"behaviour never does{_ADVICE}"
                )


def weighed(problem: Any, actor: Any, policy: Any, target: Any) -> Behaviour:
    """``actor``, which follows ``policy``, as a behaviour that must cover any ``target``."""
    if target is not None and isinstance(problem, RealValued):
        checked = _CheckedInEachState(actor, policy, target, problem.actions)
        if isinstance(policy, FixedPolicy) and isinstance(target, FixedPolicy):
            checked.check(0)
        else:
            actor = checked
    elif target is not None:
        require_coverage(problem, target, policy, _ADVICE)
    return actor if isinstance(actor, EpsilonGreedy) else FixedBehaviour(actor, policy)


def require_coverage(problem: Problem, target: Policy, behaviour: Any, advice: str = "") -> None:
    """Refuse a behaviour that might never take an action that the target may take."""
    # A target that follows the estimates may come to prefer any action.
    wanted = target.probabilities > 0 if isinstance(target, FixedPolicy) else problem.available
    if isinstance(behaviour, FixedPolicy):
        possible, fault = behaviour.probabilities > 0, "never takes"
    else:
        epsilon, fault = behaviour.epsilon, "need not take once epsilon is 0"
        reaches_zero = epsilon.start == 0 or (epsilon.linear and epsilon.end == 0)
        no_choice = problem.available.sum(axis=1, keepdims=True) == 1
        possible = problem.available & (no_choice | (not reaches_zero))
    for s, a in np.argwhere(wanted & ~possible & ~problem.terminal[:, None])[:1]:
        raise ValueError(
            f"the behaviour does not cover the target: in state {problem.states[s]!r} the target "
            f"may take {problem.actions[a]!r}, which the behaviour {fault}{advice}"
        )


def require_logged_by(problem: Problem, tape: Playback, behaviour: PolicyLike) -> None:
    """Refuse a recording with an action that ``behaviour`` could not have taken."""
    if behaviour is None:
        raise ValueError("experience= needs behaviour=, the policy that chose its actions")
    last = tape.terminated | tape.truncated
    impossible = policy_table(problem, behaviour)[tape.states, tape.actions] == 0
    for i in np.flatnonzero(impossible & ~last)[:1]:
        raise ValueError(
            f"episode {last[:i].sum() + 1} takes {problem.actions[tape.actions[i]]!r} in state "
            f"{problem.states[tape.states[i]]!r}, which the behaviour never does"
        )
