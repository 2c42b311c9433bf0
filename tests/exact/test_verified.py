"""The exact routines are right or refuse, however long the horizon and whatever the unit."""

from fractions import Fraction

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, sparse

import rlnotes as rl
from rlnotes.exact import evaluation, linear_solvers
from rlnotes.exact.bellman import backup
from rlnotes.exact.linear_solvers import Elimination
from tests import families
from tests.models import mdps, seeds

SOLVERS = [rl.solve, rl.policy_iteration, rl.value_iteration]
every_solver = pytest.mark.parametrize("solver", SOLVERS)
every_family = pytest.mark.parametrize("family", families.FAMILIES)


def undiscounted(listed):
    rows, n = listed
    return families.model(rows, 1, n)


def time_to_overflow(n):
    return float(3 * (3**n - 1) - 2 * n)


def optimal_by_linear_program(mdp):
    """The least v with v ≥ r + γPv, for a model whose only ends are terminal states."""
    s, a = np.nonzero(mdp.available & ~mdp.terminal[:, None])
    rise = mdp.gamma * mdp.P[s * mdp.n_actions + a] - sparse.eye_array(mdp.n_states).tocsr()[s]
    rise, unit = rise[:, ~mdp.terminal], np.abs(mdp.R[s, a]).max()
    fine = dict.fromkeys(["primal_feasibility_tolerance", "dual_feasibility_tolerance"], 1e-10)
    found = optimize.linprog(
        np.ones(rise.shape[1]), rise, -mdp.R[s, a] / unit, bounds=(None, None), options=fine
    )
    return np.append(found.x * unit, 0)


@every_solver
def test_a_grid_on_which_the_first_policy_walks_away_from_the_goal(solver):
    assert solver(undiscounted(families.grid(99, 0.05))).v[0] == pytest.approx(-18.834358, abs=1e-6)


@every_solver
@pytest.mark.parametrize("gamma", [1, 1 - 1e-15, 1 - 1e-9])
@pytest.mark.parametrize("listed", [families.grid(575, 0.05), families.chain(1000, 0.1)])
def test_larger_ones_and_with_a_discount_that_hardly_counts(solver, listed, gamma):
    mdp = families.model(listed[0], gamma, listed[1])
    assert solver(mdp).v == pytest.approx(optimal_by_linear_program(mdp), rel=1e-8)


@every_solver
def test_a_chain_on_which_even_the_boldest_policy_takes_for_ever(solver):
    n = 5_000
    rows = [
        (s, "bold", t, p, -1) for s in range(n) for t, p in [(s + 1, 0.45), (max(s - 1, 0), 0.55)]
    ]
    rows += [(s, "wary", t, p, -1) for s in range(n) for t, p in [(s + 1, 0.3), (s, 0.7)]]
    v = solver(families.model(rows, 1, n)).v
    assert v[1:] == pytest.approx(-np.arange(n)[::-1] / 0.3) and v[0] == pytest.approx(
        v[1] - 1 / 0.45
    )


@pytest.mark.parametrize("n", [5, 20, 30, 40, 300, 550])
def test_the_mean_time_for_a_queue_to_overflow(n):
    queue = undiscounted(families.queue(n, [0.25])).replace(start=0)
    expected = pytest.approx(time_to_overflow(n), rel=1e-12)
    assert rl.evaluate_policy(queue)[0] == expected
    assert rl.solve(queue).v[0] == expected
    visits = 2.0 * (3.0 ** np.arange(n, 0, -1) - 1)
    assert rl.discounted_visits(queue)[:-1] == pytest.approx(visits, rel=1e-8)


@every_solver
def test_gains_in_the_twentieth_digit_decide_how_long_a_queue_lasts(solver):
    best = solver(undiscounted(families.queue(40, [1 / 3, 0.25])))
    assert best.v[0] == pytest.approx(time_to_overflow(40), rel=1e-12)
    assert best.policy[:-1].all()


@every_solver
@pytest.mark.parametrize("n", [20, 50, 200])
def test_a_prize_that_is_certain_after_a_very_long_wait_is_waited_for(solver, n):
    rows, _ = families.queue(n, [0.25])
    rows = [(s, "quit", n, 1, 0.5) for s in range(n)] + [(*r[:4], 0.9 * (r[2] == n)) for r in rows]
    assert solver(families.model(rows, 1, n)).v[:-1] == pytest.approx(0.9, rel=1e-12)


@pytest.mark.parametrize("chance", [1e-9, 1e-17, 1e-200])
def test_an_end_too_rare_to_show_in_the_chance_of_staying(chance):
    mdp = families.model([(0, "run", 0, 1 - chance, 1), (0, "run", 1, chance, 1)], 1, 1)
    assert rl.evaluate_policy(mdp)[0] == pytest.approx(1 / chance, rel=1e-12)


