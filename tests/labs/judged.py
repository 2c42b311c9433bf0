"""The labs' own solutions, and edits of them, as functions to hand to a judge."""

import ast
import functools
import itertools
import linecache

import numpy as np

import rlnotes as rl
from tools.labs import lab_named, read_lab

_FILES = itertools.count()


def defined(source, name=None):
    """The function ``name``, or the last one, that ``source`` defines. Errors show its lines."""
    filename = f"<cell {next(_FILES)}>"
    linecache.cache[filename] = len(source), None, source.splitlines(keepends=True), filename
    names = {"np": np, "rl": rl}
    exec(compile(source, filename, "exec"), names)
    functions = [node.name for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    return names[name or functions[-1]]


@functools.cache
def solution(lab):
    """The source of the lab's whole solution, after all that it needs from the page."""
    return read_lab(lab_named(lab)).steps[-1].solution_source()


def edited(source, *edits):
    """``source`` with each old text, which must occur once, replaced by the new one after it."""
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    return source


def verdict(lab, *edits):
    """The judge's message on the lab's solution with those edits."""
    return rl.check(f"{lab}-lab", defined(edited(solution(lab), *edits))).message


def step_verdict(lab, index, *edits):
    """The same for one of its earlier steps, counted from 0."""
    step = read_lab(lab_named(lab)).steps[index]
    return rl.check(step.name, defined(edited(step.solution_source(), *edits))).message


def as_episodes(run):
    """A recorded run as episodes, for the option ``experience`` of the package's own learners."""
    episodes = []
    for end, last in enumerate(run.steps):
        if last.is_last:
            steps = run.steps[end - last.t : end + 1]
            states = [*(step.s for step in steps), last.s_next]
            rewards, actions = [step.r for step in steps], [step.a for step in steps]
            episodes.append(rl.Episode(states, rewards, actions, truncated=not last.terminated))
    return episodes
