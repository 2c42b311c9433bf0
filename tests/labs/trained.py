"""What the tests of the two deep labs share."""

import jax
import numpy as np

from rlnotes import deep
from rlnotes.exercises.check import question_of
from rlnotes.exercises.judge.recording import record
from tests.labs import judged
from tools.labs import lab_named, read_lab


def step_verdict(lab, name, *edits):
    """The message on the solution of one of a lab's earlier steps, with those edits."""
    (step,) = (step for step in read_lab(lab_named(lab)).steps if step.name == name)
    answer = judged.defined(judged.edited(step.solution_source(), *edits))
    return question_of(name).judge(answer).message


def recorded(lab):
    """The question, its first run of the solution, and that run's steps in the package's form."""
    question = question_of(f"{lab}-lab")
    answer = judged.defined(judged.solution(lab))
    run = record(answer, question.parameters, question.trials[0], question.patience)
    rows = [(t.s, t.a, t.r, t.s_next, t.terminated, t.truncated) for t in run.steps]
    return question, run, deep.Transitions(*map(np.array, zip(*rows, strict=True)))


def rows_of(tree, rows):
    return jax.tree.map(lambda column: column[rows], tree)


def replay_agrees(question, run, weights):
    """Whether the judge's own arithmetic ends with ``weights``."""
    replay = question.replay(run, frozenset())
    for step in run.steps:
        replay.learn(step)
    pairs = zip(replay.result().values(), jax.tree.leaves(weights), strict=True)
    return all(np.allclose(ours, theirs, atol=1e-5) for ours, theirs in pairs)
