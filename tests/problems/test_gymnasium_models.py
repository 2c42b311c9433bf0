import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.utils.env_checker import check_env
from hypothesis import given, settings
from hypothesis import strategies as st

import rlnotes as rl
from tests.models import mdps

TAXI = next(name for name in gym.registry if name.startswith("Taxi"))
TOY_TEXT = [
    ("FrozenLake-v1", {}),
    ("FrozenLake-v1", {"is_slippery": False}),
    ("FrozenLake8x8-v1", {}),
    ("CliffWalking-v1", {}),
    ("CliffWalking-v1", {"is_slippery": True}),
    (TAXI, {}),
    (TAXI, {"is_rainy": True}),
]


@pytest.mark.parametrize(("name", "options"), TOY_TEXT)
def test_the_solution_satisfies_the_tables_own_bellman_equation(name, options):
    env = gym.make(name, **options)
    best = rl.solve(rl.MDP.from_gymnasium(env, gamma=0.95))
    for s, actions in env.unwrapped.P.items():
        for a, outcomes in actions.items():
            q = sum(p * (r + 0.95 * best.v[t] * (not ends)) for p, t, r, ends in outcomes)
            assert best.q[s, a] == pytest.approx(q, abs=1e-9)
    assert best.v == pytest.approx(best.q.max(axis=1))


@pytest.mark.parametrize(("name", "options"), TOY_TEXT)
def test_the_optimal_policy_earns_its_value_in_gymnasium_itself(name, options):
    env = gym.make(name, **options)
    mdp = rl.MDP.from_gymnasium(env, gamma=0.95)
    best = rl.solve(mdp)
    played = rl.envs.GymnasiumEnv(env, gamma=0.95)
    returns = [
        e.returns(0.95)[0] + e.truncated * 0.95 ** len(e) * best.v[e.states[-1]]
        for e in rl.sample_episodes(played, best.policy, episodes=200, rng=0)
    ]
    assert rl.agrees(returns, mdp.start @ best.v)


def test_repeated_successors_add_up_and_holes_are_terminal():
    lake = rl.MDP.from_gymnasium(gym.make("FrozenLake-v1"), gamma=1)
    assert lake.dense_P()[0, 0, [0, 4]] == pytest.approx([2 / 3, 1 / 3])
    assert np.flatnonzero(lake.terminal).tolist() == [5, 7, 11, 12, 15]
    assert rl.solve(lake).v[0] == pytest.approx(14 / 17)


def test_a_fall_from_the_cliff_ends_nothing():
    cliff = rl.MDP.from_gymnasium(gym.make("CliffWalking-v1"), gamma=1)
    assert cliff.step(36, 1, np.random.default_rng(0)) == (36, -100, False, False)
    assert cliff.start @ rl.solve(cliff).v == pytest.approx(-13)


class Shaped(FrozenLakeEnv):
    def step(self, a):
        s, r, *rest = super().step(a)
        return s, r - 1, *rest


class TimeLimit(gym.RewardWrapper):
    """Named like a harmless wrapper."""


def lake():
    return gym.make("FrozenLake-v1")


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: gym.wrappers.TransformReward(lake(), abs), "TransformReward"),
        (lambda: gym.wrappers.TransformAction(lake(), abs, None), "TransformAction"),
        (lambda: gym.wrappers.FlattenObservation(lake()), "FlattenObservation"),
        (lambda: gym.wrappers.TimeLimit(gym.wrappers.StickyAction(lake(), 0.5), 9), "Sticky"),
        (lambda: TimeLimit(lake()), "wrapper TimeLimit"),
        (Shaped, "its own step"),
        (lambda: gym.make(TAXI, fickle_passenger=True), "fickle"),
        (lambda: gym.make("Blackjack-v1"), "no table"),
        (lambda: gym.make("CartPole-v1"), "no table"),
        (lambda: "FrozenLake-v1", "gymnasium.make"),
    ],
)
def test_a_table_that_may_not_be_the_truth_is_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        rl.MDP.from_gymnasium(make(), gamma=0.9)


@pytest.mark.filterwarnings("error")
@settings(max_examples=20, deadline=None, derandomize=True)
@given(mdps())
def test_an_export_passes_gymnasiums_check_and_keeps_its_values(mdp):
    env = mdp.to_gymnasium(max_steps=50)
    check_env(env.unwrapped)
    again = rl.MDP.from_gymnasium(env, gamma=mdp.gamma)
    assert rl.solve(again).v == pytest.approx(rl.solve(mdp).v)
    assert np.array_equal(again.available, mdp.available)
    assert again.start == pytest.approx(mdp.start)


def test_an_export_masks_stays_put_and_truncates():
    rows = [("a", "x", "b", 1, 1), ("b", "y", "a", 1, 2)]
    env = rl.MDP.from_transitions(rows, gamma=0.9, start="a").to_gymnasium(max_steps=3)
    assert env.reset(seed=0)[1]["action_mask"].tolist() == [1, 0]
    *step, info = env.step(1)
    assert (step, info["unavailable"]) == ([0, -2.0, False, False], True)
    *step, info = env.step(0)
    assert (step, info["unavailable"]) == ([1, 1.0, False, False], False)
    assert env.step(np.array(1))[:4] == (0, 2.0, False, True)
    with pytest.raises(ValueError, match="index from 0 to 1"):
        env.step(2)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(mdps(gammas=(0.0, 0.9, 1.0)), st.sampled_from([-100, 0, 100]), st.sampled_from([0, 1e-9, 1]))
def test_no_unavailable_action_is_optimal_for_an_agent_that_ignores_masks(mdp, shift, scale):
    same = {"gamma": mdp.gamma, "states": mdp.states, "actions": mdp.actions, "terminal": "end"}
    rows = [(*row[:4], scale * (row[4] + shift)) for row in mdp.transitions()]
    mdp = rl.MDP.from_transitions(rows, **same)
    table = mdp.to_gymnasium().unwrapped.P
    rows = [(s, a, t, p, r, end) for s in table for a in table[s] for p, t, r, end in table[s][a]]
    unmasked = rl.MDP.from_transitions(rows, gamma=mdp.gamma, states=table, actions=mdp.actions)
    assert unmasked.available.all()
    assert np.array_equal(rl.solve(unmasked).optimal, rl.solve(mdp).optimal)
    assert rl.solve(unmasked).v == pytest.approx(rl.solve(mdp).v, abs=1e-12 * scale, rel=1e-9)


def test_a_policy_learned_without_the_mask_names_real_actions():
    rows = [("a", "x", "b", 1, -5), ("b", "y", "end", 1, -5), ("b", "z", "end", 1, -9)]
    mdp = rl.MDP.from_transitions(rows, gamma=0.9, terminal="end", start="a")
    env, rng, q = mdp.to_gymnasium(), np.random.default_rng(0), np.zeros(mdp.shape)
    s, _ = env.reset(seed=0)
    for a in rng.integers(3, size=500):
        s_next, r, terminated, *_ = env.step(a)
        q[s, a] = r + 0.9 * q[s_next].max()
        s = env.reset()[0] if terminated else s_next
    assert (q == q.max(axis=1, keepdims=True))[:2].tolist() == rl.solve(mdp).optimal[:2].tolist()
