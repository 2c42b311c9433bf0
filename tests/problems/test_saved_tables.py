"""Tables of transitions as files hold them, by each route that a file takes to the model."""

import csv
import io
import pickle
import sqlite3

import pandas as pd
import pytest

import rlnotes as rl

HEADER = "state,action,next_state,probability,reward"
MACHINE = "worn,repair,good,1,-10\nworn,run,worn,1,-50\ngood,run,good,0.8,0\ngood,run,worn,0.2,0\n"
NUMBERED = f"""{HEADER},terminated
0,1,1,0.75,-1,False
0,1,0,0.25,-1,False
0,2,end,1,1.5,True
1,1,2,1,-1,False
2,1,end,0.5,10,True
2,1,1,0.5,-2,False
"""


def frame(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


WITH_NAMES = {
    "frame": frame,
    "nullable": lambda text: frame(text).convert_dtypes(),
    "iterrows": lambda text: frame(text).iterrows(),
    "dicts": lambda text: frame(text).to_dict("records"),
    "records": lambda text: frame(text).to_records(),
    "DictReader": lambda text: csv.DictReader(io.StringIO(text)),
}
HEADER_AS_ROW = {
    "reader": lambda text: csv.reader(io.StringIO(text)),
    "header=None": lambda text: frame(text, header=None),
}
BY_POSITION = {
    "to_numpy": lambda text: frame(text).to_numpy(),
    "tuples": lambda text: frame(text).itertuples(index=False, name=None),
}
ITERTUPLES = {"itertuples": lambda text: frame(text).itertuples()}
ROUTES = WITH_NAMES | HEADER_AS_ROW | BY_POSITION | ITERTUPLES


def each(routes):
    return pytest.mark.parametrize("route", routes.values(), ids=routes)


def build(rows, **options):
    return rl.MDP.from_transitions(rows, gamma=0.9, **options)


@each(ROUTES)
def test_the_machine_is_repaired(route):
    best = rl.solve(build(route(f"{HEADER}\n{MACHINE}")))
    assert best.v[0] == pytest.approx(-23.7288, abs=1e-4)
    assert best.optimal_actions["worn"] == ["repair"]


@each(WITH_NAMES | ITERTUPLES)
@pytest.mark.parametrize(
    "text",
    [MACHINE, "0,1,2,1,4\n0,0,2,1,0\n2,0,0,1,0\n", "s,a,end,1.0,1.0\ns,b,s,1,0\n"],
    ids=["words", "numbers", "words like names"],
)
def test_a_transition_is_not_taken_for_the_header(route, text):
    with pytest.raises(ValueError, match=r"no header|ambiguous"):
        build(route(text))


@each(HEADER_AS_ROW)
def test_a_table_needs_no_header(route):
    assert build(route(MACHINE)).transitions() == build(frame(f"{HEADER}\n{MACHINE}")).transitions()


@each(WITH_NAMES | HEADER_AS_ROW | ITERTUPLES)
def test_only_a_reward_is_maximised(route):
    for name in (
        "Cost ($)",
        "cost_eur",
        "penalty",
        "loss",
        "Kosten",
        "value",
        "-reward",
        "lost profit",
    ):
        with pytest.raises(ValueError, match=r"negate the column|may hold costs"):
            build(route(f"{HEADER.replace('reward', name)}\n{MACHINE}"))


@each(WITH_NAMES | HEADER_AS_ROW)
def test_other_names_for_a_reward(route):
    for name in "Reward ($)", "reward_eur", "Net profit", "payoff", "R":
        mdp = build(route(f"income,move,to,chance,{name}\n{MACHINE}"))
        assert mdp.R[0].tolist() == [-10, -50]


def test_rows_from_a_database_go_by_name():
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    query = "select 1 p, 'x' s, 'go' a, 'x' s_next, 2 {}"
    assert build(database.execute(query.format("r"))).R.tolist() == [[2]]
    with pytest.raises(ValueError, match="'fee'"):
        build(database.execute(query.format("fee")))
    database.close()


SAVED = {
    "index": lambda text: frame(text).to_csv(),
    "empty last row": lambda text: text + ",,,,,\n",
    "empty rows": lambda text: text.replace("\n1,", "\n,,,,,\n\n1,") + " , , , , , \n",
    "blank for false": lambda text: text.replace("False", ""),
    "spaces": lambda text: text.replace(",", ", "),
    "some spaces": lambda text: text.replace("0,1,0,", "0 , 1, 0,").replace("end,1,", "end ,1,"),
    "empty last column": lambda text: text.replace("\n", ",\n"),
    "all at once": lambda text: (
        (frame(text).to_csv() + ",,,,,,\n").replace("False", "").replace(",", ", ")
    ),
}


@each(WITH_NAMES | HEADER_AS_ROW | BY_POSITION)
@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_saved_table_gives_the_clean_result(route, save):
    mdp = build(route(save(NUMBERED)), states=[0, 1, 2, "end"], actions=[1, 2], start=0)
    clean = [(0, 1, 1, 0.75, -1, False), (0, 1, 0, 0.25, -1, False), (0, 2, "end", 1, 1.5, True)]
    clean += [(1, 1, 2, 1, -1, False), (2, 1, "end", 0.5, 10, True), (2, 1, 1, 0.5, -2, False)]
    assert mdp.transitions() == clean
    assert list(map(str, build(route(save(NUMBERED))).states)) == ["0", "1", "end", "2"]


def test_pandas_default_names_survive_a_file():
    mdp = build(frame(NUMBERED))
    for index in True, False:
        text = pd.DataFrame(mdp.transitions()).to_csv(index=index)
        assert build(frame(text)).transitions() == mdp.transitions()
        assert rl.solve(build(csv.reader(io.StringIO(text)))).v == pytest.approx(rl.solve(mdp).v)


def test_a_column_that_counts_is_an_index_only_if_it_cannot_be_the_states():
    table = frame(f"{HEADER}\n{MACHINE}")
    assert build(table.itertuples(name=None)).transitions() == build(table).transitions()
    chain = [[0, "go", 1, 1 - 1e-9, 1, 0], [1, "go", 2, 1, 0, 1]]
    assert build(chain).states == (0, 1, 2)


def test_an_index_without_a_name_may_hold_the_states():
    table = frame(NUMBERED).set_index("state").rename_axis(None)
    assert build(frame(table.to_csv())).transitions() == build(frame(NUMBERED)).transitions()


@pytest.mark.parametrize("spell", [int, str])
def test_a_reconciled_state_is_found_under_either_spelling(spell):
    table = frame(f"{HEADER}\n0,go,1,1,1\n0,quit,end,1,0\n1,go,2,1,5\n")
    mdp = build(table, terminal=[spell(2), "end"], start={spell(0): 1})
    assert mdp.states == (0, 1, "end", 2)
    for twin in mdp, pickle.loads(pickle.dumps(mdp)):
        assert rl.evaluate_policy(twin, {spell(0): "go"})[0] == pytest.approx(5.5)
    listed = (spell(2), spell(1), spell(0), "end")
    assert build(table, states=listed, terminal=[2, "end"]).states == listed


@each(ROUTES)
@pytest.mark.parametrize("separator", ";\t")
def test_another_separator_is_named(route, separator):
    with pytest.raises(ValueError, match="sep="):
        build(route(NUMBERED.replace(",", separator)))


@each(ROUTES)
def test_the_cell_that_is_no_number_is_the_one_named(route):
    text = f"{HEADER}\n{MACHINE}".replace("0.2,0", '0.2,"1,200.5"')
    with pytest.raises(ValueError, match=r"row [45], state 'good'.*not '1,200\.5'"):
        build(route(text))


@each(ROUTES)
def test_a_blank_label_is_refused(route):
    with pytest.raises(ValueError, match="Fill in the cell"):
        build(route(f"{HEADER}\n{MACHINE}".replace("worn,run,", ",run,")))


def test_a_byte_order_mark_makes_no_new_state():
    assert build(csv.reader(io.StringIO(f"\ufeff{HEADER}\n{MACHINE}"))).states == ("worn", "good")
    with pytest.raises(ValueError, match="utf-8-sig"):
        build(csv.reader(io.StringIO(f"\ufeff{MACHINE}")))


@pytest.mark.parametrize("labels", [("X  ", " X ", "  X"), (3, "3", " 3"), ("1.1", "1.10", "01")])
@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_labels_that_only_look_alike_stay_apart(labels, form):
    rows = [(s, "go", labels[i - 1], 1, i) for i, s in enumerate(labels)]
    assert set(build(form(rows)).states) == set(labels)


def test_labels_that_may_be_one_or_two_are_refused():
    rows = [("X ", "right", " X", 1, 0), (" X", "left", "X ", 1, 1)]
    with pytest.raises(ValueError, match="may be one or two"):
        build(pd.DataFrame(rows))
    assert build(pd.DataFrame(rows), states=["X ", " X"]).transitions() == build(rows).transitions()
