import ast
import re
from pathlib import Path

import numpy as np
import pytest

import rlnotes as rl

PACKAGE = Path(rl.__file__).parent
ROOT = Path(__file__).parents[1]
LAYERS = ["core", "problems", "envs", "running", "exact", "tabular", "bandits", "planning"]
LAYERS += ["linear", "actors", "deep", "display", "exercises"]
LEVELS = {layer: level for level, layer in enumerate(LAYERS)}


@pytest.mark.parametrize("layer", LEVELS)
def test_imports_point_downwards(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                for top, *rest in (f"{prefix}{name.name}".split(".") for name in node.names):
                    if top == "rlnotes":
                        assert LEVELS[rest[0]] <= LEVELS[layer], path
                    assert top not in ("matplotlib", "ipywidgets") or layer == "display", path
                    assert top not in ("jax", "optax") or layer == "deep", path
                    assert rest[:1] != ["deep"] or layer == "deep", path


def test_every_public_name_is_in_the_manual():
    manual = (ROOT / "book/reference/api.md").read_text("utf-8")
    documented = set(re.findall(r"\.\. auto\w+:: (?:rlnotes\.(?:display\.)?)?(\w+)", manual))
    assert set(rl.__all__) <= documented


@pytest.mark.parametrize("page", ["README.md", "book/reference/api.md"])
def test_the_examples_in_the_docs_run_and_learn(page):
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL):
        exec(block, names)
    assert np.mean(names["errors"]) < 0.3 * rl.rms_error(np.zeros((3, 2)), names["best"].q)
