"""Turn the options of a policy gradient learner into the arguments of its loop."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.actors.pair_features import tabulate_pairs
from rlnotes.actors.policies import Gaussian, ScoredPolicy, Softmax
from rlnotes.actors.runs import ActorRun, GaussianRun, SoftmaxRun
from rlnotes.core import checks
from rlnotes.core.types import Rng
from rlnotes.envs.linear_quadratic import LinearQuadratic
from rlnotes.linear.continuous import EncodedProblem, is_continuous
from rlnotes.linear.divergence import RUNAWAY
from rlnotes.linear.feature_maps import FeaturesLike, sparse_rows
from rlnotes.linear.features import Features, stored_features
from rlnotes.linear.layout import Layout
from rlnotes.linear.powers import PowerRows, Powers, QuadraticSimulator
from rlnotes.linear.runs import Readout
from rlnotes.linear.setup import LinearSetup
from rlnotes.problems.masks import heeding
from rlnotes.running.schedules import Rate, Schedule
from rlnotes.running.time_limit import DEFAULT_MAX_STEPS, horizon
from rlnotes.tabular.setup import DEFAULT_ALPHA, takes_options

# The actor's default step is this share of the critic's, since it should be the slower of the two.
_ACTOR_PACE = 0.01
# Real actions can drive the state, and with it the features and returns, far past their first size.
_GAUSSIAN_ACTOR_PACE, _GAUSSIAN_CRITIC_PACE = 1e-4, 1e-3


class ActorSetup(LinearSetup):
    """Adds the ``policy``, and the critic's ``critic_phi``, ``critic_w`` and ``alpha_w``.

    ``w`` is the policy's parameters followed by the critic's weights, so that both are recorded.
    """

    _policy_learns = True

    def __init__(
        self,
        env: Any,
        remembers: int | None = None,
        /,
        *,
        features: FeaturesLike = None,
        critic_features: FeaturesLike = None,
        alpha: float | Schedule | None = None,
        alpha_w: float | Schedule | None = None,
        initial: ArrayLike = 0.0,
        initial_w: ArrayLike = 0.0,
        sigma: float | None = None,
        learn_sigma: bool = True,
        **options: Any,
    ) -> None:
        _refuse_other_weightings(options, alpha=alpha, alpha_w=alpha_w)
        learn_sigma = checks.flag("learn_sigma", learn_sigma)
        seen = _with_actions(env, sigma)
        options = _with_time_limit(env, options)
        features = tabulate_pairs(seen, features)
        super().__init__(seen, features, True, remembers, initial, alpha, options)
        self._initial = initial_w  # the critic's values are the estimates
        actor_pace = _ACTOR_PACE if sigma is None else _GAUSSIAN_ACTOR_PACE
        critic_pace = 1.0 if sigma is None else _GAUSSIAN_CRITIC_PACE
        if alpha is None:
            self.alpha = self.step_size(actor_pace * self.alpha.start)

        self._actor_readout = self._readout
        if critic_features is None and np.ndim(features) < 3:
            critic_features = features
        try:
            simulator, squared_norm = self._add_critic(critic_features, critic_features is features)
        except ValueError as error:
            raise ValueError(f"critic_features: {error}") from None
        self.alpha_w = self._critic_step(
            critic_pace * DEFAULT_ALPHA / squared_norm if alpha_w is None else alpha_w
        )
        if type(env) is LinearQuadratic and type(features) is type(critic_features) is Powers:
            simulator = self._compiled_quadratic(env, features, critic_features)

        theta = self.w if sigma is None else np.append(self.w, math.log(sigma))
        self.w = np.append(theta, self._first_critic(initial_w))
        self.theta, self.critic_w = np.split(self.w, [len(theta)])
        history = np.zeros((len(self.monitor.history), len(self.w)))
        self.monitor = self.monitor._replace(
            inner=self.noting(simulator), estimate=self.w, history=history
        )
        self.env = self.env._replace(monitor=self.monitor)

        self.policy: ScoredPolicy
        if sigma is None:
            room = np.zeros(self.problem.n_actions)
            available = heeding(self.problem, np.array(self.available, order="C"), False, True)
            self.policy = Softmax(self.phi, self.theta, available, room)
        else:
            self.policy = Gaussian(self.phi, self.theta, learn_sigma)

    def _add_critic(self, features: FeaturesLike, shared: bool) -> tuple[Any, float]:
        """Returns what the loop must step, and the squared length of the critic's features."""
        problem = self.problem
        if self.continuous:
            if not callable(features):
                raise ValueError("real-valued states need a function of the state")
            if not shared:
                rows = problem.n_states
                problem = EncodedProblem(_Relay(problem), features, rows, self.fuse, self.rng)
            self.critic_phi, source = problem.phi, problem.encoder
            squared_norm = max(1.0, problem.example_features @ problem.example_features)
        else:
            source = sparse_rows(problem, features, pairs=False)
            self.critic_phi = stored_features(source, problem.n_states, self.fuse)
            squared_norm = (self.critic_phi.values**2).sum(axis=1).max()
        self._readout = Readout(source, problem.states, Layout(self.critic_phi.d))
        return problem.simulator, squared_norm

    def _critic_step(self, given: float | Schedule) -> Rate:
        if not callable(given) and checks.non_negative("alpha_w", given) == 0:
            return self.step_size(1.0)._replace(start=0.0, end=0.0)
        return self.step_size(given, "alpha_w")

    def _first_critic(self, initial: ArrayLike) -> Any:
        w = self._readout.layout.vector("initial_w", initial)
        self.fuse.allow_for(np.abs(w).max())
        return w

    def _compiled_quadratic(self, env: LinearQuadratic, actor: Any, critic: Any) -> Any:
        self.phi, self.critic_phi = Features(*self.phi), Features(*self.critic_phi)
        return QuadraticSimulator(
            float(env.growth),
            float(env.effort),
            float(env.noise),
            np.zeros(self.problem.n_states),
            PowerRows(actor.exponents, self.phi),
            PowerRows(critic.exponents, self.critic_phi),
        )

    def run(self, loop: Callable[..., None], *extra: Any) -> ActorRun:
        """Call the loop, and return what it has learned and recorded."""
        checks.function("loop", loop)
        critic = self.critic_phi, self.critic_w
        loop(self.env, self.policy, *critic, self.alpha, self.alpha_w, self.rng, *extra)
        records = self.records()
        history, records["w_history"] = np.hsplit(records["history"], [len(self.theta)])
        shown = self._actor_readout.layout.shown
        records |= {"theta": shown(self.theta), "history": shown(history)}
        records |= {"w": self.critic_w, "_actor_readout": self._actor_readout}
        if isinstance(self.policy, Gaussian):
            return GaussianRun(**records)
        return SoftmaxRun(actions=self.problem.actions, **records)


