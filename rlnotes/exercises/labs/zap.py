"""The Zap Q-learning lab."""

import dataclasses
import functools
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np

from rlnotes.core.types import Floats
from rlnotes.exercises import Case, Draw, Function, FunctionQuestion
from rlnotes.exercises.algorithms import newton
from rlnotes.exercises.judge.acting import epsilon_greedy
from rlnotes.exercises.judge.question import LabQuestion
from rlnotes.exercises.judge.recording import Run, Step, Trial
from rlnotes.exercises.judge.replay import BOOTSTRAP_SLIPS, ENDING_SLIPS, Replay, Slips, shown
from rlnotes.exercises.judge.worlds import tangle
from rlnotes.exercises.questions import Verdict
from rlnotes.exercises.supervision import Stopped

_RIGHT: Slips = frozenset()
_TOLERANCE = 3e-4  # the inverse magnifies single precision's errors by about 1 / (1 - gamma)
_MOST_WAYS = 32
_MAKE_TIES = {"zero table", "assigns"}  # otherwise no two entries of a table begin alike

_MISTAKES = BOOTSTRAP_SLIPS | ENDING_SLIPS | newton.SAMPLE_SLIPS | newton.UPDATE_SLIPS
_MISTAKES |= {
    "unchanged": "You return the table that you began with. Keep the new w, and return that.",
    "transposed": (
        "Your gain is transposed. The matrix takes in np.outer(z, u), z first, and the step is "
        "np.linalg.solve(A_hat, z), with the inverse on the left."
    ),
    "stale table": (
        "Your greedy action comes from the first table, q0. Take it from the current weights, "
        "w.reshape(q0.shape)."
    ),
    "matrix dropped": "Every step begins from the first matrix. Keep the new A_hat for the next.",
    "zero table": "Your table starts at zero. It should start at q0.",
    "start -I": "Your matrix starts at -I. Divide it by d, the number of pairs.",
    "start I/d": "Your matrix starts at I / d. It is a slope, and should start at -I / d.",
    "start I": "Your matrix starts at I. It should start at -I / d, for d pairs.",
    "start -dI": "Your matrix starts at -d * I, which is its inverse's start. Use -I / d.",
    "start 0": "Your matrix starts at zero, which has no inverse. It should start at -I / d.",
    "start by states": "Your first matrix is divided by the number of states. d counts the pairs.",
    "matrix by episode": "You start the matrix afresh in every episode. Start it only once.",
    "n by episode": "Your n starts again in every episode. It counts the steps of the whole run.",
    "n by pair": "Your n counts the visits to a pair. Zap's counts the steps of the whole run.",
    "n stuck": "Your n never grows, so the step sizes never shrink. Add 1 to it at every step.",
    "resets early": (
        "At an episode's end you call env.reset() before the update, and take its state for "
        "s_next. Learn from the state that env.step gave, and then reset."
    ),
    "no restart": (
        "After env.reset() you go on from the old episode's last state. Make the state that reset "
        "gives the current one."
    ),
}
_LAYOUT_SLIPS = {
    "not flat": "Your z and u have the shape of q. Flatten them with ravel.",
    "by columns": "Your vectors go column by column. The place of (s, a) is s * n_actions + a.",
    "short rows": "You multiply s by the number of states. Multiply it by the number of actions.",
}
_HABITS = {
    "never explores": "Your actions are greedy. Here every action is to be drawn at random.",
    "spares the last": "You never take the last action. rng.integers(n) draws from 0 to n - 1.",
}
_SINGULAR = (
    "Zap's matrix is never singular if it starts at -I / d and every beta is below 1. Check that "
    "start, that n counts from 1 so that the first beta is 1 / 2 ** rho, and the signs in A_hat."
)


