import ast
import builtins
import dis
import inspect
import pkgutil
import re
import sys
from unittest.mock import create_autospec

import nbformat
import numpy as np
import pytest

import rlnotes as rl
from rlnotes.display.source import listing
from tests.test_bad_input import call, numbers
from tools.refresh import notebooks

HOMES = {"rlnotes", "rlnotes.parts", "rlnotes.deep", "rlnotes.deep.parts"}
FUNCTIONS = {
    name: value
    for home in (rl, rl.envs, rl.plot, rl.parts)
    for name in home.__all__
    if inspect.isfunction(value := getattr(home, name))
}
LEARNERS = [name for name, f in FUNCTIONS.items() if f"def {name}_loop(" in listing(f)]


def imports(code):
    return [n for n in ast.walk(ast.parse(code)) if isinstance(n, ast.Import | ast.ImportFrom)]


def private_imports(code):
    """What ``code`` imports from the package, or reaches through ``rl``, that is not public."""
    paths = [f"rlnotes.{name}" for name in re.findall(r"\brl\.([a-z]\w*)", code)]
    for node in imports(code):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        paths += [prefix + alias.name for alias in node.names]
    ours = [path.rpartition(".") for path in set(paths) - HOMES if path.startswith("rlnotes.")]
    return [
        f"{home}.{name}"
        for home, _, name in ours
        if home not in HOMES or name not in pkgutil.resolve_name(home).__all__
    ]


def globals_read(code):
    names = {i.argval for i in dis.get_instructions(code) if i.opname == "LOAD_GLOBAL"}
    return names.union(*map(globals_read, filter(inspect.iscode, code.co_consts)))


def undefined_names(text):
    code, cell = compile(text, "<cell>", "exec"), {}
    exec(code, cell)
    return globals_read(code) - set(cell) - set(vars(builtins))


@pytest.mark.parametrize("name", LEARNERS)
def test_a_pasted_listing_runs_and_is_what_the_package_runs(name, monkeypatch):
    monkeypatch.setattr("numba.config.DISABLE_JIT", True)
    expected, text, cell = numbers(call(name)), listing(FUNCTIONS[name]), {}
    assert private_imports(text) == []

    exec(text, cell)
    loop = cell[f"{name}_loop"]
    pasted = create_autospec(loop, side_effect=loop)  # arguments are chosen by its signature
    monkeypatch.setattr(sys.modules[FUNCTIONS[name].__module__], f"{name}_loop", pasted)
    np.testing.assert_array_equal(numbers(call(name)), expected)
    assert pasted.called and expected


def test_every_listing_defines_or_imports_all_that_it_uses():
    assert undefined_names("def f():\n    return [absent for _ in range(2)]") == {"absent"}
    assert {name for name, f in FUNCTIONS.items() if undefined_names(listing(f))} == set()


@pytest.mark.parametrize("path", notebooks(), ids=lambda path: path.stem)
def test_the_book_imports_only_public_names(path):
    cells = nbformat.read(path, as_version=4).cells
    code, names = "\n".join(cell.source for cell in cells if cell.cell_type == "code"), {}
    if re.search(r"import deep|rlnotes\.deep", code):
        pytest.importorskip("jax")
    assert private_imports(code) == []
    exec("\n".join(ast.unparse(n) for n in imports(code) if "rlnotes" in ast.unparse(n)), names)
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "rl.show_source":
            text = listing(*(eval(ast.unparse(function), names) for function in node.args))
            assert private_imports(text) == [] and not undefined_names(text), ast.unparse(node)


@pytest.mark.parametrize(
    "code", ["from rlnotes.core import checks", "from rlnotes import core", "rl.core.checks"]
)
def test_a_private_import_is_noticed(code):
    assert private_imports(code)


def test_a_listing_has_one_import_for_each_module():
    assert listing(rl.dyna_q_plus, rl.policy_operator).split("\n\n")[0].splitlines() == [
        "import math",
        "import numpy as np",
        "from rlnotes import action_values, policy_table",
        "from rlnotes.parts import q_update, random_action",
    ]


def test_a_listing_is_the_loop_without_annotations(shown):
    rl.show_source(rl.q_learning)
    text = shown[0]["text/markdown"]
    assert text.startswith("```python\ndef q_learning_loop(env, behaviour, q, alpha, rng):\n")
    assert "max(q[s_next])" in text


def test_only_functions_have_listings():
    with pytest.raises(ValueError, match="takes functions"):
        rl.show_source("q_learning")
