"""What the book itself says of each question: its statement, its starter and its solution."""

import ast
import functools
import re
from typing import NamedTuple

import numpy as np

import rlnotes as rl
from tools.contents import pages
from tools.homework import read_page

_SYMPTOM = re.compile(
    r"Not yet\. (Given|On the random walk, after the episodes|For T\(v\) = [^,]*, given)\n"
    r"(  \w+ = .*\n)+"
    r"result\S* is \S+, and should be \S+\."
)


class InTheBook(NamedTuple):
    statement: str
    starter: str
    solution: str
    lecture: list[str]  # the code cells before the exercises


def is_only_a_symptom(message):
    """Whether a verdict gives a case and one wrong number, and says nothing more."""
    return bool(_SYMPTOM.fullmatch(message))


@functools.cache
def book():
    """Each exercise that has a check, by the name of its question."""
    found = {}
    for page in pages():
        lecture, exercises = read_page(page)
        for exercise in exercises:
            for starter in exercise.starters:
                statement = " ".join(exercise.question.split())
                name = re.search(r'rl\.check\(\s*"(.*?)"', starter)[1]
                solution = "\n".join(exercise.solution_cells)
                found[name] = InTheBook(statement, starter, solution, lecture)
    return found


def function_source(cell):
    """The definition of the function that ``cell`` passes to ``rl.check``."""
    nodes = list(ast.walk(ast.parse(cell)))
    (call,) = [n for n in nodes if isinstance(n, ast.Call) and ast.unparse(n.func) == "rl.check"]
    given = call.args[1]
    if isinstance(given, ast.Lambda):
        return f"def f({ast.unparse(given.args)}):\n    return {ast.unparse(given.body)}"
    (definition,) = [n for n in nodes if isinstance(n, ast.FunctionDef) and n.name == given.id]
    return ast.unparse(definition)


def defined(source, **names):
    """The function that ``source``, a definition or a lambda, makes."""
    names |= {"np": np, "rl": rl}
    if source.startswith("lambda"):
        return eval(source, names)
    exec(source, names)
    return names[ast.parse(source).body[-1].name]
