import numpy as np
import pytest
from hypothesis import given, settings

import rlnotes as rl
from tests.models import ReadersCopy, endless_reward, mdps, seeds

BOTH = pytest.mark.parametrize(
    "method", [rl.empirical_value_iteration, rl.empirical_policy_iteration]
)


class Simulator(ReadersCopy):
    """A reader's class that starts from the state it is given, and cuts every episode short."""

    def step(self, s, a, rng):
        assert not self.mdp.terminal[s]
        return *self.mdp.step(s, a, rng)[:3], True


def test_without_noise_it_is_value_iteration():
    grid = rl.envs.jump_grid()
    run = rl.empirical_value_iteration(grid, samples=2, iterations=5, record_at=range(1, 6), rng=0)
    v = np.zeros(grid.n_states)
    for q in run.history:
        assert np.allclose(q, rl.action_values(grid, v))
        v = q.max(axis=1)
    assert len(run.history) == 5 and np.array_equal(run.v, v)


def test_the_operator_reads_its_argument():
    loop = rl.envs.loop(gamma=0.9)
    for initial, backed_up in [(0, 1), (10, 10), ({"s": 20}, 19)]:
        run = rl.empirical_value_iteration(loop, samples=1, iterations=1, initial=initial)
        assert run.v == pytest.approx([backed_up])


def test_without_noise_it_is_policy_iteration():
    switch, start = rl.envs.switch(), {0: 0, 1: 0}
    run = rl.empirical_policy_iteration(
        switch, samples=1, iterations=3, horizon=400, initial_policy=start, record_at=[1, 2, 3]
    )
    assert np.allclose(run.history[0], rl.action_values(switch, rl.evaluate_policy(switch, start)))
    assert np.allclose(run.q, rl.solve(switch).q)
    assert run.policies[-1].tolist() == run.policy.tolist() == [1, 1]


@pytest.mark.parametrize(
    ("gamma", "horizon", "q"), [(0.5, 2, 1.75), (0.5, None, 2 - 0.5**10), (0, None, 1), (1, 3, 4)]
)
def test_a_rollout_stops_at_the_horizon(gamma, horizon, q):
    run = rl.empirical_policy_iteration(
        endless_reward(gamma), samples=3, rollouts=2, iterations=1, horizon=horizon
    )
    assert run.q.item() == pytest.approx(q)


@BOTH
def test_nothing_follows_an_outcome_that_ends_the_episode(method):
    mdp = rl.MDP.from_transitions([("s", "go", "s", 1, 1, True)], gamma=0.9)
    assert method(mdp, samples=2, iterations=5).q.item() == 1


@BOTH
@settings(max_examples=10)
@given(mdp=mdps(gammas=(0.0, 0.5, 0.9)), seed=seeds)
def test_a_readers_simulator_gives_the_compiled_numbers(method, mdp, seed):
    ours, theirs = (method(env, samples=3, iterations=3, rng=seed) for env in (mdp, Simulator(mdp)))
    assert np.allclose(ours.q, theirs.q, rtol=1e-12)
    assert np.array_equal(np.isfinite(ours.q), mdp.available)
    assert (ours.q[mdp.terminal] == 0).all()


def test_rollouts_and_the_look_ahead_are_unbiased():
    robot, policy = rl.envs.cleaning_robot(), {"high": "explore", "low": "explore"}
    options = {"samples": 20, "iterations": 1, "horizon": 300, "initial_policy": policy}
    runs = rl.repeat(rl.empirical_policy_iteration, robot, runs=300, rng=0, **options)
    assert rl.agrees(runs.q, rl.action_values(robot, rl.evaluate_policy(robot, policy)))
    assert "mean of 300 runs" in repr(runs)


@BOTH
def test_many_samples_find_the_optimal_policy(method):
    orchard = rl.envs.orchard()
    run = method(orchard, samples=2000, iterations=40, rng=0)
    assert np.array_equal(run.policy, rl.solve(orchard).policy)


