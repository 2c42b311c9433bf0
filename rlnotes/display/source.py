"""Listings taken from the code that really runs."""

import ast
import inspect
import itertools
import sys
import textwrap
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from rlnotes.display.figures import show_markdown


def show_source(*functions: Callable[..., Any]) -> None:
    """Show the package's own source for ``functions``. For a learner, that is its loop.

    The listing can be pasted into a cell, changed and run: it comes with the imports that it
    needs, and without its decorators and type annotations. The listings of the learners, and all
    those in the book, import only public names. Others may need a helper from a private module.
    Put :func:`compiled` above a pasted loop to run it at full speed.
    """
    show_markdown(f"```python\n{listing(*functions)}\n```")


def listing(*functions: Callable[..., Any]) -> str:
    """The text that :func:`show_source` shows."""
    originals = list(map(_original, functions))
    shown = {function.__name__ for function in originals}
    bodies = list(map(_bare_source, originals))
    modules, members = set(), defaultdict(set)
    for function, body in zip(originals, bodies, strict=True):
        used = {node.id for node in ast.walk(ast.parse(body)) if isinstance(node, ast.Name)}
        for name in (used - shown - set(function.__code__.co_varnames)) & set(function.__globals__):
            value = function.__globals__[name]
            if home := _public_home(name, value, function):
                members[home].add(name)
            elif inspect.ismodule(value):
                alias = "" if value.__name__ == name else f" as {name}"
                modules.add(f"import {value.__name__}{alias}")
            else:
                members[function.__module__].add(name)
    imports = [f"from {home} import {', '.join(sorted(members[home]))}" for home in sorted(members)]
    return "\n\n\n".join(filter(None, ["\n".join(sorted(modules) + imports), *bodies]))


def _original(function: Any) -> Any:
    if not inspect.isfunction(inspect.unwrap(function)):
        raise ValueError(f"show_source takes functions, such as rl.q_learning, not {function!r}")
    module = sys.modules.get(function.__module__)
    return inspect.unwrap(getattr(module, f"{function.__name__}_loop", function))


def _bare_source(function: Any) -> str:
    source = textwrap.dedent(inspect.getsource(function))
    lines = source.rstrip().splitlines()
    definitions = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.FunctionDef)]
    for definition in sorted(definitions, key=lambda node: -node.lineno):
        body = definition.body[0].lineno - 1
        if body < definition.lineno:  # it shares a line with the def
            continue
        while lines[body - 1].lstrip().startswith("#"):
            body -= 1
        for argument in ast.walk(definition.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        first = min([definition.lineno, *(node.lineno for node in definition.decorator_list)]) - 1
        header = f"def {definition.name}({ast.unparse(definition.args)}):"
        lines[first:body] = [" " * definition.col_offset + header]
    return "\n".join(lines)


def _public_home(name: str, value: Any, user: Any) -> str | None:
    """The public module, a library's or ours, that offers ``value`` as ``name``."""
    origin = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None) or ""
    homes = ["rlnotes", "rlnotes.parts"]
    if not origin.startswith("rlnotes"):
        homes[:0] = itertools.accumulate(origin.split("."), "{}.{}".format)
    if user.__module__.startswith("rlnotes.deep."):  # no other listing may need JAX
        homes += ["rlnotes.deep", "rlnotes.deep.parts"]
    for home in filter(sys.modules.get, homes):
        if vars(sys.modules[home]).get(name, ...) is value:
            return home
    return None
