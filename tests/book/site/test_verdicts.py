"""Every starter and solution gets the same verdict in the page as in native Python."""

import pytest
from playwright.sync_api import expect

from rlnotes.browser.cells import Cell
from tests.book.site.working import Exercise, address_of
from tools.editors import editors
from tools.refresh import notebooks
from tools.statements import free_names, needed_for

pytestmark = pytest.mark.site

PAGES = [path for path in notebooks() if editors(path)]


def native_verdict(editor, cells):
    names = {}
    exec("\n".join(needed_for(free_names(cells) | {"np", "rl"}, editor.above)), names)
    for earlier in cells[:-1]:
        Cell("earlier", earlier).run(names, checks=False)
    return Cell(editor.title, cells[-1]).run(names)


@pytest.mark.parametrize("path", PAGES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_the_verdicts_are_those_of_native_python(frame, address, path):
    frame.goto(f"{address}/{address_of(path)}")
    here = [editor for editor in editors(path) if not editor.needs_jax()]
    expect(frame.locator("[data-exercise]")).to_have_count(len(here))
    written = {}
    for editor in here:
        exercise, before = Exercise(frame, editor.name), [written[n] for n in editor.earlier]
        assert exercise.code() == editor.starter
        verdict = native_verdict(editor, [*before, editor.starter])
        assert not verdict and exercise.run() == verdict.message

        # Under the reader's names, a lab's solution rests on what the earlier editors hold.
        solution = written[editor.name] = editor.solution.replace("solved_", "")
        verdict = native_verdict(editor, [*before, solution])
        assert verdict and exercise.run(solution) == verdict.message
        expect(exercise.box).to_contain_text("✓ Solved")

    for editor in editors(path):
        if editor.needs_jax():
            note = frame.locator(f"[data-needs-jax='{editor.name}'] .rl-elsewhere")
            expect(note).to_contain_text("needs JAX")
            assert note.locator("a[href$='.ipynb']").count() > 0
    assert not frame.page.blocked


def test_every_chapter_and_lab_is_among_them():
    assert [path for path in notebooks() if path.parent.name != "reference"] == PAGES