def floor_errors(gamma, ns, runs):
    ring = rl.envs.ring(gamma=gamma)
    v = rl.solve(ring).v
    options = {"runs": runs, "rng": 0, "iterations": round(4 / (1 - gamma)), "initial": v}
    return np.array(
        [rl.repeat(rl.empirical_value_iteration, ring, samples=n, **options).v - v for n in ns]
    )


def slope(ns, errors):
    return np.polyfit(np.log(ns), np.log(abs(errors).max(axis=2).mean(axis=1)), 1)[0]


def test_the_floor_falls_as_one_over_root_n_and_is_within_its_bound():
    ns, gamma, delta = 4 ** np.arange(1, 7), 0.3, 0.05
    errors = floor_errors(gamma, ns, runs=100)
    assert slope(ns, errors) == pytest.approx(-0.5, abs=0.05)
    width = 2 * abs(rl.envs.ring().outcomes.reward).max() / (1 - gamma)
    bound = width / (1 - gamma) * np.sqrt(np.log(2 * np.e * 12 / (1 - gamma) / delta) / (2 * ns))
    assert (abs(errors).max(axis=2) > bound[:, None]).mean(axis=1).max() <= delta


@settings(max_examples=20)
@given(mdp=mdps(gammas=(0.0, 0.5, 0.9)), seed=seeds)
def test_the_policy_loses_at_most_twice_the_tables_error_at_each_step(mdp, seed):
    best = rl.solve(mdp)
    run = rl.empirical_value_iteration(mdp, samples=4, iterations=30, rng=seed)
    loss = rl.max_error(rl.evaluate_policy(mdp, run.policy), best.v)
    assert loss <= 2 * rl.max_error(run.q, best.q) / (1 - mdp.gamma) + 1e-9


def test_at_a_large_discount_the_floor_is_steeper_and_mostly_bias():
    ns = 4 ** np.arange(5)
    errors = floor_errors(0.99, ns, runs=30)
    assert slope(ns, errors) < -0.6
    assert errors[0].mean() > 0.8 * abs(errors[0]).max(axis=1).mean()


@BOTH
def test_a_class_that_ignores_the_state_is_refused(method):
    with pytest.raises(ValueError, match="must start from s"):
        method(ReadersCopy(rl.envs.ring()), samples=1, iterations=1)


@BOTH
def test_a_class_with_a_clock_is_reset_and_the_original_left_alone(method):
    class Timed(Simulator):
        def reset(self, rng):
            self.time = 0
            return super().reset(rng)

        def step(self, s, a, rng):
            self.time += 1
            return *self.mdp.step(s, a, rng)[:3], self.time >= 5

    ring = rl.envs.ring()
    timed = Timed(ring)
    ours, theirs = (method(env, samples=2, iterations=2, rng=0) for env in (ring, timed))
    assert np.allclose(ours.q, theirs.q) and not hasattr(timed, "time")


@BOTH
def test_a_changing_problem_is_refused(method):
    with pytest.raises(ValueError, match="two models"):
        method(rl.envs.blocking_maze(), samples=1, iterations=1)


@BOTH
@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"samples": 0}, "samples must be"),
        ({"samples": 10**10}, "the limit is"),
        ({"iterations": 0}, "iterations must be"),
        ({"record_at": [10**6]}, "record_at must lie between"),
        ({"rng": "zero"}, "rng must be"),
    ],
)
def test_bad_options(method, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        method(rl.envs.ring(), **{"samples": 1, "iterations": 1} | options)


def test_bad_rollouts():
    ring, options = rl.envs.ring(), {"samples": 1, "iterations": 1}
    with pytest.raises(ValueError, match="give horizon="):
        rl.empirical_policy_iteration(ring.replace(gamma=1), **options)
    with pytest.raises(ValueError, match="must be deterministic"):
        rl.empirical_policy_iteration(ring, initial_policy=rl.uniform_policy(ring), **options)


@BOTH
def test_overflow_is_reported(method):
    mdp = rl.MDP.from_transitions([("s", "go", "s", 1, 1e308)], gamma=0.9)
    with pytest.raises(ValueError, match="overflowed"):
        method(mdp, samples=1, iterations=5)
