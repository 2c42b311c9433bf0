"""Questions for Chapter 7: models, planning and search."""

from collections.abc import Callable, Mapping

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises.cases import Case, Cases, Draw
from rlnotes.exercises.questions import FunctionQuestion, Question, ValueQuestion
from rlnotes.problems.episodes import Episode, discounted_returns
from rlnotes.tabular.batch import batch_td, mc_estimates

_Counts = Mapping[tuple[int, float, bool], int]


def model_by_hand() -> Question:
    seen, gamma = Episode("sssss", [1, 1, 1, 5]), 0.9
    never_ending = Episode(seen.states, seen.rewards, truncated=True)
    return ValueQuestion(
        batch_td([seen], gamma=gamma)["s"],
        {
            "That model keeps only the last outcome.": seen.rewards[-1],
            "One step in four ends the episode.": batch_td([never_ending], gamma=gamma)["s"],
            "That is the return that was seen.": mc_estimates([seen], gamma=gamma)["s"],
        },
        hint="Find the mean reward and the chance of going on, then solve the Bellman equation.",
        decimals=2,
    )


def tree_policy_scores() -> Question:
    q, n = np.array([0.7, 0.4]), np.array([8, 2])
    return ValueQuestion(
        q + np.sqrt(np.log(n.sum()) / n),
        {
            "The logarithm is the natural one.": q + np.sqrt(np.log10(n.sum()) / n),
            "The logarithm is of the node's visits, both actions together.": (
                q + np.sqrt(np.log(n) / n)
            ),
            "The square root is missing.": q + np.log(n.sum()) / n,
        },
        hint="Each score is the mean plus the square root of ln 10 over the action's visits.",
        decimals=2,
    )


def model_target() -> Question:
    def target(*, weighted: bool = True, stops: bool = True) -> Callable[..., float]:
        def expected(counts: _Counts, q: Floats, gamma: float) -> float:
            targets = [r + (0 if ends and stops else gamma * q[s].max()) for s, r, ends in counts]
            return float(np.average(targets, weights=list(counts.values()) if weighted else None))

        return expected

    def unpaid_ends(counts: _Counts, q: Floats, gamma: float) -> float:
        targets = [0 if ends else r + gamma * q[s].max() for s, r, ends in counts]
        return float(np.average(targets, weights=list(counts.values())))

    def draw(d: Draw) -> Case:
        counts = {
            (int(d.rng.integers(d.n)), d.value(), d.pick(False, False, True)): d.pick(1, 2, 3, 50)
            for _ in range(d.width())
        }
        return counts, d.with_unavailable(d.values(d.n, d.width())), d.discount(episodic=True)

    q = np.array([[1.0, 3.0], [4.0, -np.inf], [2.0, 5.0]])
    examples = [
        ({(0, 1.0, False): 3, (1, -2.0, False): 1}, q, 0.9),
        ({(0, 0.0, False): 1, (2, 10.0, True): 4}, q, 0.5),
    ]
    return FunctionQuestion(
        Cases("counts, q, gamma", examples, draw),
        target(),
        {
            "Weight each outcome by how often it was seen.": target(weighted=False),
            "Nothing follows termination, whatever the table says there.": target(stops=False),
            "An outcome that terminates still pays its reward.": unpaid_ends,
        },
        hint="What is the target of each outcome alone, and what weight does it get?",
    )


def tree_backup_bug() -> Question:
    def right(rewards: list[float], rollout_return: float, gamma: float) -> Floats:
        return discounted_returns([*rewards, rollout_return], gamma)[:-1]

    def planted(rewards: list[float], rollout_return: float, gamma: float) -> Floats:
        return right(rewards[::-1], rollout_return, gamma)

    return FunctionQuestion(
        Cases(
            "rewards, rollout_return, gamma",
            [([1.0, 0.0, 2.0], 4.0, 0.5), ([-1.0, 3.0], 0.0, 0.9)],
            lambda d: (d.values(d.n).tolist(), d.value(), d.discount(episodic=True)),
        ),
        right,
        {
            "The returns are right, but the root's should come first.": (
                lambda *case: right(*case)[::-1]
            ),
            "Each choice is still credited with rewards that came before it.": (
                lambda *case: planted(*case)[::-1]
            ),
        },
        hint="The last choice is followed by its own reward and then by the rollout.",
        planted=planted,
    )


QUESTIONS = {
    "model-by-hand": model_by_hand,
    "tree-policy-scores": tree_policy_scores,
    "model-target": model_target,
    "tree-backup-bug": tree_backup_bug,
}
