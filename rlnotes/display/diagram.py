"""Small MDPs and chains, drawn as circles and arrows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlnotes.core import checks
from rlnotes.core.limits import DIAGRAM_STATES
from rlnotes.core.types import Label
from rlnotes.display.colours import COLOURS, GREY, INK, PALE
from rlnotes.display.style import WIDTH, Axes, Pair, axes, legend_text, literal, panel
from rlnotes.problems.mdp import MDP, require_mdp

_RADIUS = 0.19
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.5, 1, 1.5)))

Point = complex  # so that turning is multiplying
Places = Mapping[Label, Pair]
Notes = Mapping[Label, Any]


def diagram(
    mdp: MDP, positions: Places | None = None, *, notes: Notes | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a model of at most 25 states. Terminal states are squares.

    An arrow carries its probability unless that is 1, and its signed reward unless that is 0.
    Each action has its own colour and dash. The states stand in a row, unless ``positions`` maps
    each to ``(x, y)``, with neighbours about 1 apart. ``notes`` maps some of them to text to write
    underneath, such as their values.
    """
    checks.at_most("the number of states to draw", require_mdp(mdp).n_states, DIAGRAM_STATES)
    places = _places(mdp, positions)
    notes = {} if notes is None else checks.mapping("notes", notes, "state to text")
    below = {mdp.states.index(state): note for state, note in notes.items()}
    own_figure, ax = ax is None, axes() if ax is None else panel(ax)
    arrows = _arrows(mdp)
    extent = [p + 1.3 * _RADIUS * corner for p in places for corner in (1 + 1j, -1 - 1j)]

    for (s, s_next), bundle in arrows.items():
        for k, (a, lines) in enumerate(bundle.items()):
            if s == s_next:
                curve, spot, outward = _loop(places[s], k, len(bundle))
            else:
                straight = len(bundle) == 1 and (s_next, s) not in arrows
                skips = _passes_a_state(places, s, s_next)
                bend = 0.0 if straight and not skips else 0.16 + 0.3 * k + 0.16 * skips
                curve, spot, outward = _arc(places[s], places[s_next], bend)
            _draw_arrow(ax, curve, _pen(mdp, a))
            _write(ax, spot, outward, "\n".join(lines), _pen(mdp, a)["color"])
            extent += [spot + 0.17 * outward, spot + 0.3 * outward.real]
    for s, place in enumerate(places):
        _draw_state(ax, place, mdp.states[s], bool(mdp.terminal[s]))
        if s in below:
            _write(ax, place - 1.15j * _RADIUS, -1j, literal(below[s]), INK)
            extent.append(place - 2.2j * _RADIUS)
    if mdp.n_actions > 1:
        for a, action in enumerate(mdp.actions):
            ax.plot([], [], label=legend_text(action), **_pen(mdp, a))

    x, y = np.real(extent), np.imag(extent)
    ax.set(xlim=(x.min(), x.max()), ylim=(y.min(), y.max()), aspect="equal")
    ax.set_axis_off()
    if own_figure:
        scale = min(WIDTH / np.ptp(x), 5 / np.ptp(y), 1.9)
        height = scale * np.ptp(y) + 0.15 + 0.35 * (mdp.n_actions > 1)
        ax.figure.figure.set_size_inches(WIDTH, height)
    return ax


def _places(mdp: MDP, positions: Places | None) -> list[Point]:
    if positions is None:
        return [complex(s) for s in range(mdp.n_states)]
    given = {
        mdp.states.index(state): complex(*checks.pair(f"positions[{state!r}]", xy))
        for state, xy in checks.mapping("positions", positions, "state to (x, y)").items()
    }
    if len(set(given.values())) < mdp.n_states:
        raise ValueError(f"positions must give each of {list(mdp.states)} a place of its own")
    return [given[s] for s in range(mdp.n_states)]


