"""ε-greedy: take the best-looking arm, except now and then."""

from typing import Any

from numpy.typing import ArrayLike

from rlnotes.bandits.ledger import Ledger
from rlnotes.bandits.runs import BanditRun
from rlnotes.bandits.setup import BanditSetup
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng, Seed
from rlnotes.problems.environment import Environment
from rlnotes.problems.greedy import greedy_action, random_action
from rlnotes.running.schedules import Rate, Schedule
from rlnotes.tabular.setup import DEFAULT_EPSILON, SAMPLE_AVERAGE


@compiled
def epsilon_greedy_bandit_loop(
    bandit: Ledger, q: Floats, epsilon: Rate, alpha: Rate, rng: Rng
) -> None:
    while bandit.has_budget():
        s = bandit.next_context(rng)
        explore = rng.random() < epsilon.next(s)
        a = random_action(q[s], rng) if explore else greedy_action(q[s], rng)
        r = bandit.pull(s, a, rng)
        q[s, a] += alpha.next(s, a) * (r - q[s, a])


def epsilon_greedy_bandit(
    env: Environment,
    *,
    steps: int,
    epsilon: float | Schedule = DEFAULT_EPSILON,
    alpha: float | Schedule = SAMPLE_AVERAGE,
    initial: Any = None,
    record_at: ArrayLike | None = None,
    rng: Seed = None,
) -> BanditRun:
    """Pull a random arm with probability ``epsilon``, and otherwise the best-looking one.

    ``epsilon`` is a number or a schedule. See :ref:`bandit-options`.
    """
    setup = BanditSetup(
        env, steps=steps, alpha=alpha, initial=initial, record_at=record_at, rng=rng
    )
    rate = setup.exploration(epsilon)
    epsilon_greedy_bandit_loop(setup.bandit, setup.q, rate, setup.alpha, setup.rng)
    return setup.result()
