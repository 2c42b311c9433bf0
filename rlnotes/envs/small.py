"""Decision problems small enough to solve by hand, each made to show one thing."""

from rlnotes.core import checks, limits
from rlnotes.problems.mdp import MDP


def cleaning_robot(rho: float = 0.1, gamma: float = 0.9) -> MDP:
    """Watanabe's robot earns 1 for exploring, pays 1 to recharge, and loses 100 if it runs flat.

    Exploring lowers the charge by one level with probability ``rho``. The robot can work for ever,
    so ``gamma`` must be below 1.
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


def loop(gamma: float = 0.9) -> MDP:
    """One state and two actions: ``"rest"`` pays 0 and ``"work"`` pays 1."""
    rows = [("s", "rest", "s", 1, 0), ("s", "work", "s", 1, 1)]
    return MDP.from_transitions(rows, gamma=gamma)


def switch(gamma: float = 0.9) -> MDP:
    """Two states and two actions, 0 and 1. Action a leads to state a and pays 2s − a."""
    rows = [(s, a, a, 1, 2 * s - a) for s in (0, 1) for a in (0, 1)]
    return MDP.from_transitions(rows, gamma=gamma)


def ring(n: int = 6, *, gamma: float = 0.9, slip: float = 0.2, noise: float = 1.0) -> MDP:
    """An endless, noisy ring of states 0, ..., n − 1, with the actions left and right.

    A move goes the other way with probability ``slip``. Arriving in state 0 pays 1 and moving left
    costs 0.1, which keeps the two ways round from tying. Every reward is then moved up or down by
    ``noise`` on a fair coin.
    """
    n, slip = checks.count("n", n, least=3, most=limits.LISTED), checks.fraction("slip", slip)
    noise = checks.non_negative("noise", noise)
    rows = [
        (s, action, s_next, chance / 2, (s_next == 0) - cost + luck)
        for s in range(n)
        for action, move, cost in [("left", -1, 0.1), ("right", 1, 0.0)]
        for s_next, chance in [((s + move) % n, 1 - slip), ((s - move) % n, slip)]
        for luck in (noise, -noise)
    ]
    return MDP.from_transitions(rows, gamma=gamma, states=range(n))


def orchard(gamma: float = 0.9) -> MDP:
    """A tree that pays more the longer its fruit is left, unless the birds come first.

    Picking pays 1, 4 or 9 in the states ``"green"``, ``"turning"`` and ``"ripe"``, and starts
    the next crop. Waiting pays nothing and ripens the fruit, but one time in five loses it.
    """
    rows = [
        ("green", "pick", "green", 1, 1),
        ("green", "wait", "turning", 0.8, 0),
        ("green", "wait", "green", 0.2, 0),
        ("turning", "pick", "green", 1, 4),
        ("turning", "wait", "ripe", 0.8, 0),
        ("turning", "wait", "green", 0.2, 0),
        ("ripe", "pick", "green", 1, 9),
    ]
    return MDP.from_transitions(rows, gamma=gamma, start="green")


def fork(gamma: float = 1.0) -> MDP:
    """At the ``"gate"``, ``"stop"`` for nothing or ``"enter"``.

    Entering leads to the ``"fork"``, where ``"left"`` pays 1 and ``"right"`` pays −2.
    """
    rows = [
        ("gate", "stop", "end", 1, 0),
        ("gate", "enter", "fork", 1, 0),
        ("fork", "left", "end", 1, 1),
        ("fork", "right", "end", 1, -2),
    ]
    states = ["gate", "fork", "end"]
    return MDP.from_transitions(rows, gamma=gamma, start="gate", terminal=["end"], states=states)


def short_corridor(gamma: float = 1.0) -> MDP:
    """Three cells and a goal, at −1 a step. In cell 2, left goes right and right goes left.

    It starts in cell 1, which has a wall on its left. This is Sutton and Barto's Example 13.1. The
    best that an agent can do, if it cannot tell the cells apart, is to toss a biased coin.
    """
    left, right = {1: 1, 2: 3, 3: 2}, {1: 2, 2: 1, 3: "goal"}
    lefts = [(cell, "left", left[cell], 1, -1) for cell in left]
    rights = [(cell, "right", right[cell], 1, -1) for cell in right]
    return MDP.from_transitions(lefts + rights, gamma=gamma, start=1, terminal=["goal"])
