"""A chapter as a live reader meets it: downloaded to an empty folder and run in JupyterLab."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time

import nbformat
import pytest
from playwright.sync_api import expect

from tools.refresh import METADATA, ROOT

pytestmark = pytest.mark.site

CHAPTER = ROOT / "book/theory/15-sample-paths.ipynb"
SLOW = 300_000  # milliseconds: enough for a cold compile on a busy machine


@pytest.fixture
def lab(tmp_path):
    """The address of the chapter in a JupyterLab of its own, which serves tmp_path / "folder"."""
    folder, settings, runtime = (tmp_path / name for name in ("folder", "settings", "runtime"))
    folder.mkdir()
    shutil.copy(CHAPTER, folder)
    # By default only the cells in view exist in the page.
    tracker = settings / "@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    tracker.parent.mkdir(parents=True)
    tracker.write_text('{"windowingMode": "none"}')
    token = secrets.token_hex()
    env = os.environ | {
        "RLNOTES_ANIMATION": "1",
        "JUPYTER_TOKEN": token,
        "JUPYTER_RUNTIME_DIR": str(runtime),
        "JUPYTERLAB_SETTINGS_DIR": str(settings),
        "JUPYTERLAB_WORKSPACES_DIR": str(tmp_path / "workspaces"),
    }
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += [
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with subprocess.Popen(command, cwd=folder, env=env) as server:
        try:
            for _ in range(SLOW // 500):
                time.sleep(0.5)
                assert server.poll() is None, "JupyterLab did not start"
                if list(runtime.glob("jpserver-*-open.html")):
                    break
            (description,) = runtime.glob("jpserver-*.json")
            port = json.loads(description.read_text())["port"]
            yield f"http://127.0.0.1:{port}/lab/tree/{CHAPTER.name}?token={token}"
        finally:
            server.terminate()


def open_notebook(page, address):
    page.goto(address)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'",
        timeout=SLOW,
    )


def test_live_controls_recompute(page, lab):
    open_notebook(page, lab)
    notebook = page.locator(".jp-Notebook")
    expect(notebook).to_contain_text("First-visit estimates are unbiased")
    assert ":::" not in "".join(notebook.locator(".myst").all_inner_texts())
    assert page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")

    loop = page.locator(".widget-vbox", has_text="The value is")
    expect(loop).to_contain_text("The value is 5.", timeout=SLOW)
    before = loop.locator("img").screenshot()
    loop.get_by_role("slider").press("ArrowRight")
    expect(loop).to_contain_text("The value is 10.", timeout=SLOW)
    loop.locator("img").evaluate("image => image.decode()")
    assert loop.locator("img").screenshot() != before

    box = page.locator(".widget-vbox", has=page.locator("textarea"))
    expect(box).to_contain_text("7.13505")
    box.locator("textarea").fill("a, a, c\n\n  bc ")
    expect(box).to_contain_text("Read as AAC, BC", timeout=SLOW)
    expect(box).to_contain_text("4.35000")
    box.locator("textarea").fill("AB<C")
    expect(box).to_contain_text("'<' is not a state", timeout=SLOW)


def test_animations_play_and_take_the_keys(page, lab, tmp_path):
    sources = [
        "import rlnotes as rl\ncliff = rl.envs.cliff_walking()\nrl.watch(cliff, rl.solve(cliff))",
        "rl.watch('CartPole-v1', lambda observation: 1, rng=0)",
    ]
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    notebook = nbformat.v4.new_notebook(cells=cells, metadata=METADATA)
    nbformat.write(notebook, tmp_path / "folder/watch.ipynb")
    open_notebook(page, lab.replace(CHAPTER.name, "watch.ipynb"))
    assert page.evaluate("window.jupyterapp.commands.execute('notebook:run-all-cells')")

    for animation in (page.locator(".rl-watch").nth(i) for i in range(2)):
        scrubber, ending = animation.get_by_role("slider"), animation.locator(".rl-ending")
        expect(scrubber).to_have_value("0", timeout=SLOW)
        before = animation.locator("svg").screenshot()
        for key in ("ArrowRight", "ArrowUp"):
            scrubber.press(key)
        expect(scrubber).to_have_value("2")
        expect(ending).to_be_hidden()
        animation.get_by_role("button", name="Play").press("Enter")
        expect(ending).to_be_visible(timeout=SLOW)
        assert animation.locator("svg").screenshot() != before
    assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
