import warnings

import pytest


@pytest.fixture(autouse=True)
def no_quiet_return_to_python():
    """Plain Python would pass every comparison with itself."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "this run is plain Python")
        yield
