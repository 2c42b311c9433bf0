import itertools

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.exercises.check import modules, question_of
from rlnotes.exercises.questions import PLANTED
from tests.exercises.book_answers import book, is_only_a_symptom


@pytest.mark.parametrize("name", book())
def test_every_question_knows_right_from_each_mistake(name):
    question = question_of(name)
    assert rl.check(name, question.right)
    assert question.mistakes and question.hint
    for explanation, mistake in question.mistakes.items():
        verdict = question.judge(mistake)
        assert not verdict
        message = repr(verdict)
        assert is_only_a_symptom(message) if explanation == PLANTED else explanation in message
    assert "No answer yet" in repr(question.judge(...))
    for nonsense in ("?", np.nan, [[1, 2], [3]], {"what": 1}, lambda *_, **__: -12345.0):
        assert not question.judge(nonsense)


@pytest.mark.parametrize("answer", [0.42, 5 / 12, np.float32(0.4167)])
def test_a_number_may_be_rounded(answer):
    assert rl.check("change-of-mind", answer)


def test_a_near_miss_and_a_wrong_shape_are_named():
    assert "more digits" in repr(rl.check("change-of-mind", 0.4))
    assert "a list of 4, not a number" in repr(rl.check("short-harvest", 3.375))


def test_an_unknown_exercise():
    with pytest.raises(ValueError, match="Did you mean 'look-ahead'"):
        rl.check("look_ahead", 1)


def test_two_exercises_may_not_share_a_name(tmp_path, monkeypatch):
    for module in ("chapter_01.py", "chapter_02.py"):
        (tmp_path / module).write_text("def look_ahead() -> FunctionQuestion: ...")
    monkeypatch.setitem(modules.__wrapped__.__globals__, "__file__", str(tmp_path / "check.py"))
    with pytest.raises(ValueError, match="two exercises are named 'look-ahead'"):
        modules.__wrapped__()


def test_an_endless_iterator_is_only_wrong():
    assert not rl.check("short-harvest", itertools.count())
    assert not rl.check("fair-ties", lambda *_: itertools.repeat(0.5))
