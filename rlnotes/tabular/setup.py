"""Turn the options that all learners share into the arguments of a loop."""

import inspect
import warnings
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks
from rlnotes.core.labels import suggestion
from rlnotes.core.missing import with_gaps
from rlnotes.core.types import Bools, Floats, Seed
from rlnotes.problems.environment import Environment, GuardedEnvironment, Problem, as_problem
from rlnotes.problems.episodes import Episode, episode_list
from rlnotes.problems.masks import heeding
from rlnotes.problems.mdp import MDP
from rlnotes.problems.policies import PolicyLike, policy_table
from rlnotes.running.acting import Actor, EpsilonGreedy, FixedPolicy, Policy, fixed_policy, obeying
from rlnotes.running.evidence import Noting
from rlnotes.running.monitor import episode_records, monitor
from rlnotes.running.playback import Playback, RecordedActor, playback, stored_steps
from rlnotes.running.runs import ControlRun, PredictionRun, Run
from rlnotes.running.schedules import STEPS, Rate, Schedule, decay, exploration_rate, step_size
from rlnotes.running.time_limit import at_most
from rlnotes.tabular.initial import initial_values, passed_over, supplied
from rlnotes.tabular.support import counted, supported, supported_pairs

_Learner = TypeVar("_Learner", bound=Callable[..., Any])

SAMPLE_AVERAGE = decay()
DEFAULT_ALPHA = 0.1
DEFAULT_EPSILON = 0.1
LONGEST_KEPT_EPISODE = 10_000_000  # each step takes some tens of bytes


class Setup:
    """The checked options of one run: ``env``, ``alpha`` and ``rng`` are ready for a loop."""

    _policy_learns = False
    continuous = False
    _initial: Any = None
    keeps_guess = False  # whether an entry with no data is reported as it began, or masked

    def __init__(
        self,
        problem: Problem,
        estimate: Floats,
        *,
        episodes: int | None = None,
        steps: int | None = None,
        experience: Iterable[Episode] | None = None,
        max_steps: int | None = None,
        alpha: float | Schedule = DEFAULT_ALPHA,
        record_at: ArrayLike | None = None,
        rng: Seed = None,
        **unknown: Any,
    ) -> None:
        for name in unknown:
            raise TypeError(f"unknown option {name!r}. {suggestion(name, _options(type(self)))}")
        self.problem = problem
        self._estimate = estimate
        self._playback: Playback | None = None
        if experience is not None:
            recorded = [episode for episode in episode_list(experience) if len(episode)]
            self._playback = playback(problem, recorded, needs_actions=estimate.ndim == 2)
            if episodes is None and steps is None:
                episodes = len(recorded)
            _require_enough(recorded, episodes, steps, max_steps)
            max_steps = max(map(len, recorded))
        self.env = monitor(
            problem.simulator if self._playback is None else self._playback,
            problem.gamma,
            estimate,
            episodes=episodes,
            steps=steps,
            max_steps=max_steps,
            record_at=record_at,
            n_states=0 if self.continuous else problem.n_states,
            learning=self._policy_learns,
            certain=not self.continuous and _moves_are_certain(problem),
        )
        self.tried = np.zeros((0, 0) if self.continuous else problem.shape, dtype=bool)
        self.env = self.env._replace(inner=self.noting(self.env.inner))
        self._clock, self._alpha = self.env.clock, alpha
        self.alpha = self.new_step_size()
        self.rng = checks.generator(rng)
        self._has_time_limit = max_steps is not None or steps is None
        if max_steps is None and isinstance(problem, MDP):
            _warn_of_dead_ends(problem)

    def noting(self, simulator: Any) -> Any:
        """``simulator``, with its steps marked in ``tried`` if the states are numbered."""
        return simulator if self.continuous else Noting(simulator, self.tried)

    def ends(self) -> Bools:
        """The states known to be worth 0. A reader's class may show them only by ending there."""
        ends = self.problem.terminal.copy()
        if isinstance(self.problem, GuardedEnvironment) and self._initial is None:
            ends[list(self.problem.ended_in)] = True
            if self._playback is not None:
                ends[self._playback.states[self._playback.terminated]] = True
            ends &= ~self.tried.any(axis=1)
        return ends

    def _taken(self) -> Bools:
        """The pairs whose steps the learner has learned from."""
        return self.tried

    def _with_data(self, pairs: bool, q: Floats | None = None, valued: Any = False) -> Bools:
        """The pairs, or the states, whose values the run's steps support.

        Args:
            pairs: Whether the values are those of pairs.
            q: The table whose maxima the values may go on by.
            valued: The states that have a value even if they were never left.
        """
        taken, gamma = self._taken(), self.problem.gamma
        if self._playback is None or self._initial is not None:
            return taken if pairs else np.asarray(taken.any(axis=1))
        log = counted(stored_steps(self._playback)).select(np.arange(self._clock[STEPS]))
        if pairs:
            return taken & supported_pairs(log, self.problem.shape, gamma, q, valued)
        if taken is not self.tried:  # which knows nothing of a log's actions in prediction
            log = log.select(taken[log.state, log.action])
        return supported(log, (self.problem.n_states, 1), gamma, valued=valued)[:, 0]

    def estimates(self, name: str, table: Floats, usable: Bools | None = None) -> dict[str, Any]:
        """The result's table and its ``estimated``. A learner may say which had ``usable`` data."""
        estimated = self._with_data(True, table) if table.ndim == 2 else self._with_data(False)
        estimated = estimated & (True if usable is None else usable)
        if self._initial is not None:
            estimated |= supplied(self.problem, self._initial, table.shape)
        estimated[self.ends()] = True
        live = self.problem.available if table.ndim == 2 else np.True_
        shown = table if self.keeps_guess else with_gaps(table, live & ~estimated)
        return {name: shown, "estimated": estimated & live}

    def keep_whole_episodes(self, room: int | None = None) -> None:
        """Stop episodes before they fill the memory of a loop that stores each one."""
        if self._playback is None:
            limit = at_most(self.env.limit, room or LONGEST_KEPT_EPISODE)
            self.env = self.env._replace(limit=limit)

    def warn_if_one_episode(self, run: Run) -> None:
        """For a learner that gains only one sample, or one improvement, from an episode."""
        if not self._has_time_limit and len(run.lengths) == 1 and run.truncated[0]:
            warnings.warn(
                "all the steps went into one unfinished episode, and this method learns only "
                "when one ends, so do not trust the estimates. Give max_steps=",
                stacklevel=3,
            )

    def new_step_size(self) -> Rate:
        """The run's step size with fresh counts, as a second table of estimates needs."""
        columns = self.problem.n_actions if self._estimate.ndim == 2 else 1
        return step_size(self._alpha, self.env.clock, (self.problem.n_states, columns))

    def _actor(self, policy: Policy) -> Actor:
        return policy if self._playback is None else RecordedActor(self._playback, policy)

    def _records(self) -> dict[str, Any]:
        live = self.problem.available if self._estimate.ndim == 2 else slice(None)
        if not np.isfinite(self._estimate[live]).all():
            raise ValueError("the estimates overflowed: check the update and the rewards' scale")
        return {
            **episode_records(self.env),
            "history": self.env.history.reshape(-1, *self._estimate.shape),
            "record_at": self.env.record_at[:-1],
            "states": self.problem.states,
            "_guessed": self._initial is not None,
        }


