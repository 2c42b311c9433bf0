"""The reader's work survives, and can be taken elsewhere. None of this needs Python."""

import json
from pathlib import Path

import nbformat
import pytest
from playwright.sync_api import expect

from tests.book.site.working import CHAPTER, LAB, TARGET, Exercise, downloaded, import_work

pytestmark = pytest.mark.site

SAMPLE = Path(__file__).with_name("work-v1.json").read_bytes()
NAME = "q-learning-target"
SAMPLED = json.loads(SAMPLE)["work"][NAME]
BLOCK = """Object.defineProperty(window, "localStorage", {
    get() { throw new DOMException("Access is denied", "SecurityError"); }
})"""
FILL = """for (let size = 2 ** 22, key = 0; size >= 1; ) {
    try { localStorage.setItem(`other ${key++}`, "x".repeat(size)); } catch { size /= 2; }
}"""


@pytest.fixture
def step(page, address):
    for slow in ("**/mathjax/**", "**/worker.js*"):
        page.context.route(slow, lambda route: route.abort())
    page.goto(f"{address}/{LAB}")
    return Exercise(page, NAME)


def sample_with(**changes):
    return json.dumps(json.loads(SAMPLE) | {"work": {NAME: SAMPLED | changes}}).encode()


def test_a_reset_can_be_taken_back_even_after_a_reload(page, step):
    starter = step.code()
    step.editor.fill("mine = 1")
    step.button("Reset").dblclick()
    assert step.code() == starter
    step.editor.press("ControlOrMeta+z")
    page.reload()
    assert step.code() == "mine = 1"

    step.button("Reset").click()
    step.editor.fill("second = 2")
    page.reload()
    step.box.get_by_text("Earlier versions (1)").click()
    step.button("Restore").click()
    assert (step.code(), step.earlier()) == ("mine = 1", ["second = 2"])
    for answer, left in (("dismiss", ["second = 2"]), ("accept", [])):
        page.once("dialog", lambda dialog, answer=answer: getattr(dialog, answer)())
        step.button("Delete").click()
        assert step.earlier() == left


def test_code_that_is_typed_over_at_a_stroke_outlives_a_reload(page, step):
    step.editor.fill(f"{TARGET}!")
    step.editor.press("Backspace")
    assert step.earlier() == []
    step.editor.press("ControlOrMeta+a")
    page.keyboard.type("oops")
    page.reload()
    assert (step.code(), step.earlier()) == ("oops", [TARGET])


def test_two_tabs_follow_each_other(page, step):
    other = page.context.new_page()
    other.goto(page.url)
    step.editor.fill("first = 1")
    Exercise(other, "q-learning-action").editor.fill("elsewhere = 1")
    expect(Exercise(other, NAME).editor).to_have_text("first = 1")
    Exercise(other, NAME).editor.fill("second = 2")
    expect(step.editor).to_have_text("second = 2")
    page.reload()
    assert Exercise(page, "q-learning-action").code() == "elsewhere = 1"
    assert (step.code(), step.earlier()) == ("second = 2", [])


def test_a_tab_that_missed_a_change_does_not_write_over_it(page, step):
    # A tab is not told of its own writes.
    page.evaluate(
        "([k, v]) => localStorage[k] = v", [f"rlnotes/work/1/{NAME}", json.dumps(SAMPLED)]
    )
    step.editor.fill("stale = 1")
    assert step.code() == "stale = 1" and SAMPLED["code"] in step.earlier()


def test_work_outlives_a_change_of_its_starter(page, step):
    old, untouched = step.code(), Exercise(page, "q-learning-action")
    step.editor.fill("mine = 1")
    untouched.editor.fill("tried = 1")
    untouched.button("Reset").click()

    def rebuilt(route):
        text = route.fetch().text().replace("return ...", "return ...  # new")
        route.fulfill(body=text, content_type="text/html")

    page.route(page.url, rebuilt)
    page.reload()
    assert step.code() == "mine = 1" and "# new" in untouched.code()
    expect(step.box).to_contain_text("starter has changed")
    expect(untouched.box).not_to_contain_text("starter has changed")
    step.button("Reset").click()
    assert (step.code(), step.earlier()) == (old.replace("...", "...  # new"), ["mine = 1"])


