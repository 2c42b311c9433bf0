"""Dyna-Q that is fed recorded steps and picks, and makes mistakes on request."""

import copy
import dataclasses
import itertools
from typing import NamedTuple

from rlnotes.exercises.algorithms.tabular import Q_LEARNING_SLIPS, QLearning, TableReplay
from rlnotes.exercises.judge.acting import EPSILON_GREEDY_HABITS, epsilon_greedy
from rlnotes.exercises.judge.picking import Offer, Pair, miscount, misoffer
from rlnotes.exercises.judge.recording import Run, Step
from rlnotes.exercises.judge.replay import Slips, shown

_UPDATES_SHOWN = 4
RENAME = "Give the imagined step names of its own, or plan in a function."
_FROM_MODEL = "It should be the one that the model holds for the pair that was picked."
# These can be made in the real update alone, or in planning alone.
UPDATE_SLIPS = [
    "no discount",
    "same state",
    "same action",
    "whole table",
    "argmax",
    "no step size",
    "no subtraction",
    "wrong sign",
    "assigns",
]

DYNA_SLIPS = (
    {slip: message for slip, message in Q_LEARNING_SLIPS.items() if slip != "sarsa"}
    | {
        "planning: past the end": (
            "Your planning bootstraps past the end. The model must remember whether a step "
            "terminated, and the imagined target is then the reward alone."
        ),
        "planning: limit as end": (
            "Your model remembers a time limit as an end, so planning cuts off that pair's future "
            "again and again. Store terminated alone."
        ),
        "real: past the end": f"On the real step only: {Q_LEARNING_SLIPS['past the end']}",
        "real: limit as end": f"On the real step only: {Q_LEARNING_SLIPS['limit as end']}",
        "keeps the first": "Your model keeps each pair's first outcome. It should keep the latest.",
        "remembers late": "You plan before the real step is in the model. Record it first.",
        "forgets": "You empty the model at each episode. Make it once, before the first.",
        "clears the table": "You set q back to zeros at each episode. Make it only once.",
        "settings swapped": "Your planning has alpha and gamma swapped. Check their order.",
        "omits endings": (
            "Your model leaves out the steps that terminate, so planning never replays their "
            "rewards. Record every step."
        ),
        "omits last steps": "Your model leaves out each episode's last step. Record every step.",
        "files under next": "Your model files a step under s_next. Is s = s_next done too soon?",
        "whole rewards": (
            "Your model cuts each reward down to a whole number. Is it an array of integers? "
            "Rewards need floats."
        ),
        "stored target": (
            "Your model stores each step's target, so planning never carries news from one state "
            "to another. Store the outcome, and work out the target afresh at each replay."
        ),
        "frozen targets": (
            "You work out all n targets before making any of the planning updates. Each update "
            "should see the table as the last one left it."
        ),
        "no real update": "You learn only from the model. Update q with the real step too, first.",
        "plans first": "You plan before the update for the real step. Make that update first.",
        "no planning update": "You pick pairs, but their updates never reach the table q.",
        "real r": f"Your planning uses the real step's reward. {_FROM_MODEL}",
        "real s_next": f"Your planning uses the real step's next state. {_FROM_MODEL}",
        "real terminated": f"Your planning uses the real step's terminated. {_FROM_MODEL}",
        "real s, a": "Your planning updates the real step's entry. It should be the picked pair's.",
        "real a": "Your planning uses the real step's action, and not the one that it picked.",
        "real r, s_next, terminated": f"Your planning uses the real step's outcome. {_FROM_MODEL}",
        "real s, a, r, s_next, terminated": (
            "Your planning repeats the real step. It should replay the pair that pick gives back."
        ),
        "moves to imagined s_next": (
            "Your planning loop overwrites s_next, so the agent carries on from an imagined state. "
            + RENAME
        ),
        "moves to imagined s": (
            "Your planning loop overwrites s, so the agent carries on from an imagined state. "
            + RENAME
        ),
    }
    | {
        f"{side}: {slip}": f"{where} only: {Q_LEARNING_SLIPS[slip]}"
        for side, where in [("planning", "In planning"), ("real", "On the real step")]
        for slip in UPDATE_SLIPS
    }
    | {
        "planning: same state": (
            "Your planning takes the maximum in the pair's own state, and not in the one that it "
            "led to. Check that the model stores s_next, and that the target uses it."
        )
    }
)
_WHEN = "Choose each action just before you take it, from the table as planning has left it."
DYNA_HABITS = EPSILON_GREEDY_HABITS | {
    "before planning": f"You choose the next action before you plan. {_WHEN}",
    "before learning": f"You choose the next action before the updates, as SARSA does. {_WHEN}",
}


class Update(NamedTuple):
    """A step, real or imagined, and the learner with the slips that apply to it."""

    learner: QLearning
    step: Step


