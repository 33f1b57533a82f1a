"""The errors that studio raises, and how it reports them. Each message names the cause and the fix."""

import logging
import threading
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from functools import partial
from typing import Any

from studio.text import first_words, printable, redacted

OUT_OF_FILES = "Too many open files"  # the system's own words, which every library passes on
MORE_FILES = "this process may open no more files or connections, so raise `ulimit -n`"


class StudioError(Exception):
    """The base of every error that studio raises on purpose."""

    exit_code = 1
    """The code that the `studio` command exits with on this error."""
    thread_id: str | None = None
    """The id of the run that this error stopped, which you can resume. It is None if no run had begun."""

    def _render_traceback_(self) -> list[str]:
        """Make a notebook show the message alone, since our stack would not help the reader."""
        return [f"{type(self).__name__}: {self}"]


class UsageError(StudioError, ValueError):
    """The request cannot be carried out as it stands. Nothing was changed."""

    exit_code = 2


class ConfigError(UsageError):
    """A team or a setting is wrong.

    `agent` and `key` say where the fault is, so that the YAML reader can add the file and the line.
    """

    def __init__(self, message: str, *, agent: str | None = None, key: str | None = None) -> None:
        super().__init__(message)
        self.agent, self.key = agent, key


class UnknownThread(UsageError):
    """No stored run has this id or key."""


# LangGraph's server passes on the message of a `ValueError` or a `RuntimeError`, and hides most others.
class RunFailed(StudioError, RuntimeError):
    """A model failed or a limit was reached. What was stored is kept, and `resume` goes on from it."""


class DatabaseError(StudioError, RuntimeError):
    """Postgres cannot be found, started or reached."""


def show_as(error: BaseException, sentence: str) -> None:
    """Make a notebook show a library's error as one sentence. Code that catches it sees no difference."""
    vars(error)["_render_traceback_"] = partial(list, [f"{type(error).__name__}: {sentence}"])


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """Return the advice for an unknown name: the nearest choice, or all of them if none is near."""
    by_folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), by_folded, n=1)
    if nearest:
        return f"Did you mean {by_folded[nearest[0]]!r}?"
    return f"Choose from: {', '.join(by_folded.values()) or '(none)'}."


def list_problems(error: Any) -> str:
    """Describe a Pydantic `ValidationError` in sentences that a model can act on."""
    found = []
    for problem in error.errors()[:10]:
        where, what = ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
        found.append(f"{where}: {what}." if where else f"{what}.")
    return " ".join(found)


def cause_of(error: BaseException) -> str:
    """Describe an exception from a user's code, without any key or the values that Pydantic quotes."""
    if type(error).__module__.startswith("pydantic_core") and hasattr(error, "errors"):
        return redacted(f"ValidationError: {list_problems(error)}")
    # `str(error)` could itself raise, and this function cannot.
    return redacted("".join(traceback.format_exception_only(error)).strip())


def explain(error: Exception) -> str:
    """Describe an error in one line for the command line, with any notes that were added to it below."""
    line = str(error)
    if not isinstance(error, StudioError) and OUT_OF_FILES in line:
        line = f"{OUT_OF_FILES}: {MORE_FILES}."
    elif not isinstance(error, StudioError):
        line = f"Unexpected {type(error).__name__}: {first_words(redacted(line), 200)} (--debug shows where)"
    return "\n".join([line, *getattr(error, "__notes__", [])])


def notify(text: str) -> None:
    """Warn of something that does not stop the run. Unless logging is set up, it goes to standard error."""
    logging.getLogger("studio").warning("%s", printable(redacted(text)))


@contextmanager
def if_slow(text: str, seconds: float = 3) -> Iterator[None]:
    """Warn with `text` if the block takes longer than `seconds`, and let the block go on."""
    timer = threading.Timer(seconds, notify, [text])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


def log(text: str, error: BaseException | None = None) -> None:
    """Log a line at INFO on the `studio` logger. A traceback is added as text, so that keys can be hidden."""
    logger = logging.getLogger("studio")
    if logger.isEnabledFor(logging.INFO):
        details = "".join(traceback.format_exception(error)) if error else ""
        logger.info("%s", printable(redacted(f"{text}\n{details}".rstrip())))
