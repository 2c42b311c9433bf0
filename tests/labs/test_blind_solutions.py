"""The judges stay right about the solutions that were written without sight of them."""

import pytest

from benchmarks.judges import FOLDER, measure
from tools.refresh import labs

SLOW = {"dqn", "ppo"}  # left to `make bench B=judges`


@pytest.mark.parametrize("lab", [lab.stem for lab in labs() if lab.stem not in SLOW])
def test_no_false_alarm_and_no_miss(lab):
    counts = measure(FOLDER / f"{lab}.toml", aloud=False)
    assert counts["right"] >= 3 and counts["wrong"] >= 10
    assert (counts["false alarms"], counts["misses"]) == (0, 0)
