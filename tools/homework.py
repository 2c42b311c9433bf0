"""Write a blank and a solved homework notebook from each lab and each page's exercises."""

import argparse
import re
from dataclasses import dataclass, field
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

from tools.contents import chapter_of, pages, prose, targets
from tools.lab_sheets import lab_cells
from tools.plain_markdown import plain
from tools.refresh import METADATA, ROOT, labs
from tools.statements import free_names, needed_for

_DIRECTIVE = re.compile(r"^(:{3,})\{(exercise|solution)\}.*?\n\1$", re.MULTILINE | re.DOTALL)
_NAME_OR_CALL = re.compile(r"(?<!\})`(\w+|[\w.]+\([^`]*\))`")
_TRAINING = re.compile(r"\bdeep\.train")

_INSTRUCTIONS = """Run the next cell first. It needs the book's package, `rlnotes`. Then replace
each `...` with your answer, or mend the code that is given, and run its cell: `rl.check` says
whether the result is right. Write proofs and explanations in the text cells, with formulas between
dollar signs."""
_ABOUT_SOLUTIONS = """Each exercise appears as it was set, so its own cell still reports a missing
or wrong answer. The solution follows it."""


@dataclass
class Exercise:
    """An exercise's two directives, and the code cells that follow each."""

    question: str
    starters: list[str] = field(default_factory=list)
    solution: str = ""
    solution_cells: list[str] = field(default_factory=list)

    def mentioned_names(self) -> set[str]:
        """The names that the question offers the reader, other than those of its own code."""
        spans = _NAME_OR_CALL.findall(self.question.replace("\n", " "))
        return free_names(spans) - set(re.findall(r"\w+", " ".join(self.starters)))


def read_page(page: Path) -> tuple[list[str], list[Exercise]]:
    """The code cells of a page's lecture, and the exercises that follow it."""
    lecture: list[str] = []
    exercises: list[Exercise] = []
    for cell in nbformat.read(page, as_version=4).cells:
        if cell.cell_type == "markdown":
            for match in _DIRECTIVE.finditer(cell.source):
                if match[2] == "exercise":
                    exercises.append(Exercise(match[0]))
                else:
                    exercises[-1].solution = match[0]
        elif not exercises:
            lecture.append(cell.source)
        elif exercises[-1].solution or "solution" in cell.metadata.get("tags", []):
            exercises[-1].solution_cells.append(cell.source)
        else:
            exercises[-1].starters.append(cell.source)
    return lecture, exercises


def homework(page: Path, *, solved: bool) -> NotebookNode:
    """A notebook of the page's exercises that needs nothing but the package."""
    lecture, exercises = read_page(page)
    body = [cell for exercise in exercises for cell in _cells(exercise, solved)]
    names = free_names(cell.source for cell in body if cell.cell_type == "code")
    names = names.union({"np", "rl"}, *(exercise.mentioned_names() for exercise in exercises))
    statements = needed_for(names, lecture)
    for statement in filter(_TRAINING.search, statements):
        raise ValueError(f"an exercise of {page.name} depends on slow training: {statement}")

    return _notebook([_title(page, solved), v4.new_code_cell(_setup(statements)), *body])


def lab_homework(lab: Path, *, solved: bool) -> NotebookNode:
    """A notebook of the lab's steps and its investigation."""
    return _notebook(lab_cells(lab, solved=solved))


def _notebook(cells: list[NotebookNode]) -> NotebookNode:
    for position, cell in enumerate(cells):
        cell.id = f"cell-{position:02d}"  # the default is random
    return v4.new_notebook(cells=cells, metadata=nbformat.from_dict(METADATA))


def write_all(folder: Path) -> None:
    """Fill ``blank`` and ``solved`` in ``folder`` with a notebook for each page and each lab."""
    for version in ("blank", "solved"):
        (folder / version).mkdir(parents=True, exist_ok=True)
        for page in pages():
            nbformat.write(homework(page, solved=version == "solved"), folder / version / page.name)
        for lab in labs():
            sheet = lab_homework(lab, solved=version == "solved")
            nbformat.write(sheet, folder / version / f"lab-{lab.name}")


def _title(page: Path, solved: bool) -> NotebookNode:
    title = re.sub(r"^# (\d+\. )?", "", prose(page).partition("\n")[0])
    return v4.new_markdown_cell(
        f"# {'Solutions' if solved else 'Homework'}: {title}\n\n"
        f"These exercises go with the page *{title}*, in Chapter {chapter_of(page)} of the book "
        "*rlnotes*. They use its examples and its notation, so keep it at hand.\n\n"
        + (_ABOUT_SOLUTIONS if solved else _INSTRUCTIONS)
    )


def _setup(statements: list[str]) -> str:
    imports = [code for code in statements if code.startswith(("import ", "from "))]
    rest = [f"\n{code}\n" if "\n" in code else code for code in statements if code not in imports]
    lines = [*imports, "", "# From the lecture", *rest] if rest else imports
    return "\n".join(lines).strip()


def _cells(exercise: Exercise, solved: bool) -> list[NotebookNode]:
    cells = [v4.new_markdown_cell(plain(exercise.question, targets()))]
    cells += map(v4.new_code_cell, exercise.starters)
    if solved:
        cells.append(v4.new_markdown_cell(plain(exercise.solution, targets())))
        return [*cells, *map(v4.new_code_cell, exercise.solution_cells)]
    wanted = "working and explanation" if exercise.starters else "answer"
    return [*cells, v4.new_markdown_cell(f"*Double-click here to write your {wanted}.*")]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=ROOT / "_build/homework",
        help="where to write, replacing notebooks of the same names; by default, _build/homework",
    )
    folder = parser.parse_args(arguments).folder
    try:
        write_all(folder)
    except OSError as error:
        parser.error(str(error))
    count = len(pages()) + len(labs())
    print(f"wrote {count} notebooks to each of {folder / 'blank'} and {folder / 'solved'}")


if __name__ == "__main__":
    main()
