"""What a model exports must be the same problem when it is solved elsewhere."""

import gymnasium as gym
import numpy as np
import pytest
from quantecon.markov import DiscreteDP

import rlnotes as rl

TAXI = next(name for name in gym.registry if name.startswith("Taxi"))


def toy_text(name):
    return rl.MDP.from_gymnasium(gym.make(name), gamma=0.9)


def ending_anywhere(seed):
    """Outcomes that terminate in live states, beside a terminal state and unavailable actions."""
    rng = np.random.default_rng(seed)
    rows = [
        (s, a, rng.integers(6), p, rng.normal(), rng.random() < 0.3)
        for s in range(5)
        for a in range(1 + s % 3)
        for p in rng.dirichlet(np.ones(4))
    ]
    return rl.MDP.from_transitions(rows, gamma=0.9, states=range(6), terminal=[5])


def paying_end():
    P = np.array([[[0.5, 0.5]], [[0, 1]]])
    return rl.MDP.from_arrays(P, [-1, 10], gamma=0.9, order="state-first", terminal=[1])


MODELS = {name: (toy_text, name) for name in ("CliffWalking-v1", TAXI, "FrozenLake-v1")}
MODELS |= {f"random {seed}": (ending_anywhere, seed) for seed in range(3)}
MODELS["paying end"] = (paying_end,)


def solved_by_quantecon(mdp):
    return DiscreteDP(mdp.R.copy(), mdp.dense_P(), mdp.gamma).solve("policy_iteration").v


@pytest.mark.parametrize("name", MODELS)
def test_every_export_has_the_models_values(name):
    make, *arguments = MODELS[name]
    mdp = make(*arguments)
    v = rl.solve(mdp).v
    expected = pytest.approx(np.pad(v, (0, len(mdp.R) - len(v))))
    assert solved_by_quantecon(mdp) == expected
    for P in mdp.P, mdp.dense_P():
        assert rl.solve(rl.MDP.from_arrays(P, mdp.R, gamma=0.9, order="state-first")).v == expected
    twin = rl.MDP.from_transitions(mdp.transitions(), gamma=0.9)
    assert rl.solve(twin).v == pytest.approx(v[list(twin.states)])


def test_the_cliff_and_the_taxi_keep_their_values_elsewhere():
    cliff = toy_text("CliffWalking-v1")
    assert solved_by_quantecon(cliff)[36] == pytest.approx(-(1 - 0.9**13) / 0.1)
    taxi = toy_text(TAXI)
    assert taxi.start @ solved_by_quantecon(taxi)[:-1] == pytest.approx(-1.26, abs=0.005)
    undiscounted = rl.MDP.from_arrays(cliff.P, cliff.R, gamma=1, order="state-first")
    assert rl.solve(undiscounted).v[36] == pytest.approx(-13)


def test_there_is_an_extra_state_only_where_an_ending_would_be_lost():
    cliff, lake = toy_text("CliffWalking-v1"), toy_text("FrozenLake-v1")
    assert (cliff.P.shape, cliff.R.shape, cliff.mean_rewards.shape) == ((196, 49), (49, 4), (48, 4))
    assert (lake.P.shape, lake.R.shape) == ((64, 16), (16, 4))
    rows = [("a", "go", "b", 1, 1, True), ("b", "go", "b", 1, 0, False)]
    assert rl.MDP.from_transitions(rows, gamma=0.9).dense_P().shape == (2, 1, 2)


def test_beliefs_stay_on_the_models_own_states():
    mdp = rl.MDP.from_transitions([("s", "go", "s", 1, 1, True)], gamma=0.9)
    assert rl.filter_beliefs(mdp, {"s": {"x": 1}}, [("go", "x")]).tolist() == [[1], [1]]
