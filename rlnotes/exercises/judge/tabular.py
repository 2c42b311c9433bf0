"""Replays of learners that keep a table of action values, and act ε-greedily on it."""

from abc import abstractmethod
from typing import Any

from rlnotes.exercises.judge.acting import epsilon_greedy
from rlnotes.exercises.judge.recording import Run, Step
from rlnotes.exercises.judge.replay import BOOTSTRAP_SLIPS, Replay, Slips, shown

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
    "skips the last": (
        "You leave the episode before learning from its last step. Update first, and then stop."
    ),
    "next entry": "You update the row of s_next. Is s = s_next done before the update?",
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

    @abstractmethod
    def next_value(self, step: Step) -> float:
        """What the target takes the state after ``step`` to be worth."""

    def learn(self, step: Step) -> None:
        if not ("skips the last" in self.slips and step.is_last):
            self.update(step)

    def update(self, step: Step) -> None:
        """Move the step's entry towards its target."""
        s, a = self.entry(step)
        change = self.change(self.q[s][a], self.target(step))
        self.q[s][a] = change if "assigns" in self.slips else self.q[s][a] + change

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
        r = self.gamma * step.r if "discounted reward" in self.slips else step.r
        return r if self.has_no_future(step) else r + self.gamma * self.next_value(step)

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
