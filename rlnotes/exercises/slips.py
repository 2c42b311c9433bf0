"""The makings of mistakes that come up in several chapters."""

from typing import Any


def if_terminated(terminated: Any, truncated: Any) -> Any:
    """A rule that heeds only a true ending. ``max`` heeds the time limit too."""
    return terminated


def if_truncated(terminated: Any, truncated: Any) -> Any:
    """A rule that heeds only the time limit."""
    return truncated


def swapped(pair: dict[str, float]) -> dict[str, float]:
    """Two named answers, the wrong way round."""
    return dict(zip(pair, reversed(pair.values()), strict=True))
