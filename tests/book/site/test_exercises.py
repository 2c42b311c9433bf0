"""What a reader sees under a starter, while the solution is still folded."""

import pytest

from rlnotes.exercises.questions import UNTRIED
from tests.exercises.book_answers import is_only_a_symptom
from tools.homework import read_page
from tools.refresh import ROOT, chapters

pytestmark = pytest.mark.site


@pytest.mark.parametrize("path", chapters(), ids=lambda path: path.stem)
def test_no_starter_gives_its_answer_away(page, address, path):
    page.goto(f"{address}/{path.relative_to(ROOT).with_suffix('.html').as_posix()}")
    cells = page.locator("div.cell:not(.tag_solution)", has_text="rl.check(").all()
    set_by = [exercise for exercise in read_page(path)[1] for _ in exercise.starters]
    for exercise, cell in zip(set_by, cells, strict=True):
        output = cell.locator(".cell_output")
        assert output.is_visible()
        shown = output.locator("pre").inner_text().strip()
        if "silent bug" in exercise.question:
            assert is_only_a_symptom(shown), shown
        else:
            assert shown == UNTRIED.message
