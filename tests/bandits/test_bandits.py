"""The bandit learners: what they all promise, and then what is particular to each."""

import functools

import numpy as np
import pytest
from hypothesis import given, settings
from scipy import integrate, special, stats

import rlnotes as rl
from rlnotes.display.source import listing
from rlnotes.envs import GaussianBandit, bernoulli_bandit
from tests.models import ReadersCopy, mdps, seeds

ANY_REWARDS = [rl.epsilon_greedy_bandit, rl.softmax_bandit, rl.ucb, rl.gaussian_thompson]
every_learner = pytest.mark.parametrize("learner", [*ANY_REWARDS, rl.thompson_sampling])
CHANCES = [0.2, 0.8]


def sample_means(wins, pulls):
    return wins / np.maximum(pulls, 1)


def epsilon_greedy_chance(wins, pulls):
    return rl.epsilon_greedy_policy(sample_means(wins, pulls), 0.1)[0]


def softmax_chance(wins, pulls):
    return special.softmax(sample_means(wins, pulls) / 0.25)[0]


def ucb_chance(wins, pulls):
    scores = [
        w / n + np.sqrt(2 * np.log(pulls.sum() + 1) / n) if n else np.inf
        for w, n in zip(wins, pulls, strict=True)
    ]
    return 0.5 if scores[0] == scores[1] else float(scores[0] > scores[1])


def beta_chance(wins, pulls):
    a, b = 1 + wins, 1 + pulls - wins
    return integrate.fixed_quad(
        lambda x: stats.beta.pdf(x, a[0], b[0]) * special.betainc(a[1], b[1], x), 0, 1, n=10
    )[0]


def gaussian_chance(wins, pulls):
    means = wins / (pulls + 1)
    return special.ndtr((means[0] - means[1]) / np.sqrt((1 / (pulls + 1)).sum()))


@pytest.mark.parametrize(
    ("learner", "chance_of_first_arm"),
    [
        (rl.epsilon_greedy_bandit, epsilon_greedy_chance),
        (rl.softmax_bandit, softmax_chance),
        (rl.ucb, ucb_chance),
        (rl.thompson_sampling, beta_chance),
        (rl.gaussian_thompson, gaussian_chance),
    ],
)
def test_regret_is_that_of_summing_over_every_history(learner, chance_of_first_arm):
    steps, gaps = 9, max(CHANCES) - np.array(CHANCES)

    @functools.cache
    def expected_gaps(wins, pulls):
        """The mean gap of each pull that remains."""
        if sum(pulls) == steps:
            return np.zeros(0)
        first, total = chance_of_first_arm(np.array(wins), np.array(pulls)), 0
        for a, chosen in enumerate([first, 1 - first]):
            one = np.eye(2, dtype=int)[a]
            for won, chance in [(1, CHANCES[a]), (0, 1 - CHANCES[a])]:
                later = expected_gaps(tuple(wins + won * one), tuple(pulls + one))
                total = total + chosen * chance * np.append(gaps[a], later)
        return total

    runs = rl.repeat(learner, bernoulli_bandit(CHANCES), runs=2000, rng=0, steps=steps)
    assert rl.agrees(runs.regret, expected_gaps((0, 0), (0, 0)).cumsum())


def assert_same_run(one, other):
    assert (one.arms == other.arms).all() and (one.contexts == other.contexts).all()
    np.testing.assert_allclose(one.rewards, other.rewards, atol=1e-12)
    np.testing.assert_allclose(one.q, other.q, atol=1e-12)


@pytest.mark.parametrize("learner", ANY_REWARDS)
@settings(max_examples=10)
@given(mdp=mdps(), seed=seeds)
def test_compiled_and_plain_python_agree_on_any_mdp(learner, mdp, seed):
    assert_same_run(*(learner(env, steps=60, rng=seed) for env in (mdp, ReadersCopy(mdp))))


@pytest.mark.parametrize("prior", [(1, 1), (0.5, 0.5), (3, 2)])
def test_compiled_and_plain_python_draw_the_same_betas(prior):
    mdp = bernoulli_bandit([[0.2, -np.inf, 0.5], [0.9, 0.4, 0.1]], prize=0.7)
    learn = functools.partial(rl.thompson_sampling, steps=300, prior=prior, rng=0)
    assert_same_run(learn(mdp), learn(ReadersCopy(mdp)))


@pytest.mark.parametrize("learner", ANY_REWARDS)
def test_compiled_and_plain_python_agree_on_moving_arms(learner):
    class ReadersBandit(GaussianBandit):
        pass

    changes = {"spread": 1, "drift": 0.2, "switch_at": 50, "switch_to": [3, -np.inf, 0]}
    fast, plain = (
        learner(kind([0, -np.inf, 1], **changes), steps=100, rng=0)
        for kind in (GaussianBandit, ReadersBandit)
    )
    assert_same_run(fast, plain)
    np.testing.assert_allclose(fast.regret, plain.regret, atol=1e-12)
    assert fast.counts[0, 1] == 0 and fast.regret[-1] > 0


