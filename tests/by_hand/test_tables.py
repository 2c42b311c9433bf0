"""The learners with a table, and those with features when the features are a table.

The story is  A -1-> B -2-> A -3-> end,  and then  B -4-> C,  cut short. The guesses at A, B and C
are 10, 20 and 30, and γ is 0.9.
"""

import numpy as np
import pytest

import rlnotes as rl
from tests.by_hand.script import (
    HALVES,
    ROUTE,
    STORY,
    TARGET,
    Dice,
    Q,
    Script,
    V,
    close,
    control,
    off_policy,
    on_route,
    predict,
    towards,
)

G2 = 3
G1 = 2 + 0.9 * G2
G0 = 1 + 0.9 * G1
CUT = 4 + 0.9 * 30


def one_step():
    a = towards(10, 1 + 0.9 * 20, 1 / 2)
    b = towards(20, 2 + 0.9 * a, 1 / 2)
    return towards(a, 3, 1 / 4), towards(b, CUT, 1 / 4)


@pytest.mark.parametrize("learner", [rl.td0, rl.semi_gradient_td])
def test_td(learner):
    assert predict(learner).v == close([*one_step(), 30])


@pytest.mark.parametrize("learner", [rl.sarsa, rl.semi_gradient_sarsa])
def test_sarsa_counts_the_action_that_it_takes_next(learner):
    assert control(learner).q == on_route(*one_step())


def test_q_learning_counts_the_best_action():
    a = towards(10, 1 + 0.9 * 25, 1 / 2)
    b = towards(20, 2 + 0.9 * max(a, 15), 1 / 2)
    a_then, b_then = towards(a, 3, 1 / 4), towards(b, 4 + 0.9 * 35, 1 / 4)
    assert control(rl.q_learning).q == on_route(a_then, b_then)
    assert control(rl.averaged_q_learning).q == on_route((a + a_then) / 2, (b + b_then) / 2)


def test_averaging_does_not_feed_back_into_the_table():
    first = towards(10, 20 + 0.9 * 15, 1 / 2)
    second = towards(first, 20 + 0.9 * first, 1 / 4)
    third = towards(second, 20 + 0.9 * second, 1 / 6)
    run = off_policy(rl.averaged_q_learning, story=["A left 20 A ..."] * 3, initial=Q)
    assert run.q == on_route((first + second + third) / 3, 20)


@pytest.mark.parametrize(
    "learner",
    [rl.sarsa, rl.n_step_sarsa, rl.semi_gradient_sarsa, rl.sarsa_lambda, rl.forward_sarsa_lambda],
)
def test_no_action_is_drawn_after_the_end(learner):
    env, options = Script("A left 4 C", "A right 5 C"), {"alpha": 0.5, "initial": Q}
    run = learner(env, behaviour=[[0.5, 0.5]] * 3, episodes=2, rng=Dice(0, 0.9), **options)
    assert run.q[0] == close([7, 10])


def test_expected_sarsa_counts_the_targets_mean():
    a = towards(10, 1 + 0.9 * (0.4 * 25 + 0.6 * 20), 1 / 2)
    b = towards(20, 2 + 0.9 * (0.8 * a + 0.2 * 15), 1 / 2)
    b = towards(b, 4 + 0.9 * (0.1 * 30 + 0.9 * 35), 1 / 4)
    assert control(rl.expected_sarsa, target=TARGET).q == on_route(towards(a, 3, 1 / 4), b)


def test_double_q_learning_chooses_with_one_table_and_values_with_the_other():
    story = ["B left -20 A left 1 B left 2 A left 3 C", "C left 4 A ..."]
    coins = Dice(0, 0.49, 0, 0.5, 0, 0.5, 0, 0.5, 0, 0.49)  # each after the behaviour's draw
    b_first = towards(25, -20 + 0.9 * 15, 1 / 2)  # 9.25, so the first table prefers right in B
    a_second = towards(10, 1 + 0.9 * b_first, 1 / 2)  # but the second still prefers left
    b_second = towards(25, 2 + 0.9 * 15, 1 / 2)  # each table counts its own visits
    a_second = towards(a_second, 3, 1 / 4)
    c_first = towards(30, 4 + 0.9 * 15, 1 / 2)
    means = (10 + a_second) / 2, (b_first + b_second) / 2, (c_first + 30) / 2
    run = off_policy(rl.double_q_learning, story=story, initial=Q, rng=coins)
    assert run.q == close(np.column_stack([means, [15, 20, 35]]))


