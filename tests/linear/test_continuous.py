"""Tile coding, mountain car, and a reader's own problem with real-valued states."""

import functools

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rlnotes as rl
from rlnotes.core import compilation
from rlnotes.linear.features import blank_features
from rlnotes.linear.weights import linear_control
from tests.models import seeds

CAR = rl.envs.MountainCar()
TILES = rl.TileCoding(CAR.low, CAR.high)


class ReadersCar:
    """Keeps its own state, in one array that it overwrites."""

    n_actions, gamma = 3, 1.0

    def __init__(self):
        self.state = np.zeros(2)

    def reset(self, rng):
        self.state[:] = CAR.reset(rng)
        return self.state

    def step(self, _, a, rng):
        self.state[:], *rest = CAR.step(self.state, a, rng)
        return self.state, *rest


class Drift:
    """Moves right by 0.1 and pays 0.1 until it passes 1, so a state x is worth about 1 − x."""

    n_actions, gamma = 1, 1.0

    def reset(self, rng):
        return rng.integers(10) / 10

    def step(self, x, a, rng):
        return (None if x > 0.85 else x + 0.1), 0.1, x > 0.85, False


def with_the_motion(s):
    return 2 if s[1] >= 0 else 0


def test_mountain_car_matches_gymnasium_step_for_step():
    theirs, rng = gymnasium.make("MountainCar-v0").unwrapped, np.random.default_rng(0)
    np.testing.assert_allclose([CAR.low, CAR.high], [theirs.low, theirs.high], rtol=1e-6)
    hit_the_wall = arrived = 0
    for seed in range(20):
        theirs.reset(seed=seed)
        s, done = CAR.reset(np.random.default_rng(seed)), False
        assert s == pytest.approx(tuple(theirs.state), abs=1e-15)
        for _ in range(400):
            a = with_the_motion(s) if rng.random() < 0.8 else int(rng.integers(3))
            s, r, done, _ = CAR.step(s, a, rng)
            assert (r, done) == theirs.step(a)[1:3]
            assert s == pytest.approx(tuple(theirs.state), abs=1e-12)
            hit_the_wall, arrived = hit_the_wall + (s[0] == -1.2), arrived + done
            if done:
                break
    assert hit_the_wall and arrived


def test_tiles_by_hand():
    tiles = rl.TileCoding(0, 1, tiles=2, tilings=2)  # edges at 0.5, and at 0.25 and 0.75
    active = [tiles.active(x).tolist() for x in (-9, 0.2, 0.3, 0.6, 0.8, 1, 9)]
    assert active == [[0, 3], [0, 3], [0, 4], [1, 4], [1, 5], [2, 5], [2, 5]]
    assert tiles(0.3).tolist() == [1, 0, 0, 0, 1, 0]