@pytest.mark.parametrize(
    ("learner", "parameters"),
    [
        (rl.epsilon_greedy_bandit, {"epsilon": rl.decay(power=0.5), "alpha": 0.3}),
        (rl.softmax_bandit, {"tau": 0.5}),
        (rl.ucb, {"c": 0.5}),
        (rl.thompson_sampling, {"prior": (1, 2)}),
        (rl.gaussian_thompson, {"sigma": 0.5, "prior_pulls": 2}),
    ],
)
def test_a_pasted_listing_runs(learner, parameters):
    names, options = {}, {"steps": 100, "rng": 0, **parameters}
    exec(listing(learner), names)
    pasted = rl.run_bandit(names[f"{learner.__name__}_loop"], bernoulli_bandit(CHANCES), **options)
    assert_same_run(pasted, learner(bernoulli_bandit(CHANCES), **options))


@every_learner
@pytest.mark.parametrize("wrap", [lambda mdp: mdp, ReadersCopy])
def test_each_context_gets_its_own_best_arm_and_never_an_unavailable_one(learner, wrap):
    mdp = bernoulli_bandit([[-np.inf, 0.9, 0.1], [0.1, 0.9, -np.inf], [0.9, -np.inf, 0.1]])
    run = learner(wrap(mdp), steps=1500, rng=0)
    assert run.policy.tolist() == [1, 1, 0]
    assert (run.counts[~mdp.available] == 0).all() and (np.isfinite(run.q) == mdp.available).all()


@every_learner
def test_the_records_fit_together(learner):
    mdp = bernoulli_bandit([[0.2, 0.5], [0.9, 0.4]])
    runs = rl.repeat(learner, mdp, runs=3, rng=0, steps=50, record_at=[20, 50])
    gaps = mdp.R.max(axis=1, keepdims=True) - mdp.R
    assert runs.regret[:, -1] == pytest.approx((runs.counts * gaps).sum(axis=(1, 2)))
    assert (runs.means == mdp.R[runs.contexts, runs.arms]).all()
    assert (runs.chose_best == (runs.arms != runs.contexts)).all()
    assert (runs.returns[:, 0] == runs.rewards.sum(axis=1)).all()
    assert (runs.history[:, 0] == rl.repeat(learner, mdp, runs=3, rng=0, steps=20).q).all()
    assert (runs.history[:, 1] == runs.q).all() and "mean of 3 runs" in repr(runs)


@every_learner
def test_a_bandit_may_be_written_as_episodes_of_one_step(learner):
    rows = [("s", "bad", "end", 1, 0), ("s", "good", "end", 1, 1)]
    run = learner(rl.MDP.from_transitions(rows, gamma=1, terminal=["end"]), steps=300, rng=0)
    assert (run.contexts == 0).all() and (run.returns == run.rewards).all() and run.policy[0] == 1


@every_learner
def test_a_readers_time_limit_starts_a_new_episode(learner):
    class TwoVisitors:
        n_states, n_actions, gamma = 3, 2, 0.9

        def reset(self, rng):
            return 0

        def step(self, s, a, rng):
            return s + 1, self.mean_reward(s, a), False, s == 1

        def mean_reward(self, s, a):
            return float(a == s)

    run = learner(TwoVisitors(), steps=400, rng=0)
    assert run.contexts.tolist() == 200 * [0, 1] and run.truncated.all()
    assert run.policy[:2].tolist() == [0, 1] and run.regret[-1] == 400 - run.rewards.sum()


def test_regret_needs_the_true_means():
    run = rl.repeat(rl.ucb, ReadersCopy(rl.envs.loop()), runs=2, rng=0, steps=5)
    with pytest.raises(ValueError, match="mean_reward"):
        _ = run.regret


def test_arms_that_differ_by_rounding_are_tied():
    bandit = GaussianBandit([0.3, 0.1 + 0.2, 0], noise=0)
    run = rl.epsilon_greedy_bandit(
        bandit, steps=2000, epsilon=0, initial=[[0.3, 0.1 + 0.2, 0]], rng=0
    )
    assert rl.agrees(run.arms, 0.5) and run.chose_best.all()


def test_epsilon_greedy_shares_ties_fairly():
    bandit = GaussianBandit([1, 0, 1], noise=0)
    run = rl.epsilon_greedy_bandit(bandit, steps=20_000, epsilon=0.3, initial=[[1, 0, 1]], rng=0)
    assert rl.agrees(np.eye(3)[run.arms], [0.45, 0.1, 0.45])


