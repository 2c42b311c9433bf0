"""Try mutants against the tests, cheaply: pytest collects once, and each mutant gets a fork."""

import gc
import mmap
import os
import signal
import time
from collections.abc import Callable
from typing import Any, NoReturn

import pytest
from _pytest.runner import runtestprotocol

from tools.mutants.functions import Function

_PATIENCE, _LEAST_SECONDS = 5, 0.1  # a test that takes so much longer than it did is looping


class Trials:
    """A pytest plugin that takes over the run, and tells ``record`` the fate of each mutant."""

    def __init__(
        self, functions: list[Function], record: Callable[[Function, str, bool], None]
    ) -> None:
        self.functions, self.record = functions, record
        self.seconds: dict[pytest.Item, float] = {}
        self.in_fork = False
        self.progress = mmap.mmap(-1, 4)  # shared with the forks: how many tests one has passed

    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        if session.testsfailed:
            raise session.Failed("the tests cannot be collected")
        reached = self.survey(session.items)
        gc.freeze()  # or a fork's first collection copies every page
        for function in self.functions:
            tests = sorted(
                (test for test in reached if function.name in reached[test]),
                key=self.seconds.__getitem__,
            )
            for label, source in function.mutants().items():
                killer = self.first_to_fail(function, source, tests)
                if killer is not None:  # it is likely to catch the next slip too
                    tests.insert(0, tests.pop(killer))
                self.record(function, label, killer is not None)
        return True

    def survey(self, tests: list[pytest.Item]) -> dict[pytest.Item, set[str]]:
        """Run the tests with no slip, to time them and to see which functions they reach."""
        called: set[str] = set()
        for function in self.functions:
            function.report_calls(called)
        reached = {}
        for test in tests:
            called.clear()
            began = time.process_time()
            for report in runtestprotocol(test, log=False):
                if report.failed:
                    pytest.exit(f"{test.nodeid} fails with no slip:\n{report.longrepr}", 1)
            reached[test], self.seconds[test] = set(called), time.process_time() - began
        return reached

    def first_to_fail(
        self, function: Function, source: str, tests: list[pytest.Item]
    ) -> int | None:
        """The position of the test that kills this mutant, if any does."""
        self.progress[:] = bytes(4)
        if (child := os.fork()) == 0:
            self.run_mutant(function, source, tests)
        os.waitpid(child, 0)
        passed = int.from_bytes(self.progress[:])
        return passed if passed < len(tests) else None

    def run_mutant(self, function: Function, source: str, tests: list[pytest.Item]) -> NoReturn:
        self.in_fork = True
        try:
            function.become(source)
            for passed, test in enumerate(tests, start=1):
                # The timer counts processor time, so a busy machine kills nothing.
                allowed = _LEAST_SECONDS + _PATIENCE * self.seconds[test]
                signal.setitimer(signal.ITIMER_PROF, allowed)
                runtestprotocol(test, log=False)
                self.progress[:] = passed.to_bytes(4)
        finally:
            os._exit(0)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: Any) -> None:
        """End a fork at its first failure, since writing the report takes longer than the test."""
        if self.in_fork and call.excinfo and not call.excinfo.errisinstance(pytest.skip.Exception):
            os._exit(0)
