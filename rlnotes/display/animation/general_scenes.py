"""Pictures for problems that have none of their own."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from rlnotes.core.labels import Labels
from rlnotes.display.animation import words
from rlnotes.display.animation.shapes import (
    NONE,
    WHITE,
    WIDTH,
    Disc,
    Frame,
    Line,
    Point,
    Polygon,
    Scene,
    Shape,
    Text,
    arrow,
    box,
)
from rlnotes.display.colours import BLUE, GREY, INK, PALE, SKY
from rlnotes.running.stages import Rollout

MOST_STATES, MOST_ARMS = 40, 12
_TYPE, _LETTER = 14, 8.6  # the size of text, and a generous width for one of its letters
_MOST_STRETCHES = 500
_VISITED = "#D5ECFA"


def states_scene(problem: Any, rollout: Rollout) -> Scene:
    """A box for each state. The present one is filled, and those visited are tinted."""
    names = words.labels(problem.states, 20)
    across = min(len(names), int(WIDTH // (_LETTER * max(map(len, names)) + 16)))
    across = math.ceil(len(names) / math.ceil(len(names) / across))  # so that the rows are even
    pitch = min(WIDTH / across, max(100, _LETTER * max(map(len, names)) + 30))

    def state(s: int, fill: str, ink: str = INK, edge: str = GREY) -> list[Shape]:
        x, y = (WIDTH - across * pitch) / 2 + s % across * pitch + 3, 8 + s // across * 46
        outlines = [box(x, y, pitch - 6, 36, fill, edge)]
        if problem.terminal[s]:
            outlines.append(box(x + 3, y + 3, pitch - 12, 30, NONE, edge))
        return [*outlines, Text((x + pitch / 2 - 3, y + 18), names[s], _TYPE, ink)]

    backdrop = [shape for s in range(len(names)) for shape in state(s, WHITE)]
    frames = [Frame(state(s, BLUE, WHITE, INK), state(s, _VISITED)) for s in rollout.snapshots]
    height = 6 + 46 * math.ceil(len(names) / across)
    return Scene("a box for each state", height, backdrop, frames, rate=3)


def arms_scene(arms: Labels, rollout: Rollout, most_pulls: int) -> Scene:
    """A bar for the number of times that each action has been taken, in a problem of one state."""
    pitch, floor = min(WIDTH / len(arms), 100), 130
    centres = WIDTH / 2 + pitch * (np.arange(len(arms)) - (len(arms) - 1) / 2)
    backdrop: list[Shape] = [Line([(0, floor), (WIDTH, floor)], GREY)]
    for x, arm in zip(centres, words.labels(arms, int(pitch / _LETTER)), strict=True):
        backdrop.append(Text((x, floor + 14), arm, _TYPE, INK))
    pulls, frames = Counter[int](), [Frame([])]
    for latest in rollout.actions:
        pulls[latest] += 1
        shapes: list[Shape] = []
        for a, count in pulls.items():
            x, tall = centres[a], 105 * count / most_pulls
            fill = BLUE if a == latest else SKY
            shapes.append(box(x - 0.35 * pitch, floor - tall, 0.7 * pitch, tall, fill))
            shapes.append(Text((x, floor - tall - 11), str(count), _TYPE, INK))
        frames.append(Frame(shapes))
    return Scene("a bar for the pulls of each arm", floor + 28, backdrop, frames, rate=8)


def _span(values: Any) -> tuple[float, float]:
    """The middle of an axis and half its length. The middle is 0 unless the values keep far off."""
    low, high = values.min(), values.max()
    if 0 < high - low < min(abs(low), abs(high)):
        return (low + high) / 2, (high - low) / 2
    return 0.0, max(-low, high) or 1


def trace_scene(rollout: Rollout, rollouts: Sequence[Rollout]) -> Scene:
    """A state that is one real number, against time, on axes that fit all the ``rollouts``."""
    everything = np.concatenate([np.ravel(each.snapshots) for each in rollouts])
    centre, reach = _span(everything[np.isfinite(everything)])
    steps, left, middle, half = max(len(each.actions) for each in rollouts), 70, 88, 76
    backdrop: list[Shape] = [Line([(left, middle - half), (left, middle + half)], GREY)]
    backdrop.append(Line([(left, middle), (WIDTH, middle)], GREY, dashed=True))
    ticks = [words.number(centre + share * reach) for share in (-1, 0, 1)]
    if len(set(ticks)) < len(ticks):
        ticks = [f"{centre + share * reach:.7g}".replace("-", "−") for share in (-1, 0, 1)]
    for share, tick in enumerate(ticks, -1):
        backdrop.append(Text((left / 2 - 2, middle - half * share), tick, 13, INK))
    backdrop.append(Text(((left + WIDTH) / 2, middle + half + 12), "state against time", 13, INK))
    shares = np.nan_to_num((np.ravel(rollout.snapshots) - centre) / reach).clip(-1, 1)
    points: list[Point] = [
        (left + (WIDTH - left - 8) * step / steps, middle - half * share)
        for step, share in enumerate(shares)
    ]
    frames: list[Frame | None] = [Frame([Disc(points[0], 5, BLUE)]), *[None] * (len(points) - 1)]
    # Where many steps share a pixel, their highest and lowest points stand for them all.
    kept = [*range(0, len(points) - 1, math.ceil(steps / _MOST_STRETCHES)), len(points) - 1]
    for before, step in itertools.pairwise(kept):
        stretch = shares[before : step + 1]
        corners = {before, before + stretch.argmin(), before + stretch.argmax(), step}
        line = Line(tuple(points[corner] for corner in sorted(corners)), SKY, 2)
        frames[step] = Frame([Disc(points[step], 5, BLUE)], [line])
    return Scene("the state against time", middle + half + 24, backdrop, frames, rate=10)


def card_scene(states: Sequence[Any], actions: Sequence[Any], rewards: Sequence[float]) -> Scene:
    """The latest step in words: the state before, the action and the reward, and the state now."""
    backdrop = [box(8, 6, WIDTH - 16, 40, PALE), box(8, 94, WIDTH - 16, 40, BLUE)]

    def now(state: Any) -> Text:
        return Text((WIDTH / 2, 114), f"in {words.label(state, 36)}", 16, WHITE)

    frames = [Frame([Text((WIDTH / 2, 26), "the episode begins", 16, INK), now(states[0])])]
    for before, action, reward, state in zip(states, actions, rewards, states[1:], strict=False):
        shapes: list[Polygon | Text] = [
            Text((WIDTH / 2, 26), f"from {words.label(before, 36)}", 16, INK),
            arrow((WIDTH / 2, 54), math.pi / 2, 32, GREY),
            Text((WIDTH / 4, 70), f"action {words.label(action, 14)}", _TYPE, INK),
            Text((3 * WIDTH / 4, 70), f"reward {words.number(reward)}", _TYPE, INK),
        ]
        frames.append(Frame([*shapes, now(state)]))
    return Scene("a card for each step", 140, backdrop, frames, rate=2)
