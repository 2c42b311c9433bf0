"""Run one cell as a notebook does, and put its errors into words."""

import ast
import linecache
import symtable
import traceback
from collections.abc import Iterator
from typing import Any, NamedTuple

from rlnotes.exercises.failures import is_readers

_ELSEWHERE = "To use it, download your work as a notebook, and run that in JupyterLab."


class Cell(NamedTuple):
    """Some code, and what a traceback calls it, such as "Step 2"."""

    title: str
    code: str

    def run(self, names: dict[str, Any], *, checks: bool = True) -> Any:
        """The value of the last line, if it has one. ``checks`` is whether to call ``rl.check``."""
        lines = self.code.splitlines(keepends=True)
        linecache.cache[self.title] = len(self.code), None, lines, self.title
        module = ast.parse(self.code, self.title)
        module.body = [line for line in module.body if checks or not _is_a_check(line)]
        last = module.body[-1] if module.body else None
        if not isinstance(last, ast.Expr) or self.code.rstrip().endswith(";"):
            exec(compile(module, self.title, "exec"), names)
            return None
        module.body.pop()
        exec(compile(module, self.title, "exec"), names)
        return eval(compile(ast.Expression(last.value), self.title, "eval"), names)

    def global_names(self) -> tuple[set[str], set[str]]:
        """The global names that it reads, and those that it sets. Broken code has none."""
        try:
            top = symtable.symtable(self.code, self.title, "exec")
        except (SyntaxError, ValueError):
            return set(), set()
        read = {s.get_name() for s in _symbols(top) if s.is_global() and s.is_referenced()}
        return read, {s.get_name() for s in top.get_symbols() if s.is_local()}

    def read_before_set(self) -> set[str]:
        """The names that it needs from elsewhere even if it sets them, as ``n = n + 1`` does."""
        try:
            module = ast.parse(self.code, self.title)
        except (SyntaxError, ValueError):
            return set()
        first: dict[str, bool] = {}
        for name, is_read in _uses(module):
            first.setdefault(name, is_read)
        return {name for name, is_read in first.items() if is_read}


def _uses(module: ast.Module) -> Iterator[tuple[str, bool]]:
    """The names outside functions, in the order of running, and whether each is being read."""
    waiting: list[ast.AST] = [module]
    while waiting:
        node = waiting.pop()
        parts = list(ast.iter_child_nodes(node))
        match node:
            case ast.Name():
                yield node.id, not isinstance(node.ctx, ast.Store)
            case ast.AugAssign(target=ast.Name(id=name)):
                yield name, True
            case ast.alias():
                yield node.asname or node.name.partition(".")[0], False
            case ast.FunctionDef() | ast.ClassDef():
                yield node.name, False
                continue
            case ast.Lambda():
                continue
            case ast.Assign() | ast.AnnAssign() | ast.NamedExpr():
                parts.reverse()
            case ast.For() | ast.comprehension():
                parts[:2] = node.iter, node.target
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                parts.sort(key=lambda part: not isinstance(part, ast.comprehension))
        waiting += reversed(parts)


def _symbols(scope: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    yield from scope.get_symbols()
    for inner in scope.get_children():
        yield from _symbols(inner)


def _is_a_check(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr | ast.Assert) and "rl.check(" in ast.unparse(statement)


def described(error: BaseException) -> str:
    """The error, after those lines of its traceback that are the reader's own."""
    report = traceback.TracebackException.from_exception(error)
    own = traceback.StackSummary.from_list([at for at in report.stack if is_readers(at.filename)])
    if isinstance(error, ModuleNotFoundError):  # Pyodide's own advice is to install it
        last = [f"The page has NumPy and rlnotes, but not {error.name}. {_ELSEWHERE}"]
    else:
        last = list(report.format_exception_only())
    return "".join([*own.format(), *last]).replace(", in <module>\n", "\n").rstrip()
