import contextlib
import itertools
from fractions import Fraction

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from quantecon.markov import DiscreteDP

import rlnotes as rl
from rlnotes.core import graphs
from tests.models import mdps, seeds

every_solver = pytest.mark.parametrize(
    "solver", [rl.solve, rl.policy_iteration, rl.value_iteration]
)


def undiscounted(*rows):
    return rl.MDP.from_transitions(rows, gamma=1, terminal=["end"])


@every_solver
@pytest.mark.parametrize(
    ("rho", "gamma", "v", "when_low"),
    [
        (0.1, 0.9, [910 / 109, 710 / 109], "recharge"),
        (1, 0.9, [10 / 19, -10 / 19], "recharge"),
        (0.001, 0.9, [10170910 / 1018081, 8990 / 1009], "explore"),
        (0.005, 0.5, [26866 / 13467, 66 / 67], "explore"),
    ],
)
def test_the_robot(solver, rho, gamma, v, when_low):
    best = solver(rl.envs.cleaning_robot(rho, gamma))
    assert best.v[:2] == pytest.approx(v, abs=1e-8)
    assert best.v[2] == 0 and (best.q[2] == 0).all()
    assert best.optimal_actions == {"high": ["explore"], "low": [when_low]}


@every_solver
@given(mdp=mdps(gammas=[0, 0.5, 0.99, 1], max_states=4))
def test_the_answer_is_the_best_of_all_policies(solver, mdp):
    best = solver(mdp)
    every = [rl.evaluate_policy(mdp, policy) for policy in rl.deterministic_policies(mdp)]
    np.testing.assert_allclose(best.v, np.max(every, axis=0), atol=1e-8)
    np.testing.assert_allclose(best.v, rl.evaluate_policy(mdp, best.policy), atol=1e-8)
    np.testing.assert_allclose(best.q, rl.action_values(mdp, best.v), atol=2e-8)
    assert (np.isfinite(best.q) == mdp.available).all()


@every_solver
@pytest.mark.parametrize("n_states", [5, 150, 700])  # each takes another route to its values
@pytest.mark.parametrize("gamma", [0.5, 0.99])
def test_agreement_with_quantecon(solver, n_states, gamma):
    mdp = rl.envs.random_mdp(n_states, 3, gamma=gamma, rng=n_states)
    peer = DiscreteDP(mdp.R.copy(), mdp.dense_P(), gamma).solve("policy_iteration")
    best = solver(mdp)
    np.testing.assert_allclose(best.v, peer.v, rtol=0, atol=1e-8)
    assert (best.policy == peer.sigma).all()


@given(
    mdp=mdps() | st.builds(rl.envs.random_mdp, st.just(6), st.just(2), rng=seeds),
    tol=st.sampled_from([10, 1, 1e-2, 1e-9]),
)
def test_tol_bounds_the_values_and_the_policys_loss(mdp, tol):
    best, rough = rl.policy_iteration(mdp), rl.value_iteration(mdp, tol=tol)
    assert rl.max_error(rough.q, best.q) <= tol
    assert rl.max_error(rl.evaluate_policy(mdp, rough.policy), best.v) <= tol
    assert rough.optimal[best.optimal].all()


def test_value_iteration_never_promises_what_it_cannot_keep():
    huge = rl.MDP.from_transitions([(0, 0, 1, 1, 1e12), (1, 0, 0, 1, 0)], gamma=0.9)
    assert rl.value_iteration(huge).v == pytest.approx([1e14 / 19, 9e13 / 19], rel=1e-12)
    with pytest.raises(ValueError, match="finer than rounding"):
        rl.value_iteration(huge, tol=1e-8)
    with pytest.raises(ValueError, match="after 10 sweeps"):
        rl.value_iteration(rl.envs.cycle(0.99), max_sweeps=10)


@every_solver
@pytest.mark.parametrize("n_states", [30, 600])
@pytest.mark.parametrize("gamma", [0.9, 0.9999])
def test_a_model_in_which_everything_ties(solver, n_states, gamma):
    P = rl.envs.random_mdp(n_states, 4, rng=0).P
    mdp = rl.MDP.from_arrays(P, np.full((n_states, 4), 0.1), gamma=gamma, order="state-first")
    best = solver(mdp)
    assert best.v == pytest.approx(0.1 / (1 - gamma)) and best.optimal.all()
    assert best.iterations <= 2


