"""Questions for Chapter 4: dynamic programming."""

import dataclasses
from collections.abc import Callable

import numpy as np

from rlnotes.core.types import Floats, Ints
from rlnotes.envs import corner_grid, gambler, gambler_values, gridworld
from rlnotes.exact.bellman import action_values
from rlnotes.exact.evaluation import evaluate_policy
from rlnotes.exact.sweeps import sweep_evaluation, sweep_value_iteration
from rlnotes.exercises.cases import Case, Cases, Draw
from rlnotes.exercises.questions import FunctionQuestion, Question, ValueQuestion
from rlnotes.problems.policies import uniform_policy


def second_sweep() -> Question:
    grid = corner_grid()
    policy, s = uniform_policy(grid), grid.states.index((0, 1))
    history = sweep_evaluation(grid, policy, theta=0.1).history

    def from_old_values(v: Floats) -> Floats:
        return action_values(grid, v).mean(axis=1)

    return ValueQuestion(
        history[2, s],
        {
            "That is the value after one sweep.": history[1, s],
            "The first sweep was in place, so it did not leave -1 everywhere.": (
                from_old_values(from_old_values(history[0]))[s]
            ),
            "That is the limit, after many sweeps.": evaluate_policy(grid, policy)[s],
        },
        hint="Find (0, 1), (0, 2), (1, 0) and (1, 1) in the first sweep. Moving up stays put.",
        decimals=2,
    )


def sweep_order() -> Question:
    corridor = gridworld("." * 10 + "G", gamma=0.9, step_reward=0, goal_reward=1)
    orders = list(corridor.states), list(corridor.states)[::-1]
    sweeps = [sweep_value_iteration(corridor, order=order).sweeps for order in orders]
    return ValueQuestion(
        sweeps,
        {
            "One more sweep is needed, to see that nothing changes.": [n - 1 for n in sweeps],
            "News travels fast when the sweep starts at the goal.": sweeps[::-1],
            "In place, a state sees the new value of the one before it.": [max(sweeps)] * 2,
        },
        hint="Which values are not 0 after the first sweep, in each order?",
    )


def half_a_stake() -> Question:
    game, v = gambler(0.4), gambler_values(0.4)
    q = action_values(game, v)
    return ValueQuestion(
        q[50, game.actions.index(25)],
        {
            "That is v*(50), the value of staking everything.": v[50],
            "A win has probability 0.4, and leads to 75.": 0.6 * v[75] + 0.4 * v[25],
            "A loss leaves 25, which is still worth something.": 0.4 * v[75],
        },
        hint="Bold play gives v*(50) first, and then v*(25) and v*(75).",
        decimals=3,
    )


def greedy_step() -> Question:
    theta = 1e-9

    def gain(q: Floats, policy: Ints) -> Floats:
        return q.max(axis=1) - q[np.arange(len(q)), policy]

    def improved(margin: float) -> Callable[..., Ints]:
        return lambda q, policy: np.where(gain(q, policy) > margin, q.argmax(axis=1), policy)

    def accepts(result: list[int], q: Floats, policy: Ints) -> bool:
        return all(
            new in (np.flatnonzero(row == row.max()) if gained > theta else [old])
            for new, old, row, gained in zip(result, policy, q, gain(q, policy), strict=True)
        )

    def draw(d: Draw) -> Case:
        q = d.with_unavailable(d.values(d.n, d.width()))
        return q, np.array([d.rng.choice(np.flatnonzero(np.isfinite(row))) for row in q])

    q = np.array([[1.0, 3, 3], [2, 0, 2], [0, 5, 4], [0.3, 0.1 + 0.2, 0], [-np.inf, -2, -1]])
    near_ties = np.array([[0, 0.6 * theta], [0, 1.5 * theta], [100, 100 + 2 * theta]])
    examples = [(q, np.array([2, 2, 0, 0, 1])), (near_ties, np.array([0, 0, 0]))]
    return FunctionQuestion(
        Cases("q, policy", examples, draw),
        improved(theta),
        {
            "An action that ties for the best must be kept.": lambda q, _: q.argmax(axis=1),
            "Rounding is deciding a tie: ask for a gain of more than 1e-9.": improved(0),
            "Nothing has been improved.": lambda _, policy: policy,
        },
        hint="Compare each row's maximum with its entry for the present action.",
        accepts=accepts,
    )


def stopping_bug() -> Question:
    def sweeping(size: Callable[[Floats], float]) -> Callable[..., Floats]:
        def values(P: Floats, R: Floats, gamma: float) -> Floats:
            v = np.zeros(len(R))
            while True:
                old = v.copy()
                for s in range(len(v)):
                    v[s] = (R[s] + gamma * P[s] @ v).max()
                if size(v - old) < 1e-10:
                    return v

        return values

    def draw(d: Draw) -> Case:
        # Sweeps in plain Python are slow, and rounding could keep huge values from settling.
        P, R, _ = dataclasses.replace(d, n=min(d.n, 5)).model()
        return P, R.clip(-100, 100), d.pick(0.1, 0.5, 0.7)

    P = np.array([[[1.0, 0], [0, 1]], [[0.5, 0.5], [1, 0]]])
    R = np.array([[1.0, 2], [3, 4]])
    apart, in_a_row = np.eye(2)[:, None], np.eye(4)[[1, 2, 3, 3], None]
    examples = [
        (P, -R, 0.5),
        (P, R, 0.95),
        (apart, np.array([[1.0], [0]]), 0.9),
        (apart, np.array([[1.0], [-1]]), 0.5),
        (in_a_row, np.array([[-5.0], [2], [-1], [0]]), 0.9),  # every change is towards 0
    ]
    return FunctionQuestion(
        Cases("P, R, gamma", examples, draw),
        sweeping(lambda change: abs(change).max()),
        {
            "Now a fall counts as a change, but a rise does not.": sweeping(lambda c: -c.min()),
            "Every state's change counts, and not only the last one's.": (
                sweeping(lambda change: abs(change[-1]))
            ),
        },
        hint="Try a problem whose rewards are all negative, and count the sweeps.",
        planted=sweeping(np.max),
    )


QUESTIONS = {
    "second-sweep": second_sweep,
    "sweep-order": sweep_order,
    "half-a-stake": half_a_stake,
    "greedy-step": greedy_step,
    "sweep-stopping-bug": stopping_bug,
}
