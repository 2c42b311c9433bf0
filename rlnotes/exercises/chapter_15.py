"""Questions for Chapter 15: learning from sample paths."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises.cases import Case, Cases, Draw
from rlnotes.exercises.questions import FunctionQuestion, Question, ValueQuestion
from rlnotes.problems.episodes import Episode, parse_episodes
from rlnotes.tabular.batch import mc_estimates, visit_returns


def two_estimates() -> Question:
    episodes = parse_episodes("AABC BABC", rewards={"A": 3, "B": 2}, terminal="C")

    def estimates(gamma: float, batch: list[Episode] = episodes) -> dict[str, float]:
        return {v: mc_estimates(batch, gamma=gamma, visits=v)["A"] for v in ("first", "every")}

    right = estimates(0.5)
    by_episode = np.mean([estimates(0.5, [episode])["every"] for episode in episodes])
    return ValueQuestion(
        right,
        {
            "Pool all the returns, and divide once.": right | {"every": by_episode},
            "The two are the wrong way round.": {"first": right["every"], "every": right["first"]},
            "Here the discount is 1/2, not 0.9.": estimates(0.9),
        },
        hint="Work out each episode's returns backwards. A is visited three times in all.",
        decimals=2,
    )


def episode_length() -> Question:
    def visits(L: Floats) -> Any:
        return np.linalg.inv(np.eye(len(L)) - L)

    def draw(d: Draw) -> Case:
        survival = d.rng.choice([0, 0.25, 0.5, 0.75, 0.9375], (d.n, 1))
        return (survival * d.distributions(d.n, d.n),)

    examples = [
        (np.array([[0.25, 0.75], [0.5, 0.25]]),),
        (np.array([[0.98]]),),
        (np.eye(3, k=1),),
    ]
    return FunctionQuestion(
        Cases("L", examples, draw),
        lambda L: visits(L).sum(axis=1),
        {
            "Sum along the rows: a row is a starting state.": lambda L: visits(L).sum(axis=0),
            "The last step, into the terminal state, counts.": lambda L: visits(L).sum(axis=1) - 1,
            "Those are the mean visits to each state; add them up.": visits,
        },
        hint="The length is the return of a chain that pays 1 at every step.",
    )


def first_visit_bug() -> Question:
    def keeping(pick: Callable[[list[float]], Any]) -> Callable[..., dict[Any, float]]:
        def chosen(states: str, rewards: list[float], gamma: float) -> dict[Any, float]:
            returns = visit_returns([Episode(states, rewards)], gamma=gamma, visits="every")
            return {state: pick(found) for state, found in returns.items()}

        return chosen

    def draw(d: Draw) -> Case:
        states = "".join(d.rng.choice(list("ABCD"), d.n)) + "Z"
        return states, d.values(d.n).tolist(), d.discount(episodic=True)

    examples = [("ABABBC", [3, 2, 3, 2, 2], 0.9), ("AAC", [1, 1], 1), ("AAC", [-1, 1], 1)]
    return FunctionQuestion(
        Cases("states, rewards, gamma", examples, draw),
        keeping(lambda returns: returns[0]),
        {
            "That averages over every visit.": keeping(np.mean),
        },
        hint="Return a dict with one return for each state that is left.",
        planted=keeping(lambda returns: returns[-1]),
    )


QUESTIONS = {
    "two-estimates": two_estimates,
    "episode-length": episode_length,
    "first-visit-bug": first_visit_bug,
}
