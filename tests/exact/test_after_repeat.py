"""The exact methods' results after `repeat`, and the values of the policies that it stacks."""

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.exact import evaluation

METHODS = {
    "solve": rl.solve,
    "soft": lambda mdp: rl.soft_value_iteration(mdp, tau=0.5),
    "sweeps": rl.sweep_value_iteration,
}


def square(n):
    """As many actions as states."""
    return rl.envs.random_mdp(n, n, rng=0)


def one_by_one(mdp, policies):
    return np.array([rl.evaluate_policy(mdp, policy) for policy in policies])


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_results_stack_when_each_run_draws_its_own_model(method):
    runs = rl.repeat(lambda rng: method(rl.envs.random_mdp(4, 2, rng=rng)), runs=3, rng=0)
    alone = method(runs.mdp[2])
    assert (runs.states, runs.actions) == (alone.states, alone.actions)
    assert np.array_equal(runs.v[2], alone.v) and np.array_equal(runs.policy[2], alone.policy)
    assert runs.to_frame().loc[2].equals(alone.to_frame())
    assert "mean of 3 runs" in repr(runs) and f"{runs.v[:, 0].mean():.3f}" in repr(runs)


def test_a_solution_as_a_frame_names_its_actions():
    best = rl.solve(rl.envs.cleaning_robot())
    frame = best.to_frame()
    assert frame.loc["low", "policy"] == best.optimal_actions["low"][0]
    assert frame["v"].tolist() == best.v.tolist()
    with pytest.raises(ValueError, match="each run has its own best actions"):
        _ = rl.repeat(lambda rng: best, runs=2).optimal_actions


def test_sweeps_say_when_they_recorded():
    robot = rl.envs.cleaning_robot()
    run = rl.sweep_value_iteration(robot)
    assert run.unit == "sweeps" and run.record_at.tolist() == list(range(run.sweeps + 1))
    assert np.array_equal(run.q, rl.action_values(robot, run.v))
    runs = rl.repeat(lambda rng: rl.sweep_value_iteration(robot, theta=rng.random()), runs=4, rng=0)
    assert len(set(runs.sweeps)) > 1 and runs.record_at[-1] == runs.sweeps.max()


@pytest.mark.parametrize("runs", [1, 2, 3, 5])
def test_a_learner_s_policies_are_evaluated_run_by_run(runs):
    robot = rl.envs.cleaning_robot()  # three states and two actions
    policies = rl.repeat(rl.q_learning, robot, steps=30, alpha=0.5, runs=runs, rng=0).policy
    assert np.array_equal(rl.evaluate_policy(robot, policies), one_by_one(robot, policies))


def test_any_axes_may_come_first():
    mdp, rng = square(3), np.random.default_rng(0)
    for policies in rng.integers(3, size=(3, 3, 3)), rng.dirichlet(np.ones(3), size=(2, 3, 3)):
        expected = [one_by_one(mdp, row) for row in policies]
        assert np.array_equal(rl.evaluate_policy(mdp, policies), expected)


def test_each_distinct_policy_is_evaluated_once(monkeypatch):
    solved, solver = [], evaluation.chain_value
    monkeypatch.setattr(evaluation, "chain_value", lambda c: solved.append(c) or solver(c))
    rl.evaluate_policy(square(2), np.array([[0, 1], [1, 1]] * 50))
    assert len(solved) == 2


def test_an_error_names_the_run():
    cliff = rl.envs.cliff_walking()
    best = rl.solve(cliff).policy
    with pytest.raises(ValueError, match=r"^run 1: the policy is improper"):
        rl.evaluate_policy(cliff, np.array([best, 0 * best]))
    hidden = np.ma.array([[best, best]])
    hidden[0, 1, 0] = np.ma.masked
    with pytest.raises(ValueError, match=r"^run 0, 1: the policy is masked"):
        rl.evaluate_policy(cliff, hidden)


def test_integers_that_can_be_read_two_ways_are_refused_with_the_way_to_say_which():
    mdp, either = square(2), np.array([[0, 1], [1, 0]])
    with pytest.raises(ValueError, match=r"astype\(float\).*np.eye\(2\)\[policy\]"):
        rl.evaluate_policy(mdp, either)
    assert np.array_equal(rl.evaluate_policy(mdp, np.eye(2)[either]), one_by_one(mdp, either))
    for table in either.astype(float), either.astype(bool), either.tolist():
        assert np.array_equal(rl.evaluate_policy(mdp, table), rl.evaluate_policy(mdp, [1, 0]))


def test_integers_that_can_be_read_one_way_are():
    mdp, indices = square(2), np.array([[1, 1], [1, 0]])
    assert np.array_equal(rl.evaluate_policy(mdp, indices), one_by_one(mdp, indices))
    tall, table = rl.envs.random_mdp(3, 2, rng=0), np.eye(2, dtype=int)[[1, 0, 1]]
    assert np.array_equal(rl.evaluate_policy(tall, table), rl.evaluate_policy(tall, [1, 0, 1]))
    with pytest.raises(ValueError, match=r"as probabilities, .* sum to 2.*indices, run 0: .* 2 is"):
        rl.evaluate_policy(mdp, np.array([[2, 0], [1, 0]]))
    with pytest.raises(ValueError, match=r"its shape is \(2, 3\)"):
        rl.evaluate_policy(tall, table.T.astype(float))
