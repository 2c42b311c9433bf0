"""A few steps of learning a model, planning in it, and searching it. γ is 0.9."""

from math import log, sqrt

import numpy as np
import pytest

import rlnotes as rl
from tests.by_hand.script import (
    HALVES,
    ROUTE,
    STORY,
    Dice,
    Q,
    Script,
    close,
    control,
    model,
    off_policy,
    on_route,
    towards,
)

FOUR_TRIES = ["A left 1.5 B ...", "A left 5 B", "A left 2.5 B ...", "A left 7 C ..."]


def test_a_learned_model_holds_the_frequencies():
    env = Script(*STORY, "A left 5 B ...")
    mdp = rl.learn_model(env, ROUTE, episodes=3, untried=0).mdp
    a, b = (1 + 3 + 5 + 2 * 0.9 * 20) / 3, (2 + 0.9 * 10 + 4 + 0.9 * 30) / 2
    assert rl.action_values(mdp, [10, 20, 30]) == close([[a, 0], [0, b], [0, 0]])
    assert mdp.start == close([2 / 3, 1 / 3, 0])


@pytest.mark.parametrize("learner", [rl.dyna_q, rl.dyna_q_plus])
def test_without_planning_dyna_is_q_learning(learner):
    assert control(learner, planning_steps=0).q == close(control(rl.q_learning).q)


@pytest.mark.parametrize(
    ("u", "target"), [(0.24, 7 + 0.9 * 35), (0.25, 5), (0.5, 2 + 0.9 * 25), (0.99, 2 + 0.9 * 25)]
)
def test_dyna_imagines_each_outcome_as_often_as_it_was_seen(u, target):
    """The newest kind comes first. Two tries went on to B, for a mean reward of 2."""
    options = {"planning_steps": 1, "alpha": 1, "initial": Q, "rng": Dice(u)}
    assert off_policy(rl.dyna_q, story=FOUR_TRIES, **options).q == on_route(target, 20)


@pytest.mark.parametrize("u", [0, 0.99])
def test_a_model_of_the_last_outcome_forgets_the_others(u):
    story = ["A left 1e20 B ...", "A left 7 C ...", "A left 3 B ..."]
    options = {"model": "last", "planning_steps": 1, "alpha": 1, "initial": Q, "rng": Dice(u)}
    assert off_policy(rl.dyna_q, story=story, **options).q == on_route(3 + 0.9 * 25, 20)


@pytest.mark.parametrize(
    ("state", "action", "pair"), [(0.49, 0.9, (1, 1)), (0.5, 0.49, (2, 0)), (0.5, 0.5, (2, 1))]
)
def test_dyna_plans_evenly_over_states_and_then_over_their_tried_actions(state, action, pair):
    """Every step ends with 64, so each update halves what is left of a gap of 64."""
    story = ["B right 64 A", "C left 64 A", "C right 64 A"]
    dice = Dice(*[0] * 6, 0, state, action, 0)  # the first two plans go to (B, right)
    options = {"planning_steps": 1, "alpha": 0.5, "initial": 0, "rng": dice}
    gaps = np.array([[64, 64], [64, 8], [32, 32]])
    gaps[pair] /= 2
    assert off_policy(rl.dyna_q, story=story, **options).q == close(64 - gaps)


def test_dyna_q_plus_pays_for_the_time_since_a_pair_was_tried():
    dice = Dice(0)  # it always plans (A, left)
    options = {"planning_steps": 1, "kappa": 5, "alpha": 1, "initial": Q, "rng": dice}
    for ending, onward in [("", 0), (" ...", 0.9 * 35)]:
        story = ["A left 1 C" + ending, "B right 2 A right 3 B right 4 C"]
        run = off_policy(rl.dyna_q_plus, story=story, **options)
        assert run.q[0, 0] == close(1 + 5 * sqrt(4 - 1) + onward)


def test_dyna_q_plus_imagines_that_an_untried_action_stays_put():
    options = {"planning_steps": 1, "kappa": 5, "alpha": 1, "initial": Q, "rng": Dice(0)}
    run = off_policy(rl.dyna_q_plus, story=["A right 2 C", "A right 2 C"], **options)
    assert run.q[0] == close([5 * sqrt(2) + 0.9 * (5 * sqrt(1) + 0.9 * 10), 2])