def test_a_linear_decay_explores_as_often_as_it_should():
    options = {"steps": 10, "epsilon": rl.linear_decay(0.8, over=10), "initial": [[0, 1]]}
    runs = rl.repeat(rl.epsilon_greedy_bandit, rl.envs.loop(), runs=1000, rng=0, **options)
    assert rl.agrees(2 * runs.regret[:, -1], 0.8 * 11 / 2)


@pytest.mark.parametrize("learner", [rl.epsilon_greedy_bandit, rl.softmax_bandit, rl.ucb])
def test_the_estimate_is_a_plain_or_a_fading_average(learner):
    learn = functools.partial(learner, GaussianBandit([1]), steps=20, initial=5, rng=0)
    plain, fading = learn(), learn(alpha=0.1)
    weights = 0.1 * 0.9 ** np.arange(19, -1, -1)
    assert plain.q.item() == pytest.approx(plain.rewards.mean())
    assert fading.q.item() == pytest.approx(5 * 0.9**20 + weights @ fading.rewards)


def test_softmax_neither_overflows_nor_picks_an_unavailable_arm():
    q, exact = [10, 10.01, -np.inf], [0.268941, 0.731059, 0]
    assert rl.softmax_policy(q, 0.01) == pytest.approx(exact, abs=1e-6)
    assert rl.softmax_policy([q, q], 1e-320).tolist() == 2 * [[0, 1, 0]]
    run = rl.softmax_bandit(GaussianBandit(q, noise=0), steps=20_000, tau=0.01, initial=[q], rng=0)
    assert rl.agrees(np.eye(3)[run.arms], exact)


@pytest.mark.parametrize("c", [0, 1])
def test_ucb_tries_every_arm_first_in_a_fair_order(c):
    runs = rl.repeat(rl.ucb, GaussianBandit([1000, 0]), runs=200, rng=0, steps=2, c=c)
    assert (runs.counts == 1).all() and rl.agrees(runs.arms[:, 0], 0.5)


def test_ucb_keeps_a_clock_for_each_context():
    run = rl.ucb(bernoulli_bandit([[0, 1], [0, 1], [0, 1]]), steps=600, rng=0)
    for s in range(3):
        arms = run.arms[run.contexts == s]
        assert (arms[2:] == rl.ucb(rl.envs.loop(), steps=len(arms), rng=0).arms[2:]).all()


def test_thompson_estimates_are_posterior_means():
    beta = rl.thompson_sampling(bernoulli_bandit([0.4]), steps=30, prior=(2, 3), rng=0)
    assert beta.q.item() == pytest.approx((2 + beta.rewards.sum()) / 35)
    normal = rl.gaussian_thompson(GaussianBandit([1]), steps=30, prior_pulls=2, initial=4, rng=0)
    assert normal.q.item() == pytest.approx((8 + normal.rewards.sum()) / 32)


def test_thompson_takes_rewards_between_0_and_1_and_no_others():
    sure = bernoulli_bandit([1], prize=0.3)
    assert rl.agrees(rl.repeat(rl.thompson_sampling, sure, runs=200, rng=0, steps=8).q, 0.34)
    with pytest.raises(ValueError, match="gaussian_thompson"):
        rl.thompson_sampling(bernoulli_bandit([1], prize=2), steps=5)


def test_an_overflow_is_reported():
    with pytest.raises(ValueError, match="scale"):
        rl.epsilon_greedy_bandit(GaussianBandit([-np.inf, 1e308]), steps=5, initial=-1e308)


@pytest.mark.parametrize(
    ("learner", "options", "complaint"),
    [
        (rl.ucb, {"steps": 0}, "steps"),
        (rl.ucb, {"steps": 10**9}, "limit"),
        (rl.ucb, {"c": -1}, "c must"),
        (rl.ucb, {"alpha": 0}, "alpha"),
        (rl.ucb, {"record_at": [6]}, "between 0 and"),
        (rl.epsilon_greedy_bandit, {"epsilon": 2}, "epsilon"),
        (rl.epsilon_greedy_bandit, {"initial": np.inf}, "initial"),
        (rl.softmax_bandit, {"tau": 0}, "tau"),
        (rl.thompson_sampling, {"prior": 1}, "two numbers"),
        (rl.thompson_sampling, {"prior": (0, 1)}, "between 0.01"),
        (rl.thompson_sampling, {"prior": (1e-300, 1e-300)}, "between 0.01 and"),
        (rl.thompson_sampling, {"prior": (1e308, 1e308)}, "between 0.01 and"),
        (rl.gaussian_thompson, {"sigma": 0}, "sigma"),
        (rl.gaussian_thompson, {"prior_pulls": 0}, "prior_pulls"),
    ],
)
def test_bad_options(learner, options, complaint):
    with pytest.raises(ValueError, match=complaint):
        learner(rl.envs.loop(), **{"steps": 5} | options)
