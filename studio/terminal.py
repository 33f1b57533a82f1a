"""What a command says: results on standard output, and everything else on standard error."""

import codecs
import io
import json
import os
import shlex
import sys
from contextlib import closing, redirect_stdout
from itertools import chain
from typing import IO, TYPE_CHECKING, Any

from rich.console import Console

from studio import events
from studio.errors import StudioError
from studio.text import first_words, printable, redacted

if TYPE_CHECKING:
    from studio.agency import Agency
    from studio.run import Run

PAUSED, INTERRUPTED = 3, 130
LOOK_ALIKES = str.maketrans(dict(zip("├└│─—–‘’“”", "+`|---''\"\"", strict=True)) | {"…": "...", "→": "->"})


def prepare() -> None:
    """On a console that lacks a character, show a look-alike or its code, and don't fail."""

    def substitute(error: Any) -> tuple[str, int]:
        missing = error.object[error.start : error.end].translate(LOOK_ALIKES)
        return missing.encode("ascii", "backslashreplace").decode(), error.end

    codecs.register_error("look-alike", substitute)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="look-alike")


def say(text: str, stream: IO[str] | None = None) -> None:
    """Print a result at once, as plain text. If the reader has gone, as `head` does, the work goes on."""
    stream = stream or sys.stdout
    try:
        print(printable(text), file=stream, flush=True)
    except BrokenPipeError:
        silence(stream)


def silence(stream: IO[str]) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class Notices(Console):
    def on_broken_pipe(self) -> None:
        """Rich would end the program here."""
        silence(self.file)


def note(text: str) -> None:
    say(text, sys.stderr)


def explain(error: Exception) -> str:
    """An error in one line, and below it the command that goes on, if `follow` has added one."""
    line = str(error)
    if not isinstance(error, StudioError):
        line = f"Unexpected {type(error).__name__}: {first_words(redacted(line), 200)} (--debug shows where)"
    return "\n".join([line, *getattr(error, "__notes__", [])])


def resume_command(thread_id: str, config: str | None) -> str:
    return shlex.join(["studio", "resume", thread_id, *(["--config", config] if config else [])])


def follow(
    agency: "Agency", message: str | None, thread_id: str | None, config: str | None, **how: Any
) -> int:
    """Show a run from its first event to its end, and return the exit code."""
    from studio.views.live import LiveTree
    from studio.views.words import UNDERSTUDY

    results, begun = sys.stdout, False
    stream: Any = agency.stream(message, thread_id, tokens=sys.stderr.isatty(), **how)
    try:
        with redirect_stdout(sys.stderr), closing(stream):  # what a team's own tools print is not a result
            first = next(stream)
            thread_id = thread_id or first.thread_id
            say(f"Thread id: {thread_id}", results)
            with LiveTree(Notices(stderr=True)) as tree:
                for event in chain([first], stream):
                    begun = begun or not isinstance(event, events.Waiting)
                    tree.feed(event)
    except KeyboardInterrupt as stop:
        stopped = getattr(stop, "thread_id", None) or (begun and thread_id)
        note(f"Interrupted. To go on: {resume_command(stopped, config)}" if stopped else "Interrupted.")
        return INTERRUPTED
    except Exception as error:
        if stopped := getattr(error, "thread_id", None) or (begun and thread_id):
            error.add_note(f"To go on: {resume_command(stopped, config)}")
        raise
    if event.run.waiting:
        ask_for_approval(event.run, config)
        return PAUSED
    if message is None and event.run.record.understudy:  # the answer may be older than today's settings
        note(UNDERSTUDY)
    say(f"Content: {event.run.text}")
    return 0


def ask_for_approval(run: "Run", config: str | None) -> None:
    """Arguments are shown whole and as JSON, so that no text in them can pass for a line of ours."""
    for call in run.waiting:
        say(f"Waiting for approval: {call.agent} calls {call.tool}  [call: {call.call_id}]")
        say(json.dumps(call.arguments, indent=2, ensure_ascii=False))
        command = resume_command(run.thread_id, config)
        if len(run.waiting) > 1:
            command += f" --call {call.call_id}"
        note(f'To approve: {command} --approve\nTo reject:  {command} --reject "REASON"')
