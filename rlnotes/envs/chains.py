"""Problems with a single action, on which to study prediction."""

import numpy as np

from rlnotes.core import checks, limits
from rlnotes.core.labels import Labels
from rlnotes.problems.mdp import MDP
from rlnotes.problems.outcomes import Outcomes


def random_walk(n: int = 5, *, left_reward: float = 0.0, gamma: float = 1.0) -> MDP:
    """A fair walk on the states 1, ..., n that starts in the middle and ends at 0 or n + 1.

    Leaving on the right pays 1, and leaving on the left pays ``left_reward``. With the defaults,
    state i is worth i/6.
    """
    n = checks.count("n", n, most=limits.LISTED)
    pay = {0: checks.number("left_reward", left_reward), n + 1: 1.0}
    rows = [(i, "go", j, 0.5, pay.get(j, 0.0)) for i in range(1, n + 1) for j in (i - 1, i + 1)]
    middle, ends = (n + 1) // 2, [0, n + 1]
    return MDP.from_transitions(rows, gamma=gamma, start=middle, terminal=ends, states=range(n + 2))


def jumping_walk(n: int = 1000, *, reach: int = 100, gamma: float = 1.0) -> MDP:
    """A walk on 1, ..., n that starts in the middle and jumps up to ``reach`` states either way.

    All 2 × ``reach`` jumps are equally likely. One that passes the left end stops at 0 and pays
    −1, and one that passes the right end stops at n + 1 and pays +1. Both end the episode.
    """
    n, reach = checks.count("n", n), checks.count("reach", reach)
    size = checks.at_most("that walk's number of outcomes", 2 * n * reach, limits.BUILT_OUTCOMES)
    state = np.repeat(np.arange(1, n + 1), 2 * reach)
    landing = np.clip(state + np.tile(np.r_[-reach:0, 1 : reach + 1], n), 0, n + 1)
    reward = (landing > n).astype(float) - (landing == 0)
    chance = np.full(size, 1 / (2 * reach))
    outcomes = Outcomes(state, np.zeros_like(state), landing, chance, reward, reward != 0)
    states, actions = Labels(range(n + 2), "state"), Labels(["go"], "action")
    return MDP(outcomes, states, actions, gamma=gamma, start=(n + 1) // 2, terminal=[0, n + 1])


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


def voyage(gamma: float = 0.9) -> MDP:
    """A trading ship with no choices to make, whose return has three modes.

    From ``"port"`` it meets ``"calm"`` (0.7) or ``"storm"`` (0.3). A storm wrecks it, at a cost of
    6, two times in three. Otherwise it reaches ``"market"``, where the cargo fetches 2 or 14 on a
    fair coin. Every reward is then moved by −0.5, 0 or 0.5, with probabilities ¼, ½ and ¼.
    """
    legs = [
        ("port", "calm", 0.7, 0),
        ("port", "storm", 0.3, 0),
        ("calm", "market", 1, 0),
        ("storm", "market", 1 / 3, 0),
        ("storm", "end", 2 / 3, -6),
        ("market", "end", 0.5, 2),
        ("market", "end", 0.5, 14),
    ]
    luck = {-0.5: 0.25, 0: 0.5, 0.5: 0.25}
    rows = [(s, "sail", s_next, p * luck[x], r + x) for s, s_next, p, r in legs for x in luck]
    return MDP.from_transitions(rows, gamma=gamma, start="port", terminal=["end"])
