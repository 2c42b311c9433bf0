from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings

import rlnotes as rl
from tests.models import ReadersCopy, endless_reward, mdps, seeds

ROBOT = rl.envs.cleaning_robot(rho=0.3, gamma=0.9)


def test_frequencies_and_mean_rewards_by_hand():
    world = rl.MDP.from_transitions(
        [("a", "go", "b", 1, 0), ("b", "go", "a", 1, 0), ("b", "wait", "b", 1, 0)], gamma=0.5
    )
    seen = [
        rl.Episode("aaab", [1, 3, 5], ["go"] * 3, truncated=True),
        rl.Episode("ba", [4], ["go"]),
    ]
    learned = rl.learn_model(world, experience=seen, untried=-7)
    assert learned.visits.tolist() == [[3, 0], [1, 0]]
    assert set(learned.mdp.transitions()) == {
        ("a", "go", "a", 2 / 3, 2.0, False),
        ("a", "go", "b", 1 / 3, 5.0, False),
        ("b", "go", "a", 1.0, 4.0, True),
        ("b", "wait", "b", 1.0, -7.0, True),
    }
    assert learned.mdp.start.tolist() == [0.5, 0.5] and "n(·, wait)" in repr(learned)


@settings(max_examples=10)
@given(mdp=mdps(), seed=seeds)
def test_it_sees_the_steps_that_q_learning_sees_compiled_or_not(mdp, seed):
    uniform, options = rl.uniform_policy(mdp), {"steps": 60, "max_steps": 7, "rng": seed}
    episodes = rl.sample_episodes(mdp, uniform, **options)
    live = rl.q_learning(mdp, behaviour=uniform, **options)
    assert (live.q == rl.q_learning(mdp, experience=episodes).q).all()
    taken = Counter(pair for e in episodes for pair in zip(e.states, e.actions, strict=False))
    replayed = rl.learn_model(mdp, experience=episodes)
    for env in (mdp, ReadersCopy(mdp)):
        learned = rl.learn_model(env, behaviour=uniform, **options)
        assert learned.visits.tolist() == [[taken[s, a] for a in mdp.actions] for s in mdp.states]
        assert learned.mdp.transitions() == replayed.mdp.transitions()
        assert (learned.mdp.available == mdp.available).all()
        assert (learned.mdp.states, learned.mdp.gamma) == (mdp.states, mdp.gamma)


def test_the_fitted_model_is_right_on_average():
    runs = rl.repeat(rl.learn_model, ROBOT, runs=100, rng=0, steps=20_000)
    assert runs.visits.shape == (100, *ROBOT.shape) and "mean of 100 runs" in repr(runs)
    assert rl.agrees(np.array([mdp.dense_P() for mdp in runs.mdp]), ROBOT.dense_P())
    assert rl.max_error(rl.solve(runs.mdp[0]).v, rl.solve(ROBOT).v) < 0.5


def test_a_time_limit_is_not_the_end():
    learned = rl.learn_model(endless_reward(), episodes=3, max_steps=5, rng=0)
    assert rl.solve(learned.mdp).v == pytest.approx([10])


def test_an_untried_pair_has_the_value_asked_for_even_without_discount():
    cliff = rl.envs.cliff_walking()
    learned = rl.learn_model(cliff, steps=5, untried=-3, rng=0)
    untried = (learned.visits == 0) & ~cliff.terminal[:, None]
    assert (rl.solve(learned.mdp).q[untried] == -3).all()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [({}, "episodes= or steps="), ({"steps": 5, "untried": np.inf}, "untried must be a finite")],
)
def test_bad_options(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.learn_model(ROBOT, **options)
