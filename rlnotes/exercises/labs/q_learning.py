"""The Q-learning lab."""

from typing import Any

from rlnotes.core.types import Floats
from rlnotes.exercises import Case, Draw, Function, FunctionQuestion
from rlnotes.exercises.judge.acting import EPSILON_GREEDY_HABITS, epsilon_greedy
from rlnotes.exercises.judge.choices import EPSILON_GREEDY, ChoiceQuestion
from rlnotes.exercises.judge.question import LabQuestion
from rlnotes.exercises.judge.recording import Run, Step, Trial
from rlnotes.exercises.judge.replay import BOOTSTRAP_SLIPS, Replay, Slips, shown
from rlnotes.exercises.judge.worlds import tangle

_MISTAKES = BOOTSTRAP_SLIPS | {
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


class QLearning(Replay):
    """Q-learning on lists, which are quicker than arrays of this size."""

    def __init__(self, run: Run, slips: Slips) -> None:
        super().__init__(run, slips)
        self.alpha, self.epsilon = run.arguments["alpha"], run.arguments["epsilon"]
        self.q = [[0.0] * run.env.action_space.n for _ in range(run.env.observation_space.n)]
        self._updated_here = False

    def learn(self, step: Step) -> None:
        slips = self.slips
        if "skips the last" in slips and step.is_last:
            return
        row = self.q[step.s_next if "next entry" in slips else self.state(step)]
        old = row[step.a]
        error = self._target(step) - (0 if "no subtraction" in slips else old)
        change = (1 if "no step size" in slips else self.alpha) * error
        change = -change if "wrong sign" in slips else change
        row[step.a] = change if "assigns" in slips else old + change
        self._updated_here = step.s_next == step.s and not step.is_last

    def _target(self, step: Step) -> float:
        r = self.gamma * step.r if "discounted reward" in self.slips else step.r
        return r if self.has_no_future(step) else r + self.gamma * self._next_value(step)

    def _next_value(self, step: Step) -> float:
        slips = self.slips
        row = self.q[self.state(step) if "same state" in slips else step.s_next]
        if "sarsa" in slips and step.a_next is not None:
            return row[step.a_next]
        if "expected sarsa" in slips:
            return (1 - self.epsilon) * max(row) + self.epsilon * sum(row) / len(row)
        if "same action" in slips:
            return row[step.a]
        if "whole table" in slips:
            return max(map(max, self.q))
        if "argmax" in slips:
            return row.index(max(row))
        if "mean" in slips:
            return sum(row) / len(row)
        return min(row) if "minimum" in slips else max(row)

    def result(self) -> dict[str, Any]:
        return {"q": self.q}

    def account(self, step: Step) -> str:
        target, old = shown(self._target(step)), shown(self.q[step.s][step.a])
        reason = f"q[{step.s_next}] was {shown(self.q[step.s_next])}"
        reason = "the step terminated" if step.terminated else reason
        return (
            f"Since {reason}, the target is {target}. Before it, q[{step.s}, {step.a}] was {old}."
        )

    def chances(self, step: Step, habit: str) -> list[float] | None:
        if self._updated_here:  # the action may have been chosen before that update, or after it
            return None
        return epsilon_greedy(self.q[step.s], self.epsilon, habit)

    def scores(self, step: Step) -> list[float]:
        return self.q[step.s]


def q_learning_lab() -> LabQuestion:
    def trial(problem: Any, max_steps: int, *settings: float) -> Trial:
        names = "episodes", "alpha", "epsilon", "gamma"
        return Trial(problem, max_steps, dict(zip(names, settings, strict=True)))

    many_ties = tangle(90, 4, rewards=(-3, -0.1))
    trials = [
        trial(tangle(5, 3), 5, 40, 0.25, 0.4, 0.9),
        trial(tangle(5, 3), 1000, 30, 0.25, 0.4, 0.9),  # with no time limit, A' is always seen
        trial(many_ties, 9, 80, 1.0, 0.0, 1.0),
        trial(tangle(7, 2, ending=0, rewards=(-90, 120)), 250, 2, 0.02, 0.1, 0.5),
        trial(tangle(6, 3), 6, 700, 0.1, 0.6, 0.8),
    ]
    parameters = "env, episodes, alpha, epsilon, gamma, rng"
    return LabQuestion(parameters, trials, QLearning, _MISTAKES, EPSILON_GREEDY_HABITS, telling=2)


def q_learning_action() -> ChoiceQuestion:
    return EPSILON_GREEDY


def q_learning_target() -> FunctionQuestion:
    def right(r: float, q_next: Floats, terminated: bool, gamma: float) -> float:
        return r if terminated else r + gamma * q_next.max()

    def using(value: Function) -> Function:
        return lambda r, q_next, terminated, gamma: r + (not terminated) * gamma * value(q_next)

    def draw(d: Draw) -> Case:
        return d.value(), d.values(d.n), d.pick(False, False, True), d.discount(episodic=True)

    examples = [(1.0, [2, 6, -5], False, 0.5), (1.0, [2, 6, -5], True, 0.5)]
    mistakes = {
        _MISTAKES["past the end"]: lambda r, q, _, gamma: right(r, q, False, gamma),
        _MISTAKES["no discount"]: lambda r, q, terminated, _: right(r, q, terminated, 1),
        _MISTAKES["argmax"]: using(lambda q: q.argmax()),
        _MISTAKES["mean"]: using(lambda q: q.mean()),
        "A step that terminates still pays its reward.": (
            lambda r, q, terminated, gamma: 0 if terminated else right(r, q, False, gamma)
        ),
    }
    hint = "There are two cases, and the reward is in both."
    return FunctionQuestion(right, mistakes, hint, examples, draw)
