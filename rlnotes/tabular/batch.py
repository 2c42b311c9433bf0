"""Estimates from a fixed batch of episodes."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean

import numpy as np

from rlnotes.core.types import Bools, Label
from rlnotes.exact.evaluation import evaluate_policy
from rlnotes.problems.episodes import Episode, episode_list
from rlnotes.problems.fitted_mdp import FittedMDP
from rlnotes.problems.mdp import MDP
from rlnotes.problems.outcomes import Outcomes, last_steps
from rlnotes.tabular.monte_carlo import is_every
from rlnotes.tabular.support import supported, unknown_future


def visit_returns(
    episodes: Iterable[Episode], *, gamma: float, visits: str = "first"
) -> dict[Label, list[float]]:
    """The returns that followed each state. The arguments are those of :func:`mc_estimates`."""
    every_visit, samples = is_every(visits), defaultdict(list)
    for episode in _complete(episodes):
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

    Args:
        episodes: Complete episodes. A truncated one is refused, since its returns are unknown.
        gamma: The discount.
        visits: Average the returns after the ``"first"`` visit in each episode, or ``"every"``.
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
    batch = episode_list(episodes)
    seen = Counter(
        (
            episode.states[t],
            episode.states[t + 1],
            r,
            t + 1 == len(episode) and not episode.truncated,
        )
        for episode in batch
        for t, r in enumerate(episode.rewards)
    )
    departures = Counter(step[0] for step in seen.elements())
    starts = Counter(episode.states[0] for episode in batch if len(episode))
    states = list(dict.fromkeys(s for episode in batch if len(episode) for s in episode.states))
    chain = FittedMDP.from_transitions(
        [(s, "go", s_next, n / departures[s], r, end) for (s, s_next, r, end), n in seen.items()],
        gamma=gamma,
        start={state: n / starts.total() for state, n in starts.items()},
        terminal=[state for state in states if state not in departures],
        states=states,
    )
    assert isinstance(chain, FittedMDP)
    index = chain.states.index
    rows = [(index(s), 0, index(s_next), n, r, end) for (s, s_next, r, end), n in seen.items()]
    counts = Outcomes._make(map(np.array, zip(*rows, strict=True)))
    ends = chain.terminal & np.isin(range(len(states)), counts.next_state[counts.terminated])
    known = supported(counts, chain.shape, chain.gamma, valued=ends)
    strictly = supported(counts, chain.shape, chain.gamma, valued=ends, lenient=False)
    if chain.gamma < 1 and (known != strictly).any():
        chain = _staying_put(chain, counts, chain.terminal & ~ends)
    chain.known = known | ends[:, None]
    return chain, counts


def _staying_put(chain: MDP, counts: Outcomes, unknown: Bools) -> FittedMDP:
    """``chain`` with no way into the ``unknown`` states, which would be a free ending."""
    departures = np.bincount(counts.state, counts.probability)
    moves = counts._replace(
        next_state=np.where(unknown[counts.next_state], counts.state, counts.next_state),
        probability=counts.probability / departures[counts.state],
    )
    return FittedMDP(
        moves.joined(last_steps(np.flatnonzero(chain.terminal), 1)),
        chain.states,
        chain.actions,
        gamma=chain.gamma,
        start=chain.start,
        terminal=chain.terminal,
    )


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


def _complete(episodes: Iterable[Episode]) -> list[Episode]:
    batch = episode_list(episodes)
    for number, episode in enumerate(batch, start=1):
        if episode.truncated:
            raise ValueError(
                f"episode {number} is truncated, so its returns are unknown; batch_td can use it"
            )
    return batch
