"""The PPO lab."""

from typing import Any

import numpy as np

from rlnotes.core.types import Bools, Floats, Ints
from rlnotes.exercises import Case, Draw, FunctionQuestion
from rlnotes.exercises.algorithms.networks import (
    OPTIMISER_SLIPS,
    Momentum,
    Pass,
    Weights,
    new_weights,
)
from rlnotes.exercises.algorithms.surrogate import (
    ADVANTAGE_SLIPS,
    LOG_PROB_SLIPS,
    LOSS_SLIPS,
    LogProbs,
    Loss,
    gae,
    log_softmax,
)
from rlnotes.exercises.algorithms.training import (
    FIRST_WEIGHTS,
    STORING_SLIPS,
    Batch,
    Observed,
    Sampler,
    Training,
    TrainingQuestion,
    minibatch,
    step_question,
)
from rlnotes.exercises.judge.recording import Run, Step, Trial, counted
from rlnotes.exercises.judge.replay import BOOTSTRAP_SLIPS, Slips
from rlnotes.exercises.judge.worlds import tangle
from rlnotes.exercises.supervision import Stopped

_LOOP_SLIPS = {
    "not standardised": "You do not standardise the advantages. Subtract their mean, and divide.",
    "not centred": "You scale the advantages without centring them. Subtract their mean first.",
    "not scaled": "You centre the advantages, but do not divide by their standard deviation.",
    "variance": "You divide the advantages by their variance. Use their standard deviation.",
    "ddof": "Your standard deviation divides by n - 1, as PyTorch's does. Use NumPy's, with n.",
    "by minibatch": "You standardise each minibatch's advantages. Do it once, for the whole batch.",
    "standardised targets": (
        "The critic's targets are made from the standardised advantages, which are not in the "
        "units of the rewards. Form v + advantage before you standardise."
    ),
    "advantage targets": "The critic's targets are the advantages alone. They are v + advantage.",
    "reward targets": "The critic's targets are the rewards alone. They are v + advantage.",
    "one-step targets": "The critic's targets look one step ahead. They should be v + advantage.",
    "old each step": (
        "You recompute the old log-probabilities at each gradient step, so every ratio is 1 and "
        "nothing is ever clipped. Compute them once for a batch, before its first epoch."
    ),
    "old each epoch": (
        "You recompute the old log-probabilities in each epoch. They belong to the actor that "
        "collected the batch, so compute them once, before its first epoch."
    ),
    "old from first": (
        "Your old log-probabilities always come from the first actor. They belong to the one that "
        "collected this batch. Pass it as an argument: jax.jit freezes any outside variable."
    ),
    "no actor gradient": (
        "The critic learns, but the actor gets no gradient. The new log-probabilities must come "
        "from the networks that are differentiated, and the old ones must be constants."
    ),
    "first critic": (
        "Your advantages always come from the first critic. Use the latest, and pass it as an "
        "argument: jax.jit freezes any outside variable."
    ),
    "advantages each epoch": (
        "You recompute the advantages and the critic's targets in each epoch. Compute them once "
        "for a batch, and hold them fixed."
    ),
    "same state": "Your next values are those of s. They should be those of s_next.",
    "whole batch": "Each gradient step uses the whole batch. Use only the rows of its minibatch.",
    "last minibatch": (
        "You learn from only the last minibatch of each epoch. Is the gradient step inside the "
        "loop over the minibatches?"
    ),
    "first minibatch": "You learn from only the first minibatch of each epoch. Use each in turn.",
}
_MISTAKES = OPTIMISER_SLIPS | BOOTSTRAP_SLIPS | STORING_SLIPS | _LOOP_SLIPS
_MISTAKES |= ADVANTAGE_SLIPS | LOG_PROB_SLIPS | LOSS_SLIPS
_MISTAKES["reset stored"] = _MISTAKES["next row"]  # they differ only at a batch's last step
_PAIRS = [
    ("past the end", "across ends"),
    ("limit as end", "batch end"),
    ("next row", "batch end"),
    ("next row", "across limits"),
    ("no half", "sum"),
    ("no half", "all pairs"),
]
_HABITS = {
    "greedy": "You always take the likeliest action. Draw it with the actor's probabilities.",
    "uniform": "Your actions are all equally likely. Draw them with the actor's probabilities.",
    "by first": FIRST_WEIGHTS,
    "twice": "You apply the softmax twice when you act, which flattens the policy. Once is enough.",
    "lagging": "You act by the actor of the batch before. Collect each batch with the latest one.",
}