@given(seeds, st.integers(1, 4), st.integers(1, 9))
def test_both_tile_coders_agree_and_each_tiling_has_its_own_weights(seed, axes, tilings):
    rng = np.random.default_rng(seed)
    tiles = rl.TileCoding([-1] * axes, [2] * axes, tiles=rng.integers(1, 6, axes), tilings=tilings)
    point, phi = rng.uniform(-2, 3, axes), blank_features(1, tilings, tiles.d)
    tiles.unchecked.encode(point, phi, 0)
    (scalar,) = phi.indices
    assert (scalar == tiles.active(point)).all()
    assert (scalar // (tiles.d // tilings) == range(tilings)).all()


@pytest.mark.parametrize(
    "learn",
    [
        lambda env, **options: rl.semi_gradient_sarsa(env, **options),
        lambda env, **options: rl.gradient_mc(env, [0.2, 0.1, 0.7], **options),
        lambda env, **options: rl.semi_gradient_td(env, with_the_motion, **options),
    ],
)
def test_a_readers_class_or_function_gives_the_compiled_run(learn):
    options = {"episodes": 3, "max_steps": 150, "initial": -1, "rng": 0}
    expected = learn(CAR, features=TILES, **options)
    for env, features in [(ReadersCar(), TILES), (CAR, lambda s: TILES(s))]:
        run = learn(env, features=features, **options)
        np.testing.assert_allclose(run.w, expected.w, atol=1e-9)
        states = [(-0.5, 0), (-0.4, 0.01)]
        np.testing.assert_allclose(run.values(states), expected.values(states), atol=1e-9)


def test_tiled_mountain_car_is_compiled_and_touches_only_active_features():
    fine = rl.TileCoding(CAR.low, CAR.high, tiles=300, tilings=4)
    setup = linear_control(CAR, features=fine, steps=5)
    assert (
        compilation.kind_of((setup.env, setup.behaviour, setup.estimate.phi, setup.alpha))
        is not None
    )
    assert setup.estimate.phi.indices.shape == (2, 4)


def test_sarsa_learns_to_climb_with_its_defaults():
    runs = rl.repeat(rl.semi_gradient_sarsa, CAR, features=TILES, episodes=500, runs=4, rng=0)
    assert runs.lengths[:, -50:].mean() < 200 < 600 < runs.lengths[:, :5].mean()
    assert runs.values([(-0.5, 0)] * 5).shape == (4, 5, 3)


@pytest.mark.parametrize("learner", [rl.gradient_mc, rl.semi_gradient_td, rl.lstd])
def test_a_readers_features_fit_a_readers_problem(learner):
    run = learner(Drift(), features=lambda x: [1, x], episodes=2000, rng=0)
    assert run.w == pytest.approx([1, -1], abs=0.01)
    with pytest.raises(ValueError, match=r"\.values\(states\)"):
        _ = run.v


def test_a_class_that_seeds_itself_once_differs_between_runs():
    class SeededOnce(Drift):
        own = None

        def reset(self, rng):
            self.own = self.own or np.random.default_rng(rng.integers(2**32))
            return super().reset(self.own)

    runs = rl.repeat(rl.lstd, SeededOnce(), features=lambda x: 1, episodes=9, runs=2, rng=0)
    assert (runs.lengths[0] != runs.lengths[1]).any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("env", [CAR, ReadersCar()])
def test_too_large_a_step_for_tiles_is_reported(env):
    run = rl.semi_gradient_sarsa(env, features=TILES, alpha=1, episodes=100, rng=0)
    assert run.diverged and np.isfinite(run.w).all()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"features": None}, "function of the state"),
        ({"features": rl.TileCoding(0, 1)}, "cover 1 coordinates"),
        ({"epsilon": rl.decay()}, 'by="step"'),
        ({"behaviour": lambda s: 3}, "index from 0 to 2"),
        ({"behaviour": [0.5, 0.5]}, "3 probabilities"),
        ({"experience": [rl.Episode("ab", [1])]}, "numbered"),
    ],
)
def test_bad_options(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.semi_gradient_sarsa(CAR, **{"features": TILES, "steps": 5} | options)


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ((np.nan, 0, False, False), "Drift.step in .*: the next state must be finite"),
        ((0.5, np.inf, False, False), "Drift.step in state 0.\\d, action 0: the reward"),
        ((0.5, 0, False, False, {}), "must return"),
    ],
)
def test_a_readers_bad_step_is_named(answer, complaint):
    env = Drift()
    env.step = lambda *_: answer
    with pytest.raises(ValueError, match=complaint):
        rl.semi_gradient_td(env, features=rl.TileCoding(0, 1), steps=5)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"high": [1, np.inf]}, "coordinate 1 runs from 0 to inf"),
        ({"high": [0, 1]}, "low < high"),
        ({"high": [1]}, "every coordinate"),
        ({"tiles": [2, 2, 2]}, "one for each coordinate"),
        ({"tiles": 10_000}, "limit"),
        ({"tilings": 0}, "tilings"),
    ],
)
def test_bad_tiles(arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.TileCoding(**{"low": [0, 0], "high": [1, 1]} | arguments)


class Bounded:
    """Real actions, and an attribute ``actions`` that holds no labels."""

    gamma, actions = 0.8, (-1.0, 1.0)

    def reset(self, rng):
        return 1.0

    def step(self, s, a, rng):
        return s + float(np.clip(a, *self.actions)), -s * s, False, False


def test_real_actions_have_no_labels():
    assert rl.actor_critic(Bounded(), features=rl.Powers(1), sigma=1, steps=5).lengths.sum() == 5
    assert rl.sample_episodes(Bounded(), lambda s: 5, steps=1)[0].states == (1, 2)


def test_an_actor_and_its_critic_work_out_shared_features_once():
    asked = []
    rl.actor_critic(CAR, features=lambda s: asked.append(s) or [1, s[0]], steps=50, rng=0)
    assert 50 < len(asked) < 60


def test_a_wrapped_function_is_read_by_its_own_arguments():
    def of_pair(s, a):
        return [1.0, a == "go"]

    of_state = functools.wraps(of_pair)(lambda s: [1.0, 2.0, 3.0])
    passed_on = functools.wraps(of_pair)(lambda *pair: of_pair(*pair))
    for features, d in [(of_state, 3), (passed_on, 2), (functools.cache(of_pair), 2)]:
        assert rl.sarsa_lambda(rl.envs.cycle(), features=features, steps=1).w.shape == (d,)


class MaskedAfterTheStart:
    """Episodes of three steps that pay the action. Only the first step may take action 0."""

    n_actions, gamma, latest_mask = 2, 1.0, None

    def reset(self, rng):
        self.latest_mask = None
        return 0.0

    def step(self, s, a, rng):
        self.latest_mask = np.array([False, True]) if s < 2 else None
        return s + 1, float(a), s == 2, False


def test_a_state_with_no_mask_does_not_inherit_another_states():
    task = {"features": lambda s: [1.0], "episodes": 100, "rng": 0}
    for acting in [{"epsilon": 1}, {"behaviour": lambda s: [0.5, 0.5]}]:
        returns = rl.semi_gradient_sarsa(MaskedAfterTheStart(), **task, **acting).returns
        assert set(returns) == {2, 3} and 25 < (returns == 2).sum() < 75
    with pytest.raises(ValueError, match="from step but not from reset"):
        rl.semi_gradient_sarsa(MaskedAfterTheStart(), behaviour=[0.5, 0.5], **task)
