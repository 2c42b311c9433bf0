import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy import sparse

import rlnotes as rl
from tests.models import mdps

ROWS = [("a", "x", "b", 1, 0), ("b", "x", "a", 0.5, 1), ("b", "x", "b", 0.5, 2)]


def build(rows=ROWS, **options):
    return rl.MDP.from_transitions(rows, **{"gamma": 0.9} | options)


def test_labels_keep_their_order_of_first_appearance():
    mdp = build([(2, "z", 0, 1, 0), (0, "y", 1, 1, 0), (1, "z", 2, 1, 0)])
    assert (mdp.states, mdp.actions) == ((2, 0, 1), ("z", "y"))
    assert build(states=["b", "a"]).states == ("b", "a")


def test_a_pair_with_no_row_is_unavailable():
    orchard = rl.envs.orchard()
    ripe, wait = orchard.states.index("ripe"), orchard.actions.index("wait")
    assert list(orchard.available_actions(ripe)) == [orchard.actions.index("pick")]
    assert orchard.R[ripe, wait] == -np.inf
    with pytest.raises(ValueError, match="'wait' is not available in state 'ripe'"):
        orchard.step(ripe, wait, np.random.default_rng(0))


def test_the_default_start_is_uniform_over_live_states():
    mdp = build([("a", "x", "b", 1, 0), ("b", "x", "end", 1, 0)], terminal="end")
    assert mdp.start.tolist() == [0.5, 0.5, 0]


@pytest.mark.parametrize("start", ["b", {"b": 1}, [0, 1], np.array([0, 1], dtype=np.float32)])
def test_forms_of_start(start):
    assert build(start=start).start.tolist() == [0, 1]


def test_one_next_state_can_come_with_different_rewards_and_endings():
    mdp = build([("s", "go", "s", 0.75, 1, False), ("s", "go", "s", 0.25, -3, True)], gamma=1)
    rng = np.random.default_rng(0)
    draws = [mdp.step(0, 0, rng) for _ in range(4000)]
    assert set(draws) == {(0, 1.0, False, False), (0, -3.0, True, False)}
    assert rl.agrees([terminated for _, _, terminated, _ in draws], 0.25)
    assert (mdp.P.toarray().tolist(), mdp.R.tolist()) == ([[0.75, 0.25], [0, 1]], [[0], [0]])


def test_repeated_successors_add_up():
    thirds = [(0, 0, 0, 1 / 3, 0), (0, 0, 0, 1 / 3, 0), (0, 0, 4, 1 / 3, 0)]
    assert build(thirds, terminal=[4]).dense_P()[0, 0] == pytest.approx([2 / 3, 1 / 3])


@pytest.mark.parametrize(
    ("chances", "complaint"),
    [
        ([0.6, 0.6], "sum to 1.2"),
        ([1.2, -0.2], "-0.2 is not a probability"),
        ([0.333, 0.666], "sum to 0.999"),
        ([np.nan, 1], "nan"),
        ([np.inf, 0], "inf"),
    ],
)
def test_bad_probabilities_name_the_state_and_action(chances, complaint):
    rows = [
        ("a", "x", "a", 1, 0),
        *(("b", "y", s, p, 0) for s, p in zip("ab", chances, strict=True)),
    ]
    with pytest.raises(ValueError, match=f"state 'b', action 'y'.*{complaint}"):
        build(rows)
    P = [[[1, 0], [0, 0]], [[0, 0], chances]]
    with pytest.raises(ValueError, match=f"state 'b', action 'y'.*{complaint}"):
        rl.MDP.from_arrays(
            P, np.zeros((2, 2)), gamma=0.9, order="state-first", states="ab", actions="xy"
        )


