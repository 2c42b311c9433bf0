"""Questions for Chapter 15: learning from sample paths."""

from functools import partial
from operator import itemgetter

import numpy as np

import rlnotes as rl
from rlnotes.core.types import Floats
from rlnotes.exercises import PLANTED, Case, Draw, Function, FunctionQuestion, ValueQuestion
from rlnotes.exercises.slips import swapped


def two_estimates() -> ValueQuestion:
    episodes = rl.parse_episodes("AABC BABC", rewards={"A": 3, "B": 2}, terminal="C")

    def estimates(gamma: float, batch: list[rl.Episode] = episodes) -> dict[str, float]:
        return {v: rl.mc_estimates(batch, gamma=gamma, visits=v)["A"] for v in ("first", "every")}

    right = estimates(0.5)
    by_episode = np.mean([estimates(0.5, [episode])["every"] for episode in episodes])
    mistakes = {
        "Pool all the returns, and divide once.": right | {"every": by_episode},
        "The two are the wrong way round.": swapped(right),
        "Here the discount is 1/2, not 0.9.": estimates(0.9),
    }
    hint = "Work out each episode's returns backwards. A is visited three times in all."
    return ValueQuestion(right, mistakes, hint, decimals=2)


def episode_length() -> FunctionQuestion:
    def visits(L: Floats) -> np.ndarray:
        return np.linalg.inv(np.eye(len(L)) - L)

    def draw(d: Draw) -> Case:
        survival = d.rng.choice([0, 0.25, 0.5, 0.75, 0.9375], (d.n, 1))
        return (survival * d.distributions(d.n, d.n),)

    examples = [([[0.25, 0.75], [0.5, 0.25]],), ([[0.98]],), (np.eye(3, k=1),)]
    mistakes = {
        "Sum along the rows: a row is a starting state.": lambda L: visits(L).sum(axis=0),
        "The last step, into the terminal state, counts.": lambda L: visits(L).sum(axis=1) - 1,
        "Those are the mean visits to each state; add them up.": visits,
    }
    hint = "The length is the return of a chain that pays 1 at every step."
    return FunctionQuestion(lambda L: visits(L).sum(axis=1), mistakes, hint, examples, draw)


def first_visit_bug() -> FunctionQuestion:
    first, last = itemgetter(0), itemgetter(-1)

    def kept(states: str, rewards: Floats, gamma: float, pick: Function = first) -> dict:
        returns = rl.visit_returns([rl.Episode(states, rewards)], gamma=gamma, visits="every")
        return {state: pick(found) for state, found in returns.items()}

    def draw(d: Draw) -> Case:
        states = "".join(d.rng.choice(list("ABCD"), d.n)) + "Z"
        return states, d.values(d.n).tolist(), d.discount(episodic=True)

    examples = [("ABABBC", [3, 2, 3, 2, 2], 0.9), ("AAC", [1, 1], 1), ("AAC", [-1, 1], 1)]
    mistakes = {
        PLANTED: partial(kept, pick=last),
        "That averages over every visit.": partial(kept, pick=np.mean),
    }
    hint = "Return a dict with one return for each state that is left."
    return FunctionQuestion(kept, mistakes, hint, examples, draw)
