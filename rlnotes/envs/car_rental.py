"""Jack's car rental: a dense model of a few hundred states."""

from collections.abc import Sequence

import numpy as np

from rlnotes.core import checks, limits
from rlnotes.core.types import Floats
from rlnotes.problems.mdp import MDP

_TAIL_TERMS = 200  # more add nothing, at any capacity that the limit allows


def car_rental(
    *,
    capacity: int = 20,
    max_move: int = 5,
    requests: Sequence[float] = (3, 4),
    returns: Sequence[float] = (3, 2),
    price: float = 10.0,
    move_cost: float = 2.0,
    gamma: float = 0.9,
) -> MDP:
    """Sutton and Barto's Example 4.2: move cars overnight between two rental sites.

    A state is the pair of stocks in the evening. A site holds ``capacity`` cars, and loses any
    more. An action is the number of cars driven from the first site to the second, negative for
    the other way, at ``move_cost`` each: up to ``max_move``, and only cars that are there.

    Next day each site rents out what it can, at ``price`` each, and then takes in its returns.
    ``requests`` and ``returns`` are the daily Poisson means at the two sites; no tail is cut off.
    Every outcome pays the day's *mean* profit, which changes no value but spares a learner noise.
    """
    capacity = checks.count("capacity", capacity)
    max_move = min(checks.count("max_move", max_move, least=0), capacity)
    price, move_cost = checks.number("price", price), checks.number("move_cost", move_cost)
    size, advice = (capacity + 1) ** 4 * (2 * max_move + 1), "lower capacity or max_move"
    checks.at_most("the number of probabilities", size, limits.BUILT_OUTCOMES, advice)
    means = zip(_two_means("requests", requests), _two_means("returns", returns), strict=True)
    (day_1, rented_1), (day_2, rented_2) = (_one_site(capacity, *site) for site in means)

    states = [(i, j) for i in range(capacity + 1) for j in range(capacity + 1)]
    moves = np.arange(-max_move, max_move + 1)
    first, second = np.array(states).T[:, :, None]
    possible = (moves <= first) & (-moves <= second)
    first, second = np.clip([first - moves, second + moves], 0, capacity)
    P = (day_1[first][..., None] * day_2[second][..., None, :]).reshape(*possible.shape, -1)
    profit = price * (rented_1[first] + rented_2[second]) - move_cost * abs(moves)
    R = np.where(possible, profit, -np.inf)
    return MDP.from_arrays(P, R, gamma=gamma, order="state-first", states=states, actions=moves)


def _two_means(name: str, given: Sequence[float]) -> list[float]:
    return [checks.non_negative(name, x) for x in checks.pair(f"{name}, one for each site,", given)]


def _one_site(capacity: int, requests: float, returns: float) -> tuple[Floats, Floats]:
    """For each morning stock, the distribution of the evening stock and the mean rentals."""
    renting, returning = np.zeros((2, capacity + 1, capacity + 1))
    for stock in range(capacity + 1):
        renting[stock, : stock + 1] = _capped_poisson(requests, stock)[::-1]
        returning[stock, stock:] = _capped_poisson(returns, capacity - stock)
    stocks = np.arange(capacity + 1)
    return renting @ returning, stocks - renting @ stocks


def _capped_poisson(mean: float, cap: int) -> Floats:
    """The distribution of min(N, cap) for a Poisson number N."""
    chances = np.cumprod(np.append(np.exp(-mean), mean / np.arange(1, cap + _TAIL_TERMS)))
    # A small tail would lose its digits in a subtraction from 1.
    return np.append(chances[:cap], chances[cap:].sum() if mean < cap else 1 - chances[:cap].sum())
