"""Find the first step at which a function goes wrong, and put that step into words."""

import itertools
from collections.abc import Callable

import numpy as np

from rlnotes.exercises.failures import indented
from rlnotes.exercises.judge.recording import Run, Step, Trial, counted
from rlnotes.exercises.judge.replay import Replay, shown
from rlnotes.exercises.judge.results import Arrays, entry, wrong_entries

_TRIED_IN_TURN, _STEPS_SHOWN = 12, 8


def shortest(run: Run, unit: str, failed: Callable[[Trial], Run | None]) -> Run:
    """The shortest run like ``run`` that fails. ``failed`` gives a trial's run if it does."""
    right, wrong = 0, run.env.taken()[f"{unit}s"]
    whole = run
    while wrong - right > 1:
        n = right + 1 if right < _TRIED_IN_TURN else min(2 * right, (right + wrong) // 2)
        if shorter := failed(_opening(whole, unit, n)):
            wrong, run = n, shorter
        else:
            right = n
    return run


def _opening(run: Run, unit: str, n: int) -> Trial:
    """The trial that stops after the first ``n`` steps or episodes of ``run``."""
    if "steps" in run.trial.settings:
        return run.trial.changed(steps=n if unit == "step" else sum(run.env.lengths[:n]))
    if unit == "episode":
        return run.trial.changed(episodes=n)
    return run.trial.changed(cut=n, episodes=sum(step.t == 0 for step in run.steps[:n]))


def report(replay: Replay, given: Arrays, tolerance: float) -> str:
    """What the last steps of a shortest run were, and what they should have made of an entry."""
    steps, by_step = replay.run.steps, replay.unit == "step"
    ends = [i for i, step in enumerate(steps) if by_step or step.is_last] or [len(steps) - 1]
    accounts, changes, before = {}, {}, _copied(replay)
    for i, step in enumerate(steps):
        if i in ends[-2:]:
            accounts[i] = replay.account(step)
        replay.learn(step)
        if i in ends[-3:]:
            after = _copied(replay)
            changes[i], before = {name: before[name] != after[name] for name in after}, after
    if replay.breach:
        return replay.breach
    wanted = _copied(replay)
    wrong = wrong_entries(given, wanted, tolerance)

    # A run's last step is truncated, so a fault that spares such steps shows one step late.
    candidates = [
        (i, name, mask & changes[i][name] & (i == ends[-1] or ~changes[ends[-1]][name]))
        for i, (name, mask) in itertools.product(ends[-2:], wrong.items())
    ]
    touched = [found for found in candidates if found[2].any()]
    left = [(ends[-1], name, mask & ~changes[ends[-1]][name]) for name, mask in wrong.items()]
    left = [found for found in left if found[2].any()]
    if len(ends) == 1 and left:  # a wrong start explains the rest
        touched = []
    i, name, mask = (touched or left)[0]
    place, index = entry(name, mask)
    right = shown(wanted[name][index])
    should = f"So {place} should become {right}" if touched else f"{place} should stay at {right}"
    seen = steps[i - (0 if by_step else steps[i].t) : i + 1]
    return "\n".join(
        [
            f"Your function first goes wrong at {replay.unit} {ends.index(i) + 1:,}"
            f"{settings(replay.run)}. It saw",
            *[f"  ({counted(len(seen) - _STEPS_SHOWN, 'step')}, and then)"]
            * (len(seen) > _STEPS_SHOWN),
            *map(_described, seen[-_STEPS_SHOWN:]),
            f"{accounts[i]} {should}, but yours is {shown(given[name][index])}.",
        ]
    )


def settings(run: Run) -> str:
    """Such as " of a run with alpha = 0.5, gamma = 0.9"."""
    numbers = [
        f"{name} = {shown(value)}"
        for name, value in run.trial.settings.items()
        if isinstance(value, (int, float)) and name not in ("episodes", "steps")
    ]
    return f" of a run with {', '.join(numbers)}" * bool(numbers)


def _copied(replay: Replay) -> Arrays:
    return {name: np.array(array, dtype=float) for name, array in replay.result().items()}


def _described(step: Step) -> str:
    names = "s", "a", "r", "s_next", "terminated", "truncated"
    return indented(", ".join(f"{name} = {shown(getattr(step, name))}" for name in names))
