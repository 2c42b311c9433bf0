import itertools

import numpy as np
import pytest

import rlnotes as rl

ROBOT = rl.envs.cleaning_robot(rho=0.3)
LAMP = {"high": {"g": 0.8, "r": 0.2}, "low": {"g": 0.3, "r": 0.7}, "none": {"dark": 1}}


def test_the_filter_agrees_with_summing_over_hidden_paths():
    seen, P = "grrg", ROBOT.dense_P()[:, 0]
    joint = np.zeros(3)
    for path in itertools.product(range(3), repeat=len(seen)):
        steps = zip((0, *path), path, seen, strict=False)
        joint[path[-1]] += np.prod([P[s, t] * LAMP[ROBOT.states[t]].get(o, 0) for s, t, o in steps])
    beliefs = rl.filter_beliefs(ROBOT, LAMP, [("explore", o) for o in seen])
    assert beliefs[-1] == pytest.approx(joint / joint.sum())


@pytest.mark.parametrize(
    ("sensor", "history", "complaint"),
    [
        (LAMP, [("explore", "dark")], "step 1.*no state that is still possible"),
        (LAMP, [("explore", "g"), ("explore", "R")], "step 2.*Did you mean 'r'"),
        (LAMP, ["g"], r"expected \(action, observation\)"),
        (LAMP | {"low": {"g": 0.5}}, [], "sensor in state 'low'.*sum to 0.5"),
    ],
)
def test_bad_input(sensor, history, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.filter_beliefs(ROBOT, sensor, history)
