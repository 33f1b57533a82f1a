"""Every exercise of every lesson: untouched, solved as shown, solved another way, and got wrong.

The other answers are in `answers/NN.yaml`. Each stands in for the exercise's cell, up to its `check(...)`.
"""

import ast
import re
import sys
import types
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from tests.course.lessons import LESSONS, cells

DEFINITIONS = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


@dataclass
class Exercise:
    name: str
    before: list  # the statements of earlier cells that an answer may rely on
    starter: str
    call: str
    solution: str
    others: dict


def exercises(lesson):
    file = Path(__file__).parent / "answers" / f"{lesson.name[:2]}.yaml"
    others = yaml.safe_load(file.read_text(encoding="utf-8")) if file.exists() else {}
    before, found = [], cells(lesson)
    for cell, following in zip(found, found[1:], strict=False):
        if cell.kind != "code":
            continue
        body = [] if cell.source.startswith("%%") else ast.parse(re.sub(r"(?m)^[!%].*", "", cell.source)).body
        if "exercise" in cell.tags:
            name = body[-1].value.args[0].value
            shown = re.search(
                r"<summary>Solution</summary>\s*```python\n(.*?)\n```\n", following.source, re.S
            )
            solution, call = shown[1] if shown else "", ast.unparse(body[-1])
            yield Exercise(name, list(before), cell.source, call, solution, others.get(name, {}))
        else:
            before += [node for node in body if "setup" in cell.tags or isinstance(node, DEFINITIONS)]


EXERCISES = [exercise for lesson in LESSONS for exercise in exercises(lesson)]
each_exercise = pytest.mark.parametrize("exercise", EXERCISES, ids=lambda exercise: exercise.name)


def each_answer(kind):
    """Try each answer of this kind. The default run tries the first of each exercise."""
    return pytest.mark.parametrize(
        ("exercise", "answer"),
        [
            pytest.param(
                exercise,
                answer,
                id=f"{exercise.name}-{number}",
                marks=[] if number == 1 else [pytest.mark.exhaustive],
            )
            for exercise in EXERCISES
            for number, answer in enumerate(exercise.others.get(kind, []), 1)
        ],
    )


@pytest.fixture
def attempt(capsys, monkeypatch):
    """Run code in the place of an exercise's cell, and give the verdict that it printed."""

    def run(exercise, code):
        kernel = types.ModuleType("__main__")
        monkeypatch.setitem(sys.modules, "__main__", kernel)  # where type hints are looked up
        exec(compile(ast.Module(exercise.before, []), "earlier cells", "exec"), vars(kernel))
        exec(code, vars(kernel))
        verdicts = re.split(r"(?m)^(?=[○✓✗] Exercise)", capsys.readouterr().out)
        return verdicts[-1].strip()

    return run


@each_exercise
def test_an_untouched_exercise_is_not_tried_yet(exercise, attempt):
    assert attempt(exercise, exercise.starter) == f"○ Exercise {exercise.name}: not tried yet."


@each_exercise
def test_the_solution_shown_in_the_lesson_passes(exercise, attempt):
    said = attempt(exercise, f"{exercise.solution}\n{exercise.call}")
    assert said.startswith(f"✓ Exercise {exercise.name}"), said


@each_exercise
def test_an_exercise_has_another_right_answer_and_two_wrong_ones(exercise):
    assert len(exercise.others.get("right", [])) >= 1
    assert len({wrong["says"] for wrong in exercise.others.get("wrong", [])}) >= 2


@each_answer("right")
def test_a_right_answer_written_another_way_passes(exercise, answer, attempt):
    said = attempt(exercise, f"{answer}\n{exercise.call}")
    assert said.startswith(f"✓ Exercise {exercise.name}"), said


@each_answer("wrong")
def test_a_wrong_answer_is_told_what_is_wrong(exercise, answer, attempt):
    said = attempt(exercise, f"{answer['code']}\n{exercise.call}")
    assert said.startswith(f"✗ Exercise {exercise.name}"), said
    assert answer["says"] in said
