"""Gymnasium's spaces, masks and wrappers, and runs that are repeated."""

import pickle
from dataclasses import dataclass

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from gymnasium.utils import EzPickle
from gymnasium.wrappers import ClipReward, NormalizeObservation, NormalizeReward, TransformReward

import rlnotes as rl
from rlnotes import deep

ONE = Box(0, 1, (1,))


@dataclass(frozen=True)
class Fixed:
    """Always makes the same choice, and keeps a random number to tell the runs apart."""

    choice: float = 0
    interval = 4

    def init(self, key, task):
        shape = () if task.spaces.discrete else task.spaces.action_size
        return {"choice": jnp.full(shape, self.choice), "own": jax.random.uniform(key)}

    def greedy(self, state, observation):
        return state["choice"]

    def act(self, state, observation, key):
        return self.greedy(state, observation)

    def update(self, state, transitions, key):
        return state, {"reward": transitions.reward.mean()}


class Echo(Fixed):
    """Plays what it sees."""

    def greedy(self, state, observation):
        return observation


class Pointer(Fixed):
    """Plays the index of the largest thing that it sees."""

    def greedy(self, state, observation):
        return observation.argmax()


class OneStep(gymnasium.Env):
    """One step, which pays a function of an action that must be in the space."""

    def __init__(self, actions, observations=ONE, pay=np.sum, infos=({}, {})):
        self.action_space, self.observation_space = actions, observations
        self.pay, self.infos = pay, infos

    def reset(self, *, seed=None, options=None):
        space = self.observation_space
        self.seen = space.start + 1 if isinstance(space, Discrete) else space.high
        return self.seen, self.infos[0]

    def step(self, action):
        assert self.action_space.contains(action)
        return self.seen, self.pay(action), True, False, self.infos[1]


class Level(gymnasium.Env, EzPickle):
    """Shows 1,000 plus noise, or else ``shown``, and pays ``wage`` times the action."""

    observation_space, action_space = Box(0, 2000, (1,)), Box(-9000, 9000, (1,))

    def __init__(self, shown=None):
        EzPickle.__init__(self, shown)
        self.shown, self.wage = shown, 1

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self._draw(), {}

    def step(self, action):
        return self._draw(), self.wage * action[0], True, False, {}

    def _draw(self):
        return np.float32([self.shown or self.np_random.normal(1000, 10)])


class LessFirst(gymnasium.Wrapper):
    """Subtracts the first observation that it ever saw."""

    def __init__(self, env):
        super().__init__(env)
        self.first, self.restart = [], self.env.reset

    def reset(self, **options):
        observation, info = self.restart(**options)
        self.first.append(observation)
        return observation - self.first[0], info


def test_greedy_takes_and_gives_the_environments_own_numbers():
    env = OneStep(Discrete(3, start=1), Discrete(3, start=-7))
    run = deep.train_gymnasium(Pointer(), env, steps=4, rng=0, evaluate=1)
    run = pickle.loads(pickle.dumps(run))
    assert [run.greedy(x) for x in (-7, -6, -5)] == [1, 2, 3] and run.greedy([0, 0, 1]) == 3
    assert run.evaluations.tolist() == [[2, 2]] and run.returns.tolist() == [[2] * 4]
    with pytest.raises(ValueError, match="unknown state 0"):
        run.greedy(0)
    with pytest.raises(ValueError, match=r"trained for actions Discrete\(3, start=1\)"):
        deep.evaluate_gymnasium(run, OneStep(Discrete(3), env.observation_space))


@pytest.mark.parametrize(
    ("space", "choice", "played"),
    [
        (Box(0, 5, (1,), np.int64), 2.66, 3),
        (Box(-5, 5, (2, 2), np.int8), -2.66, -3),
        (Box(0, 255, (), np.uint8), 300.0, 255),
        (Box(0, 1, (1,), bool), 0.2, 0),
        (Box(0, np.inf, (1,), np.int64), -4.0, 0),
        (Box(0.1, 0.7, (1,), np.float64), 0.0, 0.1),
    ],
)
def test_a_box_gets_the_nearest_action_that_it_contains(space, choice, played):
    env = OneStep(space, Box(0, 1, (2, 3)), pay=np.mean)
    run = deep.train_gymnasium(Fixed(choice), env, steps=4, rng=0)
    action = run.greedy(env.reset()[0])
    assert space.contains(np.asarray(action)) and np.mean(action) == pytest.approx(played)
    assert run.returns[0] == pytest.approx([played] * 4)


def test_ppo_moves_away_from_a_lone_bound():
    largest = np.finfo(np.float32).max
    low, high = np.float32([[10, -np.inf, -np.inf, -largest], [np.inf, -50, np.inf, largest]])
    best = np.array([13, -51, 1, -1])
    env = OneStep(Box(low, high), pay=lambda action: -((action - best) ** 2).sum())
    agent = deep.PPO(hidden=(), learning_rate=0.02, interval=128)
    run = deep.train_gymnasium(agent, env, steps=2560, rng=0)
    assert run.greedy([1]) == pytest.approx(best, abs=0.3)


@pytest.mark.parametrize("agent", [deep.DDPG(), deep.TD3(), deep.SAC()])
@pytest.mark.parametrize(
    "space", [Box(10, np.inf), Box(0, np.inf, dtype=np.int32), Box(0, np.finfo(np.float32).max)]
)
def test_an_agent_that_squashes_its_action_refuses_an_open_end(agent, space):
    with pytest.raises(ValueError, match="bounded range"):
        deep.train_gymnasium(agent, OneStep(space), steps=4)


