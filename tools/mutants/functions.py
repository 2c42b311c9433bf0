"""Find functions by name, list their mutants, and run one in place of the original."""

import ast
import fnmatch
import importlib
import inspect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools.mutants.slips import algorithm_slips, swapped

ROOT = Path(__file__).resolve().parents[2]
_NO_ALGORITHMS = {"envs", "deep", "display", "exercises"}
_ALLOWANCES = {"rounding", "stalled", "self.error"}


@dataclass(eq=False)
class Function:
    """A function or a method of the package, and its syntax tree."""

    name: str
    path: Path
    tree: ast.FunctionDef

    @property
    def folder(self) -> str:
        return self.path.parent.name

    @property
    def live(self) -> Any:
        """The plain function, under any decorators, that callers end up in."""
        module = ".".join(self.path.relative_to(ROOT).with_suffix("").parts)
        found: Any = importlib.import_module(module)
        for part in self.name.split("."):
            found = vars(found)[part]
        return inspect.unwrap(getattr(found, "fget", None) or getattr(found, "func", found))

    def become(self, source: str) -> None:
        """Give the function other code, wherever it has been imported."""
        module = compile(source, str(self.path), "exec")
        self.live.__code__ = next(c for c in module.co_consts if inspect.iscode(c))

    def report_calls(self, called: set[str]) -> None:
        """Make the function add its name to ``called`` whenever it runs."""
        self.live.__globals__["_called"] = called
        header, body = ast.unparse(self.tree).split("\n", 1)
        self.become(f"{header}\n    _called.add({self.name!r})\n{body}")

    def mutants(self) -> dict[str, str]:
        """The source of each mutant, under a label such as ``f: G = {r + G -> r - G}``."""
        variables = {n.arg for n in ast.walk(self.tree) if isinstance(n, ast.arg)}
        variables |= {
            n.id
            for n in ast.walk(self.tree)
            if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
        }
        found, sources, repeats = {}, {ast.unparse(self.tree)}, Counter[str]()
        for statement, node in list(_sites(self.tree.body)):
            for slip in algorithm_slips(node, variables):
                with swapped(self.tree, node, slip):
                    source = ast.unparse(self.tree)
                if source not in sources:
                    sources.add(source)
                    label = f"{self.name}: {_marked(statement, node, slip)}"
                    repeats[label] += 1
                    found[label + f" #{repeats[label]}" * (repeats[label] > 1)] = source
        return found


def find(patterns: list[str]) -> list[Function]:
    """The functions whose names, such as ``td0_loop`` or ``SumTree.reweigh``, fit a pattern."""
    every = [
        Function(name, path, _bare(tree))
        for path in sorted(ROOT.glob("rlnotes/*/*.py"))
        if path.parent.name not in _NO_ALGORITHMS
        for name, tree in _definitions(ast.parse(path.read_text(encoding="utf-8")).body)
    ]
    chosen = []
    for pattern in patterns:
        matches = [f for f in every if fnmatch.fnmatchcase(f.name, pattern)]
        if not matches:
            raise SystemExit(f"no function is called {pattern}: mend tools/mutants/targets.py")
        chosen += matches
    return [function for function in every if function in chosen]


def _definitions(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, ast.FunctionDef]]:
    for node in body:
        if isinstance(node, ast.FunctionDef):
            yield prefix + node.name, node
        elif isinstance(node, ast.ClassDef):
            yield from _definitions(node.body, f"{node.name}.")


def _bare(tree: ast.FunctionDef) -> ast.FunctionDef:
    """The definition without what its code object does not hold."""
    tree.decorator_list, tree.args.defaults = [], []
    tree.args.kw_defaults = [None] * len(tree.args.kwonlyargs)
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
            if ast.get_docstring(node):
                node.body = node.body[1:] or [ast.Pass()]
    return tree


def _sites(nodes: Any, statement: Any = None) -> Iterator[tuple[ast.stmt, ast.AST]]:
    """Each node that may be mutated, with the statement that holds it."""
    for node in nodes:
        if not _is_plumbing(node):
            holder = node if isinstance(node, ast.stmt) else statement
            yield holder, node
            yield from _sites(ast.iter_child_nodes(node), holder)


def _is_plumbing(node: ast.AST) -> bool:
    """Refusals, Ctrl-C and allowances for rounding, which have tests of their own."""
    match node:
        case ast.Assign([target]) | ast.AugAssign(target) if ast.unparse(target) in _ALLOWANCES:
            return True
        case ast.Raise() | ast.Assert() | ast.If(body=[*_, ast.Raise()], orelse=[]):
            return True
        case ast.If(body=body, orelse=[]) | ast.For(body=body):
            return all(map(_is_plumbing, body))
        case ast.Expr(ast.Call(function)) | ast.Assign(value=ast.Call(function)):
            name = ast.unparse(function).lstrip("_")
            return name.startswith(("stopping.", "checks.", "require_", "warnings."))
    return False


def _marked(statement: ast.stmt, node: ast.AST, slip: ast.AST) -> str:
    """The statement's first line, with the change in braces."""
    change = f"{{{_first_line(node)} -> {_first_line(slip)}}}"
    if node is statement:
        return change
    with swapped(statement, node, ast.Name(change)):
        return _first_line(statement)


def _first_line(node: ast.AST) -> str:
    return ast.unparse(node).partition("\n")[0]