class Zap(Replay):
    """Tabular Zap. ``rivals`` gives, by step, a greedy action to use in place of the first."""

    def __init__(self, run: Run, slips: Slips, rivals: Mapping[int, int] | None = None) -> None:
        super().__init__(run, slips)
        self.q0, self.rho = np.array(run.arguments["q0"], dtype=float), run.arguments["rho"]
        self.q = self.q0 * ("zero table" not in slips)
        self.A_hat = self._first_matrix()
        self._rivals, self._taken = rivals or {}, 0
        self._visits, self._last = Counter[tuple[int, int]](), run.steps[0]

    @classmethod
    def ways(cls, run: Run, slips: Slips) -> Iterator[Self]:
        """Rounding may settle a near tie either way, and the choice changes the matrix."""
        pending: list[dict[int, int]] = [{}]
        for count, rivals in enumerate(pending):
            yield cls(run, slips, rivals)
            if slips - _MAKE_TIES or count + 1 == _MOST_WAYS:
                return
            scout = cls(run, slips, rivals)
            for n, step in enumerate(run.steps):
                if n > max(rivals, default=-1) and len(pending) < _MOST_WAYS:
                    pending += [rivals | {n: a} for a in scout._runners_up(step)]
                scout.learn(step)

    def _runners_up(self, step: Step) -> list[int]:
        row, margin = self.q[step.s_next], _TOLERANCE / 10 * np.abs(self.q).max()
        near = np.flatnonzero(row >= row.max() - margin).tolist()
        matters = self.gamma and not step.terminated
        return [a for a in near if matters and a != row.argmax()]

    def _first_matrix(self) -> Floats:
        d, states = self.q0.size, len(self.q0)
        starts = {"-I": -1, "I/d": 1 / d, "I": 1, "-dI": -d, "0": 0, "by states": -1 / states}
        wrong = (size for name, size in starts.items() if f"start {name}" in self.slips)
        return next(wrong, -1 / d) * np.eye(d)

    def state(self, step: Step) -> int:
        if "no restart" in self.slips and step.t == 0 and self._taken:
            return self._last.s_next
        return super().state(step)

    def _next_start(self) -> int:
        """The state that the reset after this step gave."""
        later = self.run.steps[self._taken + 1 :]
        return int(later[0].s if later else self.run.env.last_reset[0])

    def _next_action(self, step: Step) -> int:
        q = self.q0 if "stale table" in self.slips else self.q
        first = newton.next_action(self.slips, q, self.state(step), step.a, step.s_next)
        return self._rivals.get(self._taken, first)

    def _sample(self, step: Step) -> tuple[Floats, Floats]:
        pairs = self.state(step), step.a, step.s_next, self._next_action(step)
        return newton.sample(
            self.slips, self.q, *pairs, self.gamma * (not self.has_no_future(step))
        )

    def _count(self, step: Step) -> int:
        if "n by pair" in self.slips:
            return self._visits[step.s, step.a] + 1
        if "n by episode" in self.slips:
            return step.t + 1
        return 1 if "n stuck" in self.slips else self._taken + 1

    def learn(self, step: Step) -> None:
        slips = self.slips
        if "resets early" in slips and step.is_last:
            step = dataclasses.replace(step, s_next=self._next_start())
        if "matrix dropped" in slips or ("matrix by episode" in slips and step.t == 0):
            self.A_hat = self._first_matrix()
        if not ("unchanged" in slips or self.skips(step)):
            seen = *self._sample(step), step.r, self._count(step), self.rho
            w, self.A_hat = newton.update(slips, self.q.ravel(), self.A_hat, *seen)
            self.q = w.reshape(self.q.shape)
        self._taken, self._last = self._taken + 1, step
        self._visits[step.s, step.a] += 1

    def result(self) -> dict[str, Any]:
        return {"q": self.q}

    def account(self, step: Step) -> str:
        (z, u), n = self._sample(step), self._count(step)
        alpha, beta = newton.step_sizes(_RIGHT, n, self.rho)
        matrix, place = newton.averaged(_RIGHT, self.A_hat, z, u, beta), int(z.argmax())
        row, along = matrix[place], newton.direction(_RIGHT, matrix, z)
        reason = f"the greedy next action is {self._next_action(step)}"
        return (
            f"Before it, q was {shown(self.q)}. Since "
            f"{'the step terminated' if step.terminated else reason}, u is {shown(u)} and delta is "
            f"{shown(step.r - u @ self.q.ravel())}. With n = {n}, alpha is {shown(alpha)} and beta "
            f"is {shown(beta)}. Row {place} of the matrix becomes {shown(row.round(6) + 0)}, and "
            f"the new inverse times z is {shown(along.round(6) + 0)}."
        )

    def chances(self, step: Step, habit: str) -> list[float] | None:
        if habit == "never explores":
            return epsilon_greedy(self.scores(step), 0)
        return epsilon_greedy([0.0] * self.q.shape[1], 1, habit)

    def scores(self, step: Step) -> list[float]:
        return self.q[step.s].tolist()


@dataclasses.dataclass(frozen=True)
class ZapQuestion(LabQuestion):
    """Also explains a singular matrix, which stops a function before it can be replayed."""

    def judge(self, answer: Function) -> Verdict:
        try:
            return super().judge(answer)
        except Stopped as stopped:
            if "Singular matrix" in str(stopped):
                raise Stopped(f"{stopped}\n{_SINGULAR}") from None
            raise


