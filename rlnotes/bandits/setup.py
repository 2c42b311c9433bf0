"""Turn the options that the bandit learners share into the arguments of a loop."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.bandits.ledger import DeclaredMeans, ledger, pull_records
from rlnotes.bandits.runs import BanditRun
from rlnotes.core import checks
from rlnotes.core.types import Bools, Seed
from rlnotes.envs.bandits import GaussianBandit
from rlnotes.problems.environment import Environment, GuardedEnvironment, as_problem
from rlnotes.problems.mdp import MDP
from rlnotes.running.schedules import Rate, Schedule, exploration_rate
from rlnotes.tabular.setup import SAMPLE_AVERAGE, ControlSetup

_MOST_PULLS = 50_000_000  # the ledger takes 40 bytes for each


class _Compiled(GuardedEnvironment):
    """A :class:`GaussianBandit`, whose answers need no guard and so can be compiled."""

    def __init__(self, env: GaussianBandit) -> None:
        # The base class would check all this again, at a fifth of the cost of a short run.
        self.arms = env.new_arms()
        self.n_states, self.n_actions = self.shape = 1, self.arms.first_means.size
        self.gamma, self.states, self.actions = env.gamma, env.states, env.actions
        self.available = np.isfinite(self.arms.first_means)[None]
        self.terminal = np.zeros(1, dtype=bool)
        self.ended_in, self.masks = set(), None

    @property
    def simulator(self) -> Any:
        return self.arms


class BanditSetup(ControlSetup):
    """Adds the ``bandit`` that a loop pulls."""

    def __init__(self, env: Environment, *, steps: int, **options: Any) -> None:
        if checks.count("steps", steps) > _MOST_PULLS:
            raise ValueError(f"steps is {int(steps):,}, and the limit is {_MOST_PULLS:,}")
        problem: Any = _Compiled(env) if type(env) is GaussianBandit else as_problem(env)
        super().__init__(problem, steps=steps, **options)
        self.report_only_data()
        truth: Any = None
        if isinstance(problem, _Compiled):
            truth = problem.arms.means
        elif isinstance(problem, MDP):
            truth = problem.mean_rewards
        elif hasattr(env, "mean_reward"):
            truth = DeclaredMeans(env, problem.available)
        self._truth_known = truth is not None
        truth = np.zeros(problem.shape) if truth is None else truth
        self.bandit = ledger(self.env, problem.available, truth)

    def exploration(self, epsilon: float | Schedule) -> Rate:
        """``epsilon`` as a loop reads it."""
        return exploration_rate(epsilon, self.env.clock, self.problem.n_states)

    def result(self, usable: Bools | None = None) -> BanditRun:
        """What the loop has learned and recorded."""
        pulls = pull_records(self.bandit)
        if not self._truth_known:
            pulls |= {"means": None, "gaps": None}
        return BanditRun(**vars(super().result(usable)), **pulls)


def run_bandit(
    loop: Callable[..., None],
    env: Environment,
    *,
    steps: int,
    alpha: float | Schedule = SAMPLE_AVERAGE,
    initial: Any = None,
    record_at: ArrayLike | None = None,
    rng: Seed = None,
    **parameters: Any,
) -> BanditRun:
    """Run your own ``loop(bandit, q, rng=rng, **parameters)``, such as a pasted listing.

    A loop with a parameter ``alpha`` or ``epsilon`` gets it ready for ``.next``. See
    :ref:`bandit-options`.
    """
    setup = BanditSetup(
        env, steps=steps, alpha=alpha, initial=initial, record_at=record_at, rng=rng
    )
    if "alpha" in inspect.signature(checks.function("loop", loop)).parameters:
        parameters["alpha"] = setup.alpha
    if "epsilon" in parameters:
        parameters["epsilon"] = setup.exploration(parameters["epsilon"])
    loop(setup.bandit, setup.q, rng=setup.rng, **parameters)
    return setup.result()
