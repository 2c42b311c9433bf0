"""The actor-critic judge, on right functions in other styles and on the classic mistakes."""

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.actors.actor_critic import actor_critic_loop
from rlnotes.exercises.check import question_of
from rlnotes.exercises.judge.recording import record
from tests.labs.judged import defined, edited, solution, verdict
from tests.labs.policy_gradients import in_lockstep, softmax_mistakes

ERROR = "delta = solved_td_error(w, x, r, critic_features(s_next), terminated, gamma)"
CRITIC, FORMULA = "w += alpha_w * delta * x", "r + gamma * future - w @ x"
ACTOR = "theta = solved_actor_step(theta, phi, a, delta, t, alpha, gamma)"
START, DRAW = "t, done = 0, False", "p=policy(theta, phi)"

ONE_LOOP = """
import random

def learn(env, episodes, actor, critic, alpha, beta, gamma, _):
    s, weight = env.reset()[0], 1
    theta, w = np.zeros_like(actor(s)[0], np.float32), np.zeros_like(critic(s), np.float32)
    while episodes:
        h = actor(s).astype(np.float32) @ theta
        pi = np.exp(h - np.logaddexp.reduce(h))
        (a,) = random.choices(range(len(pi)), pi.tolist())
        s_next, r, ended, cut, _ = env.step(a)
        delta = r + w @ (gamma * (1 - ended) * critic(s_next) - critic(s))
        theta += alpha * weight * delta * (np.eye(len(pi))[a] - pi) @ actor(s)
        w += beta * delta * critic(s)
        s, weight = (env.reset()[0], 1) if ended or cut else (s_next, weight * gamma)
        episodes -= ended or cut
    return [theta, w]
"""


def test_another_style_is_right():
    assert rl.check("actor-critic-lab", defined(ONE_LOOP)).message == "Right."


def test_the_lab_is_the_packages_learner():
    question = question_of("actor-critic-lab")
    run = record(defined(solution("actor-critic")), question.parameters, question.trials[0])
    critic = {name: run.arguments[name] for name in ("critic_features", "alpha_w")}
    ours = in_lockstep(run, actor_critic_loop, **critic)
    assert np.allclose(run.result[0], ours.theta) and np.allclose(run.result[1], ours.w)


def actor(old, new):
    return ACTOR, ACTOR.replace(old, new)


def critic(old, new):
    return CRITIC, CRITIC.replace(old, new)


IN_THE_ERROR = {
    "bootstrap past the end": ("0.0 if terminated else ", ""),
    "does not discount": ("gamma * future", "future"),
    "only the target": (FORMULA, "r + gamma * future"),
    "error has the wrong sign": (FORMULA, f"-({FORMULA})"),
    "discount the reward": (FORMULA, "gamma * (r + future) - w @ x"),
    "discount both": (FORMULA, "r + gamma * (future - w @ x)"),
    "target uses the value of the state that you left": ("w @ x_next", "w @ x"),
    "reward alone. That": (FORMULA, f"r if terminated else {FORMULA}"),
    "your target is 0": (FORMULA, "(1 - terminated) * (r + gamma * future) - w @ x"),
    "test of terminated": ("0.0 if terminated", "0.0 if not terminated"),
    "two states the wrong way": ("(w, x, r, x_next,", "(w, x_next, r, x,"),
}
NAMED = softmax_mistakes("policy") | IN_THE_ERROR
NAMED |= {
    "time limit for the end": ("), terminated, g", "), terminated or truncated, g"),
    "wrong way round. env.step": ("r, terminated, truncated, _", "r, truncated, terminated, _"),
    "never discount": ("gamma * future", "future", "gamma**t", "1"),
    "state never moves on": ("done = s_next,", "done = s,"),
    "t never grows": ("s_next, t + 1,", "s_next, t,"),
    "again after the critic": (ACTOR, f"{ERROR}; {ACTOR}"),
    "moved by the target": (CRITIC, f"v = w @ x; {CRITIC}", *actor("delta", "delta + v")),
    "moved by the reward": actor("delta", "r"),
    "by the state's value": (CRITIC, f"v = w @ x; {CRITIC}", *actor("delta", "v")),
    "error is missing": actor("delta", "1"),
    "overwrite theta": ("return theta + ", "return "),
    "theta never changes": actor("theta = ", ""),
    "score in s_next": actor("phi", "features(s_next)"),
    "gamma**t runs on": actor(
        " t,", " t + sum(env.lengths[: -1 if terminated or truncated else None]),"
    ),
    "sizes are swapped": (*actor("alpha", "alpha_w"), *critic("alpha_w", "alpha")),
    "critic uses alpha": critic("alpha_w", "alpha"),
    "actor uses alpha_w": actor("alpha", "alpha_w"),
    "Only the actor's has it": critic("delta", "gamma**t * delta"),
    "moves away": critic("+=", "-="),
    "uses the features of s_next": critic("x", "critic_features(s_next)"),
    "gradient of the target": critic(
        "x", "(x - gamma * (1 - terminated) * critic_features(s_next))"
    ),
    "same to every weight": critic(" * x", ""),
    "overwrite w": critic("+=", "="),
    "w never changes": (CRITIC, "pass"),
    "its last step": (ERROR, f"if terminated or truncated: break\n            {ERROR}"),
    "a step that terminated. It": (FORMULA, f"0 if terminated else {FORMULA}"),
    "still 0 at the end": (FORMULA, "gamma * future - w @ x"),
    "before you learn": (ERROR, f"phi, x = features(s_next), critic_features(s_next); {ERROR}"),
    "Renew phi": ("phi, x = features(s),", "phi, x = phi if t else features(s),"),
    "Renew x": ("features(s), critic_features(s)", "features(s), x if t else critic_features(s)"),
    "new theta to the old": actor("theta = ", "theta += "),
    "alpha_w is missing": critic("alpha_w * ", ""),
    "missing from the critic's": critic("delta * ", ""),
    "set w back": (START, f"{START}; w = 0 * w"),
    "theta and w back": (START, f"{START}; theta, w = 0 * theta, 0 * w"),
    "drawn by an old theta": (START, f"{START}; old = theta", DRAW, "p=policy(old, phi)"),
    "Finish each step's update": (
        *(START, f"{START}; old = theta", DRAW, "p=policy(old, phi)"),
        *(ACTOR, f"old = theta; {ACTOR}"),
    ),
}
UNNAMED = {
    "first goes wrong at step 1 ": critic("delta", "delta / 2"),
    "gamma = 0.99": actor("delta", "delta * (t < 200)"),
    "should return (theta, w)": ("return theta, w", "return theta"),
}


@pytest.mark.parametrize("words", NAMED | UNNAMED)
def test_a_mistake_is_named_or_shown(words):
    assert words in verdict("actor-critic", *(NAMED | UNNAMED)[words])


STEPS = [("error", "solved_td_error", words) for words in IN_THE_ERROR]
STEPS += [
    ("actor", "solved_actor_step", w)
    for w in ("gamma**t is missing", "alpha is missing", "gamma * t")
]


@pytest.mark.parametrize(("step", "name", "words"), STEPS)
def test_the_earlier_steps(step, name, words):
    function = defined(edited(solution("actor-critic"), *NAMED[words]), name)
    assert words in rl.check(f"actor-critic-{step}", function).message
