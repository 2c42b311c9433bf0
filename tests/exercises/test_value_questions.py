"""A value question holds an answer to the precision that its statement asks for."""

import re
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import rlnotes as rl
from rlnotes.exercises.check import question_of
from rlnotes.exercises.comparison import leaves, plain
from rlnotes.exercises.questions import UNTRIED
from tests.exercises.book_answers import book

NAMES = [name for name, found in book().items() if not found.starter.startswith("def ")]
every_question = pytest.mark.parametrize("name", NAMES)


def changed(answer, change):
    if isinstance(answer, dict):
        return {key: changed(part, change) for key, part in answer.items()}
    if isinstance(answer, list):
        return [changed(part, change) for part in answer]
    return answer if isinstance(answer, str) else change(answer)


def numbers(answer):
    return [leaf for leaf in leaves(plain(answer)) if not isinstance(leaf, str)]


@every_question
def test_the_precision_is_the_one_that_is_stated(name):
    question = question_of(name)
    stated = re.search(r"(two|three) decimal places", book()[name].statement)
    assert question.decimals == (stated and {"two": 2, "three": 3}[stated[1]])
    if not stated:
        assert np.allclose(numbers(question.right), np.round(numbers(question.right), 4), 0, 1e-8)


@every_question
def test_a_right_answer_may_be_rounded_and_a_wrong_one_is_never_close(name):
    question = question_of(name)
    right, places = plain(question.right), question.decimals or 2
    for digits in range(places, 9):
        assert question.judge(changed(right, lambda x, digits=digits: round(x, digits)))
    for steps in (-4, -3, -2, 2, 3, 4) if numbers(right) else ():
        error = (steps + 0.3) * 10**-places
        verdict = question.judge(changed(right, lambda x, error=error: x + error))
        assert not verdict and "more digits" not in verdict.message


@every_question
def test_a_named_mistake_is_known_when_rounded(name):
    question = question_of(name)
    for explanation, mistake in question.mistakes.items():
        rounded = changed(plain(mistake), lambda x: round(x, question.decimals or 2))
        assert explanation in question.judge(rounded).message


@every_question
def test_a_starter_has_no_answer(name):
    names = {"rl": rl}
    exec(book()[name].starter.replace("rl.check(", "verdict = rl.check("), names)
    assert names["verdict"] == UNTRIED


@pytest.mark.parametrize(
    ("name", "answer", "close"),
    [
        ("model-by-hand", 6.2, True),
        ("model-by-hand", 6.12, False),
        ("worse-battery", -48, True),
        ("tracking-error", 0.1, True),
        ("change-of-mind", 0.45, False),
        ("faster-repairs", [0.6, 0.29, 0.1], True),
        ("faster-repairs", [0.6, 0.25, 0.1], False),
        ("td-by-hand", [0.5, 0.6, 0.9], True),
        ("lambda-return-by-hand", 4, False),
        ("step-worth", 0.1, False),
        ("clipped-error", 0.254, False),
        ("gradient-by-hand", [0.04, 0.125], False),
        ("model-samples-needed", 40_004, False),
        ("banach-sweeps", 917.004, False),
    ],
)
def test_only_a_rounded_right_answer_is_close(name, answer, close):
    verdict = rl.check(name, answer)
    assert not verdict and ("more digits" in verdict.message) == close


@pytest.mark.parametrize(
    "answer",
    [
        (Fraction(1, 2), Decimal("0.625"), np.float32(0.875)),
        pd.Series([0.5, 0.625, 0.875], index=[3, 4, 5]),
        {3: 0.5, 4: 0.625, 5: 0.875}.values(),
        [0.5, 0.62, 0.88],
        [0.5, 0.63, 0.87],
    ],
)
def test_any_container_and_any_kind_of_number_will_do(answer):
    assert rl.check("td-by-hand", answer)


@pytest.mark.parametrize(
    ("name", "answer", "complaint"),
    [
        ("span-by-hand", [[0, 18], 8], "answer[1] should be a list of 2, not a number"),
        ("run-or-sell", {"q(run)": "5.78", "plan": "sell"}, "a number, not a string"),
        ("sweep-order", {11, 2}, "a list of 2, not of type set"),
        ("red-flash", None, "a number, not None"),
        pytest.param("red-flash", 10**400, "Predict with", id="too-large-for-a-float"),
    ],
)
def test_a_wrong_kind_of_answer_is_named(name, answer, complaint):
    assert complaint in rl.check(name, answer).message
