"""A run's progress, drawn for a terminal."""

import sys
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from studio import events
from studio.text import first_words
from studio.views.captions import OTHER_WRITER, count, describe_review, gist, one_line
from studio.views.progress import Activities, Activity
from studio.views.tree import branch

MARKS = {
    "done": ("✓", "green"),
    "incomplete": ("!", "yellow"),
    "failed": ("✗", "red"),
    "paused": ("‖", "yellow"),
    "stopped": ("■", "dim"),
}


class LiveTree:
    """Shows a run's progress: as a moving tree on a terminal, and elsewhere as a line for each step.

    Use it as a context manager, and give it each event of `Agency.stream` or `studio.watch` with `feed`.
    """

    def __init__(self, console: Console | None = None) -> None:
        self.console = console or Console(stderr=True, force_jupyter=False)
        self.progress = Activities()
        self.spinner = Spinner("dots")
        self.moving = self.console.is_terminal and not self.console.is_dumb_terminal
        # A print to the same terminal must go above the tree. One to a pipe must stay in the pipe.
        self.live = Live(
            console=self.console,
            get_renderable=self.draw,
            refresh_per_second=10,
            redirect_stdout=sys.stdout.isatty(),
        )

    def __enter__(self) -> Self:
        if self.moving:
            self.live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.progress.end("stopped")
        self.live.stop()

    def feed(self, event: events.Event) -> None:
        """Take in the next event, and print a line for it if there is no moving tree."""
        self.progress.feed(event)
        task = self.progress.tasks.get(event.task_id)
        if isinstance(event, events.Waiting):
            self.say(OTHER_WRITER)
        elif isinstance(event, events.Review):  # above the tree too, where a reason is not cut short
            indent = "  " * task.depth if task and not self.moving else ""
            self.say(indent + first_words(describe_review(event), 400))
        elif task and not self.moving:
            who = "  " * task.depth + one_line(event.agent)
            failed = isinstance(event, events.ToolResult) and event.failed
            if isinstance(event, events.Started):
                self.say(f"{who}: started: {gist(event.task, 60)}")
            elif failed or isinstance(event, events.Retry | events.Progress | events.Paused | events.Report):
                self.say(f"{who}: {first_words(task.note, 200)}")

    def say(self, line: str) -> None:
        """Print a line as plain text, above the tree if there is one."""
        self.console.print(Text(line), soft_wrap=True)

    def draw(self) -> Text:
        """Return the tree as it stands now, with a line for each task, cut to fit the terminal."""
        lines: list[tuple[Activity, Text]] = []

        def walk(task: Activity, prefix: str) -> None:
            mark = MARKS.get(task.state) or (str(self.spinner.render(self.console.get_time())), "cyan")
            line = Text.assemble((prefix, "dim"), mark, " ", (one_line(task.started.agent), "bold"), "  ")
            if task.depth == 0 and task.model == "understudy":
                line.append("(understudy)  ", "magenta")
            room = max(self.console.width - line.cell_len - 3, 1)  # an echoed ^C must not wrap the line
            line.append(one_line(" ".join(task.tail.split()))[-room:] or first_words(task.note, room), "dim")
            lines.append((task, line))
            for child in task.children:
                walk(child, branch(prefix, child is task.children[-1]))

        for task in list(self.progress.tasks.values()):  # a copy, since Rich draws on a thread of its own
            if task.depth == 0:
                walk(task, "")
        kept = [line for _, line in lines]
        if len(kept) >= self.console.height:  # Rich cannot redraw a tree this tall, so drop finished work
            kept = [line for task, line in lines if task.state != "done" or task.depth == 0]
            kept = kept[: max(self.console.height - 2, 1)]
            kept.append(Text(f"… and {count(len(lines) - len(kept), 'other task')}", "dim"))
        return Text("\n", no_wrap=True, overflow="ellipsis").join(kept)
