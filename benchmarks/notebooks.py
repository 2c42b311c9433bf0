"""Each notebook's time, memory and slowest slider on one core, against Binder's budgets."""

import ast
import os
import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from rlnotes import Table
from rlnotes.core.code_cache import cache_folder
from tools.refresh import ROOT, notebooks

BUDGETS = {"seconds": 30.0, "peak MB": 1000.0, "slowest redraw, s": 0.5, "page MB": 3.0}
DEEP_BUDGETS = BUDGETS | {"seconds": 120.0}

# Run in the kernel after the last cell. A slider's time is the median over all its stops.
_PROBE = """
def _probe():
    import gc, resource, statistics, sys, time
    import ipywidgets

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    redraws = [0]
    for slider in [x for x in gc.get_objects() if type(x) is ipywidgets.SelectionSlider]:
        times, start, stops = [], slider.index, len(slider.options)
        for move in range(1, stops + 1):
            began = time.perf_counter()
            slider.index = (start + move) % stops
            times.append(time.perf_counter() - began)
        redraws.append(statistics.median(times))
    return peak / (1e6 if sys.platform == "darwin" else 1e3), max(redraws)

_probe()
"""


def measure(path: Path) -> dict[str, float | None]:
    """One run of a notebook, from the kernel's start to its last cell."""
    notebook = nbformat.read(path, as_version=4)
    probe = nbformat.v4.new_code_cell(_PROBE)
    notebook.cells.append(probe)
    started = []
    client = NotebookClient(
        notebook, timeout=900, on_cell_execute=lambda **_: started.append(time.perf_counter())
    )
    began = time.perf_counter()
    client.execute()
    peak, redraw = ast.literal_eval(probe.outputs[-1].data["text/plain"])
    page = ROOT / "_build/html" / path.relative_to(ROOT).with_suffix(".html")
    return dict(zip(BUDGETS, [started[-1] - began, peak, redraw, _megabytes(page)], strict=True))


def _megabytes(page: Path) -> float | None:
    """The size of a built page with its figures."""
    if not page.exists():
        return None
    text = page.read_text("utf-8")
    figures = [image for image in page.parents[2].glob("_images/*") if image.name in text]
    return sum(file.stat().st_size for file in [page, *figures]) / 1e6


def _compiled_loops() -> set[Path]:
    return set(cache_folder().rglob("*.nbc"))


def main(names: list[str]) -> None:
    """Print the table for the notebooks that match ``names``, or for all."""
    os.environ.update(RLNOTES_PROGRESS="0", OPENBLAS_NUM_THREADS="1")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    folders: dict[str, dict[str, dict[str, float | None]]] = {}
    for path in notebooks():
        if not names or any(name in path.stem for name in names):
            rows, compiled = folders.setdefault(path.parent.name, {}), _compiled_loops()
            rows[path.stem] = measure(path)
            if _compiled_loops() != compiled:  # the cache was cold
                rows[path.stem] = measure(path)
    folders["budget"] = {"plain": dict(BUDGETS), "with networks": dict(DEEP_BUDGETS)}
    print("Notebooks on one core, with a warm compile cache")
    for folder, rows in folders.items():  # one table would be too long to be printed whole
        columns = {key: {name: row[key] for name, row in rows.items()} for key in BUDGETS}
        print(Table(columns, corner=folder, digits=2))


if __name__ == "__main__":
    main(sys.argv[1:])
