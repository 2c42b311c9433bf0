"""The REINFORCE judge, on right functions in other styles and on the classic mistakes."""

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.actors.reinforce import reinforce_loop
from rlnotes.exercises.check import question_of
from rlnotes.exercises.judge.recording import record
from tests.labs.judged import defined, solution, step_verdict, verdict
from tests.labs.policy_gradients import in_lockstep, softmax_mistakes

KEEP, RETURNS = "scores.append(solved_score(theta, phi, a))", "solved_returns(rewards, gamma))"
LOOP, UPDATE = f"for t, G in enumerate({RETURNS}:", "theta += alpha * gamma**t * G * scores[t]"
START, RESULT = "    for _ in range(episodes)", "return result"

SINGLE_PRECISION = """
def learn(env, episodes, features, alpha, gamma, _):
    s = env.reset(seed=1)[0]
    theta = np.zeros(len(features(s)[0]), np.float32)
    for _ in range(episodes):
        trace, change, weight, over = 0, 0, 1, False
        while not over:
            phi = features(s).astype(np.float32)
            h = phi @ theta
            a = np.argmax(h + np.random.gumbel(size=len(h)))
            pi = np.exp(h - h.max())
            trace += phi[a] - np.average(phi, axis=0, weights=pi)
            s, r, ended, cut, _ = env.step(a)
            change, weight, over = change + weight * r * trace, weight * gamma, ended or cut
        theta += alpha * change
        s = env.reset()[0]
    return theta.tolist()
"""


def test_another_style_is_right():
    assert rl.check("reinforce-lab", defined(SINGLE_PRECISION)).message == "Right."


def test_the_lab_is_the_packages_learner():
    question = question_of("reinforce-lab")
    run = record(defined(solution("reinforce")), question.parameters, question.trials[0])
    assert np.allclose(run.result, in_lockstep(run, reinforce_loop, alpha_w=0).theta)


def returns(formula):
    return RETURNS, f"(lambda G: {formula})({RETURNS})"


LATE_SCORES = KEEP, "scores.append((phi, a))", "scores[t]", "solved_score(theta, *scores[t])"
NAMED = softmax_mistakes("solved_policy") | {
    "not discounted": ("gamma * G\n", "G\n"),
    "never discount": ("gamma * G\n", "G\n", "gamma**t", "1"),
    "reverse order": (RESULT, f"{RESULT}[::-1]"),
    "before each step": ("reversed(range(len(rewards)))", "range(len(rewards))"),
    "whole episode": returns("0 * G + G[0]"),
    "only its own reward": returns("rewards"),
    "leaves out the reward": returns("[*G[1:], 0]"),
    "from the start of the episode": returns("G * gamma ** np.arange(len(G))"),
    "standardise": returns("(G - G.mean()) / (G.std() + 1e-9)"),
    "episode's mean return": returns("G - G.mean()"),
    "go through the episode": LATE_SCORES,
    "go back through": (*LATE_SCORES, LOOP, f"for t, G in [*enumerate({RETURNS}][::-1]:"),
    "from the end": ("gamma**t", "gamma ** (len(rewards) - 1 - t)"),
    "gamma**t runs on": ("gamma**t", "gamma ** (t + sum(env.lengths[:-1]))"),
    "counts episodes": ("gamma**t", "gamma ** (len(env.lengths) - 1)"),
    "length of the episode": (UPDATE, f"{UPDATE} / len(rewards)"),
    "last step reaches": (f"    {UPDATE}", f"    pass\n        {UPDATE}"),
    "first step reaches": (UPDATE, f"{UPDATE}; break"),
    "each episode's last step": (KEEP, f"if terminated or truncated: break\n            {KEEP}"),
    "nothing from a truncated": (UPDATE, f"{UPDATE} * terminated"),
    "overwrite": (LOOP, f"theta = 0\n        {LOOP}"),
    "sum of terms runs on": (
        *(START, f"    g = 0\n{START}"),
        *(UPDATE, f"{UPDATE.replace('theta', 'g')}\n        theta += g"),
    ),
    "earlier episodes": (
        *("scores, rewards, done = [], [], False", "done = False"),
        *(START, f"    scores, rewards = [], []\n{START}"),
    ),
    "score in s_next": (KEEP, KEEP.replace("phi", "features(s_next)")),
    "state never moves on": ("s, done = s_next,", "s, done = s,"),
    "features of the episode's last": (
        *(KEEP, "scores.append((theta.copy(), a))"),
        *("scores[t]", "solved_score(scores[t][0], phi, scores[t][1])"),
    ),
    "each reward once": ("rewards[t] + gamma * G", "gamma * rewards[t] + G"),
    "still 0 at the end": ("theta += ", "theta + "),
    "Only the last episode": (
        LOOP,
        f"theta = 0 * theta\n        {LOOP}",
        KEEP,
        KEEP.replace("theta", "0 * theta"),
    ),
    "whole numbers": returns("G.astype(int)"),
    "G[t] is missing": ("* G *", "*"),
    "return of the episode's last step": returns("0 * G + G[-1]"),
    "last action": (
        *(KEEP, "scores.append((theta.copy(), phi))"),
        *("scores[t]", "solved_score(*scores[t], a)"),
    ),
    "where the episode ended": (
        *(KEEP, "scores.append((theta.copy(), a))"),
        *("scores[t]", "solved_score(scores[t][0], features(s), scores[t][1])"),
    ),
    "two mistakes": (*returns("0 * G + G[0]"), "gamma**t", "1"),
}
UNNAMED = {
    "first goes wrong at episode 1 ": (UPDATE, f"{UPDATE} / 2"),
    "at episode 7 ": (UPDATE, f"{UPDATE} * (len(env.lengths) != 7)"),
    "gamma = 0.99": (UPDATE, f"{UPDATE} * (t < 200)"),
}


@pytest.mark.parametrize("words", NAMED | UNNAMED)
def test_a_mistake_is_named_or_shown(words):
    assert words in verdict("reinforce", *(NAMED | UNNAMED)[words])


@pytest.mark.parametrize(
    ("step", "function", "words"),
    [
        ("policy", lambda theta, phi: (e := np.exp(phi @ theta)) / e.sum(), "overflow"),
        ("policy", lambda theta, phi: np.exp((h := phi @ theta) - h.max()), "by their sum"),
        ("score", lambda theta, phi, a: phi[a] - phi.mean(axis=0), "plain mean"),
        ("returns", lambda rewards, gamma: rl.discounted_returns(rewards, gamma), "Right."),
        ("returns", lambda rewards, gamma: np.cumsum(rewards[::-1])[::-1], "not discounted"),
    ],
)
def test_the_earlier_steps(step, function, words):
    assert words in rl.check(f"reinforce-{step}", function).message


def test_integer_rewards_have_fractional_returns():
    edit = "np.zeros(len(rewards))", "np.zeros_like(rewards)"
    assert "whole numbers" in step_verdict("reinforce", 2, *edit)


def test_a_report_shows_no_rounding_error():
    assert "e-17" not in verdict("reinforce", UPDATE, f"{UPDATE} / 2")
