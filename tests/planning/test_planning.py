"""Q-planning and the searches, which step a model from states of their own choosing."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings

import rlnotes as rl
from tests.models import ReadersCopy, endless_reward, mdps, seeds

TREE = rl.envs.prize_tree()
every_search = pytest.mark.parametrize("search", [rl.mcts, rl.td_search])


def q_planning(model, state, *, simulations, rng):
    """Q-planning, called as a search is."""
    return rl.q_planning(model, steps=10 * simulations, alpha=0.5, rng=rng)


every_planner = pytest.mark.parametrize("plan", [q_planning, rl.mcts, rl.td_search])


class ReadersModel(ReadersCopy):
    def step(self, s, a, rng):
        return self.mdp.step(s, a, rng)


class Corridor:
    """It does not say that state 4 is terminal, and has no valid answer there."""

    n_states, n_actions, gamma = 5, 2, 0.9

    def reset(self, rng):
        self.clock = 0
        return 0

    def step(self, s, a, rng):
        self.clock += 1
        s_next = s + 1 if a == 1 else max(s - 1, 0)
        return s_next, float(s_next == 4), s_next == 4, self.clock >= 2


@every_planner
@settings(max_examples=5)
@given(mdp=mdps(), seed=seeds)
def test_compiled_and_plain_python_agree(plan, mdp, seed):
    fast, plain = (plan(model, 0, simulations=20, rng=seed) for model in (mdp, ReadersModel(mdp)))
    np.testing.assert_allclose(fast.q, plain.q, atol=1e-12)


@every_planner
@pytest.mark.parametrize("mdp", [TREE, rl.envs.orchard(), rl.envs.dyna_maze()])
def test_a_class_that_ignores_s_is_refused(plan, mdp):
    with pytest.raises(ValueError, match="must start from s"):
        plan(ReadersCopy(mdp), mdp.states[0], simulations=5, rng=0)


@every_planner
def test_a_changing_problem_is_refused(plan):
    with pytest.raises(ValueError, match="two models"):
        plan(rl.envs.shortcut_maze(), (0, 0), simulations=5, rng=0)


@every_planner
def test_planning_leaves_the_readers_episode_alone(plan):
    corridor = Corridor()
    corridor.clock = 77
    plan(corridor, 1, simulations=5, rng=0)
    assert corridor.clock == 77


@every_planner
def test_termination_is_the_end_even_in_a_state_that_has_a_value(plan):
    once = rl.MDP.from_transitions([("s", "go", "s", 1, 1, True)], gamma=0.9)
    assert plan(once, "s", simulations=50, rng=0).q.ravel() == pytest.approx([1])


@every_planner
def test_the_models_own_time_limit_is_not_the_end(plan):
    class Hurried(ReadersModel):
        def step(self, s, a, rng):
            return 0, 1.0, False, True

    found = plan(Hurried(endless_reward(0.5)), "s", simulations=300, rng=0)
    assert found.q.ravel() == pytest.approx([2], abs=1e-3)


def test_q_planning_tends_to_the_exact_values():
    orchard = rl.envs.orchard()
    options = {"steps": 100_000, "alpha": rl.decay(rate=0.05), "record_at": [1000, 100_000]}
    runs = rl.repeat(rl.q_planning, orchard, runs=20, rng=0, **options)
    early, late = rl.max_error(runs.history, rl.solve(orchard).q).mean(axis=0)
    assert late < 0.1 and late < early / 4
    assert (np.isfinite(runs.q) == orchard.available).all()


def test_q_planning_finds_the_states_of_a_class_that_lists_no_ends():
    run = rl.q_planning(Corridor(), steps=2000, alpha=1, rng=0)
    assert run.v == pytest.approx([0.729, 0.81, 0.9, 1, 0])


@every_search
def test_the_root_choice_and_its_value_tend_to_the_optimum(search):
    runs = rl.repeat(search, TREE, "root", runs=20, rng=0, simulations=30_000)
    assert (runs.action == 0).all() and (runs.visits.sum(axis=1) == 30_000).all()
    assert runs.q[:, 0].mean() == pytest.approx(0.9, abs=0.04)
    assert "mean of 20 runs" in repr(runs)


@every_search
def test_a_choice_after_chance_depends_on_how_it_fell(search):
    rows = [("toss", "a", side, 0.5, 0) for side in "ab"] + [("toss", "b", "end", 1, 0.7)]
    rows += [(side, call, "end", 1, side == call) for side in "ab" for call in "ab"]
    game = rl.MDP.from_transitions(rows, gamma=1, terminal=["end"])
    found = search(game, "toss", simulations=20_000, rng=0)
    assert found.action == 0 and found.q == pytest.approx([1, 0.7], abs=0.05)


@every_search
def test_unavailable_actions_are_never_taken(search):
    found = search(ReadersModel(rl.envs.orchard(0.5)), "ripe", simulations=30, rng=0)
    assert (found.action, found.q[1], found.visits[1]) == (0, -np.inf, 0)


@every_search
def test_the_choice_among_equals_is_fair_and_never_an_untried_action(search):
    even = rl.MDP.from_transitions([("s", a, "s", 1, -1, True) for a in "ab"], gamma=1)
    runs = rl.repeat(search, even, "s", runs=300, rng=0, simulations=1)
    assert rl.agrees(runs.action, 0.5) and (runs.action == runs.visits.argmax(axis=1)).all()


def test_a_cut_simulation_counts_the_value_of_its_last_state():
    search = partial(rl.mcts, endless_reward(), "s", simulations=9, max_steps=5)
    assert search().q == pytest.approx([4.0951]) and search().truncated == 9
    assert search(cut_values=10).q == pytest.approx([10])
    cut = rl.td_search(endless_reward(), "s", simulations=500, max_steps=5, alpha=0.5)
    assert cut.q == pytest.approx([10])


def test_the_tree_gains_a_node_for_each_simulation_and_keeps_count():
    nodes = rl.mcts(rl.envs.ring(), 0, simulations=200, rng=0).nodes
    assert len(nodes.state) == 201
    arrivals = np.zeros_like(nodes.visits)
    np.add.at(arrivals, (nodes.parent[1:], nodes.action[1:]), 1 + nodes.visits[1:].sum(axis=1))
    assert (arrivals == nodes.visits).all()


def test_the_unit_of_reward_does_not_matter():
    rows = [(*row[:4], 1024 * row[4]) for row in TREE.transitions()]
    rich = rl.MDP.from_transitions(rows, gamma=1, start="root", terminal=TREE.terminal)
    small, large = (rl.mcts(tree, "root", simulations=300, rng=0) for tree in (TREE, rich))
    assert (small.visits == large.visits).all()


@pytest.mark.filterwarnings("error")
def test_a_search_without_a_bonus_runs_cleanly_as_plain_python():
    fast, plain = (
        rl.mcts(model, "root", simulations=30, exploration=0, rng=0)
        for model in (TREE, ReadersModel(TREE))
    )
    assert (fast.visits == plain.visits).all()


def test_the_rollout_policy_is_followed():
    maze = rl.envs.dyna_maze()
    best = rl.solve(maze)
    found = rl.mcts(maze, (2, 0), simulations=4, rollout=best.policy, rng=0)
    assert found.q == pytest.approx(best.q[maze.states.index((2, 0))])


@pytest.mark.parametrize(
    ("search", "options", "complaint"),
    [
        (rl.mcts, {"state": "LLL"}, "is terminal"),
        (rl.td_search, {"state": "rot"}, "Did you mean 'root'"),
        (rl.td_search, {"simulations": 0}, "simulations must be"),
        (rl.td_search, {"max_steps": 0}, "max_steps"),
        (rl.mcts, {"simulations": 10**8}, "limit"),
        (rl.mcts, {"exploration": -1}, "exploration must not"),
        (rl.mcts, {"cut_values": [1, 2]}, "cut_values must be"),
    ],
)
def test_bad_options(search, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        search(TREE, **{"state": "root", "simulations": 5} | options)
