"""Decision problems small enough to solve by hand, each made to show one thing."""

from rlnotes.core import checks
from rlnotes.envs.limits import LONGEST
from rlnotes.problems.mdp import MDP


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
    n, slip = checks.count("n", n, least=3, most=LONGEST), checks.fraction("slip", slip)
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


def casino(machines: int = 10, *, edge: float = 0.1) -> MDP:
    """Go home for nothing, or enter and play one of several machines that all lose on average.

    Each machine pays ``-edge + 1`` or ``-edge - 1`` on a fair coin. Noise makes the best-looking
    machine look profitable: the maximisation bias of Sutton and Barto's Example 6.7.
    """
    edge = checks.number("edge", edge)
    rows = [("door", "leave", "home", 1.0, 0.0), ("door", "enter", "inside", 1.0, 0.0)]
    for k in range(1, checks.count("machines", machines, most=LONGEST) + 1):
        rows += [("inside", f"machine {k}", "home", 0.5, luck - edge) for luck in (1, -1)]
    states = ["door", "inside", "home"]
    return MDP.from_transitions(rows, gamma=1, start="door", terminal=["home"], states=states)