@every_solver
@pytest.mark.parametrize("chance", [1e-9, 1e-29, 1e-100])
def test_a_rare_prize_is_worth_waiting_for_without_a_discount(solver, chance):
    rows = [(0, "quit", 2, 1, 0.3), (0, "wait", 1, 1, 0)]
    rows += [(1, "wait", 0, 1 - chance, 0), (1, "wait", 2, chance, 0.4)]
    assert solver(families.model(rows, 1, 2)).v == pytest.approx([0.4, 0.4, 0], rel=1e-12)


def test_the_chance_of_a_rare_event_keeps_its_digits_in_a_large_chain():
    n = 550
    steps = [(s, "go", t, p) for s in range(1, n) for t, p in [(s + 1, 0.25), (s - 1, 0.75)]]
    rows = [(*step, float(step[2] == n)) for step in steps]
    mdp = rl.MDP.from_transitions(rows, gamma=1, terminal=[0, n], states=range(n + 1))
    exact = [float(Fraction(3**s - 1, 3**n - 1)) for s in range(n)]
    assert rl.evaluate_policy(mdp)[:-1] == pytest.approx(exact, rel=1e-10, abs=0)


@pytest.mark.parametrize(
    "call",
    [
        lambda: rl.evaluate_policy(undiscounted(families.queue(1000, [0.25]))),
        lambda: rl.discounted_visits(undiscounted(families.queue(1000, [0.25]))),
        lambda: rl.solve(undiscounted(families.queue(80, [1 / 3, 0.25]))),
        lambda: rl.linear_system(undiscounted(families.queue(40, [0.25]))).w_td,
        lambda: rl.off_policy_system(undiscounted(families.queue(40, [0.25]))).w_bellman,
        lambda: rl.linearise(undiscounted(families.queue(40, [0.25]))),
        # Gains and losses of about 10¹⁹ that cancel leave nothing but rounding.
        lambda: rl.evaluate_policy(
            undiscounted(families.queue(40, [0.25], lambda s, _: (s == 0) - 3.0 * (s == 1)))
        ),
    ],
)
def test_what_cannot_be_vouched_for_is_refused(call):
    with pytest.raises(ValueError, match=r"verif.* floating point|floating point can verify"):
        call()


@pytest.mark.parametrize("n", [30, 600])
@pytest.mark.parametrize("fault", [lambda x: x + 1e3, lambda x: -x, lambda x: x * np.nan])
def test_a_faulty_linear_solver_is_found_out(monkeypatch, n, fault):
    def faulty(chain, **options):
        for solver in linear_solvers.quick_solvers(chain, **options):
            yield lambda b, solver=solver: fault(solver(b))

    mdp = undiscounted(families.queue(n, [0.5]))
    monkeypatch.setattr(evaluation, "quick_solvers", faulty)
    assert rl.evaluate_policy(mdp)[0] == pytest.approx(n * (n + 1), rel=1e-10)


@every_family
@settings(max_examples=12)
@given(
    n=st.sampled_from([5, 12, 40, 130]),
    gamma=st.sampled_from([0.5, 0.9, 0.999, 1 - 1e-7, 1]),
    scale=st.sampled_from([1e-12, 1, 1e12]),
    seed=seeds,
)
def test_every_solver_against_decimal_arithmetic(family, n, gamma, scale, seed):
    mdp = families.drawn(family, n, gamma, scale, np.random.default_rng(seed))
    truth, unit = families.precise(mdp, rl.solve(mdp).policy), np.abs(mdp.R.max(axis=1)).max()
    for solver in SOLVERS[:2] if gamma == 1 - 1e-7 else SOLVERS:  # sweeps would need 10⁸
        best = solver(mdp)
        allowed = {"rel": 1e-10, "abs": unit * (1e-8 if solver is rl.value_iteration else 1e-10)}
        assert best.v == pytest.approx(truth, **allowed)
        assert families.precise(mdp, best.policy, improve=False) == pytest.approx(truth, **allowed)


@every_family
@pytest.mark.parametrize(("gamma", "scale"), [(0.5, 1e12), (0.99, 1), (1, 1e-12)])
def test_solve_on_five_thousand_states(family, gamma, scale):
    is_grid = family is families.slippery_grid  # whose elimination in decimals would take minutes
    mdp = families.drawn(family, 900 if is_grid else 5_000, gamma, scale, np.random.default_rng(0))
    best = rl.solve(mdp)
    if is_grid:
        assert best.v == pytest.approx(optimal_by_linear_program(mdp), rel=1e-8, abs=0)
    else:
        truth = families.precise(mdp, best.policy, digits=40, least_gain=5e-13 * scale)
        assert best.v == pytest.approx(truth, rel=1e-10, abs=1e-10 * scale)


def test_a_long_river_is_not_climbed_one_evaluation_at_a_time():
    river = families.drawn(families.river_swim, 2_000, 1, 1, np.random.default_rng(0))
    assert rl.solve(river).iterations < 30


