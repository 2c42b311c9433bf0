"""Repack Python's library and NumPy with bytecode for the modules that every run imports.

Compiling those is most of a cold start. NumPy's tests and headers are left out.
"""

import importlib
import importlib.util
import py_compile
import re
import sys
import sysconfig
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

PACKAGES = Path(sysconfig.get_path("purelib"))
LIBRARY = Path(next(path for path in sys.path if path.endswith(".zip")))
UNUSED = re.compile(r"/(tests|f2py|include|_examples)/|\.(pyi|pxd|a)$|/$")


def bytecode(source: bytes, location: Path) -> bytes:
    Path("/tmp/module.py").write_bytes(source)
    mode = py_compile.PycInvalidationMode.UNCHECKED_HASH
    py_compile.compile("/tmp/module.py", "/tmp/module.pyc", str(location), True, 0, mode)
    return Path("/tmp/module.pyc").read_bytes()


def contents(archive: Path) -> dict[str, bytes]:
    with ZipFile(archive) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def compiled(files: dict[str, bytes], home: Path) -> dict[str, bytes]:
    """The files, with bytecode in place of each source that has been imported."""
    imported = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
    chosen = {name for name in files if name.endswith(".py") and str(home / name) in imported}
    others = {name: data for name, data in files.items() if name not in chosen}
    return others | {f"{name}c": bytecode(files[name], home / name) for name in sorted(chosen)}


def write(name: str, files: dict[str, bytes]) -> None:
    with ZipFile(f"/packed/{name}", "w") as archive:
        for path, data in files.items():
            archive.writestr(ZipInfo(path), data, ZIP_DEFLATED, 9)  # undated, so it is repeatable


for wheel in ("/numpy.whl", "/rlnotes.whl"):
    ZipFile(wheel).extractall(PACKAGES)
importlib.invalidate_caches()
for module in ("numpy.random", "rlnotes.browser.runs", "rlnotes.exercises.labs.q_learning"):
    importlib.import_module(module)

numpy = {k: v for k, v in contents(Path("/numpy.whl")).items() if not UNUSED.search(k)}
# Our wheel is shipped as it is, so its bytecode goes into the folders where Python looks for it.
ours = {
    importlib.util.cache_from_source(name.removesuffix("c")): data
    for name, data in compiled(contents(Path("/rlnotes.whl")), PACKAGES).items()
    if name.endswith(".pyc")
}
write("library.zip", compiled(contents(LIBRARY), LIBRARY))
write("packages.zip", compiled(numpy, PACKAGES) | ours)