def sweep(*story, **options):
    return off_policy(
        rl.prioritized_sweeping, story=story, **{"initial": 0, "alpha": 1} | options
    ).q


def test_sweeping_backs_up_the_models_mean():
    mean = (2 * (2 + 0.9 * 25) + 5 + (7 + 0.9 * 35)) / 4
    assert sweep(*FOUR_TRIES, initial=Q) == on_route(mean, 20)


def test_sweeping_works_backwards_from_the_largest_error():
    story = "A right 0 C ...", "B left 0 C ...", "B left 0 A", "B right 0 A ...", "C left 10 A"
    assert sweep(*story, planning_steps=1) == close([[0, 0], [0, 0], [10, 0]])
    assert sweep(*story, planning_steps=2) == close([[0, 9], [0, 0], [10, 0]])
    assert sweep(*story, planning_steps=3) == close([[0, 9], [0, 8.1], [10, 0]])
    assert sweep(*story, planning_steps=4) == close([[0, 9], [4.5, 8.1], [10, 0]])


def test_sweeping_returns_to_a_pair_until_its_error_is_within_the_threshold():
    """The errors are −16, −8 and −6."""
    assert sweep("B right -16 C", alpha=HALVES, threshold=6)[1, 1] == close(-10)
    assert sweep("B right -16 C", alpha=HALVES, threshold=5.5)[1, 1] == close(-11)


LOOP = model(
    ("A", "left", "B", 1, 1),
    ("A", "right", "C", 1, 3, True),
    ("B", "left", "C", 1, 2, True),
    ("B", "right", "A", 1, 4),
    ("C", "left", "C", 1, 5),
    ("C", "right", "A", 1, 6),
    states=list("ABC"),
    start="A",
)


def test_q_planning_draws_a_state_and_an_action():
    dice = Dice(0, 0, 0, 0, 0.5, 0.4)  # (A, left) twice, and (B, left)
    a = towards(towards(10, 1 + 0.9 * 25, 1 / 2), 1 + 0.9 * 25, 1 / 4)
    run = rl.q_planning(LOOP, steps=3, alpha=HALVES, initial=Q, rng=dice)
    assert run.q == close([[a, 15], [towards(25, 2, 1 / 2), 20], [30, 35]])


def test_td_search_is_sarsa_from_the_root():
    """With ε = 0 it is greedy."""
    options = {"simulations": 2, "alpha": HALVES, "epsilon": 0, "initial": Q, "rng": 0}
    c = towards(35, 6 + 0.9 * 15, 1 / 2)  # 27.25
    cut = rl.td_search(LOOP, "C", max_steps=1, **options)  # the second simulation goes left
    assert cut.q == close([towards(30, 5 + 0.9 * 30, 1 / 2), c])
    initial = [[10, 15], [1, 0], [0, 0]]
    run = rl.td_search(LOOP, "A", **options | {"initial": initial, "simulations": 3})
    # A right ends, with 3. A left 1 B left 2 ends. Then right is the better again.
    assert run.q == close([towards(10, 1 + 0.9 * 1, 1 / 2), towards(9, 3, 1 / 4)])
    assert run.visits.tolist() == [1, 2]


def test_td_search_looks_at_the_action_that_it_takes_next():
    options = {"alpha": HALVES, "epsilon": 0, "initial": [[50, 0], [0, 20], [0, 0]], "rng": 0}
    a = towards(50, 1 + 0.9 * 20, 1 / 2)
    b = towards(20, 4 + 0.9 * a, 1 / 2)
    run = rl.td_search(LOOP, "A", simulations=1, max_steps=3, **options)
    assert run.q[0] == close(towards(a, 1 + 0.9 * b, 1 / 4)) and run.visits.tolist() == [2, 0]


def test_mcts_rolls_out_from_the_first_new_node():
    options = {"simulations": 1, "cut_values": [10, 20, 30], "rng": Dice(0)}
    cut = rl.mcts(LOOP, "A", rollout=ROUTE, max_steps=3, **options)
    assert cut.q[0] == close(1 + 0.9 * 4 + 0.81 * 1 + 0.729 * 20)
    assert rl.mcts(LOOP, "A", max_steps=1, **options).q[0] == close(1 + 0.9 * 20)
    assert rl.mcts(LOOP, "A", rollout=[0, 0, 0], **options).q[0] == close(1 + 0.9 * 2)


