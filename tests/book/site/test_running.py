"""Running code in the page: how Python starts, what it shows, and how it fails."""

import pytest
from playwright.sync_api import expect

from tests.book.site.built import SITE
from tests.book.site.reading import PHONE, settle
from tests.book.site.test_access import BRIGHT_BOXES, SCROLLING_SIDEWAYS, SERIOUS_FINDINGS
from tests.book.site.working import LAB, TARGET, Exercise
from tools.refresh import ROOT

pytestmark = pytest.mark.site


def steps(page):
    return [Exercise(page, f"q-learning-{name}") for name in ("action", "target", "lab")]


@pytest.fixture
def lab(lasting_page, address):
    """The lab's three steps, with their starters. Python stays from one test to the next."""
    if not lasting_page.url.endswith(LAB):
        lasting_page.goto(f"{address}/{LAB}")
    for step in steps(lasting_page):
        step.button("Reset").click()
    return steps(lasting_page)


def test_python_comes_only_when_wanted_with_a_bar_and_after_a_failure(page, address):
    sizes, held = {}, []
    page.context.on("response", lambda r: sizes.update({r.url: r.headers.get("content-length")}))
    page.context.route("**/packages.zip*", lambda route: held.append(route))
    page.goto(f"{address}/{LAB}")
    settle(page)
    step = steps(page)[1]
    step.editor.click()
    assert not [url for url in sizes if "/python/" in url or "worker" in url]

    sizes.clear()
    step.start(TARGET)
    expect(step.box.get_by_role("progressbar", name="Loading Python")).to_be_visible()
    expect(step.box).to_contain_text("MB")
    while not held:
        page.wait_for_timeout(50)
    held[0].abort()
    assert "Python could not start" in step.result()

    page.context.unroute("**/packages.zip*")
    assert step.run() == "Right."
    expect(step.box.get_by_role("progressbar")).to_be_hidden()
    assert 5e6 < sum(int(size or 0) for url, size in sizes.items() if "/work/" in url) < 13e6
    assert not page.blocked
    page.reload()
    expect(step.box).to_contain_text("✓ Solved")


def test_prints_tables_and_errors_stay_text(lab):
    markup = "<img src=x onerror=alert(1)> $x$"
    shown = lab[0].run(f"m = {markup!r}\nprint(m)\nrl.Table({{m: [m]}}, rows=[m], corner=m)")
    assert shown.count(markup) == 5
    expect(lab[0].status.get_by_role("cell")).to_have_text(markup)
    shown = lab[0].run(f"x = 1\nraise ValueError({markup!r})")
    assert shown.startswith('  File "Step 1", line 2') and shown.endswith(f"ValueError: {markup}")
    assert lab[0].status.locator("img").count() == 0


def test_a_step_sees_the_earlier_editors_as_they_now_stand(lab):
    for value in (1, 2):
        lab[0].editor.fill(f"def epsilon_greedy():\n    return {value}")
        assert lab[2].run("print(epsilon_greedy(), quay.n_states)").startswith(f"{value} 25\n")


def test_the_check_ends_an_endless_loop_by_itself(lab):
    endless = TARGET.replace("    return", "    while True: pass\n    return")
    assert "does not finish" in lab[1].run(endless)


def test_endless_printing_ends_in_a_message(lab):
    assert lab[0].run("while True: print('again')").endswith("Does a loop never end?")


def test_stop_ends_a_loop_and_the_run_that_waited_goes_on(lab):
    lab[2].start("print('begun')\nwhile True: pass")
    expect(lab[2].status).to_have_text("begun")
    lab[1].start(TARGET)
    expect(lab[1].box).to_contain_text("Waiting for Step 3")
    lab[2].button("Stop").press("Enter")
    assert lab[2].result() == "begun\nStopped." and lab[2].code().endswith("pass")
    expect(lab[2].button("Run")).to_be_focused()
    assert lab[1].result() == "Right."


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("kept = []\nwhile True: kept.append(np.ones(10**6))", "ran out of memory"),
        ("import os\nos.abort()", "Python crashed"),
    ],
)
def test_python_comes_back_from_the_worst(lab, code, said):
    assert said in lab[2].run(code)
    assert lab[1].run(TARGET) == "Right."


def test_the_keyboard_alone_is_enough(lab):
    step, keyboard = lab[0], lab[0].box.page.keyboard
    starter = step.code()
    step.button("Run").focus()
    keyboard.press("Shift+Tab")
    expect(step.box.get_by_role("textbox", name="Your code for Step 1")).to_be_focused()
    keyboard.press("Tab")
    expect(step.button("Run")).to_be_focused()
    assert step.code() == starter

    for key in ("Shift+Tab", "ControlOrMeta+a", *"if 1:", "Enter", "Shift+Tab", "Tab", *"print(7)"):
        keyboard.press(key)
    keyboard.press("Shift+Enter")
    assert step.code() == "if 1:\n    print(7)" and step.result().startswith("7\n")
    keyboard.press("Escape")
    keyboard.press("Tab")
    expect(step.button("Run")).to_be_focused()


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_results_suit_a_phone_and_a_screen_reader(lab, theme):
    page = lab[0].box.page
    page.set_viewport_size(PHONE)
    page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
    lab[0].run("print('long ' * 50)  # a comment\nrl.Table({'value': [0.5]}, corner='state')")
    lab[1].run(TARGET)
    lab[2].run("x = None\nx.y")
    page.add_script_tag(path=ROOT / "node_modules/axe-core/axe.min.js")
    assert not page.evaluate(
        SERIOUS_FINDINGS.replace("article.bd-article", ".rl-work, .rl-your-work")
    )
    assert not page.evaluate(SCROLLING_SIDEWAYS)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if theme == "dark":
        assert not page.evaluate(BRIGHT_BOXES)


def test_from_the_disk_run_says_to_serve(page):
    page.goto((SITE / LAB).as_uri())
    assert "make serve" in steps(page)[1].run(TARGET)


def test_without_javascript_the_starter_is_there_to_read(browser, address):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{address}/{LAB}")
        cell = page.locator("#work-q-learning-target")
        assert "def td_target" in cell.inner_text() and "No answer yet" in cell.inner_text()
        assert page.locator("article .rl-button, article .rl-your-work").count() == 0
