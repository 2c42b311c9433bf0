"""The tree search judge, on right functions in other styles and on the classic mistakes."""

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.exercises.algorithms import search_tree
from rlnotes.exercises.algorithms.search_question import MISTAKES
from rlnotes.exercises.check import question_of
from rlnotes.exercises.judge.recording import Step
from rlnotes.exercises.judge.simulating import parted
from tests.labs.judged import defined, edited, solution, step_verdict, verdict

RECURSIVE = """
import math, random

def plan(model, first, n, budget, depth, c, discount, _):
    tree = {(): [[] for _ in range(n)]}

    def play(s, history):
        if len(history) == depth:
            return 0
        if is_inside := history in tree:
            node = tree[history]
            log = math.log(max(1, sum(map(len, node))))
            bounds = [sum(x) / len(x) + c * (log / len(x)) ** 0.5 if x else math.inf for x in node]
            a = max(range(n), key=lambda a: (bounds[a], random.random()))
        else:
            a = random.randrange(n)
            if history[:-1] in tree:
                new.append(history)
        t, r, ended = model(s, a)
        G = r if ended else r + discount * play(t, (*history, (a, t)))
        if is_inside:
            node[a].append(G)
        return G

    for _ in range(budget):
        new = []
        play(first, ())
        tree.update({history: [[] for _ in range(n)] for history in new})
    return [sum(x) / len(x) for x in tree[()]]
"""
SUMS_IN_SINGLE_PRECISION = """
def plan(simulate, state, n_actions, simulations, horizon, c, gamma, rng):
    def node():
        return np.zeros(n_actions, np.float32), np.zeros(n_actions, np.float32), {}

    root = node()
    for _ in range(simulations):
        here, s, choices, rewards = root, state, [], []
        for a in np.random.randint(n_actions, size=horizon):
            if here:
                n, total, children = here
                bounds = total / n + c * np.sqrt(np.log(n.sum()) / n)
                best = np.isclose(bounds, bounds.max()) if n.all() else n == 0
                a = np.flatnonzero(best)[-1]
                choices.append((n, total, a))
            s, r, terminated = simulate(s, a)
            rewards.append(r)
            if here and not (here := children.get((s, a))):
                children[s, a] = node()
            if terminated:
                break
        for t, (n, total, a) in enumerate(choices):
            n[a] += 1
            total[a] += np.polyval(rewards[t:][::-1], gamma)
    return root[1] / root[0]
"""


@pytest.mark.parametrize("source", [RECURSIVE, SUMS_IN_SINGLE_PRECISION], ids=["recursive", "sums"])
def test_other_styles_are_right(source):
    assert rl.check("mcts-lab", defined(source)).message == "Right."


@pytest.mark.parametrize("exploration", [0, 1])
def test_the_replay_is_the_packages_search(exploration):
    """The package scales c as it goes, so its choices are the judge's only at c = 0."""
    trial, calls = question_of("mcts-lab").trials[-1], []
    root = trial.states.index(trial.root)

    class Model:
        n_states, n_actions, gamma = len(trial.states), trial.problem.n_actions, trial.gamma

        def reset(self, rng):
            return root

        def step(self, s, a, rng):
            s_next, r, *flags = outcome = trial.problem.step(s, a, rng)
            calls.append((rng, Step(trial.states[s], a, r, trial.states[s_next], *flags, 0, root)))
            return outcome

    options = {"simulations": trial.simulations, "max_steps": trial.horizon, "rng": 0}
    q = rl.mcts(Model(), root, exploration=exploration, **options).q
    # The package first tests the model, with other generators.
    simulations = parted([step for rng, step in calls if rng is calls[-1][0]], trial)
    tree = search_tree.TreeReplay(trial)
    assert not any(tree.learn(steps, strict=not exploration) for steps in simulations)
    assert trial.c == 0 and np.allclose(q, tree.root.means)


BONUS, LOG = "c * np.sqrt(np.log(counts.sum()) / counts)", "np.log(counts.sum())"
TERM, RETURN = "G += gamma**k * r", "G = r + gamma * G"
MEAN = "node.means[a] += (G - node.means[a]) / node.counts[a]"
COUNT, LOOP = "node.counts[a] += 1", "for node, a, r in reversed(path):"
STEPS = "steps = 0 if terminated else horizon - len(path)"
EXPANDED, ROOT = "expanded = (a, s) not in node.children", "root = Node(n_actions)"


def keyed(key, shared=False):
    children = "shared" if shared else "node.children"
    return (
        *(ROOT, f"{ROOT}; shared = {{}}", EXPANDED, f"expanded = {key} not in {children}"),
        *("node.children[a, s] =", f"{children}[{key}] ="),
        *("= node.children[a, s]", f"= {children}[{key}]"),
    )


