import numpy as np
import pytest
from hypothesis import given

import rlnotes as rl
from tests.models import mdps, seeds

LOOP = rl.envs.loop()


@pytest.mark.parametrize(
    ("learner", "next_value"), [(rl.sarsa, 2), (rl.q_learning, 6), (rl.expected_sarsa, 5)]
)
def test_the_three_targets_by_hand(learner, next_value):
    episode = rl.Episode("sss", [1, 0], ["work", "rest"])
    options = {"alpha": 0.5, "epsilon": 0.5, "initial": [[2, 6]]}
    run = learner(LOOP, experience=[episode], steps=1, **options)
    assert run.q[0] == pytest.approx([2, (6 + 1 + 0.9 * next_value) / 2])


@pytest.mark.parametrize(
    ("learner", "optimal"),
    [
        (rl.sarsa, False),
        (rl.expected_sarsa, False),
        (rl.q_learning, True),
        (rl.double_q_learning, True),
    ],
)
def test_each_learner_finds_its_own_exact_answer(learner, optimal):
    orchard = rl.envs.orchard(gamma=0.5)
    behaviour = rl.uniform_policy(orchard)
    own = rl.action_values(orchard, rl.evaluate_policy(orchard, behaviour))
    exact, other = (rl.solve(orchard).q, own) if optimal else (own, rl.solve(orchard).q)
    options = {"behaviour": behaviour, "steps": 100_000, "alpha": rl.decay(power=0.8)}
    q = rl.repeat(learner, orchard, runs=30, rng=0, **options).q[:, orchard.available]
    assert rl.agrees(q, exact[orchard.available])
    assert not rl.agrees(q, other[orchard.available])


@given(mdp=mdps(), seed=seeds)
def test_expected_sarsa_with_a_greedy_target_is_q_learning(mdp, seed):
    greedy = rl.expected_sarsa(mdp, target="greedy", episodes=20, rng=seed)
    np.testing.assert_array_equal(greedy.q, rl.q_learning(mdp, episodes=20, rng=seed).q)


def test_expected_sarsa_learns_about_its_target():
    options = {"steps": 5000, "alpha": 0.5, "rng": 0}
    assert rl.expected_sarsa(LOOP, epsilon=0.1, **options).q[0] == pytest.approx([8.55, 9.55])
    resting = rl.expected_sarsa(LOOP, target={"s": "rest"}, epsilon=1, **options)
    assert resting.q[0] == pytest.approx([0, 1])


def test_q_learning_finds_every_action_value_on_the_cliff():
    cliff = rl.envs.cliff_walking()
    run = rl.q_learning(cliff, steps=500_000, alpha=1, epsilon=1, rng=0)
    assert rl.max_error(run.q, rl.solve(cliff).q) == 0
    assert rl.evaluate_policy(cliff, run.policy) @ cliff.start == pytest.approx(-13)


def test_double_q_learning_is_not_fooled_by_a_fair_casino():
    casino = rl.envs.casino(edge=0)
    options = {"runs": 300, "rng": 0, "episodes": 100, "behaviour": rl.uniform_policy(casino)}
    single, double = (
        rl.repeat(learner, casino, **options).q[:, 0, 1]
        for learner in (rl.q_learning, rl.double_q_learning)
    )
    assert rl.agrees(double, 0) and single.mean() > 10 * rl.standard_error(single)


def test_epsilon_and_a_fixed_behaviour_exclude_each_other():
    with pytest.raises(ValueError, match="give epsilon= "):
        rl.sarsa(LOOP, steps=1, epsilon=0.1, behaviour=[0])


def test_control_needs_the_recorded_actions():
    with pytest.raises(ValueError, match="no actions"):
        rl.q_learning(LOOP, experience=[rl.Episode("ss", [1])])