def zap_lab() -> LabQuestion:
    def trial(problem: Any, max_steps: int, steps: int, rho: float, gamma: float) -> Trial:
        size = problem.n_states * problem.n_actions
        q0 = np.random.default_rng(steps).permutation(size).reshape(problem.shape) * 0.7 - 2
        return Trial(problem, max_steps, {"steps": steps, "q0": q0, "rho": rho, "gamma": gamma})

    # An untried pair's row fades by the product of the 1 - beta, which magnifies rounding in an
    # inverse that is kept up to date. So the smaller rho is, the shorter the trial. The first is
    # short enough for every pair of mistakes to be tried on it.
    trials = [
        trial(tangle(3, 2, ending=0.2), 4, 24, 0.7, 0.8),
        trial(tangle(3, 2, ending=0.2), 4, 70, 0.85, 0.9),
        trial(tangle(4, 1, ending=0.3), 2, 80, 1.0, 0.5),
        trial(tangle(3, 3), 7, 60, 0.8, 0.7),
        trial(tangle(5, 3, ending=0, rewards=(-90, 120)), 250, 300, 0.9, 0.99),
        trial(tangle(4, 3), 6, 2000, 0.85, 0.0),  # at gamma = 0 no tie matters
    ]
    parameters = "env, steps, q0, rho, gamma, rng"
    return ZapQuestion(parameters, trials, Zap, _MISTAKES, _HABITS, tolerance=_TOLERANCE)


def _laid_out(slip: str, table: Floats) -> Floats:
    """A table as a vector."""
    if slip == "short rows":
        (s, a), vector = np.nonzero(table), np.zeros(table.size)
        np.add.at(vector, s * len(table) + a, table[s, a])
        return vector
    return table if slip == "not flat" else table.ravel("F" if slip == "by columns" else "C")


def zap_sample() -> FunctionQuestion:
    def sampled(
        slip: str, q: Floats, s: int, a: int, s_next: int, terminated: bool, gamma: float
    ) -> tuple[Floats, Floats]:
        slips = frozenset([slip])
        goes_on = {"past the end": True, "ending inverted": terminated}.get(slip, not terminated)
        a_next = newton.next_action(slips, q, s, a, s_next)
        discount = goes_on * (1 if slip == "no discount" else gamma)
        z, u = newton.sample(slips, q, s, a, s_next, a_next, discount)
        return _laid_out(slip, z.reshape(q.shape)), _laid_out(slip, u.reshape(q.shape))

    def draw(d: Draw) -> Case:
        shape = min(d.n, 7), min(d.width(), 4)
        q = d.rng.permutation(shape[0] * shape[1]).reshape(shape) + d.value()  # with no ties
        (s, a), (s_next, _) = d.rng.integers(shape, size=(2, 2)).tolist()
        return q, s, a, s_next, d.pick(False, False, True), d.discount()

    q = [[1, 4, 2], [7, 3, 9]]
    examples = [(q, 0, 0, 1, False, 0.9), (q, 1, 2, 1, False, 0.9), (q, 1, 0, 0, True, 0.9)]
    slips = ["past the end", "ending inverted", "no discount", *newton.SAMPLE_SLIPS]
    messages = {slip: _MISTAKES[slip] for slip in slips} | _LAYOUT_SLIPS
    mistakes = {message: functools.partial(sampled, slip) for slip, message in messages.items()}
    hint = "Both vectors are flat, and the pair (s, a) has the place s * n_actions + a."
    return FunctionQuestion(functools.partial(sampled, ""), mistakes, hint, examples, draw)


def zap_update() -> FunctionQuestion:
    def draw(d: Draw) -> Case:
        size, gamma = min(d.n, 7), d.discount()
        z, z_next = np.eye(size)[d.rng.integers(size, size=2)]
        A_hat = (gamma * d.distributions(size, size) - np.eye(size)) / size
        n, rho = d.pick(1, 2, 9, 1000), d.pick(0.6, 0.85, 1.0)
        return d.values(size), A_hat, z, z - gamma * z_next, d.value(), n, rho

    examples = [([1, 4], [[-0.5, 0.1], [0.2, -0.4]], [1, 0], [1, -0.8], 2.5, 3, 0.75)]
    mistakes = {
        message: functools.partial(newton.update, frozenset([slip]))
        for slip, message in newton.UPDATE_SLIPS.items()
    }
    hint = "Return (w, A_hat). The matrix changes first, and the new one gives the step."
    right = functools.partial(newton.update, _RIGHT)
    return FunctionQuestion(right, mistakes, hint, examples, draw, tolerance=1e-5)
