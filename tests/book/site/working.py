"""Work on an exercise in the built book, as a reader would."""

import json
from pathlib import Path

from playwright.sync_api import expect

from tools.refresh import ROOT

CHAPTER, LAB = "book/course/06-temporal-difference.html", "book/labs/q-learning.html"
TARGET = """def td_target(r, q_next, terminated, gamma):
    return r if terminated else r + gamma * q_next.max()
rl.check("q-learning-target", td_target)"""

expect.set_options(timeout=60_000)


def address_of(notebook):
    return notebook.relative_to(ROOT).with_suffix(".html").as_posix()


class Exercise:
    """The parts of an exercise, found by the roles and names that a screen reader is given."""

    def __init__(self, page, name):
        self.box = page.locator(f"[data-exercise='{name}']")
        self.editor = self.box.get_by_role("textbox")
        self.status = self.box.get_by_role("status", include_hidden=True)

    def button(self, name):
        return self.box.get_by_role("button", name=name, exact=True)

    def code(self):
        return "\n".join(self.editor.locator(".cm-line").all_text_contents())

    def earlier(self):
        return self.box.locator(".rl-versions pre").all_text_contents()

    def start(self, code=None):
        if code is not None:
            self.editor.fill(code)
        self.button("Run").click()

    def result(self):
        expect(self.status).to_have_attribute("aria-busy", "false")
        return "\n".join(
            part.rstrip("\n") for part in self.status.locator(">*").all_text_contents()
        )

    def run(self, code=None):
        self.start(code)
        return self.result()


def downloaded(page, button):
    """The JSON in the file that a button saves."""
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return json.loads(Path(download.value.path()).read_text("utf-8"))


def import_work(page, content):
    """What the page says when it is given a file with these bytes."""
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Import work").click()
    chooser.value.set_files({"name": "work.json", "mimeType": "text/plain", "buffer": content})
    outcome = page.locator(".rl-imported")
    expect(outcome).not_to_be_empty()
    return outcome.inner_text()
