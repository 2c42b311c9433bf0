"""Inputs that people bring, where a wrong reading would raise no error of its own."""

import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from gymnasium.envs.toy_text import FrozenLakeEnv
from quantecon.markov import DiscreteDP
from scipy import sparse

import rlnotes as rl

COLUMNS = ["state", "action", "next_state", "probability", "reward"]
# The states first appear in the order 0, 2, 1, and no episode ends.
ROWS = [(0, 0, 2, 1, 0), (0, 1, 1, 1, 1), (1, 0, 0, 1, 5), (1, 1, 1, 1, 0)]
ROWS += [(2, 0, 0, 1, 0), (2, 1, 2, 1, 3)]
POLICY = {0: 0, 1: 0, 2: 1}
# pymdptoolbox's forest, action first
FOREST = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1.0, 0, 0]] * 3])
HARVEST = np.array([[0.0, 0], [0, 1], [4, 2]])


@pytest.fixture(autouse=True)
def plain_python(monkeypatch):
    monkeypatch.setattr("numba.config.DISABLE_JIT", True)


def model(rows=ROWS, **options):
    return rl.MDP.from_transitions(rows, gamma=0.9, **options)


def forest(P=FOREST, R=HARVEST, order="action-first", **options):
    return rl.MDP.from_arrays(P, R, gamma=0.9, order=order, **options)


def held(matrices):
    array = np.empty(len(matrices), dtype=object)
    for i, matrix in enumerate(matrices):
        array[i] = matrix
    return array


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: rl.evaluate_policy(model(), pd.Series(POLICY)),
        lambda: model(start=pd.Series([0, 1.0, 0])),
        lambda: model(terminal=pd.Series([False, True, False])),
        lambda: rl.td0(model(), POLICY, steps=1, initial=pd.Series([1.0, 2, 3])),
        lambda: rl.Table({"v": pd.Series([1, 2, 3])}, rows=model().states),
    ],
)
def test_a_default_index_that_could_be_labels_is_refused(attempt):
    with pytest.raises(ValueError, match="may be positions or labels"):
        attempt()


def test_a_short_default_index_can_only_be_labels():
    assert model(start=pd.Series([0.25, 0.75])).start.tolist() == [0.25, 0, 0.75]


def test_a_series_of_actions_holds_labels_or_indices():
    named = model([(s, "ab"[a], *rest) for s, a, *rest in ROWS], states=range(3))
    expected = rl.policy_table(named, [0, 0, 1])
    for series in pd.Series(list("aab")), pd.Series(POLICY), pd.Series(POLICY)[::-1]:
        assert np.array_equal(rl.policy_table(named, series), expected)
    with pytest.raises(ValueError, match="labels or their indices"):
        rl.policy_table(model(states=range(3), actions=[1, 0]), pd.Series(POLICY))


def test_columns_that_mean_something_else_are_refused():
    frame = pd.DataFrame(ROWS, columns=COLUMNS)
    flags = [0, 1, 0, 0, 0, 0]
    with pytest.raises(ValueError, match="drop 'promotion'"):
        model(frame.assign(promotion=flags))
    with pytest.raises(ValueError, match="negate the column 'cost'"):
        model(frame.rename(columns={"reward": "cost"}))
    for name in "done", "terminated", 5:
        frame[name] = flags
        assert model(frame).outcomes.terminated.sum() == 1
        del frame[name]


@pytest.mark.parametrize("index", [True, False])
def test_record_arrays_are_read_by_name(index):
    records = pd.DataFrame(ROWS, columns=COLUMNS).iloc[:, ::-1].to_records(index=index)
    assert model(records).transitions() == model().transitions()


@pytest.mark.parametrize("mask", [[0, 0, 1], np.array([0.0, 0, 1]), [False, True]])
def test_a_faulty_mask_does_not_pass_for_states_0_and_1(mask):
    with pytest.raises(ValueError, match="mask of 3 booleans"):
        forest(terminal=mask)


@pytest.mark.parametrize("terminal", [{1: False, 2: True}, np.array(2)])
def test_other_forms_of_terminal(terminal):
    mdp = forest(R=HARVEST * [[1], [1], [0]], terminal=terminal)
    assert mdp.terminal.tolist() == [False, False, True]


def test_pymdptoolbox_layouts():
    paid = np.broadcast_to(HARVEST.T[:, :, None], FOREST.shape)
    blocks = [[sparse.csr_matrix(m) for m in array] for array in (FOREST, paid)]
    for P in FOREST, held(FOREST), blocks[0], held(blocks[0]):
        for R in HARVEST, sparse.csr_matrix(HARVEST), paid, held(paid), blocks[1], held(blocks[1]):
            assert rl.solve(forest(P, R)).v == pytest.approx([26.244, 29.484, 33.484])
    assert np.allclose(forest(R=[1, 2, 3]).R, [[1, 1], [2, 2], [3, 3]])


