"""A corridor in which the best that a blind agent can do is to toss a biased coin."""

from rlnotes.problems.mdp import MDP


def short_corridor(gamma: float = 1.0) -> MDP:
    """Three cells and a goal, at −1 a step. In cell 2, left goes right and right goes left.

    It starts in cell 1, which has a wall on its left. This is Sutton and Barto's Example 13.1.
    """
    leads_to = {1: (1, 2), 2: (3, 1), 3: (2, "goal")}
    rows = [
        (cell, action, target, 1, -1)
        for cell, targets in leads_to.items()
        for action, target in zip(("left", "right"), targets, strict=True)
    ]
    states = [*leads_to, "goal"]
    return MDP.from_transitions(rows, gamma=gamma, start=1, terminal=["goal"], states=states)
