"""The DQN judge, on right functions in other styles and on the classic mistakes."""

import dataclasses

import jax
import optax
import pytest

import rlnotes as rl
from rlnotes.deep.parts import q_loss, q_targets
from rlnotes.exercises.algorithms import training
from rlnotes.exercises.check import question_of
from tests.labs.judged import defined, edited, solution, verdict
from tests.labs.trained import recorded, replay_agrees, rows_of, step_verdict

ARRAYS = """
import random

def learn(env, n, w, opt, pick, every, period, explore, discount, _):
    S, T = np.zeros((2, n, *env.observation_space.shape), np.float32)
    A, R, D = np.zeros(n, int), np.zeros(n), np.zeros(n)
    frozen, moments, t, fits = jax.tree.map(jnp.copy, w), opt.init(w), 0, 0

    def loss(w, frozen, s, a, r, s_next, d):
        y = jax.lax.stop_gradient(r + discount * (1 - d) * jnp.max(mlp(frozen, s_next), -1))
        return optax.l2_loss(jnp.take_along_axis(mlp(w, s), a[:, None], 1), y[:, None]).mean()

    while t < n:
        s, over = env.reset(seed=t)[0], False
        while not over and t < n:
            a = env.action_space.sample() if random.random() < explore else jnp.argmax(mlp(w, s))
            S[t], A[t] = s, a
            s, R[t], ended, cut, _ = env.step(a)
            T[t], D[t], over, t = s, ended, ended or cut, t + 1
            if t % every == 0:
                frozen = w if fits % period == 0 else frozen
                i, fits = pick(t), fits + 1
                _, g = jax.value_and_grad(loss)(w, frozen, S[i], A[i], R[i], T[i], D[i])
                change, moments = opt.update(g, moments, w)
                w = jax.tree.map(jnp.add, w, change)
    return w
"""


def test_another_style_with_no_compiling_is_right():
    assert rl.check("dqn-lab", defined(solution("dqn") + ARRAYS)).message == "Right."


def test_the_replay_follows_the_packages_loss_and_optaxs_momentum():
    question, run, steps = recorded("dqn")
    given = run.arguments
    optimiser = optax.sgd(given["optimiser"].rate, momentum=0.5)
    weights = target = given["weights"]
    state = optimiser.init(weights)
    for count, rows in enumerate(given["pick"].drawn, start=1):
        batch = rows_of(steps, rows)
        gradient = jax.grad(q_loss)(weights, batch, q_targets(target, batch, given["gamma"]))
        updates, state = optimiser.update(gradient, state)
        weights = optax.apply_updates(weights, updates)
        target = target if count % given["period"] else weights
    assert replay_agrees(question, run, weights)


@pytest.mark.parametrize(("margin", "right"), [(float("inf"), True), (0, False)])
def test_a_run_that_fails_near_a_kink_is_drawn_again(monkeypatch, margin, right):
    monkeypatch.setattr(training, "_NEAR_A_KINK", margin)
    once_wrong = "return weights if next(calls) else jax.tree.map(jnp.cos, weights)"
    source = "calls = iter(range(99))\n" + edited(solution("dqn"), "return weights", once_wrong)
    question = question_of("dqn-lab")
    question = dataclasses.replace(question, trials=question.trials[:1], mistakes={})
    assert question.judge(defined(source)).right == right


