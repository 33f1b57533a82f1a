"""The progress of a run, worked out from its events, with one `Activity` for each task."""

from dataclasses import dataclass, field

from studio import events
from studio.text import as_text, first_words
from studio.views.captions import count, describe_review

TAIL = 400  # characters kept of what a model is writing


@dataclass
class Activity:
    """One agent at work on one task."""

    started: events.Started
    """The event that began the task."""
    depth: int
    """How many tasks are above it. The entry's task has depth 0."""
    state: str = "working"
    """`working`, and later `done`, `incomplete`, `failed`, `paused` or `stopped`."""
    tail: str = ""
    """The end of what its model is writing now."""
    note: str = ""
    """A few words on its latest step, to show while its model is not writing."""
    tokens: int = 0
    """The input and output tokens of its model calls so far."""
    model: str = ""
    """The name of the model that answered it last."""
    children: list["Activity"] = field(default_factory=list)
    """The tasks that it has given to other agents."""

    def waits_for(self) -> str:
        """Return a note that names the agents still working for this task, if there are any."""
        busy = [child.started.agent for child in self.children if child.state == "working"]
        return f"waits for {', '.join(busy)}" if busy else ""


class Activities:
    """Every task of a run so far, by its id. The terminal's tree and the explorer both draw this."""

    def __init__(self) -> None:
        self.tasks: dict[str, Activity] = {}

    def feed(self, event: events.Event) -> None:
        """Update the task that an event belongs to, adding it first if it is new."""
        if isinstance(event, events.Started) and event.task_id not in self.tasks:
            parent = self.tasks.get(event.parent_task_id or "")
            self.tasks[event.task_id] = Activity(event, parent.depth + 1 if parent else 0)
            if parent:
                parent.children.append(self.tasks[event.task_id])
                parent.note = parent.waits_for() or parent.note
        task = self.tasks.get(event.task_id)
        if task is None:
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
            case events.Progress():
                task.tail, task.note = "", first_words(as_text(event.data), 200)
            case events.ToolResult():
                task.note = f"{event.tool} failed: {event.text}" if event.failed else task.waits_for()
            case events.Paused():
                task.state, task.note = "paused", f"waits for {event.waiting_for} to call {event.tool}"
            case events.Report(failed=True):
                task.state, task.tail, task.note = "failed", "", f"failed: {event.text}"
            case events.Report(unmet=(first, *_)):
                task.state, task.tail, task.note = "incomplete", "", f"incomplete: {first}"
            case events.Report():
                task.state, task.tail, task.note = "done", "", f"done, {count(task.tokens, 'token')}"
            case events.Review(met=False):
                task.state, task.note = "incomplete", describe_review(event)
            case events.Review():
                task.note = describe_review(event)
            case events.Finished():
                self.end("paused")

    def end(self, state: str) -> None:
        """Give this state to every task that is still working."""
        for task in self.tasks.values():
            if task.state == "working":
                task.state, task.tail, task.note = state, "", state