@every_family
@settings(max_examples=10)
@given(n=st.sampled_from([5, 40, 130]), gamma=st.sampled_from([0.5, 1 - 1e-12, 1]), seed=seeds)
def test_the_error_bound_holds_for_any_policy_however_poor(family, n, gamma, seed):
    rng = np.random.default_rng(seed)
    mdp = families.drawn(family, n, gamma, 1, rng)
    usual = rng.integers(mdp.n_actions)
    policy = np.where(rng.random(mdp.n_states) < 0.8, usual, rng.integers(mdp.n_actions))
    v, error = evaluation.bounded_value(backup(mdp).following(policy))
    truth = families.precise(mdp, policy, improve=False, digits=400)
    assert (np.abs(v - truth) <= error).all()
    assert v == pytest.approx(truth, rel=1e-7, abs=1e-9)


@given(mdp=mdps(max_actions=1) | st.just(rl.envs.random_mdp(400, 1, rng=0)))
def test_elimination_solves_the_system_and_its_transpose(mdp):
    chain, b = backup(mdp), np.arange(mdp.n_states) - 1.5
    system, factors = np.eye(len(b)) - mdp.gamma * chain.onward, Elimination(chain)
    assert system @ factors.solve(b) == pytest.approx(b)
    assert system.T @ factors.solve(b, transposed=True) == pytest.approx(b)


@every_solver
@pytest.mark.parametrize("slip", [0.05, 0.6])
def test_where_every_policy_ties_the_answer_is_not_refused(solver, slip):
    best = solver(undiscounted(families.grid(899, slip, step=0, goal=1)))
    assert best.v[:-1] == pytest.approx(1, rel=1e-12)


@every_solver
@pytest.mark.parametrize("frozen", [0.8, 0.95])
def test_the_best_chance_of_crossing_a_lake(solver, frozen):
    env = gymnasium.make("FrozenLake-v1", desc=generate_random_map(10, frozen, seed=0))
    lake = rl.MDP.from_gymnasium(env, gamma=1)
    best = solver(lake)
    assert best.v == pytest.approx(families.precise(lake, best.policy), rel=1e-10)


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_the_unit_of_reward_changes_only_the_unit_of_the_answer(unit):
    def answers(unit):
        rows = [(*row[:4], unit * row[4]) for row in rl.envs.cleaning_robot().transitions()]
        robot = rl.MDP.from_transitions(
            rows, gamma=0.9, terminal=[rl.envs.cleaning_robot().states[2]]
        )
        steps = [(0, 0, 1, 0.5, 0.1 * unit), (1, 0, 2, 1, 0.2 * unit), (0, 0, 2, 0.25, 0.3 * unit)]
        paths = families.model([*steps, (0, 0, 2, 0.25, 0.4 * unit)], 1, 2).replace(start=0)
        found = [
            rl.value_iteration(robot).v,
            rl.soft_value_iteration(robot, tau=unit).v,
            rl.sweep_evaluation(robot, rl.uniform_policy(robot)).v,
            rl.sweep_value_iteration(robot).v,
            rl.sweep_policy_iteration(robot).v,
            rl.return_distribution(paths)[0],
        ]
        return np.concatenate(found) / unit

    assert answers(unit) == pytest.approx(answers(1), abs=1e-6)


def test_one_huge_value_does_not_end_the_sweeps_for_the_rest():
    mdp = rl.MDP.from_transitions(
        [(0, "a", 0, 0.5, 1e15), (0, "a", 1, 0.5, 0), (1, "a", 1, 1, 1)], gamma=0.9
    )
    assert rl.value_iteration(mdp).v[1] == pytest.approx(10, abs=1e-8)
    assert rl.soft_value_iteration(mdp, tau=1).v[1] == pytest.approx(10, abs=1e-8)


def two_wells(depth):
    """A walk that is drawn to both ends. Nearly all of its time is spent at the right one."""
    up = np.concatenate([np.full(depth, 0.01), np.full(depth + 10, 0.99)])
    P = np.diag(up[:-1], 1) + np.diag(1 - up[1:], -1)
    return P + np.diag(1 - P.sum(axis=1))


def test_a_stationary_distribution_is_not_lost_in_a_deep_valley():
    assert rl.stationary_distributions(two_wells(100))[0, -1] == pytest.approx(98 / 99)
    with pytest.raises(ValueError, match="too rarely"):
        rl.stationary_distributions(two_wells(200))


def test_tails_that_underflow_are_no_reason_to_refuse():
    n, order = 1_000, np.random.default_rng(0).permutation(1_000)
    P = 0.25 * np.eye(n, k=1) + 0.75 * np.eye(n, k=-1)
    P += np.diag(1 - P.sum(axis=1))
    law = 2 * 3.0 ** -np.arange(1.0, n + 1)
    for states in np.arange(n), np.arange(n)[::-1], order:
        found = rl.stationary_distributions(P[np.ix_(states, states)])[0]
        assert found == pytest.approx(law[states], abs=1e-14)
