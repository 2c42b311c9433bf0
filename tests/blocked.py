"""Run code in a fresh interpreter, as if NumPy were the only library installed."""

import subprocess
import sys
import textwrap
from pathlib import Path

# Every other library is hidden from the search, so `import` and `find_spec` both miss it.
_HIDE = """
import sys
from importlib.machinery import PathFinder

class NumPyAlone(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        top = name.partition(".")[0]
        standard = top in sys.stdlib_module_names or top.startswith("_sysconfigdata")
        if standard or top in ("numpy", "rlnotes", "tests"):
            return super().find_spec(name, path, target)

sys.meta_path[sys.meta_path.index(PathFinder)] = NumPyAlone
exec(compile(sys.stdin.read(), "<with NumPy alone>", "exec"), {"__name__": "__main__"})
"""


def run_with_numpy_alone(code):
    """What ``code``, which may be indented, prints. If it raises an error, the test fails."""
    done = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", _HIDE],
        input=textwrap.dedent(code),
        cwd=Path(__file__).parents[1],
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
