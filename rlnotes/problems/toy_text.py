"""An MDP's model in the layout of Gymnasium's toy-text environments. It needs only NumPy."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from rlnotes.problems.mdp import MDP

Outcome = tuple[float, int, float, bool]  # probability, next state, reward, terminated
ToyTextTable = dict[int, dict[int, list[Outcome]]]


def penalty(mdp: MDP) -> float:
    """Below 0 and below every reward, so that waiting is worse than acting at any discount."""
    rewards = mdp.outcomes.reward
    return float(min(rewards.min(), 0) - (np.abs(rewards).max() or 1))


def toy_text_table(mdp: MDP, unavailable_reward: float) -> ToyTextTable:
    """The outcomes of each state and action. An action that is unavailable goes nowhere."""
    table: dict[tuple[int, int], list[Outcome]] = {}
    for s, a, s_next, probability, reward, terminated in mdp.outcomes.rows():
        table.setdefault((s, a), []).append((probability, s_next, reward, terminated))
    for s, a in np.argwhere(~mdp.available).tolist():
        table[s, a] = [(1.0, s, unavailable_reward, False)]
    states, actions = map(range, mdp.shape)
    return {s: {a: table[s, a] for a in actions} for s in states}
