"""A policy's matrix and its exact values on a table of outcomes, right or wrong."""

from typing import Any

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises.algorithms import tables
from rlnotes.exercises.judge.planning import NO_SLIPS
from rlnotes.exercises.judge.replay import Slips
from rlnotes.problems.toy_text import ToyTextTable

MODEL_SLIPS = {
    "past the end": (
        "Your P_pi includes the outcomes that terminate. Nothing follows them, so they add to "
        "r_pi alone."
    ),
    "flag inverted": "Your P_pi holds only the outcomes that terminate. It needs only the others.",
    "no last reward": tables.TARGET_SLIPS["no last reward"],
    **tables.MATRIX_SLIPS,
    "stops at an end": tables.LOOK_AHEAD_SLIPS["stops at an end"],
    "rescaled": (
        "You rescale the rows of P_pi to add up to 1. Leave them: what a row lacks is the chance "
        "that the episode ends."
    ),
    "reward overwritten": "Your r_pi holds only the last outcome's share. Add them up with +=.",
    "reward unweighted": "Your r_pi adds up the rewards as they are. Multiply each by its p.",
    "chance unweighted": "Your P_pi counts the outcomes. It should add up their probabilities.",
    "transposed": "Your P_pi is transposed. The row is the state that you leave: P_pi[s, s_next].",
    "same state": "Your P_pi has entries only at [s, s]. The column should be s_next.",
    "first action": "You evaluate action 0 in every state. Take the outcomes of policy[s].",
    "all actions": "You add up the outcomes of every action. Take only those of policy[s].",
}
SYSTEM_SLIPS = {
    "no discount": "Your evaluation has no discount. The matrix is I - gamma * P_pi.",
    "discounted reward": tables.TARGET_SLIPS["discounted reward"],
    "plus": "You solve with I + gamma * P_pi. Moving gamma * P_pi @ v to the left gives a minus.",
    "ones": "You subtract from 1, which NumPy does in every entry. The identity is np.eye(n).",
    "brackets": "You discount the identity too. The matrix is I - gamma * P_pi.",
    "multiplies": "You multiply r_pi by the matrix. Solve the system, with np.linalg.solve.",
    "no future": "Your values are just r_pi, the mean reward of one step. Solve the system for v.",
}


def policy_model(P: ToyTextTable, policy: Any, slips: Slips = NO_SLIPS) -> tuple[Floats, Floats]:
    """The pair ``P_pi, r_pi``."""
    n = len(P)
    P_pi, r_pi, ones = np.zeros((n, n)), np.zeros(n), [1.0] * n
    for s in P:
        actions = P[s] if "all actions" in slips else [0 if "first action" in slips else policy[s]]
        for outcome in (outcome for a in actions for outcome in tables.overwritten(P[s][a], slips)):
            p, s_next = outcome[0], s if "same state" in slips else outcome[1]
            r, goes_on = tables.target(s, outcome, ones, 1, slips)
            r_pi[s] *= "reward overwritten" not in slips
            r_pi[s] += r if "reward unweighted" in slips else p * r
            if goes_on:
                P_pi[s, s_next] += 1 if "chance unweighted" in slips else p
            if outcome[3] and "stops at an end" in slips:
                break
        if "rescaled" in slips:
            P_pi[s] /= P_pi[s].sum() or 1
    return P_pi.T if "transposed" in slips else P_pi, r_pi


def evaluate(P: ToyTextTable, policy: Any, gamma: float, slips: Slips = NO_SLIPS) -> Floats:
    """The values of ``policy``, from its linear system."""
    P_pi, r_pi = policy_model(P, policy, slips)
    r_pi = gamma * r_pi if "discounted reward" in slips else r_pi
    identity = 1 if "ones" in slips else np.eye(len(P)) * (gamma if "brackets" in slips else 1)
    gamma = 1 if "no discount" in slips else gamma
    matrix = identity - (-gamma if "plus" in slips else gamma) * P_pi
    return np.asarray(matrix @ r_pi if "multiplies" in slips else np.linalg.solve(matrix, r_pi))
