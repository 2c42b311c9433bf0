"""How actions are drawn, and how step sizes shrink. A `Script` objects to any other action."""

import numpy as np
import pytest

import rlnotes as rl
from tests.by_hand.script import HALVES, Dice, Script, close, off_policy, towards

FIVE = {"actions": "vwxyz", "barred": "w"}
ROW = [7, 0, 3, 7, 7]  # v, y and z tie


def first_action(dice, row=ROW, **options):
    """What a learner does first in a state whose actions have these values."""
    table = [("A", action, "A", 1, 0, True) for action in "vxyz"]
    mdp = rl.MDP.from_transitions(table, gamma=0.9, actions=list("vwxyz"))
    run = rl.q_learning(mdp, steps=1, initial=[row], alpha=1, rng=Dice(*dice), **options)
    return "vwxyz"[run.q[0].tolist().index(0)]


@pytest.mark.parametrize(("u", "action"), [(0.33, "v"), (0.34, "y"), (0.66, "y"), (0.67, "z")])
def test_ties_are_broken_evenly(u, action):
    assert first_action([0.2, u], epsilon=0.2) == action


def test_values_that_agree_to_twelve_digits_tie():
    nearly = [7 - 1e-12, 1, 3, 7, 1], [1, 1, 7, 7 - 1e-12, 3], [7, 1, 7 - 7e-12, 3, 1]
    assert [first_action([0.9, 0], row) for row in nearly] == ["v", "x", "v"]
    assert [first_action([0.9, 0.9], row) for row in nearly] == ["y", "y", "x"]


@pytest.mark.parametrize("best", "vxyz")
def test_a_clear_best_is_taken(best):
    assert first_action([0.9], [-1 if action == best else -2 for action in "vwxyz"]) == best


@pytest.mark.parametrize(("u", "action"), [(0.24, "v"), (0.25, "x"), (0.74, "y"), (0.75, "z")])
def test_exploring_is_even_among_the_available_actions(u, action):
    assert first_action([0.19, u], epsilon=0.2) == action


@pytest.mark.parametrize(
    ("u", "action"), [(0, "v"), (0.124, "v"), (0.125, "x"), (0.374, "x"), (0.49, "y"), (0.5, "z")]
)
def test_a_fixed_policy_draws_by_its_running_totals(u, action):
    assert first_action([u], behaviour=[[0.125, 0, 0.25, 0.125, 0.5]]) == action


def test_epsilon_shrinks_with_the_visits_to_each_state():
    """It is 1, 1/2, 1/3 in A, and then 1 in B. Greedy is left, and exploring goes right."""
    env = Script("A right 0 A right 0 A left 0 B right 0 C")
    options = {"epsilon": rl.decay(), "initial": [[9, 1]] * 3, "episodes": 1, "alpha": 0.1}
    run = rl.q_learning(env, rng=Dice(0.4, 0.9, 0.4, 0.9, 0.4, 0.9, 0.9), **options)
    assert run.lengths.tolist() == [4]


def test_the_mean_under_epsilon_greedy():
    env, initial = Script("A v 1 B ...", **FIVE), [[9, 0, 0, 0, 0], [-7, 0, 3, 7, 5], ROW]
    run = rl.expected_sarsa(env, episodes=1, epsilon=0.2, alpha=1, initial=initial, rng=Dice(0.9))
    assert run.q[0, 0] == close(1 + 0.9 * (0.2 * (-7 + 3 + 7 + 5) / 4 + 0.8 * 7))


@pytest.mark.parametrize(
    ("dice", "chance"), [((0.9, 0), 0.2 / 4 + 0.8 / 3), ((0.1, 0.3), 0.2 / 4)], ids=["v", "x"]
)
def test_the_chance_of_an_action_under_epsilon_greedy(dice, chance):
    """The chance of the second action shows in the importance ratio."""
    env, initial = Script("A v 1 B ...", **FIVE), [[9, 0, 0, 0, 0], [-3, 0, -7, -3, -3], ROW]
    options = {"n": 1, "target": [[0.25, 0, 0.25, 0.25, 0.25]] * 3, "epsilon": 0.2, "alpha": 0.1}
    run = rl.n_step_sarsa(env, episodes=1, initial=initial, rng=Dice(0.9, *dice), **options)
    following = -3 if dice[0] == 0.9 else -7
    assert run.q[0, 0] == close(towards(9, 1 + 0.9 * following, 0.1 * 0.25 / chance))