@every_solver
def test_rounding_does_not_decide_a_tie(solver):
    mdp = rl.MDP.from_transitions([(0, "a", 0, 1, 0.3), (0, "b", 0, 1, 0.1 + 0.2)], gamma=0)
    assert solver(mdp).optimal_actions == {0: ["a", "b"]}


@every_solver
def test_a_huge_penalty_does_not_blur_a_small_gain(solver):
    rows = [(0, "a", 0, 1, 1), (0, "b", 0, 1, 1.0001), (0, "never", 0, 1, -1e12)]
    assert solver(rl.MDP.from_transitions(rows, gamma=0.9)).optimal_actions == {0: ["b"]}


@every_solver
def test_an_improper_policy_is_reported_and_avoided(solver):
    mdp = undiscounted(("s", "stay", "s", 1, -1), ("s", "exit", "end", 1, -2))
    assert solver(mdp).v.tolist() == [-2, 0]
    with pytest.raises(ValueError, match="improper: from state 's'"):
        rl.evaluate_policy(mdp, {"s": "stay"})


@every_solver
def test_among_ties_the_policy_terminates(solver):
    mdp = undiscounted(("s", "stay", "s", 1, 0), ("s", "exit", "end", 1, 1))
    best = solver(mdp)
    assert best.optimal_actions == {"s": ["stay", "exit"]}
    assert rl.evaluate_policy(mdp, best.policy).tolist() == best.v.tolist() == [1, 0]


@every_solver
@pytest.mark.parametrize("size", ["4x4", "8x8"])
def test_frozen_lake_without_a_discount(solver, size):
    table = gymnasium.make("FrozenLake-v1", map_name=size).unwrapped.P
    rows = [(s, a, t, p, r, end) for s in table for a in table[s] for p, t, r, end in table[s][a]]
    lake = rl.MDP.from_transitions(rows, gamma=1, states=table)
    best = solver(lake)
    assert best.v[0] == pytest.approx(14 / 17 if size == "4x4" else 1)
    assert rl.evaluate_policy(lake, best.policy) == pytest.approx(best.v)


@every_solver
@pytest.mark.parametrize(
    ("rows", "complaint"),
    [
        ([("s", "stay", "s", 1, 1), ("s", "exit", "end", 1, 0)], "unbounded.*'s', action 'stay'"),
        ([("s", "stay", "s", 1, -1), ("t", "exit", "end", 1, 0)], "no policy ever terminates"),
        ([("s", "stay", "s", 1, 0), ("s", "exit", "end", 1, -1)], "never terminates does better"),
    ],
)
def test_problems_with_no_undiscounted_answer(solver, rows, complaint):
    with pytest.raises(ValueError, match=complaint):
        solver(undiscounted(*rows))


@every_solver
def test_an_undeclared_absorbing_state_is_an_end(solver):
    mdp = rl.MDP.from_transitions([("s", "go", "t", 1, -3), ("t", "go", "t", 1, 0)], gamma=1)
    assert solver(mdp).v.tolist() == [-3, 0]


def test_a_long_slow_chain_is_evaluated_exactly():
    walk = rl.envs.random_walk(2999)
    assert rl.evaluate_policy(walk)[:-1] == pytest.approx(np.arange(3000) / 3000, abs=1e-9)


@every_solver
@given(mdp=mdps(max_states=12, max_actions=4))
def test_agreement_with_quantecon_when_actions_are_missing_and_episodes_end(solver, mdp):
    peer = DiscreteDP(mdp.R.copy(), mdp.dense_P(), mdp.gamma).solve("policy_iteration")
    best = solver(mdp)
    np.testing.assert_allclose(best.v, peer.v, rtol=0, atol=1e-8)
    assert best.optimal[np.arange(mdp.n_states), peer.sigma].all()


def exact_bold_play(p, goal):
    """Bold play's chances as fractions. Each is a + b × the next, and the capitals must cycle."""

    def chance(start):
        capital, won, playing, seen = start, Fraction(0), Fraction(1), {}
        while capital not in seen:
            seen[capital] = won, playing
            one_win_away, capital = divmod(2 * capital, goal)
            won, playing = (
                won + one_win_away * playing * p,
                playing * (1 - p if one_win_away else p),
            )
        won_before, playing_before = seen[capital]
        return won_before + (won - won_before) / (1 - playing / playing_before)

    return [*map(chance, range(goal)), 1]


