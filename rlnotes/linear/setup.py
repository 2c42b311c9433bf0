"""Turn features, and the options that all learners share, into the arguments of a linear loop."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks
from rlnotes.core.types import Bools
from rlnotes.linear.continuous import (
    ContinuousEnvironment,
    EncodedProblem,
    continuous_policy,
    is_continuous,
)
from rlnotes.linear.divergence import FusedMonitor, new_fuse
from rlnotes.linear.feature_maps import FeaturesLike, sparse_rows
from rlnotes.linear.features import stored_features
from rlnotes.linear.greedy import LinearEpsilonGreedy
from rlnotes.linear.layout import Layout, action_layout
from rlnotes.linear.runs import LinearQRun, LinearValueRun, Readout
from rlnotes.problems.environment import Environment, as_problem
from rlnotes.problems.masks import heeding
from rlnotes.problems.policies import policy_table
from rlnotes.running.acting import EpsilonGreedy, obeying
from rlnotes.running.monitor import episode_records
from rlnotes.running.schedules import STEPS, Rate, Schedule, exploration_rate, step_size
from rlnotes.running.time_limit import SHORT_WAIT
from rlnotes.tabular.setup import (
    DEFAULT_ALPHA,
    DEFAULT_EPSILON,
    LONGEST_KEPT_EPISODE,
    Setup,
    takes_options,
)

AnyEnvironment = Environment | ContinuousEnvironment


class LinearSetup(Setup):
    """The checked options of one run: ``env``, ``phi``, ``w``, ``alpha`` and ``rng``.

    In a continuous problem a loop may use only the last ``remembers`` states of the episode, or
    all of them if that is ``None``.
    """

    problem: Any
    env: Any  # a FusedMonitor around `monitor`

    def __init__(
        self,
        env: Any,
        features: FeaturesLike,
        pairs: bool,
        remembers: int | None,
        initial: ArrayLike | None,
        alpha: float | Schedule | None,
        options: dict[str, Any],
    ) -> None:
        self.fuse = new_fuse()
        self.continuous = is_continuous(env)
        self._is_table = features is None
        self._initial, self.keeps_guess = initial, initial is not None
        problem: Any
        if self.continuous:
            if options.get("experience") is not None:
                raise ValueError("experience= needs a problem whose states are numbered")
            rows = _longest_episode(options) + 1 if remembers is None else remembers
            thrifty = remembers is None and options.get("max_steps") is None
            problem = EncodedProblem(env, features, rows, self.fuse, options.get("rng"), thrifty)
            self.phi, source = problem.phi, problem.encoder
            self.available = np.broadcast_to(True, problem.shape)
            layout = Layout(self.phi.d, problem.n_actions if pairs else 1)
            squared_norm = max(1.0, problem.example_features @ problem.example_features)
        else:
            problem = as_problem(env)
            source = sparse_rows(problem, features, pairs=pairs)
            self.phi = stored_features(source, problem.n_states, self.fuse)
            self.available = problem.available
            layout = action_layout(problem, source) if pairs else Layout(self.phi.d)
            squared_norm = (self.phi.values**2).sum(axis=1).max()
        self._readout = Readout(source, problem.states, layout, self.available if pairs else None)
        self.w = layout.vector("initial", 0.0 if initial is None else initial)
        self.fuse.allow_for(np.abs(self.w).max())
        self._given_alpha = DEFAULT_ALPHA / squared_norm if alpha is None else alpha
        # The base class knows an estimate of action values by its two axes.
        super().__init__(problem, self.w[None] if pairs else self.w, **options)
        if remembers is None:
            self.keep_whole_episodes(problem.n_states - 1 if self.continuous else None)
        self.monitor = self.env
        self.env = FusedMonitor(self.monitor, problem.gamma, self.fuse)

    def new_step_size(self) -> Rate:
        """The run's step size with fresh counts."""
        return self.step_size(self._given_alpha)

    def step_size(self, given: float | Schedule, name: str = "alpha") -> Rate:
        """A step size for weights. A constant may exceed 1, since features may be small."""
        if isinstance(given, Schedule) and given.by == "visits" and not self._is_table:
            raise ValueError(
                f"{name} counts visits, but states that share weights must share a step size: "
                'give the schedule by="step" or by="episode"'
            )
        clock = getattr(self, "monitor", self.env).clock
        if callable(given):
            return step_size(given, clock, self.problem.shape, name)
        size = checks.positive(name, given)
        return step_size(1.0, clock, (1, 1))._replace(start=size, end=size)

    def fixed_policy(self, policy: Any) -> Any:
        """A policy that learning does not change, with ``act`` and ``probability``."""
        if self.continuous:
            return continuous_policy(self.problem, policy)
        return obeying(self.problem, policy_table(self.problem, policy))

    def records(self) -> dict[str, Any]:
        """The fields of a :class:`WeightRun`."""
        monitor = self.monitor
        if not np.isfinite(self.w).all():
            raise ValueError("the weights overflowed: scale down the features or the rewards")
        steps = monitor.clock[STEPS]
        times = monitor.record_at[:-1]
        monitor.history[times > monitor.clock[monitor.unit]] = self.w
        return {
            "w": self._readout.layout.shown(self.w),
            "diverged_at": float(steps) if self.fuse.blown[0] else np.inf,
            **episode_records(monitor),
            "history": self._readout.layout.shown(monitor.history),
            "record_at": times,
            "states": self.problem.states,
            "_guessed": self._initial is not None,
            "_readout": self._readout,
            **self._evidence(),
        }

    def _evidence(self) -> dict[str, Bools]:
        """A value has data if it shares a feature with one that was met, or has no features."""
        if self.continuous:
            nothing = np.zeros(0, dtype=bool)
            return {"estimated": nothing, "_gaps": nothing, "_idle": nothing}
        pairs = self._readout.available is not None
        valued: Any = False
        if self._playback is not None and not self._is_table:  # by the features of other states
            taken: Any = self._taken()
            _, gaps = self._readout.without_data(taken if pairs else taken.any(axis=1))
            valued = (~gaps & self.available).any(axis=1) if pairs else ~gaps
        met = self._with_data(pairs, valued=valued)
        met = met | (np.size(self._initial) > 1)  # first weights count as data
        idle, gaps = self._readout.without_data(met)
        if self._is_table:
            gaps[self.ends()] = False
        estimated = ~gaps & self.available if pairs else ~gaps
        return {"estimated": estimated, "_gaps": gaps & (not self.keeps_guess), "_idle": idle}


