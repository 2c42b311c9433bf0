"""Watanabe's cleaning robot."""

from rlnotes.core import checks
from rlnotes.problems.mdp import MDP


def cleaning_robot(rho: float = 0.1, gamma: float = 0.9) -> MDP:
    """A robot that earns 1 for exploring, pays 1 to recharge, and loses 100 if it runs flat.

    Args:
        rho: The probability that exploring lowers the charge by one level.
        gamma: The discount. The robot can work for ever, so it must be below 1.
    """
    rho = checks.fraction("rho", rho)
    if checks.fraction("gamma", gamma) == 1:
        raise ValueError("the robot can work for ever, so gamma must be below 1")
    rows = [
        ("high", "explore", "high", 1 - rho, +1),
        ("high", "explore", "low", rho, +1),
        ("high", "recharge", "high", 1, -1),
        ("low", "explore", "low", 1 - rho, +1),
        ("low", "explore", "none", rho, -100),
        ("low", "recharge", "high", 1, -1),
    ]
    return MDP.from_transitions(rows, gamma=gamma, start="high", terminal=["none"])
