import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import rlnotes as rl

CELLS = [(x, y) for x in range(1, 5) for y in range(1, 4) if (x, y) != (2, 2)]
MOVES = [(0, 1), (1, 0), (0, -1), (-1, 0)]
ENDS = {(4, 3): 1.0, (4, 2): -1.0}
REWARD = np.array([ENDS.get(cell, -0.04) for cell in CELLS])
IS_END = np.array([cell in ENDS for cell in CELLS])


def four_by_three(rows_of_ends="moving"):
    """Russell and Norvig's world, state first."""
    P = np.zeros((11, 4, 11))
    for s, (x, y) in enumerate(CELLS):
        for a in range(4):
            for turn, chance in (0, 0.8), (1, 0.1), (3, 0.1):
                dx, dy = MOVES[(a + turn) % 4]
                P[s, a, CELLS.index(to) if (to := (x + dx, y + dy)) in CELLS else s] += chance
    if rows_of_ends != "moving":
        P[IS_END] = np.eye(11)[IS_END, None] * (rows_of_ends == "absorbing")
    return P


def build(P, R, gamma=1, order="state-first", **options):
    options = {"states": CELLS, "terminal": list(ENDS)} | options
    return rl.MDP.from_arrays(P, R, gamma=gamma, order=order, **options)


def utilities(gamma):
    P, u = four_by_three("empty"), np.zeros(11)
    for _ in range(500):
        u = REWARD + gamma * (P @ u).max(axis=1)
    return u


EACH_KIND_OF_ROW = pytest.mark.parametrize("rows", ["moving", "absorbing", "empty"])


@EACH_KIND_OF_ROW
def test_the_four_by_three_world_has_its_published_values(rows):
    P = four_by_three(rows)
    by_action = P.transpose(1, 0, 2)
    for world in (
        build(P, REWARD),
        build(P, pd.Series(REWARD, CELLS)[::-1]),
        build(sparse.csr_array(P.reshape(-1, 11)), REWARD),
        build(by_action, REWARD, order="action-first"),
        build(list(map(sparse.csr_array, by_action)), REWARD, order="action-first"),
    ):
        v = dict(zip(CELLS, rl.solve(world).v.round(3), strict=True))
        assert (v[1, 1], v[3, 3], v[4, 3], v[4, 2]) == (0.705, 0.918, 1, -1)


@pytest.mark.parametrize("gamma", [0, 0.5, 0.9])
def test_a_terminal_reward_is_discounted_like_any_other(gamma):
    for world in build(four_by_three(), REWARD, gamma), build(four_by_three(), REWARD):
        assert rl.solve(world.replace(gamma=gamma)).v == pytest.approx(utilities(gamma))


def test_an_episode_starts_in_a_paying_end_only_on_request():
    assert build(four_by_three(), REWARD).start == pytest.approx(~IS_END / 9)
    world = build(four_by_three(), REWARD, start=(4, 2))
    (episode,) = rl.sample_episodes(world, rl.uniform_policy(world), episodes=1, rng=0)
    assert episode.rewards == (-1,)


def test_a_policy_need_not_choose_in_a_paying_end():
    world = build(four_by_three(), REWARD, 0.9)
    best = rl.solve(world).policy
    chosen = {cell: a for cell, a in zip(CELLS, best, strict=True) if cell not in ENDS}
    for policy in chosen, chosen | dict.fromkeys(ENDS), np.where(IS_END, -1, best):
        assert rl.evaluate_policy(world, policy) == pytest.approx(utilities(0.9))


def test_an_end_that_pays_nothing_stays_terminal():
    world = build(four_by_three(), np.maximum(REWARD, 0))
    assert [CELLS[s] for s in np.flatnonzero(world.terminal)] == [(4, 2)]


@EACH_KIND_OF_ROW
def test_other_layouts_do_not_drop_the_reward(rows):
    P, R = four_by_three(rows), np.tile(REWARD[:, None], 4)
    each = np.repeat(R[..., None], 11, axis=2)
    one_exit = np.where(IS_END[:, None], R * [0, 0, 0, 1], R)
    for attempt in (
        lambda: build(P, R),
        lambda: build(P, one_exit),
        lambda: build(P, each),
        lambda: build(P.transpose(1, 0, 2), each.transpose(1, 0, 2), order="action-first"),
        lambda: build(P.reshape(-1, 11), R.ravel(), pairs=np.divmod(np.arange(44), 4)),
    ):
        with pytest.raises(ValueError, match=r"state \(4, 2\).*reward of -1 is ambiguous"):
            attempt()
    with pytest.raises(ValueError, match="must be True or False"):
        build(P, np.zeros((11, 4)), terminal=ENDS)


@EACH_KIND_OF_ROW
def test_rewards_for_arriving_and_fillers_are_not_ambiguous(rows):
    P = four_by_three(rows)
    expected = np.where(IS_END, 0, utilities(1) + 0.04)
    assert rl.solve(build(P, np.broadcast_to(REWARD, P.shape))).v == pytest.approx(expected)
    for filler in 0, np.nan, -np.inf:
        R = np.where(IS_END[:, None], filler, P @ REWARD)
        assert rl.solve(build(P, R)).v == pytest.approx(expected)


@pytest.mark.parametrize("x", [0, 1e-9, -3, 5])
def test_a_terminal_state_earns_no_entropy_bonus(x):
    P = np.eye(3)[[[1, 1], [2, 2], [2, 2]]]
    mdp = rl.MDP.from_arrays(P, [1, 2, x], gamma=0.5, order="state-first", terminal=[2])
    middle = 2 + np.log(2) + 0.9 * x
    v = rl.soft_value_iteration(mdp.replace(gamma=0.9), tau=1).v
    assert v == pytest.approx([1 + np.log(2) + 0.9 * middle, middle, x])
    assert rl.evaluate_policy(mdp, np.full((3, 2), 0.5))[2] == pytest.approx(x)


def test_a_last_choice_between_equal_rewards_keeps_its_entropy_bonus():
    bandit = rl.MDP.from_transitions([("s", a, "s", 1, 3, True) for a in "ab"], gamma=0.9)
    assert rl.soft_value_iteration(bandit, tau=1).v == pytest.approx([3 + np.log(2)])
