import json

import pytest

import rlnotes as rl
from rlnotes.browser.runs import answer
from rlnotes.core import limits
from tools.editors import context

LECTURE = [
    "import numpy as np\nimport rlnotes as rl\nrobot = rl.envs.cleaning_robot()",
    "size = 2\ndouble = 2 * size\nsize = 5\nfaulty = 1 / 0\nruns = rl.repeat(rl.td0, robot)",
]
TARGET = "def f(r, q, ended, gamma):\n    return r if ended else r + gamma * max(q)\n"
CHECK = 'rl.check("q-learning-target", f)'
RIGHT = {"kind": "verdict", "right": True, "text": "Right."}


def run(code, *earlier, exercise="", given=("rl",)):
    """Whether it was solved, and the outputs."""
    request = context(LECTURE) | {"exercise": exercise, "given": given}
    request["cell"] = {"title": "Step 9", "code": code}
    request["earlier"] = [{"title": f"Step {i}", "code": c} for i, c in enumerate(earlier, 1)]
    sent = []
    return answer(json.dumps(request), sent.append), [*map(json.loads, sent)]


def text(code, *earlier, **options):
    return "".join(output["text"] for output in run(code, *earlier, **options)[1])


@pytest.mark.parametrize("last", [CHECK, f"assert {CHECK}", f"v = {CHECK}", f"{CHECK};"])
def test_the_verdict_is_shown_once_however_it_is_asked_for(last):
    check = rl.check
    assert run(TARGET + last, exercise="q-learning-target") == (True, [RIGHT])
    assert rl.check is check


def test_a_failed_assert_still_shows_why():
    solved, (verdict, error) = run(f"f = max\nassert {CHECK}", exercise="q-learning-target")
    assert not solved and verdict["text"].startswith("Not yet")
    assert error["text"].endswith("AssertionError")


def test_only_the_editors_own_exercise_solves_it():
    solved, outputs = run(TARGET + CHECK, exercise="q-learning-action")
    assert not solved and 'does not call rl.check("q-learning-action"' in outputs[-1]["text"]


def test_a_check_that_is_indented_into_the_function_is_pointed_out():
    assert "is indented" in text(f"{TARGET}    {CHECK}", exercise="q-learning-target")
    assert "is indented" not in text(TARGET, exercise="q-learning-target")


def test_a_verdict_says_when_the_error_is_in_an_earlier_step():
    helper = "def best(q):\n    return mox(q)\n"
    step = TARGET.replace("max(", "best(") + CHECK
    assert text(step, helper).endswith("return mox(q)\nwhich is in best, outside this cell.")
    assert text(helper + step).endswith("return mox(q)")


def test_the_lecture_defines_what_is_used_and_nothing_else():
    assert text("def f(faulty):\n    return double, size\nf(0)") == "(4, 5)"
    assert text("faulty = 3\nfaulty") == "3"
    assert text("size = size + 1\nsize", given=["size"]) == "6"


@pytest.mark.parametrize(
    "cells",
    [
        ["size = size + 1\nsize"],
        ["size += 1\nsize"],
        ["more = size + 1\nsize = 0\nmore"],
        ["for size in range(size + 2):\n    pass\nsize"],
        ["len([size for size in range(size + 1)])"],
        ["size = 0\nmore", "more = size + 1"],
    ],
)
def test_a_name_of_the_lectures_may_be_read_and_then_set(cells):
    assert text(*cells) == "6"


@pytest.mark.parametrize(
    "cells",
    [
        ["for faulty in [6]:\n    x = faulty\nx"],
        ["max(faulty for faulty in [6])"],
        ["f = lambda: faulty\nfaulty = 6\nf()"],
        ["def faulty():\n    return 6\nfaulty()"],
        ["faulty += 1\nfaulty", "faulty = 5"],
    ],
)
def test_a_name_that_is_set_in_time_is_not_taken_from_the_lecture(cells):
    assert text(*cells) == "6"


def test_a_name_from_a_long_experiment_is_explained():
    assert "makes runs in a way that the page cannot" in text("runs")
    assert "the page cannot" not in text("nonsense")


def test_the_time_for_borrowed_names_is_bounded_but_not_for_given_ones(monkeypatch):
    monkeypatch.setattr(limits, "BORROWING_SECONDS", -1)
    assert text("robot.n_states").startswith("Your code takes robot from the text above")
    assert text("robot.n_states", given=["robot"]) == "3"


def test_nothing_is_left_from_the_run_before():
    assert text("x = 1\nx") == "1"
    assert "NameError" in text("x")


def test_earlier_steps_run_silently_and_unchecked():
    first = "print('defining')\ndef f():\n    print('called')\nrl.check('no such exercise', f)"
    assert text("f()", first) == "called\n"


@pytest.mark.parametrize(
    ("broken", "said"), [("x = (", "has an error"), ("while True: pass", "did not finish")]
)
def test_a_broken_earlier_step_is_named_and_passed_over(broken, said):
    shown = text("y", broken, "y = 'carried on'")
    assert shown.startswith(f"Step 1 {said}") and shown.endswith("'carried on'")


def test_a_traceback_has_the_readers_lines_alone():
    shown = text("x = 1\nf()", "def f():\n    return rl.solve(7)")
    places = [line.strip() for line in shown.splitlines() if "File" in line]
    assert places == ['File "Step 9", line 2', 'File "Step 1", line 2, in f']
    assert "return rl.solve(7)" in shown and "ValueError" in shown


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("raise SystemExit", "SystemExit"),
        ("input()", "cannot ask for input"),
        ("breakpoint()", "has no debugger"),
        ("raise MemoryError", "ran out of memory"),
        ("import absent_library", "but not absent_library"),
        ("x = '\0'", "null bytes"),
        ("class A:\n    def __repr__(self): return 1 / 0\nA()", "ZeroDivisionError"),
    ],
)
def test_every_ending_is_a_message(code, said):
    assert said in text(code)


@pytest.mark.parametrize("printed", ["1", "'x' * 10**5", "'', end=''"])
def test_endless_printing_is_stopped(printed):
    shown = text(f"while True:\n    try: print({printed})\n    except Exception: pass")
    assert shown.endswith("Does a loop never end?") and len(shown) < limits.SHOWN_CHARACTERS + 200


def test_endless_drawing_is_stopped():
    code = "g = rl.envs.gridworld('S.G')\nwhile True: rl.watch(g, rl.solve(g).policy, rng=0)"
    _, (*figures, error) = run(code)
    assert [figure["kind"] for figure in figures] == ["animation"] * limits.SHOWN_FIGURES
    assert "draw inside a loop" in error["text"]


def test_much_printing_is_cut_short_but_the_run_goes_on():
    _, (*prints, note, value) = run("for i in range(5000): print(i)\n'x' * 10**6")
    assert "".join(p["text"] for p in prints).split() == [*map(str, range(limits.SHOWN_LINES))]
    assert "left out" in note["text"] and value["text"].endswith("(The rest is left out.)")


def test_a_table_travels_as_its_cells():
    _, (table,) = run("rl.Table({'<a>': [0.5]}, rows=['s'], corner='c', digits=1)")
    assert table == {"kind": "table", "head": ["c", "<a>"], "rows": [["s", "0.5"]], "notes": []}
    assert run("rl.solve(robot)")[1][0]["kind"] == "table"
