"""Problems in which a rare or lumpy outcome matters."""

from rlnotes.core import checks
from rlnotes.envs.limits import LONGEST
from rlnotes.problems.mdp import MDP


def tightrope(n: int = 8) -> MDP:
    """States 0, ..., n − 1, in which ``"step"`` moves on and ``"slip"`` ends the episode.

    Only the last step pays, 1, and random play gets there once in 2ⁿ episodes. The discount is
    1 − 1/n. This is the Blind Cliffwalk of Schaul and others (2016).
    """
    n = checks.count("n", n, least=2, most=LONGEST)
    rows = [(s, "step", s + 1 if s < n - 1 else "end", 1, float(s == n - 1)) for s in range(n)]
    rows += [(s, "slip", "end", 1, 0.0) for s in range(n)]
    return MDP.from_transitions(rows, gamma=1 - 1 / n, start=0, terminal=["end"])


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
    rows = [
        (s, "sail", s_next, chance * share, reward + luck)
        for s, s_next, chance, reward in legs
        for luck, share in [(-0.5, 0.25), (0, 0.5), (0.5, 0.25)]
    ]
    return MDP.from_transitions(rows, gamma=gamma, start="port", terminal=["end"])
