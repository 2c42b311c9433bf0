import itertools
import warnings
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings

import rlnotes as rl
from rlnotes.running.acting import EpsilonGreedy
from rlnotes.running.schedules import exploration_rate
from tests.models import ReadersCopy, mdps, seeds
from tests.tabular import test_learners as contract

predict, control = rl.off_policy_mc_prediction, rl.off_policy_mc_control
ordinary = partial(predict, sampling="ordinary")
every_learner = pytest.mark.parametrize("learner", [predict, ordinary, control])

FIELD = rl.envs.gridworld("..G\n...", gamma=0.9, step_reward=0, goal_reward=1)
# Episodes loop, a state has one action only, and rewards come at every step.
ERRANDS = rl.MDP.from_transitions(
    [
        ("A", "x", "B", 1, 1),
        ("A", "y", "end", 1, 2),
        ("B", "x", "A", 0.3, -1),
        ("B", "x", "C", 0.7, 0),
        ("B", "y", "end", 1, 0.5),
        ("C", "y", "end", 1, 3),
    ],
    gamma=0.9,
    terminal=["end"],
)
KEEN = {"A": {"x": 0.8, "y": 0.2}, "B": {"x": 0.7, "y": 0.3}}


def choice(*rewards):
    rows = [("s", a, "end", 1, r) for a, r in enumerate(rewards)]
    return rl.MDP.from_transitions(rows, gamma=1, terminal=["end"])


def pulls(actions, rewards):
    return [rl.Episode(["s", "end"], [rewards[a]], [a]) for a in actions]


def leaning(p):
    return {"s": {0: p, 1: 1 - p}}


def aimed(learner, policy):
    return partial(learner, **{"target" if learner is control else "policy": policy})


# These learners need to be told what chose recorded actions, so they cannot join the shared lists.
@every_learner
@pytest.mark.parametrize(
    "promise",
    [
        contract.test_a_time_limit_is_not_the_end,
        contract.test_termination_is_the_end_even_in_a_state_that_has_a_value,
        contract.test_an_endless_episode_is_cut_and_reported,
        contract.test_the_signature_spells_out_the_options,
        contract.test_a_misspelt_option_gets_a_suggestion,
        partial(contract.test_history_holds_what_a_shorter_run_would_have_learned, unit="steps"),
        partial(contract.test_history_holds_what_a_shorter_run_would_have_learned, unit="episodes"),
        partial(contract.test_bad_options, options={"alpha": 0}, complaint="alpha must be"),
    ],
)
def test_the_promises_of_every_learner(learner, promise):
    promise(learner)


def test_unavailable_actions_are_never_taken():
    contract.test_unavailable_actions_are_never_taken(control)


@every_learner
@settings(max_examples=10)
@given(mdp=mdps(), seed=seeds)
def test_compiled_and_plain_python_give_the_same_run(learner, mdp, seed):
    options = {"episodes": 8, "max_steps": 6, "alpha": rl.decay(power=0.7), "rng": seed}
    if learner is not control:
        options["policy"] = rl.epsilon_greedy_policy(mdp.R, 0.5)
    fast, plain = (learner(env, **options) for env in (mdp, ReadersCopy(mdp)))
    np.testing.assert_allclose(contract.estimate(fast), contract.estimate(plain), atol=1e-12)
    assert (fast.returns == plain.returns).all()


def test_a_state_value_counts_the_first_ratio_and_an_action_value_does_not():
    data = {"behaviour": leaning(0.5), "experience": pulls([0, 0, 1], [1, 5])}
    assert ordinary(choice(1, 5), leaning(0.8), **data).v[0] == pytest.approx(26 / 15)
    assert predict(choice(1, 5), leaning(0.8), **data).v[0] == pytest.approx(13 / 9)
    assert control(choice(1, 5), target=leaning(0.8), **data).q[0] == pytest.approx([1, 5])


@pytest.mark.parametrize(("n", "weighted_mean"), [(1, 0.5), (2, 0.7), (5, 0.850)])
def test_exact_means_over_all_batches(n, weighted_mean):
    def mean(learner):
        learn = partial(learner, choice(1, 0), leaning(0.9), behaviour=leaning(0.5))
        batches = itertools.product([0, 1], repeat=n)
        return np.mean([learn(experience=pulls(batch, [1, 0])).v[0] for batch in batches])

    assert mean(ordinary) == pytest.approx(0.9)
    assert mean(predict) == pytest.approx(weighted_mean, abs=5e-4)


