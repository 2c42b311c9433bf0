import numpy as np
import pytest

import rlnotes as rl


def test_the_gamblers_moves():
    assert rl.envs.gambler(0.25, goal=4).transitions() == [
        (1, 1, 2, 0.25, 0, False),
        (1, 1, 0, 0.75, 0, True),
        (2, 1, 3, 0.25, 0, False),
        (2, 1, 1, 0.75, 0, False),
        (2, 2, 4, 0.25, 1, True),
        (2, 2, 0, 0.75, 0, True),
        (3, 1, 4, 0.25, 1, True),
        (3, 1, 2, 0.75, 0, False),
    ]


def test_the_gamblers_values_by_hand():
    assert rl.envs.gambler_values(0.4)[[0, 25, 50, 75, 100]] == pytest.approx(
        [0, 0.16, 0.4, 0.64, 0]
    )
    assert rl.envs.gambler_values(0.5, goal=7)[:-1] == pytest.approx(np.arange(7) / 7)
    assert rl.envs.gambler_values(2 / 3, goal=3) == pytest.approx([0, 4 / 7, 6 / 7, 0])


@pytest.mark.parametrize("goal", [2, 3, 37, 100])
@pytest.mark.parametrize("p", [0, 0.001, 0.3, 0.5, 0.5 + 1e-12, 0.6, 1])
def test_the_formulas_solve_the_optimality_equation(p, goal):
    v = rl.envs.gambler_values(p, goal)
    backed_up = rl.action_values(rl.envs.gambler(p, goal), v).max(axis=1)
    assert backed_up == pytest.approx(v, rel=1e-12, abs=0)


@pytest.fixture(scope="module")
def rental():
    return rl.envs.car_rental()


@pytest.mark.parametrize(("stocks", "move"), [((0, 0), 0), ((7, 1), 3), ((18, 6), -5)])
def test_a_day_of_the_model_is_a_day_of_the_story(rental, stocks, move):
    rng, days = np.random.default_rng(0), 100_000
    morning = np.minimum(np.add(stocks, [-move, move]), 20)
    rented = np.minimum(morning, rng.poisson([3, 4], (days, 2)))
    evening = np.minimum(morning - rented + rng.poisson([3, 2], (days, 2)), 20)
    s, a = rental.states.index(stocks), rental.actions.index(move)
    assert rl.agrees(10 * rented.sum(axis=1) - 2 * abs(move), rental.R[s, a])
    chances = rental.P[[s * rental.n_actions + a]].toarray()[0]
    counts = np.bincount(evening @ [21, 1], minlength=441)
    assert (np.abs(counts - days * chances) < 5 * np.sqrt(days * chances) + 5).all()


def test_jacks_answer(rental):
    best = rl.policy_iteration(rental, initial=dict.fromkeys(rental.states, 0))
    assert best.iterations == 5
    assert [best.optimal_actions[s] for s in [(20, 0), (0, 20), (0, 0)]] == [[5], [-4], [0]]
    assert rl.value_iteration(rental).v == pytest.approx(best.v, rel=0, abs=1e-8)


def test_only_cars_that_are_there_can_be_moved(rental):
    moves = [rental.actions[a] for a in rental.available_actions(rental.states.index((2, 1)))]
    assert moves == [-1, 0, 1, 2]


def test_a_rental_with_no_custom_earns_nothing():
    assert not rl.solve(rl.envs.car_rental(capacity=2, requests=(0, 0), returns=(0, 1))).v.any()


@pytest.mark.parametrize(
    ("build", "options", "complaint"),
    [
        (rl.envs.gambler, {"p": 1.5}, "p must be between"),
        (rl.envs.gambler, {"goal": 1}, "goal must be a whole number"),
        (rl.envs.gambler_values, {"goal": 10**9}, "limit is 2,000"),
        (rl.envs.car_rental, {"capacity": 100}, "lower capacity"),
        (rl.envs.car_rental, {"requests": 3}, "one for each site"),
        (rl.envs.car_rental, {"returns": (1, -1)}, "returns must not be negative"),
    ],
)
def test_bad_settings(build, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        build(**options)
