"""Showing a run in a terminal. Results go to standard output, and everything else to standard error.

The views are imported inside the functions, because they load LangChain and `studio --help` must be quick.
"""

import io
import json
import os
import shlex
import subprocess
import sys
from contextlib import closing, redirect_stdout
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from rich.console import Console
from typer import Exit

import studio
from studio import events
from studio.errors import UsageError
from studio.text import print_line, print_stderr, silence

FAILED, PAUSED, INCOMPLETE, INTERRUPTED = 1, 3, 4, 130  # exit codes


def prepare() -> None:
    """Make the output streams write a character's code if their encoding lacks it, and not fail."""
    # Windows gives a pipe or a file its old code page, in which most of the world's text is lost.
    needs_utf8 = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if needs_utf8 else None, errors="backslashreplace")


class ErrorConsole(Console):
    """A Rich console that lets the run go on after the reader of its pipe has gone."""

    def on_broken_pipe(self) -> None:
        """Discard further output. By default Rich would end the program."""
        silence(self.file)


def resume_command(thread_id: str, config: str | None) -> str:
    """Return the command that resumes a run, quoted for this system's shell."""
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join(["studio", "resume", thread_id, *(["--config", config] if config else [])])


def run(
    agency: "studio.Agency", message: str | None, thread_id: str | None, config: str | None, **options: Any
) -> None:
    """Run one turn, show its progress, and print its answer. Any other outcome exits with its own code."""
    from studio.views.captions import UNDERSTUDY
    from studio.views.live import LiveTree

    stdout = sys.stdout
    resumable = None  # the run's id, once this turn has stored something
    stream: Any = agency.stream(message, thread_id, tokens=sys.stderr.isatty(), **options)
    try:
        with redirect_stdout(sys.stderr), closing(stream):  # what a team's own tools print is not a result
            first = next(stream)
            thread_id = thread_id or first.thread_id
            print_line(f"Thread id: {thread_id}", stdout)
            with LiveTree(ErrorConsole(stderr=True)) as tree:
                for event in chain([first], stream):
                    if not isinstance(event, events.Waiting):
                        resumable = thread_id
                    tree.feed(event)
    except (KeyboardInterrupt, Exception) as error:
        resumable = getattr(error, "thread_id", None) or resumable
        advice = f"To go on: {resume_command(resumable, config)}" if resumable else ""
        if isinstance(error, KeyboardInterrupt):
            print_stderr(f"Interrupted. {advice}".strip())
            raise Exit(INTERRUPTED) from None
        if advice:
            error.add_note(advice)
        raise
    run = event.run
    exit_if_paused(run, config)
    if message is None and run.record.understudy:  # the answer may be older than today's settings
        print_stderr(UNDERSTUDY)
    if "retake" in options:
        reused = sum(call.reused for call in run.record.model_calls)
        print_stderr(f"Model calls: {reused} reused, {run.usage.calls} made.")
    print_answer(run)


def evaluate(
    agency: "studio.Agency", file: Path, save: Path | None, min_score: float | None, **options: Any
) -> None:
    """Run the evaluation that a file describes, print it, and fail if it does not reach `min_score`."""
    from studio.evaluation.cases import read_evaluation

    with redirect_stdout(sys.stderr):
        options |= read_evaluation(file.absolute())
    try:
        if save:  # tried now, while nothing has been paid for
            save.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=save).close()
    except OSError as error:
        raise UsageError(f"Cannot write in {save}: {error.strerror}. Choose another place.") from None
    try:
        with redirect_stdout(sys.stderr):
            evaluation = studio.evaluate(agency, **options)
    except KeyboardInterrupt:
        print_stderr("Interrupted. Run the same command again to go on.")
        raise Exit(INTERRUPTED) from None
    print_line(repr(evaluation))
    if save:
        print_stderr(f"Saved in {evaluation.save(save)}")
    if min_score is not None and None in evaluation.rates:
        print_stderr(
            "--min-score fails, as the sentences were not judged. Set a key, or keep only functions."
        )
        raise Exit(FAILED)
    if min_score is not None and evaluation.score < min_score:
        print_stderr(f"The score, {evaluation.score:.3g}, is below {min_score:g}.")
        raise Exit(FAILED)


def watch(thread_id: str) -> None:
    """Show the progress of a run that any process works on, and end as `run` does."""
    from studio.views.captions import UNDERSTUDY
    from studio.views.live import LiveTree

    stream: Any = studio.watch(thread_id)
    with closing(stream), LiveTree(ErrorConsole(stderr=True)) as tree:
        for event in stream:
            tree.feed(event)
    run = event.run
    if run.record.understudy:
        print_stderr(UNDERSTUDY)
    if run.state == "paused":
        exit_if_paused(run, None)
    if run.final_output is None:
        print_stderr(run.record.error or "The run was stopped.")
        print_stderr(f"To go on: {resume_command(run.thread_id, None)}")
        raise Exit(FAILED)
    print_answer(run)


def print_answer(run: "studio.Run") -> None:
    """Print the answer. If it is incomplete, say what it lacks and exit with the code for that."""
    from studio.views.captions import describe_unmet

    print_line(f"Content: {run.text}")
    if run.state == "incomplete":
        print_stderr(describe_unmet(run.unmet))
        raise Exit(INCOMPLETE)


def exit_if_paused(run: "studio.Run", config: str | None) -> None:
    """If any calls wait for a person, print each with the commands that decide it, and exit."""
    for call in run.waiting:
        print_line(f"Waiting for {call.waiting_for}: {call.agent} calls {call.tool}  [call: {call.call_id}]")
        # The arguments are shown whole and as JSON, so that no text in them can pass for a line of ours.
        print_line(json.dumps(call.details, indent=2, ensure_ascii=False))
        if call.reason:
            print_stderr(call.reason)
        command = resume_command(run.thread_id, config)
        if len(run.waiting) > 1:
            command += f" --call {call.call_id}"
        if call.wants_approval:
            print_stderr(f'To approve: {command} --approve\nTo reject:  {command} --reject "REASON"')
        else:
            print_stderr(f'To answer: {command} --answer "TEXT"')
    if run.waiting:
        raise Exit(PAUSED)
