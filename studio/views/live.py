"""A run while it happens: its events folded into tasks, and drawn for a terminal."""

import sys
from dataclasses import dataclass, field
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from studio import events
from studio.text import first_words
from studio.views.tree import branch, count, gist, one_line

TAIL = 400  # characters kept of what a model is writing
MARKS = {"done": ("✓", "green"), "failed": ("✗", "red"), "paused": ("‖", "yellow"), "stopped": ("■", "dim")}


@dataclass
class Task:
    """One agent at work on one task."""

    started: events.Started
    depth: int
    state: str = "working"  # then done, failed, paused or stopped
    tail: str = ""
    note: str = ""
    tokens: int = 0
    model: str = ""
    children: list["Task"] = field(default_factory=list)

    def waits_for(self) -> str:
        busy = [child.started.agent for child in self.children if child.state == "working"]
        return f"waits for {', '.join(busy)}" if busy else ""


class Progress:
    """What the events so far say. The terminal's tree and the explorer both draw it."""

    def __init__(self) -> None:
        self.tasks: dict[str, Task] = {}

    def feed(self, event: events.Event) -> None:
        if isinstance(event, events.Started) and event.task_id not in self.tasks:
            parent = self.tasks.get(event.parent_task_id or "")
            self.tasks[event.task_id] = Task(event, parent.depth + 1 if parent else 0)
            if parent:
                parent.children.append(self.tasks[event.task_id])
                parent.note = parent.waits_for() or parent.note
        if (task := self.tasks.get(event.task_id)) is None:
            return
        match event:
            case events.Started():
                task.state = "working"
            case events.Tokens():
                task.tail = (task.tail + event.text)[-TAIL:]
            case events.Retry():
                task.tail, task.note = "", f"trying again: {event.reason}"
            case events.Usage():
                task.tokens += event.call.input_tokens + event.call.output_tokens
                task.model = event.call.model
            case events.ToolCall():
                task.tail, task.note = "", f"calls {event.tool}"
            case events.ToolResult():
                task.note = f"{event.tool} failed: {event.text}" if event.failed else task.waits_for()
            case events.Paused():
                task.state, task.note = "paused", f"waits for approval to call {event.tool}"
            case events.Report():
                task.state, task.tail = "failed" if event.failed else "done", ""
                task.note = (
                    f"failed: {event.text}" if event.failed else f"done, {count(task.tokens, 'token')}"
                )
            case events.Finished():
                self.end("paused")

    def end(self, state: str) -> None:
        for task in self.tasks.values():
            if task.state == "working":
                task.state, task.tail, task.note = state, "", state


class LiveTree:
    """`with LiveTree() as tree: tree.feed(event)`: a moving tree on a terminal, else a line for each step."""

    def __init__(self, console: Console | None = None) -> None:
        self.console = console or Console(stderr=True, force_jupyter=False)
        self.progress, self.spinner = Progress(), Spinner("dots")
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
        self.progress.feed(event)
        task = self.progress.tasks.get(event.task_id)
        if isinstance(event, events.Waiting):
            self.say("Another writer holds this run. Waiting for it to finish.")
        elif task and not self.moving:
            who = "  " * task.depth + one_line(event.agent)
            failed = isinstance(event, events.ToolResult) and event.failed
            if isinstance(event, events.Started):
                self.say(f"{who}: started: {gist(event.task, 60)}")
            elif failed or isinstance(event, events.Retry | events.Paused | events.Report):
                self.say(f"{who}: {first_words(task.note, 200)}")

    def say(self, line: str) -> None:
        self.console.print(Text(line), soft_wrap=True)

    def draw(self) -> Text:
        lines: list[tuple[Task, Text]] = []

        def walk(task: Task, prefix: str) -> None:
            mark = MARKS.get(task.state) or (str(self.spinner.render(self.console.get_time())), "cyan")
            line = Text.assemble((prefix, "dim"), mark, " ", (one_line(task.started.agent), "bold"), "  ")
            if task.depth == 0 and task.model == "understudy":
                line.append("(understudy)  ", "magenta")
            room = max(self.console.width - line.cell_len - 3, 1)  # an echoed ^C must not wrap the line
            line.append(one_line(" ".join(task.tail.split()))[-room:] or first_words(task.note, room), "dim")
            lines.append((task, line))
            for child in task.children:
                walk(child, branch(prefix, child is task.children[-1]))

        for root in [task for task in list(self.progress.tasks.values()) if task.depth == 0]:
            walk(root, "")
        kept = [line for _, line in lines]
        if len(kept) >= self.console.height:  # too tall to redraw: finished work gives way
            kept = [line for task, line in lines if task.state != "done" or task.depth == 0]
            kept = kept[: max(self.console.height - 2, 1)]
            kept.append(Text(f"… and {count(len(lines) - len(kept), 'other task')}", "dim"))
        return Text("\n", no_wrap=True, overflow="ellipsis").join(kept)