class PredictionSetup(Setup):
    """Adds the table ``v`` and the ``policy`` that acts."""

    def __init__(
        self, env: Environment, policy: PolicyLike, *, initial: Any = None, **options: Any
    ) -> None:
        problem = as_problem(env)
        self.v = initial_values(problem, initial, (problem.n_states,))
        self._initial, self.keeps_guess = initial, initial is not None
        super().__init__(problem, self.v, **options)
        if self._playback is not None and policy is not None:
            raise ValueError("experience= already fixes what was done, so leave the policy out")
        if self._playback is not None:
            policy = problem.available.argmax(axis=1)  # playback ignores the action
        self.policy = self._actor(obeying(problem, policy_table(problem, policy)))

    def result(self, usable: Bools | None = None) -> PredictionRun:
        """What the loop has learned and recorded."""
        return PredictionRun(**self._records(), **self.estimates("v", self.v, usable))


class ControlSetup(Setup):
    """Adds the table ``q``, the behaviour's ``policy``, and the ``behaviour`` that acts.

    An action that a log or a fixed behaviour never takes has no value to compare, so unless
    ``initial`` gives it one, it is ``hidden``: ``-inf`` in ``q`` until the result is made.
    """

    _generalises = False

    def __init__(
        self,
        env: Environment,
        *,
        epsilon: float | Schedule | None = None,
        behaviour: PolicyLike = None,
        initial: Any = None,
        **options: Any,
    ) -> None:
        problem = as_problem(env)
        self.q = heeding(problem, initial_values(problem, initial, problem.shape))
        self._initial = initial
        self._policy_learns = behaviour is None
        super().__init__(problem, self.q, **options)
        self.policy: Policy
        if behaviour is None:
            epsilon = DEFAULT_EPSILON if epsilon is None else epsilon
            rate = exploration_rate(epsilon, self.env.clock, problem.n_states)
            self.policy = EpsilonGreedy(self.q, rate)
        elif epsilon is None:
            self.policy = obeying(problem, policy_table(problem, behaviour))
        else:
            raise ValueError("give epsilon= to act ε-greedily or behaviour= to fix the policy")
        self.behaviour = self._actor(self.policy)
        explores = behaviour is None and self._playback is None
        self.keeps_guess = explores or initial is not None
        self.hidden: Bools | None = None
        if not self.keeps_guess and not self._generalises:
            self._hide_untaken()

    def _hide_untaken(self) -> None:
        fixed = self.policy.probabilities if isinstance(self.policy, FixedPolicy) else None
        taken = self.problem.available.copy() if fixed is None else fixed > 0
        if self._playback is not None:
            log, logged = stored_steps(self._playback), np.zeros_like(taken)
            logged[log.state, log.action] = True
            taken = logged & (logged & taken).any(axis=1, keepdims=True)
        self.hidden = passed_over(self.problem, taken)
        self.q[self.hidden] = -np.inf
        if fixed is not None and self._playback is not None:  # it acts where an episode is cut
            self.behaviour = self._actor(fixed_policy(fixed * ~self.hidden))

    def report_only_data(self) -> None:
        """For a learner that only averages or samples, so that no first guess is its result."""
        self.keeps_guess = self._initial is not None

    def another_table(self) -> Floats:
        """A copy of ``q`` in which the same actions will be unavailable."""
        return heeding(self.problem, self.q.copy())

    def require_values_for(self, target: Policy) -> None:
        """Refuse a fixed ``target`` whose mean would count an action that is never taken."""
        if self.hidden is not None and isinstance(target, FixedPolicy):
            for s, a in np.argwhere(self.hidden & (target.probabilities > 0))[:1]:
                raise ValueError(
                    f"the target may take {self.problem.actions[a]!r} in state "
                    f"{self.problem.states[s]!r}, which is never tried, so its values cannot be "
                    "learned. To count a guess for that action, give initial="
                )

    def target_policy(self, target: PolicyLike) -> Policy:
        """The policy to learn about: a fixed one, ``"greedy"``, or by default the behaviour."""
        if target is None:
            return self.policy
        if isinstance(target, str):
            checks.one_of("a target given by name", target, ["greedy"])
            never = exploration_rate(0.0, self.env.clock, self.problem.n_states)
            return EpsilonGreedy(self.q, never)
        return obeying(self.problem, policy_table(self.problem, target))

    def result(self, usable: Bools | None = None) -> ControlRun:
        """What the loop has learned and recorded."""
        history = self.env.history.reshape(-1, *self.q.shape)
        if self.hidden is not None:
            self.q[self.hidden], history[:, self.hidden] = 0, 0
        if getattr(self.problem, "masks", None):
            masked = ~self.problem.available
            self.q[masked], history[:, masked] = -np.inf, -np.inf
        estimates = self.estimates("q", self.q, usable)
        return ControlRun(actions=self.problem.actions, **self._records(), **estimates)


