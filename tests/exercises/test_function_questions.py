"""A function question accepts whatever is right, and nothing else, and spoils no hunt."""

import ast
import dataclasses
import inspect
import re

import numpy as np
import pytest

import rlnotes as rl
from rlnotes.exercises.check import modules, question_of
from rlnotes.exercises.questions import UNTRIED, FunctionQuestion
from tests.exercises.book_answers import book, defined, function_source, is_only_a_symptom
from tests.exercises.mutants import bounded, mutants
from tests.exercises.other_answers import RIGHT, WRONG, edited

NAMES = [name for name, found in book().items() if found.starter.startswith("def ")]
BUGS = [name for name in NAMES if "silent bug" in book()[name].statement]
every_question = pytest.mark.parametrize("name", NAMES)


def starter(name):
    return defined(function_source(book()[name].starter))


def reseeded(name, seed):
    return dataclasses.replace(question_of(name), seed=seed)


def test_the_book_sets_every_question():
    assert book().keys() == {n for n, module in modules().items() if not module.startswith("labs")}
    assert {n for n in book() if isinstance(question_of(n), FunctionQuestion)} == set(NAMES)
    assert len(BUGS) >= 22


@every_question
def test_right_answers_in_other_styles_pass_whatever_the_seed(name):
    for question in (question_of(name), reseeded(name, 1)):
        for answer in [defined(function_source(book()[name].solution)), *RIGHT[name]]:
            assert question.judge(answer).message == "Right."


@every_question
def test_wrong_answers_that_it_was_not_told_about_fail(name):
    assert [i for i, answer in enumerate(WRONG[name]) if rl.check(name, answer)] == []


@every_question
@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_a_mutant_of_the_solution_passes_only_if_fresh_cases_cannot_fault_it(name):
    question, fresh = question_of(name), reseeded(name, 2)
    sources = mutants(function_source(book()[name].solution))
    passed = [source for source in sources if question.judge(bounded(source))]
    assert len(passed) < len(sources) / 4
    assert [source for source in passed if not fresh.judge(bounded(source))] == []


@every_question
def test_a_starter_gives_nothing_away(name):
    verdict = rl.check(name, starter(name))
    assert is_only_a_symptom(verdict.message) if name in BUGS else verdict == UNTRIED


@every_question
def test_a_case_is_shown_under_the_starters_own_names(name):
    if question_of(name).trial is FunctionQuestion.trial:
        shown = re.findall(r"^  (\w+) = ", rl.check(name, lambda *_: "?").message, re.MULTILINE)
        assert shown == list(inspect.signature(starter(name)).parameters)


@every_question
def test_a_missing_return_is_named(name):
    source = function_source(book()[name].solution)
    if "return" in source:
        tree = ast.parse(source.replace("return ", "result = "))
        for loop in [node for node in ast.walk(tree) if isinstance(node, ast.If)]:
            loop.body.append(ast.Break())  # where the return was what left a loop
        assert "lack a return" in rl.check(name, defined(ast.unparse(tree))).message
    else:
        assert "with the listing of" in rl.check(name, lambda *_: None).message


def test_an_unnamed_mistake_is_shown_a_case_that_can_be_tried_again():
    def ignores_huge_costs(q_next, epsilon):
        kept = q_next[q_next > -1000]
        return epsilon * kept.sum() / max(1, len(kept)) + (1 - epsilon) * q_next.max()

    _, *given, result, hint = rl.check("expected-value", ignores_huge_costs).message.splitlines()
    case = {"inf": np.inf}
    exec("\n".join(line.strip() for line in given), case)
    q, epsilon = np.array(case["q_next"]), case["epsilon"]
    right = epsilon * q[q > -np.inf].mean() + (1 - epsilon) * q.max()
    assert len(q) <= 2 and hint == f"A general hint: {question_of('expected-value').hint}"
    assert result == f"result is {ignores_huge_costs(q, epsilon):.7g}, and should be {right:.7g}."


def test_an_error_is_shown_with_its_case_and_its_line():
    def for_three_states(P, start, gamma):
        return start @ np.linalg.inv(np.eye(3) - gamma * P)

    message = rl.check("discounted-visits", for_three_states).message
    assert "start = [1.0]" in message and "ValueError" in message and "np.eye(3)" in message


def test_a_wrong_shape_is_named():
    verdict = rl.check("look-ahead", lambda P, R, gamma, v: (R + gamma * P @ v).T)
    assert "a list of 3 where a list of 2 belongs" in verdict.message


def test_minus_infinity_is_not_zero():
    verdict = rl.check("expected-value", WRONG["expected-value"][0])
    assert "not worth 0" in verdict.message


def test_a_loop_that_steps_on_after_a_time_limit_is_told_so():
    loop = edited("truncation-bug", "terminated or truncated", "terminated")
    assert "steps on after a time limit" in rl.check("truncation-bug", loop).message


@pytest.mark.parametrize(
    "slip",
    [("policy.act(s, rng)", "s"), ("reset(rng)", "reset(0)"), ("act(s, rng)", "act(0, rng)")],
)
def test_a_loop_that_works_only_in_a_replay_fails(slip):
    assert " takes " in rl.check("stale-trace", edited("stale-trace", *slip)).message


def test_the_books_own_learner_passes():
    assert rl.check("truncation-bug", rl.tabular.td.td0_loop)


def test_a_function_that_spoils_its_arguments_spoils_nothing_else():
    def destructive(P, start, gamma):
        visits = start @ np.linalg.inv(np.eye(len(P)) - gamma * P)
        P[:] = np.nan
        return visits

    assert rl.check("discounted-visits", destructive) and rl.check(
        "faster-repairs", [0.59, 0.29, 0.12]
    )
