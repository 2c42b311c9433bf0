"""The small slips that can be made in a syntax tree. The exercises' tests use them too."""

import ast
import contextlib
from collections.abc import Iterator
from typing import Any

_OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult, ast.FloorDiv],
    ast.MatMult: [ast.Mult],
    ast.Pow: [ast.Mult],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
}
_OPPOSITES: dict[type, type] = {
    ast.And: ast.Or,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
}
_CONFUSED_FUNCTIONS = [
    ("max", "min"),
    ("argmax", "argmin"),
    ("maximum", "minimum"),
    ("any", "all"),
    ("sum", "mean"),
    ("zeros", "ones"),
    ("zeros_like", "ones_like"),
    ("real", "imag"),
    ("next", "peek"),
    ("greedy_action", "random_action"),
]
_CONFUSED_VARIABLES = [
    ("s", "s_next"),
    ("s", "s_t"),
    ("s", "s_imagined"),
    ("s", "oldest"),
    ("s", "start"),
    ("a", "a_next"),
    ("a", "a_t"),
    ("a", "best"),
    ("terminated", "truncated"),
    ("terminated", "ends"),
    ("alpha", "beta"),
    ("alpha", "alpha_w"),
    ("w", "h"),
    ("w", "updated"),
    ("w", "compared"),
    ("q1", "q2"),
    ("q", "average"),
    ("v", "v_next"),
    ("v", "v_old"),
    ("wins", "losses"),
    ("row", "column"),
    ("once", "twice"),
    ("before", "after"),
]
_EASILY_FORGOTTEN = {"abs", "sqrt", "log", "exp"}


def changed(node: Any, **fields: Any) -> Any:
    """A copy of ``node`` with other values in some fields."""
    return type(node)(**dict(ast.iter_fields(node)) | fields)


@contextlib.contextmanager
def swapped(tree: ast.AST, old: Any, new: ast.AST) -> Iterator[None]:
    """Put ``new`` in the place of the node ``old`` for a while."""
    parent, field, value = next(
        (parent, field, value)
        for parent in ast.walk(tree)
        for field, value in ast.iter_fields(parent)
        if value is old or (isinstance(value, list) and old in value)
    )
    setattr(parent, field, new if value is old else [new if x is old else x for x in value])
    try:
        yield
    finally:
        setattr(parent, field, value)


def formula_slips(node: ast.AST) -> Iterator[ast.AST]:
    """A wrong operator or constant, or a forgotten term or branch."""
    if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp):
        yield from (changed(node, op=op()) for op in _OPERATORS.get(type(node.op), []))
    match node:
        case ast.BinOp(left, op, right):
            yield from (left, right)
            if not isinstance(op, ast.Add | ast.Mult | ast.BitAnd | ast.BitOr):
                yield ast.BinOp(right, op, left)
        case ast.Compare(ops=[comparison]):
            others = _OPERATORS.get(type(comparison), [])
            yield from (changed(node, ops=[other()]) for other in others)
        case ast.BoolOp(values=values):
            yield from values
        case ast.IfExp(test, body, orelse):
            yield from (body, orelse, ast.IfExp(test, orelse, body))
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(number) | float(number)):
            yield from map(ast.Constant, (number + 1, number - 1, number * 2))
        case ast.AugAssign(target, _, amount):
            yield from (ast.Pass(), ast.Assign([target], amount, lineno=0))


def algorithm_slips(node: ast.AST, variables: set[str]) -> Iterator[ast.AST]:
    """Those, and a forgotten statement or condition, or one of ``variables`` for its neighbour."""
    yield from formula_slips(node)
    match node:
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op) if type(op) in _OPPOSITES:
            yield changed(node, op=_OPPOSITES[type(op)]())
        case ast.Compare(ops=[comparison]) if type(comparison) in _OPPOSITES:
            yield changed(node, ops=[_OPPOSITES[type(comparison)]()])
        case ast.Assign() | ast.Expr() | ast.Break() | ast.Continue():
            yield ast.Pass()
        case ast.If():
            yield from (changed(node, test=ast.Constant(always)) for always in (True, False))
        case ast.Name(name, ast.Load()) if name in variables:
            yield from map(ast.Name, sorted(_partners(name, _CONFUSED_VARIABLES) & variables))
        case ast.Name(name, ast.Load()) if name != "sum":
            yield from map(ast.Name, _partners(name, _CONFUSED_FUNCTIONS))
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [x]) if name in _EASILY_FORGOTTEN:
            yield x
        case ast.Call(ast.Attribute(x, "copy"), []) | ast.Attribute(x, "T"):
            yield x
        case ast.Attribute(attr=name):
            yield from (changed(node, attr=other) for other in _partners(name, _CONFUSED_FUNCTIONS))


def _partners(name: str, pairs: list[tuple[str, str]]) -> set[str]:
    return {other for pair in pairs if name in pair for other in pair} - {name}
