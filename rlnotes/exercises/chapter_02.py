"""Questions for Chapter 2: Markov decision processes."""

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.envs import cleaning_robot
from rlnotes.exact.evaluation import evaluate_policy
from rlnotes.exact.solve import solve
from rlnotes.exercises.cases import Case, Cases, Draw
from rlnotes.exercises.questions import FunctionQuestion, Question, ValueQuestion
from rlnotes.problems.belief import update_belief
from rlnotes.problems.mdp import MDP

HIGH, LOW, EXPLORE = 0, 1, 0


def worse_battery() -> Question:
    robot = cleaning_robot(rho=0.5, gamma=0.9)
    best = solve(robot)
    bold = evaluate_policy(robot, {"high": "explore", "low": "explore"})
    return ValueQuestion(
        best.q[LOW, EXPLORE],
        {
            "That is v*(low), the value of the best action.": best.v[LOW],
            "That is the mean reward alone; add what follows.": robot.R[LOW, EXPLORE],
            "That explores for ever; q* explores once and then acts optimally.": bold[LOW],
        },
        hint="Average reward + gamma * v*(next state) over the two outcomes.",
        decimals=2,
    )


def red_flash() -> Question:
    robot, likelihood = cleaning_robot(rho=0.1), np.array([0.15, 0.85, 0])
    P = robot.dense_P()[:, EXPLORE]
    return ValueQuestion(
        update_belief(robot.start, P, likelihood)[LOW],
        {
            "That is the chance of red given low, not of low given red.": likelihood[LOW],
            "That is the prediction; now weigh it by the observation.": P[HIGH, LOW],
            "Divide by the total probability of a red flash.": P[HIGH, LOW] * likelihood[LOW],
        },
        hint="Predict with the transition, multiply by the chance of red, and normalise.",
        decimals=2,
    )


def rescuer() -> Question:
    def carried_to(place: str, rho: float, gamma: float) -> Floats:
        usual = cleaning_robot(rho, gamma).transitions()
        rows = [(s, a, place if to == "none" else to, p, r) for s, a, to, p, r, _ in usual]
        return solve(MDP.from_transitions(rows, gamma=gamma)).v

    return FunctionQuestion(
        Cases(
            "rho, gamma",
            [(0.1, 0.9), (0.001, 0.9), (0.01, 0.3)],
            lambda d: (d.pick(0.0, 0.002, 0.005, 0.01, 0.015, 0.02, 0.05, 0.5, 1.0), d.discount()),
        ),
        lambda *case: carried_to("high", *case)[LOW],
        {
            "Your robot still dies.": lambda *case: solve(cleaning_robot(*case)).v[LOW],
            "The rescue restores a high charge.": lambda *case: carried_to("low", *case)[LOW],
            "That is the value of high.": lambda *case: carried_to("high", *case)[HIGH],
        },
        hint="Change one row of the robot's table, solve, and return one number.",
        tolerance=1e-4,  # enough for an answer found by sweeps
    )


def filter_bug() -> Question:
    def draw(d: Draw) -> Case:
        belief, P, likelihood = d.distributions(d.n), d.distributions(d.n, d.n), d.rng.random(d.n)
        likelihood = np.where(d.flags(d.n), 0, likelihood.round(1))
        likelihood[(belief @ P).argmax()] = 0.5  # the observation must be possible
        return belief, P, likelihood * d.pick(1, 1, 1 / 1024)

    P = np.array([[0.5, 0.5, 0], [0, 0.75, 0.25], [0.5, 0, 0.5]])
    return FunctionQuestion(
        Cases(
            "belief, P_a, likelihood",
            [(np.array([0.5, 0.3, 0.2]), P, np.array([0.1, 0.7, 0.4]))],
            draw,
        ),
        update_belief,
        {
            "The belief multiplies P_a from the left.": lambda b, P, o: update_belief(b, P.T, o),
            "The result must sum to 1.": lambda belief, P, seen: (belief @ P) * seen,
        },
        hint="Compare each line with the filter's equation.",
        planted=lambda belief, P, seen: update_belief(belief, np.eye(len(P)), seen) @ P,
    )


QUESTIONS = {
    "worse-battery": worse_battery,
    "red-flash": red_flash,
    "rescuer": rescuer,
    "filter-bug": filter_bug,
}
