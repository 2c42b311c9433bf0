"""Figures in the published page, where there is no matplotlib."""

import json
import re

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.display.screen import drawing_to


def sent_by(draw):
    sent = []
    with drawing_to(sent.append):
        draw()
    return json.loads(json.dumps(sent, allow_nan=False))


def panel_of(draw):
    (output,) = sent_by(lambda: rl.show(draw()))
    return output["panels"][0]


def route(panel, colour):
    (path,) = [a for tag, a, _ in panel["shapes"] if tag == "path" and a["stroke"] == colour]
    return path["d"]


def points(text):
    return np.array(re.findall(r"(-?[\d.]+),(-?[\d.]+)", text), float)


def heights(panel, values, ticks, scale=float):
    """Where the values belong, going by where the labels of two ticks are written."""
    written = {text: float(a["y"]) for _, a, text in panel["shapes"] if text}
    line = np.polyfit([scale(tick) for tick in ticks], [written[str(t)] for t in ticks], 1)
    return np.polyval(line, [scale(value) for value in values])


@pytest.mark.parametrize(("yscale", "scale"), [("linear", float), ("log", np.log)])
def test_the_curve_and_the_band_lie_where_the_axis_says(yscale, scale):
    runs = np.outer(np.arange(100, 201), [1, 1, 2, 2])
    panel = panel_of(
        lambda: rl.plot.your_run(
            None, [20, 40, 300, 500], runs, {"exact": 250}, block=2, yscale=yscale, yticks=[50, 300]
        )
    )
    (band,) = [a["points"] for tag, a, _ in panel["shapes"] if a.get("opacity") == "0.22"]
    for drawn, values in [
        (route(panel, rl.plot.RED), [30, 400]),
        (route(panel, rl.plot.BLUE), [150, 300]),
        (route(panel, rl.plot.INK), [250, 250]),
        (band, [110, 220, 380, 190]),
    ]:
        assert points(drawn)[:, 1] == pytest.approx(
            heights(panel, values, [50, 300], scale), abs=0.3
        )
    assert [entry["label"] for entry in panel["legend"]] == ["the package", "your run", "exact"]
    assert "your run: from 30 to 400. exact: level at 250." in panel["description"]


@pytest.mark.parametrize("y", [[0, 0], [5], [], [1e-9, 3e-9], [1e6, 1e6 + 1], [-1e300, 1e300]])
def test_any_range_gets_ticks_that_differ(y):
    def draw():
        ax = rl.plot.axes(xticks=[])
        ax.plot(y)
        return ax

    labels = [text for *_, text in panel_of(draw)["shapes"] if text]
    assert 2 <= len(labels) == len(set(labels)) <= 8


def test_a_missing_value_leaves_a_gap():
    def draw():
        ax = rl.plot.axes()
        ax.plot([1, 2, np.nan, 3, 4, np.inf, 5, 6])
        return ax

    assert route(panel_of(draw), rl.plot.BLUE).count("M") == 3


def test_a_formula_becomes_plain_text_and_other_dollars_stay():
    answers = {rl.plot.Formula("greedy on $q_*$"): 1, "$5 or $6": 2}
    legend = panel_of(lambda: rl.plot.your_run(None, [1, 2], [1, 2], answers))["legend"]
    assert [entry["label"] for entry in legend[2:]] == ["greedy on q*", "$5 or $6"]


@pytest.mark.parametrize(
    "draw",
    [
        lambda: rl.plot.axes().hist([1]),
        lambda: rl.plot.axes(yscale="symlog"),
        lambda: rl.plot.axes().plot([1], drawstyle="steps"),
    ],
)
def test_what_the_page_cannot_draw_is_refused(draw):
    with pytest.raises((ValueError, AttributeError), match="needs matplotlib, in a notebook"):
        sent_by(draw)


def test_an_episode_is_sent_as_shapes():
    world = rl.envs.gridworld("S..G")
    (output,) = sent_by(lambda: rl.watch(world, rl.solve(world), rng=0))
    (reel,) = output["film"]["panels"]
    places = [float(reel["drawings"][i][0][1]["cx"]) for i in reel["shown"]]
    assert np.diff(places).tolist() == [56, 56, 56]
    assert output["panels"][0]["ending"] == "Terminated after 3 steps"
    assert "<" not in json.dumps(output)
