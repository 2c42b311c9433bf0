"""Problems that several test modules share."""

import numpy as np
from hypothesis import strategies as st

import rlnotes as rl

seeds = st.integers(0, 2**32 - 1)


@st.composite
def mdps(draw, gammas=(0.0, 0.5, 0.9, 0.99), max_states=6, max_actions=3):
    """Random models with unavailable actions and random rewards. Every policy terminates."""
    rng = np.random.default_rng(draw(seeds))
    S, A = draw(st.integers(1, max_states)), draw(st.integers(1, max_actions))
    rows = []
    for s in range(S):
        for a in rng.choice(A, size=rng.integers(1, A + 1), replace=False):
            chances = 0.9 * rng.dirichlet(np.ones(3))
            rows += [(s, a, rng.integers(S), p, rng.normal()) for p in chances]
            rows.append((s, a, "end", 0.1, rng.normal()))
    return rl.MDP.from_transitions(
        rows,
        gamma=draw(st.sampled_from(gammas)),
        terminal=["end"],
        states=[*range(S), "end"],
        actions=range(A),
    )


class ReadersCopy:
    """A reader's class that keeps its own state and draws exactly as `mdp` does."""

    def __init__(self, mdp):
        self.mdp, self.gamma = mdp, mdp.gamma
        self.n_states, self.n_actions = mdp.shape
        self.states, self.actions = mdp.states, mdp.actions

    def available_actions(self, s):
        return [] if self.mdp.terminal[s] else self.mdp.available_actions(s)

    def reset(self, rng):
        self.position = self.mdp.reset(rng)
        return self.position

    def step(self, _, a, rng):
        self.position, *rest = self.mdp.step(self.position, a, rng)
        return self.position, *rest


def endless_reward(gamma=0.9):
    """One state that pays 1 for ever."""
    return rl.MDP.from_transitions([("s", "go", "s", 1, 1)], gamma=gamma)
