"""Softmax: pull an arm the more often, the better it looks."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.bandits.ledger import Ledger
from rlnotes.bandits.runs import BanditRun
from rlnotes.bandits.setup import BanditSetup
from rlnotes.core import checks
from rlnotes.core.compilation import compiled
from rlnotes.core.sampling import draw
from rlnotes.core.types import Floats, Rng, Seed
from rlnotes.problems.environment import Environment
from rlnotes.running.schedules import Rate, Schedule
from rlnotes.tabular.setup import SAMPLE_AVERAGE


@compiled
def softmax_bandit_loop(bandit: Ledger, q: Floats, tau: float, alpha: Rate, rng: Rng) -> None:
    cumulative = np.zeros(q.shape[1])
    while bandit.has_budget():
        s = bandit.next_context(rng)
        best, total = max(q[s]), 0.0
        for a in range(q.shape[1]):
            total += math.exp((q[s, a] - best) / tau)  # at most 1, so it cannot overflow
            cumulative[a] = total
        cumulative /= total
        a = draw(cumulative, 0, q.shape[1] - 1, rng)
        r = bandit.pull(s, a, rng)
        q[s, a] += alpha.next(s, a) * (r - q[s, a])


def softmax_bandit(
    env: Environment,
    *,
    steps: int,
    tau: float = 0.25,
    alpha: float | Schedule = SAMPLE_AVERAGE,
    initial: Any = None,
    record_at: ArrayLike | None = None,
    rng: Seed = None,
) -> BanditRun:
    """Pull each arm with a probability proportional to ``exp(q / tau)``.

    The temperature ``tau`` is in the units of the rewards. See :ref:`bandit-options`.
    """
    tau = checks.positive("tau", tau)
    setup = BanditSetup(
        env, steps=steps, alpha=alpha, initial=initial, record_at=record_at, rng=rng
    )
    softmax_bandit_loop(setup.bandit, setup.q, tau, setup.alpha, setup.rng)
    return setup.result()
