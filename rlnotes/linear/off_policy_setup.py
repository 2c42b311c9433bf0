"""The options of a linear learner that follows one policy and learns about another."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks
from rlnotes.core.types import Bools, Rng
from rlnotes.linear.continuous import FunctionPolicy, is_continuous
from rlnotes.linear.feature_maps import FeaturesLike
from rlnotes.linear.runs import LinearValueRun
from rlnotes.linear.setup import LinearSetup
from rlnotes.problems.environment import as_problem
from rlnotes.problems.policies import uniform_policy
from rlnotes.running.acting import FixedBehaviour
from rlnotes.running.schedules import Schedule
from rlnotes.tabular.behaviour import logged_episodes, require_coverage


class OffPolicySetup(LinearSetup):
    """Adds the target policy ``pi``, and the ``behaviour`` that acts."""

    def __init__(
        self,
        env: Any,
        policy: Any,
        /,
        *,
        behaviour: Any = None,
        check_coverage: bool = True,
        features: FeaturesLike = None,
        initial: ArrayLike | None = None,
        alpha: float | Schedule | None = None,
        **options: Any,
    ) -> None:
        check_coverage = checks.flag("check_coverage", check_coverage)
        if options.get("experience") is not None and not is_continuous(env):
            logged = logged_episodes(as_problem(env), options["experience"], behaviour)
            options["experience"] = logged
        super().__init__(env, features, False, 2, initial, alpha, options)
        self.pi = self.fixed_policy(policy)
        b = self.fixed_policy(self._uniform(env) if behaviour is None else behaviour)
        self.behaviour: Any = FixedBehaviour(self._actor(b), b)

        tabulated = not any(isinstance(p, FunctionPolicy) for p in (self.pi, b))
        if check_coverage and not self.continuous:
            require_coverage(self.problem, self.pi, b)
        elif check_coverage and tabulated:
            _require_coverage_in(0, self.pi, b, self.problem.actions)
        elif check_coverage:
            self.behaviour = _CheckedBehaviour(self.behaviour, self.pi, self.problem.actions)

        if alpha is None:  # the step that the weights feel is αρ
            most = _largest_ratio(self.pi, b) if tabulated else self.problem.n_actions
            self.alpha = self.step_size(self.alpha.start / most)

    def _taken(self) -> Bools:
        """A step whose ratio is 0 teaches nothing."""
        return self.tried & (self.pi.probabilities > 0)

    def _uniform(self, env: Any) -> Any:
        n = self.problem.n_actions
        return np.full(n, 1 / n) if self.continuous else uniform_policy(env)

    def result(self) -> LinearValueRun:
        """What the loop has learned and recorded."""
        return LinearValueRun(**self.records())


class _CheckedBehaviour:
    """Checks coverage in each state that it meets, since real-valued ones cannot be listed."""

    def __init__(self, behaviour: FixedBehaviour, pi: Any, actions: Any) -> None:
        self._behaviour, self._pi, self._actions = behaviour, pi, actions

    def act_with_probability(self, s: int, rng: Rng) -> tuple[int, float]:
        _require_coverage_in(s, self._pi, self._behaviour.policy, self._actions)
        return self._behaviour.act_with_probability(s, rng)


def _require_coverage_in(s: int, pi: Any, b: Any, actions: Any) -> None:
    for a, action in enumerate(actions):
        if b.probability(s, a) == 0 and pi.probability(s, a) > 0:
            raise ValueError(
                f"the behaviour does not cover the target, which may take {action!r} where the "
                "behaviour never does. Pass check_coverage=False to run anyway"
            )


def _largest_ratio(pi: Any, b: Any) -> float:
    taken = b.probabilities > 0
    return max(1.0, (pi.probabilities[taken] / b.probabilities[taken]).max())