def test_schedules():
    assert rl.decay(0.9, end=0.1, rate=3)([1, 2, 4]) == close([0.9, 0.1 + 0.8 / 4, 0.1 + 0.8 / 10])
    assert rl.decay(0.9, end=0.1, power=2)([1, 2, 3]) == close([0.9, 0.1 + 0.8 / 4, 0.1 + 0.8 / 9])
    assert rl.linear_decay(0.9, 0.1, over=4)([1, 2, 5, 6]) == close([0.9, 0.7, 0.1, 0.1])


@pytest.mark.parametrize(
    ("by", "steps"),
    [("visits", [1, 1, 1 / 2]), ("step", [1, 1 / 2, 1 / 3]), ("episode", [1, 1, 1 / 2])],
)
def test_what_a_step_size_counts(by, steps):
    env = Script("A left 6 B left 6 C", "B left 12 C", gamma=0)
    run = rl.td0(env, [0, 0, 0], episodes=2, initial=0, alpha=rl.decay(by=by))
    assert run.v == close([6 * steps[0], towards(6 * steps[1], 12, steps[2]), 0])


def test_epsilon_counts_the_step_that_is_about_to_be_taken():
    env, epsilon = Script("A right 0 A left 0 C"), rl.decay(by="step")
    dice = Dice(0.6, 0.9, 0.6, 0.9)  # 0.6 is below 1, and not below 1/2
    run = rl.q_learning(env, episodes=1, epsilon=epsilon, initial=[[9, 1]] * 3, rng=dice)
    assert run.lengths.tolist() == [2]


def test_values_of_exactly_zero_tie():
    """In B the target takes each with the chance 1/2, and the behaviour goes left with 3/4."""
    initial, story = [[8, 0], [0, 0], [0, 0]], ["A left 0 B ..."]
    options = {"n": 1, "target": "greedy", "alpha": 0.3, "rng": Dice(0)}
    run = off_policy(rl.n_step_sarsa, story=story, initial=initial, **options)
    assert run.q[0, 0] == close(towards(8, 0, 0.3 * 0.5 / 0.75))


def test_looking_at_epsilon_does_not_count_as_a_visit():
    """ε is 1/2 at the first action in A, 1/4 at the second, and 1/6 after it."""
    options = {"epsilon": HALVES, "alpha": 1, "initial": [[20, 0]] * 3, "episodes": 1}
    text = "A left 2 A left 2 A ..."
    first = 2 + 0.9 * 20 * (1 - 1 / 8)
    run = rl.expected_sarsa(Script(text), rng=Dice(0.9), **options)
    assert run.q[0, 0] == close(2 + 0.9 * first * (1 - 1 / 12))
    options |= {"n": 1, "target": [0, 0, 0], "rng": Dice(0.9)}
    run = rl.n_step_sarsa(Script("A left 0 A ..."), **options)
    assert run.q[0, 0] == close(towards(20, 0.9 * 20, 1 / (1 - 1 / 8)))


def test_what_a_readers_loop_may_ask_before_it_starts():
    def loop(env, behaviour, q, alpha, rng):
        answers.extend([alpha.peek(0), *(behaviour.probability(0, a) for a in range(5))])

    answers, options = [], {"epsilon": HALVES, "alpha": rl.decay(0.3, by="episode")}
    rl.run_control(loop, Script(**FIVE), episodes=1, initial=[ROW] * 3, **options)
    best = 0.5 / 4 + 0.5 / 3
    assert answers == close([0.3, best, 0, 0.5 / 4, best, best])


def test_a_choice_of_one_action_takes_no_draw():
    def alone():
        return Script("A go 4 C", actions=["go"])

    assert rl.td0(alone(), episodes=1, alpha=1, rng=Dice()).v[0] == 4
    assert rl.softmax_bandit(alone(), steps=1, rng=Dice()).q[0, 0] == 4


def test_a_learner_whose_values_overflow_still_takes_an_action_that_exists():
    env = Script("A go 1e308 " * 5 + "C", actions=["go"])
    with np.errstate(all="ignore"), pytest.raises(ValueError, match="overflowed"):
        rl.q_learning(env, episodes=1, alpha=1, epsilon=0)
