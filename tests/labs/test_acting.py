"""The test of a run's actions raises no false alarm, and sees a small departure."""

from types import SimpleNamespace

import numpy as np
import pytest

from rlnotes.exercises.judge import acting


def adaptive_choices(rng, n, tilt=0.0):
    """Choices that depend on the earlier ones, and move ``tilt`` from action 2 to 0."""
    counts, chances, actions = np.ones(3), [], []
    for _ in range(n):
        chances.append(0.1 + 0.7 * counts / counts.sum())
        actions.append(np.searchsorted(np.cumsum(chances[-1])[:-1] + tilt, rng.random()))
        counts[actions[-1]] += 1
    steps = [SimpleNamespace(t=i % 7, s=0) for i in range(n)]
    return acting.Choices(np.arange(n), steps, np.array(actions), *[np.array(chances)] * 2)


def test_the_bound_on_false_alarms_holds_where_it_can_be_measured(monkeypatch):
    monkeypatch.setattr(acting, "FALSE_ALARMS", 0.05)
    rng = np.random.default_rng(0)
    assert sum(bool(acting.departure(adaptive_choices(rng, 100))) for _ in range(100)) <= 5


def test_a_tenth_too_much_is_seen_in_four_thousand_steps():
    rng = np.random.default_rng(0)
    assert "should be about" in acting.departure(adaptive_choices(rng, 4000, tilt=0.1))
    assert not acting.departure(adaptive_choices(rng, 4000))


def test_ties_share_the_greedy_probability():
    assert acting.epsilon_greedy([0, -1, 0], 0.3) == pytest.approx([0.45, 0.1, 0.45])
    assert acting.epsilon_greedy([0.3, 0.1 + 0.2], 0.3) is None