@every_solver
@pytest.mark.parametrize("goal", [100, 128])
@pytest.mark.parametrize("p", ["0.01", "0.25", "0.4", "0.499", "0.5", "0.51"])
def test_the_gamblers_ties_are_those_of_exact_arithmetic(solver, p, goal):
    p = Fraction(p)
    odds = (1 - p) / p
    timid = ((1 - odds**s) / (1 - odds**goal) for s in range(goal + 1))
    v = exact_bold_play(p, goal) if odds >= 1 else list(timid)
    best = solver(rl.envs.gambler(float(p), goal))
    assert best.v[:-1] == pytest.approx(np.array(v[:-1], dtype=float), rel=1e-11, abs=0)
    for s, stakes in best.optimal_actions.items():
        q = {a: p * v[s + a] + (1 - p) * v[s - a] for a in range(1, min(s, goal - s) + 1)}
        assert max(q.values()) == v[s]
        assert stakes == [a for a in q if q[a] == v[s]]


@every_solver
@pytest.mark.parametrize("p", [0, 0.5, 0.9, 1])
def test_a_gambler_with_ties_almost_everywhere(solver, p):
    game = rl.envs.gambler(p, goal=520)
    best = solver(game)
    assert best.v == pytest.approx(rl.envs.gambler_values(p, 520), abs=1e-10)
    assert rl.evaluate_policy(game, best.policy) == pytest.approx(best.v, abs=1e-10)
    assert p == 0.9 or (best.optimal == game.available).all()


@every_solver
@pytest.mark.parametrize(
    "settings", [{}, {"gamma": 0.95}, {"gamma": 0.9, "step_reward": 0, "goal_reward": 1}]
)
def test_on_a_large_open_grid_every_step_towards_the_goal_ties(solver, settings):
    grid = rl.envs.gridworld("G" + "." * 39 + ("\n" + "." * 40) * 39, **settings)
    for (i, j), actions in solver(grid).optimal_actions.items():
        assert actions == ["up"] * (i > 0) + ["left"] * (j > 0)


@every_solver
def test_on_a_large_grid_with_free_steps_the_policy_still_arrives(solver):
    text = "G" + "." * 29 + ("\n" + "." * 30) * 29
    grid = rl.envs.gridworld(text, step_reward=0, goal_reward=1, slip=0.2)
    best = solver(grid)
    assert best.optimal.all()
    assert rl.evaluate_policy(grid, best.policy)[1:] == pytest.approx(1)


@pytest.mark.parametrize("seed", range(60))
def test_small_undiscounted_models_full_of_loops_against_brute_force(seed):
    rng = np.random.default_rng(seed)
    places, prizes = [0, 1, 2, "end"], [-0.3, -0.1, 0, 0, 0, 0.1]
    rows = [
        (s, a, places[rng.integers(4)], 1 / n, rng.choice(prizes))
        for s, a in itertools.product(range(3), "ab")
        for n in [rng.integers(1, 3)]
        for _ in range(n)
    ]
    mdp = rl.MDP.from_transitions(rows, gamma=1, terminal=["end"], states=places)
    proper, nearly_undiscounted = [], []
    for policy in rl.deterministic_policies(mdp):
        nearly_undiscounted.append(rl.evaluate_policy(mdp.replace(gamma=1 - 1e-7), policy))
        with contextlib.suppress(ValueError):
            proper.append(rl.evaluate_policy(mdp, policy))
    limit = np.max(nearly_undiscounted, axis=0)
    for solver in (rl.solve, rl.value_iteration):
        if proper and np.allclose(np.max(proper, axis=0), limit, atol=1e-4):
            best = solver(mdp)
            assert best.v == pytest.approx(np.max(proper, axis=0), abs=1e-12)
            assert (best.optimal == (best.q > best.v[:, None] - 1e-9)).all()
        else:
            with pytest.raises(ValueError, match="gamma = 1"):
                solver(mdp)


FAIR_BET = [(0.1, 3), (0.9, -1 / 3)]  # its mean is 0, but rounds to 6e-17


@every_solver
@pytest.mark.parametrize("after", ["end", "s"])
def test_a_fair_bet_ties_with_nothing_and_is_no_paying_loop(solver, after):
    mdp = undiscounted(("s", "pass", "end", 1, 0), *[("s", "bet", after, *o) for o in FAIR_BET])
    assert solver(mdp).optimal_actions == {"s": ["pass", "bet"]}


