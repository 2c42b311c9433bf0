"""Questions for Chapter 2: Markov decision processes."""

from functools import partial

import numpy as np

import rlnotes as rl
from rlnotes.exercises import PLANTED, Case, Draw, FunctionQuestion, ValueQuestion
from rlnotes.parts import update_belief

HIGH, LOW, EXPLORE = 0, 1, 0


def worse_battery() -> ValueQuestion:
    robot = rl.envs.cleaning_robot(rho=0.5, gamma=0.9)
    best = rl.solve(robot)
    bold = rl.evaluate_policy(robot, {"high": "explore", "low": "explore"})
    mistakes = {
        "That is v*(low), the value of the best action.": best.v[LOW],
        "That is the mean reward alone; add what follows.": robot.R[LOW, EXPLORE],
        "That explores for ever; q* explores once and then acts optimally.": bold[LOW],
    }
    hint = "Average reward + gamma * v*(next state) over the two outcomes."
    return ValueQuestion(best.q[LOW, EXPLORE], mistakes, hint, decimals=2)


def red_flash() -> ValueQuestion:
    robot, likelihood = rl.envs.cleaning_robot(rho=0.1), np.array([0.15, 0.85, 0])
    P = robot.dense_P()[:, EXPLORE]
    mistakes = {
        "That is the chance of red given low, not of low given red.": likelihood[LOW],
        "That is the prediction; now weigh it by the observation.": P[HIGH, LOW],
        "Divide by the total probability of a red flash.": P[HIGH, LOW] * likelihood[LOW],
    }
    hint = "Predict with the transition, multiply by the chance of red, and normalise."
    return ValueQuestion(update_belief(robot.start, P, likelihood)[LOW], mistakes, hint, decimals=2)


def rescuer() -> FunctionQuestion:
    def value(rho: float, gamma: float, carried_to: str = "high", s: int = LOW) -> float:
        usual = rl.envs.cleaning_robot(rho, gamma).transitions()
        rows = [(at, a, carried_to if to == "none" else to, p, r) for at, a, to, p, r, _ in usual]
        return rl.solve(rl.MDP.from_transitions(rows, gamma=gamma)).v[s]

    def draw(d: Draw) -> Case:
        return d.pick(0.0, 0.002, 0.005, 0.01, 0.015, 0.02, 0.05, 0.5, 1.0), d.discount()

    examples = [(0.1, 0.9), (0.001, 0.9), (0.01, 0.3)]
    mistakes = {
        "Your robot still dies.": lambda *case: rl.solve(rl.envs.cleaning_robot(*case)).v[LOW],
        "The rescue restores a high charge.": partial(value, carried_to="low"),
        "That is the value of high.": partial(value, s=HIGH),
    }
    hint = "Change one row of the robot's table, solve, and return one number."
    # The tolerance is enough for an answer found by sweeps.
    return FunctionQuestion(value, mistakes, hint, examples, draw, tolerance=1e-4)


def filter_bug() -> FunctionQuestion:
    def draw(d: Draw) -> Case:
        belief, P, likelihood = d.distributions(d.n), d.distributions(d.n, d.n), d.rng.random(d.n)
        likelihood = np.where(d.flags(d.n), 0, likelihood.round(1))
        likelihood[(belief @ P).argmax()] = 0.5  # the observation must be possible
        return belief, P, likelihood * d.pick(1, 1, 1 / 1024)

    P = [[0.5, 0.5, 0], [0, 0.75, 0.25], [0.5, 0, 0.5]]
    examples = [([0.5, 0.3, 0.2], P, [0.1, 0.7, 0.4])]
    mistakes = {
        PLANTED: lambda belief, P, seen: update_belief(belief, np.eye(len(P)), seen) @ P,
        "The belief multiplies P_a from the left.": lambda b, P, o: update_belief(b, P.T, o),
        "The result must sum to 1.": lambda belief, P, seen: (belief @ P) * seen,
    }
    hint = "Compare each line with the filter's equation."
    return FunctionQuestion(update_belief, mistakes, hint, examples, draw)
