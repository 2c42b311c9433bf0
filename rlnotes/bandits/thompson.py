"""Thompson sampling: pull each arm with the probability that it is the best."""

import math
from typing import Any

import numpy as np

from rlnotes.bandits.ledger import BanditRun, Ledger, pull_arms
from rlnotes.core import checks, limits
from rlnotes.core.compilation import compiled
from rlnotes.core.types import Floats, Rng
from rlnotes.problems.environment import Environment
from rlnotes.problems.greedy import greedy_action
from rlnotes.running.options import RECORDING, REQUIRED, takes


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


@takes({"steps": REQUIRED, "record_at": None, "rng": None})
def thompson_sampling(
    env: Environment, *, prior: tuple[float, float] = (1.0, 1.0), **options: Any
) -> BanditRun:
    """Thompson sampling with Beta beliefs, for rewards between 0 and 1.

    ``prior`` gives each arm imagined wins and losses, at least 0.01 of each, and by default is
    uniform. The estimate ``q`` is the posterior mean. See :ref:`bandit-options`.
    """
    wins, losses = checks.pair("prior (wins, losses)", prior)
    least, most = limits.BETA_PRIOR
    if min(wins, losses) < least or max(wins, losses) > most:
        raise ValueError(f"each part of prior must be between {least} and {most:g}, not {prior!r}")
    options["initial"] = wins / (wins + losses)
    return pull_arms(thompson_sampling_loop, env, options, prior=(wins, losses))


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


@takes(RECORDING, steps=REQUIRED, initial=0.0)
def gaussian_thompson(
    env: Environment, *, sigma: float = 1.0, prior_pulls: float = 1.0, **options: Any
) -> BanditRun:
    """Thompson sampling with normal beliefs, for rewards whose noise is about ``sigma``.

    The prior is worth ``prior_pulls`` imagined pulls that paid ``initial``. The estimate ``q`` is
    the posterior mean, and the defaults are exact for the testbed. See :ref:`bandit-options`.
    """
    sigma, pulls = checks.positive("sigma", sigma), checks.positive("prior_pulls", prior_pulls)
    return pull_arms(gaussian_thompson_loop, env, options, sigma=sigma, prior_pulls=pulls)
