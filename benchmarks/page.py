"""What it costs to work in the published page: bytes, the first verdict, and later ones."""

import statistics
import sys
from pathlib import Path

from playwright.sync_api import Browser, Page

from rlnotes import Table
from tools.chromium import chromium
from tools.editors import Editor, editors
from tools.refresh import ROOT, matching
from tools.serve import SITE, serving

# Timed in the page, from the press of Run to the end of the run.
_RUN = """box => new Promise(resolve => {
    const status = box.querySelector("[role=status]"), began = performance.now();
    const look = () => status.ariaBusy === "false" && resolve((performance.now() - began) / 1000);
    [...box.querySelectorAll("button")].find(button => button.textContent === "Run").click();
    new MutationObserver(look).observe(status, {attributes: true});
})"""


def seconds(page: Page, editor: Editor, *, solved: bool) -> float:
    """The time to a verdict on the starter, or on the solution."""
    box = page.locator(f"[data-exercise='{editor.name}']")
    if solved:
        box.get_by_role("textbox").fill(editor.solution)
    taken = box.evaluate(_RUN)
    if box.locator(".rl-right" if solved else ".rl-wrong").count() != 1:
        raise RuntimeError(f"{editor.name}: {box.get_by_role('status').inner_text()}")
    return taken


def visit(browser: Browser, address: str, path: Path) -> tuple[float, float, dict[str, float]]:
    """With an empty cache: the megabytes that Run fetches, the first time and the later ones."""
    here = [editor for editor in editors(path) if not editor.needs_jax()]
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{address}/{path.relative_to(ROOT).with_suffix('.html').as_posix()}")
        page.evaluate("window.MathJax?.startup?.promise")
        sizes: list[int] = []
        context.on("response", lambda r: sizes.append(_bytes_sent(r.url, r.headers)))
        first = seconds(page, here[0], solved=False)
        return sum(sizes) / 1e6, first, {e.name: seconds(page, e, solved=True) for e in here}


def _bytes_sent(url: str, headers: dict[str, str]) -> int:
    return int(headers["content-length"]) if url.startswith("http") else 0


def main(names: list[str]) -> None:
    """Print the table, for the pages with one of ``names`` in theirs, or else for all."""
    if not SITE.is_dir():
        raise SystemExit("the book is not built: run `make html` first")
    pages = [path for name in names or [""] for path in matching(name)]
    pages = [path for path in pages if not all(editor.needs_jax() for editor in editors(path))]
    with serving(SITE) as address, chromium() as browser:
        visits = {path: visit(browser, address, path) for path in pages}
        version = browser.version
    times = {name: taken for *_, later in visits.values() for name, taken in later.items()}
    rows = {
        "download, MB": (13.0, [size for size, _, _ in visits.values()]),
        "first verdict, s": (5.0, [first for _, first, _ in visits.values()]),
        "later verdict, s": (0.3, [t for name, t in times.items() if not name.endswith("-lab")]),
        "on a whole algorithm, s": (0.3, [t for name, t in times.items() if name.endswith("-lab")]),
    }
    found = {name: values for name, (_, values) in rows.items() if values}
    columns = {
        "aim": {name: rows[name][0] for name in found},
        "median": {name: statistics.median(values) for name, values in found.items()},
        "most": {name: max(values) for name, values in found.items()},
    }
    print(f"The published page in Chromium {version}, from a local server that does not compress")
    print(Table(columns, digits=2))


if __name__ == "__main__":
    main(sys.argv[1:])
