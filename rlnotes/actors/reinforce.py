"""REINFORCE: make each action more likely in proportion to the return that followed it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlnotes.actors.parameters import ACTOR, actor_and_critic
from rlnotes.actors.policies import ScoredPolicy
from rlnotes.actors.runs import ActorRun
from rlnotes.core import checks
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.linear.features import Features
from rlnotes.problems.environment import ContinuousEnvironment
from rlnotes.running.monitor import Monitor
from rlnotes.running.options import takes
from rlnotes.running.schedules import Rate


@compiled
def reinforce_loop(
    env: Monitor,
    policy: ScoredPolicy,
    phi: Features,
    w: Floats,
    alpha: Rate,
    alpha_w: Rate,
    rng: Rng,
    baseline: bool = True,
) -> None:
    change = np.zeros(len(policy.theta))
    while env.has_budget():
        s, done, episode = env.reset(rng), False, []
        while not done:
            a = policy.act(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            episode.append((s, a, r, phi.dot(w, s) if baseline else 0.0))
            s, done = s_next, terminated or truncated

        G = 0.0 if terminated else phi.dot(w, s)  # a time limit is not the end
        for t in range(len(episode) - 1, -1, -1):
            s, a, r, b = episode[t]
            G = r + env.gamma * G
            policy.add_score(change, alpha.next(s) * env.gamma**t * (G - b), s, a)
            phi.add_to(w, alpha_w.next(s) * (G - phi.dot(w, s)), s)
        for s, _, _, _ in episode:
            policy.absorb(change, s)  # θ += change, in the entries that the episode used


@takes(ACTOR)
def reinforce(env: ContinuousEnvironment, *, baseline: bool = True, **options: Any) -> ActorRun:
    """Climb the gradient of the expected return, estimated from each whole episode.

    The critic is learned by gradient Monte Carlo. It is subtracted from the returns if
    ``baseline`` is true, and in either case it completes the return of a truncated episode.
    See :ref:`actor-options`.
    """
    baseline = checks.flag("baseline", baseline, "For a fixed one, give initial_w= and alpha_w=0")
    setup = actor_and_critic(env, **options)
    setup.learns_at_ends = True
    return setup.run(reinforce_loop, baseline=baseline)


@takes(ACTOR)
def run_policy_gradient(loop: Callable[..., None], env: Any, **options: Any) -> ActorRun:
    """Run your own ``loop(env, policy, phi, w, alpha, alpha_w, rng)`` as :func:`reinforce` is."""
    return actor_and_critic(env, **options).run(loop, "env policy phi w alpha alpha_w rng")
