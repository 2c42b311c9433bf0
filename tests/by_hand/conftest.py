import pytest


@pytest.fixture(autouse=True)
def plain_python(monkeypatch):
    """A few steps need no compiling, and only plain Python can roll loaded dice."""
    monkeypatch.setattr("numba.config.DISABLE_JIT", True)