@takes_options(ActorSetup)
def run_policy_gradient(loop: Callable[..., None], env: Any, **options: Any) -> ActorRun:
    """Run your own ``loop(env, policy, phi, w, alpha, alpha_w, rng)`` as :func:`reinforce` is."""
    return ActorSetup(env, **options).run(loop)


class _Relay:
    """An encoded problem as an environment again, so that its states can be encoded twice."""

    def __init__(self, problem: EncodedProblem) -> None:
        self._problem, self._row = problem, 0
        self.n_actions, self.gamma = problem.n_actions, problem.gamma

    def reset(self, rng: Rng) -> Any:
        self._row = self._problem.simulator.reset(rng)
        return self._problem.points[self._row]

    def step(self, s: Any, a: Any, rng: Rng) -> tuple[Any, ...]:
        self._row, *outcome = self._problem.simulator.step(self._row, a, rng)
        return self._problem.points[self._row], *outcome


def _with_actions(env: Any, sigma: float | None) -> Any:
    """``env``, or for real actions a stand-in that has one block of features, the mean's."""
    name = type(env).__name__
    if sigma is None:
        if hasattr(env, "step") and not hasattr(env, "n_actions"):
            raise ValueError(
                f"a {name} has no n_actions. If an action is a real number, give sigma= for a "
                "Gaussian policy"
            )
        return env
    if not 1 / RUNAWAY < checks.positive("sigma", sigma) < RUNAWAY:
        raise ValueError(f"sigma must lie between {1 / RUNAWAY:g} and {RUNAWAY:g}, not {sigma:g}")
    if getattr(env, "n_actions", None) is not None or not is_continuous(env):
        raise ValueError(
            f"sigma= is for real-valued states and actions, but a {name} has n_states or n_actions"
        )
    if isinstance(env, type):
        return env  # to be refused as any other class is
    members = {m: getattr(env, m) for m in ("gamma", "reset", "step") if hasattr(env, m)}
    stand_in = type(name, (), {"n_actions": 1})()  # the same name, for the sake of error messages
    vars(stand_in).update(members)
    return stand_in


def _with_time_limit(env: Any, options: dict[str, Any]) -> dict[str, Any]:
    """Updates fade as γᵗ, so an endless episode would soon stop teaching the actor anything."""
    if options.get("max_steps") is not None or not hasattr(env, "gamma"):
        return options
    far = horizon(checks.fraction("gamma", env.gamma))
    # A run that is counted in steps has no default limit to fall back on.
    if far <= DEFAULT_MAX_STEPS or (env.gamma < 1 and options.get("steps") is not None):
        return options | {"max_steps": far}
    return options


def _refuse_other_weightings(options: dict[str, Any], **step_sizes: Any) -> None:
    if options.get("experience") is not None:
        raise ValueError("a policy gradient needs the policy's own episodes: leave experience= out")
    for name, given in step_sizes.items():
        if isinstance(given, Schedule) and given.by == "visits":
            raise ValueError(
                f"{name} counts visits, but a gradient step must be the same for every state: "
                'give the schedule by="step" or by="episode"'
            )