def test_the_first_format_is_read_counted_and_written_back_the_same(page, address, step):
    assert import_work(page, SAMPLE) == "Imported your work on 2 exercises."
    assert step.code() == SAMPLED["code"]
    expect(step.box).to_contain_text("✓ Solved")
    page.goto(f"{address}/book/intro.html")
    expect(page.locator(".bd-docs-nav a[href$='labs/q-learning.html'] .rl-count")).to_have_text(
        "1/3"
    )
    expect(page.get_by_role("group", name="Your work")).to_contain_text("solved 1 of")
    assert downloaded(page, "Export all my work") == json.loads(SAMPLE)


@pytest.mark.parametrize("year", [2001, 2999])
def test_an_import_keeps_both_versions(page, step, year):
    step.editor.fill("here = 1")
    file = sample_with(code="there = 1", saved=f"{year}-01-01T00:00:00Z")
    assert "Earlier versions" in import_work(page, file)
    import_work(page, file)
    current, other = ("here = 1", "there = 1") if year == 2001 else ("there = 1", "here = 1")
    assert step.code() == current
    assert sorted(step.earlier()) == sorted([other, SAMPLED["earlier"][0]["code"]])


def test_a_faulty_file_changes_nothing_and_no_file_holds_markup(page, step):
    markup = "<img src=x onerror='window.ran = true'>"
    sample = json.loads(SAMPLE)
    for content, said in [
        (b"", "damaged"),
        (SAMPLE[:-40], "damaged"),
        (b"null", "not made by"),
        (b'{"cells": []}', "not made by"),
        (json.dumps(sample | {"version": 2}).encode(), "newer edition"),
        (json.dumps(sample | {"work": []}).encode(), "damaged"),
        (json.dumps(sample | {"work": sample["work"] | {markup: 1}}).encode(), markup),
        (sample_with(saved="one day"), NAME),
    ]:
        outcome = import_work(page, content)
        assert "was not imported" in outcome and said in outcome
    assert downloaded(page, "Export all my work")["work"] == {}

    older = [{"code": f"{markup}!", "saved": SAMPLED["saved"]}]
    import_work(page, b"\xef\xbb\xbf" + sample_with(code=f"{markup}\r\n1", earlier=older))
    assert (step.code(), step.earlier()) == (f"{markup}\n1", [f"{markup}!"])
    assert page.locator("img[src=x]").count() == 0


@pytest.mark.parametrize(("spoil", "said"), [(BLOCK, "blocks storage"), (FILL, "storage is full")])
def test_storage_that_fails_is_announced_before_any_work_is_done(page, step, spoil, said):
    page.add_init_script(spoil)
    page.reload()
    expect(step.box).to_contain_text(said)
    expect(page.get_by_role("alert")).to_contain_text(said)
    step.editor.click()
    step.editor.fill("precious = 1")
    assert downloaded(page, "Export all my work")["work"][NAME]["code"] == "precious = 1"
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.accept()


def test_work_is_saved_once_there_is_room_again(page, step):
    page.evaluate(FILL)
    step.editor.fill("precious = 1")
    expect(step.box).to_contain_text("storage is full")
    page.evaluate("localStorage.clear()")
    Exercise(page, "q-learning-action").editor.fill("other = 1")
    expect(step.box).not_to_contain_text("storage is full")
    page.reload()
    assert step.code() == "precious = 1"


@pytest.mark.parametrize(
    ("where", "name", "code"),
    [
        (LAB, NAME, "found = solved_epsilon_greedy(np.arange(3), 0, np.random.default_rng(0))"),
        (CHAPTER, "td-by-hand", "found = walk.n_states"),
    ],
)
def test_the_download_is_a_notebook_that_runs(page, address, step, where, name, code):
    page.goto(f"{address}/{where}")
    Exercise(page, name).editor.fill(code)
    notebook = nbformat.from_dict(downloaded(page, "Download as a notebook"))
    nbformat.validate(notebook)
    names = {}
    for cell in notebook.cells:
        if cell.cell_type == "code" and "rl.show(" not in cell.source:
            exec(cell.source.replace("rl.plot.use_style()", ""), names)
    assert names["found"] > 1
