"""Actor-critic: judge each action by n rewards and the critic's opinion of what comes next."""

from typing import Any

from rlnotes.actors.parameters import ACTOR, actor_and_critic
from rlnotes.actors.policies import ScoredPolicy
from rlnotes.actors.runs import ActorRun
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.linear.features import Features
from rlnotes.problems.environment import ContinuousEnvironment
from rlnotes.running.monitor import Monitor
from rlnotes.running.options import takes
from rlnotes.running.schedules import Rate
from rlnotes.tabular.n_step import look_ahead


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
