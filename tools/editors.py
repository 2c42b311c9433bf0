"""Which cells of a page become editors, and what the browser needs to run each of them."""

import functools
import re
from pathlib import Path
from typing import Any, NamedTuple

import nbformat

from tools.contents import targets
from tools.homework import homework, lab_homework, read_page
from tools.labs import checked, read_lab
from tools.refresh import chapters, labs
from tools.statements import free_names, needed_for, recipes

_JAX = re.compile(r"\b(?:jax|optax)\b|\brlnotes\.deep\b|\brl\.deep\b|import deep\b")
_NOT_IN_THE_PAGE = re.compile(
    rf"{_JAX.pattern}|\b(?:gymnasium|matplotlib|numba|pandas|scipy)\b|\brl\.(?:repeat|plot)\b"
)


class Editor(NamedTuple):
    """A cell that the reader writes.

    Attributes:
        name: What its work is saved under. For an exercise, it is the name in ``rl.check``.
        solution: Code that passes the check in this editor.
        above: The book's code cells whose names it may use.
        offered: The names that its text tells the reader to use.
        earlier: The editors whose code is run first.
    """

    name: str
    title: str
    starter: str
    solution: str
    above: list[str]
    offered: frozenset[str] = frozenset()
    earlier: tuple[str, ...] = ()

    def needs_jax(self) -> bool:
        """Whether its starter or its solution does."""
        own = [self.starter, self.solution]
        return any(map(_JAX.search, [*own, *needed_for(free_names(own), self.above)]))


@functools.cache
def editors(page: Path) -> list[Editor]:
    """A notebook's checked exercises or steps, in order."""
    if page in labs():
        return _steps(page)
    return _exercises(page) if page in chapters() else []


def _exercises(page: Path) -> list[Editor]:
    lecture, exercises = read_page(page)
    found = []
    for exercise in exercises:
        label = re.findall(r":label: (\S+)", exercise.question)[0]
        title, offered = f"Exercise {targets()[label].number}", exercise.mentioned_names()
        for starter in exercise.starters:
            solution = _up_to_its_check("\n".join(exercise.solution_cells))
            name = checked(starter)[0]
            found.append(Editor(name, title, starter, solution, lecture, frozenset(offered)))
    return found


def _steps(page: Path) -> list[Editor]:
    steps = read_lab(page).steps
    starters = [step.starter for step in steps]
    found: list[Editor] = []
    for number, (name, starter, solution, before) in enumerate(steps, 1):
        above = [cell for cell in before if cell not in starters]
        earlier = tuple(editor.name for editor in found if not editor.needs_jax())
        solution = _up_to_its_check(solution)
        found.append(Editor(name, f"Step {number}", starter, solution, above, earlier=earlier))
    return found


def _up_to_its_check(solution: str) -> str:
    """A solution's answer and its check, without the experiments that may stand around them."""
    exercise, answer = checked(solution)
    check = f'rl.check("{exercise}", {answer})'
    return "\n".join([*needed_for(free_names([check]), [solution]), check])


def context(above: list[str]) -> dict[str, Any]:
    """How the page makes each name of these cells, or None if it is too slow or lacks a library."""
    statements, needs = recipes(above)
    beyond = {i for i, code in enumerate(statements) if _NOT_IN_THE_PAGE.search(code)}
    defines = {name: None if beyond & set(used) else used for name, used in needs.items()}
    kept = {i for used in defines.values() for i in used or []}
    statements = [code if i in kept else "" for i, code in enumerate(statements)]
    return {"statements": statements, "defines": defines}


def plan(page: Path) -> dict[str, Any]:
    """What the page's scripts are told. ``book/_page/types.d.ts`` describes it."""
    sources = [cell.source for cell in nbformat.read(page, as_version=4).cells]
    settings = list(dict.fromkeys(tuple(editor.above) for editor in editors(page)))
    described, position = [], -1
    for editor in editors(page):
        position = sources.index(editor.starter, position + 1)
        described.append(
            {
                "kind": "jax" if editor.needs_jax() else "exercise",
                "name": editor.name,
                "title": editor.title,
                "cell": position,
                "starter": editor.starter,
                "earlier": editor.earlier,
                "context": settings.index(tuple(editor.above)),
                "given": sorted(editor.offered | free_names([editor.starter]) | {"np", "rl"}),
            }
        )
    is_lab = page in labs()
    return {
        "editors": described,
        "contexts": [context(list(above)) for above in settings],
        "notebook": (lab_homework if is_lab else homework)(page, solved=False),
        "filename": f"{'lab' if is_lab else 'exercises'}-{page.name}",
    }
