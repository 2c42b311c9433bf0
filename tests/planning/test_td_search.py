"""TD search's default exploration must not lock on to the first route that it finds."""

import numpy as np
import pytest

import rlnotes as rl


def share_of_optimal_choices(problem, state, searches):
    optimal = rl.solve(problem).optimal[problem.states.index(state)]
    rng = np.random.default_rng(0)
    actions = [
        rl.td_search(problem, state, simulations=1000, rng=rng).action for _ in range(searches)
    ]
    return optimal[actions].mean()


@pytest.mark.parametrize(
    ("problem", "state"),
    [(rl.envs.dyna_maze(), (3, 3)), (rl.envs.prize_tree(), "root")],
    ids=["a route that is hard to find", "a route that punishes exploring"],
)
def test_the_default_exploration_finds_the_best_action(problem, state):
    # The true shares are about 0.99, so the margin is five standard errors or more.
    assert share_of_optimal_choices(problem, state, searches=400) > 0.955
