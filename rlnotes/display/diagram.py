"""Nodes and the links between them: small MDPs and chains, and search trees."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from rlnotes.core import checks
from rlnotes.core.limits import DIAGRAM_STATES, TREE_LEVELS
from rlnotes.core.types import Floats, Ints, Label
from rlnotes.display.colours import COLOURS, GREY, INK, PALE, shades
from rlnotes.display.style import WIDTH, Axes, Pair, axes, legend_text, literal, panel
from rlnotes.planning.search import TreeSearch
from rlnotes.problems.mdp import MDP, require_mdp

_RADIUS = 0.19
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (5, 1.5, 1, 1.5)))
_NARROWEST_WITH_TEXT = 1 / 14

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


def search_tree(
    search: TreeSearch, *, depth: int = 3, limits: Pair | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the tree that one call of :func:`rlnotes.mcts` grew, down to ``depth`` levels.

    A node shows the mean return of the action that led to it, and how often that action was
    taken. The more often, the thicker the branch. Nodes too crowded for text are dots.
    ``limits`` are the values at the two ends of the shading, to keep it steady under a slider.
    """
    if not isinstance(search, TreeSearch) or search.q.ndim != 1:
        raise ValueError("search_tree draws the result of one call of rl.mcts")
    depth, nodes = checks.count("depth", depth, most=TREE_LEVELS), search.nodes
    ax = axes(height=0.5 + 0.95 * depth) if ax is None else panel(ax)
    x, width, level = _tree_places(search, depth)
    shown = np.flatnonzero(level > 0)
    choices = nodes.parent[shown], nodes.action[shown]
    colours = shades(nodes.q[choices], limits)
    for node, shade, parent, a in zip(shown, colours, *choices, strict=True):
        visits = nodes.visits[parent, a]
        ends = x[[parent, node]], level[[parent, node]]
        ax.plot(*ends, color=GREY, lw=0.7 + 7 * visits / search.visits.sum(), zorder=1)
        if width[node] < _NARROWEST_WITH_TEXT:
            ax.plot(x[node], level[node], "o", color=shade, markeredgecolor=GREY, markersize=5)
            continue
        text = f"{nodes.q[parent, a]:z.2f}\n×{visits:,}".replace("-", "−")
        box = {"boxstyle": "round,pad=0.25", "facecolor": shade, "edgecolor": GREY}
        ax.text(x[node], level[node], text, ha="center", va="center", size=10.5, bbox=box)
        if parent == 0:
            plain = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none"}
            name = literal(search.actions[a])
            ax.text(ends[0].mean(), 0.5, name, ha="center", va="center", bbox=plain)
    ax.plot(x[0], 0, "o", color=INK, markersize=11)
    ax.set(xlim=(0, 1), ylim=(depth + 0.35, -0.15))
    ax.set_axis_off()
    return ax


def _tree_places(search: TreeSearch, depth: int) -> tuple[Floats, Floats, Ints]:
    """Each node's centre, width and level, which is −1 below ``depth``.

    A node shares its width among its actions, tried or not, so that growth moves nothing else.
    """
    nodes = search.nodes
    left, width = np.zeros(len(nodes.state)), np.ones(len(nodes.state))
    level = np.append(0, np.full(len(nodes.state) - 1, -1))
    for d in range(depth):
        for node in np.flatnonzero(level == d):
            actions = np.flatnonzero(np.asarray(nodes.q[node]) != -np.inf)
            slot = width[node] / len(actions)
            for i, a in enumerate(actions):
                children = np.flatnonzero((nodes.parent == node) & (nodes.action == a))
                level[children], width[children] = d + 1, slot / max(len(children), 1)
                left[children] = left[node] + i * slot + np.arange(len(children)) * width[children]
    return left + width / 2, width, level