class LinearPredictionSetup(LinearSetup):
    """Adds the ``policy`` that acts."""

    def __init__(
        self,
        env: AnyEnvironment,
        policy: Any,
        remembers: int | None = 2,
        /,
        *,
        features: FeaturesLike = None,
        initial: ArrayLike | None = None,
        alpha: float | Schedule | None = None,
        **options: Any,
    ) -> None:
        super().__init__(env, features, False, remembers, initial, alpha, options)
        if self._playback is not None and policy is not None:
            raise ValueError("experience= already fixes what was done, so leave the policy out")
        if self._playback is not None:
            policy = self.available.argmax(axis=1)  # playback ignores the action
        self.policy = self._actor(self.fixed_policy(policy))

    def result(self) -> LinearValueRun:
        """What the loop has learned and recorded."""
        return LinearValueRun(**self.records())


class LinearControlSetup(LinearSetup):
    """Adds the behaviour's ``policy``, and the ``behaviour`` that acts."""

    def __init__(
        self,
        env: AnyEnvironment,
        remembers: int | None = 2,
        /,
        *,
        features: FeaturesLike = None,
        epsilon: float | Schedule | None = None,
        behaviour: Any = None,
        initial: ArrayLike | None = None,
        alpha: float | Schedule | None = None,
        **options: Any,
    ) -> None:
        self._policy_learns = behaviour is None
        super().__init__(env, features, True, remembers, initial, alpha, options)
        self.policy: Any
        if behaviour is None:
            self.policy = self.epsilon_greedy(DEFAULT_EPSILON if epsilon is None else epsilon)
        elif epsilon is None:
            self.policy = self.fixed_policy(behaviour)
        else:
            raise ValueError("give epsilon= to act ε-greedily or behaviour= to fix the policy")
        self.behaviour = self._actor(self.policy)
        self.keeps_guess |= behaviour is None and self._playback is None

    def epsilon_greedy(self, epsilon: float | Schedule) -> LinearEpsilonGreedy:
        """The policy that is ε-greedy for the weights as they change."""
        if self.continuous and isinstance(epsilon, Schedule) and epsilon.by == "visits":
            raise ValueError(
                'real-valued states do not recur, so give epsilon by="step" or by="episode"'
            )
        rate = exploration_rate(epsilon, self.monitor.clock, self.problem.n_states)
        q = heeding(self.problem, np.zeros(self.problem.shape), other=0.0)
        if not self.continuous:
            q[~self.available] = -np.inf
        return LinearEpsilonGreedy(self.phi, self.w, EpsilonGreedy(q, rate))

    def result(self) -> LinearQRun:
        """What the loop has learned and recorded."""
        return LinearQRun(actions=self.problem.actions, **self.records())


@takes_options(LinearPredictionSetup)
def run_linear_prediction(
    loop: Callable[..., None], env: AnyEnvironment, policy: Any = None, **options: Any
) -> LinearValueRun:
    """Run your own ``loop(env, policy, phi, w, alpha, rng)`` as :func:`semi_gradient_td` is run."""
    checks.function("loop", loop)
    setup = LinearPredictionSetup(env, policy, **options)
    loop(setup.env, setup.policy, setup.phi, setup.w, setup.alpha, setup.rng)
    return setup.result()


@takes_options(LinearControlSetup)
def run_linear_control(
    loop: Callable[..., None], env: AnyEnvironment, **options: Any
) -> LinearQRun:
    """Run your own ``loop(env, behaviour, phi, w, alpha, rng)`` as :func:`semi_gradient_sarsa`."""
    checks.function("loop", loop)
    setup = LinearControlSetup(env, **options)
    loop(setup.env, setup.behaviour, setup.phi, setup.w, setup.alpha, setup.rng)
    return setup.result()


def _longest_episode(options: dict[str, Any]) -> int:
    for name in ("max_steps", "steps"):
        if options.get(name) is not None:
            return min(checks.count(name, options[name]), LONGEST_KEPT_EPISODE)
    return SHORT_WAIT
