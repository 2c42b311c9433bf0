"""Faults planted in the deep agents, each of which some test must notice."""

TESTS = ["tests/deep"]
FAULTS: list[tuple[str, ...]] = []
