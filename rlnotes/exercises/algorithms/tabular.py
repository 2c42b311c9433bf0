"""Replays of learners that keep a table of action values, and act ε-greedily on it."""

import functools
import itertools
from abc import abstractmethod
from typing import Any

from rlnotes.exercises.judge.acting import EPSILON_GREEDY_HABITS, epsilon_greedy
from rlnotes.exercises.judge.recording import Run, Step
from rlnotes.exercises.judge.replay import BOOTSTRAP_SLIPS, ENDING_SLIPS, Replay, Slips, shown

# The mistakes that `OneStepReplay` can make.
ONE_STEP_SLIPS = BOOTSTRAP_SLIPS | {
    "no subtraction": (
        "The - q[s, a] is missing, so the entry adds up its targets and never settles. "
        "Move it by alpha times the gap between the target and the entry."
    ),
    "wrong sign": "The error has the wrong sign. It is the target minus q[s, a].",
    "assigns": "You overwrite q[s, a] with its change. Write += in place of =.",
    "no step size": "You set q[s, a] to the target. Move it only the share alpha of the way.",
    "discounted reward": "You discount the reward too. Only the next state's value is discounted.",
    "skips the last": ENDING_SLIPS["skips the last"],
    "next entry": "You update the row of s_next. Is s = s_next done before the update?",
}

# Rarer mistakes: those that any `TableReplay` can make, and those of `OneStepReplay`'s targets,
# updates and last steps.
RARER_IN_THE_TABLE = {
    "shared row": (
        "Every update changes all the states alike. Do they share one row, as in [[0] * n] * m? "
        "Each needs its own."
    ),
    "stale start": (
        "An episode begins from the state in which the last one ended. Keep the state that "
        "env.reset() gives: s, info = env.reset()."
    ),
    "new table": "You make a new table for each episode. Make it once, before the first.",
}
RARER_IN_THE_TARGET = {
    "no last reward": "A step that terminates still pays its reward. Drop only what follows it.",
    "tilde": "In Python ~False is -1 and ~True is -2. Write (not terminated).",
    "no future": "Your target is the reward alone. Add the discounted value of what follows.",
    "discounted entry": "gamma multiplies q[s, a] too. Close its bracket before the - q[s, a].",
    "subtracts twice": (
        "You take away the old value twice. Write q[s, a] + alpha * (target - q[s, a]), or "
        "(1 - alpha) * q[s, a] + alpha * target."
    ),
    "last error": "When a step terminates, the error is still the target minus q[s, a].",
}
RARER_IN_THE_UPDATE = {
    "forgets the entry": (
        "The entry becomes alpha * target, and its old value is lost. Check the brackets and the "
        "+= in q[s, a] += alpha * (target - q[s, a])."
    ),
    "weights swapped": "You have alpha and 1 - alpha swapped. The target's weight is alpha.",
    "last whole": (
        "When a step terminates, you set q[s, a] to the reward. That is only its target, so move "
        "the share alpha of the way, as at any other step."
    ),
    "every action": "You update the whole row q[s]. Only q[s, a] should move.",
}
RARER_AT_THE_END = {slip: text for slip, text in ENDING_SLIPS.items() if slip not in ONE_STEP_SLIPS}
RARER_SLIPS = RARER_IN_THE_TABLE | RARER_AT_THE_END | RARER_IN_THE_TARGET | RARER_IN_THE_UPDATE

ONE_STEP_HABITS = EPSILON_GREEDY_HABITS | {
    "learns late": (
        "You choose by the table as it was when the episode began. Make each update as soon as "
        "its step is taken, so that the next choices gain from it."
    ),
}

# The mistakes that `QLearning` can make.
Q_LEARNING_SLIPS = ONE_STEP_SLIPS | {
    "sarsa": (
        "That is SARSA: your target uses the value of the action that is taken next. "
        "Q-learning's uses the largest value in the next state, whatever is done there."
    ),
    "expected sarsa": (
        "That is Expected SARSA: your target averages over the ε-greedy policy. "
        "Q-learning's uses the largest value in the next state."
    ),
    "same state": "You take the maximum in the state that you left. It belongs in s_next.",
    "same action": "Your target uses q[s_next, a]. It needs the largest of all of q[s_next].",
    "whole table": "You take the maximum of the whole table. It needs only the row q[s_next].",
    "argmax": "Your target uses argmax, which is the best action's index. It needs max, the value.",
    "minimum": "Your target uses the least value in the next state. It needs the largest.",
    "mean": "Your target uses the mean value in the next state. It needs the largest.",
}


