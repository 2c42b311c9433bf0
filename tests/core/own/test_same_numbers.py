"""Compiled code gives what plain Python gives, or raises, or is refused in a few lines."""

import collections
import linecache
import math
import random
import re
from pathlib import Path

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

import rlnotes as rl
from rlnotes.core.own import library


def cell(text, **names):
    """The function ``f`` of a cell, with its lines where a notebook keeps them."""
    file, names = (
        f"<cell {hash(text)}>",
        {"np": np, "math": math, "random": random, "rl": rl} | names,
    )
    linecache.cache[file] = len(text), None, text.splitlines(True), file
    exec(compile(text, file, "exec"), names)
    return names["f"]


DRAWS = """
    random() | random(2)[1] | standard_normal() | permutation(5)[0] | uniform() | uniform(-1, 3)
    integers(5) | integers(1) | integers(-3, 4) | integers(2**32) | integers(2**40)
    integers(3, size=4)[3] | choice(4) | choice([2, 5, 7]) | choice(3, p=[0.2, 0.0, 0.8])
    choice(np.arange(2.0), p=(0.5, 0.5))
    normal(1, 2) | normal(scale=0.5, size=3)[2] | exponential(2) | gamma(0.3) | gamma(4, 2)
    beta(0.5, 0.5) | beta(2, 5) | binomial(6, 0.3) | binomial(6, 0.8) | binomial(1000, 0.7)
    poisson(3) | poisson(300) | geometric(0.1) | geometric(0.5) | lognormal(1, 0.5)
    integers(1, 6, endpoint=True) | integers(0, endpoint=True)
"""


def test_every_method_of_rng_draws_numpys_stream():
    calls = [call.strip() for call in DRAWS.strip().replace("\n", "|").split("|")]
    assert {c.partition("(")[0] for c in calls} | {"shuffle"} == {
        *library.DRAWS,
        *library.NUMBAS_DRAWS,
    }
    lines = "".join(f"        out[i, {j}] = rng.{call}\n" for j, call in enumerate(calls))
    f = cell(
        f"def f(rng):\n    out = np.zeros((500, {len(calls)}))\n    for i in range(500):\n{lines}"
        "        rng.shuffle(out[i])\n        deck = list(out[i, : i % 9])\n"
        "        rng.shuffle(deck)\n        out[i, : i % 9] = np.array(deck)\n    return out"
    )
    np.testing.assert_array_equal(
        rl.compiled(f)(np.random.default_rng(0)), f(np.random.default_rng(0))
    )


def test_common_idioms_give_the_same():
    f = cell(
        """
def f(n, x, *, shift=2):
    counts, flags = np.zeros(3, dtype=int), np.ones(3, dtype=bool)
    counts[-1] += n
    row, column = MOVES[n % 2]
    return (
        -7 // n, -7 % n, n**3, x**n, n << 3, -n >> 70, round(2.5), int(-x), math.floor(-x),
        np.clip(x, 0, 1), counts[flags].sum(), (n > 0) - (n < 0), (row, column) in WALLS,
        PRIZES[n], PRICES["b"], PRICES.get("z", 9), sum([k * k for k in range(n)]),
        rl.parts.UNTRIED, twice(x), twice(x, by=shift + 1), GRID[1][0] == "#",
        any([k > 1 for k in range(n)]), all((x, 0.0)), Cell(n, 2).row, np.eye(2).argmax(axis=1)[1],
        np.round(x * 5), np.round(2.675, n - 1), np.round(x * 150, -1), np.round(n),
        list(np.round(np.arange(n) / 8, 2)), list(reversed(np.arange(n))), list(reversed((n, 1))),
        [k for k in reversed(range(1, 9, n))], [k for k in reversed(range(n, 0))], list(PRIZES) * n,
    )
""",
        MOVES=[(0, 1), (1, 0)],
        WALLS={(1, 0), (2, 2)},
        PRIZES=[0, 0.5, 1, 2],
        PRICES={"a": 1, "b": 2.5},
        Cell=collections.namedtuple("Cell", "row column"),
        GRID=["S.", "#G"],
        twice=lambda x, by=2: by * x,
    )
    assert rl.compiled(f)(3, 1.1) == f(3, 1.1)


