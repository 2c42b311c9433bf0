"""Give each page what its editors need, and the scripts of book/_page that make them."""

import functools
import json
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from rlbook.repository import binder_address
from tools import runtime
from tools.at_work import ship_runs
from tools.editors import editors, plan
from tools.refresh import ROOT, notebooks
from tools.trying import extended, working_labs


def connect(app: Sphinx) -> None:
    app.connect("builder-inited", _ship)
    app.connect("doctree-resolved", _mark_cells)
    app.connect("html-page-context", _add_scripts)


def _ship(app: Sphinx) -> None:
    if app.builder.format == "html":
        runtime.ship(Path(app.outdir) / "_static/work")
        ship_runs(working_labs(), Path(app.outdir) / "_static/runs")


@functools.cache
def _plan(page: str) -> dict[str, Any] | None:
    path = ROOT / f"{page}.ipynb"
    return extended(plan(path), path) if editors(path) else None


@functools.cache
def _contents() -> dict[str, list[str]]:
    """The exercises that can be solved in each page."""
    return {
        path.relative_to(ROOT).with_suffix(".html").as_posix(): names
        for path in notebooks()
        if (names := [editor.name for editor in editors(path) if not editor.needs_jax()])
    }


def _mark_cells(app: Sphinx, doctree: nodes.document, page: str) -> None:
    if app.builder.format == "html" and (planned := _plan(page)):
        names = {editor["cell"]: editor["name"] for editor in planned["editors"]}
        shown = {i for editor in planned["editors"] for i, _ in editor.get("shown", [])}
        names |= {i: f"place-{i}" for i in shown}
        for cell in doctree.findall(nodes.container):
            if cell.get("nb_element") == "cell_code" and cell["cell_index"] in names:
                cell["ids"].append(f"work-{names[cell['cell_index']]}")


def _add_scripts(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    planned, repository = _plan(page), app.config.html_theme_options.get("repository_url")
    facts = {
        "contents": _contents(),
        "isFront": page == app.config.root_doc,
        "binder": binder_address(repository, f"{page}.ipynb") if repository and planned else None,
        "plan": planned,
    }
    body = json.dumps(facts, separators=(",", ":")).replace("<", "\\u003c")
    app.add_js_file(None, body=body, type="application/json", id="rl-page")
    app.add_js_file(f"work/{'working' if planned else 'reading'}.js", loading_method="defer")
