"""Run tests on a module with one piece of its text changed. No file is written."""

import multiprocessing
import sys
from collections.abc import Iterator, Sequence
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any
from unittest import mock

import pytest

from tools.mutants.functions import ROOT


def try_faults(faults: Sequence[Sequence[str]], tests: list[str]) -> Iterator[tuple[str, bool]]:
    """A label for each (file, old text, new text, perhaps its own tests), and if it is killed."""
    needed = dict.fromkeys(test for fault in faults for test in fault[3:] or tests)
    if faults and _exit_code(list(needed), {}) != pytest.ExitCode.OK:
        raise SystemExit(f"these tests fail with no fault: {' '.join(needed)}")
    for file, old, new, *own_tests in faults:
        source = (ROOT / file).read_text(encoding="utf-8")
        if source.count(old) != 1:
            raise SystemExit(f"{file} holds {old!r} {source.count(old)} times, and should once")
        code = _exit_code(own_tests or tests, {ROOT / file: source.replace(old, new)})
        label = " ".join(f"{Path(file).name}: {{{old} -> {new}}}".split())
        if code not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            raise SystemExit(f"the tests do not even run with {label}")
        yield label, code == pytest.ExitCode.TESTS_FAILED


def _exit_code(tests: list[str], sources: dict[Path, str]) -> int | None:
    # A fresh process, since JAX keeps what it has traced and does not survive a fork.
    process = multiprocessing.get_context("spawn").Process(target=_test, args=(tests, sources))
    process.start()
    process.join()
    return process.exitcode


def _test(tests: list[str], sources: dict[Path, str]) -> None:
    usual = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        source = sources.get(Path(loader.path).resolve())
        return usual(loader, name) if source is None else compile(source, loader.path, "exec")

    with mock.patch.object(SourceFileLoader, "get_code", get_code), mock.patch("sys.stdout"):
        sys.exit(pytest.main(["-x", "--tb=no", "-p", "no:cacheprovider", *tests]))
