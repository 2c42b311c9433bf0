"""What it costs to work in the published page: bytes, the first verdict, and later ones."""

import statistics
from pathlib import Path

from playwright.sync_api import Browser, Page

from rlnotes import Table
from tools.chromium import chromium
from tools.editors import Editor, editors
from tools.refresh import ROOT, chapters, labs
from tools.serve import SITE, serving

AIMS = {"download, MB": 13.0, "first verdict, s": 5.0, "later verdict, s": 0.3}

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


def visit(browser: Browser, address: str, path: Path) -> tuple[float, float, list[float]]:
    """With an empty cache: the megabytes that Run fetches, the first time and the later ones."""
    here = [editor for editor in editors(path) if not editor.needs_jax()]
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{address}/{path.relative_to(ROOT).with_suffix('.html').as_posix()}")
        page.evaluate("window.MathJax?.startup?.promise")
        sizes: list[int] = []
        context.on("response", lambda r: sizes.append(_bytes_sent(r.url, r.headers)))
        first = seconds(page, here[0], solved=False)
        return sum(sizes) / 1e6, first, [seconds(page, editor, solved=True) for editor in here]


def _bytes_sent(url: str, headers: dict[str, str]) -> int:
    return int(headers["content-length"]) if url.startswith("http") else 0


def main() -> None:
    if not SITE.is_dir():
        raise SystemExit("the book is not built: run `make html` first")
    in_page = [path for path in labs() if not editors(path)[-1].needs_jax()]
    with serving(SITE) as address, chromium() as browser:
        lectures = [visit(browser, address, path) for path in chapters()]
        practicals = [visit(browser, address, path) for path in in_page]
        version = browser.version
    sizes, firsts, _ = zip(*lectures, *practicals, strict=True)
    later = [t for *_, times in lectures for t in times]
    later += [t for *_, times in practicals for t in times[:-1]]
    samples = dict(zip(AIMS, [list(sizes), list(firsts), later], strict=True))
    samples["a lab's whole algorithm, s"] = [times[-1] for *_, times in practicals]
    columns = {
        "aim": AIMS | {"a lab's whole algorithm, s": AIMS["later verdict, s"]},
        "median": {name: statistics.median(values) for name, values in samples.items()},
        "most": {name: max(values) for name, values in samples.items()},
    }
    print(f"The published page in Chromium {version}, from a local server that does not compress")
    print(Table(columns, digits=2))


if __name__ == "__main__":
    main()
