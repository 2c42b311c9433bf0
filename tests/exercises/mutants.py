"""Every function that differs from a given one by a single small slip."""

import ast

from tests.exercises.book_answers import defined
from tools.mutants.slips import changed, formula_slips, swapped

_MOST_ROUNDS = 5_000
_NAMES = {
    "max": ["min", "mean", "sum"],
    "min": ["max", "mean"],
    "mean": ["sum", "max"],
    "sum": ["mean", "max"],
    "argmax": ["argmin"],
    "prod": ["sum", "max"],
    "minimum": ["maximum"],
    "zeros": ["ones"],
    "real": ["imag"],
    "pinv": ["inv"],
    "int": ["round"],
}


def mutants(source):
    """The source of each mutant of the definition ``source``."""
    tree = ast.parse(source)
    parameters = [argument.arg for argument in tree.body[0].args.args]
    found = set()
    for node in list(ast.walk(tree)):
        for slip in _slips(node, parameters):
            with swapped(tree, node, slip):
                found.add(ast.unparse(tree))
    return sorted(found - {ast.unparse(tree)})


def bounded(source):
    """The function of ``source``, which raises an error where it would loop for ever."""
    tree = ast.parse(source)
    for loop in [node for node in ast.walk(tree) if isinstance(node, ast.While)]:
        loop.body.insert(0, ast.parse("next(_rounds)").body[0])
    tree.body[0].body.insert(0, ast.parse(f"_rounds = iter(range({_MOST_ROUNDS}))").body[0])
    return defined(ast.unparse(tree))


def _slips(node, parameters):
    yield from formula_slips(node)
    match node:
        case ast.Attribute(value, attr):
            yield value
            yield from (changed(node, attr=other) for other in _NAMES.get(attr, []))
        case ast.Call(args=[first, *_]):
            yield first
            if ast.unparse(node.func) == "len":
                yield from map(ast.Constant, (2, 3, 4))
        case ast.Name(name, ast.Load()) if name in parameters:
            yield from (ast.Name(other) for other in parameters)
            yield from (ast.Constant(0.9), ast.parse(f"np.abs({name})").body[0].value)
        case ast.Name(name, ast.Load()):
            yield from map(ast.Name, _NAMES.get(name, []))
    if isinstance(node, ast.Call) and node.keywords:
        yield changed(node, keywords=[])
