import numpy as np
import pytest
from hypothesis import given, settings
from scipy.stats import wasserstein_distance

import rlnotes as rl
from tests.models import ReadersCopy, mdps, seeds


def distance(atoms, p, q):
    return (atoms[1] - atoms[0]) * abs(np.cumsum(p - q, axis=-1)).sum(axis=-1).max()


def test_mass_that_lands_on_an_atom_is_kept():
    atoms = np.arange(3)
    projected = rl.categorical_projection(1 + 0.5 * atoms, [0.2, 0.3, 0.5], atoms)
    assert projected == pytest.approx([0, 0.35, 0.65])


def test_values_beyond_the_atoms_go_to_the_ends():
    assert rl.categorical_projection([-9, 1e300], [0.25, 0.75], range(3)).tolist() == [
        0.25,
        0,
        0.75,
    ]


@given(seed=seeds)
def test_the_projection_keeps_the_mean_and_moves_mass_by_half_a_gap_at_most(seed):
    rng = np.random.default_rng(seed)
    atoms = np.linspace(-1, 2, rng.integers(2, 20))
    values, mass = rng.uniform(-1, 2, 5), rng.dirichlet(np.ones(5))
    p = rl.categorical_projection(values, mass, atoms)
    assert p.min() >= 0 and (p.sum(), p @ atoms) == pytest.approx((1, mass @ values))
    assert wasserstein_distance(values, atoms, mass, p) <= (atoms[1] - atoms[0]) / 2


@settings(max_examples=25)
@given(mdp=mdps(), seed=seeds)
def test_the_operator_contracts_even_when_the_atoms_are_too_narrow(mdp, seed):
    atoms = np.linspace(-1, 1, 7)
    operator = rl.categorical_operator(mdp, rl.uniform_policy(mdp), atoms=atoms)
    p, q = np.random.default_rng(seed).dirichlet(np.full(7, 0.2), size=(2, mdp.n_states))
    assert distance(atoms, operator(p), operator(q)) <= mdp.gamma * distance(atoms, p, q) + 1e-12


def test_two_opposite_guesses_about_a_coin_close_in_at_the_rate_gamma():
    coin = rl.MDP.from_transitions([(0, "toss", 0, 0.5, r) for r in (0, 1)], gamma=0.9)
    atoms = np.linspace(0, 10, 51)
    operator, (low, high) = rl.categorical_operator(coin, atoms=atoms), np.eye(51)[[[0], [-1]]]
    for _ in range(100):
        low, high = operator(low), operator(high)
    assert distance(atoms, low, high) == pytest.approx(10 * 0.9**100)
    assert low @ atoms == pytest.approx(5, abs=1e-3)


def test_listed_returns_by_hand():
    rows = [("a", "go", "b", 0.5, 1), ("a", "go", "end", 0.5, 2)]
    rows += [("b", "go", "end", 0.5, r) for r in (2, 6)] + [("b", "stay", "b", 1, 0)]
    mdp = rl.MDP.from_transitions(rows, gamma=0.5, start="a", terminal=["end"])
    values, probabilities = rl.return_distribution(mdp, {"b": "go"})
    assert (values.tolist(), probabilities.tolist()) == ([2, 4], [0.75, 0.25])
    with pytest.raises(ValueError, match="revisit"):
        rl.return_distribution(mdp, rl.uniform_policy(mdp))


def test_too_many_paths_are_refused():
    rows = [(s, "go", s + 1, 0.01, r) for s in range(9) for r in range(100)]
    with pytest.raises(ValueError, match="1,000,000"):
        rl.return_distribution(rl.MDP.from_transitions(rows, gamma=1, start=0, terminal=[9]))