def test_a_mask_is_refused_only_where_it_rules_out_a_choice():
    every, none = {"action_mask": np.int8([1, 1])}, {"action_mask": np.int8([0, 0])}
    run = deep.train_gymnasium(Fixed(), OneStep(Discrete(2), infos=(every, none)), steps=4)
    masked = OneStep(Discrete(2), infos=({"action_mask": np.int8([0, 1])}, {}))
    with pytest.raises(ValueError, match="action_mask"):
        deep.evaluate_gymnasium(run, masked)
    with pytest.raises(ValueError, match="action_mask"):
        deep.train_gymnasium(Fixed(), masked, steps=4)
    assert deep.train_gymnasium(Fixed(), masked, steps=4, ignore_mask=True).returns.size == 4


def test_each_run_is_judged_behind_its_own_frozen_statistics():
    env, learned = NormalizeObservation(Level()), []

    def record(state):
        learned.append((env.obs_rms.mean[0], env.obs_rms.var[0], env.obs_rms.count))
        return 0

    run = deep.train_gymnasium(Echo(), env, steps=40, runs=3, rng=0, record_at=[], record=record)
    mean, variance, count = np.transpose(learned[1::2])
    assert np.ptp(count) == 0 and len(set(mean)) == 3 and env.obs_rms.mean == mean[0]
    expected = np.repeat((1050 - mean[:, None]) / np.sqrt(variance[:, None]), 2, axis=1)
    env.unwrapped.shown = 1050
    for judge in env, NormalizeObservation(Level(1050)):
        before = pickle.dumps(judge.obs_rms)
        scores = deep.evaluate_gymnasium(pickle.loads(pickle.dumps(run)), judge, episodes=2)
        np.testing.assert_allclose(scores, expected, rtol=1e-3)
        assert pickle.dumps(judge.obs_rms) == before and judge.update_running_mean
    with pytest.raises(ValueError, match="trained behind NormalizeObservation"):
        deep.evaluate_gymnasium(run, Level())


def test_evaluating_sees_what_training_has_learned_and_does_not_disturb_it():
    def train(evaluate):
        env = NormalizeObservation(Level(1050))
        env.unwrapped.wage = 100

        def move_the_level(state):
            """Training sees noise about 1,000, and the copy that was made before still 1,050."""
            env.unwrapped.shown = None
            return 0

        options = {"record_at": [200], "record": move_the_level, "evaluate": evaluate}
        return deep.train_gymnasium(Echo(), env, steps=400, rng=0, **options), env.obs_rms

    (plain, alone), (watched, statistics) = train(0), train(3)
    assert (plain.returns == watched.returns).all() and alone.count == statistics.count
    expected = 100 * (1050 - statistics.mean[0]) / np.sqrt(statistics.var[0])
    assert watched.evaluations[0, -1] == pytest.approx(expected, rel=1e-3)


def test_a_readers_own_wrapper_is_lent_its_state_and_gets_its_own_back():
    env, fresh = LessFirst(Level()), LessFirst(Level(1050))
    run = deep.train_gymnasium(Echo(), env, steps=4, rng=0)
    scores = deep.evaluate_gymnasium(run, fresh, episodes=2)
    assert scores[0] == pytest.approx([1050 - env.first[0][0]] * 2) and not fresh.first


@pytest.mark.parametrize(
    "aid",
    [
        lambda env: ClipReward(env, -1, 1),
        lambda env: TransformReward(NormalizeReward(env), lambda r: np.clip(r, -1, 1)),
    ],
)
def test_the_agent_learns_from_rescaled_rewards_and_is_scored_by_true_ones(aid):
    env = aid(TransformReward(OneStep(Discrete(1, start=50)), lambda r: -r))
    chain = str(env)
    run = deep.train_gymnasium(Fixed(), env, steps=4, rng=0, evaluate=1)
    assert run.metrics["reward"] == -1 and str(env) == chain
    scores = run.returns, run.evaluations, deep.evaluate_gymnasium(run, env)
    assert all((x == -50).all() for x in scores)


@pytest.mark.parametrize(
    ("train", "env"), [(deep.train, deep.CartPole()), (deep.train_gymnasium, "CartPole-v1")]
)
def test_repeat_keeps_every_agent(train, env):
    options = {"steps": 200, "record_at": [100], "record": lambda x: x | {"name": "a"}}
    run = rl.repeat(train, Fixed(), env, runs=3, rng=0, evaluate=1, **options)
    own = [float(state["own"]) for state in run.agent_states]
    assert len(set(own)) == 3 and run.history["own"][:, -1].tolist() == own
    assert run.evaluations.shape == run.recent_returns().shape == (3, 3)
    assert deep.evaluate_gymnasium(run, "CartPole-v1", episodes=2).shape == (3, 2)
    assert len(run.to_frame("episode")) == np.ma.count(run.returns)
    assert repr(run) == "Fixed: 3 runs of 200 steps"


def test_repeat_joins_several_runs_at_a_time_and_agents_that_differ():
    def experiment(rng, steps=4):
        agent = Fixed(rng.uniform())
        return deep.train_gymnasium(agent, OneStep(ONE), steps=steps, runs=2, rng=rng)

    run = rl.repeat(experiment, runs=2, rng=0)
    choices = [agent.choice for agent in run.agent]
    assert len(set(choices)) == 2 and run.returns[:, 0] == pytest.approx(choices)
    assert [run.greedy([1], i)[0] for i in range(4)] == pytest.approx(choices)
    with pytest.raises(ValueError, match="the runs differ"):
        run.joined([run, experiment(np.random.default_rng(0), steps=8)])
