"""One press of Run: the book's definitions, the reader's earlier steps, and then their cell.

Each run begins with no names, so its result depends only on what the editors now hold.
"""

import contextlib
import functools
import json
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from rlnotes.browser import outputs
from rlnotes.browser.borrowing import briefly
from rlnotes.browser.cells import Cell, described
from rlnotes.browser.outputs import Send
from rlnotes.display.screen import drawing_to
from rlnotes.exercises.questions import Verdict
from rlnotes.exercises.supervision import Stopped, Watchdog

_OUT_OF_MEMORY = "Your code ran out of memory. Is an array too large, or does a list grow for ever?"


@dataclass(frozen=True)
class Request:
    """What the page sends.

    Attributes:
        exercise: The name for ``rl.check`` whose verdict counts, or "" if there is none.
        statements: The code of the page above, one statement at a time.
        defines: The positions of the statements that make each name. It is None for a name that
            the page cannot make.
        given: The names to define even if the reader's code sets them too.
        preface: The book's code to run between the earlier steps and the cell.
        inputs: Names for data that the page has gathered.
    """

    exercise: str
    cell: Cell
    earlier: list[Cell]
    statements: list[str]
    defines: dict[str, list[int] | None]
    given: list[str]
    preface: str = ""
    inputs: dict[str, Any] = field(default_factory=dict)


def answer(request: str, send: Callable[[str], None]) -> bool:
    """:func:`run`, with JSON for the request and for each output."""
    fields = json.loads(request)
    fields |= {"cell": Cell(**fields["cell"]), "earlier": [Cell(**c) for c in fields["earlier"]]}
    return run(Request(**fields), lambda output: send(json.dumps(output)))


def run(request: Request, send: Send) -> bool:
    """Send the outputs of a request, and say whether its exercise was checked and found right."""
    names: dict[str, Any] = {"__name__": "__main__", "input": _no_input, "breakpoint": _no_debugger}
    send = outputs.few_figures(send)
    verdicts: list[Verdict] = []
    try:
        with warnings.catch_warnings():  # which lets a warning show again in the next run
            _prepare(request, names, send)
            with outputs.printing_to(send), drawing_to(send), _noting(request.exercise, verdicts):
                Cell("The text above", request.preface).run(names)
                names |= request.inputs
                value = request.cell.run(names)
                if value is not None:
                    send(outputs.of_value(value))
        if verdicts and value is not verdicts[-1]:
            send(outputs.of_value(verdicts[-1]))
        if request.exercise and not verdicts:
            send(outputs.note(_no_verdict(request)))
    except MemoryError:
        names.clear()  # to make room for the message
        send(outputs.error(_OUT_OF_MEMORY))
    except Stopped as stopped:
        send(outputs.error(str(stopped)))
    except BaseException as error:  # even SystemExit must leave Python running
        if verdicts:
            send(outputs.of_value(verdicts[-1]))
        send(outputs.error(described(error)))
        if isinstance(error, NameError) and request.defines.get(error.name or "", []) is None:
            send(outputs.note(f"The text above makes {error.name} in a way that the page cannot."))
    finally:
        names.clear()  # its functions refer to it, so it would wait for the collector
    return bool(verdicts and verdicts[-1])


def _prepare(request: Request, names: dict[str, Any], send: Send) -> None:
    """Define what the reader's code takes from the book, and run their earlier steps."""
    wanted = _left_undefined([*request.earlier, request.cell]).union(request.given)
    positions = sorted({i for name in wanted for i in request.defines.get(name) or []})
    with outputs.printing_to(lambda output: None), drawing_to(lambda output: None):
        with briefly(sorted(filter(request.defines.get, wanted.difference(request.given)))):
            Cell("The text above", "\n".join(request.statements[i] for i in positions)).run(names)
        for step in request.earlier:
            try:
                Watchdog().call(functools.partial(step.run, names, checks=False))
            except Stopped:
                send(outputs.note(f"{step.title} did not finish, so some of it is not defined."))
            except Exception as error:  # this step may not need that one
                send(outputs.note(f"{step.title} has an error, so some of it is not defined."))
                send(outputs.error(described(error)))


def _left_undefined(cells: list[Cell]) -> set[str]:
    """The names that the cells read, and set either never or too late."""
    read: set[str] = set()
    own: set[str] = set()
    too_late: set[str] = set()
    for cell in cells:
        reads, sets = cell.global_names()
        too_late |= cell.read_before_set() - own
        read |= reads
        own |= sets
    return (read - own) | too_late


@contextlib.contextmanager
def _noting(own: str, verdicts: list[Verdict]) -> Iterator[None]:
    """Keep the exercise's verdicts, even those that the reader prints, asserts or drops."""
    package: Any = sys.modules["rlnotes"]
    check = package.check

    def noted(exercise: str, answer: Any) -> Verdict:
        verdict = check(exercise, answer)
        if exercise == own:
            verdicts.append(verdict)
        return verdict

    package.check = noted
    try:
        yield
    finally:
        package.check = check


def _no_verdict(request: Request) -> str:
    call = f'rl.check("{request.exercise}", ...)'
    reason = f"There is no verdict, since your code does not call {call}."
    if re.search(r"^[ \t]+rl\.check\(", request.cell.code, re.MULTILINE):
        return f"{reason} That line is indented, so it is never reached. Move it to the margin."
    return reason


def _no_debugger() -> None:
    raise Stopped("The page has no debugger. Print the values that you want to see.")


def _no_input(prompt: str = "") -> str:
    raise Stopped("The page cannot ask for input. Write the value in your code.")
