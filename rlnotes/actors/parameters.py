"""An actor's parameters and its critic's weights, as one learner's estimate."""

import math
import re
from types import SimpleNamespace
from typing import Any

import numpy as np

from rlnotes.actors.policies import Gaussian, Softmax
from rlnotes.actors.runs import ActorRun, GaussianRun, SoftmaxRun
from rlnotes.core import checks
from rlnotes.core.types import Ints
from rlnotes.linear.continuous import linear_problem
from rlnotes.linear.divergence import RUNAWAY
from rlnotes.linear.feature_maps import is_of_pairs
from rlnotes.linear.weights import LINEAR, Weights, fused_records, remembering
from rlnotes.problems.guards import heeding, is_continuous
from rlnotes.running.monitor import Monitor
from rlnotes.running.options import LEARNING, Options
from rlnotes.running.schedules import Rate, Schedule
from rlnotes.running.setup import Setup
from rlnotes.running.time_limit import DEFAULT_MAX_STEPS, horizon

_CRITIC = {"critic_features": None, "alpha_w": None, "initial_w": 0.0}
_OWN = _CRITIC | {"sigma": None, "learn_sigma": True}
ACTOR = LEARNING | LINEAR | {"initial": 0.0} | _OWN
# The actor's default step is this share of the critic's, since it should be the slower of the two.
_ACTOR_PACE = 0.01
# Real actions can drive the state, and with it the features and returns, far past their first size.
_GAUSSIAN_ACTOR_PACE, _GAUSSIAN_CRITIC_PACE = 1e-4, 1e-3


class Parameters:
    """``array`` is θ followed by the critic's weights, so that both are recorded."""

    pairs = True

    def __init__(self, actor: Weights, critic: Weights, own: Any) -> None:
        self.problem, self._actor, self._critic, self._own = actor.problem, actor, critic, own
        actor.default_alpha *= _ACTOR_PACE if own.sigma is None else _GAUSSIAN_ACTOR_PACE
        critic.default_alpha *= 1.0 if own.sigma is None else _GAUSSIAN_CRITIC_PACE
        theta = actor.array if own.sigma is None else np.append(actor.array, math.log(own.sigma))
        self.array = np.append(theta, critic.array)
        self._theta, critic.array = np.split(self.array, [len(theta)])
        actor.phi.fuse.allow_for(np.abs(critic.array).max())
        critic.phi = critic.phi._replace(fuse=actor.phi.fuse)

    def arguments(self, env: Monitor) -> dict[str, Any]:
        given = self._own.alpha_w
        if given is not None and not callable(given) and checks.non_negative("alpha_w", given) == 0:
            alpha_w = self._critic.step_size(1.0, env.clock)._replace(start=0.0, end=0.0)
        else:
            alpha_w = self._critic.step_size(given, env.clock, "alpha_w")
        return self._critic.arguments(env) | {"alpha_w": alpha_w}

    def step_size(self, given: Any, clock: Ints, name: str = "alpha") -> Rate:
        return self._actor.step_size(given, clock, name)

    def policy(self, epsilon: Any, clock: Ints) -> Softmax | Gaussian:
        learn_sigma = checks.flag("learn_sigma", self._own.learn_sigma)
        if self._own.sigma is not None:
            return Gaussian(self._actor.phi, self._theta, learn_sigma)
        available = heeding(self.problem, np.array(self.problem.available, order="C"), False, True)
        return Softmax(self._actor.phi, self._theta, available, np.zeros(self.problem.n_actions))

    def result(self, setup: Setup) -> ActorRun:
        records, layout = fused_records(setup, self._actor.phi.fuse), self._actor.layout
        history, w_history = np.hsplit(records["history"], [len(self._theta)])
        fields = self._critic.fields(setup, self._critic.array, records)
        fields |= {"theta": layout.shown(self._theta), "history": layout.shown(history)}
        fields |= {"w_history": w_history, "_actor_layout": layout}
        if self._own.sigma is None:
            return SoftmaxRun(actions=self.problem.actions, **fields)
        return GaussianRun(**fields)


def actor_and_critic(env: Any, remembers: int | None = None, /, **options: Any) -> Setup:
    """A run that learns a policy beside its values."""
    own = SimpleNamespace(**{name: options.pop(name) for name in _OWN})
    given = Options(**options)
    _refuse_other_weightings(given.experience, alpha=given.alpha, alpha_w=own.alpha_w)
    _require_fitting_actions(env, own.sigma)
    if own.critic_features is None and not is_of_pairs(given.features):
        own.critic_features = given.features
    if given.max_steps is None and hasattr(env, "gamma"):
        given.max_steps = _time_limit(checks.fraction("gamma", env.gamma), given.steps)
    both = given.features, own.critic_features
    problem = linear_problem(env, given, remembers, *both, real_actions=own.sigma is not None)
    actor = Weights(problem, given.features, True, given.initial)
    if own.critic_features is given.features and not is_of_pairs(given.features):
        own.critic_features = actor
    try:
        critic = Weights(problem, own.critic_features, False, own.initial_w, "initial_w")
    except ValueError as error:
        raise ValueError(re.sub("^features", "critic_features", str(error))) from None
    given.initial = own.initial_w  # the critic's values are the estimates
    return remembering(Setup(Parameters(actor, critic, own), given), remembers)


def _require_fitting_actions(env: Any, sigma: float | None) -> None:
    name, counted = type(env).__name__, getattr(env, "n_actions", None) is not None
    if sigma is None and hasattr(env, "step") and not counted:
        raise ValueError(
            f"a {name} has no n_actions. If an action is a real number, give sigma= for a "
            "Gaussian policy"
        )
    if sigma is not None and not 1 / RUNAWAY < checks.positive("sigma", sigma) < RUNAWAY:
        raise ValueError(f"sigma must lie between {1 / RUNAWAY:g} and {RUNAWAY:g}, not {sigma:g}")
    if sigma is not None and (counted or not is_continuous(env)):
        raise ValueError(
            f"sigma= is for real-valued states and actions, but a {name} has n_states or n_actions"
        )


def _time_limit(gamma: float, steps: int | None) -> int | None:
    """Updates fade as γᵗ, so an endless episode would soon stop teaching the actor anything."""
    far = horizon(gamma)
    # A run that is counted in steps has no default limit to fall back on.
    return far if far <= DEFAULT_MAX_STEPS or (gamma < 1 and steps is not None) else None


def _refuse_other_weightings(experience: Any, **step_sizes: Any) -> None:
    if experience is not None:
        raise ValueError("a policy gradient needs the policy's own episodes: leave experience= out")
    for name, given in step_sizes.items():
        if isinstance(given, Schedule) and given.by == "visits":
            raise ValueError(
                f"{name} counts visits, but a gradient step must be the same for every state: "
                'give the schedule by="step" or by="episode"'
            )
