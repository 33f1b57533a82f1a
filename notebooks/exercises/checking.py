"""Run a learner's answer, and say how it did."""

import importlib
import re
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

blanks_reached = 0


class Wrong(Exception):
    """What is wrong with an answer, in words that help to mend it."""


def expect(condition: object, otherwise: str) -> None:
    """One thing that a right answer does."""
    if not condition:
        raise Wrong(otherwise)


def todo() -> NoReturn:
    """A blank in an exercise. Replace it with your code."""
    global blanks_reached
    blanks_reached += 1  # counted, because a graph or a tool may swallow the exception
    raise NotImplementedError("Replace todo() with your code.")


def check(exercise: str, *answer: Any) -> None:
    """Judge an answer by what it does, and print the verdict: `check("03.1", my_function)`."""
    print(verdict(exercise, *answer))


def verdict(exercise: str, *answer: Any) -> str:
    judge, untried = find_judge(exercise), f"○ Exercise {exercise}: not tried yet."
    if any(part is ... for part in answer):
        return untried
    blanks_before = blanks_reached
    try:
        said = f"✓ Exercise {exercise}: right. {judge(*answer) or ''}".strip()
    except Wrong as wrong:
        said = f"✗ Exercise {exercise}: {wrong}"
    except Exception as error:
        said = f"✗ Exercise {exercise}: running your answer raised {describe(error)}"
    return untried if blanks_reached > blanks_before else said


def find_judge(exercise: str) -> Callable[..., str | None]:
    """Exercise 03.1 is judged by `exercise_1` in `lesson03.py`."""
    found = re.fullmatch(r"(\d\d)\.(\d)", str(exercise))
    if found and Path(__file__).with_name(f"lesson{found[1]}.py").exists():
        lesson = importlib.import_module(f"exercises.lesson{found[1]}")
        if judge := getattr(lesson, f"exercise_{found[2]}", None):
            return judge
    raise ValueError(f'There is no exercise {exercise!r}. Name one as its heading does, such as "03.1".')


def describe(error: Exception) -> str:
    """An exception, with the last line of the learner's own that it passed through."""
    frames = traceback.walk_tb(error.__traceback__)
    own = [(frame, line) for frame, line in frames if frame.f_globals.get("__name__") == "__main__"]
    text = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
    if not own:
        return text
    last = traceback.StackSummary.extract(own)[-1]
    return f"{text}\n  in {last.name}, line {last.lineno}: {last.line}"