@every_solver
@pytest.mark.parametrize(
    ("loop", "leave", "complaint"),
    [(1, 0, "unbounded"), (1e-10, 1, "unbounded"), (0, -1, "never terminates does better")],
)
def test_a_large_value_elsewhere_does_not_hide_a_loop(solver, loop, leave, complaint):
    rows = [("s", "stay", "s", 1, loop), ("s", "exit", "end", 1, leave)]
    with pytest.raises(ValueError, match=complaint):
        solver(undiscounted(*rows, ("rich", "exit", "end", 1, 1e10)))


def test_a_large_value_elsewhere_does_not_hide_a_gain():
    rows = [(0, "a", 0, 1, 1e15), (1, "a", 1, 1, 1), (1, "b", 2, 1, 0), (2, "a", 2, 1, 1.5)]
    best = rl.solve(rl.MDP.from_transitions(rows, gamma=0.9))
    assert best.v[1] == pytest.approx(13.5) and best.optimal_actions[1] == ["b"]


def test_gains_too_small_to_break_a_tie_still_add_up():
    rows = [(0, "a", 0, 1, 1), (0, "b", 1, 1, 1 - 1e-7), (1, "a", 0, 1, 1 + 5e-7)]
    mdp = rl.MDP.from_transitions(rows, gamma=0.999999)
    assert rl.solve(mdp).v[0] == pytest.approx((1 + 2e-7) / (1 - mdp.gamma), rel=1e-9)


@pytest.mark.parametrize("gamma", [0.999, 0.999999])
def test_tol_holds_near_gamma_1_against_exact_arithmetic(gamma):
    rows = [(0, 0, 0, 0.75, 1), (0, 0, 1, 0.25, 1), (1, 0, 0, 0.5, 0), (1, 0, 1, 0.5, 0)]
    g = Fraction(gamma)
    exact = np.array([1 - g / 2, g / 2]) / ((1 - g) * (1 - g / 4))
    v = rl.value_iteration(rl.MDP.from_transitions(rows, gamma=gamma), tol=1e-7).v
    assert rl.max_error(v, exact.astype(float)) <= 1e-7


def test_value_iteration_stops_when_only_rounding_is_left():
    mdp = rl.envs.random_mdp(700, 3, gamma=0.999999, rng=0)
    rough = rl.value_iteration(mdp, max_sweeps=1_000)
    assert rough.v == pytest.approx(rl.solve(mdp).v, rel=1e-9)


@every_solver
@pytest.mark.parametrize("n_states", [5, 150, 700])
def test_overflow_is_refused(solver, n_states):
    P = rl.envs.random_mdp(n_states, 2, rng=0).P
    mdp = rl.MDP.from_arrays(P, np.full((n_states, 2), 1e307), gamma=0.99, order="state-first")
    with pytest.raises(ValueError, match="overflow"):
        solver(mdp)


def test_news_from_far_away_does_not_cost_an_evaluation_a_step():
    n = 1_200
    rows = [(s, "quit", "end", 1, 0.001) for s in range(n)] + [(n, "on", "end", 1, 1)]
    best = rl.solve(undiscounted(*rows, *[(s, "on", s + 1, 1, 0) for s in range(n)]))
    assert best.v[~best.mdp.terminal] == pytest.approx(1) and best.iterations <= 2


def test_a_long_costly_walk_is_searched_for_loops_in_one_pass(monkeypatch):
    n, passes, components = 1_000, [], graphs.components
    monkeypatch.setattr(
        graphs, "components", lambda *a, **k: passes.append(1) or components(*a, **k)
    )
    rows = [(s, a, max(s + d, 0), 0.5, -1) for s in range(n) for a in "ab" for d in (-1, 1)]
    best = rl.solve(rl.MDP.from_transitions(rows, gamma=1, terminal=[n]))
    assert best.v[0] == pytest.approx(-n * (n + 1)) and len(passes) <= 2


@pytest.mark.parametrize("gamma", [0.9, 1])
def test_value_iteration_on_short_rows_of_uneven_length(gamma):
    """Pairs have no, one, two or three next states, and the very last has none."""
    n, rng, rows = 60, np.random.default_rng(0), []
    for s in range(n):
        for a, k in enumerate([3, 3, rng.integers(3)]):
            if k or s % 2:
                rows += [(s, a, t, 1 / (k + 1), rng.normal()) for t in [*rng.choice(n, k), n]]
    mdp = rl.MDP.from_transitions(rows, gamma=gamma, terminal=[n], states=range(n + 1))
    found = rl.value_iteration(mdp)
    assert found.q == pytest.approx(rl.policy_iteration(mdp).q, abs=1e-8)
    assert found.iterations < 100
