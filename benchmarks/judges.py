"""The labs' judges, on solutions that a model wrote from each lab's text without sight of them.

``solutions/<lab>.toml`` has ``[[right]]`` tables with ``code``, whose last function is the answer,
and ``[[wrong]]`` tables. Each of those makes one ``slip`` in the right solution numbered ``of``, by
replacing ``old`` with ``new``. If the verdict names that slip, ``named`` holds the words that do.
"""

import ast
import linecache
import sys
import time
import tomllib
from pathlib import Path
from typing import Any

import rlnotes as rl
from tools.labs import given_cells, lab_named
from tools.statements import free_names, needed_for

FOLDER = Path(__file__).parent / "solutions"


def judged(lab: str, code: str) -> tuple[Any, float]:
    """The verdict on the last function of ``code``, and the processor's seconds that it took."""
    source = "\n\n".join([*needed_for(free_names([code]), given_cells(lab_named(lab))), code])
    linecache.cache["<solution>"] = len(source), None, source.splitlines(True), "<solution>"
    names: dict[str, Any] = {}
    exec(compile(source, "<solution>", "exec"), names)
    functions = [node.name for node in ast.parse(code).body if isinstance(node, ast.FunctionDef)]
    began = time.process_time()
    return rl.check(f"{lab}-lab", names[functions[-1]]), time.process_time() - began


def measure(path: Path, aloud: bool) -> dict[str, float]:
    """The counts for one lab. ``aloud`` prints every verdict."""
    written = tomllib.loads(path.read_text("utf-8"))
    rights, wrongs = written["right"], written["wrong"]
    codes = [right["code"] for right in rights]
    for wrong in wrongs:
        if codes[wrong["of"]].count(wrong["old"]) != 1:
            raise ValueError(f"{path.name}: {wrong['old']!r} must occur once in its solution")
        codes.append(codes[wrong["of"]].replace(wrong["old"], wrong["new"]))
    verdicts, seconds = zip(*(judged(path.stem, code) for code in codes), strict=True)
    for entry, verdict in zip(rights + wrongs, verdicts, strict=True) if aloud else ():
        print(f"{'WRONG' if 'slip' in entry else 'RIGHT'}: {entry.get('slip') or entry['style']}")
        print(f"{verdict}\n")
    slips = list(zip(wrongs, verdicts[len(rights) :], strict=True))
    return {
        "right": len(rights),
        "false alarms": sum(not verdict for verdict in verdicts[: len(rights)]),
        "wrong": len(wrongs),
        "misses": sum(bool(verdict) for _, verdict in slips),
        "named": sum("named" in wrong and wrong["named"] in v.message for wrong, v in slips),
        "slowest, s": max(seconds),
    }


def main(files: list[str]) -> None:
    """Print the table. Given some files, print their verdicts too."""
    paths = [*map(Path, files)] or sorted(FOLDER.glob("*.toml"))
    rows = {path.stem: measure(path, aloud=bool(files)) for path in paths}
    columns = {key: {lab: row[key] for lab, row in rows.items()} for key in rows[paths[0].stem]}
    for key, column in columns.items():
        column["all"] = (max if key == "slowest, s" else sum)(column.values())
    print("The judges, on model-written and model-labelled solutions")
    print(rl.Table(columns, digits=1))


if __name__ == "__main__":
    main(sys.argv[1:])
