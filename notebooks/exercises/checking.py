"""Run a learner's answer, and say how it did."""

import importlib
import logging
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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
    with errors_of_tools() as caught:
        try:
            said = f"✓ Exercise {exercise}: right. {judge(*answer) or ''}".strip()
        except Wrong as wrong:
            said = f"✗ Exercise {exercise}: {wrong}"
            if own := own_error([wrong.__context__, *caught]):
                said += f"\n  Your code raised {own}"
        except Exception as error:
            cause = own_error([error, *caught]) or headline(error)
            said = f"✗ Exercise {exercise}: running your answer raised {cause}"
    return untried if blanks_reached > blanks_before else said


def find_judge(exercise: str) -> Callable[..., str | None]:
    """Exercise 03.1 is judged by `exercise_1` in `lesson03.py`."""
    found = re.fullmatch(r"(\d\d)\.(\d)", str(exercise))
    if found and Path(__file__).with_name(f"lesson{found[1]}.py").exists():
        lesson = importlib.import_module(f"exercises.lesson{found[1]}")
        if judge := getattr(lesson, f"exercise_{found[2]}", None):
            return judge
    raise ValueError(f'There is no exercise {exercise!r}. Name one as its heading does, such as "03.1".')


@contextmanager
def errors_of_tools() -> Iterator[list[BaseException | None]]:
    """The engine gives a tool's exception to the model and logs it. This keeps each one for the learner."""
    logger, caught = logging.getLogger("studio"), list[BaseException | None]()

    def keep(record: logging.LogRecord) -> bool:
        caught.append(sys.exception())  # the engine logs while it handles the exception
        return record.levelno > logging.INFO

    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addFilter(keep)
    try:
        yield caught
    finally:
        logger.removeFilter(keep)
        logger.setLevel(level)


def own_error(errors: list[BaseException | None]) -> str | None:
    """The first of these errors, or of their causes, to pass through the learner's code, with that line."""
    for error in errors:
        while error:
            frames = traceback.walk_tb(error.__traceback__)
            if own := [place for place in frames if place[0].f_globals.get("__name__") == "__main__"]:
                last = traceback.StackSummary.extract(own)[-1]
                return f"{headline(error)}\n  in {last.name}, line {last.lineno}: {last.line}"
            error = error.__context__
    return None


def headline(error: BaseException) -> str:
    first_line = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first_line}"
