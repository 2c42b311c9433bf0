"""A search tree, drawn from the root down."""

import numpy as np

from rlnotes.core import checks
from rlnotes.core.limits import TREE_LEVELS
from rlnotes.core.types import Floats, Ints
from rlnotes.display.colours import GREY, INK, shades
from rlnotes.display.style import Axes, Pair, axes, literal, panel
from rlnotes.planning.mcts import TreeSearch

_NARROWEST_WITH_TEXT = 1 / 14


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
