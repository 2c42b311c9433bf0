"""Questions for Chapter 4: dynamic programming."""

import dataclasses
from functools import partial

import numpy as np

import rlnotes as rl
from rlnotes.core.types import Floats, Ints
from rlnotes.exercises import PLANTED, Case, Draw, Function, FunctionQuestion, ValueQuestion


def second_sweep() -> ValueQuestion:
    grid = rl.envs.corner_grid()
    policy, s = rl.uniform_policy(grid), grid.states.index((0, 1))
    history = rl.sweep_evaluation(grid, policy, theta=0.1).history
    from_old = rl.policy_operator(grid, policy, rl.policy_operator(grid, policy, history[0]))
    mistakes = {
        "That is the value after one sweep.": history[1, s],
        "The first sweep was in place, so it did not leave -1 everywhere.": from_old[s],
        "That is the limit, after many sweeps.": rl.evaluate_policy(grid, policy)[s],
    }
    hint = "Find (0, 1), (0, 2), (1, 0) and (1, 1) in the first sweep. Moving up stays put."
    return ValueQuestion(history[2, s], mistakes, hint, decimals=2)


def sweep_order() -> ValueQuestion:
    corridor = rl.envs.gridworld("." * 10 + "G", gamma=0.9, step_reward=0, goal_reward=1)
    orders = list(corridor.states), list(corridor.states)[::-1]
    sweeps = [rl.sweep_value_iteration(corridor, order=order).sweeps for order in orders]
    mistakes = {
        "One more sweep is needed, to see that nothing changes.": [n - 1 for n in sweeps],
        "News travels fast when the sweep starts at the goal.": sweeps[::-1],
        "In place, a state sees the new value of the one before it.": [max(sweeps)] * 2,
    }
    hint = "Which values are not 0 after the first sweep, in each order?"
    return ValueQuestion(sweeps, mistakes, hint)


def half_a_stake() -> ValueQuestion:
    game, v = rl.envs.gambler(0.4), rl.envs.gambler_values(0.4)
    q = rl.action_values(game, v)
    mistakes = {
        "That is v*(50), the value of staking everything.": v[50],
        "A win has probability 0.4, and leads to 75.": 0.6 * v[75] + 0.4 * v[25],
        "A loss leaves 25, which is still worth something.": 0.4 * v[75],
    }
    hint = "Bold play gives v*(50) first, and then v*(25) and v*(75)."
    return ValueQuestion(q[50, game.actions.index(25)], mistakes, hint, decimals=3)


def greedy_step() -> FunctionQuestion:
    theta = 1e-9

    def gain(q: Floats, policy: Ints) -> Floats:
        return q.max(axis=1) - q[np.arange(len(q)), policy]

    def improved(q: Floats, policy: Ints, margin: float = theta) -> Ints:
        return np.where(gain(q, policy) > margin, q.argmax(axis=1), policy)

    def accepts(result: list[int], q: Floats, policy: Ints) -> bool:
        return all(
            new in (np.flatnonzero(row == row.max()) if gained > theta else [old])
            for new, old, row, gained in zip(result, policy, q, gain(q, policy), strict=True)
        )

    def draw(d: Draw) -> Case:
        q = d.with_unavailable(d.values(d.n, d.width()))
        return q, np.array([d.rng.choice(np.flatnonzero(np.isfinite(row))) for row in q])

    q = [[1, 3, 3], [2, 0, 2], [0, 5, 4], [0.3, 0.1 + 0.2, 0], [-np.inf, -2, -1]]
    near_ties = [[0, 0.6 * theta], [0, 1.5 * theta], [100, 100 + 2 * theta]]
    examples = [(q, [2, 2, 0, 0, 1]), (near_ties, [0, 0, 0])]
    unguarded = partial(improved, margin=0)
    mistakes = {
        "An action that ties for the best must be kept.": lambda q, _: q.argmax(axis=1),
        "Rounding is deciding a tie: ask for a gain of more than 1e-9.": unguarded,
        "Nothing has been improved.": lambda _, policy: policy,
    }
    hint = "Compare each row's maximum with its entry for the present action."
    return FunctionQuestion(improved, mistakes, hint, examples, draw, accepts=accepts)


def sweep_stopping_bug() -> FunctionQuestion:
    def values(P: Floats, R: Floats, gamma: float, size: Function = np.abs) -> Floats:
        v = np.zeros(len(R))
        while True:
            old = v.copy()
            for s in range(len(v)):
                v[s] = (R[s] + gamma * P[s] @ v).max()
            if size(v - old).max() < 1e-10:
                return v

    def draw(d: Draw) -> Case:
        # Sweeps in plain Python are slow, and rounding could keep huge values from settling.
        P, R, _ = dataclasses.replace(d, n=min(d.n, 5)).model()
        return P, R.clip(-100, 100), d.pick(0.1, 0.5, 0.7)

    P, R = [[[1, 0], [0, 1]], [[0.5, 0.5], [1, 0]]], np.array([[1, 2], [3, 4]])
    apart, in_a_row = np.eye(2)[:, None], np.eye(4)[[1, 2, 3, 3], None]
    separate = [(apart, [[1], [0]], 0.9), (apart, [[1], [-1]], 0.5)]
    every_change_towards_zero = in_a_row, [[-5], [2], [-1], [0]], 0.9
    examples = [(P, -R, 0.5), (P, R, 0.95), *separate, every_change_towards_zero]
    mistakes = {
        PLANTED: partial(values, size=np.max),
        "Now a fall counts as a change, but a rise does not.": partial(values, size=np.negative),
        "Count each state's change, not just the last.": partial(values, size=lambda c: abs(c[-1])),
    }
    hint = "Try a problem whose rewards are all negative, and count the sweeps."
    return FunctionQuestion(values, mistakes, hint, examples, draw)