def test_a_reward_for_each_transition_is_kept():
    paid = np.arange(18.0).reshape(FOREST.shape)
    by_state = forest(FOREST.transpose(1, 0, 2), paid.transpose(1, 0, 2), "state-first")
    for mdp in forest(R=paid), by_state:
        assert all(r == paid[a, s, s_next] for s, a, s_next, _, r, _ in mdp.transitions())
    with pytest.raises(ValueError, match="the shape of P"):
        forest(R=paid[:1])


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_quantecons_listed_pairs(form):
    s, a = [2, 0, 1, 1], [1, 0, 1, 0]
    P, R = form(FOREST[a, s]), HARVEST[s, a]
    mdp = forest(P, R, "state-first", pairs=(s, a))
    assert mdp.available.tolist() == [[True, False], [True, True], [False, True]]
    in_order = np.lexsort((a, s))
    theirs = DiscreteDP(R[in_order], P[in_order], 0.9, *np.array([s, a])[:, in_order])
    assert rl.solve(mdp).v == pytest.approx(theirs.evaluate_policy(rl.solve(mdp).policy))
    with pytest.raises(ValueError, match="each state in pairs"):
        forest(P, R, "state-first", pairs=([3, 0, 1, 1], a))
    with pytest.raises(ValueError, match="sum to 2"):
        forest(P, R, "state-first", pairs=(s, [1, 0, 1, 1]))


def test_data_frames_of_probabilities_go_by_label():
    backwards = [pd.DataFrame(P, list("xyz"), list("xyz")).iloc[:, ::-1] for P in FOREST]
    for states in None, "xyz":
        assert np.array_equal(forest(backwards, states=states).dense_P(), forest().dense_P())


def test_a_long_row_may_carry_the_error_of_single_precision():
    def spread(n):
        return model([(0, 0, i, (1 + 3e-6) / n, 0) for i in range(n)], terminal=range(1, n))

    assert spread(3_000).P[[0]].sum() == pytest.approx(1, abs=1e-12)
    with pytest.raises(ValueError, match=r"sum to 1\.000003"):
        spread(3)


def test_too_many_pairs_are_refused():
    class Wide:
        n_states, n_actions, gamma, reset, step = 10**7, 10**4, 0.9, None, None

    with pytest.raises(ValueError, match="limit is 100,000,000"):
        model([(i, f"to {i + 1}", i + 1, 1, -1) for i in range(20_000)], terminal=[20_000])
    with pytest.raises(ValueError, match="limit is 100,000,000"):
        rl.q_learning(Wide(), steps=1)


def test_a_gymnasium_subclass_may_not_move_the_start():
    class NearTheGoal(FrozenLakeEnv):
        def reset(self, **options):
            self.s = 14
            return 14, {}

    with pytest.raises(ValueError, match="its own reset"):
        rl.MDP.from_gymnasium(NearTheGoal(), gamma=0.9)


def test_a_learner_warns_of_an_end_that_was_not_declared():
    rows = [("a", "go", "end", 1, 1), ("end", "go", "end", 1, 0)]
    with pytest.warns(UserWarning, match="'end' can never be left"):
        rl.q_learning(model(rows), steps=10)
    with warnings.catch_warnings(action="error"):
        rl.q_learning(model(rows, terminal="end"), steps=10)
        rl.q_learning(model(rows), steps=10, max_steps=2)
        rl.q_planning(model(rows), steps=10)


@pytest.mark.parametrize(
    ("learner", "options"),
    [
        (rl.mc_prediction, {"policy": POLICY}),
        (rl.off_policy_mc_prediction, {"policy": POLICY, "visits": "first"}),
        (rl.mc_control, {}),
        (rl.off_policy_mc_control, {}),
        (rl.forward_sarsa_lambda, {}),
    ],
)
def test_one_unfinished_episode_is_not_passed_off_as_a_result(learner, options):
    with pytest.warns(UserWarning, match="one unfinished episode"):
        learner(model(), steps=50, rng=0, **options)
    with warnings.catch_warnings(action="error"):
        learner(model(), steps=50, max_steps=10, rng=0, **options)


@pytest.mark.parametrize(
    "learner", [rl.mc_prediction, rl.mc_control, rl.gradient_mc, rl.forward_td_lambda, rl.reinforce]
)
def test_an_episode_that_is_stored_has_a_limit(learner, monkeypatch):
    monkeypatch.setattr("rlnotes.core.limits.KEPT_STEPS", 20)
    run = learner(rl.envs.cycle().replace(gamma=0.1), steps=50, max_steps=10**9, rng=0)
    assert run.lengths.tolist() == [20, 20, 10] and run.truncated.all()
    with pytest.raises(ValueError, match="to cut it without bias"):
        learner(rl.envs.cycle().replace(gamma=0.9), steps=50, max_steps=10**9, rng=0)


