"""Recognise a file that was split into cells at other places than its writer meant."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

Row = tuple[Any, ...]

UNQUOTED = "If a number is written with a comma, as 2,000 is, take the comma out"
TRAILING = (
    "If the file's rows end in a comma and its header does not, pandas moves the first column "
    "into the index and shifts the rest: read it with index_col=False"
)


def refuse_spaced_quotes(cells: Iterable[Any]) -> None:
    """After a space, readers of files take a quotation mark for part of the text."""
    for cell in cells:
        if isinstance(cell, str) and cell[:1] == " " and cell.lstrip()[:1] == '"':
            raise ValueError(
                f"the cell {cell!r} has kept its quotation marks, because a space follows the "
                "comma. Read the file with skipinitialspace=True"
            )


def may_be_shifted(frame: Any) -> bool:
    """Whether pandas may have made an index of the first cells, as it does if row 1 is too long."""
    unnamed = all(name is None for name in frame.index.names)
    return unnamed and frame.shape[1] >= 5 and bool(frame.iloc[:, -1].isna().any())


def unshifted(frame: Any) -> Iterator[Row]:
    """The rows of ``frame`` with the index put back, and cut to the length of the header."""
    for index, *cells in frame.itertuples(name=None):
        first = index if frame.index.nlevels > 1 else (index,)
        yield (*first, *cells)[: len(cells)]


def shift_message(frame: Any) -> str:
    """Why ``frame`` is shifted. ``index_col=False`` would cut a number with a comma short."""
    if frame.iloc[:, -frame.index.nlevels :].isna().all(axis=None):
        return f"the columns are out of step with their names. {TRAILING}"
    return (
        "row 1 has more entries than the header, so pandas has shifted the columns into the "
        f"index. {UNQUOTED}"
    )


def may_be_thousands(reward: float, flag: Any) -> bool:
    """Whether a reward and a flag could be the two halves of 2,000, once pandas has read them."""
    is_number = isinstance(flag, (int, float, np.number)) and not isinstance(flag, bool)
    return is_number and flag == 0 and reward.is_integer() and 0 < abs(reward) < 1000
