import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlnotes as rl
from rlnotes.display.source import listing
from rlnotes.exact.sweeps import SweepModel
from tests.models import mdps, seeds

every_planner = pytest.mark.parametrize(
    "planner", [rl.sweep_policy_iteration, rl.sweep_value_iteration]
)
models = mdps(gammas=[0, 0.5, 0.9, 1])


def stay_or_exit(stay, leave):
    rows = [("s", "stay", "s", 1, stay), ("s", "exit", "end", 1, leave)]
    return rl.MDP.from_transitions(rows, gamma=1, terminal=["end"])


def test_the_first_sweep_is_in_place():
    grid = rl.envs.corner_grid()
    run = rl.sweep_evaluation(grid, rl.uniform_policy(grid))
    assert not run.history[0].any()
    assert run.history[1, :6].tolist() == [0, -1, -1.25, -1.3125, -1, -1.5]
    assert (run.work == 14 * 4 * np.arange(run.sweeps + 1)).all()


@given(mdp=models, theta=st.sampled_from([1, 1e-3, 1e-9]))
def test_evaluation_stops_at_the_first_quiet_sweep_near_the_true_values(mdp, theta):
    policy = rl.uniform_policy(mdp)
    run = rl.sweep_evaluation(mdp, policy, theta=theta)
    changes = np.abs(np.diff(run.history, axis=0)).max(axis=1)
    assert (changes[:-1] >= theta).all() and changes[-1] < theta
    assert rl.max_error(run.v, rl.evaluate_policy(mdp, policy)) < 10 * theta  # 1 step in 10 ends


@every_planner
@given(mdp=models, seed=seeds)
def test_the_answer_is_optimal_in_any_order(planner, mdp, seed):
    order = [mdp.states[s] for s in np.random.default_rng(seed).permutation(mdp.n_states)]
    run, best = planner(mdp, theta=1e-10, order=order), rl.solve(mdp)
    assert run.v == pytest.approx(best.v, abs=1e-8)
    assert rl.evaluate_policy(mdp, run.policy) == pytest.approx(best.v, abs=1e-8)


@given(mdp=models)
def test_each_policy_improves_on_the_last(mdp):
    run = rl.sweep_policy_iteration(mdp, theta=1e-10)
    values = np.array([rl.evaluate_policy(mdp, policy) for policy in run.policies])
    gains = np.diff(values, axis=0)
    assert (gains > -1e-9).all() and (gains.max(axis=1) > 0).all()
    assert run.history[[*run.adopted_at[1:], run.sweeps]] == pytest.approx(values, abs=1e-8)


def test_every_policy_is_evaluated_afresh():
    rows = [(0, "quit", 2, 1, 1), (0, "on", 1, 1, 0), (1, "quit", 2, 1, 0), (1, "on", 2, 1, 10)]
    mdp = rl.MDP.from_transitions(rows, gamma=0.9, terminal=[2], states=range(3))
    run = rl.sweep_policy_iteration(mdp, {0: "quit", 1: "quit"})
    assert run.v.tolist() == [9, 10, 0] and len(run.policies) == 3
    assert run.total_work == 2 * run.sweeps + 3 * 4


@pytest.mark.parametrize("first", ["loop", "exit", None])
@pytest.mark.parametrize(("prize", "best"), [(98.95, "loop"), (99.05, "exit")])
def test_values_that_lag_do_not_decide_the_policy(prize, best, first):
    rows = [("s", "loop", "s", 1, 0.99), ("s", "exit", "end", 1, prize)]
    mdp = rl.MDP.from_transitions(rows, gamma=0.99, terminal=["end"])
    run = rl.sweep_policy_iteration(mdp, first and {"s": first}, theta=1e-3)
    assert mdp.actions[run.policy[0].argmax()] == best
    assert len(run.policies) == 1 + (first != best)


@given(mdp=mdps(gammas=[0.5, 0.95, 1]), theta=st.sampled_from([10, 0.1, 1e-3]))
def test_at_any_theta_no_policy_is_worse_than_the_last_and_the_loss_is_within_it(mdp, theta):
    run, best = rl.sweep_policy_iteration(mdp, theta=theta), rl.solve(mdp)
    values = np.array([rl.evaluate_policy(mdp, policy) for policy in run.policies])
    assert (np.diff(values, axis=0) > -1e-9).all()
    assert rl.max_error(values[-1], best.v) <= theta
    assert run.error == rl.max_error(run.v, best.v) <= theta


