"""Tracking a state that can only be seen through a noisy sensor."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from rlnotes.core import checks
from rlnotes.core.labels import Labels
from rlnotes.core.matrices import assembled
from rlnotes.core.types import Floats, Label
from rlnotes.problems.mdp import MDP, require_mdp
from rlnotes.problems.model_input import read_distribution

_Sensor = Mapping[Label, Mapping[Label, float]]


def update_belief(belief: Floats, P_a: Any, likelihood: Floats) -> Floats:
    """One step of the filter, given the action's matrix and the observation's likelihoods."""
    predicted = belief @ P_a
    weighted = predicted * likelihood
    if weighted.sum() == 0:
        raise ValueError("no state that is still possible can give this observation")
    return weighted / weighted.sum()


def filter_beliefs(
    mdp: MDP, sensor: _Sensor, history: Iterable[tuple[Label, Label]], *, prior: Any = None
) -> Floats:
    """The probability of each state, before the first step and after each, shape (steps + 1, S).

    ``mdp`` is the hidden process. Only the observations are evidence; rewards count as unseen.

    Args:
        sensor: For each state, the probability of each observation on arriving there.
        history: Pairs ``(action, observation that followed)``, by label.
        prior: A state, a dict or an array of probabilities. By default ``mdp.start``.
    """
    observations, likelihoods = _read_sensor(require_mdp(mdp), sensor)
    moves, n = mdp.outcomes, mdp.n_states
    rows = moves.action * n + moves.state
    P = assembled(rows, moves.next_state, moves.probability, (mdp.n_actions * n, n))
    beliefs = [mdp.start if prior is None else read_distribution("prior", prior, mdp.states)]
    for t, pair in enumerate(checks.listed("history", history), start=1):
        try:
            if not isinstance(pair, (tuple, list)) or len(pair) != 2:
                raise ValueError(f"expected (action, observation), not {pair!r}")
            a, o = mdp.actions.index(pair[0]), observations.index(pair[1])
            for s in np.flatnonzero((beliefs[-1] > 0) & ~mdp.available[:, a])[:1]:
                state = f"state {mdp.states[s]!r}, which is still possible"
                raise ValueError(f"action {pair[0]!r} is not available in {state}")
            beliefs.append(update_belief(beliefs[-1], P[a * n : (a + 1) * n], likelihoods[:, o]))
        except ValueError as error:
            raise ValueError(f"step {t} of the history: {error}") from None
    return np.array(beliefs)


def _read_sensor(mdp: MDP, sensor: _Sensor) -> tuple[Labels, Floats]:
    if not isinstance(sensor, Mapping) or not all(isinstance(r, Mapping) for r in sensor.values()):
        raise ValueError("sensor must be a dict of dicts: sensor[state][observation]")
    observations = Labels(dict.fromkeys(o for row in sensor.values() for o in row), "observation")
    table = np.zeros((mdp.n_states, len(observations)))
    for state, row in sensor.items():
        for observation, probability in row.items():
            entry = mdp.states.index(state), observations.index(observation)
            table[entry] = checks.number(f"sensor[{state!r}][{observation!r}]", probability)
    return observations, checks.distributions(table, lambda s: f"sensor in state {mdp.states[s]!r}")
