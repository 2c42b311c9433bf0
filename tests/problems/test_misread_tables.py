"""Tables that could pass for other tables: by their names, their labels or their commas."""

import csv
import io
import itertools

import pandas as pd
import pytest

import rlnotes as rl
from tests.problems.test_saved_tables import (
    HEADER,
    HEADER_AS_ROW,
    MACHINE,
    NUMBERED,
    ROUTES,
    WITH_NAMES,
    build,
    each,
    frame,
)

ROWS = [(0, 0, 1, 1, 1), (1, 0, 0, 1, 5), (0, 1, 0, 1, 0), (1, 1, 1, 1, 2)]
BY_PANDAS = {name: route for name, route in ROUTES.items() if "eader" not in name}


@each(WITH_NAMES | HEADER_AS_ROW)
def test_names_outrank_positions(route):
    text = "from_state,to_state,decision,probability,reward\n"
    text += "0,1,0,1,1\n1,0,0,1,5\n0,0,1,1,0\n1,1,1,1,2\n"
    assert rl.solve(build(route(text))).v == pytest.approx([28.95, 31.05], abs=0.005)


@pytest.mark.parametrize(
    "header",
    [
        "current_state,action_name,new_state,probability,reward",
        "from,action,to,chance,payoff",
        "FromState,Decision,ToState,TransitionProb,Reward ($)",
        "source,move,destination,p,r",
        "prev_state,choice,current_state,prob,profit",
        "s,a,s',p,r",
        "state1,act,state2,p,r",
        "oldstate,control,newstate,p,r",
    ],
)
def test_plain_names_may_come_in_any_order(header):
    table = pd.DataFrame(ROWS, columns=header.split(","))
    for order in itertools.permutations(table.columns):
        assert build(table[list(order)]).transitions() == build(ROWS).transitions(), order


@pytest.mark.parametrize(
    "names",
    [
        "from,to,road",
        "stock,next_stock,order",
        "decision,x,y",
        "state,action,previous_state",
        "from_state,to_state,target",
        "state_a,state_b,action_name",
    ],
)
def test_names_that_contradict_the_order_and_settle_no_other_are_refused(names):
    with pytest.raises(ValueError, match="ambiguous"):
        build(pd.DataFrame(ROWS, columns=[*names.split(","), "probability", "reward"]))


@pytest.mark.parametrize(
    "names",
    [
        "x,u,y",
        "stock,order_up_to,next_stock",
        "state,destination,next_state",
        "state,target_state,next_state",
        "state,source,next_state",
        "last_move,move,next_state",
        "room,move_to,where",
        "real_estate,offer,later",
    ],
)
def test_names_that_agree_with_the_order_are_read_in_it(names):
    table = pd.DataFrame(ROWS, columns=[*names.split(","), "probability", "reward"])
    assert build(table).transitions() == build(ROWS).transitions()


@each(BY_PANDAS)
@pytest.mark.parametrize("pair", [("1.1", "1.10"), ("001", "01"), ("1", "+1"), ("2.0", "2.00")])
def test_labels_that_pandas_made_one_number_are_refused(route, pair):
    text = "{0}\n{1},a,{2},1,1\n{2},b,end,1,2\n".format(HEADER, *pair)
    with pytest.raises(ValueError, match="dtype=str"):
        build(route(text), terminal=["end"])
    with pytest.raises(ValueError, match="dtype=str"):
        build(route(text), terminal=["end"], states=[*pair, "end"])
    assert rl.solve(build(frame(text, dtype=str), terminal=["end"])).v == pytest.approx([2.8, 2, 0])


def test_two_spellings_of_a_number_are_refused_unless_the_states_are_listed():
    table = frame(f"{HEADER}\n1,a,1.0,1,1\n1,b,1,1,0\n1,c,end,1,0\n")
    with pytest.raises(ValueError, match="dtype=str"):
        build(table, terminal=["end"])
    assert build(table, terminal=["end"], states=[1, "end"]).n_states == 2


@each(BY_PANDAS)
@pytest.mark.parametrize("label", ["1e-05", "1E-05", "2.5e-07", "1e+20", "10", "10.0", "-0.25"])
def test_any_plain_number_is_a_label_beside_a_named_end(route, label):
    mdp = build(route(f"{HEADER}\n0.5,a,{label},1,1\n{label},b,end,1,2\n"), terminal=["end"])
    assert mdp.states == (0.5, float(label), "end")


@each(ROUTES)
@pytest.mark.parametrize("reward", ["2,000", "-12,000", "2,500"])
def test_a_reward_does_not_spill_into_a_blank_flag(route, reward):
    with pytest.raises(ValueError, match="take the comma out"):
        build(route(f"{HEADER},terminated\na,go,b,1,1\nb,go,a,1,{reward}\n"))


@each(ROUTES)
@pytest.mark.parametrize("flags", [("0", "0", "1"), ("", "", "1"), ("", "False", "True")])
def test_flags_that_hide_no_reward_are_read(route, flags):
    text = "{},terminated\na,go,b,1,1,{}\nb,go,c,1,2,{}\nc,go,a,1,3,{}\n".format(HEADER, *flags)
    assert build(route(text)).outcomes.terminated.tolist() == [False, False, True]


@pytest.mark.parametrize("form", [tuple, list])
def test_a_program_may_give_only_some_rows_a_flag(form):
    rows = [("a", "go", "b", 1, 1), ("b", "go", "a", 1, 2, 0)]
    assert build(map(form, rows)).R.tolist() == [[1], [2]]


@pytest.mark.parametrize("commas", [",", ",,"])
@pytest.mark.parametrize(
    "text",
    [f"{HEADER}\n{MACHINE}", NUMBERED, f"{HEADER}\n0,0,1,1,1\n1,0,0,1,5\n"],
    ids=["words", "flags", "states that count"],
)
def test_a_comma_at_the_end_of_each_row_is_named(text, commas):
    header, *rows = text.splitlines()
    faulty = "\n".join([header, *(row + commas for row in rows)])
    with pytest.raises(ValueError, match="index_col=False"):
        build(frame(faulty))
    advised = frame(f"{header}\n" + ",\n".join([*rows, ""]), index_col=False)
    assert build(advised).transitions() == build(frame(text)).transitions()


@each(BY_PANDAS)
def test_a_shift_is_named_even_when_the_index_is_gone(route):
    with pytest.raises(ValueError, match="index_col=False"):
        build(route(f"{HEADER}\n" + MACHINE.replace("\n", ",\n")))


def test_a_long_first_row_is_not_advised_to_be_cut_short():
    with pytest.raises(ValueError, match=r"row 1 has more entries.*take the comma out"):
        build(frame(f"{HEADER}\na,go,b,1,2,000\nb,go,a,1,5\n"))


def test_a_reordered_frame_with_blank_flags_is_not_shifted():
    table = frame(f"{HEADER},terminated\n1,0,1,1,1,\n0,0,1,1,5,\n").iloc[::-1]
    assert build(table).R.tolist() == [[5], [1]]


@each(WITH_NAMES | HEADER_AS_ROW)
@pytest.mark.parametrize("quoted_header", [False, True])
def test_quotes_after_a_space_are_named(route, quoted_header):
    names = [f'"{name}"' if quoted_header else name for name in HEADER.split(",")]
    text = ", ".join(names) + '\n"a", "go", "b", 1, 1\n"b", "go", "a", 1, 5\n'
    with pytest.raises(ValueError, match="skipinitialspace=True"):
        build(route(text))
    advised = csv.reader(io.StringIO(text), skipinitialspace=True)
    assert build(advised).states == build(frame(text, skipinitialspace=True)).states == ("a", "b")