def test_an_array_is_updated_in_place_as_numpy_does_it():
    f = cell(
        """
def f(q, z):
    q[0, 1:] += q[0, :-1]
    q[1] -= q[1, ::-1]
    q[:, 0] *= q[:, 1]
    q += q.T
    q += q[0]
    q /= TWO
    q[2] += z
    return q
""",
        TWO=np.array([2.0]),
    )
    q, quick = np.arange(9.0).reshape(3, 3), rl.compiled(f)
    np.testing.assert_array_equal(quick(q.copy(), np.ones(3)), f(q.copy(), np.ones(3)))
    for size in (2, 4):
        with pytest.raises(ValueError, match=r"does not fit.*\n.*\n    q\[2\] \+= z"):
            quick(q, np.ones(size))


RAISES = {
    "n * 2**62": OverflowError,
    "n + (2**63 - 1)": OverflowError,
    "n ** 99": OverflowError,
    "n << 62": OverflowError,
    "n ** -n": ValueError,
    "1 / (n - 3)": ZeroDivisionError,
    "1 % (n - 3)": ZeroDivisionError,
    "math.sqrt(-n)": ValueError,
    "math.log(n - 3)": ValueError,
    "math.exp(n * 1e3)": OverflowError,
    "(-n) ** 0.5": ArithmeticError,
    "int(n * 1e30)": OverflowError,
    "round(n * math.nan)": ValueError,
    "[1, 2][n]": IndexError,
    "(1, 2)[n]": IndexError,
    "np.ones(3)[-n - 1]": IndexError,
    "PRICES[n]": KeyError,
    "np.int64(n * 1e30)": OverflowError,
    "late": UnboundLocalError,
    "rng.normal(0, -n)": ValueError,
    "rng.binomial(5, n)": ValueError,
    "rng.geometric(n - 3)": ValueError,
    "rng.poisson(n * math.nan)": ValueError,
    "rng.integers(n - 3)": ValueError,
    "rng.choice(2, p=[0.5, n])": ValueError,
}


@pytest.fixture(scope="module")
def faulty():
    cases = "".join(f"    if k == {k}: return float({text})\n" for k, text in enumerate(RAISES))
    text = f"def f(k, n, rng):\n    if n < 0: late = 1\n{cases}    return 0.0"
    return rl.compiled(cell(text, PRICES={0: 1}))


@pytest.mark.parametrize("text", RAISES)
def test_what_numba_would_get_wrong_raises(faulty, text):
    with pytest.raises(RAISES[text]) as caught:
        faulty(list(RAISES).index(text), 3, np.random.default_rng(0))
    assert text in str(caught.value) + "".join(getattr(caught.value, "__notes__", []))


REFUSED = {
    "return gama": "the name gama is not defined",
    "return np.zeroes(2)": "np has no attribute zeroes",
    "return x.nope": "has no attribute nope",
    "return np.random.rand()": "draw from rng",
    "return random.random()": "draw from rng",
    "return OTHER.random()": "draw from rng",
    "return rng.dirichlet(np.ones(2))": "rng.dirichlet does not compile",
    "return rng.choice(3, size=2)": "choice",
    "return np.argsort(TABLE)": "np.argsort is not among",
    "return TABLE.flat[9]": ".flat does not compile",
    "return TABLE[x]": "indexing does not compile for a 1-D read-only array of float64, a float",
    "return (0, 0.5)[int(x)]": "one type",
    "TABLE[0] = 1": "can only be read",
    "LOG.append(x)": "can only be read",
    "counts = [0, 0]; counts[0] += x": "begin with 0.0",
    "counts = np.zeros(2, int); counts += x": "cannot hold fractions",
    "return SMALL[0] * x": "float32",
    "return (x > 0) + (x > 1)": r"use int\(\)",
    "return [i for i in {1, 2}]": "set",
    "y = 1 if x else 'one'; return y": "different types",
    "return sum(k for k in range(3))": "square brackets",
    "return sorted([1, 2], key=lambda k: TABLE[k])": "not passed on",
    "return round(x, 2)": "round to some decimals",
    "return TABLE.max(axis=0)": "max with axis= does not compile",
    "counts = [0]; counts += [x]": "begin with 0.0",
    "np.maximum(TABLE, x, np.ones(3))": "cannot be given out",
    "rng.shuffle(LOG)": r"shuffle list\(x\)",
    "return LOG * 4": r"write list\(x\) \* n",
    "return [x] == LOG": r"put that one in list\(\)",
    "return reversed([x])": r"write x\[::-1\]",
    "return MAP[0] == 'S'": "a list of strings",
    "return f(x, rng)": "calls itself",
    "global LOG; LOG = 1": "assigns to LOG",
    "return rl.solve(x)": "runs only as plain Python",
    "return rl.parts.greedy_action(x, rng)": "greedy_action does not compile for a float, rng",
    "return rl.parts.greedy_action(TABLE)": "greedy_action does not compile",
}


