import numpy as np
import pytest
from hypothesis import given, settings

import rlnotes as rl
from tests.models import mdps, seeds

MAZE, ROBOT = rl.envs.dyna_maze(), rl.envs.cleaning_robot(rho=0.1)
PLANNERS = [rl.dyna_q, rl.dyna_q_plus, rl.prioritized_sweeping]


@settings(max_examples=10)
@given(mdp=mdps(), seed=seeds)
def test_without_planning_dyna_is_q_learning(mdp, seed):
    plain = rl.q_learning(mdp, steps=100, rng=seed)
    for learner in (rl.dyna_q, rl.dyna_q_plus):
        assert (learner(mdp, steps=100, planning_steps=0, rng=seed).q == plain.q).all()


@pytest.mark.parametrize("learner", [rl.dyna_q, rl.prioritized_sweeping])
@pytest.mark.parametrize("model", ["counts", "last"])
def test_the_maze_is_solved_exactly(learner, model):
    run = learner(MAZE, steps=50_000, epsilon=1, alpha=1, model=model, rng=0)
    np.testing.assert_allclose(run.q, rl.solve(MAZE).q, atol=1e-12)
    assert MAZE.start @ run.v == pytest.approx(0.5133420832795051)
    assert len(rl.sample_episodes(MAZE, run.policy, episodes=1)[0]) == 14


def test_planning_saves_real_steps():
    def later_steps(n):
        runs = rl.repeat(rl.dyna_q, MAZE, runs=30, rng=0, episodes=10, planning_steps=n)
        return runs.lengths[:, 2:].mean()

    assert later_steps(50) < 20 and later_steps(0) > 150


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        (rl.dyna_q, {"alpha": rl.decay(rate=0.05)}),
        (rl.dyna_q_plus, {"alpha": rl.decay(rate=0.05), "kappa": 0}),
        (rl.prioritized_sweeping, {}),
    ],
)
def test_the_default_model_is_right_about_chance(learner, options):
    runs = rl.repeat(learner, ROBOT, runs=30, rng=0, steps=20_000, epsilon=1, **options)
    assert rl.agrees(runs.q[:, 1, 0], rl.solve(ROBOT).q[1, 0])
    assert (rl.max_error(runs.q, rl.solve(ROBOT).q) < 4).all()


def test_the_last_outcome_model_forgets_the_others():
    coin = rl.MDP.from_transitions([("s", "go", "s", 1, 0, True)], gamma=0.9)
    seen = [rl.Episode("ss", [9]), rl.Episode("ss", [3])]
    for model, value in [("counts", 6), ("last", 3)]:
        assert rl.prioritized_sweeping(coin, experience=seen, model=model).v == [value]
        assert rl.dyna_q(coin, experience=seen, model=model, alpha=1).v == [value]


def test_the_bonus_is_kappa_root_tau_and_only_imagined():
    two = rl.MDP.from_transitions([("s", a, "s", 1, 1) for a in "xyz"], gamma=0)
    seen = rl.Episode("ssssss", [1] * 5, "xyyyy", truncated=True)
    options = {"kappa": 0.5, "alpha": 1, "planning_steps": 200, "initial": 0}
    run = rl.dyna_q_plus(two, experience=[seen], rng=0, **options)
    assert run.q[0] == pytest.approx([1 + 0.5 * 4**0.5, 1, 0.5 * 5**0.5])
    assert run.returns.tolist() == [5]


def test_only_the_bonus_finds_the_shortcut():
    def found(learner):
        options = {"steps": 6000, "alpha": 1, "model": "last", "planning_steps": 20}
        runs = rl.repeat(learner, rl.envs.shortcut_maze(), runs=20, rng=0, **options)
        return np.mean(np.ma.masked_where(runs.truncated, runs.lengths).min(axis=1) < 16)

    assert found(rl.dyna_q_plus) > 0.8 and found(rl.dyna_q) < 0.3


@pytest.mark.parametrize("backups", [1, 4, 5])
def test_each_backup_carries_the_news_one_state_back(backups):
    rows = [(s, "go", s + 1, 1, s == 4) for s in range(5)]
    chain = rl.MDP.from_transitions(rows, gamma=0.9, start=0, terminal=[5])
    expected = np.array([0.6561, 0.729, 0.81, 0.9, 1]) * (np.arange(5) >= 5 - backups)
    run = rl.prioritized_sweeping(chain, episodes=1, planning_steps=backups)
    assert run.v[:5] == pytest.approx(expected)


@settings(max_examples=15)
@given(mdp=mdps(gammas=(0.0, 0.5, 0.9)), seed=seeds)
def test_an_empty_queue_means_that_the_fitted_model_is_solved(mdp, seed):
    seen = rl.sample_episodes(mdp, rl.uniform_policy(mdp), steps=40, max_steps=9, rng=seed)
    fitted = rl.solve(rl.learn_model(mdp, experience=seen, untried=2).mdp).q
    for threshold in (0.1, 1e-9):
        options = {"planning_steps": 100_000, "threshold": threshold, "initial": 2}
        run = rl.prioritized_sweeping(mdp, experience=seen, **options)
        assert rl.max_error(run.q, fitted) <= threshold / (1 - mdp.gamma) + 1e-12


@pytest.mark.parametrize(
    ("learner", "options", "complaint"),
    [
        *[(learner, {"model": "best"}, "'counts' or 'last'") for learner in PLANNERS],
        *[(learner, {"planning_steps": 10**9}, "limit") for learner in PLANNERS],
        (rl.dyna_q, {"planning_steps": -1}, "planning_steps must be"),
        (rl.dyna_q_plus, {"kappa": -1}, "kappa must not be negative"),
        (rl.prioritized_sweeping, {"planning_steps": 0}, "at least 1"),
        (rl.prioritized_sweeping, {"threshold": np.nan}, "threshold must be"),
    ],
)
def test_bad_options(learner, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        learner(ROBOT, steps=5, **options)
