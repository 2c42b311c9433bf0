"""Gather what the published page needs to run Python: Pyodide, NumPy, our wheel and the scripts."""

import gzip
import hashlib
import importlib.util
import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from tools.refresh import ROOT

_SOURCES, _PYODIDE = ROOT / "book/_page", ROOT / "node_modules/pyodide"
_CACHE = ROOT / "_build/runtime"
_PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]
_PLATFORM = ["--python-version=3.14", "--platform=pyemscripten_2026_0_wasm32"]


def ship(target: Path) -> None:
    """Fill ``target``, a folder of the site. Only what has changed is fetched or built again."""
    if not _PYODIDE.is_dir():
        raise FileNotFoundError("Pyodide is missing: run `npm ci` in the repository's root")
    package = [path for path in (ROOT / "rlnotes").rglob("*.*") if path.suffix != ".pyc"]
    (numpy,) = _cached("numpy", [_SOURCES / "requirements.txt"], _fetch_numpy)
    (wheel,) = _cached("wheel", [ROOT / "pyproject.toml", *package], _build_wheel)
    recipe = [ROOT / "package-lock.json", Path(__file__), *_SOURCES.glob("packing/precompile.*")]
    files = _cached("python", [numpy, wheel, *recipe], lambda to: _pack(to, numpy, wheel))

    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(files[0].parent, target / "python")
    listed = {p.name: {"bytes": p.stat().st_size, "version": _digest([p])} for p in files}
    facts = {"files": listed, "wheel": wheel.name}
    _node("bundle.mjs", target, json.dumps(facts))


def _cached(name: str, inputs: Iterable[Path], make: Callable[[Path], None]) -> list[Path]:
    """The files that ``make`` writes into a folder, kept while the inputs stay the same."""
    folder, stamp, digest = _CACHE / name, _CACHE / f"{name}.sha256", _digest(inputs)
    if not (folder.is_dir() and stamp.is_file() and stamp.read_text("ascii") == digest):
        stamp.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        make(folder)
        stamp.write_text(digest, "ascii")
    return sorted(folder.iterdir())


def _digest(paths: Iterable[Path]) -> str:
    parts = (path.name.encode() + path.read_bytes() for path in sorted(paths))
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


def _fetch_numpy(folder: Path) -> None:
    pinned = ["--require-hashes", "-r", str(_SOURCES / "requirements.txt")]
    options = ["--no-deps", "--only-binary=:all:", *_PLATFORM, f"--dest={folder}"]
    subprocess.run([*_PIP, "download", *pinned, *options], check=True)


def _build_wheel(folder: Path) -> None:
    # With the backend at hand, a rebuild needs no network.
    offline = ["--no-build-isolation"] if importlib.util.find_spec("hatchling") else []
    subprocess.run([*_PIP, "wheel", "--no-deps", *offline, "-w", folder, ROOT], check=True)


def _pack(folder: Path, numpy: Path, wheel: Path) -> None:
    shutil.copy(wheel, folder)
    _node("precompile.mjs", folder, numpy, wheel)
    # Not every host compresses these. The suffix keeps one from unpacking them on the way.
    for name in ("pyodide.asm.wasm", "pyodide.asm.mjs"):
        packed = gzip.compress((_PYODIDE / name).read_bytes(), mtime=0)
        (folder / f"{name}.packed").write_bytes(packed)


def _node(script: str, *arguments: Path | str) -> None:
    subprocess.run(["node", _SOURCES / "packing" / script, *arguments], cwd=ROOT, check=True)