FIRST_VISIT = towards(10, G0, 1 / 2)
EVERY_VISIT = towards(towards(10, G2, 1 / 2), G0, 1 / 4)  # the latest visit comes first
B_BY_RETURNS = towards(towards(20, G1, 1 / 2), CUT, 1 / 4)


@pytest.mark.parametrize(("visits", "a"), [("first", FIRST_VISIT), ("every", EVERY_VISIT)])
def test_monte_carlo(visits, a):
    assert predict(rl.mc_prediction, visits=visits).v == close([a, B_BY_RETURNS, 30])
    assert control(rl.mc_control, visits=visits).q == on_route(a, B_BY_RETURNS)


def test_monte_carlo_control_counts_each_pairs_own_returns():
    story = ["A left 4 C", "A left 8 B"]
    for learner in rl.mc_control, rl.off_policy_mc_control:
        assert off_policy(learner, story=story, initial=Q, alpha=rl.decay()).q == on_route(6, 20)


def test_gradient_monte_carlo_uses_every_visit():
    assert predict(rl.gradient_mc).v == close([EVERY_VISIT, B_BY_RETURNS, 30])


def test_two_step_returns():
    a = towards(towards(10, 1 + 0.9 * 2 + 0.81 * 10, 1 / 2), 3, 1 / 4)
    assert predict(rl.n_step_td, n=2).v == close([a, B_BY_RETURNS, 30])
    assert control(rl.n_step_sarsa, n=2).q == on_route(a, B_BY_RETURNS)


def test_off_policy_n_step_sarsa_weighs_by_the_actions_after_the_first():
    a = towards(towards(10, 1 + 0.9 * 2 + 0.81 * 10, 2.4 * 1.6 / 2), 3, 1 / 4)
    b = towards(towards(20, G1, 1.6 / 2), CUT, 0.2 / 4)  # the dice go left in C
    run = off_policy(rl.n_step_sarsa, n=2, target=TARGET, initial=Q, rng=Dice(0))
    assert run.q == on_route(a, b)


def test_off_policy_n_step_sarsa_stops_at_an_overflow():
    env, rare = Script("A left 0 A left 0 A left 0 A left 0 A"), [[1e-200, 1]] * 3
    options = {"n": 2, "target": [0, 0, 0], "initial": 1, "episodes": 1, "rng": Dice(0)}
    with pytest.raises(ValueError, match="overflowed"):
        rl.n_step_sarsa(env, behaviour=rare, **options)  # two ratios make 1e400
    assert env.t == 2


RHO0, RHO1, RHO2, RHO_CUT = 1.6 * 2.4 * 1.6, 2.4 * 1.6, 1.6, 2.4


def test_ordinary_importance_sampling_scales_the_return():
    b = towards(towards(20, RHO1 * G1, 1 / 2), RHO_CUT * CUT, 1 / 4)
    first = towards(10, RHO0 * G0, 1 / 2)
    every = towards(towards(10, RHO2 * G2, 1 / 2), RHO0 * G0, 1 / 4)
    for visits, a in [("first", first), ("every", every)]:
        options = {"sampling": "ordinary", "visits": visits, "initial": V}
        assert off_policy(rl.off_policy_mc_prediction, TARGET, **options).v == close([a, b, 30])


def test_weighted_importance_sampling_is_a_weighted_mean():
    run = off_policy(rl.off_policy_mc_prediction, TARGET, initial=V, alpha=rl.decay())
    assert run.v == close([G0, (RHO1 * G1 + RHO_CUT * CUT) / (RHO1 + RHO_CUT), 30])


def test_with_a_fixed_step_the_guess_has_a_weight_of_one():
    run = off_policy(
        rl.off_policy_mc_prediction, TARGET, story=["C left 5 A"], initial=V, alpha=0.9
    )
    assert run.v[2] == close((0.1 * 30 + 0.9 * 0.2 * 5) / (0.1 + 0.9 * 0.2))


