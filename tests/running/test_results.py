"""Every result speaks one vocabulary, gives a data frame, and can be drawn by one call."""

import inspect

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import rlnotes as rl
from tests.valid_calls import CALLS, MDP, POLICY

RESULTS = {
    name
    for name in rl.__all__
    if inspect.isclass(kind := getattr(rl, name)) and issubclass(kind, rl.Result)
}
MAKERS = """solve soft_value_iteration sweep_value_iteration policy_change linearise linear_system
    off_policy_system mean_recursion mcts td_search learn_model fitted_value_iteration""".split()  # noqa: SIM905
LEARNERS = [
    name
    for name in CALLS
    if "." not in name
    and "record_at" in inspect.signature(getattr(rl, name)).parameters
    and name not in MAKERS
    and not name.startswith("run_")
]


@pytest.fixture(autouse=True)
def plain_python(monkeypatch):
    monkeypatch.setattr("numba.config.DISABLE_JIT", True)
    yield
    plt.close("all")


def made(name, runs=None, **changes):
    function, given = getattr(rl, name), CALLS[name] | changes
    if runs is None:
        return function(**given)
    seeded = given.pop("rng", None) is not None
    return rl.repeat(
        lambda rng: function(**given, **{"rng": rng} if seeded else {}), runs=runs, rng=0
    )


def test_the_calls_below_make_every_kind_of_result():
    plant = rl.envs.LinearQuadratic()
    results = [made(name) for name in MAKERS + LEARNERS]
    results.append(rl.reinforce(plant, features=rl.Powers(1), sigma=1, episodes=1))
    assert {kind.__name__ for result in results for kind in type(result).__mro__} >= RESULTS


@pytest.mark.parametrize("name", LEARNERS)
def test_whoever_has_used_one_learner_can_read_any_other(name):
    run, problem = made(name, record_at=[0, 2]), CALLS[name].get("env", MDP)
    assert run.states == problem.states and run.v.shape == (problem.n_states,)
    assert run.record_at.tolist() == [0, 2] and len(run.history) == 2
    assert run.unit in CALLS[name]
    assert run.returns.shape == run.lengths.shape == run.truncated.shape
    assert run.estimated.dtype == bool
    assert hasattr(run, "w") == ("features" in inspect.signature(getattr(rl, name)).parameters)
    assert hasattr(run, "theta") == (name in ("reinforce", "actor_critic"))
    if hasattr(run, "policy"):
        assert run.actions == problem.actions
        stacked = made(name, runs=4).policy
        one_by_one = [rl.evaluate_policy(problem, policy) for policy in stacked]
        assert np.array_equal(rl.evaluate_policy(problem, stacked), one_by_one)


@pytest.mark.parametrize("name", MAKERS + LEARNERS)
def test_every_result_gives_frames_and_a_drawing(name):
    one = made(name)
    for by in one._views:
        frame = one.to_frame(by)
        assert isinstance(frame, pd.DataFrame) and frame.index.name == by and frame.shape[1]
    assert len(one.to_frame()) and rl.plot.result(one).lines
    if name not in ("linear_system", "off_policy_system", "mean_recursion"):  # no seed matters
        many = made(name, runs=3)
        frame = many.to_frame()
        assert list(frame.columns) == list(one.to_frame().columns)
        assert frame.index.names[0] == "run" and len(frame) == 3 * len(one.to_frame())
        assert "mean of 3 runs" in repr(many) and rl.plot.result({"three": many}).lines


def test_a_frame_has_labels_and_whole_numbers_and_can_be_given_back():
    best = rl.solve(MDP)
    frame = best.to_frame()
    assert list(frame.columns) == ["v", "policy", "q(go)", "q(wait)"]
    assert frame.loc["a"].tolist() == [1.0, "go", 1.0, -0.5]
    assert np.array_equal(rl.evaluate_policy(MDP, frame["policy"]), best.v)


def test_cells_stay_labels_and_a_long_table_is_whole():
    cliff = rl.envs.cliff_walking()
    runs = rl.repeat(rl.sarsa, cliff, runs=2, episodes=3, rng=0)
    frame = runs.to_frame()
    assert frame.index.nlevels == 2 and frame.loc[1].index.tolist() == list(cliff.states)
    assert frame["q(up)"][1, (3, 0)] == runs.q[1, cliff.states.index((3, 0)), 0]
    assert len(rl.solve(rl.envs.gambler()).to_frame()) == 101


def test_no_data_is_missing_from_a_frame():
    log = [rl.Episode(["b", "end"], [2], ["go"])]
    frame = rl.q_learning(MDP, experience=log, alpha=1).to_frame()
    assert frame.loc["a"].isna().all()
    assert frame.loc["b"].tolist()[:3] == [2, "go", 2] and np.isnan(frame.loc["b", "q(wait)"])


def test_runs_of_unequal_length_give_only_their_own_episodes():
    runs = rl.repeat(rl.td0, MDP, POLICY, runs=5, steps=30, rng=0)
    frame = runs.to_frame("episode")
    assert np.ma.is_masked(runs.lengths) and len(frame) == runs.lengths.count()
    assert frame.groupby("run")["lengths"].sum().tolist() == [30] * 5
    assert frame["truncated"].dtype == bool


def test_a_study_of_studies_has_a_level_for_each():
    study = rl.repeat(lambda rng: rl.repeat(rl.td0, MDP, POLICY, runs=3, steps=9, rng=rng), runs=2)
    assert study.to_frame().index.names == ["run", "run 2", "state"]
    assert np.array_equal(study.to_frame()["v"], np.ravel(study.v), equal_nan=True)


def test_an_unknown_kind_of_row_is_refused():
    with pytest.raises(ValueError, match="by must be 'state' or 'episode', not 'step'"):
        made("td0").to_frame("step")


@pytest.mark.parametrize(
    "name", ["q_learning", "sarsa_lambda", "zap_q_learning", "td0", "reinforce"]
)
def test_the_drawing_shows_the_error_of_the_values(name):
    run, best = made(name), rl.solve(MDP)
    (line,) = rl.plot.result(run, best).lines
    final = (
        rl.rms_error(np.ma.filled(run.q, 0), best.q)
        if hasattr(run, "q")
        else rl.rms_error(run.v, best.v)
    )
    assert line.get_xdata().tolist() == [1, 2] and line.get_ydata()[-1] == pytest.approx(final)


def test_the_drawing_shows_returns_or_regret_unless_it_has_exact_values():
    run, pulls = made("sarsa", record_at=None), made("ucb")
    curve, level = rl.plot.result(run, 1.5).lines
    assert curve.get_ydata().tolist() == run.returns.tolist() and level.get_ydata()[0] == 1.5
    assert rl.plot.result(pulls).lines[0].get_ydata().tolist() == pulls.regret.tolist()
    recorded = made("sarsa")
    assert rl.plot.result(recorded).lines[0].get_ydata()[-1] == pytest.approx(recorded.v.mean())
    with pytest.raises(ValueError, match="cannot share axes"):
        rl.plot.result({"a": run, "b": pulls})
    with pytest.raises(ValueError, match="record_at="):
        rl.plot.result(pulls, [0.5])
