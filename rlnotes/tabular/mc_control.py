"""On-policy Monte Carlo control: average the returns of a policy that follows the averages."""

from typing import Any

import numpy as np

from rlnotes.core import checks
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.problems.environment import Environment
from rlnotes.running.acting import Actor, Policy
from rlnotes.running.monitor import Monitor
from rlnotes.running.runs import ControlRun
from rlnotes.running.schedules import Rate, Schedule
from rlnotes.tabular.setup import SAMPLE_AVERAGE, ControlSetup, takes_options
from rlnotes.tabular.stalling import warn_if_stalled

_STALL_ADVICE = (
    "An average is slow to forget the returns of early policies; try more episodes, "
    "a fixed alpha, or sarsa"
)


@compiled
def mc_control_loop(
    env: Monitor,
    behaviour: Actor,
    q: Floats,
    alpha: Rate,
    rng: Rng,
    pi: Policy,
    every_visit: bool = False,
) -> None:
    earlier_visits = np.zeros(q.shape, np.int64)
    while env.has_budget():
        s, done, episode = env.reset(rng), False, []
        while not done:
            a = behaviour.act(s, rng)  # drawn from pi, which follows q
            s_next, r, terminated, truncated = env.step(s, a, rng)
            episode.append((s, a, r))
            earlier_visits[s, a] += 1
            s, done = s_next, terminated or truncated

        G = 0.0 if terminated else pi.average(q, s)  # a time limit is not the end
        for s, a, r in episode[::-1]:
            G = r + env.gamma * G
            earlier_visits[s, a] -= 1
            if every_visit or earlier_visits[s, a] == 0:
                q[s, a] += alpha.next(s, a) * (G - q[s, a])


@takes_options(ControlSetup)
def mc_control(
    env: Environment,
    *,
    visits: str = "first",
    alpha: float | Schedule = SAMPLE_AVERAGE,
    **options: Any,
) -> ControlRun:
    """Estimate the behaviour's own action values from returns, after each episode.

    The default behaviour is ε-greedy for the estimates, so it improves as they do. ``visits`` is
    ``"first"`` or ``"every"``, and the default step size takes the plain average. The unseen tail
    of a truncated episode is replaced by the behaviour's mean estimate in its last state.

    Where the first episodes are very costly, as on the cliff, they outweigh the later ones for a
    long time. On an MDP where γ = 1 or every step costs, there is a warning if the greedy policy
    cannot terminate from a start. See :ref:`learner-options`.
    """
    every_visit = checks.one_of("visits", visits, ["first", "every"]) == "every"
    setup = ControlSetup(env, alpha=alpha, **options)
    setup.keep_whole_episodes()
    setup.report_only_data()
    mc_control_loop(
        setup.env, setup.behaviour, setup.q, setup.alpha, setup.rng, setup.policy, every_visit
    )
    run = setup.result()
    setup.warn_if_one_episode(run)
    if options.get("behaviour") is None:
        warn_if_stalled(env, run.policy, _STALL_ADVICE)
    return run
