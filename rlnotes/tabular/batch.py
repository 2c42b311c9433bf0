"""Estimates from a fixed batch of episodes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean

import numpy as np

from rlnotes.core import checks
from rlnotes.core.labels import Labels
from rlnotes.core.types import Label
from rlnotes.exact.evaluation import evaluate_policy
from rlnotes.problems.episodes import Episode, episode_list
from rlnotes.problems.fitted_mdp import FittedMDP
from rlnotes.problems.mdp import MDP
from rlnotes.problems.outcomes import Outcomes
from rlnotes.tabular.evidence import frequencies, supported, unknown_future
from rlnotes.tabular.monte_carlo import is_every


def visit_returns(
    episodes: Iterable[Episode], *, gamma: float, visits: str = "first"
) -> dict[Label, list[float]]:
    """The returns that followed each state. The arguments are those of :func:`mc_estimates`."""
    every_visit, samples = is_every(visits), defaultdict(list)
    for number, episode in enumerate(episode_list(episodes), start=1):
        if episode.truncated:
            fault = f"episode {number} is truncated, so its returns are unknown"
            raise ValueError(f"{fault}; batch_td can use it")
        seen = set()
        for state, G in zip(episode.states[:-1], episode.returns(gamma), strict=True):
            if every_visit or state not in seen:
                samples[state].append(float(G))
            seen.add(state)
    return dict(samples)


def mc_estimates(
    episodes: Iterable[Episode], *, gamma: float, visits: str = "first"
) -> dict[Label, float]:
    """The Monte Carlo estimate of each state that the episodes leave at least once.

    It averages the returns after the ``"first"`` of an episode's ``visits``, or after ``"every"``
    one. A truncated episode is refused, since its returns are unknown.
    """
    samples = visit_returns(episodes, gamma=gamma, visits=visits)
    return {state: fmean(returns) for state, returns in samples.items()}


def fitted_chain(episodes: Iterable[Episode], *, gamma: float) -> MDP:
    """The Markov chain whose probabilities are the frequencies in ``episodes``.

    Actions are ignored, and a state that is never left is terminal. If episodes are only cut
    there, it has :ref:`no data <no-data>`, nor have the states whose values rest on it. Where
    a few such cuts would shorten every discounted value, they count as steps that stay put.
    """
    return _fit(episodes, gamma)[0]


def _fit(episodes: Iterable[Episode], gamma: float) -> tuple[FittedMDP, Outcomes]:
    """The chain, and the counts behind it."""
    batch, gamma = list(filter(len, episode_list(episodes))), checks.fraction("gamma", gamma)
    states = Labels(dict.fromkeys(s for episode in batch for s in episode.states), "state")
    seen: Counter[tuple[int, int, float, bool]] = Counter()
    starts, shape = np.zeros(len(states)), (len(states), 1)
    for episode in batch:
        path = [states.index(state) for state in episode.states]
        starts[path[0]] += 1
        for t, r in enumerate(episode.rewards, start=1):
            seen[path[t - 1], path[t], r, t == len(episode) and not episode.truncated] += 1
    rows = [(s, 0, s_next, n, r, end) for (s, s_next, r, end), n in seen.items()]
    counts = Outcomes._make(map(np.array, zip(*rows, strict=True)))
    terminal = ~np.isin(range(len(states)), counts.state)
    ends = terminal & np.isin(range(len(states)), counts.next_state[counts.terminated])
    known, moves = supported(counts, shape, gamma, valued=ends), frequencies(counts)
    if gamma < 1 and (known != supported(counts, shape, gamma, valued=ends, lenient=False)).any():
        cut = (terminal & ~ends)[moves.next_state]  # which would be a free ending
        moves = moves._replace(next_state=np.where(cut, moves.state, moves.next_state))
    actions, start = Labels(["go"], "action"), starts / starts.sum()
    chain = FittedMDP(moves, states, actions, gamma=gamma, start=start, terminal=terminal)
    chain.known = known | ends[:, None]
    return chain, counts


def batch_td(episodes: Iterable[Episode], *, gamma: float) -> dict[Label, float]:
    """The limit of batch TD(0), for each state that the episodes give a value.

    It is the exact value of :func:`fitted_chain`. Truncated episodes are welcome, but a state whose
    value rests on one that is seen only at a cut has :ref:`no data <no-data>`, and is left out.
    """
    chain, counts = _fit(episodes, gamma)
    valued = np.flatnonzero(~chain.terminal & ~chain.no_data)
    if not len(valued):
        raise unknown_future(counts, chain.states, "give td0 a guess at its value with initial=")
    v = evaluate_policy(chain)
    return {chain.states[s]: float(v[s]) for s in valued}
