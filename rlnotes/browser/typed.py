"""Show what one of the book's functions makes of some text that the reader has typed."""

from collections.abc import Callable
from typing import Any

from rlnotes.browser import outputs
from rlnotes.display import screen


def show_parts(draw: Callable[..., Any], values: dict[str, Any]) -> None:
    """Show what ``draw`` returns, as ``rl.explore`` does. Refused text gets just the message."""
    send = screen.current()
    assert send, "only the page has such a box"
    try:
        parts = draw(**values)
    except ValueError as refusal:
        send(outputs.error(str(refusal)))
        return
    for part in parts if isinstance(parts, tuple) else [parts]:
        send(
            outputs.note(outputs.shortened(part))
            if isinstance(part, str)
            else outputs.of_value(part)
        )
