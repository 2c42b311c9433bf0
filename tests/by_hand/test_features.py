"""Traces, gradient corrections and matrix gains.

The story is  A -1-> B -2-> A -3-> end,  and then  B -4-> C,  cut short. The guesses at A, B and C
are 10, 20 and 30. γ is 0.9 and λ is 0.6, so a trace fades by 0.54.
"""

import numpy as np
import pytest

import rlnotes as rl
from tests.by_hand.script import (
    ROUTE,
    STORY,
    TARGET,
    Dice,
    Script,
    V,
    close,
    control,
    off_policy,
    on_route,
    predict,
    towards,
)

CUT = 4 + 0.9 * 30
FEATURES = [[1, 2], [3, 0], [-1, 4]]


def both_give(a, b, predictor, controller, **options):
    assert predict(predictor, lam=0.6, **options).v == close([a, b, 30])
    assert control(controller, lam=0.6, **options).q == on_route(a, b)


@pytest.mark.parametrize(("trace", "kept"), [("accumulating", 0.54**2 / 2), ("replacing", 0)])
def test_traces_online(trace, kept):
    """A visit adds its step size to the trace."""
    a = 10 + (1 + 0.9 * 20 - 10) / 2
    delta = 2 + 0.9 * a - 20
    a, b = a + delta * 0.54 / 2, 20 + delta / 2
    delta = 3 - a
    a, b = a + delta * (kept + 1 / 4), b + delta * 0.54 / 2
    both_give(a, towards(b, CUT, 1 / 4), rl.td_lambda, rl.sarsa_lambda, trace=trace)


G2 = 3
G1 = 2 + 0.9 * (0.4 * 10 + 0.6 * G2)
G0 = 1 + 0.9 * (0.4 * 20 + 0.6 * G1)
B = towards(towards(20, G1, 1 / 2), CUT, 1 / 4)


def test_offline_traces_add_up_to_the_forward_view():
    a = 10 + (G0 - 10) / 2 + (G2 - 10) / 4
    both_give(a, B, rl.td_lambda, rl.sarsa_lambda, offline=True)
    both_give(a, B, rl.forward_td_lambda, rl.forward_sarsa_lambda, summed=True)


def test_the_forward_view_in_order():
    a = towards(towards(10, G0, 1 / 2), G2, 1 / 4)
    both_give(a, B, rl.forward_td_lambda, rl.forward_sarsa_lambda)


def test_a_truncated_lambda_return_ends_in_a_guess():
    first = 1 + 0.9 * (0.4 * 20 + 0.6 * (2 + 0.9 * 10))
    a = towards(towards(10, first, 1 / 2), G2, 1 / 4)
    assert predict(rl.truncated_td_lambda, lam=0.6, n=2).v == close([a, B, 30])


def test_true_online_td_redoes_the_episode_at_each_step():
    """Each λ-return takes a state's value as it stood on arrival."""
    a_on_return = towards(10, 1 + 0.9 * 20, 1 / 2)
    g1 = 2 + 0.9 * (0.4 * a_on_return + 0.6 * 3)
    g0 = 1 + 0.9 * (0.4 * 20 + 0.6 * g1)
    a, b = towards(towards(10, g0, 1 / 2), 3, 1 / 4), towards(towards(20, g1, 1 / 2), CUT, 1 / 4)
    assert predict(rl.true_online_td_lambda, lam=0.6).v == close([a, b, 30])


def test_a_step_moves_each_weight_by_its_feature():
    env, delta = Script("A left 1 C ..."), 1 + 0.9 * (-5 + 4 * 7) - (5 + 2 * 7)
    options = {"features": FEATURES, "initial": [5, 7], "alpha": 0.1, "episodes": 1}
    run = rl.semi_gradient_td(env, ROUTE, **options)
    assert run.w == close([5 + 0.1 * delta, 7 + 0.1 * delta * 2])


def test_features_of_pairs():
    features = [[[1, 2], [9, 9]], [[8, 8], [3, 0]], [[0, 0], [0, 0]]]
    options = {"features": features, "initial": [5, 7], "alpha": 0.1, "episodes": 1}
    run = rl.semi_gradient_sarsa(Script("B right 1 A ..."), behaviour=ROUTE, **options)
    assert run.w == close([5 + 0.1 * (1 + 0.9 * (5 + 2 * 7) - 3 * 5) * 3, 7])


def test_a_run_stops_with_the_weights_that_it_had_when_it_diverged():
    """The value of A grows a thousandfold at each step, and the limit is 10¹²."""
    env = Script("A left 0 B ...", gamma=1)
    options = {"features": [[1], [1000], [0]], "initial": 0.5, "alpha": 1}
    run = rl.semi_gradient_td(env, experience=env.episodes * 9, **options)
    assert run.diverged_at == 5 and run.w == close([0.5e12])


def test_off_policy_td_scales_the_step_by_the_ratio():
    a = towards(10, 1 + 0.9 * 20, 1.6 / 2)
    b = towards(20, 2 + 0.9 * a, 2.4 / 2)
    expected = [towards(a, 3, 1.6 / 4), towards(b, CUT, 2.4 / 4), 30]
    assert off_policy(rl.off_policy_td, TARGET, initial=V).v == close(expected)