def _arrows(mdp: MDP) -> dict[tuple[int, int], dict[int, list[str]]]:
    """By state and next state, and then by action: a line of text for each outcome."""
    arrows: dict[tuple[int, int], dict[int, list[str]]] = {}
    live = mdp.outcomes.select(~mdp.terminal[mdp.outcomes.state])
    for s, a, s_next, probability, reward, _ in live.rows():
        parts = [f"{probability:.3g}"] * (probability < 1) + [f"{reward:+g}"] * (reward != 0)
        bundle = arrows.setdefault((s, s_next), {})
        bundle.setdefault(a, []).append(", ".join(parts).replace("-", "−"))
    return arrows


def _passes_a_state(places: list[Point], s: int, s_next: int) -> bool:
    along = (np.array(places) - places[s]) / (places[s_next] - places[s])
    return bool(((abs(along.imag) < 0.1) & (along.real > 0.01) & (along.real < 0.99)).any())


def _loop(centre: Point, k: int, loops: int) -> tuple[list[Point], Point, Point]:
    outward = complex(np.exp(1j * (np.pi / 2 + 2 * np.pi * k / max(loops, 4))))
    out, back = outward * np.exp(0.55j), outward * np.exp(-0.55j)
    curve = [centre + _RADIUS * step for step in (out, 3.1 * out, 3.1 * back, back)]
    return curve, centre + 2.3 * _RADIUS * outward, outward


def _arc(tail: Point, head: Point, bend: float) -> tuple[list[Point], Point, Point]:
    left = 1j * (head - tail) / abs(head - tail)
    control = (tail + head) / 2 + bend * 1j * (head - tail)
    start, end = (p + 1.08 * _RADIUS * (control - p) / abs(control - p) for p in (tail, head))
    if not bend and (head - tail).imag * left.imag < 0:
        left = -left  # label a slanting arrow on the side away from its siblings
    return [start, control, end], (start + 2 * control + end) / 4 + 0.02 * left, left


def _pen(mdp: MDP, a: int) -> dict[str, Any]:
    colour = COLOURS[a % len(COLOURS)] if mdp.n_actions > 1 else INK
    return {"color": colour, "linestyle": _DASHES[a % len(_DASHES)], "linewidth": 1.4}


def _draw_arrow(ax: Axes, curve: list[Point], pen: dict[str, Any]) -> None:
    from matplotlib.patches import FancyArrowPatch
    from matplotlib.path import Path

    kind = Path.CURVE3 if len(curve) == 3 else Path.CURVE4
    points = [(p.real, p.imag) for p in curve]
    path = Path(points, [Path.MOVETO] + [kind] * (len(curve) - 1))
    ax.add_patch(FancyArrowPatch(path=path, arrowstyle="-", clip_on=False, **pen))
    # The head is a patch of its own, so that it is never dashed.
    neck = curve[-1] + 0.02 * (curve[-2] - curve[-1]) / abs(curve[-2] - curve[-1])
    head: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 14, "shrinkA": 0, "shrinkB": 0}
    ax.add_patch(FancyArrowPatch((neck.real, neck.imag), points[-1], color=pen["color"], **head))


def _write(ax: Axes, spot: Point, outward: Point, text: str, colour: str) -> None:
    across = "center" if abs(outward.real) < 0.3 else "left" if outward.real > 0 else "right"
    up = "center" if abs(outward.imag) < 0.3 else "bottom" if outward.imag > 0 else "top"
    ax.text(spot.real, spot.imag, text, ha=across, va=up, color=colour, fontsize=11)


def _draw_state(ax: Axes, place: Point, label: Label, terminal: bool) -> None:
    from matplotlib.patches import Circle, FancyBboxPatch

    x, y, half = place.real, place.imag, 0.8 * _RADIUS
    if terminal:
        corner, box = (x - half, y - half), "round,pad=0.02"
        ax.add_patch(FancyBboxPatch(corner, 2 * half, 2 * half, box, fc=PALE, ec=GREY, lw=1.3))
    else:
        ax.add_patch(Circle((x, y), _RADIUS, fc="white", ec=INK, lw=1.3))
    size = min(12, 66 / max(len(str(label)), 1))
    ax.text(x, y, literal(label), ha="center", va="center", fontsize=size)
