"""Upper confidence bounds: pull the arm that could plausibly be the best."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.bandits.ledger import Ledger
from rlnotes.bandits.runs import BanditRun
from rlnotes.bandits.setup import BanditSetup
from rlnotes.core import checks
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng, Seed
from rlnotes.problems.environment import Environment
from rlnotes.problems.greedy import greedy_action
from rlnotes.running.schedules import Rate, Schedule
from rlnotes.tabular.setup import SAMPLE_AVERAGE

# Above every real bonus, yet finite, so that an unavailable arm's score stays at -inf.
UNTRIED = 1e300


@compiled
def ucb_loop(bandit: Ledger, q: Floats, c: float, alpha: Rate, rng: Rng) -> None:
    pulls, visits, score = np.zeros(q.shape), np.zeros(len(q)), np.zeros(q.shape[1])
    while bandit.has_budget():
        s = bandit.next_context(rng)
        visits[s] += 1
        log_t = math.log(visits[s])
        for a in range(q.shape[1]):
            bonus = c * math.sqrt(log_t / pulls[s, a]) if pulls[s, a] > 0 else UNTRIED
            score[a] = q[s, a] + bonus
        a = greedy_action(score, rng)
        r = bandit.pull(s, a, rng)
        pulls[s, a] += 1
        q[s, a] += alpha.next(s, a) * (r - q[s, a])


def ucb(
    env: Environment,
    *,
    steps: int,
    c: float = math.sqrt(2),
    alpha: float | Schedule = SAMPLE_AVERAGE,
    initial: Any = None,
    record_at: ArrayLike | None = None,
    rng: Seed = None,
) -> BanditRun:
    """Try each arm once, and then pull the one with the highest ``q + c * sqrt(log(t) / pulls)``.

    Each context keeps its own ``t``. The default ``c`` is that of UCB1, for rewards between 0
    and 1; scale it with their range. See :ref:`bandit-options`.
    """
    c = checks.non_negative("c", c)
    setup = BanditSetup(
        env, steps=steps, alpha=alpha, initial=initial, record_at=record_at, rng=rng
    )
    ucb_loop(setup.bandit, setup.q, c, setup.alpha, setup.rng)
    return setup.result()
