import contextlib
from urllib.parse import urlsplit

import pytest

from tests.book.site.built import SITE
from tools.chromium import chromium
from tools.serve import serving


@pytest.fixture(scope="session")
def address():
    """The site's address. It is below a path, as on GitHub Pages."""
    assert SITE.is_dir(), "run `make html` first"
    with serving(SITE.parent) as host:
        yield f"{host}/{SITE.name}"


@pytest.fixture(scope="session")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def page(browser):
    with offline_tab(browser) as tab:
        yield tab


@pytest.fixture(scope="module")
def lasting_page(browser):
    """One tab for a whole module, since Python takes seconds to start in each."""
    with offline_tab(browser) as tab:
        yield tab


@contextlib.contextmanager
def offline_tab(browser):
    """A tab that can reach only this machine. It lists what it was refused in `.blocked`."""
    context = browser.new_context(viewport={"width": 1400, "height": 900})
    tab = context.new_page()
    tab.blocked = []

    def refuse(route):
        tab.blocked.append(route.request.url)
        route.abort()

    context.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1"), refuse)
    tab.set_default_timeout(120_000)
    with context:
        yield tab


# The pages are opened in a frame, and borrow one worker that outlives them.
SHARE_A_WORKER = """if (window !== top) {
    window.Worker = function (address, options) {
        if (top.isReady) setTimeout(() => top.worker.onmessage({data: {type: "ready"}}));
        else {
            top.worker = new top.Worker(address, options);
            top.worker.addEventListener("message", () => top.isReady = true);
        }
        return top.worker;
    };
}"""


@pytest.fixture(scope="module")
def frame(lasting_page, address):
    lasting_page.context.add_init_script(SHARE_A_WORKER)
    lasting_page.route("**/mathjax/**", lambda route: route.abort())  # which is slow
    lasting_page.goto(f"{address}/_static/work/LICENCES.txt")
    lasting_page.evaluate("""() => {
        const frame = Object.assign(document.createElement("iframe"), {width: 1300, height: 850});
        document.body.replaceChildren(frame);
    }""")
    return lasting_page.locator("iframe").element_handle().content_frame()
