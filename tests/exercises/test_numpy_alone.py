"""The published page checks answers where NumPy is the only library."""

import ast
import json

from tests.blocked import run_with_numpy_alone
from tests.exercises.book_answers import book, is_only_a_symptom
from tools.statements import free_names, needed_for

# Each cell ends with its check. The wrong answers are the question's own, and one it cannot name.
_RUN = """
import json, traceback
import rlnotes as rl
from rlnotes.exercises.check import question_of

def shown(cell):
    names = {}
    exec(cell, names)
    return str(names["verdict"])

report = {}
for name, (solution, starter) in CELLS.items():
    try:
        wrong = [*question_of(name).mistakes.values(), lambda *_: -12345.0]
        report[name] = [shown(solution), shown(starter), *(str(rl.check(name, w)) for w in wrong)]
    except Exception:
        report[name] = traceback.format_exc()
print(json.dumps(report))
"""


def up_to_the_check(cell, lecture):
    """The cell as far as its first ``rl.check``, after what that needs from the lecture."""
    kept = []
    for statement in ast.parse(cell).body:
        calls = (node for node in ast.walk(statement) if isinstance(node, ast.Call))
        checks = [call for call in calls if ast.unparse(call.func) == "rl.check"]
        kept.append(f"verdict = {ast.unparse(checks[0])}" if checks else ast.unparse(statement))
        if checks:
            break
    return "\n".join([*needed_for(free_names(kept), lecture), *kept])


def test_every_exercise_is_checked_with_numpy_alone():
    cells = {
        name: [up_to_the_check(cell, found.lecture) for cell in (found.solution, found.starter)]
        for name, found in book().items()
    }
    report = json.loads(run_with_numpy_alone(f"CELLS = {cells!r}{_RUN}").splitlines()[-1])
    errors = [f"{name}: {error}" for name, error in report.items() if isinstance(error, str)]
    assert not errors, "\n".join(errors)
    for name, (solution, starter, *wrong) in report.items():
        assert solution == "Right.", name
        assert starter.startswith("No answer yet") or is_only_a_symptom(starter), name
        assert all(verdict.startswith("Not yet. ") for verdict in wrong), name
        assert not any("ModuleNotFoundError" in verdict for verdict in wrong), name


def test_a_check_loads_only_its_own_chapter():
    printed = run_with_numpy_alone("""
        import sys
        import rlnotes as rl

        def chapters():
            return [name for name in sys.modules if name.startswith("rlnotes.exercises.chapter")]

        print(chapters(), rl.check("step-worth", 0.05), chapters())
    """)
    assert printed == "[] Right. ['rlnotes.exercises.chapter_05']\n"
