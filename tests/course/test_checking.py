"""`check` and `turn` themselves."""

import importlib

import pytest


@pytest.fixture
def exercises():
    return importlib.import_module("exercises")


def test_a_blank_counts_as_untried_even_if_the_answer_swallows_its_error(exercises, capsys):
    def missing(report, headings):
        try:
            return exercises.todo()
        except NotImplementedError:
            return []

    exercises.check("01.2", missing)
    exercises.check("01.2", ...)
    assert capsys.readouterr().out == "○ Exercise 01.2: not tried yet.\n" * 2


def test_an_answer_that_raises_is_told_the_error_and_its_own_line(exercises, capsys):
    kernel = {"__name__": "__main__"}
    exec("def missing(report, headings):\n    return headings[9]", kernel)
    exercises.check("01.2", kernel["missing"])
    said = capsys.readouterr().out
    assert said.startswith("✗ Exercise 01.2: running your answer raised IndexError")
    assert "in missing, line 2" in said


@pytest.mark.parametrize("name", ["01.9", "99.1", "1.2", 1.2, "../x"])
def test_an_unknown_exercise_is_refused_with_an_example(exercises, name):
    with pytest.raises(ValueError, match='such as "03.1"'):
        exercises.check(name, len)


def test_an_experiment_runs_only_when_its_button_is_pressed(exercises):
    tried = []
    panel = exercises.turn(lambda idea: tried.append(idea), idea="A robot")
    panel.kwargs_widgets[0].value = "A whale"
    assert tried == []
    panel.manual_button.click()
    assert tried == ["A whale"]
