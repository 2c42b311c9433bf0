import numpy as np
import pytest

import rlnotes as rl
from rlnotes.running import time_limit
from tests.models import ReadersCopy, endless_reward

LIFE = 50_000


def machine(gamma=1.0, life=LIFE):
    rows = [("up", "run", "up", 1 - 1 / life, 1), ("up", "run", "failed", 1 / life, 1)]
    return rl.MDP.from_transitions(rows, gamma=gamma, terminal=["failed"])


class Timer:
    """Ends after exactly 25,000 steps, although its state never changes."""

    n_states, n_actions, gamma = 1, 1, 1.0

    def reset(self, rng):
        self.left = 25_000
        return 0

    def step(self, s, a, rng):
        self.left -= 1
        return 0, 1.0, self.left == 0, False


@pytest.mark.parametrize("gamma", [1, 0.99999])
@pytest.mark.parametrize(
    "learner",
    [rl.mc_prediction, rl.mc_control, rl.off_policy_mc_prediction, rl.off_policy_mc_control],
)
def test_monte_carlo_finds_the_life_of_a_reliable_machine(learner, gamma):
    run = learner(machine(gamma), episodes=400, rng=0)
    exact = 1 / (1 - gamma * (1 - 1 / LIFE))
    deviation = LIFE * 2**0.5  # no less than that of the return after any visit
    assert abs(run.v[0] - exact) < 3 * deviation / 400**0.5
    assert not run.truncated.any()
    if learner is not rl.off_policy_mc_control:  # which averages over every visit
        returns = run.returns if gamma == 1 else (1 - gamma**run.lengths) / (1 - gamma)
        assert run.v[0] == pytest.approx(returns.mean())


@pytest.mark.parametrize("learner", [rl.td0, rl.q_learning, rl.gradient_mc, rl.reinforce])
def test_reported_returns_are_those_of_whole_episodes(learner):
    assert learner(Timer(), episodes=1, rng=0).returns.tolist() == [25_000]


def test_real_valued_states_are_not_cut_either():
    timer = Timer()
    timer.n_states = None
    run = rl.gradient_mc(timer, features=lambda s: [1.0], alpha=1, episodes=1)
    assert run.w.tolist() == [25_000]


def test_sampled_episodes_and_simulations_are_whole():
    assert rl.mc_estimates(rl.sample_episodes(Timer(), episodes=1), gamma=1) == {0: 25_000}
    search = rl.mcts(machine(), "up", simulations=400, rng=0)
    assert search.truncated == 0 and abs(search.q[0] - LIFE) < 4 * LIFE / 400**0.5


def test_a_discounted_episode_goes_on_while_it_meets_new_states():
    rows = [(s, "on", s + 1, 1, 1) for s in range(12_000)]
    corridor = rl.MDP.from_transitions(rows, gamma=0.9, start=0, terminal=[12_000])
    v = rl.mc_prediction(corridor, episodes=2).v
    np.testing.assert_allclose(v, 10 * (1 - 0.9 ** np.arange(12_000, -1, -1)))


@pytest.mark.parametrize(("gamma", "length"), [(0.9, 10_000), (0.9999, 139_149)])
def test_an_endless_episode_is_cut_once_the_discount_has_done_its_work(gamma, length):
    run = rl.mc_prediction(endless_reward().replace(gamma=gamma), episodes=2)
    assert run.lengths.tolist() == [length] * 2 and run.truncated.all()
    assert run.v[0] == pytest.approx(1 / (1 - gamma), rel=1e-6)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(time_limit, "LONG_WAIT", 200_000)
    monkeypatch.setattr(time_limit, "SHORT_WAIT", 20_000)


@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize("learner", [rl.td0, rl.mc_prediction, rl.mc_control, rl.sample_episodes])
def test_an_endless_episode_with_no_discount_is_an_error_however_many_are_asked_for(learner):
    endless = rl.MDP.from_transitions([("s", "go", "s", 0.5, r) for r in (0, 1)], gamma=1)
    with pytest.raises(ValueError, match=r"may never terminate.*max_steps="):
        learner(endless, episodes=10**9)
    learner(endless, episodes=2, max_steps=300_000)


@pytest.mark.usefixtures("impatient")
def test_a_policy_that_is_learning_is_forgiven_a_rare_endless_episode():
    rows = [("in", "stay", "in", 0.5, -1), ("in", "stay", "in", 0.5, -2)]
    rows += [("in", "leave", "out", 1, -1)]
    room = rl.MDP.from_transitions(rows, gamma=1, terminal=["out"])
    run = rl.mc_control(room, episodes=50, epsilon=0, initial=[[0, -5], [0, 0]], rng=0)
    assert run.lengths.tolist() == [20_000] + [1] * 49


def test_where_moves_are_certain_a_policy_that_is_learning_is_soon_seen_to_circle():
    run = rl.q_learning(endless_reward(gamma=1), episodes=2)
    assert run.lengths.tolist() == [10_000] * 2


@pytest.mark.filterwarnings("ignore:the learned greedy policy")
def test_a_readers_cliff_is_seen_to_have_no_chance():
    cliff = rl.envs.cliff_walking()
    own, table = (rl.mc_control(env, episodes=20, rng=1) for env in (ReadersCopy(cliff), cliff))
    assert own.truncated.any() and own.lengths.max() < 100_000
    assert own.lengths[-1] == table.lengths[-1]


def test_a_readers_machine_is_not_taken_for_a_circle():
    rows = [("up", a, "up", 1 - 1 / LIFE, 1) for a in "xy"]
    rows += [("up", a, "failed", 1 / LIFE, 1) for a in "xy"]
    own = ReadersCopy(rl.MDP.from_transitions(rows, gamma=1, terminal=["failed"]))
    run = rl.mc_control(own, episodes=4, rng=0)
    assert not run.truncated.any() and run.lengths.max() > 20_000


def test_an_episode_too_long_to_keep_is_not_cut_in_silence():
    with pytest.raises(ValueError, match="too long"):
        rl.mc_prediction(endless_reward().replace(gamma=1), episodes=1, max_steps=10**9)
