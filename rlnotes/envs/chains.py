"""Problems with a single action, ``"go"``, on which to study prediction."""

from rlnotes.core import checks
from rlnotes.envs.limits import LONGEST
from rlnotes.problems.mdp import MDP


def random_walk(n: int = 5, *, left_reward: float = 0.0, gamma: float = 1.0) -> MDP:
    """A fair walk on the states 1, ..., n that starts in the middle and ends at 0 or n + 1.

    Leaving on the right pays 1, and leaving on the left pays ``left_reward``. With the defaults,
    state i is worth i/6.
    """
    n = checks.count("n", n, most=LONGEST)
    pay = {0: checks.number("left_reward", left_reward), n + 1: 1.0}
    rows = [(i, "go", j, 0.5, pay.get(j, 0.0)) for i in range(1, n + 1) for j in (i - 1, i + 1)]
    return MDP.from_transitions(
        rows, gamma=gamma, start=(n + 1) // 2, terminal=[0, n + 1], states=range(n + 2)
    )


def cycle(gamma: float = 0.9) -> MDP:
    """Two states that alternate for ever. Leaving A pays 1 and leaving B pays 0."""
    rows = [("A", "go", "B", 1, 1), ("B", "go", "A", 1, 0)]
    return MDP.from_transitions(rows, gamma=gamma, start="A")


def merging_paths(gamma: float = 1.0) -> MDP:
    """Watanabe's Figure 1: two routes meet in s3, which then pays +1 or, one time in four, −1."""
    rows = [
        ("s0", "go", "s1", 1 / 2, 0),
        ("s0", "go", "s2", 1 / 2, 0),
        ("s1", "go", "s3", 1, 0),
        ("s2", "go", "s3", 1, 0),
        ("s3", "go", "s4", 3 / 4, +1),
        ("s3", "go", "s5", 1 / 4, -1),
    ]
    return MDP.from_transitions(rows, gamma=gamma, start="s0", terminal=["s4", "s5"])


def leaky_loop(stay: float = 0.8, gamma: float = 1.0) -> MDP:
    """One state, A, that pays 1 at every step and recurs with probability ``stay``."""
    stay = checks.fraction("stay", stay)
    rows = [("A", "go", "A", stay, 1), ("A", "go", "end", 1 - stay, 1)]
    return MDP.from_transitions(rows, gamma=gamma, terminal=["end"])