@pytest.mark.parametrize(
    ("rows", "options", "complaint"),
    [
        ([], {}, "no transitions"),
        ([("a", "x", "a", 1)], {}, "row 1 must be"),
        ([("a", "x", "a", 1, np.nan)], {}, "state 'a', action 'x': the reward"),
        ([("a", "x", "a", "1", 0)], {}, "state 'a', action 'x': the probability"),
        ([("high", "x", "hihg", 1, 0)], {}, "'hihg' has no available action.*mean 'high'"),
        (ROWS, {"terminal": ["b"]}, "state 'b', action 'x': a terminal state"),
        (ROWS, {"start": "B"}, "unknown state 'B'. Did you mean 'b'"),
        (ROWS, {"start": {"a": 0.7}}, "start: the probabilities sum to 0.7"),
        (ROWS, {"states": ["a"]}, "unknown state 'b'"),
        (ROWS, {"states": "aab"}, "'a' is listed twice"),
        (ROWS[:1], {"terminal": "b", "start": "b"}, "cannot start in the terminal state"),
        (ROWS, {"gamma": 1.1}, "gamma must be between 0 and 1"),
        (ROWS, {"gamma": np.nan}, "gamma must be a finite number"),
    ],
)
def test_bad_tables_are_refused(rows, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        build(rows, **options)


def test_rows_may_be_a_data_frame_or_a_generator():
    for rows in (pd.DataFrame(ROWS), pd.DataFrame(ROWS).to_numpy(), iter(ROWS)):
        assert build(rows).transitions() == build().transitions()


def test_single_precision_thirds_are_accepted_and_normalised():
    P = np.full((3, 1, 3), 1 / 3, dtype=np.float32)
    mdp = rl.MDP.from_arrays(P, np.ones((3, 1)), gamma=0.999, order="state-first")
    assert rl.evaluate_policy(mdp) == pytest.approx(1000, rel=1e-10)


STATE_FIRST = np.array([np.eye(2), np.eye(2)])  # action a leads to state a


@pytest.mark.parametrize(
    ("P", "order"),
    [
        (STATE_FIRST, "state-first"),
        (STATE_FIRST.tolist(), "state-first"),
        (sparse.csr_matrix(STATE_FIRST.reshape(4, 2)), "state-first"),
        (STATE_FIRST.transpose(1, 0, 2), "action-first"),
        ([sparse.csr_array(STATE_FIRST[:, a]) for a in range(2)], "action-first"),
    ],
)
def test_every_layout_gives_the_same_model(P, order):
    mdp = rl.MDP.from_arrays(P, [[0, 0], [1, 1]], gamma=0.5, order=order)
    assert rl.solve(mdp).v == pytest.approx([1, 2])


@pytest.mark.parametrize(
    ("P", "R", "order", "complaint"),
    [
        (np.ones((2, 3, 3)) / 3, np.zeros((3, 2)), "state-first", "its shape is"),
        (np.ones((3, 2, 3)) / 3, np.zeros((2, 3)), "state-first", "R must have shape"),
        (STATE_FIRST, np.zeros((2, 2)), "rows", "order must be"),
        (sparse.eye_array(2), np.zeros((2, 1)), "action-first", "list of A sparse"),
        (STATE_FIRST, [[0, np.nan], [0, 0]], "state-first", "state 0, action 1: the reward"),
    ],
)
def test_bad_arrays_are_refused(P, R, order, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.MDP.from_arrays(P, R, gamma=0.9, order=order)


def test_a_zero_row_or_minus_infinity_masks_an_action():
    P = STATE_FIRST.copy()
    P[0, 1] = 0
    mdp = rl.MDP.from_arrays(P, [[0, 0], [-np.inf, 0]], gamma=0.9, order="state-first")
    assert mdp.available.tolist() == [[True, False], [False, True]]


def test_arrays_need_not_be_special_in_terminal_states():
    mdp = rl.MDP.from_arrays(
        STATE_FIRST, -np.ones((2, 2)), gamma=1, order="state-first", terminal=[1]
    )
    assert rl.solve(mdp).v.tolist() == [-1, 0]


@given(mdps())
def test_both_constructors_round_trip(mdp):
    same = {"gamma": mdp.gamma, "terminal": "end", "states": mdp.states, "actions": mdp.actions}
    for twin in (
        rl.MDP.from_transitions(mdp.transitions(), **same),
        rl.MDP.from_arrays(mdp.P, mdp.R, order="state-first", **same),
        pickle.loads(pickle.dumps(mdp)),
    ):
        np.testing.assert_allclose(rl.solve(twin).q, rl.solve(mdp).q, atol=1e-10)


def test_a_model_cannot_change_behind_its_solvers_back():
    robot = rl.envs.cleaning_robot()
    before = rl.solve(robot).v
    with pytest.raises(AttributeError, match="replace"):
        robot.gamma = 0.5
    with pytest.raises(ValueError, match="read-only"):
        robot.R[0, 0] = 5
    changed = robot.replace(gamma=0.5, start="low")
    assert rl.solve(changed).v[0] == pytest.approx(38 / 21)
    assert changed.reset(np.random.default_rng(0)) == 1
    assert (rl.solve(robot).v == before).all()
    assert copy.deepcopy(robot) is robot


def test_a_huge_dense_copy_is_refused():
    with pytest.raises(ValueError, match="limit is 50,000,000"):
        rl.envs.random_mdp(8000, 1, rng=0).dense_P()