class Flip:
    """Goes to and fro between 0 and 1, and pays the action."""

    n_actions, gamma = 2, 0.9

    def __init__(self, style):
        self.style = style

    def reset(self, rng):
        self.own = np.zeros(1)
        return self.own

    def step(self, s, a, rng):
        state = {"fresh": s.copy(), "given": s, "own": self.own}[self.style]
        state[0] = 1 - state[0]
        return state, float(a), False, False


@pytest.mark.parametrize("style", ["given", "own"])
def test_a_state_may_be_changed_in_place(style):
    def careless(s):
        s *= 2
        return [1 - s[0] / 2, s[0] / 2]

    def weights(env, features):
        return rl.off_policy_td(env, lambda s: s[0] > 0, features=features, steps=50, rng=0).w

    expected = weights(Flip("fresh"), lambda s: [1 - s[0], s[0]])
    assert np.array_equal(weights(Flip(style), careless), expected)


@pytest.mark.parametrize("as_function", [False, True])
def test_each_run_is_read_through_its_own_random_features(as_function):
    def experiment(rng):
        x = rng.normal(size=(3, 4))
        if as_function:
            features = lambda s: x[int(s[0])]  # noqa: E731
            return rl.semi_gradient_td(Flip("fresh"), 1, features=features, steps=20, rng=rng)
        return rl.semi_gradient_td(model(), POLICY, features=x, steps=20, rng=rng)

    states = [[0.0], [1.0]] if as_function else None
    runs = rl.repeat(experiment, runs=3, rng=0)
    singly = rl.repeat(lambda rng: experiment(rng).values(states), runs=3, rng=0)
    assert np.array_equal(runs.values(states), singly)
    with pytest.raises(ValueError, match="different features"):
        runs.values(states, w=runs.w.mean(axis=0))


def test_equal_features_serve_any_weights():
    def experiment(rng):
        return rl.semi_gradient_td(Flip("fresh"), 1, features=lambda s: s + 1, steps=5, rng=rng)

    assert rl.repeat(experiment, runs=3, rng=0).values([np.ones(1)], w=[4.0]).tolist() == [8]


def test_repeat_refuses_runs_that_order_their_states_differently():
    orders = iter([[0, 1, 2], [2, 1, 0]])
    with pytest.raises(ValueError, match=r"differ in \.mdp"):
        rl.repeat(lambda rng: rl.solve(model(states=next(orders))), runs=2, workers=1)
    alike = rl.repeat(lambda rng: rl.q_learning(model(), steps=2, record_at=[1], rng=rng), runs=2)
    assert alike.record_at.tolist() == [1]


def test_repeat_keeps_masks_and_labels():
    def repeated(*results):
        each = iter(results)
        return rl.repeat(lambda rng: next(each), runs=len(results), workers=1)

    holed = np.ma.array([1, 2], mask=[False, True])
    assert repeated(holed, holed).tolist() == [[1, None]] * 2
    counts = pd.Series({"a": 1, "b": 2})
    assert repeated(counts, counts).tolist() == [[1, 2]] * 2
    assert [series["a"] for series in repeated(counts, counts[::-1])] == [1, 1]
    with pytest.raises(ValueError, match="cannot be copied"):
        rl.repeat(lambda data, rng: 0, (x for x in "ab"), runs=2)


def test_the_measures_compare_like_with_like():
    v = pd.Series({"a": 1, "b": 2})
    with pytest.raises(ValueError, match="different orders"):
        rl.rms_error(v, v[::-1])
    holed = np.ma.array([[1.0, 0]], mask=[[False, True]])
    with pytest.raises(ValueError, match="has no data"):
        rl.rms_error(holed, [1, 2])
    assert rl.rms_error(holed, [1, 2], where=np.array([True, False])) == 0
    samples = [[0.9, -np.inf], [1.1, -np.inf]]
    assert rl.agrees(samples, [1, -np.inf]) and not rl.agrees(samples, [2, -np.inf])


def test_a_script_prints_words_and_no_pixels():
    script = """
import matplotlib, rlnotes as rl
matplotlib.use("agg")
rl.show(rl.plot.axes(), caption="Empty.")
rl.explore(lambda x: rl.plot.axes(), x=[1, 2])
rl.show_source(rl.td0)
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert b"Empty." in printed and b"def td0_loop" in printed and len(printed) < 1_000