class Shuffle(Sampler):
    """The reader's ``shuffle``, which deals a batch into ``size`` minibatches."""

    def __call__(self, n: int) -> list[Ints]:
        if np.ndim(n) or n != self.interval:
            raise Stopped(
                f"Your function calls shuffle({'...' if np.ndim(n) else n}), but a batch has "
                f"interval = {self.interval} steps. Begin each batch empty, learn when it has that "
                "many, and give shuffle their number."
            )
        self.drawn.append(np.split(self.rng.permutation(self.interval), self.size))
        return [rows.copy() for rows in self.drawn[-1]]

    def require_all_drawn(self, run: Run) -> None:
        epochs = run.arguments["epochs"]
        if len(self.drawn) != (due := len(run.steps) // self.interval * epochs):
            raise Stopped(
                f"Your function calls shuffle {counted(len(self.drawn), 'time')} in "
                f"{len(run.steps)} steps. With interval = {self.interval} and epochs = {epochs} "
                f"that should be {due}: once for each epoch of each batch, the last included."
            )


class PPO(Training):
    weights_name, sampler_name = "networks", "shuffle"

    def __init__(self, run: Run, slips: Slips) -> None:
        super().__init__(run, slips)
        self.before = self.first

    def train(self) -> None:
        slips, now, settings = self.slips, len(self.memory), self.run.arguments
        self.before, batch = self.weights, self.batch(range(now - settings["interval"], now))
        for epoch in range(settings["epochs"]):
            if not epoch or "advantages each epoch" in slips:
                advantage, y = self._estimates(batch)
            if not epoch or "old each epoch" in slips:
                actor = (self.first if "old from first" in slips else self.weights)[0]
                old = LogProbs(Pass(actor, batch.s).output, batch.a, slips).value
                self.workings["the old log-probabilities"] = old
            dealt = self.workings["the last epoch's minibatches"] = next(self.drawn)
            dealt = dealt[-1:] if "last minibatch" in slips else dealt
            for rows in dealt[:1] if "first minibatch" in slips else dealt:
                rows = slice(None) if "whole batch" in slips else rows
                self._fit(batch.s[rows], batch.a[rows], old[rows], advantage[rows], y[rows])

    def _estimates(self, batch: Batch) -> tuple[Floats, Floats]:
        """The advantages for the actor, and the targets for the critic."""
        slips, lam = self.slips, self.run.arguments["lam"]
        critic = (self.first if "first critic" in slips else self.weights)[1]
        v, v_next = (Pass(critic, x).output[:, 0] for x in (batch.s, batch.s_next))
        v_next, flags = v if "same state" in slips else v_next, (batch.terminated, batch.truncated)
        raw = gae(batch.r, v, v_next, batch.no_future, flags, self.gamma, lam, slips)
        standard = raw if slips & {"not standardised", "by minibatch"} else self._standardised(raw)
        wrong = {
            "standardised targets": v + standard,
            "advantage targets": raw,
            "reward targets": batch.r,
            "one-step targets": batch.r + self.gamma * ~batch.no_future * v_next,
        }
        y = next((wrong[slip] for slip in wrong if slip in slips), v + raw)
        self.workings = {
            **{name: getattr(batch, name) for name in ("a", "r", "terminated", "truncated")},
            "v": v,
            "v_next": v_next,
            "the advantages": raw,
            "the critic's targets": y,
            "the standardised advantages": standard,
        }
        return standard, y

    def _standardised(self, x: Floats) -> Floats:
        slips = self.slips
        power = 0 if "not scaled" in slips else 2 if "variance" in slips else 1
        spread = x.std(ddof=int("ddof" in slips)) ** power
        return (x - x.mean() * ("not centred" not in slips)) / (spread + 1e-8)

    def _fit(self, s: Floats, a: Ints, old: Floats, advantage: Floats, y: Floats) -> None:
        slips = self.slips
        actor, critic = (self.forward(network, s) for network in self.weights)
        new = LogProbs(actor.output, a, slips)
        old = new.value if "old each step" in slips else old
        advantage = self._standardised(advantage) if "by minibatch" in slips else advantage
        fixed, clip = (old, advantage, y), self.run.arguments["clip"]
        loss = Loss(new.value, critic.output[:, 0], fixed, clip, slips)
        slope = new.back(loss.by_log_p) * ("no actor gradient" not in slips)
        self.descend((actor.gradient(slope), critic.gradient(loss.by_v[:, None])))
        self.kink = min(self.kink, loss.kink)
        self.workings |= {"the last minibatch's ratios": loss.ratio, "its loss": loss.value}

    def place(self) -> str:
        return f"in batch {len(self.memory) // self.run.arguments['interval']}"

    def lead(self, wrong: list[str]) -> str:
        leads = [
            f"\nYour {name} is right, so look at what only the other network uses."
            for i, name in enumerate(["actor", "critic"])
            if not any(array.startswith(f"networks[{i}]") for array in wrong)
        ]
        if len(self.memory) > self.run.arguments["interval"]:
            leads.append(
                "\nThe batch before was right, so look at what one batch hands on to the next: "
                "the networks, the optimiser's state and the observation."
            )
        return "".join(leads)

    def chances(self, step: Step, habit: str) -> list[float]:
        actor = {"by first": self.first, "lagging": self.before}.get(habit, self.weights)[0]
        p = np.exp(log_softmax(Pass(actor, step.s).output))
        if habit == "greedy":
            return np.eye(len(p))[p.argmax()].tolist()
        wrong = {"uniform": 0 * p, "twice": p}
        return (np.exp(log_softmax(wrong[habit])) if habit in wrong else p).tolist()


def _networks(body: list[int], n_actions: int, rng: Any) -> tuple[Weights, Weights]:
    return new_weights([*body, n_actions], rng), new_weights([*body, 1], rng)


def ppo_lab() -> TrainingQuestion:
    def trial(problem: Any, max_steps: int, body: list[int], rate: float, *numbers: Any) -> Trial:
        names = "steps", "interval", "epochs", "clip", "lam", "gamma"
        settings = dict[str, Any](zip(names, numbers, strict=True), optimiser=Momentum(rate))
        settings["networks"] = _networks(body, problem.n_actions, np.random.default_rng(1))
        size, interval = len(body), settings["interval"]
        world = Observed(problem, body[0])
        return Trial(
            world, max_steps, settings, lambda env: {"shuffle": Shuffle(env, interval, size)}
        )

    small, endless = tangle(7, 3, ending=0.2), tangle(6, 2, ending=0, rewards=(-30, 40))
    trials = [
        trial(small, 4, [2, 4], 0.05, 40, 10, 3, 0.05, 0.7, 0.8),
        trial(small, 7, [2, 4], 0.05, 20, 10, 6, 0.3, 0.0, 1.0),
        trial(endless, 100, [3, 5, 4], 0.0005, 240, 120, 1, 0.2, 1.0, 0.9),
        trial(small, 6, [2, 4], 0.25, 4000, 1000, 4, 0.6, 0.5, 0.5),
    ]
    parameters = "env, steps, networks, optimiser, shuffle, interval, epochs, clip, lam, gamma, rng"
    return TrainingQuestion(parameters, trials, PPO, _MISTAKES, _HABITS, pairs=_PAIRS)


def ppo_advantages() -> FunctionQuestion:
    def right(
        r: Floats,
        v: Floats,
        v_next: Floats,
        terminated: Bools,
        truncated: Bools,
        gamma: float,
        lam: float,
        slips: Slips,
    ) -> Floats:
        wrong = {
            "limit as end": terminated | truncated,
            "past the end": terminated & False,
            "flags swapped": truncated,
        }
        no_future = next((wrong[slip] for slip in wrong if slip in slips), terminated)
        gamma = 1 if "no discount" in slips else gamma
        return gae(r, v, v_next, no_future, (terminated, truncated), gamma, lam, slips)

    def draw(d: Draw) -> Case:
        n = 5 if d.n < 5 else 9
        v, terminated, truncated = d.values(n + 1), d.flags(n), d.flags(n)
        v_next = np.where(terminated | truncated, d.values(n), v[1:])
        settings = d.discount(episodic=True), d.fraction()
        return d.values(n), v[:-1], v_next, terminated, truncated, *settings

    shared = {slip: text for slip, text in BOOTSTRAP_SLIPS.items() if slip != "stuck state"}
    hint = "Only terminated removes the next value, but either flag cuts the sum."
    return step_question(right, shared | ADVANTAGE_SLIPS, hint, draw)


def ppo_log_probs() -> FunctionQuestion:
    def right(actor: Weights, s: Floats, a: Ints, slips: Slips) -> Floats:
        return LogProbs(Pass(actor, s).output, a, slips).value

    hint = "The result has shape (B,): from row i it takes the entry in column a[i]."
    return step_question(right, LOG_PROB_SLIPS, hint, minibatch)


def ppo_loss() -> FunctionQuestion:
    def right(
        networks: tuple[Weights, Weights],
        s: Floats,
        a: Ints,
        old: Floats,
        advantage: Floats,
        y: Floats,
        clip: float,
        slips: Slips,
    ) -> float:
        new = LogProbs(Pass(networks[0], s).output, a, slips).value
        return Loss(new, Pass(networks[1], s).output[:, 0], (old, advantage, y), clip, slips).value

    def draw(d: Draw) -> Case:
        actor, s, a = minibatch(d)
        critic, n = new_weights([*actor[0][0].shape, 1], d.rng), len(a)
        old = -d.rng.integers(1, 25, n) / 10
        return (actor, critic), s, a, old, d.features(n), d.features(n), d.pick(0.1, 0.2, 0.5)

    hint = "Print the shapes of the ratios and of the critic's errors. Both should be that of y."
    return step_question(right, LOSS_SLIPS | LOG_PROB_SLIPS, hint, draw)