def test_gtd2_follows_the_expected_error():
    """h starts at 0, so the first visits move only h. Its steps are 1/5 and then 1/10."""
    h_a, h_b = 1.6 * (1 + 0.9 * 20 - 10) / 5, 2.4 * (2 + 0.9 * 10 - 20) / 5
    run = off_policy(rl.gtd2, TARGET, initial=V, beta=rl.decay(0.2))
    assert run.v == close([10 + 1.6 / 4 * h_a, 20 + 2.4 / 4 * h_b, 30 - 2.4 / 4 * 0.9 * h_b])
    h = [towards(h_a, 1.6 * (3 - 10), 1 / 10), towards(h_b, 2.4 * (CUT - 20), 1 / 10), 0]
    assert run.h == close(h)


def test_tdc_corrects_the_next_state():
    a, h_a = towards(10, 1 + 0.9 * 20, 1.6 / 2), 1.6 * (1 + 0.9 * 20 - 10) / 5
    b, h_b = towards(20, 2 + 0.9 * a, 2.4 / 2), 2.4 * (2 + 0.9 * a - 20) / 5
    run = off_policy(rl.tdc, TARGET, initial=V, beta=rl.decay(0.2))
    v = [towards(a, 3, 1.6 / 4), towards(b, CUT, 2.4 / 4), 30 - 2.4 / 4 * 0.9 * h_b]
    h = [towards(h_a, 1.6 * (3 - a), 1 / 10), towards(h_b, 2.4 * (CUT - b), 1 / 10), 0]
    assert run.v == close(v) and run.h == close(h)


def test_lstd_solves_its_equations():
    a, b, c = np.array(FEATURES)
    A = np.outer(a, a - 0.9 * b) + np.outer(b, b - 0.9 * a) + np.outer(a, a)
    A += np.outer(b, b - 0.9 * c) + 2 * np.eye(2)
    run = rl.lstd(Script(*STORY), ROUTE, features=FEATURES, ridge=2, episodes=2)
    assert A @ run.w == close(1 * a + 2 * b + 3 * a + 4 * b)


def test_lstd_leaves_out_a_step_that_would_make_them_singular():
    """The first step would add 1 × (1 − 3) to a ridge of 2."""
    env = Script("A left 5 B right 4 C", gamma=1)
    run = rl.lstd(env, ROUTE, features=[[1], [3], [0]], ridge=2, episodes=1)
    assert run.w == close([3 * 4 / (2 + 3 * 3)])


def test_zap_takes_newton_steps():
    """Â starts at −I / 6, for the six pairs, and takes in each step with the weight 1 / (n + 1)."""
    a, _, b_left, b, _, c_right = np.eye(6)
    steps = [  # the trace, the reward, the slope of δ, and α
        (a, 1, 0.9 * b_left - a, 1 / 2),
        (0.54 * a + b, 2, 0.9 * a - b, 1 / 2),  # by now left is the better in A
        (0.54**2 * a + 0.54 * b + a, 3, -a, 1 / 4),
        (b, 4, 0.9 * c_right - b, 1 / 4),
    ]
    q, A = np.array([10, 15, 25, 20, 30, 35]), -np.eye(6) / 6
    for n, (z, r, slope, alpha) in enumerate(steps, start=1):
        A = towards(A, np.outer(z, slope), 1 / (n + 1))
        q = q - alpha * np.linalg.solve(A, z) * (r + slope @ q)
    assert control(rl.zap_q_learning, lam=0.6, rho=1).q == close(q.reshape(3, 2))


def test_zap_acts_on_its_latest_values():
    """One weight serves both states, so the step in A turns the choice in B."""
    env, features = Script("A left -90 C", "B right 0 C"), [[[1], [0]], [[1], [0]], [[0], [0]]]
    options = {"features": features, "initial": 1, "epsilon": 0, "episodes": 2, "rng": Dice(0)}
    assert rl.zap_q_learning(env, **options).q[1, 0] < 0


def test_a_replacing_trace_forgets_the_pair_that_was_taken():
    env, options = Script("A left 0 A left 0 B right 1 C"), {"alpha": 0.5, "trace": "replacing"}
    run = rl.sarsa_lambda(env, behaviour=ROUTE, episodes=1, lam=0.6, initial=0, **options)
    assert run.q == close([[0.5 * 0.54, 0], [0, 0.5], [0, 0]])


def test_a_negative_trace_fades_too():
    env, options = Script("A left 0 B right 1 C"), {"features": [[-2], [0], [0]], "alpha": 0.5}
    assert rl.td_lambda(env, ROUTE, episodes=1, lam=0.6, **options).w == close([-0.54])


def test_lstd_takes_in_a_step_that_turns_a_sign():
    """The steps add 1 × (1 − 3) and 3 × 3 to a ridge of 1."""
    env = Script("A left 5 B right 4 C", gamma=1)
    run = rl.lstd(env, ROUTE, features=[[1], [3], [0]], ridge=1, episodes=1)
    assert run.w == close([(1 * 5 + 3 * 4) / (1 - 2 + 9)])


@pytest.mark.parametrize("onward", [[0.5, 1.5], [3, 1]])
def test_a_gain_past_its_limit_is_halved(onward):
    """The limit is 10¹⁰, which is 1 if the features are counted in units of 10⁻⁵."""
    x = np.array([1, 0.5])
    A = (1.25 * np.eye(2) + np.outer(x, x - onward)) / 2
    for k in range(2):
        if abs(gain := np.linalg.inv(A)[k, k]) > 1:  # first 0.96 and 2.24, and then −1.6
            A[k, k] += 1 / gain
    options = {"features": 1e-5 * np.array([x, onward, x]), "ridge": 1.25e-10, "episodes": 1}
    run = rl.lstd(Script("A left 6 B ...", gamma=1), ROUTE, **options)
    assert A @ run.w * 1e-5 == close(x * 6 / 2)