@pytest.mark.parametrize("visits", ["first", "every"])
def test_the_running_estimates_are_the_two_formulas(visits):
    target, b = {"A": KEEN["A"], "B": "x"}, rl.uniform_policy(ERRANDS)
    pi, index = rl.policy_table(ERRANDS, target), ERRANDS.states.index
    episodes = rl.sample_episodes(ERRANDS, b, episodes=200, rng=0)
    rhos, returns = [], []
    for episode in episodes:
        pairs = [
            (index(s), ERRANDS.actions.index(a))
            for s, a in zip(episode.states, episode.actions, strict=False)
        ]
        times = [t for t, state in enumerate(episode.states) if state == "A"]
        for t in times[:1] if visits == "first" else times:
            rhos.append(np.prod([pi[pair] / b[pair] for pair in pairs[t:]]))
            returns.append(episode.returns(0.9)[t])
    data = {"behaviour": b, "experience": episodes, "visits": visits, "initial": 7}
    total = np.dot(rhos, returns)
    assert ordinary(ERRANDS, target, **data).v[0] == pytest.approx(total / len(rhos))
    assert predict(ERRANDS, target, **data).v[0] == pytest.approx(total / sum(rhos))


@pytest.mark.parametrize("learner", [predict, ordinary])
@pytest.mark.parametrize("alpha", [rl.decay(), 0.3, rl.linear_decay(1, over=5)])
def test_on_policy_it_is_plain_monte_carlo(learner, alpha):
    options = {"episodes": 50, "max_steps": 3, "alpha": alpha, "rng": 0}
    plain = rl.mc_prediction(ERRANDS, KEEN, **options)
    assert learner(ERRANDS, KEEN, behaviour=KEEN, **options).v == pytest.approx(plain.v)


def test_ordinary_sampling_is_unbiased():
    runs = rl.repeat(ordinary, ERRANDS, KEEN, runs=500, rng=0, episodes=50)
    assert rl.agrees(runs.v, rl.evaluate_policy(ERRANDS, KEEN))
    assert not rl.agrees(runs.v, rl.evaluate_policy(ERRANDS, rl.uniform_policy(ERRANDS)))


@every_learner
@pytest.mark.parametrize("max_steps", [2, 100])
def test_a_fixed_target_is_learned_with_or_without_a_time_limit(learner, max_steps):
    v = rl.evaluate_policy(ERRANDS, KEEN)
    exact = rl.action_values(ERRANDS, v) if learner is control else v
    options = {"episodes": 20_000, "max_steps": max_steps, "behaviour": rl.uniform_policy(ERRANDS)}
    runs = rl.repeat(aimed(learner, KEEN), ERRANDS, runs=20, rng=0, **options)
    known = np.isfinite(exact)
    assert rl.agrees(contract.estimate(runs)[:, known], exact[known])


@pytest.mark.parametrize(
    "acting",
    [{"behaviour": rl.uniform_policy(FIELD)}, {"epsilon": 0.5}, {"epsilon": rl.decay(end=0.5)}],
)
def test_control_finds_the_optimal_values(acting):
    best, run = rl.solve(FIELD), control(FIELD, episodes=30_000, rng=0, **acting)
    assert rl.max_error(run.q, best.q) < 0.02  # the closest two distinct values differ by 0.08
    assert rl.evaluate_policy(FIELD, run.policy) == pytest.approx(best.v)


def test_control_stops_where_the_episode_leaves_the_greedy_policy():
    def q_after(last_action, reward):
        episode = rl.Episode(["A", "B", "end"], [1, reward], ["x", last_action])
        return control(ERRANDS, behaviour=KEEN, experience=[episode], initial=0).q[0, 0]

    assert q_after("y", 0.5) == pytest.approx(1.45) and q_after("y", -0.5) == 0


def test_control_learns_costs_unless_it_is_told_to_start_high():
    corridor = rl.envs.gridworld("..G")
    learn = partial(control, corridor, behaviour=rl.uniform_policy(corridor), episodes=5000, rng=0)
    with pytest.warns(UserWarning, match="never terminates"):
        assert (learn(initial=0).q[0] == 0).all()
    assert rl.max_error(learn().q, rl.solve(corridor).q) < 0.1
    assert rl.max_error(learn(initial=-100).q, rl.solve(corridor).q) < 0.1


@every_learner
def test_a_behaviour_must_cover_the_target(learner):
    learn = partial(aimed(learner, leaning(0.9)), choice(1, 0), behaviour={"s": 1}, episodes=100)
    with pytest.raises(ValueError, match="in state 's' the target may take 0"):
        learn()
    assert learn(check_coverage=False, rng=0).v[0] == 0


