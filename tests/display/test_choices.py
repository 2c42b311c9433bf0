import numpy as np
import pytest

import rlnotes as rl
from rlnotes.display.figures import render


def test_dots_show_probabilities_and_crosses_what_is_unavailable():
    rows = [("$a_$", "<x>", "é", 1, 0), ("$a_$", "$^$", "é", 1, 0), ("é", "<x>", "end", 1, 0)]
    mdp = rl.MDP.from_transitions(rows, gamma=1, terminal="end")
    ax = rl.plot.policy(mdp, {"$a_$": {"<x>": 0.25, "$^$": 0.75}})
    dots, crosses = ax.collections
    assert dots.get_offsets().tolist() == [[0, 0], [0, 1], [1, 0]]
    assert dots.get_sizes() / dots.get_sizes()[-1] == pytest.approx([0.25, 0.75, 1])
    assert crosses.get_offsets().tolist() == [[1, 1]]
    render(ax)  # neither label is a formula that matplotlib could typeset


@pytest.mark.parametrize(
    ("shape", "complaint"), [((41, 2), "states.* limit is 40"), ((2, 21), "actions.* limit is 20")]
)
def test_a_problem_that_is_too_large_is_refused(shape, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.plot.policy(rl.envs.random_mdp(*shape, rng=0), np.zeros(shape[0]))
