"""Two choices in a row, the second of which matters only as often as the first leads to it."""

from rlnotes.problems.mdp import MDP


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