@every_learner
def test_an_action_that_neither_policy_takes_is_no_fault(learner):
    run = aimed(learner, {"s": 0})(choice(1, 0), behaviour={"s": 0}, episodes=5, rng=0)
    assert run.v[0] == 1


@pytest.mark.parametrize(
    "acting", [{"behaviour": {"s": 1}}, {"epsilon": 0}, {"epsilon": rl.linear_decay(1, over=9)}]
)
def test_the_greedy_target_needs_every_action(acting):
    with pytest.raises(ValueError, match="in state 's' the target may take 0"):
        control(choice(1, 0), episodes=5, **acting)


@every_learner
@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        ({"experience": pulls([0], [1, 0])}, "needs behaviour="),
        ({"experience": pulls([1], [1, 0]), "behaviour": {"s": 0}}, "takes 1 in state 's'"),
        ({"experience": [rl.Episode(["s", "end"], [1])], "behaviour": {"s": 0}}, "no actions"),
    ],
)
def test_experience_must_say_how_it_was_chosen(learner, data, complaint):
    with pytest.raises(ValueError, match=complaint):
        aimed(learner, {"s": 0})(choice(1, 0), **data)


def test_an_unknown_kind_of_sampling():
    with pytest.raises(ValueError, match="sampling must be"):
        predict(ERRANDS, KEEN, episodes=1, sampling="plain")


def test_an_epsilon_greedy_actor_reports_the_probability_that_its_choice_had():
    q, rng = np.array([[0.3, 0, 0.1 + 0.2, -np.inf]]), np.random.default_rng(0)
    actor = EpsilonGreedy(q, exploration_rate(rl.decay(), np.zeros(3, np.int64), 1))
    for n in range(1, 6):
        expected = rl.epsilon_greedy_policy(q[0], 1 / n)
        assert [actor.probability(0, a) for a in range(4)] == pytest.approx(expected)
        a, probability = actor.act_with_probability(0, rng)
        assert probability == pytest.approx(expected[a])


def test_the_result_passes_over_an_action_that_has_no_return():
    run = control(choice(-1, -5), behaviour=leaning(0.5), experience=pulls([1], [-1, -5]))
    assert run.estimated[0].tolist() == [False, True]
    assert run.policy[0] == 1 and run.v.tolist() == [-5, 0]


def test_a_cut_episode_does_not_end_on_an_action_that_has_no_return():
    log = [rl.Episode(["B", "end"], [-4], ["y"]), rl.Episode("AB", [1], ["x"], truncated=True)]
    assert control(ERRANDS, behaviour=KEEN, experience=log).q[0, 0] == pytest.approx(1 - 0.9 * 4)


def test_the_greedy_target_is_learned_under_a_time_limit():
    options = {"behaviour": rl.uniform_policy(ERRANDS), "episodes": 50_000, "max_steps": 2}
    run, known = control(ERRANDS, rng=0, **options), ERRANDS.available
    assert run.q[known] == pytest.approx(rl.solve(ERRANDS).q[known], abs=0.05)


def test_the_defaults_learn_a_slippery_grid_with_costs():
    grid = rl.envs.gridworld("S..G\n.#..\n....", slip=0.2)
    runs, best = rl.repeat(control, grid, runs=10, rng=0, episodes=20_000), rl.solve(grid).v[0]
    assert np.mean(runs.v[:, 0]) == pytest.approx(best, abs=0.1)
    assert np.mean([rl.evaluate_policy(grid, policy)[0] for policy in runs.policy]) > best - 0.1


def test_on_the_cliff_the_defaults_find_a_route_and_its_cost_or_warn():
    cliff, routes = rl.envs.cliff_walking(), 0
    for seed in range(12):
        with warnings.catch_warnings(record=True, action="always") as caught:
            run = control(cliff, episodes=500, rng=seed)
        if not caught:
            (route,) = rl.sample_episodes(cliff, run.policy, episodes=1, rng=0)
            assert cliff.start @ run.v == pytest.approx(sum(route.rewards), rel=0.3)
            routes += 1
    assert routes >= 5


@pytest.mark.parametrize("gamma", [1, 0.9])
def test_a_stall_is_reported(gamma):
    corridor = rl.envs.gridworld("..G", gamma=gamma)
    with pytest.warns(UserWarning, match=r"never terminates from state \(0, 0\)"):
        control(corridor, behaviour=rl.uniform_policy(corridor), episodes=100, initial=0, rng=0)
