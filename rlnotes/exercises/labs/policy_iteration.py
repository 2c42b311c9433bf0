"""The policy iteration lab."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from rlnotes.core.types import Floats, Ints
from rlnotes.exercises import Case, Draw, Function, FunctionQuestion
from rlnotes.exercises.algorithms import tables
from rlnotes.exercises.algorithms.exact_values import (
    MODEL_SLIPS,
    SYSTEM_SLIPS,
    evaluate,
    policy_model,
)
from rlnotes.exercises.algorithms.tables import look_aheads, thicket
from rlnotes.exercises.failures import indented
from rlnotes.exercises.judge.planning import NO_SLIPS, Plan, PlanningQuestion, Settings, slipping
from rlnotes.exercises.judge.replay import Slips, shown
from rlnotes.exercises.judge.results import TOLERANCE, entry, wrong_entries
from rlnotes.exercises.supervision import Stopped
from rlnotes.problems.toy_text import Outcome, ToyTextTable

Choices = list[list[int]]  # for each state, the actions that a right policy may hold

_MARGIN, _LOOSE_MARGIN = 1e-9, 0.01
_ROUNDS_WITH_NO_LIMIT = 8  # more than any telling trial needs

_IMPROVEMENT_SLIPS = {
    "no margin": (
        "You switch action for any gain, however tiny. Rounding can fake such a gain between tied "
        "actions for ever, so switch only for more than 1e-9."
    ),
    "leaves ties": (
        "You leave an action for one that merely ties with it, as a bare argmax does. Keep the "
        "present action unless another gains more than 1e-9, or the loop may never end."
    ),
    "loose margin": "You overlook a small gain that is real. Switch for anything over 1e-9.",
    "worst": "You switch to the action of least value. It should be the one of most.",
    "first better": "You take the first action that beats the present one. Take the best.",
    "last better": "You take the last action that beats the present one. Take the best.",
    "forgets": (
        "A state that cannot be improved gets action 0. It should keep its action, so start from "
        "policy.copy()."
    ),
    "one state": "You improve only one state in a round. Improve all of them, on the same v.",
    "skips a state": "You never improve the last state. range(len(P)) has them all.",
    "skips an action": "You never try the last action. range(len(P[s])) has them all.",
    "improving past the end": "When you improve, you look past the outcomes that terminate.",
    "improving no discount": "When you improve, your look-ahead has no discount.",
    "improving no reward": "When you improve, your look-ahead leaves out the reward.",
    "improving no future": "When you improve, you look only at the first reward, and not at v.",
}
_LOOP_SLIPS = {
    "one round": (
        "You stop after one round, although the policy changed. Is the return inside the loop, or "
        "is the policy compared with itself?"
    ),
    "no rounds": (
        "You return the policy that you were given. Is the improved one never kept, or is the "
        "test for stopping the wrong way round?"
    ),
    "any unchanged": "You stop when some state keeps its action. Stop only when all of them do.",
    "compares truths": (
        "You compare one policy's .all() with the other's, which says only whether each avoids "
        "action 0. Compare the actions, with np.array_equal."
    ),
    "last unchanged": "You stop when the last state keeps its action. Stop only when all do.",
    "never evaluates again": (
        "You evaluate only the first policy, and improve it once. Is the new one never evaluated? "
        "Or does improving change the array in place, so that it is compared with itself?"
    ),
    "stale values": (
        "When the rounds run out, you return the new policy with the values of the one before. "
        "Evaluate it first, even if rounds is 0."
    ),
    "stale policy": "You return the values of the new policy, but the policy from before it.",
    "no limit": "You go on until nothing changes, but must make no more than `rounds` rounds.",
    "one more": "You make one round more than `rounds` allows. Check the loop's range.",
    "one fewer": "You improve the policy one time fewer than `rounds` allows.",
    "own start": "You start from action 0 everywhere. Start from the policy that you are given.",
}
# In the whole algorithm the first of these is harmless, and the second raises an error.
_STEP_SLIPS = {
    "against v": (
        "You measure the gain from v[s]. That equals the present action's look-ahead only when v "
        "holds this policy's exact values, and here v may be any guess. Use the look-ahead."
    ),
    "policy of values": "Your policy holds the best action's value. It needs its index: argmax.",
}
_MISTAKES = _LOOP_SLIPS | MODEL_SLIPS | SYSTEM_SLIPS | _IMPROVEMENT_SLIPS
_ENDLESS = (
    "Your rounds are right, but they go on when nothing changes: given rounds = 1,000,000, your "
    "function does not finish. Stop as soon as a round leaves the policy as it was."
)


def _improve(P: ToyTextTable, v: Any, old: Choices, gamma: float, slips: Slips) -> Choices:
    own = frozenset(slip.removeprefix("improving ") for slip in slips if "improving" in slip)
    new = list(old)
    for s in range(len(P) - ("skips a state" in slips)):
        q = look_aheads(P, s, v, gamma, own)
        new[s] = _chosen(q, old[s], v[s] if "against v" in slips else q[old[s][0]], slips)
        if "one state" in slips and new[s] != old[s]:
            break
    return new


def _chosen(values: list[float], present: list[int], to_beat: float, slips: Slips) -> list[int]:
    sign = -1 if "worst" in slips else 1
    q = [sign * value for value in values]
    tried = range(len(q) - ("skips an action" in slips))
    margin = 0 if "no margin" in slips else _LOOSE_MARGIN if "loose margin" in slips else _MARGIN
    better = [a for a in tried if q[a] > sign * to_beat + margin]
    if not better and "leaves ties" not in slips:
        return [0] if "forgets" in slips else present
    if "policy of values" in slips:
        return [int(max(q))]
    if slips & {"first better", "last better"}:
        return (better[:1] if "first better" in slips else better[-1:]) or present
    ranked = sorted(tried, key=lambda a: -q[a])
    return [a for a in ranked if q[a] >= q[ranked[0]] - _MARGIN] or present


def _firsts(choices: Choices) -> list[int]:
    return [actions[0] for actions in choices]


def _among(policy: Iterable[float], choices: Choices) -> list[bool]:
    return [a in actions for a, actions in zip(policy, choices, strict=True)]


class PolicyIteration(Plan):
    """In the trials, actions that tie are alike, so the values do not depend on the choice."""

    parameters, unit, fewest = "P, policy, rounds, gamma", "round", 0

    def fresh_arguments(self) -> Settings:
        self.P, self.gamma = self.settings["P"], self.settings["gamma"]
        return {"P": tables.copied(self.P), "policy": np.array(self.settings["policy"])}

    def blank(self) -> Mapping[str, Any]:
        return dict.fromkeys(["v", "policy"], np.zeros(len(self.P)))

    def history(self, slips: Slips = NO_SLIPS) -> list[tuple[Floats, Choices]]:
        """The values and the policy at the start, and after each round."""
        policy = [[0 if "own start" in slips else a] for a in self.settings["policy"]]
        history = [(v := evaluate(self.P, _firsts(policy), self.gamma, slips), policy)]
        limit = self.limit + ("one more" in slips) - ("one fewer" in slips)
        limit = _ROUNDS_WITH_NO_LIMIT if "no limit" in slips else limit
        for _ in range(0 if "no rounds" in slips else min(limit, 5 * len(self.P))):
            old, policy = policy, _improve(self.P, v.tolist(), policy, self.gamma, slips)
            kept = [a == b for a, b in zip(old, policy, strict=True)]
            stops_early = {
                "any unchanged": any(kept),
                "last unchanged": kept[-1],
                "compares truths": all(_firsts(old)) == all(_firsts(policy)),
            }
            if any(stops_early.get(slip) for slip in slips):
                break
            if "never evaluates again" not in slips:
                v = evaluate(self.P, _firsts(policy), self.gamma, slips)
            history.append((v, policy))
            if all(kept) or "one round" in slips:
                break
        return history

    def fits(self, slips: Slips) -> bool:
        if "stale values" in slips and not self.limit:
            return True  # it has nothing to return
        try:
            history = self.history(slips)
        except np.linalg.LinAlgError:
            return False
        before, last = history[-2:][0], history[-1]
        v = (before if "stale values" in slips else last)[0]
        choices = (before if "stale policy" in slips else last)[1]
        return all(_among(self.given["policy"], choices)) and not wrong_entries(
            self.given, {"v": v}
        )

    def fault(self) -> str:
        history, opening = self.history(), self.where("gamma")
        (v_old, old), (v, choices) = history[-2:][0], history[-1]
        if all(right := _among(self.given["policy"], choices)):
            place, (s,) = entry("v", wrong_entries(self.given, {"v": v})["v"])
            return (
                f"{opening} Your policy is right, but its values should be\n{indented(shown(v))}\n"
                "Each of these equals its own action's look-ahead, as in\n"
                f"{tables.worked(self.P, s, choices[s][0], v.tolist(), self.gamma)}\n"
                f"But your {place} is {shown(self.given['v'][s])}."
            )
        s = right.index(False)
        yours = f"but yours is {shown(self.given['policy'][s])}."
        if not self.limit:
            return f"{opening} policy[{s}] should still be {old[s][0]}, as it was given, {yours}"
        should = "stay" if choices[s] == old[s] else "become"
        return (
            f"{opening} The round begins with the policy {_firsts(old)}, whose values are\n"
            f"{indented(shown(v_old))}\nThe look-aheads in state {s} are "
            f"{shown(look_aheads(self.P, s, v_old.tolist(), self.gamma))}. "
            f"So policy[{s}] should {should} {' or '.join(map(str, choices[s]))}, {yours}"
        )


def _prizes(*rows: list[float]) -> ToyTextTable:
    """A state for each row, in which an action pays its prize and ends the episode."""
    return {s: {a: [(1.0, s, r, True)] for a, r in enumerate(row)} for s, row in enumerate(rows)}


def _corridor(n: int) -> ToyTextTable:
    """Action 1 walks towards a prize in state 0. The news of it travels one state in a round."""
    rest: list[list[Outcome]] = [[(1.0, s, 0.0, True)] for s in range(n)]
    return {
        s: {0: rest[s], 1: [(1.0, max(s - 1, 0), -1.0 if s else 90.0, not s)]} for s in range(n)
    }


_TIES = _prizes([2, 2, 2], [5, 1, 5], [-1, -1, -3], [4, 0, 4], [1, 1, 1]), [1, 2, 0, 1, 2]
_CLOSE_CALLS = _prizes([0, 7e-10, 0], [1.5e-9, 0, 0], [0, 0, -1]), [0, 1, 2]


def policy_iteration_lab() -> PlanningQuestion:
    trial = PolicyIteration.trial
    first, second = (
        (thicket(5, 4, ending=0.3, seed=0), [1, 3, 0, 2, 3]),
        (thicket(7, 3, rewards=(-9, -1)), [2] * 7),
    )
    trials = [
        trial(*first, 1, 0.8),
        trial(*second, 6, 0.9),
        trial(thicket(12, 3), [0, 1, 2] * 4, 2, 0.7),
        trial(_corridor(6), [0] * 6, 4, 0.9),
        trial(*_TIES, 3, 0.5),
        trial(*_CLOSE_CALLS, 3, 0.5),
        trial(_prizes([1, 1.000002]), [0], 2, 0.5),
        trial(*first, 0, 0.6),
        trial(*first, 5, 0.0),
        trial(thicket(6, 2, ending=0.5, rewards=(-900, 500)), [0, 1] * 3, 9, 1.0),
        trial(thicket(3, 5, ending=0), [4, 0, 2], 9, 0.98),
        trial(_corridor(25), [0] * 25, 40, 1.0),
        trial(*second, 1_000_000, 0.5),
    ]
    return PlanningQuestion(PolicyIteration, trials, _MISTAKES, telling=6, endless=_ENDLESS)


def _drawn_policy(d: Draw) -> tuple[ToyTextTable, Ints]:
    P = tables.drawn_table(d)
    return P, d.rng.integers(len(P[0]), size=d.n)


_EXAMPLES = [(thicket(2, 2, ending=0.3), [1, 0]), (thicket(4, 3), [2, 0, 1, 1])]


def policy_iteration_model() -> FunctionQuestion:
    hint = "Return the pair P_pi, r_pi. Every outcome adds to r_pi, and only some to P_pi."
    mistakes = slipping(MODEL_SLIPS, policy_model)
    return FunctionQuestion(policy_model, mistakes, hint, _EXAMPLES, _drawn_policy)


def policy_iteration_evaluate() -> FunctionQuestion:
    def draw(d: Draw) -> Case:
        return *_drawn_policy(d), d.discount()

    examples = [(*example, 0.8) for example in _EXAMPLES]
    mistakes = slipping(SYSTEM_SLIPS | MODEL_SLIPS, evaluate)
    hint = "Bring the terms in v to one side of v = r_pi + gamma * P_pi @ v."
    return FunctionQuestion(evaluate, mistakes, hint, examples, draw, tolerance=TOLERANCE)


def policy_iteration_improve() -> FunctionQuestion:
    def choices(P: ToyTextTable, v: Any, policy: Any, gamma: float, slips: Slips) -> Choices:
        return _improve(P, v, [[int(a)] for a in policy], gamma, slips)

    def right(P: ToyTextTable, v: Any, policy: Any, gamma: float, slips: Slips = NO_SLIPS) -> Any:
        return _firsts(choices(P, v, policy, gamma, slips))

    def tried(improve: Function, P: ToyTextTable, v: Any, policy: Ints, gamma: float) -> Any:
        before, result = policy.tolist(), improve(P, v, policy, gamma)
        if policy.tolist() != before:
            raise Stopped(
                "Your function changes the policy that it is given, so the loop could not tell "
                "whether anything is new. Work on policy.copy()."
            )
        return result

    def draw(d: Draw) -> Case:
        P, policy = _drawn_policy(d)
        return P, d.values(d.n), policy, d.pick(0.25, 0.5, 0.75, 1.0)

    def accepts(given: Any, P: ToyTextTable, v: Any, policy: Ints, gamma: float) -> bool:
        return all(_among(given, choices(P, v, policy, gamma, NO_SLIPS)))

    worlds = [(thicket(2, 3), [0, 2]), _TIES, _CLOSE_CALLS, (thicket(12, 4), [0, 1, 2, 3] * 3)]
    examples = [(P, [7 * s % 11 - 4 for s in P], policy, 0.5) for P, policy in worlds]
    hint = "Compare each state's best look-ahead with that of its present action."
    mistakes = slipping(_IMPROVEMENT_SLIPS | _STEP_SLIPS, right)
    return FunctionQuestion(right, mistakes, hint, examples, draw, accepts=accepts, trial=tried)
