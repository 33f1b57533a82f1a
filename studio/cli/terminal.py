"""What a command says: results on standard output, and everything else on standard error."""

import codecs
import io
import json
import os
import shlex
import subprocess
import sys
from contextlib import closing, redirect_stdout
from itertools import chain
from typing import Any

from rich.console import Console

import studio
from studio import events
from studio.text import print_aside, print_line, silence

PAUSED, INCOMPLETE, INTERRUPTED = 3, 4, 130
LOOK_ALIKES = str.maketrans(dict(zip("├└│─—–‘’“”", "+`|---''\"\"", strict=True)) | {"…": "...", "→": "->"})


def prepare() -> None:
    """On a console that lacks a character, show a look-alike or its code, and don't fail."""

    def substitute(error: Any) -> tuple[str, int]:
        missing = error.object[error.start : error.end].translate(LOOK_ALIKES)
        return missing.encode("ascii", "backslashreplace").decode(), error.end

    codecs.register_error("look-alike", substitute)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a pipe or a file its old code page, in which most of the world's text is lost.
            is_old = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
            stream.reconfigure(encoding="utf-8" if is_old else None, errors="look-alike")


class ErrorConsole(Console):
    def on_broken_pipe(self) -> None:
        """Rich would end the program here."""
        silence(self.file)


def resume_command(thread_id: str, config: str | None) -> str:
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(["studio", "resume", thread_id, *(["--config", config] if config else [])])


def follow(
    agency: "studio.Agency", message: str | None, thread_id: str | None, config: str | None, **how: Any
) -> int:
    """Show a run from its first event to its end, and return the exit code."""
    from studio.views.captions import UNDERSTUDY
    from studio.views.live import LiveTree

    results, begun = sys.stdout, False
    stream: Any = agency.stream(message, thread_id, tokens=sys.stderr.isatty(), **how)
    try:
        with redirect_stdout(sys.stderr), closing(stream):  # what a team's own tools print is not a result
            first = next(stream)
            thread_id = thread_id or first.thread_id
            print_line(f"Thread id: {thread_id}", results)
            with LiveTree(ErrorConsole(stderr=True)) as tree:
                for event in chain([first], stream):
                    begun = begun or not isinstance(event, events.Waiting)
                    tree.feed(event)
    except KeyboardInterrupt as stop:
        stopped = getattr(stop, "thread_id", None) or (begun and thread_id)
        print_aside("Interrupted." + (f" To go on: {resume_command(stopped, config)}" if stopped else ""))
        return INTERRUPTED
    except Exception as error:
        if stopped := getattr(error, "thread_id", None) or (begun and thread_id):
            error.add_note(f"To go on: {resume_command(stopped, config)}")
        raise
    if event.run.waiting:
        ask_for_approval(event.run, config)
        return PAUSED
    if message is None and event.run.record.understudy:  # the answer may be older than today's settings
        print_aside(UNDERSTUDY)
    if "retake" in how:
        calls = event.run.record.model_calls
        print_aside(
            f"Model calls: {sum(call.reused for call in calls)} reused, {event.run.usage.calls} made."
        )
    return print_answer(event.run)


def print_answer(run: "studio.Run") -> int:
    """Print the answer and then what it lacks, and return the exit code."""
    from studio.views.captions import what_is_unmet

    print_line(f"Content: {run.text}")
    if run.state == "incomplete":
        print_aside(what_is_unmet(run.unmet))
        return INCOMPLETE
    return 0


def watch(thread_id: str) -> int:
    from studio.views.captions import UNDERSTUDY
    from studio.views.live import LiveTree

    stream: Any = studio.watch(thread_id)
    with closing(stream), LiveTree(ErrorConsole(stderr=True)) as tree:
        for event in stream:
            tree.feed(event)
    run = event.run
    if run.record.understudy:
        print_aside(UNDERSTUDY)
    if run.state == "paused":
        ask_for_approval(run, None)
        return PAUSED
    if run.final_output is None:
        print_aside(
            f"{run.record.error or 'The run was stopped.'}\nTo go on: {resume_command(run.thread_id, None)}"
        )
        return 1
    return print_answer(run)


def ask_for_approval(run: "studio.Run", config: str | None) -> None:
    """Arguments are shown whole and as JSON, so that no text in them can pass for a line of ours."""
    for call in run.waiting:
        print_line(f"Waiting for {call.wish}: {call.agent} calls {call.tool}  [call: {call.call_id}]")
        print_line(json.dumps(call.details, indent=2, ensure_ascii=False))
        if call.reason:
            print_aside(call.reason)
        command = resume_command(run.thread_id, config)
        if len(run.waiting) > 1:
            command += f" --call {call.call_id}"
        if call.wants_approval:
            print_aside(f'To approve: {command} --approve\nTo reject:  {command} --reject "REASON"')
        else:
            print_aside(f'To answer: {command} --answer "TEXT"')
