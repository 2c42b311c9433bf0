"""ε-greedy, softmax, UCB and Thompson sampling: four ways to choose among the arms."""

import math
from typing import Any

import numpy as np

from rlnotes.bandits.ledger import BANDIT, BanditRun, Ledger, pull_arms
from rlnotes.core import checks, limits
from rlnotes.core.compilation import compiled
from rlnotes.core.sampling import draw
from rlnotes.core.types import Floats, Rng
from rlnotes.problems.environment import Environment
from rlnotes.problems.greedy import greedy_action, random_action
from rlnotes.running.options import DEFAULT_EPSILON, RECORDING, REQUIRED, takes
from rlnotes.running.schedules import Rate

# Above every real bonus, yet finite, so that an unavailable arm's score stays at -inf.
UNTRIED = 1e300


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


@takes(BANDIT, epsilon=DEFAULT_EPSILON)
def epsilon_greedy_bandit(env: Environment, **options: Any) -> BanditRun:
    """Pull a random arm with probability ``epsilon``, and otherwise the best-looking one.

    ``epsilon`` is a number or a schedule. See :ref:`bandit-options`.
    """
    return pull_arms(epsilon_greedy_bandit_loop, env, options)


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


@takes(BANDIT)
def softmax_bandit(env: Environment, *, tau: float = 0.25, **options: Any) -> BanditRun:
    """Pull each arm with a probability proportional to ``exp(q / tau)``.

    The temperature ``tau`` is in the units of the rewards. See :ref:`bandit-options`.
    """
    return pull_arms(softmax_bandit_loop, env, options, tau=checks.positive("tau", tau))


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


@takes(BANDIT)
def ucb(env: Environment, *, c: float = math.sqrt(2), **options: Any) -> BanditRun:
    """Try each arm once, and then pull the one with the highest ``q + c * sqrt(log(t) / pulls)``.

    Each context keeps its own ``t``. The default ``c`` is that of UCB1, for rewards between 0
    and 1; scale it with their range. See :ref:`bandit-options`.
    """
    return pull_arms(ucb_loop, env, options, c=checks.non_negative("c", c))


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
