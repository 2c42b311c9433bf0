"""A progress bar that short work never pays for."""

import contextlib
import os
import time
from typing import Any

from rlnotes.core import checks

_SECONDS_BEFORE_PROGRESS = 2.0


class Progress(contextlib.ExitStack[None]):
    """A context in which tqdm, if it is installed, is loaded and shown once a bar is due.

    With ``wanted=None`` it shows unless ``RLNOTES_PROGRESS`` is 0. ``options`` go to tqdm.
    """

    def __init__(self, wanted: bool | None, **options: Any) -> None:
        super().__init__()
        if wanted is None:
            wanted = os.environ.get("RLNOTES_PROGRESS") != "0"
        self._waiting, self._options = checks.flag("progress", wanted), options
        self._began, self._done = time.time(), 0
        self._bar: Any = None

    def advance(self, amount: int, note: str = "") -> None:
        """Count ``amount`` more as done, and put any ``note`` beside the bar."""
        self._done += amount
        if self._waiting and time.time() >= self._began + _SECONDS_BEFORE_PROGRESS:
            self._waiting, self._bar = False, self._new_bar()
        if self._bar is not None:
            if note:
                self._bar.set_postfix_str(note, refresh=False)
            self._bar.update(self._done - self._bar.n)

    def _new_bar(self) -> Any:
        try:
            from tqdm.auto import tqdm
        except ImportError:
            return None

        class Bar(tqdm):
            monitor_interval = 0  # or tqdm would start a thread, which a browser cannot

        bar = Bar(delay=_SECONDS_BEFORE_PROGRESS, miniters=0, leave=False, **self._options)
        bar.start_t = bar.last_print_t = self._began
        return self.enter_context(bar)