def test_listing_iterating_and_learning_agree_on_the_voyage():
    ship, atoms = rl.envs.voyage(gamma=1), np.linspace(-8, 16, 49)  # every return is an atom
    values, probabilities = rl.return_distribution(ship)
    assert values @ probabilities == pytest.approx(0.8 * 8 - 0.2 * 6)
    exact = rl.categorical_projection(values, probabilities, atoms)
    operator, table = rl.categorical_operator(ship, atoms=atoms), np.eye(49)[: ship.n_states]
    assert operator(operator(operator(table)))[0] == pytest.approx(exact)
    runs = rl.repeat(rl.categorical_td, ship, runs=100, rng=0, atoms=atoms, episodes=2000)
    assert rl.agrees(runs.probabilities[:, 0], exact)


@settings(max_examples=10)
@given(mdp=mdps(gammas=(0.0, 0.5, 0.9)), seed=seeds)
def test_the_means_are_those_of_td_compiled_or_not(mdp, seed):
    policy, atoms = rl.uniform_policy(mdp), np.linspace(-100, 100, 12)
    options = {"episodes": 8, "max_steps": 6, "initial": 1, "record_at": [0, 3], "rng": seed}
    td = rl.td0(mdp, policy, **options)
    for env in (mdp, ReadersCopy(mdp)):
        run = rl.categorical_td(env, policy, atoms=atoms, **options)
        assert run.history == pytest.approx(td.history, abs=1e-9)
        assert run.probabilities @ atoms == pytest.approx(td.v, abs=1e-9)


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
@pytest.mark.parametrize("ends", [(0, 100), (-2.5, 0), (-9, -1.5)])
def test_atoms_that_cut_off_the_returns_are_refused(ends, scale):
    rows = [("s", "go", "end", 1 / 3, scale * r) for r in (-3, -2, -1)]
    mdp, atoms = rl.MDP.from_transitions(rows, gamma=1, terminal=["end"]), np.linspace(*ends, 51)
    options = {"episodes": 300, "alpha": rl.decay(), "rng": 0}
    with pytest.raises(ValueError, match=r"state 's' has the mean .* Widen the atoms"):
        rl.categorical_td(ReadersCopy(mdp), atoms=scale * atoms, **options)
    run = rl.categorical_td(ReadersCopy(mdp), atoms=scale * np.arange(-3, 0), **options)
    assert run.probabilities[0] == pytest.approx([1 / 3] * 3, abs=0.12)


def test_a_state_that_was_never_seen_has_no_distribution():
    rows = [("seen", "go", "end", 1, 1), ("unseen", "go", "end", 1, 1)]
    mdp = rl.MDP.from_transitions(rows, gamma=1, start="seen", terminal=["end"])
    run = rl.categorical_td(mdp, atoms=[0, 1], episodes=1, alpha=1)
    p = dict(zip(mdp.states, run.probabilities.tolist(), strict=True))
    assert (p["seen"], p["unseen"]) == ([0, 1], [None, None])


def test_learning_bootstraps_through_a_time_limit():
    loop = rl.envs.leaky_loop(stay=1, gamma=0.9)
    run = rl.categorical_td(loop, atoms=range(21), episodes=1000, max_steps=5, rng=0)
    assert run.probabilities[0, 10] == pytest.approx(1)


@pytest.mark.parametrize(
    "atoms", [51, [0], [1, 0], [0, 0], [0, 1, 3], [0, np.inf], [-1e308, 0, 1e308], [[0, 1]]]
)
def test_bad_atoms_are_refused(atoms):
    with pytest.raises(ValueError, match="atoms"):
        rl.categorical_td(rl.envs.voyage(), atoms=atoms, episodes=1)


def test_bad_distributions_are_refused():
    with pytest.raises(ValueError, match="same length"):
        rl.categorical_projection([0, 1], [1], [0, 1])
    with pytest.raises(ValueError, match="sum to 2"):
        rl.categorical_projection([0, 1], [1, 1], [0, 1])
    operator = rl.categorical_operator(rl.envs.voyage(), atoms=[0, 1])
    with pytest.raises(ValueError, match="shape"):
        operator([0.5, 0.5])
    with pytest.raises(ValueError, match="state 'port'"):
        operator(np.zeros((5, 2)))
