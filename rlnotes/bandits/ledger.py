"""A problem as a bandit loop sees it: contexts to read, arms to pull, and a record of both."""

from typing import Any, NamedTuple

import numpy as np

from rlnotes.core import checks
from rlnotes.core.compilation import compilable
from rlnotes.core.pages import blank_pages, new_line, whole_columns
from rlnotes.core.types import Bools, Floats, Ints, Rng
from rlnotes.problems.greedy import tie_threshold
from rlnotes.running.monitor import Monitor
from rlnotes.running.schedules import STEPS

BETWEEN_EPISODES = -1


@compilable
class Ledger(NamedTuple):
    """Writes down every pull. ``truth[s]`` holds the true means, which a learner must not read."""

    env: Monitor
    available: Bools
    truth: Any
    coming: Ints
    shelf: int
    contexts: Ints
    arms: Ints
    rewards: Floats
    means: Floats
    gaps: Floats

    def has_budget(self) -> bool:
        """Whether there is another pull to make."""
        return self.env.has_budget()

    def next_context(self, rng: Rng) -> int:
        """The state that the last pull led to, or a first state if an episode has ended."""
        if self.coming[0] == BETWEEN_EPISODES:
            self.coming[0] = self.env.reset(rng)
        return self.coming[0]

    def pull(self, s: int, a: int, rng: Rng) -> float:
        """Pull arm ``a`` in context ``s``, and return the reward."""
        if not (0 <= a < self.available.shape[1] and self.available[s, a]):
            raise ValueError("the loop chose an unavailable arm: check the rewards' scale")
        t, means = new_line(self.shelf, self.env.clock[STEPS]), self.truth[s]
        best = max(means)
        self.contexts[t], self.arms[t], self.means[t] = s, a, means[a]
        self.gaps[t] = 0.0 if means[a] >= tie_threshold(best) else best - means[a]
        s_next, reward, terminated, truncated = self.env.step(s, a, rng)
        self.coming[0] = BETWEEN_EPISODES if terminated or truncated else s_next
        self.rewards[t] = reward
        return reward


def ledger(env: Monitor, available: Bools, truth: Any) -> Ledger:
    """An empty ledger for one run."""
    shelf, pages = blank_pages(env.budget, np.int64, np.int64, float, float, float)
    coming = np.array([BETWEEN_EPISODES], dtype=np.int64)
    return Ledger(env, available, truth, coming, shelf, *pages)


def pull_records(bandit: Ledger) -> dict[str, Any]:
    """The columns of a finished run's ledger, by name. Ask only once."""
    names = "contexts", "arms", "rewards", "means", "gaps"
    pages = [getattr(bandit, name) for name in names]
    columns = whole_columns(bandit.shelf, pages, int(bandit.env.clock[STEPS]))
    return dict(zip(names, columns, strict=True))


class DeclaredMeans:
    """The truth of a reader's class, asked anew at each pull because it may change."""

    def __init__(self, env: Any, available: Bools) -> None:
        self._env, self._available = env, available

    def __getitem__(self, s: int) -> list[float]:
        name = f"{type(self._env).__name__}.mean_reward"
        return [
            checks.number(name, self._env.mean_reward(int(s), a)) if offered else -np.inf
            for a, offered in enumerate(self._available[s])
        ]