STORE = "memory.append((s, a, r, s_next, terminated))"
MOVE = "s = env.reset()[0] if terminated or truncated else s_next"
DUE, BEST = "(t // interval) % period == 0", "mlp(target, s_next).max(axis=1)"
COPY = f"            if {DUE}:\n                target = weights\n"
TAKEN, LOSS = "[jnp.arange(len(a)), a]", "jnp.mean((y - taken) ** 2) / 2"
Y = "y = solved_td_targets(target, r, s_next, terminated, gamma)"
APPLY = "optax.apply_updates(weights, updates)"
NAMED = {
    "time limit for the end": (STORE, STORE.replace("terminated", "terminated or truncated")),
    "bootstrap past the end": ("where(terminated,", "where(False,"),
    "wrong way round": ("r, terminated, truncated, _", "r, truncated, terminated, _"),
    "never discount": ("r + gamma *", "r +"),
    "state never moves on": ("else s_next", "else s"),
    "old episode's last observation": (
        MOVE,
        "s = s_next; (terminated or truncated) and env.reset()",
    ),
    "before you reset": (MOVE, "s = s_next", STORE, f"{MOVE.replace('s =', 's_next =')}; {STORE}"),
    "as if the target network were copied": (DUE, "True"),
    "flows through the targets": (
        *(Y, "y = lambda w: solved_td_targets(w, r, s_next, terminated, gamma)"),
        *("(y - taken)", "(y(weights) - taken)"),
    ),
    "always come from the first": (COPY, ""),
    "environment's steps": (DUE, "t % period == 0"),
    "It counts gradient steps": (COPY, "        if t % period == 0: target = weights\n"),
    "period + 1, and so on": (DUE, "(t // interval - 1) % period == 0"),
    "just before": (COPY, "", "            transitions =", f"{COPY}            transitions ="),
    "one too many": ("% period", "% (period + 1)"),
    "except when it is due": ("% period == 0", "% period"),
    "when an episode ends": (COPY, "        if terminated or truncated: target = weights\n"),
    "into the weights": ("target = weights\n", "weights = target\n"),
    "return the target network": ("return weights", "return target"),
    "Double DQN": (
        *(BEST, "mlp(target[0], s_next)[np.arange(len(r)), mlp(target[1], s_next).argmax(1)]"),
        *(Y, Y.replace("(target,", "((target, weights),")),
    ),
    "maximum in s.": (Y, Y.replace("s_next", "s")),
    "only where the step terminated": ("where(terminated,", "where(~terminated,"),
    "still pays": (
        "r + gamma * jnp.where(terminated, 0, ",
        "jnp.where(terminated, 0, r + gamma * ",
    ),
    "whole minibatch": (".max(axis=1)", ".max()"),
    "mix the transitions": (".max(axis=1)", ".max(axis=1, keepdims=True)"),
    "needs no [0]": (".max(axis=1)", ".max(1)[0]"),
    "use argmax": (".max(axis=1)", ".argmax(axis=1)"),
    "every value with every target": ("(y - taken)", "(y - taken[:, None])"),
    "q[:, a] has shape": (TAKEN, "[:, a]"),
    "all the actions' values": (TAKEN, ".T"),
    "largest value in s.": (TAKEN, ".max(axis=1)"),
    "twice too large": (LOSS, LOSS[:-4]),
    "sums over": ("jnp.mean", "jnp.sum"),
    "Huber's": (LOSS, "optax.huber_loss(taken, y).mean()"),
    "errors cancel": (LOSS, "jnp.mean(y - taken) ** 2 / 2"),
    "come back as they went in": (APPLY, "weights"),
    "go up the loss": (LOSS, f"-{LOSS}"),
    "starts afresh": ("weights, state = learn", "weights, _ = learn"),
    "gradient itself": (APPLY, APPLY.replace("updates)", "gradient)")),
    "only the changes": (APPLY, "updates"),
    "is due after step 2": ("range(1, steps + 1)", "range(steps)"),
    "should call pick(2), not pick(1)": ("pick(len(memory))", "pick(len(memory) - 1)"),
    "calls pick twice": ("[memory[i] for", "[memory[pick(t)[0]] for"),
    "calls pick 0 times": ("pick(len(memory))", "[-1] * 5"),
    "and nothing else": ("return weights", "return weights, state"),
    "two mistakes": ("r + gamma *", "r +", "jnp.mean", "jnp.sum"),
    "never explore": ("rng.random() < epsilon", "False"),
    "act by the target": ("values(weights, s)", "values(target, s)"),
    "acting by the first weights": ("jax.jit(mlp)", "jax.jit(lambda _, s: mlp(weights, s))"),
    "keeps any outside variable": (
        *("def learn(weights, state, target,", "def learn(weights, state, _,"),
    ),
    "placeholder": ("jnp.where", "np.where"),
    "of a boolean index": (BEST, f"{BEST}.at[terminated].set(0)"),
    "leaves a tuple": ("map(np.array, zip(*transitions, strict=True))", "zip(*transitions)"),
    "Make a new array": ("    return r +", "    jnp.asarray(r)[0] = 0\n    return r +"),
    "is called axis": ("axis=1", "dim=1"),
    "one entry from each row": (TAKEN, ".gather(1, a)"),
    "Use jnp.arange": ("jnp.arange", "range"),
    "takes the function itself": ("q_loss)(weights, s, a, y)", "q_loss(weights, s, a, y))"),
    "of the time. It should be about": ("< epsilon", "< epsilon / 2"),
}
UNNAMED = {
    "at gradient step 1 of a run with interval = 2": ("(y - taken)", "(y - taken + 0.1)"),
    "at gradient step 5 ": ("target = weights\n", "target = jax.tree.map(jnp.sin, weights)\n"),
    "should have been copied": ("target = weights\n", "target = jax.tree.map(abs, weights)\n"),
    "but yours is nan": ("(y - taken)", "(y - taken + jnp.nan)"),
    "interval = 20": ("return r +", "return r.clip(-10, 10) +"),
}


@pytest.mark.parametrize("words", NAMED | UNNAMED)
def test_a_mistake_is_named_or_shown(words):
    assert words in verdict("dqn", *(NAMED | UNNAMED)[words])


STEPS = {
    "dqn-targets": [
        "bootstrap past the end",
        "never discount",
        "still pays",
        "mix the transitions",
        "needs no [0]",
        "is called axis",
    ],
    "dqn-loss": ["every value with every target", "q[:, a] has shape", "twice too large"],
    "dqn-descend": ["come back as they went in", "gradient itself", "only the changes"],
}


@pytest.mark.parametrize("name", STEPS)
def test_the_earlier_steps(name):
    assert step_verdict("dqn", name) == "Right."
    for words in STEPS[name]:
        assert words in step_verdict("dqn", name, *NAMED[words])
