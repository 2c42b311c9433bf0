"""The gambler's problem, and its known answer."""

import numpy as np

from rlnotes.core import checks, limits
from rlnotes.core.labels import Labels
from rlnotes.core.types import Floats
from rlnotes.problems.mdp import MDP
from rlnotes.problems.outcomes import Outcomes

_BINARY_DIGITS = 128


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