def takes_options(setup: type[Setup]) -> Callable[[_Learner], _Learner]:
    """Spell out a learner's ``**options`` in its signature, for help and tab completion."""

    def spell_out(learner: _Learner) -> _Learner:
        signature = inspect.signature(learner)
        own = {name: p for name, p in signature.parameters.items() if p.kind != p.VAR_KEYWORD}
        shared = [p for name, p in _options(setup).items() if name not in own]
        vars(learner)["__signature__"] = signature.replace(parameters=[*own.values(), *shared])
        return learner

    return spell_out


def _options(setup: type[Setup]) -> dict[str, inspect.Parameter]:
    every = [*inspect.signature(Setup).parameters.values()]
    every += inspect.signature(setup).parameters.values()
    return {p.name: p for p in every if p.kind == p.KEYWORD_ONLY}


@takes_options(PredictionSetup)
def run_prediction(
    loop: Callable[..., None], env: Environment, policy: PolicyLike = None, **options: Any
) -> PredictionRun:
    """Run your own ``loop(env, policy, v, alpha, rng)`` with the options of :func:`td0`."""
    setup = PredictionSetup(env, policy, **options)
    checks.function("loop", loop)(setup.env, setup.policy, setup.v, setup.alpha, setup.rng)
    return setup.result()


@takes_options(ControlSetup)
def run_control(loop: Callable[..., None], env: Environment, **options: Any) -> ControlRun:
    """Run your own ``loop(env, behaviour, q, alpha, rng)`` with :func:`q_learning`'s options."""
    setup = ControlSetup(env, **options)
    checks.function("loop", loop)(setup.env, setup.behaviour, setup.q, setup.alpha, setup.rng)
    return setup.result()


def _moves_are_certain(problem: Problem) -> bool | None:
    """None if there is no table to tell from."""
    if isinstance(problem, GuardedEnvironment):
        return None
    tables = [problem] if isinstance(problem, MDP) else [problem.before, problem.after]
    return all(len(mdp.outcomes.state) == np.count_nonzero(mdp.available) for mdp in tables)


def _warn_of_dead_ends(mdp: MDP) -> None:
    """The solvers count such a state as an end, and array layouts have no other way to mark one."""
    for s in mdp.dead_ends[:1]:
        warnings.warn(
            f"state {mdp.states[s]!r} can never be left, yet is not terminal, so a learner that "
            "gets there wastes the rest of its time. List it in terminal= when building the MDP",
            stacklevel=2,
        )


def _require_enough(
    recorded: list[Episode], episodes: int | None, steps: int | None, max_steps: int | None
) -> None:
    if max_steps is not None:
        raise ValueError("experience= already fixes where episodes end, so leave max_steps out")
    limits = [("episodes", episodes, len(recorded)), ("steps", steps, sum(map(len, recorded)))]
    for name, asked, held in limits:
        if asked is not None and checks.count(name, asked) > held:
            raise ValueError(f"{name} is {asked}, but the experience holds only {held}")
