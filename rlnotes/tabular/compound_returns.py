"""The n-step returns and λ-returns of one episode, for estimates that are held fixed."""

import numpy as np
from numpy.typing import ArrayLike

from rlnotes.core import checks
from rlnotes.core.types import Floats
from rlnotes.problems.episodes import discounted_returns


def n_step_returns(rewards: ArrayLike, values: ArrayLike, gamma: float, *, n: int) -> Floats:
    """The ``n``-step return from every step of an episode. See :func:`lambda_returns`."""
    return lambda_returns(rewards, values, gamma, lam=1.0, n=checks.count("n", n))


def lambda_returns(
    rewards: ArrayLike, values: ArrayLike, gamma: float, *, lam: float, n: int | None = None
) -> Floats:
    """The λ-return from every step of an episode.

    Args:
        rewards: R₁, ..., R_T.
        values: The estimates of S₀, ..., S_T. The last is 0 if the episode terminated.
        gamma: The discount.
        lam: λ, from 0, for the TD target, to 1, for the whole return.
        n: Truncates each return after this many steps.
    """
    paid, v = checks.finite_floats("rewards", rewards), checks.finite_floats("values", values)
    if paid.ndim != 1 or v.shape != (len(paid) + 1,):
        raise ValueError(
            "give flat lists, with one more value than rewards: the last state's, which is 0 if "
            f"it is terminal. These have the shapes {paid.shape} and {v.shape}"
        )
    gamma = checks.fraction("gamma", gamma)
    fade = gamma * checks.fraction("lam", lam)
    deltas = paid + gamma * v[1:] - v[:-1]
    if n is None or (n := checks.count("n", n)) >= len(paid):
        return v[:-1] + discounted_returns(deltas, fade)
    return v[:-1] + np.convolve(deltas[::-1], fade ** np.arange(n))[: len(paid)][::-1]
