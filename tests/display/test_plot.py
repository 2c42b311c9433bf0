import matplotlib.pyplot as plt
import numpy as np
import pytest

import rlnotes as rl
from rlnotes.display import colours, style
from rlnotes.display.figures import render


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def band_limits(ax):
    y = ax.collections[0].get_paths()[0].vertices[:, 1]
    return y.min(), y.max()


def test_the_band_is_the_confidence_interval_of_the_mean():
    ax = rl.plot.curves([5, 6], {"runs": [[1, 1], [3, 3]]})
    assert ax.lines[0].get_xydata().tolist() == [[5, 2], [6, 2]]
    assert band_limits(ax) == pytest.approx((2 - 1.96, 2 + 1.96))


def test_the_spread_is_the_middle_of_the_runs():
    ax = rl.plot.curves(None, {"runs": np.arange(101)[:, None] * [1, 1]}, show="spread")
    assert band_limits(ax) == (10, 90)


def test_a_curve_stops_where_the_shortest_run_does():
    ragged = np.ma.masked_invalid([[1, 1, 1], [3, 3, np.nan]])
    assert len(rl.plot.curves(None, {"runs": ragged}).lines[0].get_xdata()) == 2


@pytest.mark.parametrize(
    ("x", "samples", "complaint"),
    [(None, [1, 2], "shape"), ([1], [[1, 2]] * 2, "x has 1"), (None, [[np.nan]] * 2, "finite")],
)
def test_bad_samples(x, samples, complaint):
    with pytest.raises(ValueError, match=complaint):
        rl.plot.band(rl.plot.axes(), x, samples)


def test_a_diagram_writes_every_outcome():
    texts = [text.get_text() for text in rl.plot.diagram(rl.envs.cleaning_robot()).texts]
    assert sorted(texts) == sorted(
        ["high", "low", "none", "0.9, +1", "0.9, +1", "0.1, +1", "0.1, −100", "−1", "−1"]
    )


def test_labels_are_never_read_as_formulas():
    rows = [(r"$\nonsense$", action, r"$\nonsense$", 1, 0) for action in ("$x^$", "_hidden")]
    ax = rl.plot.diagram(rl.MDP.from_transitions(rows, gamma=0.5))
    render(ax)
    assert len(ax.figure.legends[0].get_texts()) == 2


def test_legend_texts_are_plain_unless_they_ask_to_be_formulas():
    runs = [[1, 1], [3, 3]]
    ax = rl.plot.curves(None, {"$5^ or $6": runs, "_mine": runs, rl.plot.Formula("$x^2$"): runs})
    render(ax)
    shown = [text.get_text().strip() for text in ax.figure.legends[0].get_texts()]
    assert shown == [r"\$5^ or \$6", "_mine", "$x^2$"]


def test_a_grid_shows_values_in_their_cells_and_an_arrow_for_each_tie():
    world = rl.envs.gridworld("..\n.G")
    best = rl.solve(world)
    ax = rl.plot.grid(world, best.v, policy=best.optimal, digits=0)
    assert {text.get_position(): text.get_text() for text in ax.texts}[0, 0] == "−2"
    arrows = ax.collections[-1]
    assert sorted(zip(np.sign(arrows.U), np.sign(arrows.V), strict=True)) == 2 * [(0, 1)] + 2 * [
        (1, 0)
    ]


def test_show_gives_a_picture_and_a_caption_and_closes_the_figure(shown):
    rl.show(rl.plot.axes(), caption="Two\n    lines.", alt="Nothing.")
    assert shown[0]["image/png"].startswith(b"\x89PNG")
    assert shown[1]["text/markdown"] == "**Figure.** Two lines."
    assert not plt.get_fignums()


def test_the_style_sheet_agrees_with_the_named_colours_and_sizes():
    with plt.rc_context():
        rl.plot.use_style()
        settings = dict(plt.rcParams)
    assert settings["axes.prop_cycle"].by_key()["color"] == list(colours.COLOURS)
    assert settings["figure.figsize"] == [style.WIDTH, style.HEIGHT]
    for colour, keys in [
        (colours.INK, "text.color axes.labelcolor xtick.labelcolor ytick.labelcolor"),
        (colours.GREY, "axes.edgecolor xtick.color ytick.color"),
        (colours.PALE, "grid.color"),
    ]:
        assert {settings[key] for key in keys.split()} == {colour}
