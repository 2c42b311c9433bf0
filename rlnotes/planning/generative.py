"""A sample model with a list of its pairs, in the form that a compiled sweep can take."""

from typing import Any, NamedTuple

import numpy as np

from rlnotes.core import stopping
from rlnotes.core.compilation import compilable
from rlnotes.core.types import Bools, Ints, Rng, Step
from rlnotes.problems.environment import Problem


@compilable
class GenerativeModel(NamedTuple):
    """What a sampled backup needs to know.

    Attributes:
        states: The states that are not terminal.
        pairs: A row ``(s, a)`` for each action that is available in one of those.
    """

    inner: Any
    gamma: float
    available: Bools
    states: Ints
    pairs: Ints

    def step(self, s: int, a: int, rng: Rng) -> Step:
        """Draw one outcome of taking ``a`` in ``s``."""
        stopping.heed()
        return self.inner.step(s, a, rng)


def generative_model(problem: Problem) -> GenerativeModel:
    """Ready ``problem``, which has come from ``as_sample_model``, for sampled backups."""
    problem.reset(np.random.default_rng(0))  # a reader's step may need what reset sets up
    pairs = np.ascontiguousarray(np.argwhere(problem.available & ~problem.terminal[:, None]))
    states = np.flatnonzero(~problem.terminal)
    return GenerativeModel(problem.simulator, problem.gamma, problem.available, states, pairs)
