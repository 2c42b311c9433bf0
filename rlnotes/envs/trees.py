"""A tree of choices with known values, for testing a search."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from rlnotes.core import checks
from rlnotes.problems.mdp import MDP


def prize_tree(chances: Sequence[float] = (0.1, 0.1, 0.9, 0.1, 0.5, 0.6, 0.4, 0.5)) -> MDP:
    """Turn ``"L"`` or ``"R"`` until you reach a leaf, which pays 1 or 0. There is no discount.

    The states are ``"root"`` and the turns so far, such as ``"LR"``. By default the best leaf
    hides among the worst, so that random play prefers the wrong side.

    Args:
        chances: Each leaf's chance of paying, from left to right. There are 2, 4, 8, ... leaves.
    """
    wins = [
        checks.fraction("each of chances", chance) for chance in checks.listed("chances", chances)
    ]
    depth = len(wins).bit_length() - 1
    if depth < 1 or len(wins) != 2**depth:
        raise ValueError(f"chances must have 2, 4, 8, ... entries, not {len(wins)}")
    levels = [["".join(turns) for turns in product("LR", repeat=d)] for d in range(1, depth + 1)]

    def rows() -> Iterator[tuple[Any, ...]]:
        for level in levels[:-1]:
            for node in level:
                yield node[:-1] or "root", node[-1], node, 1, 0
        for leaf, win in zip(levels[-1], wins, strict=True):
            yield leaf[:-1] or "root", leaf[-1], leaf, win, 1
            yield leaf[:-1] or "root", leaf[-1], leaf, 1 - win, 0

    return MDP.from_transitions(rows(), gamma=1, start="root", terminal=levels[-1])
