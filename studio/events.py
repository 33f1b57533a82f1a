"""What `Agency.stream` yields, from every depth of a run."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from studio.usage import ModelCall


@dataclass(frozen=True)
class Event:
    """Each event names its agent and thread. A stateless agent has no thread, and names its caller's."""

    type: ClassVar[str]
    agent: str
    thread_id: str
    task_id: str  # the task being worked on: the id of the call that gave it, or of the user's message
    position: int = field(
        default=0, kw_only=True, repr=False, compare=False
    )  # in `watch`, to give as `after`


@dataclass(frozen=True)
class Waiting(Event):
    """Another writer holds the run. This one starts when that one is done."""

    type = "waiting"


@dataclass(frozen=True)
class Started(Event):
    """An agent took up a task, or took it up again. The entry's comes first, once the message is stored."""

    type = "started"
    task: str
    parent_task_id: str | None  # None for the entry
    stateless: bool


@dataclass(frozen=True)
class Tokens(Event):
    """The next piece of what the agent's model is writing."""

    type = "tokens"
    text: str


@dataclass(frozen=True)
class Retry(Event):
    """Discard the tokens of this request: it failed and is sent again, or they were not its answer."""

    type = "retry"
    reason: str


@dataclass(frozen=True)
class Usage(Event):
    """A model call was answered."""

    type = "usage"
    call: ModelCall


@dataclass(frozen=True)
class ToolCall(Event):
    """The agent calls a tool or another agent. That agent's events have `call_id` as their `task_id`."""

    type = "tool_call"
    call_id: str
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class ToolResult(Event):
    """A call came back to the agent."""

    type = "tool_result"
    call_id: str
    tool: str
    text: str
    failed: bool


@dataclass(frozen=True)
class Unmet:
    """Something that an agent's answer lacks: a call that it had to make, or a section. It is no event."""

    agent: str
    reason: str

    def __str__(self) -> str:
        return f"{self.agent}: {self.reason}"


@dataclass(frozen=True)
class Report(Event):
    """The agent answered its task. If `failed`, the text says why there is no report."""

    type = "report"
    text: str
    failed: bool
    unmet: tuple[Unmet, ...] = ()  # if the report is incomplete


@dataclass(frozen=True)
class Paused(Event):
    """A call waits for approval, or an `interrupt()` for an answer. `Run.waiting` holds these too."""

    type = "paused"
    call_id: str
    tool: str
    arguments: dict[str, Any]
    question: Any = None  # what was passed to `interrupt()`
    reason: str = ""  # why it waits, if that is not the team's own `needs_approval`
    attached: str = ""  # what the called agent `receives` with these arguments

    @property
    def wants_approval(self) -> bool:
        return self.question is None or bool(actions_in(self.question))

    @property
    def wish(self) -> str:
        """What it waits for, in words."""
        return "approval" if self.wants_approval else "an answer"

    @property
    def details(self) -> dict[str, Any]:
        """What the person must read."""
        if not self.wants_approval:
            return {"question": self.question}
        return self.arguments | ({"(attached)": self.attached} if self.attached else {})


def actions_in(question: Any) -> list[dict[str, Any]]:
    """The calls that LangChain's `HumanInTheLoopMiddleware` asks about, if the question is its own."""
    is_theirs = isinstance(question, dict) and question.keys() == {"action_requests", "review_configs"}
    return question["action_requests"] if is_theirs else []


@dataclass(frozen=True)
class Finished(Event):
    """The last event: the run is done, incomplete or paused. A failed run raises instead."""

    type = "finished"
    run: Any  # a `studio.Run`, which cannot be imported here because it holds events itself
