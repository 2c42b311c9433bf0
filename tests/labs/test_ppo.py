"""The PPO judge, on right functions in other styles and on the classic mistakes."""

import jax
import jax.numpy as jnp
import optax
import pytest

import rlnotes as rl
from rlnotes import deep
from rlnotes.deep.networks import no_rewards
from rlnotes.deep.ppo import Networks, PPOState
from tests.labs.judged import defined, solution, verdict
from tests.labs.trained import recorded, replay_agrees, rows_of, step_verdict

ONE_LOOP = """
import itertools

def learn(env, n, nets, opt, shuffle, size, passes, width, lam, discount, rng):
    def loss(nets, s, a, old, gain, target):
        p = jax.nn.softmax(mlp(nets[0], s))
        ratio = (p * jax.nn.one_hot(a, env.action_space.n)).sum(1) / old
        bounded = jnp.where(gain > 0, ratio.clip(max=1 + width), ratio.clip(1 - width))
        return optax.l2_loss(mlp(nets[1], s).ravel(), target).mean() - (bounded * gain).mean()

    slope = jax.jit(jax.grad(loss))
    look = jax.jit(lambda nets, s: (jax.nn.softmax(mlp(nets[0], s)), mlp(nets[1], s)[0]))
    nets, rows, s = list(nets), [], env.reset(seed=1)[0]
    moments = opt.init(nets)
    for t in range(n):
        p, v = map(np.array, look(nets, s))
        a = np.argmax(np.log(p) + np.random.gumbel(size=len(p)))
        after, r, ended, cut, _ = env.step(a)
        delta = r - v + (0 if ended else discount * float(look(nets, after)[1]))
        rows.append([s, a, p[a], delta, v, ended or cut])
        s = env.reset()[0] if ended or cut else after
        if len(rows) == size:
            for later, row in itertools.pairwise(rows[::-1]):
                row[3] += 0 if row[5] else discount * lam * later[3]
            S, A, P, G, V, _ = map(np.array, zip(*rows))
            data, rows = (S, A, P, (G - G.mean()) / G.std(), G + V), []
            for i in np.concatenate([shuffle(size) for _ in range(passes)]):
                g = slope(nets, *(column[i] for column in data))
                change, moments = opt.update(g, moments, nets)
                nets = optax.apply_updates(nets, change)
    return nets
"""


def test_another_style_is_right():
    assert rl.check("ppo-lab", defined(solution("ppo") + ONE_LOOP)).message == "Right."


def test_the_replay_follows_the_packages_ppo():
    question, run, steps = recorded("ppo")
    given, n = run.arguments, run.arguments["interval"]
    agent = deep.PPO(clip=given["clip"], lam=given["lam"], interval=n, minibatches=2)
    task = deep.Task(deep.Spaces(2, 3), given["gamma"], given["steps"])
    networks = Networks(given["networks"][0], jnp.zeros(0), given["networks"][1])
    optimiser = optax.sgd(given["optimiser"].rate, momentum=0.5)
    moments, shuffles = optimiser.init(networks), iter(given["shuffle"].drawn)
    for start in range(0, given["steps"], n):
        state = PPOState(task, networks, None, beta=0, steps=start, rewards=no_rewards())
        batch = agent.prepare(state, rows_of(steps, slice(start, start + n)))
        for rows in (rows for _ in range(given["epochs"]) for rows in next(shuffles)):
            gradient = jax.grad(agent.loss)(networks, state, rows_of(batch, rows))
            updates, moments = optimiser.update(gradient, moments)
            networks = optax.apply_updates(networks, updates)
    assert replay_agrees(question, run, (networks.actor, networks.critic))