def test_mcts_grows_a_node_for_each_outcome():
    mdp = model(
        ("A", "right", "B", 0.5, 1),
        ("A", "right", "C", 0.5, 2),
        ("B", "right", "A", 1, 10, True),
        ("C", "right", "A", 1, 20, True),
        actions=["left", "right"],
        start="A",
    )
    dice = Dice(0, 0.9, 0.9, 0.9, 0, 0.9, 0)  # to B and to C, each with a rollout; to B, C and B
    run = rl.mcts(mdp, "A", simulations=5, rng=dice)
    assert run.nodes.state.tolist() == [0, 1, 2, 0, 0]
    assert run.nodes.parent.tolist() == [-1, 0, 0, 1, 2]
    assert run.nodes.action.tolist() == [-1, 1, 1, 1, 1]
    assert run.nodes.visits[:, 1].tolist() == [5, 2, 1, 0, 0]
    assert list(run.nodes.q[:3, 1]) == close([(3 * (1 + 9) + 2 * (2 + 18)) / 5, 10, 20])


@pytest.mark.parametrize(("margin", "visits"), [(-1e-6, [1, 3]), (1e-6, [2, 2])])
def test_mcts_at_the_tipping_point(margin, visits):
    """The returns are 0.2 and 0.7, so the gap and the scale of the bonus are both 0.5."""
    mdp = model(("A", "left", "A", 1, 0.2, True), ("A", "right", "A", 1, 0.7, True))
    tipping = 1 / (sqrt(log(3) / 1) - sqrt(log(3) / 2))
    run = rl.mcts(mdp, "A", simulations=4, exploration=tipping + margin, rng=0)
    assert run.visits.tolist() == visits


def test_empirical_value_iteration_averages_its_samples():
    mdp = model(
        ("A", "right", "A", 0.5, 1), ("A", "right", "B", 0.5, 4, True), ("B", "left", "A", 1, 2)
    )
    run = rl.empirical_value_iteration(
        mdp, samples=3, iterations=1, initial=10, rng=Dice(0, 0, 0.9)
    )
    assert run.q == close([[(2 * (1 + 9) + 4) / 3, -np.inf], [-np.inf, 2 + 9]])


def test_empirical_value_iteration_backs_up_the_best():
    """After one iteration from 0, the values are the best rewards: 3, 4 and 6."""
    run = rl.empirical_value_iteration(LOOP, samples=2, iterations=2)
    assert run.q == close([[1 + 0.9 * 4, 3], [2, 4 + 0.9 * 3], [5 + 0.9 * 6, 6 + 0.9 * 3]])


def test_empirical_policy_iteration_rolls_out_and_improves():
    def q(a, b, c):
        return close([[1 + 0.9 * b, 3], [2, 4 + 0.9 * a], [5 + 0.9 * c, 6 + 0.9 * a]])

    options = {"samples": 2, "rollouts": 4, "horizon": 3}
    first = rl.empirical_policy_iteration(LOOP, iterations=1, **options)  # always left
    assert first.q == q(1 + 0.9 * 2, 2, 5 + 0.9 * 5 + 0.81 * 5)
    second = rl.empirical_policy_iteration(LOOP, iterations=2, **options)  # right, right, left
    assert second.q == q(3, 4 + 0.9 * 3, 5 + 0.9 * 5 + 0.81 * 5)


class Scaling:
    """The action scales the state, and pays it, give or take 1. An episode ends past 3."""

    gamma = 0.9

    def step(self, s, a, rng):
        return s * a, s * a + np.array([1, -1]), s * a > 3, False


def test_fitted_value_iteration_fits_the_best_mean_target():
    def fit(at_1, at_2):
        return (1 * at_1 + 2 * at_2) / (1 + 4)

    first = fit(2, 4)
    second = fit(2 + 0.9 * 2 * first, max(4, 1 + 0.9 * 1 * first))
    options = {"states": [1, 2], "actions": [0.5, 2], "samples": 2, "iterations": 2}
    run = rl.fitted_value_iteration(Scaling(), lambda s: s[..., None], **options)
    assert run.w == close([second])


