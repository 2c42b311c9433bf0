"""Check an answer to one of the book's exercises."""

import functools
import importlib
import re
from pathlib import Path
from typing import Any

from rlnotes.core import checks
from rlnotes.core.labels import suggestion
from rlnotes.exercises.questions import Verdict, not_yet
from rlnotes.exercises.supervision import Stopped, brief_output


def check(exercise: str, answer: Any) -> Verdict:
    """Say whether ``answer`` is right, and if it is not, name the likely mistake.

    A number is held to the precision that its exercise states. A function is tried on some fifty
    cases. If it fails in a way that has no name, raises an error, or still has the bug that the
    exercise planted, the verdict shows a case that goes wrong. A lab's whole algorithm is run in
    small worlds, and each of its steps is replayed: see :ref:`judging`.

    Args:
        exercise: The name that the exercise's starter cell gives.
        answer: A value or a function, as the exercise asks.
    """
    if not isinstance(exercise, str) or exercise not in modules():
        raise ValueError(f"unknown exercise {exercise!r}. {suggestion(exercise, modules())}")
    question = question_of(exercise)
    try:
        with brief_output():
            return question.judge(answer)
    except Stopped as stopped:
        return not_yet(str(stopped))


def yours(exercise: str, function: Any, *, otherwise: Any) -> Any:
    """Your ``function`` if it passes :func:`check`, and else ``otherwise``. It prints which.

    A lab calls this once, so that its later cells run before you have finished the earlier ones.
    """
    checks.function("function", function)
    checks.function("otherwise", otherwise)
    if check(exercise, function):
        print("The cells below use your function.")
        return function
    print("The cells below use the lab's solution. When yours is right, run them again from here.")
    return otherwise


def question_of(exercise: str) -> Any:
    """The question of an exercise. Only its own module is imported."""
    module = importlib.import_module(f"{__package__}.{modules()[exercise]}")
    return getattr(module, exercise.replace("-", "_"))()


@functools.cache
def modules() -> dict[str, str]:
    """Where each exercise is: ``def tile_step() -> ValueQuestion`` sets "tile-step"."""
    found: dict[str, str] = {}
    folder = Path(__file__).parent
    for path in sorted(folder.rglob("*.py")):  # read, since importing all is slow
        for name in re.findall(r"(?m)^def ([a-z]\w*)\(\) -> \w+Question:", path.read_text("utf-8")):
            if (exercise := name.replace("_", "-")) in found:
                raise ValueError(f"two exercises are named {exercise!r}")
            found[exercise] = ".".join(path.relative_to(folder).with_suffix("").parts)
    return found
