"""Off-policy semi-gradient TD: weight each update by the importance ratio of its action."""

from typing import Any

from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.linear.features import Features
from rlnotes.linear.off_policy_setup import OffPolicySetup
from rlnotes.linear.runs import LinearValueRun
from rlnotes.linear.setup import AnyEnvironment
from rlnotes.running.acting import Behaviour, Policy
from rlnotes.running.monitor import Monitor
from rlnotes.running.schedules import Rate
from rlnotes.tabular.setup import takes_options


@compiled
def off_policy_td_loop(
    env: Monitor, behaviour: Behaviour, pi: Policy, phi: Features, w: Floats, alpha: Rate, rng: Rng
) -> None:
    while env.has_budget():
        s, done = env.reset(rng), False
        while not done:
            a, b = behaviour.act_with_probability(s, rng)
            s_next, r, terminated, truncated = env.step(s, a, rng)
            rho = pi.probability(s, a) / b
            gamma = 0.0 if terminated else env.gamma
            delta = r + gamma * phi.dot(w, s_next) - phi.dot(w, s)
            phi.add_to(w, alpha.next(s) * rho * delta, s)  # w += α ρ δ φ(s)
            s, done = s_next, terminated or truncated


@takes_options(OffPolicySetup)
def off_policy_td(env: AnyEnvironment, policy: Any = None, **options: Any) -> LinearValueRun:
    """Estimate the values of ``policy`` by linear TD(0), while ``behaviour`` acts.

    With features other than a table it may diverge, whatever the step size, and the result then
    says so. See :ref:`off-policy-options`.
    """
    setup = OffPolicySetup(env, policy, **options)
    off_policy_td_loop(
        setup.env, setup.behaviour, setup.pi, setup.phi, setup.w, setup.alpha, setup.rng
    )
    return setup.result()
