"""Check an answer to one of the book's exercises."""

import functools
import importlib
import re
from pathlib import Path
from typing import Any

from rlnotes.core.labels import suggestion
from rlnotes.exercises.questions import Question, Verdict


def check(exercise: str, answer: Any) -> Verdict:
    """Say whether ``answer`` is right, and if it is not, name the likely mistake.

    A number is held to the precision that its exercise states. A function is tried on some fifty
    cases. If it fails in a way that has no name, raises an error, or still has the bug that the
    exercise planted, the verdict shows a case that goes wrong.

    Args:
        exercise: The name that the exercise's starter cell gives.
        answer: A value or a function, as the exercise asks.
    """
    if not isinstance(exercise, str) or exercise not in modules():
        raise ValueError(f"unknown exercise {exercise!r}. {suggestion(exercise, modules())}")
    return question_of(exercise).judge(answer)


def question_of(exercise: str) -> Question:
    """The question of an exercise. Only its own module is imported."""
    module = importlib.import_module(f"{__package__}.{modules()[exercise]}")
    return getattr(module, exercise.replace("-", "_"))()


@functools.cache
def modules() -> dict[str, str]:
    """Where each exercise is: ``def tile_step() -> ValueQuestion`` sets "tile-step"."""
    found: dict[str, str] = {}
    for path in sorted(Path(__file__).parent.glob("*.py")):  # read, since importing all is slow
        for name in re.findall(r"(?m)^def ([a-z]\w*)\(\) -> \w+Question:", path.read_text("utf-8")):
            if (exercise := name.replace("_", "-")) in found:
                raise ValueError(f"two exercises are named {exercise!r}")
            found[exercise] = path.stem
    return found
