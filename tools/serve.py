"""Serve the built book on this machine, where its pages can run Python."""

import argparse
import contextlib
import functools
import os
import threading
from collections.abc import Iterator
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from tools.refresh import ROOT

SITE = ROOT / "_build/html"


class _Handler(SimpleHTTPRequestHandler):
    extensions_map = {".js": "text/javascript"}  # noqa: RUF012 (Windows may say text/plain)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")  # or a rebuilt page might not be seen
        super().end_headers()

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # the reader has left the page
            super().handle()

    def log_message(self, *_: Any) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64  # a page asks for many files at once
    allow_reuse_address = os.name != "nt"  # there it would share a port that is in use


def server(folder: Path, port: int = 0) -> ThreadingHTTPServer:
    """A server of ``folder`` that only this machine can reach. Port 0 is any free one."""
    return _Server(("127.0.0.1", port), functools.partial(_Handler, directory=str(folder)))


@contextlib.contextmanager
def serving(folder: Path) -> Iterator[str]:
    """Serve ``folder`` in the background, and give its address."""
    with server(folder) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{running.server_port}"
        finally:
            running.shutdown()


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("port", nargs="?", type=int, default=8000, help="by default, 8000")
    port = parser.parse_args(arguments).port
    if not (SITE / "index.html").is_file():
        parser.error("the book is not built: run `make html` first")
    try:
        running = server(SITE, port)
    except (OSError, OverflowError) as error:
        # Another port is not taken unasked, since the reader's work would seem to be gone.
        parser.error(
            f"cannot use port {port} ({error}). Choose another, as in `make serve PORT=8001`. "
            "A browser keeps the work of each port apart."
        )
    print(f"The book is at http://127.0.0.1:{running.server_port}/ (Ctrl-C stops it)", flush=True)
    with running, contextlib.suppress(KeyboardInterrupt):
        running.serve_forever()


if __name__ == "__main__":
    main()
