import numpy as np
import pytest

import rlnotes as rl


def test_values():
    assert rl.decay()([1, 2, 4]) == pytest.approx([1, 1 / 2, 1 / 4])
    assert rl.decay(0.5, power=0.5, rate=3, end=0.1)(2) == pytest.approx(0.3)
    assert rl.linear_decay(1, 0.2, over=4)([1, 3, 5, 9]) == pytest.approx([1, 0.6, 0.2, 0.2])


@pytest.mark.parametrize(
    ("by", "steps"),
    [("visits", [1, 1, 1 / 2]), ("step", [1, 1 / 2, 1 / 3]), ("episode", [1, 1, 1 / 2])],
)
def test_what_a_step_size_counts(by, steps):
    experience = [rl.Episode("ABA", [6, 6], truncated=True), rl.Episode("AB", [0], truncated=True)]
    run = rl.td0(rl.envs.cycle(gamma=0), experience=experience, alpha=rl.decay(by=by))
    assert run.v == pytest.approx([6 * steps[0] * (1 - steps[2]), 6 * steps[1]])


@pytest.mark.parametrize("by", ["visits", "step", "episode"])
def test_epsilon_counts_from_one(by):
    # With the better action known, resting happens only by exploring, half of the time.
    epsilon = rl.linear_decay(1, over=2, by=by)
    settings = {"episodes": 4, "max_steps": 1, "initial": [[0, 1]], "epsilon": epsilon}
    runs = rl.repeat(rl.q_learning, rl.envs.loop(gamma=0), runs=600, rng=0, **settings)
    assert rl.agrees(1 - runs.returns, np.array([1, 0.5, 0, 0]) / 2)


@pytest.mark.parametrize(
    "options", [{"start": 2}, {"power": -1}, {"rate": 0}, {"by": "time"}, {"end": np.nan}]
)
def test_bad_schedules(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        rl.decay(**options)