@pytest.mark.parametrize("line", REFUSED)
def test_a_refusal_is_short_and_shows_the_line(line):
    names = {
        "TABLE": np.ones(2),
        "SMALL": np.ones(2, np.float32),
        "LOG": [1.0],
        "MAP": np.array(list("S.G")),
        "OTHER": np.random.default_rng(),
    }
    f = cell(f"def f(x, rng):\n    x = x + 1\n    {line}\n", **names)
    with pytest.raises(ValueError, match=REFUSED[line]) as caught:
        rl.compiled(f)(0.5, np.random.default_rng(0))
    cause, *rest = str(caught.value).splitlines()
    assert cause.startswith("f cannot be compiled: ") and len(cause) < 250
    assert rest[:2] == ["At line 3, in f:", f"    {line}"] and len(rest) == 3
    assert caught.value.__suppress_context__


def test_a_fault_in_a_helper_is_shown_in_the_helper():
    f = cell("def helper(x):\n    return x[0]\ndef f(x):\n    return helper(x)")
    with pytest.raises(ValueError, match=r"At line 2, in helper:\n    return x\[0\]"):
        rl.compiled(f)(1.0)
    with pytest.raises(IndexError, match="At line 2, in helper"):
        rl.compiled(f)(np.zeros(0))


def test_an_array_of_ints_takes_no_nan():
    with pytest.raises(ValueError, match="NaN to integer"):
        rl.compiled(cell("def f(counts, x):\n    counts[0] = x"))(np.zeros(1, int), math.nan)


def test_a_notebook_shows_only_the_message(capsys):
    shell = InteractiveShell.instance()
    for line, error in [("x.nope", "CannotCompile: f cannot"), ("(1, 2)[x]", "IndexError: ")]:
        shell.run_cell(f"import rlnotes\n@rlnotes.compiled\ndef f(x):\n    return {line}\nf(5)")
        shown = capsys.readouterr().out.strip().splitlines()
        assert (
            shown[0].startswith(error) and shown[2].strip() == f"return {line}" and len(shown) < 5
        )


def test_try_is_refused_since_it_would_catch_ctrl_c():
    f = cell("def f(x):\n    try:\n        return 1 / x\n    except Exception:\n        return 0.0")
    with pytest.raises(ValueError, match="try and with do not compile"):
        rl.compiled(f)(0)


def test_a_view_that_is_returned_outlives_its_argument():
    view = rl.compiled(lambda x: x[1:])(np.arange(100_000.0))
    np.ones(100_000)
    assert view[-1] == 99_999 and view.base is not None


def test_the_manual_lists_all_that_compiles():
    manual = (Path(__file__).parents[3] / "book/reference/api.md").read_text("utf-8")
    listed = set(
        re.findall(r"`(\w+)", manual.partition("### What compiles")[2].partition("\n## ")[0])
    )
    offered = " ".join(library._OFFERED.values()).split()
    assert {*offered, *library.ARRAY_MEMBERS, *library.DRAWS, *library.NUMBAS_DRAWS} <= listed