def test_dyna_q_plus_plans_an_action_that_the_imagined_state_offers():
    mdp = model(("A", "left", "B", 1, 1), ("B", "right", "A", 1, 0), start="A")
    run = rl.dyna_q_plus(mdp, steps=1, planning_steps=1, alpha=0.5, rng=0)
    assert run.q[0] == close([3 / 4, -np.inf])


def test_dyna_goes_on_planning_in_every_state_that_it_has_left():
    story, options = ["B right 8 A", "C left 8 A"], {"alpha": 0.5, "initial": 0}
    run = off_policy(rl.dyna_q, story=story, planning_steps=1, rng=Dice(0.99), **options)
    assert run.q == close([[0, 0], [0, 6], [6, 0]])


def test_sweeping_acts_from_where_it_is_and_counts_each_pairs_updates():
    run = control(rl.prioritized_sweeping, planning_steps=1, initial=0)
    a = towards(0, 1, 1 / 2)
    b = towards(0, 2 + 0.9 * a, 1 / 2)
    a = towards(a, (1 + 0.9 * b + 3) / 2, 1 / 4)
    assert run.q == close([[a, 0], [0, towards(b, (2 + 0.9 * a + 4) / 2, 1 / 4)], [0, 0]])


def test_sweeping_takes_the_first_of_two_equal_errors():
    story = "A left 0 C ...", "A right 0 C ...", "C left 10 A"
    assert sweep(*story, planning_steps=2) == close([[9, 0], [0, 0], [10, 0]])


def test_td_search_ends_an_episode_without_looking_further():
    """Each choice takes one die to explore, and one to pick. B's values must not count."""
    mdp = model(
        ("A", "left", "B", 1, 4, True),
        ("A", "right", "B", 1, 8, True),
        ("B", "left", "A", 1, 0),
        start="A",
    )
    options = {"alpha": HALVES, "epsilon": 1, "initial": 2, "rng": Dice(0, 0, 0, 0.9, 0, 0)}
    run = rl.td_search(mdp, "A", simulations=3, **options)
    assert list(run.q) == close([towards(3, 4, 1 / 4), 5])


def test_mcts_passes_over_an_unavailable_action():
    mdp = model(("A", "right", "A", 1, -1, True), actions=["left", "right"])
    assert rl.mcts(mdp, "A", simulations=3, rng=0).visits.tolist() == [0, 3]


def test_a_terminal_state_is_worth_nothing_to_empirical_value_iteration():
    mdp = model(("A", "go", "end", 1, 4), terminal=["end"])
    assert rl.empirical_value_iteration(mdp, samples=1, iterations=1).v == close([4, 0])


def test_a_rollout_follows_the_policy_in_each_state():
    options = {"samples": 1, "horizon": 3, "initial_policy": ROUTE, "iterations": 1}
    run = rl.empirical_policy_iteration(LOOP, **options)
    assert run.q[0, 0] == close(1 + 0.9 * (4 + 0.9 * 1 + 0.81 * 4))


def test_td_search_counts_the_updates_of_a_pair_wherever_it_leads():
    """Going left from A leads to B and left, and then to C and right."""
    onward = [(s, action, "A", 1, 0) for s in "BC" for action in ("left", "right")]
    rows = ("A", "left", "B", 0.5, 1), ("A", "left", "C", 0.5, 2), *onward
    dice = Dice(0, 0, 0, 0, 0, 0.9, 0, 0.9)  # A has no choice, so: explore, outcome, explore, pick
    options = {"alpha": HALVES, "epsilon": 1, "initial": Q, "rng": dice}
    run = rl.td_search(model(*rows, start="A"), "A", simulations=2, max_steps=1, **options)
    assert run.q[0] == close(towards(towards(10, 1 + 0.9 * 25, 1 / 2), 2 + 0.9 * 35, 1 / 4))


def test_a_forgotten_reward_leaves_no_rounding_behind():
    q = sweep("A left 1e-20 C", "A left 3e-20 C", model="last")
    assert q[0, 0] * 1e20 == close(3)


def test_a_learned_model_does_not_start_where_one_stray_episode_did():
    env = Script(*["A left 1 A"] * 30, "B left 0 C ...")
    assert rl.learn_model(env, experience=env.episodes).mdp.start == close([1, 0, 0])