def test_a_return_of_weight_zero_is_no_data():
    story, target = ["A right 7 C left 5 B", "C right 6 B"], [0, 0, 0]
    run = off_policy(rl.off_policy_mc_prediction, target, story=story, alpha=rl.decay())
    assert not run.estimated[0] and run.v[2] == 5
    rare = off_policy(rl.off_policy_mc_prediction, TARGET, story=story[:1], alpha=rl.decay())
    assert rare.v[0] == close(7 + 0.9 * 5)  # however small its weight, here 0.4 × 0.2


def test_a_return_of_weight_zero_moves_nothing():
    run = off_policy(rl.off_policy_mc_prediction, ROUTE, story=["A right 7 C"], initial=V, alpha=1)
    assert run.v == close(V)


def test_off_policy_control_weighs_by_the_later_actions():
    cut = 4 + 0.9 * (0.1 * 30 + 0.9 * 35)
    a, b = (G2 + RHO1 * G0) / (1 + RHO1), (1.6 * G1 + cut) / (1.6 + 1)
    run = off_policy(rl.off_policy_mc_control, target=TARGET, initial=Q, alpha=rl.decay())
    assert run.q == on_route(a, b)


def test_off_policy_control_stops_at_an_action_that_is_not_greedy():
    story = ["C right 9 A right 1 B left 5 A", "B right 2 A", "A right 8 B right 2 A"]
    run = off_policy(rl.off_policy_mc_control, story=story, alpha=0.5)
    b_left = 5 / 2  # and being the only action tried in B, it is greedy: the ratio is 1 / 0.75
    a = (0.5 * 0 + 0.5 * 4 / 3 * 5.5) / (0.5 + 0.5 * 4 / 3)
    c = (0.5 * 0 + 0.5 * 8 / 3 * (9 + 0.9 * 5.5)) / (0.5 + 0.5 * 8 / 3)
    assert [run.q[0, 1], *run.q[1], run.q[2, 1]] == close([a, b_left, 1.5, c])


def test_off_policy_control_goes_on_while_the_ratio_is_one():
    run = control(rl.off_policy_mc_control, target=ROUTE, alpha=rl.decay())
    assert run.q == on_route((G0 + G2) / 2, (G1 + CUT) / 2)


def test_a_step_before_a_ratio_of_zero_is_no_data():
    run = off_policy(rl.off_policy_mc_control, story=["A left 1 B left 2 C"], target=ROUTE)
    assert run.estimated[:2, 0].tolist() == [False, True]


def test_a_target_shares_out_the_chance_of_an_action_that_has_no_value():
    """The log never goes right in B, so Monte Carlo counts only going left."""
    story, options = ["B left 8 C", "A left 1 B ..."], {"alpha": rl.decay()}
    assert off_policy(rl.mc_control, story=story, **options).q[0, 0] == close(1 + 0.9 * 8)


def test_off_policy_control_leaves_an_unavailable_action_out_of_a_cut_return():
    env = Script("A left 4 C ...", barred=["right"])
    run = rl.off_policy_mc_control(env, episodes=1, initial=-np.array(Q))
    assert run.q[0, 0] == close(4 + 0.9 * -30)


def test_lambda_returns_mix_the_n_step_returns():
    rewards, values = [1, 2, 3], [10, 20, 40, 30]
    last = 3 + 0.9 * 30
    middle = 2 + 0.9 * (0.4 * 40 + 0.6 * last)
    first = 1 + 0.9 * (0.4 * 20 + 0.6 * middle)
    for n in None, 3, 10**15:
        assert rl.lambda_returns(rewards, values, 0.9, lam=0.6, n=n) == close([first, middle, last])
    two_steps = 0.4 * (1 + 0.9 * 20) + 0.6 * (1 + 0.9 * 2 + 0.81 * 40)
    assert rl.lambda_returns(rewards, values, 0.9, lam=0.6, n=2) == close([two_steps, middle, last])