@pytest.mark.parametrize("sweeps", [rl.sweep_evaluation, rl.sweep_value_iteration])
def test_by_default_sweeps_that_stop_short_are_refused(sweeps):
    rows = [(0, "go", 0, 1 - 1e-10, 0), (0, "go", 1, 1e-10, 0), (1, "go", 2, 1, 1)]
    mdp = rl.MDP.from_transitions(rows, gamma=1, terminal=[2])
    with pytest.raises(ValueError, match="stopped short"):
        sweeps(mdp)
    assert sweeps(mdp, theta=1e-8).error == pytest.approx(1)


def test_a_tie_is_no_reason_to_change():
    assert len(rl.sweep_policy_iteration(stay_or_exit(0, 1), {"s": "exit"}).policies) == 1
    fair = rl.envs.gambler(0.5, goal=10)
    run = rl.sweep_policy_iteration(fair, {s: min(s, 10 - s) for s in range(1, 10)})
    assert len(run.policies) == 1
    assert run.v[:-1] == pytest.approx(np.arange(10) / 10, abs=1e-6)


@every_planner
@pytest.mark.parametrize("p", [0.25, 0.4, 0.5, 0.55])
def test_the_gambler(planner, p):
    game, exact = rl.envs.gambler(p, goal=20), rl.envs.gambler_values(p, goal=20)
    run = planner(game)
    assert run.v == pytest.approx(exact, abs=1e-5)
    assert rl.evaluate_policy(game, run.policy) == pytest.approx(exact, abs=1e-5)


@every_planner
@pytest.mark.parametrize(("stay", "leave"), [(-1, -2), (0, 1)])
def test_the_policy_terminates(planner, stay, leave):
    run = planner(stay_or_exit(stay, leave))
    assert run.v == pytest.approx([leave, 0], abs=1e-6)
    assert rl.evaluate_policy(run.mdp, run.policy) == pytest.approx([leave, 0])


@every_planner
def test_an_outcome_that_ends_the_episode_has_no_future(planner):
    mdp = rl.MDP.from_transitions([(0, 0, 0, 0.5, 1), (0, 0, 0, 0.5, 1, True)], gamma=1)
    assert planner(mdp).v == pytest.approx([2])


def test_problems_with_no_answer_are_reported():
    with pytest.raises(ValueError, match="improper: from state 's'"):
        rl.sweep_evaluation(stay_or_exit(-1, -2), {"s": "stay"})
    with pytest.raises(ValueError, match="greedy policy is improper"):
        rl.sweep_policy_iteration(stay_or_exit(1, 0))
    with pytest.raises(ValueError, match="greedy policy is improper"):
        rl.sweep_value_iteration(stay_or_exit(0, -1))
    with pytest.raises(ValueError, match="not settled after 10,000 sweeps"):
        rl.sweep_value_iteration(stay_or_exit(1, 0))
    with pytest.raises(ValueError, match="overflow"):
        rl.sweep_value_iteration(rl.MDP.from_transitions([(0, 0, 0, 1, 1e308)], gamma=0.9))


@every_planner
@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"theta": 0}, "theta must be positive"),
        ({"theta": np.nan}, "theta must be a finite number"),
        ({"max_sweeps": 0}, "max_sweeps must be"),
        ({"max_sweeps": 3}, "after 3 sweeps"),
        ({"order": ["high"]}, "'low' 0 times"),
        ({"order": ["high", "low", "low"]}, "'low' 2 times"),
        ({"order": []}, "'high' 0 times"),
        ({"order": ["high", "lo"]}, "'lo'"),
        ({"order": 3}, "list of states"),
    ],
)
def test_bad_options(planner, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        planner(rl.envs.cleaning_robot(), **options)


def test_a_dense_sweep_costs_states_squared_times_actions():
    P, R = np.full((7, 3, 7), 1 / 7), np.ones((7, 3))
    run = rl.sweep_value_iteration(rl.MDP.from_arrays(P, R, gamma=0.5, order="state-first"))
    assert run.work[1] == 7 * 7 * 3 and run.total_work == run.sweeps * 147


def test_the_listing_runs_when_pasted():
    names, robot, v = {}, rl.envs.cleaning_robot(), np.zeros(3)
    exec(listing(rl.sweep_policy_iteration), names)
    model = SweepModel(robot, None, 10_000)
    names["sweep_policy_iteration_loop"](model, rl.uniform_policy(robot), v, 1e-9)
    assert v == pytest.approx(rl.solve(robot).v)