class TableReplay(Replay):
    """A table that starts at zero. Lists are quicker than an array of this size."""

    def __init__(self, run: Run, slips: Slips) -> None:
        super().__init__(run, slips)
        self.epsilon: float = run.arguments["epsilon"]
        self.q = self.zeros()
        if "shared row" in slips:
            self.q = self.q[:1] * len(self.q)

    def begin(self, step: Step) -> None:
        """Do what a slip would do if ``step`` opens an episode."""
        if "new table" in self.slips and not step.t:
            self.q = self.zeros()

    def state(self, step: Step) -> Any:
        if "stale start" in self.slips:
            return self._reached_before.get(id(step), step.s)
        return super().state(step)

    @functools.cached_property
    def _reached_before(self) -> dict[int, int]:
        return {id(step): before.s_next for before, step in itertools.pairwise(self.run.steps)}

    def zeros(self) -> list[list[float]]:
        """A new table, with a row for each state."""
        env = self.run.env
        return [[0.0] * env.action_space.n for _ in range(env.observation_space.n)]

    def soft_value(self, s: int) -> float:
        """The mean of a state's entries under the ε-greedy policy."""
        row = self.q[s]
        return (1 - self.epsilon) * max(row) + self.epsilon * sum(row) / len(row)

    def result(self) -> dict[str, Any]:
        return {"q": self.q}

    def chances(self, step: Step, habit: str) -> list[float] | None:
        return epsilon_greedy(self.scores(step), self.epsilon, habit)

    def scores(self, step: Step) -> list[float]:
        return self.q[step.s]


class OneStepReplay(TableReplay):
    """Moves one entry towards the reward plus the discounted ``next_value``, at each step."""

    def __init__(self, run: Run, slips: Slips) -> None:
        super().__init__(run, slips)
        self.alpha: float = run.arguments["alpha"]
        self._at_the_start: dict[int, list[float]] = {}  # the rows that this episode has changed

    @abstractmethod
    def next_value(self, step: Step) -> float:
        """What the target takes the state after ``step`` to be worth."""

    def learn(self, step: Step) -> None:
        self.begin(step)
        if step.is_last:
            self._at_the_start = {}
        elif not self.slips:
            self._at_the_start.setdefault(step.s, self.q[step.s].copy())
        if not self.skips(step):
            self.update(step)

    def chances(self, step: Step, habit: str) -> list[float] | None:
        if habit == "learns late":
            return epsilon_greedy(self._at_the_start.get(step.s, self.q[step.s]), self.epsilon)
        return super().chances(step, habit)

    def update(self, step: Step) -> None:
        """Move the step's entry towards its target."""
        s, a = self.entry(step)
        slips, row, target = self.slips, self.q[s], self.target(step)
        if "forgets the entry" in slips:
            row[a] = self.alpha * target
        elif "weights swapped" in slips:
            row[a] = self.alpha * row[a] + (1 - self.alpha) * target
        elif "last whole" in slips and step.terminated:
            row[a] = target
        elif "every action" in slips:
            row[:] = [old + self.change(row[a], target) for old in row]
        else:
            row[a] = (0 if "assigns" in slips else row[a]) + self.change(row[a], target)

    def entry(self, step: Step) -> tuple[int, int]:
        """The state and the action that the step updates."""
        return step.s_next if "next entry" in self.slips else self.state(step), step.a

    def change(self, old: float, target: float) -> float:
        """The step size times the error."""
        slips = self.slips
        error = target - (0 if "no subtraction" in slips else old)
        change = (1 if "no step size" in slips else self.alpha) * error
        return -change if "wrong sign" in slips else change

    def target(self, step: Step) -> float:
        slips, ends = self.slips, self.has_no_future(step)
        r = self.gamma * step.r if "discounted reward" in slips else step.r
        if not slips.isdisjoint(RARER_IN_THE_TARGET):
            return self._rarer_target(step)
        return r if ends else r + self.gamma * self.next_value(step)

    def _rarer_target(self, step: Step) -> float:
        """A slip in the error is put as the target that would give the same error."""
        r, ends, old = step.r, step.terminated, self.q[step.s][step.a]
        ahead = self.gamma * self.next_value(step)
        right = r if ends else r + ahead
        targets = {
            "no last reward": 0 if ends else right,
            "tilde": r - (1 + ends) * ahead,
            "no future": r,
            "discounted entry": right + (not ends) * (1 - self.gamma) * old,
            "subtracts twice": right - old,
            "last error": right + ends * old,
        }
        return next((targets[slip] for slip in self.slips if slip in targets), right)

    def account(self, step: Step) -> str:
        target, old = shown(self.target(step)), shown(self.q[step.s][step.a])
        reason = "the step terminated" if step.terminated else self.grounds(step)
        return (
            f"Since {reason}, the target is {target}. Before it, q[{step.s}, {step.a}] was {old}."
        )

    def grounds(self, step: Step) -> str:
        """What ``next_value`` rests on, as a clause for the account."""
        return f"q[{step.s_next}] was {shown(self.q[step.s_next])}"


class QLearning(OneStepReplay):
    """The next state is worth the largest of its entries."""

    _updated_here = False

    def learn(self, step: Step) -> None:
        super().learn(step)
        self._updated_here = step.s_next == step.s and not step.is_last

    def next_value(self, step: Step) -> float:
        slips = self.slips
        s = self.state(step) if "same state" in slips else step.s_next
        row = self.q[s]
        if "sarsa" in slips and step.a_next is not None:
            return row[step.a_next]
        if "expected sarsa" in slips:
            return self.soft_value(s)
        if "same action" in slips:
            return row[step.a]
        if "whole table" in slips:
            return max(map(max, self.q))
        if "argmax" in slips:
            return row.index(max(row))
        if "mean" in slips:
            return sum(row) / len(row)
        return min(row) if "minimum" in slips else max(row)

    def chances(self, step: Step, habit: str) -> list[float] | None:
        if self._updated_here:  # the action may have been chosen before that update, or after it
            return None
        return super().chances(step, habit)
