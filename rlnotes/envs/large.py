"""Decision problems of any size, whose tables are computed as arrays and not listed row by row."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rlnotes.core import checks, limits
from rlnotes.core.labels import Labels
from rlnotes.core.types import Floats, Seed
from rlnotes.problems.mdp import MDP
from rlnotes.problems.model_input import read_labels
from rlnotes.problems.outcomes import Outcomes

_TAIL_TERMS = 200  # more add nothing, at any capacity that the limit allows
_BINARY_DIGITS = 128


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


def gambler(p: float = 0.4, goal: int = 100) -> MDP:
    """Sutton and Barto's Example 4.3: bet on a coin until you reach the goal or lose everything.

    The states are the capitals 0, ..., ``goal``, and the actions are the stakes 1, 2, ..., up to
    what you have or what you lack, whichever is less. A stake is won with probability ``p``.
    Reaching the goal pays 1 and γ = 1, so a value is a chance of success. There is no stake of 0,
    which would tie for the best in every state and never end the game.
    """
    p, goal = _coin_and_goal(p, goal)
    capitals, stakes = np.arange(goal + 1), np.arange(1, goal // 2 + 1)
    capital, action = np.nonzero(stakes <= np.minimum(capitals, goal - capitals)[:, None])
    after = np.concatenate([capital + stakes[action], capital - stakes[action]])
    chance, won = np.repeat([p, 1 - p], len(capital)), after == goal
    outcomes = Outcomes(np.tile(capital, 2), np.tile(action, 2), after, chance, 1.0 * won, won)
    states, actions = Labels(range(goal + 1), "state"), Labels(stakes.tolist(), "action")
    return MDP(outcomes, states, actions, gamma=1, terminal=[0, goal])


def gambler_values(p: float = 0.4, goal: int = 100) -> Floats:
    """The optimal values of :func:`gambler`, from formulas that need no solver.

    Staking the most is optimal if ``p`` ≤ 1/2, and staking 1 if ``p`` ≥ 1/2. The goal itself is
    worth 0, like any terminal state, because the reward was paid on the way in.
    """
    p, goal = _coin_and_goal(p, goal)
    return np.append(_bold_play(p, goal) if p <= 0.5 else _timid_play(p, goal), 0.0)


def _bold_play(p: float, goal: int) -> Floats:
    """The game goes on only while the coin spells out the binary digits of capital / goal."""
    capital, playing, won = np.arange(goal), np.ones(goal), np.zeros(goal)
    for _ in range(_BINARY_DIGITS):
        one_win_away, capital = np.divmod(2 * capital, goal)
        won += playing * p * one_win_away
        playing *= np.where(one_win_away, 1 - p, p)
    return won


def _timid_play(p: float, goal: int) -> Floats:
    """The gambler's ruin formula, as geometric sums, which stay accurate near p = 1/2."""
    sums = np.cumsum(((1 - p) / p) ** np.arange(goal))
    return np.append(0.0, sums[:-1]) / sums[-1]


def _coin_and_goal(p: float, goal: int) -> tuple[float, int]:
    goal = checks.count("goal", goal, least=2)
    checks.at_most("goal", goal, limits.GAMBLERS_GOAL, "the model grows as its square")
    return checks.fraction("p", p), goal


def random_mdp(
    n_states: int, n_actions: int, *, gamma: float = 0.9, successors: int = 3, rng: Seed = None
) -> MDP:
    """An endless MDP with standard normal rewards, on which no claim holds by a lucky example.

    Each pair draws ``successors`` next states, with replacement, and random probabilities.
    """
    S, A = checks.count("n_states", n_states), checks.count("n_actions", n_actions)
    k, rng = checks.count("successors", successors), checks.generator(rng)
    checks.count("n_states × n_actions × successors", S * A * k, most=limits.RANDOM_OUTCOMES)
    weights = rng.exponential(size=(S * A, k))
    weights /= weights.sum(axis=1, keepdims=True)
    entry = np.repeat(np.arange(S * A) * S, k) + rng.integers(S, size=S * A * k)
    order = np.argsort(entry, kind="stable")
    first = np.diff(entry[order], prepend=-1) > 0  # a state that is drawn twice is one outcome
    pair, next_state = np.divmod(entry[order[first]], S)
    chance: Any = np.bincount(np.cumsum(first) - 1, weights.ravel()[order])
    reward, ends = rng.standard_normal(S * A)[pair], np.zeros(len(pair), dtype=bool)
    outcomes = Outcomes(*np.divmod(pair, A), next_state, chance, reward, ends)
    return MDP(outcomes, read_labels(None, S, "state"), read_labels(None, A, "action"), gamma=gamma)
