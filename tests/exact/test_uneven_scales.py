"""A huge penalty in one place, or a very rare state, must not spoil the answer elsewhere."""

import numpy as np
import pytest

import rlnotes as rl
from tests import families

every_solver = pytest.mark.parametrize(
    "solver", [rl.solve, rl.policy_iteration, rl.value_iteration]
)


def ending(rows, gamma):
    return rl.MDP.from_transitions(rows, gamma=gamma, terminal=["end"])


@every_solver
@pytest.mark.parametrize("penalty", [1e9, 1e12, 1e30])
@pytest.mark.parametrize("pits", [1, 20])
def test_a_penalty_hides_no_gain_and_makes_no_tie(solver, penalty, pits):
    rows = [("s", "now", "end", 1, 1), ("s", "wait", "u", 1, 0), ("u", "sell", "end", 1, 1.002)]
    rows += [(k, "pay", k, 1, -penalty) for k in range(pits)] + [("s", "jump", 0, 1, 0)]
    best = solver(ending(rows, 0.999))
    assert best.v[0] == pytest.approx(0.999 * 1.002) and best.optimal_actions["s"] == ["wait"]


@pytest.mark.parametrize("penalty", [1e10, 1e20])
@pytest.mark.parametrize("n", [20, 600])
def test_forbidding_an_action_by_a_ruinous_state_is_as_good_as_leaving_it_out(penalty, n):
    rng = np.random.default_rng(0)
    rows = [
        (s, a, t, 0.5, rng.normal())
        for s in range(n)
        for a in "ab"
        for t in rng.integers(n, size=2)
    ]
    ruin = [(s, "c", n, 1, 0) for s in range(n)] + [(n, "c", n, 1, -penalty)]
    plain = rl.solve(rl.MDP.from_transitions(rows, gamma=0.999, states=range(n)))
    best = rl.solve(rl.MDP.from_transitions(rows + ruin, gamma=0.999, states=range(n + 1)))
    assert best.v[:n] == pytest.approx(plain.v, rel=1e-9)
    assert (best.optimal[:n, :2] == plain.optimal).all()


@every_solver
def test_a_distant_fair_bet_still_ties_with_nothing(solver):
    rows = [(k, "on", k + 1, 1, 0) for k in range(9)] + [(0, "pass", "end", 1, 0)]
    rows += [(9, "on", "won", 0.1, 0), (9, "on", "lost", 0.9, 0)]
    rows += [("won", "on", "end", 1, 3), ("lost", "on", "end", 1, -1 / 3)]
    assert solver(ending(rows, 1)).optimal_actions[0] == ["on", "pass"]


@every_solver
def test_a_penalty_does_not_hide_a_free_loop(solver):
    rows = [("s", "wait", "s", 1, 0), ("s", "go", "end", 1, -5), ("z", "go", "end", 1, -1e13)]
    with pytest.raises(ValueError, match="never terminates does better"):
        solver(ending(rows, 1))


@every_solver
def test_a_fair_game_is_worth_stopping_only_if_the_prize_beats_playing_on(solver):
    def game(prize):
        rows = [(s, "go", t, 0.5, s) for s in (-1, 1) for t in (-1, 1)]
        return ending([*rows, (1, "stop", "end", 1, prize)], 1)

    assert solver(game(1.5)).v == pytest.approx([-0.5, 1.5, 0])
    with pytest.raises(ValueError, match="never terminates does better"):
        solver(game(0.5))


def test_a_penalty_does_not_excuse_the_sweeps():
    pit = [("z", "go", "end", 1, -1e12), ("y", "go", "end", 1, -1)]
    run = rl.sweep_policy_iteration(ending([("s", "go", "s", 1, 1), *pit], 0.99), theta=1e-6)
    assert run.v[0] == pytest.approx(100, abs=1e-6)
    slow = [("s", "go", "s", 1 - 1e-9, 1e-9), ("s", "go", "end", 1e-9, 0)]
    with pytest.raises(ValueError, match="stopped short"):
        rl.sweep_evaluation(ending(slow + pit, 1))


@pytest.mark.parametrize(("n", "up"), [(12, 0.001), (21, 0.02), (30, 0.02), (70, 0.25)])
def test_a_table_fits_the_rarest_state_exactly(n, up):
    moves = [(1, up), (-1, 1 - up)]
    rows = [(s, 0, min(max(s + k, 0), n - 1), p, -s) for s in range(n) for k, p in moves]
    queue = rl.MDP.from_transitions(rows, gamma=0.9, start=0)
    system, v = rl.off_policy_system(queue), rl.evaluate_policy(queue)
    for w in system.w_best, system.w_td, system.w_bellman:
        assert w == pytest.approx(v, rel=1e-8)
    assert np.diag(system.projection) == pytest.approx(1)
    groups = rl.linear_system(queue, features=rl.state_aggregation(queue, 3))
    last = groups.Phi[:, -1] * groups.mu
    assert groups.w_best[-1] == pytest.approx(last @ v / last.sum(), rel=1e-10)


def test_rounding_is_not_added_up_over_a_very_long_episode():
    rows, n = families.queue(50, [0.25, 0.26])
    queue = families.model(rows, 1, n).replace(start=0)
    slow, fast = np.zeros(n + 1, dtype=int), np.ones(n + 1, dtype=int)
    same = rl.policy_change(queue, slow, slow)
    assert same.surrogate == same.old_value == same.new_value
    for call in (
        lambda: rl.policy_change(queue, slow, fast),
        lambda: rl.policy_gradient(queue, 0),
        lambda: rl.reinforce_variance(queue, 0),
    ):
        with pytest.raises(ValueError, match="cannot be verified"):
            call()


@pytest.mark.parametrize("prize", [1, 1e8 + 0.3])
def test_a_good_baseline_removes_a_large_prize_from_the_variance(prize):
    rows = [("s", "a", "u", 1, 0), ("s", "b", "u", 1, 1), ("u", "a", "end", 1, prize)]
    variance = rl.reinforce_variance(
        ending(rows, 1).replace(start="s"), 0, baseline=[prize, prize, 0]
    )
    assert variance[0, 0] == pytest.approx(0.0625)


@every_solver
@pytest.mark.parametrize("penalty", [1e9, 1e30])
def test_a_loop_that_costs_a_little_is_not_free_beside_a_huge_penalty(solver, penalty):
    rows = [("s", "wait", "t", 1, -0.001), ("t", "wait", "s", 1, -0.001)]
    mdp = ending([*rows, ("s", "pay", "end", 1, -penalty)], 1)
    assert solver(mdp).v[:2] == pytest.approx(-penalty)


def test_a_value_that_cancels_to_nothing_after_a_long_wait_is_not_refused():
    rows = [("a", "go", "b", 1, -1), ("b", "go", "b", 1 - 1e-9, 0), ("b", "go", "end", 1e-9, 1)]
    assert rl.solve(ending(rows, 1)).v == pytest.approx([0, 1, 0], abs=1e-14)