SLIPS = {
    "no bonus": (BONUS, "0"),
    "no mean": ("means + c", "c"),
    "no c": ("c * np.sqrt", "np.sqrt"),
    "c under the root": ("c * np.sqrt(", "np.sqrt(c * "),
    "factor 2": (LOG, f"2 * {LOG}"),
    "no root": ("np.sqrt", ""),
    "no log": ("np.log", ""),
    "log 2": ("np.log", "np.log2"),
    "log 10": ("np.log", "np.log10"),
    "log of ratio": (f"{LOG} / counts", "np.log(counts.sum() / counts)"),
    "count outside": (" / counts)", ") / counts"),
    "inverted": (f"{LOG} / counts", "np.log(counts) / counts.sum()"),
    "own count": (LOG, "np.log(counts)"),
    "total plus 1": (LOG, "np.log(counts.sum() + 1)"),
    "count plus 1": ("/ counts)", "/ (counts + 1))"),
    "subtracts": ("means + c", "means - c"),
    "minimises": (".argmax()", ".argmin()"),
    "sums": ("means + c", "means * counts + c"),
    "divides twice": ("means + c", "means / counts + c"),
    "rollout undiscounted": (TERM, "G += r"),
    "rollout backwards": (TERM, "G = gamma * G + r"),
    "rollout early": (TERM, "G += gamma ** (k + 1) * r"),
    "rollout flat": (TERM, "G += (gamma if k else 1) * r"),
    "rollout constant": (TERM, "G += gamma * r"),
    "rollout drops last": (TERM, f"{TERM} * (not terminated)"),
    "rollout overwrites": (TERM, TERM.replace("+=", "=")),
    "rollout last reward": (TERM, "G = r"),
    "forwards": ("reversed(path)", "path"),
    "backup undiscounted": (RETURN, "G += r"),
    "discounted reward": (RETURN, "G = gamma * (r + G)"),
    "no rewards": (RETURN, "G *= gamma"),
    "rollout for all": (RETURN, "pass"),
    "total for all": (RETURN, f"{RETURN}\n    {LOOP}"),
    "not carried": (LOOP, f"rest = G\n    {LOOP}", RETURN, "G = r + gamma * rest"),
    "reward alone": (RETURN, "G = r"),
    "late": (RETURN, "pass", MEAN, f"{MEAN}; {RETURN}"),
    "bootstraps": (MEAN, f"{MEAN}; G = node.means[a]"),
    "leaf only": ("reversed(path)", "path[-1:]"),
    "latest": (MEAN, "node.means[a] = G"),
    "adds": (MEAN, "node.means[a] += G"),
    "no subtraction": ("(G - node.means[a])", "G"),
    "assigns": (MEAN, MEAN.replace("+=", "=")),
    "halves": (MEAN, "node.means[a] = (node.means[a] + G) / 2"),
    "over count plus 1": ("/ node.counts[a]", "/ (node.counts[a] + 1)"),
    "over total": ("/ node.counts[a]", "/ node.counts.sum()"),
    "maximum": (MEAN, "node.means[a] = max(node.means[a], G) if node.counts[a] > 1 else G"),
    "maximum with 0": (MEAN, "node.means[a] = max(node.means[a], G)"),
    "no discount": (ROOT, f"{ROOT}; gamma = 1"),
    "rollout unused": ("solved_backup(path, G, gamma)\n", "solved_backup(path, 0, gamma)\n"),
    "new root": ("node, s, path =", f"{ROOT}; node, s, path ="),
    "stale path": (
        *(ROOT, f"{ROOT}; old = []"),
        *("solved_backup(path, G, gamma)\n", "old += path; solved_backup(old, G, gamma)\n"),
    ),
    "root's total": (
        *("(counts, means, c)", "(counts, means, c, total)", "counts.sum()", "total"),
        *("node.means, c)", "node.means, c, root.counts.sum())"),
    ),
    "by action": keyed("a"),
    "by outcome": keyed("s"),
    "by state": keyed("s", shared=True),
    "by depth": keyed("(len(path), s)", shared=True),
    "first reward": (
        *(ROOT, f"{ROOT}; paid = {{}}"),
        *("path.append((node, a, r))", "path.append((node, a, paid.setdefault((node, a, s), r)))"),
    ),
    "stays at root": ("node = node.children[a, s]", "pass"),
    "no rollout": ("(terminated or expanded)", "terminated"),
    "until untried": ("node = node.c", "expanded = not node.counts[a]; node = node.c"),
}


@pytest.mark.parametrize("slip", MISTAKES)
def test_a_classic_mistake_is_named(slip):
    assert verdict("mcts", *SLIPS[slip]) == f"Not yet. {MISTAKES[slip]}"


@pytest.mark.parametrize("over", ["terminated", "terminated or len(path) == horizon"])
@pytest.mark.parametrize("slip", ["", "by action", "by outcome", "by state", "by depth"])
def test_a_simulations_last_step_need_not_add_a_node(slip, over):
    sparing = EXPANDED, f"if {over}: break\n{' ' * 12}{EXPANDED}"
    wanted = f"Not yet. {MISTAKES[slip]}" if slip else "Right."
    assert verdict("mcts", *sparing, *SLIPS.get(slip, ())) == wanted