CUT, EPOCHS = "if terminated[t] or truncated[t]:", "for _ in range(epochs):"
OLD, Y = "old = np.asarray(solved_log_probs(actor, S, A))", "y = v + advantage"
STANDARDISE = "advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)"
RATIO, DRAW = "jnp.exp(solved_log_probs(actor, s, a) - old)", "rng.choice(len(p), p=p)"
CLIPPED = "jnp.clip(ratio, 1 - clip, 1 + clip)"
OBJECTIVE = f"jnp.minimum(ratio * advantage, {CLIPPED} * advantage)"
FIRST = "    s, _ = env.reset()", "    first, (s, _) = networks, env.reset()"
NAMED = {
    "time limit for the end": ("where(terminated,", "where(terminated | truncated,"),
    "bootstrap past the end": ("where(terminated,", "where(False,"),
    "wrong way round": ("r, terminated, truncated, _", "r, truncated, terminated, _"),
    "across a time limit": (CUT, "if terminated[t]:"),
    "from one episode into the next": (CUT, "if False:"),
    "ignore lam": ("gamma * lam *", "gamma *"),
    "by lam alone": ("gamma * lam *", "lam *"),
    "do not discount the next": ("r + gamma *", "r +"),
    "errors forwards": ("reversed(range(len(r)))", "range(len(r))"),
    "batch's next row": ("0, v_next)", "0, np.append(v[1:], v_next[-1]))"),
    "end of the batch": ("0, v_next)", "0, np.append(v_next[:-1], 0))"),
    "lack the - v": ("v_next) - v", "v_next)"),
    "do not standardise": (STANDARDISE, "pass"),
    "as PyTorch's does": (".std()", ".std(ddof=1)"),
    "each minibatch's advantages": (
        *(STANDARDISE, "pass", "        gradient =", f"        {STANDARDISE}; gradient ="),
    ),
    "made from the standardised": (Y, "pass", OLD, f"{OLD}; {Y}"),
    "advantages alone": (Y, "y = advantage"),
    "at each gradient step": ("- old)", "- jax.lax.stop_gradient(solved_log_probs(actor, s, a)))"),
    "log-probabilities in each epoch": (
        *(EPOCHS, f"{EPOCHS}\n            {OLD.replace('actor', 'networks[0]')}"),
    ),
    "from the first actor": (*FIRST, OLD, OLD.replace("actor", "first[0]")),
    "from the first critic": (*FIRST, "        batch = []", "        batch, critic = [], first[1]"),
    "actor gets no gradient": ("- old)", "- solved_log_probs(actor, s, a))"),
    "whole batch. Use only": ("column[rows]", "column"),
    "only the last minibatch": (
        "                networks, state = l",
        "            networks, state = l",
    ),
    "only preferences": ("jax.nn.log_softmax(mlp(actor, s))", "mlp(actor, s)"),
    "in place of their logarithms": ("log_softmax", "softmax"),
    "down the batch": ("log_softmax(mlp(actor, s))", "log_softmax(mlp(actor, s), axis=0)"),
    "add the clipped objective": ("- objective", "+ objective"),
    "subtract the critic's": ("** 2 / 2", "** 2 / -2"),
    "go up the loss": ("return jnp.mean", "return -jnp.mean"),
    "without taking the minimum": (OBJECTIVE, f"{CLIPPED} * advantage"),
    "is the greater": ("jnp.minimum", "jnp.maximum"),
    "never clipped": (OBJECTIVE, "ratio * advantage"),
    "lesser of the two ratios": (OBJECTIVE, f"jnp.minimum(ratio, {CLIPPED}) * advantage"),
    "between -clip and clip": ("1 - clip, 1 + clip", "-clip, clip"),
    "upside down": (RATIO, f"1 / {RATIO}"),
    "Take jnp.exp": ("jnp.exp", ""),
    "divide the log-probabilities": (RATIO, "solved_log_probs(actor, s, a) / old"),
    "broadcasts to (B, B)": ("mlp(critic, s)[:, 0]", "mlp(critic, s)"),
    "twice too large": ("** 2 / 2", "** 2"),
    "come back as they went in": ("optax.apply_updates(networks, updates)", "networks"),
    "starts afresh": ("networks, state = learn", "networks, _ = learn"),
    "episode that is not over": ("        batch = []", "        batch, (s, _) = [], env.reset()"),
    "that should be 12": (EPOCHS, "for _ in range(1):"),
    "two mistakes": ("where(terminated,", "where(False,", CUT, "if False:"),
    "calls shuffle(5)": ("shuffle(interval)", "shuffle(interval // 2)"),
    "always take the likeliest": (DRAW, "p.argmax()"),
    "acting by the first weights": ("softmax(mlp(actor, s))\n", "softmax(mlp(networks[0], s))\n"),
    "only in a NumPy array of float32": ("np.asarray(policy(actor, s))", "policy(actor, s)"),
    "np.array makes a copy": (Y, f"v[0] = 0; {Y}"),
    "do not follow the policy": (DRAW, f"{DRAW} if rng.random() < 0.8 else rng.integers(len(p))"),
}
UNNAMED = {
    "in batch 1 of a run with interval = 10, epochs = 1": ("** 2 / 2", "** 2 / 4"),
    "Your actor is right": ("** 2 / 2", "** 2 / 3"),
    "Your critic is right": ("- objective", "- objective / 2"),
    "hands on to the next": (Y, f"{Y}; gamma *= 0.9"),
    "clip = 0.3": ("1 - clip, 1 + clip", "0.95, 1.05"),
}


@pytest.mark.parametrize("words", NAMED | UNNAMED)
def test_a_mistake_is_named_or_shown(words):
    assert words in verdict("ppo", *(NAMED | UNNAMED)[words])


STEPS = {
    "ppo-advantages": ["time limit for the end", "across a time limit", "batch's next row"],
    "ppo-log-probs": ["only preferences", "down the batch"],
    "ppo-loss": ["without taking the minimum", "lesser of the two ratios", "broadcasts to (B, B)"],
}


@pytest.mark.parametrize("name", STEPS)
def test_the_earlier_steps(name):
    assert step_verdict("ppo", name) == "Right."
    for words in STEPS[name]:
        assert words in step_verdict("ppo", name, *NAMED[words])
