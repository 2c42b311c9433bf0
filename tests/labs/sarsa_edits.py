"""The mistakes that SARSA and SARSA(λ) share, as edits of either lab's solution."""

FIRST = "a = epsilon_greedy(q[s], epsilon, rng)"
NEXT = "a_next = epsilon_greedy(q[s_next], epsilon, rng)"
STEP = "s_next, r, terminated, truncated, _ = env.step(a)"
AHEAD = "gamma * q[s_next, a_next]"
ADVANCE = "s, a, done = s_next, a_next,"


def at_the_limit(action):
    return NEXT, f"{NEXT}; a_next = {action} if truncated else a_next"


SHARED = {
    "Q-learning's target": (AHEAD, "gamma * q[s_next].max()"),
    "least value": (AHEAD, "gamma * q[s_next].min()"),
    "mean value": (AHEAD, "gamma * q[s_next].mean()"),
    "uses q[s, a_next]": (AHEAD, "gamma * q[s, a_next]"),
    "uses q[s_next, a]": (AHEAD, "gamma * q[s_next, a]"),
    "uses q[s, a], the entry": (AHEAD, "gamma * q[s, a]"),
    "discount the reward": ("r if terminated else r +", "gamma * r if terminated else gamma * r +"),
    "bootstrap past the end": ("r if terminated else r +", "r +"),
    "time limit for the end": (NEXT, f"{NEXT}; terminated = terminated or truncated"),
    "wrong way round. env.step": ("r, terminated, truncated, _", "r, truncated, terminated, _"),
    "last step": (NEXT, f"if terminated or truncated: break\n            {NEXT}"),
    "- q[s, a] is missing": ("target - q[s, a]", "target"),
    "wrong sign": ("target - q[s, a]", "q[s, a] - target"),
    "state never moves on": (ADVANCE, "s, a, done = s, a_next,"),
    "action never moves on": (ADVANCE, "s, a, done = s_next, a,"),
    "repeats its first": (NEXT, "a_next = a"),
    "without drawing again": (STEP, f"{FIRST}; {STEP}"),
    "by the values in the state that you left": (NEXT, NEXT.replace("s_next]", "s]")),
    "Only the first action": (NEXT, NEXT.replace("epsilon,", "0,")),
    "first action of an episode never": (FIRST, FIRST.replace("epsilon,", "0,")),
    "first action of an episode is random": (FIRST, "a = env.action_space.sample()"),
    "begins with action 0": (FIRST, "a = 0"),
    "left over": (FIRST, f"{FIRST} if not q.any() else a"),
    "never explore": ("rng.random() < epsilon", "False"),
    "share one row": (
        "    for _ in",
        "    q = np.ndarray(q.shape, buffer=q, strides=(0, 8))\n    for _ in",
    ),
    "in which the last one ended": (
        "s, _ = env.reset()",
        "s = (env.reset()[0], s)[1] if q.any() else env.reset()[0]",
    ),
    "new table": ("s, _ = env.reset()", "s, _ = env.reset(); q = np.zeros(q.shape)"),
    "still pays its reward": ("r if terminated", "0 if terminated"),
    "less and less": (FIRST, f"epsilon *= 0.99; {FIRST}"),
    "to the first action": (
        "rng.choice(np.flatnonzero(values == values.max()))",
        "values.argmax()",
    ),
    "limit your target uses the largest": at_the_limit("q[s_next].argmax()"),
    "limit your target uses the action just taken": at_the_limit("a"),
    "limit your target uses an action that is not": at_the_limit("env.action_space.sample()"),
}