class DynaQ(TableReplay):
    """Replays the pairs that ``pick`` gave. A slip "planning: x" or "real: x" is x on one side."""

    def __init__(self, run: Run, slips: Slips) -> None:
        super().__init__(run, slips)
        self._real, self._planner = self._learner("real: "), self._learner("planning: ")
        if "settings swapped" in slips:
            self._planner.alpha, self._planner.gamma = self._planner.gamma, self._planner.alpha
        self._offers: dict[int, list[Offer]] = run.arguments["pick"].offers
        self._borrowed = [x for s in slips if s.startswith("real ") for x in s[5:].split(", ")]
        self._model: dict[Pair, Step] = {}
        self._taken = 0
        self._earlier: dict[str, list[float]] = {}  # the present state's row, as each habit sees it
        self._believed: int | None = None  # where planning has made the agent think that it is

    def _learner(self, side: str) -> QLearning:
        learner = QLearning(self.run, frozenset(slip.removeprefix(side) for slip in self.slips))
        learner.q = self.q
        return learner

    def learn(self, step: Step) -> None:
        self._earlier["before learning"] = [*self.q[step.s_next]]
        for learner, updates in itertools.groupby(self._updates(step), lambda x: x.learner):
            steps = [update.step for update in updates]
            if "frozen targets" in self.slips:
                steps = [self._settled(x) for x in steps]
            for experience in steps:
                learner.update(experience)
            if learner is self._real:
                self._earlier["before planning"] = [*self.q[step.s_next]]

    def chances(self, step: Step, habit: str) -> list[float] | None:
        if step.t and habit in self._earlier:
            return epsilon_greedy(self._earlier[habit], self.epsilon)
        return super().chances(step, habit)

    def _settled(self, step: Step) -> Step:
        """A step whose target will stay what this one's is now."""
        return dataclasses.replace(step, r=self._planner.target(step), terminated=True)

    def _updates(self, step: Step) -> list[Update]:
        """Put the step in the model, and list the updates that it brings."""
        slips, self._taken = self.slips, self._taken + 1
        if self.breach or ("skips the last" in slips and step.is_last):
            return []
        if step.t and self._believed is not None:
            step = dataclasses.replace(step, s=self._believed)
        if "forgets" in slips and not step.t:
            self._model.clear()
        if "clears the table" in slips and not step.t:
            self.q[:] = self.zeros()  # in place, since the two learners share it
        if "remembers late" not in slips:
            self._remember(step)
        imagined = self._imagined(step)
        if "remembers late" in slips:
            self._remember(step)
        real = [Update(self._real, step)] * ("no real update" not in slips)
        planned = [Update(self._planner, x) for x in imagined if "no planning update" not in slips]
        return planned + real if "plans first" in slips else real + planned

    def _remember(self, step: Step) -> None:
        slips = self.slips
        if "omits endings" in slips and step.terminated:
            return
        if "omits last steps" in slips and step.is_last:
            return
        if "files under next" in slips:
            step = dataclasses.replace(step, s=step.s_next)
        if "whole rewards" in slips:
            step = dataclasses.replace(step, r=int(step.r))
        if "stored target" in slips:
            step = self._settled(step)
        pair = self._real.entry(step)
        if not ("keeps the first" in slips and pair in self._model):
            self._model[pair] = step

    def _imagined(self, real: Step) -> list[Step]:
        offers, steps = self._offers.get(self._taken, []), []
        if len(offers) != self.run.arguments["n"] * bool(self._model):
            self.breach = miscount(self.run, self._taken)
        for offer in offers:
            if self.breach:
                return []
            if not offer.is_of(self._model.keys()):
                self.breach = misoffer(offer, self._model.keys(), self.run.steps[: self._taken])
                return []
            step = self._model[offer.picked]
            if self._borrowed:
                step = dataclasses.replace(step, **{x: getattr(real, x) for x in self._borrowed})
            steps.append(step)
        for name in ("s", "s_next"):
            if steps and f"moves to imagined {name}" in self.slips:
                self._believed = getattr(steps[-1], name)
        return steps

    def account(self, step: Step) -> str:
        twin, lines = copy.deepcopy(self, {id(self.run): self.run}), ["The updates are, in order:"]
        for learner, x in (updates := twin._updates(step)):
            target = shown(learner.target(x))
            learner.update(x)
            outcome = f"({x.s_next}, {shown(x.r)}, {x.terminated})"
            source = f"model[{x.s}, {x.a}] = {outcome}" if lines[1:] else "the real step"
            lines.append(
                f"  {source}: target {target}, and q[{x.s}, {x.a}] = {shown(twin.q[x.s][x.a])}"
            )
        more = [f"  (and {len(updates) - _UPDATES_SHOWN} more)"] * (len(updates) > _UPDATES_SHOWN)
        return "\n".join([*lines[: _UPDATES_SHOWN + 1], *more, "Nothing else changes."])
