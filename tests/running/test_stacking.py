import pickle
from collections import namedtuple
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.running.stacking import SHARED, stack


def test_each_run_keeps_the_model_that_it_drew():
    def experiment(rng):
        return rl.solve(rl.envs.cleaning_robot(rho=rng.uniform(0.05, 0.5)))

    runs = rl.repeat(experiment, runs=3, rng=0)
    assert np.array_equal([rl.solve(mdp).v for mdp in runs.mdp], runs.v)
    assert runs.mdp.states == runs.mdp[0].states and "mean of" in repr(runs)
    with pytest.raises(AttributeError, match=r"differ in \.outcomes"):
        _ = runs.mdp.outcomes
    assert len(pickle.loads(pickle.dumps(runs)).mdp) == 3
    nested = stack([runs, rl.repeat(experiment, runs=3, rng=1)])
    assert nested.v.shape[:2] == (2, 3)


def test_equal_models_are_kept_once():
    runs = rl.repeat(lambda rng: rl.solve(rl.envs.cleaning_robot()), runs=3)
    assert isinstance(runs.mdp, rl.MDP)


@dataclass
class Record:
    x: float
    setting: object = field(metadata=SHARED, default=None)

    def __post_init__(self):
        self.double = 2 * self.x

    @cached_property
    def square(self):
        return self.x**2


@pytest.mark.parametrize(
    "make", [float, str, lambda i: [np.full(2, i)], lambda i: {"a": (i,)}, Record]
)
def test_a_shared_field_is_kept_once_only_if_it_is_the_same(make):
    assert type(stack([Record(0, make(1)), Record(0, make(1))]).setting) is type(make(1))
    settings = [make(1), make(1), make(2)]
    kept = stack([Record(0, setting) for setting in settings]).setting
    assert list(map(id, kept)) == list(map(id, settings))


def test_what_is_not_a_field_is_not_left_as_the_first_runs():
    records = [Record(2.0), Record(3.0)]
    assert records[0].square == 4
    stacked = stack(records)
    assert (stacked.double.tolist(), stacked.square.tolist()) == ([4, 6], [4, 9])


def test_tuples_with_other_fields_are_not_mixed():
    results = [namedtuple("Gain", "reward")(1), namedtuple("Loss", "cost")(2)]
    assert stack(results) == results
