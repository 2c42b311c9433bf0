"""The cliff's animation in the built book."""

import re

import pytest
from playwright.sync_api import expect

from tests.book.site.built import SITE
from tests.book.site.reading import PHONE, read

pytestmark = pytest.mark.site

CLIFF = (SITE / "book/course/06-temporal-difference.html").as_uri()


@pytest.fixture
def animation(page):
    """It is opened from the disk, on a clock that moves only when a test moves it."""
    page.clock.install(time=0)
    page.goto(CLIFF)
    animation = page.locator(".rl-watch").first
    expect(animation.get_by_role("slider")).to_be_visible()
    page.clock.pause_at(3600)
    return animation


def test_it_waits_and_then_plays_and_pauses_by_the_keyboard(page, animation):
    button, scrubber = animation.get_by_role("button"), animation.get_by_role("slider")
    page.clock.run_for(1000)
    expect(scrubber).to_have_value("0")

    button.press("Enter")
    expect(button).to_have_text("Pause")
    page.clock.run_for(1050)
    button.press("Space")
    page.clock.run_for(1000)
    expect(button).to_have_text("Play")
    expect(scrubber).to_have_value("8")  # 200 steps in 25 seconds

    animation.get_by_label("Speed").select_option("4×")
    button.click()
    page.clock.run_for(7000)
    expect(scrubber).to_have_value("200")
    expect(button).to_have_text("Play")
    button.click()
    expect(scrubber).to_have_value("0")


def test_the_scrubber_moves_both_agents_and_says_where_they_are(animation):
    scrubber, pictures = animation.get_by_role("slider"), animation.get_by_role("img").all()
    first = [picture.inner_html() for picture in pictures]
    scrubber.press("ArrowRight")
    said = r"SARSA, step 1, action \w+, reward .*\. Q-learning, step 1, "
    expect(scrubber).to_have_attribute("aria-valuetext", re.compile(said))
    expect(animation.locator(".rl-ending").first).to_be_hidden()
    scrubber.press("End")
    expect(animation.locator(".rl-ending").first).to_be_visible()
    assert len(pictures) == 2 and not {picture.inner_html() for picture in pictures} & set(first)
    scrubber.press("Home")
    assert [picture.inner_html() for picture in pictures] == first


def test_nothing_shifts_on_a_phone_in_the_dark(page):
    page.emulate_media(color_scheme="dark")
    read(page, CLIFF)
    animation, sizes = page.locator(".rl-watch").first, set()
    for stop in ("0", "1", "120", "200"):
        animation.get_by_role("slider").fill(stop)
        sizes.add(tuple(animation.evaluate("box => [box.scrollWidth, box.offsetHeight]")))
    [(width, _)] = sizes
    assert width < PHONE["width"]
    expect(animation.get_by_role("img").first).to_have_css("filter", re.compile("invert"))


def test_without_javascript_there_is_a_still_of_the_end(browser):
    with browser.new_context(java_script_enabled=False, offline=True) as context:
        page = context.new_page()
        page.goto(CLIFF)
        animation = page.locator(".rl-watch").first
        expect(animation.locator("svg circle").first).to_be_visible()
        expect(animation.locator(".rl-ending").first).to_have_text("Cut off after 200 steps")
        expect(animation.locator("button")).to_be_hidden()