DRAW, FRESH = "rng.integers(n_actions)", "node, s, path = root, state, []"
OTHERS = {
    "two mistakes": (*SLIPS["forwards"], *SLIPS["no c"]),
    "Only your root learns": (EXPANDED, "expanded = True"),
    "the backup must reach them all": (
        COUNT,
        f"if node is not path[0][0]: continue\n        {COUNT}",
    ),
    "only after the mean": (COUNT, "pass", MEAN, f"{MEAN}; {COUNT}"),
    "returns the root's counts": ("root.means", "root.counts"),
    "share of the simulations": ("root.means", "root.counts / simulations"),
    "the sums of the returns": ("root.means", "root.means * root.counts"),
    "bonus and all": ("root.means", f"root.means + {BONUS.replace('counts', 'root.counts')}"),
    "shape (3,), not a number": ("root.means", "root.means.argmax()"),
    "only those left over": ("horizon - len(path)", "horizon"),
    "selection must stop at the horizon": (" and len(path) < horizon", ""),
    "stops after 4 steps": ("horizon - len(path)", "horizon - len(path) - 1"),
    "must play all the steps": (STEPS, "steps = 0"),
    "after the end": (STEPS, "steps = horizon - len(path)"),
    "nothing follows": ("if terminated:\n            break", "pass"),
    "back to the first state": (
        "G = solved_rollout(simulate, s",
        "G = solved_rollout(simulate, state",
    ),
    "c = 0.3": ("not counts.all()", "not means.all()"),
    "all still 0": (MEAN, "pass"),
    "never go back to the root": (
        *SLIPS["no rollout"],
        ROOT,
        f"{ROOT}; s = state",
        FRESH,
        "node, path = root, []",
    ),
    "where the last one ended": (
        "s, r, terminated = simulate(s, rng",
        "_, r, terminated = simulate(s, rng",
    ),
    "never moves on": ("(s, a)", "(state, a)", "simulate(s, rng", "simulate(5, rng"),
    "not in the state that it was given": (FRESH, "node, s, path = root, 0, []"),
    "returns after 299": ("range(simulations)", "range(1, simulations)"),
    "goes on for more": ("for _ in range(simulations)", "while True"),
    "for an action": ("simulate(s, a)", "simulate(a, s)"),
    "for a state": ("simulate(s, a)", "simulate(node, a)"),
    "lack a return": ("return root.means", ""),
    "No answer yet": (DRAW, "..."),
    "always take action 0": (DRAW, "0"),
    "never take the last": (DRAW, "rng.integers(n_actions - 1)"),
    "repeats one action": (DRAW, "a", "G = 0.0", f"G, a = 0.0, {DRAW}"),
    "uniformly at random": (DRAW, f"min({DRAW}, {DRAW})"),
    "Untried actions come first": (
        "not counts.all()",
        "not counts.any()",
        "/ counts)",
        "/ (counts + 9))",
    ),
    "at simulation 1 of": (MEAN, f"{MEAN} * 0.9"),
    "The scores are": (BONUS, f"1.3 * {BONUS}"),
    "c = 50": (RETURN, "G = np.clip(r, -9, 9) + gamma * G"),
}


@pytest.mark.parametrize("words", OTHERS)
def test_any_other_mistake_is_shown(words):
    assert words in verdict("mcts", *OTHERS[words])


ROLLOUTS = {
    "So its return is": (TERM, f"{TERM} / 2"),
    "never moves on": ("s, r, terminated =", "_, r, terminated ="),
    "one rollout, but plays 2": (
        *("def solved_rollout", "def once"),
        *("return G", "return G\ndef averaged(*given): return (once(*given) + once(*given)) / 2"),
    ),
    "always take action 0": (DRAW, "0"),
}


@pytest.mark.parametrize("words", ROLLOUTS)
def test_any_other_mistake_in_a_rollout_is_shown(words):
    assert words in step_verdict("mcts", 1, *ROLLOUTS[words])


STEP_SLIPS = {
    ("mcts-select", "solved_tree_policy"): search_tree.SCORE_SLIPS,
    ("mcts-rollout", "solved_rollout"): search_tree.ROLLOUT_SLIPS,
    ("mcts-backup", "solved_backup"): search_tree.BACKUP_SLIPS,
}


@pytest.mark.parametrize(("step", "name"), STEP_SLIPS)
def test_the_earlier_steps_name_their_mistakes(step, name):
    for slip, message in STEP_SLIPS[step, name].items():
        function = defined(edited(solution("mcts"), *SLIPS[slip]), name)
        assert rl.check(step, function).message == f"Not yet. {message}"
