"""REINFORCE and actor-critic: make each action likelier by how well things went after it."""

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
from rlnotes.tabular.n_step import look_ahead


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


@compiled
def actor_critic_loop(
    env: Monitor,
    policy: ScoredPolicy,
    phi: Features,
    w: Floats,
    alpha: Rate,
    alpha_w: Rate,
    rng: Rng,
    n: int = 1,
) -> None:
    while env.has_budget():
        s, done, waiting = env.reset(rng), False, []
        discount = 1.0  # γᵗ
        while not done:
            a = policy.act(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            waiting.append((s, a, r))
            s, done = s_next, terminated or truncated

            while len(waiting) == n or (done and len(waiting) > 0):
                G = 0.0 if terminated else phi.dot(w, s)
                for k in range(len(waiting) - 1, -1, -1):
                    _, _, r = waiting[k]
                    G = r + env.gamma * G
                s_t, a_t, _ = waiting.pop(0)
                delta = G - phi.dot(w, s_t)
                phi.add_to(w, alpha_w.next(s_t) * delta, s_t)
                policy.add_score(policy.theta, alpha.next(s_t) * discount * delta, s_t, a_t)
                discount *= env.gamma


@takes(ACTOR)
def actor_critic(env: ContinuousEnvironment, *, n: int = 1, **options: Any) -> ActorRun:
    """Learn a policy and its values together, at every step, from ``n``-step returns.

    ``n`` is from 1 to 10,000. See :ref:`actor-options`.
    """
    n = look_ahead(n)
    return actor_and_critic(env, n + 1, **options).run(actor_critic_loop, n=n)


@takes(ACTOR)
def run_policy_gradient(loop: Callable[..., None], env: Any, **options: Any) -> ActorRun:
    """Run your own ``loop(env, policy, phi, w, alpha, alpha_w, rng)`` as :func:`reinforce` is."""
    return actor_and_critic(env, **options).run(loop, "env policy phi w alpha alpha_w rng")
