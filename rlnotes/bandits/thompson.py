"""Thompson sampling: pull each arm with the probability that it is the best."""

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

# Far below this range the compiled Beta sampler underflows, and then retries for ever.
_LEAST_PRIOR, _MOST_PRIOR = 0.01, 1e12


@compiled
def thompson_sampling_loop(bandit: Ledger, q: Floats, prior: tuple[float, float], rng: Rng) -> None:
    wins, losses = np.full(q.shape, prior[0]), np.full(q.shape, prior[1])
    guess = np.zeros(q.shape[1])
    while bandit.has_budget():
        s = bandit.next_context(rng)
        for a in range(q.shape[1]):
            guess[a] = rng.beta(wins[s, a], losses[s, a]) if q[s, a] > -np.inf else -np.inf
        a = greedy_action(guess, rng)
        r = bandit.pull(s, a, rng)
        if not 0 <= r <= 1:
            raise ValueError("rewards must be between 0 and 1; for others, use gaussian_thompson")
        if rng.random() < r:  # a reward of 0.3 counts as a win three times in ten
            wins[s, a] += 1
        else:
            losses[s, a] += 1
        q[s, a] = wins[s, a] / (wins[s, a] + losses[s, a])


def thompson_sampling(
    env: Environment,
    *,
    steps: int,
    prior: tuple[float, float] = (1.0, 1.0),
    record_at: ArrayLike | None = None,
    rng: Seed = None,
) -> BanditRun:
    """Thompson sampling with Beta beliefs, for rewards between 0 and 1.

    ``prior`` gives each arm imagined wins and losses, at least 0.01 of each, and by default is
    uniform. The estimate ``q`` is the posterior mean. See :ref:`bandit-options`.
    """
    pair = checks.floats("prior", prior)
    if pair.shape != (2,):
        raise ValueError(f"prior must be a pair (wins, losses), not {prior!r}")
    wins, losses = (checks.positive("each part of prior", part) for part in pair.tolist())
    if min(wins, losses) < _LEAST_PRIOR or max(wins, losses) > _MOST_PRIOR:
        raise ValueError(
            f"each part of prior must be between {_LEAST_PRIOR} and {_MOST_PRIOR:g}, not {prior!r}"
        )
    mean = wins / (wins + losses)
    setup = BanditSetup(env, steps=steps, initial=mean, record_at=record_at, rng=rng)
    thompson_sampling_loop(setup.bandit, setup.q, (wins, losses), setup.rng)
    return setup.result()


@compiled
def gaussian_thompson_loop(
    bandit: Ledger, q: Floats, sigma: float, prior_pulls: float, rng: Rng
) -> None:
    pulls, guess = np.full(q.shape, prior_pulls), np.zeros(q.shape[1])
    while bandit.has_budget():
        s = bandit.next_context(rng)
        for a in range(q.shape[1]):
            guess[a] = q[s, a] + sigma / math.sqrt(pulls[s, a]) * rng.standard_normal()
        a = greedy_action(guess, rng)
        r = bandit.pull(s, a, rng)
        pulls[s, a] += 1
        q[s, a] += (r - q[s, a]) / pulls[s, a]


def gaussian_thompson(
    env: Environment,
    *,
    steps: int,
    sigma: float = 1.0,
    prior_pulls: float = 1.0,
    initial: Any = 0.0,
    record_at: ArrayLike | None = None,
    rng: Seed = None,
) -> BanditRun:
    """Thompson sampling with normal beliefs, for rewards whose noise is about ``sigma``.

    The prior is worth ``prior_pulls`` imagined pulls that paid ``initial``. The estimate ``q`` is
    the posterior mean, and the defaults are exact for the testbed. See :ref:`bandit-options`.
    """
    sigma = checks.positive("sigma", sigma)
    prior_pulls = checks.positive("prior_pulls", prior_pulls)
    setup = BanditSetup(env, steps=steps, initial=initial, record_at=record_at, rng=rng)
    gaussian_thompson_loop(setup.bandit, setup.q, sigma, prior_pulls, setup.rng)
    return setup.result()