def test_categorical_td_shares_each_shifted_atom_between_its_neighbours():
    env = Script("A left 1 B right 2 A left 3 C", "B right 1 C ...", gamma=0.5)
    options = {"atoms": [0, 4, 8], "initial": [0, 4, 8], "alpha": HALVES, "episodes": 2}
    run = rl.categorical_td(env, [0, 1, 0], **options)
    a = towards(np.array([1, 0, 0]), [1 / 4, 3 / 4, 0], 1 / 2)  # 4 moves to 3
    b = towards(np.array([0, 1, 0]), [a[0] / 2, a[0] / 2 + a[1], 0], 1 / 2)  # 0 to 2, and 4 to 4
    a = towards(a, [1 / 4, 3 / 4, 0], 1 / 4)  # the episode ends with 3
    b = towards(b, [0, 3 / 4, 1 / 4], 1 / 4)  # 8 moves to 5
    assert run.probabilities == close([a, b, [0, 0, 1]])
    assert run.v == close([a @ [0, 4, 8], b @ [0, 4, 8], 8])


def replay(*dice, **options):
    env = Script(*STORY)
    options = {"alpha": 0.1, "omega": 0.5, "beta": 0.7, "floor": 2, "initial": Q} | options
    return rl.prioritized_replay(env, env.episodes, steps=len(dice), rng=Dice(*dice), **options).q


def test_replay_starts_with_equal_chances():
    assert replay(0.24) == on_route(towards(10, 1 + 0.9 * 25, 0.1), 20)
    assert replay(0.25) == on_route(10, towards(20, 2 + 0.9 * 15, 0.1))
    assert replay(0.74) == on_route(towards(10, 3, 0.1), 20)
    assert replay(0.75) == on_route(10, towards(20, 4 + 0.9 * 35, 0.1))


def test_replay_favours_a_surprise_and_corrects_for_it():
    """The third step has δ = 3 − 10, so the priorities become 1, 1, √(7 + 2) and 1."""
    a, often, seldom = towards(10, 3, 0.1), (4 * 3 / 6) ** -0.7, (4 * 1 / 6) ** -0.7
    assert replay(0.6, 0.33) == on_route(a, towards(20, 2 + 0.9 * 15, 0.1 * seldom))
    for u in (0.34, 0.83):
        assert replay(0.6, u) == on_route(towards(a, 3, 0.1 * often), 20)
    assert replay(0.6, 0.84) == on_route(a, towards(20, 4 + 0.9 * 35, 0.1 * seldom))
    assert replay(0.6, 0.84, alpha=1) == on_route(3, 4 + 0.9 * 35)  # no step passes its target


@pytest.mark.parametrize("drawn", range(7))
def test_replay_from_a_memory_of_seven(drawn):
    """Each step ends with 4. The first drawn gets the priority 4 + 1, against 1 for the rest."""
    env = Script(*(f"{s} left 4 A" for s in "ABCDEFG"), states="ABCDEFG")
    options = {"alpha": 0.1, "omega": 1, "beta": 1, "floor": 1, "initial": 0}
    dice = Dice((drawn + 0.5) / 7, (drawn + 2.5) / 11)
    run = rl.prioritized_replay(env, env.episodes, steps=2, rng=dice, **options)
    assert sorted(run.q[:, 0]) == close([0] * 6 + [towards(0.4, 4, 0.1 * 11 / (7 * 5))])


def test_categorical_td_adds_up_the_atoms_that_land_together():
    env, options = Script("A left 1 B ...", gamma=0.5), {"alpha": 1, "episodes": 1}
    run = rl.categorical_td(env, ROUTE, atoms=[0, 4, 8], initial=[0, 1, 0], **options)
    assert run.probabilities[0] == close([0.75 * 3 / 4 + 0.25 / 4, 0.75 / 4 + 0.25 * 3 / 4, 0])


def test_replay_copes_with_a_priority_near_the_largest_number():
    env, options = Script("A left 1e308 C"), {"omega": 1, "alpha": 0.01, "initial": 0}
    run = rl.prioritized_replay(env, env.episodes, steps=2, rng=0, **options)
    assert run.q[0, 0] / 1e308 == close(1 - 0.99**2)
