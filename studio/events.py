"""The events that `Agency.stream` and `studio.watch` yield, from every agent of a run."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from studio.usage import ModelCall


@dataclass(frozen=True)
class Event:
    """Something that happened in a run. Tell the kinds apart by their class, or by `type`."""

    type: ClassVar[str]
    """The name of the event's kind, such as `tool_call`."""
    agent: str
    """The name of the agent that it happened to."""
    thread_id: str
    """That agent's thread. A stateless agent has none, so its events name its caller's."""
    task_id: str
    """The task being worked on: the id of the call that gave it, or of the user's message."""
    position: int = field(default=0, kw_only=True, repr=False, compare=False)
    """From `watch`, a rising number that you can give as `after` to go on from here. From `stream`, 0."""


@dataclass(frozen=True)
class Waiting(Event):
    """Another caller is writing to the run. This turn starts when that one is done."""

    type = "waiting"


@dataclass(frozen=True)
class Started(Event):
    """An agent took up a task, or took it up again after a stop.

    The entry's event comes first, as soon as the user's message is stored.
    """

    type = "started"
    task: str
    """The text of the task."""
    parent_task_id: str | None
    """The id of the caller's task, or None if the task is the user's message."""
    stateless: bool
    """Whether the agent keeps no conversation, and so has no thread of its own."""


@dataclass(frozen=True)
class Tokens(Event):
    """The agent's model wrote another piece of its reply."""

    type = "tokens"
    text: str
    """The new piece, to add to those before it."""


@dataclass(frozen=True)
class Retry(Event):
    """A request failed and is sent again, or what it streamed was not the answer. Discard its tokens."""

    type = "retry"
    reason: str
    """Why the tokens do not count."""


@dataclass(frozen=True)
class Usage(Event):
    """A model call was answered."""

    type = "usage"
    call: ModelCall
    """The call, with its model, its times and its tokens."""


@dataclass(frozen=True)
class ToolCall(Event):
    """The agent calls a tool or another agent."""

    type = "tool_call"
    call_id: str
    """The call's id. If it goes to an agent, that agent's events have this as their `task_id`."""
    tool: str
    """The name of the tool, such as `call_writer_agent`."""
    arguments: dict[str, Any]
    """The arguments that the model wrote."""


@dataclass(frozen=True)
class Progress(Event):
    """A tool, a graph or middleware gave something to LangGraph's stream writer. It is not stored."""

    type = "progress"
    data: Any
    """The value that was written."""
    call_id: str | None = None
    """The id of the call whose tool wrote it, if a tool did."""


@dataclass(frozen=True)
class ToolResult(Event):
    """The agent got the result of a call."""

    type = "tool_result"
    call_id: str
    """The id that the `ToolCall` had."""
    tool: str
    """The name of the tool."""
    text: str
    """The result, as the agent's model reads it."""
    failed: bool
    """Whether the call failed or was refused. If so, `text` says why."""


@dataclass(frozen=True)
class Unmet:
    """A call, a section or a passed review that an answer lacks. Events hold these, but it is not one."""

    agent: str
    """The name of the agent whose answer is incomplete."""
    reason: str
    """A sentence that says what is lacking."""

    def __str__(self) -> str:
        return f"{self.agent}: {self.reason}"


@dataclass(frozen=True)
class Report(Event):
    """The agent answered its task."""

    type = "report"
    text: str
    """The answer, as its caller gets it."""
    failed: bool
    """Whether the agent gave no usable answer. If so, `text` says why."""
    unmet: tuple[Unmet, ...] = ()
    """What the answer lacks, if it is incomplete."""


@dataclass(frozen=True)
class Review(Event):
    """The agent's report was judged by its caller's `reviews`. `Run.reviews` holds these too."""

    type = "review"
    reviewer: str
    """The name of the agent whose criteria were applied."""
    met: bool
    """Whether the report met them."""
    reason: str
    """Why it did not, or nothing if it did."""
    sent_back: bool
    """Whether the agent is asked to revise it."""
    by: str
    """What decided: the name of a model, of the function that refused, or `functions` if they all passed."""

    @property
    def outcome(self) -> str:
        """The verdict in words: "accepted", "sent back" or "not accepted"."""
        if self.met:
            return "accepted"
        return "sent back" if self.sent_back else "not accepted"


@dataclass(frozen=True)
class Paused(Event):
    """A call waits for approval, or an `interrupt()` for an answer. `Run.waiting` holds these too."""

    type = "paused"
    call_id: str
    """The id of the waiting call. Give it to `resume` as `call=` when several are waiting."""
    tool: str
    """The name of the tool that is called."""
    arguments: dict[str, Any]
    """The arguments that it is called with."""
    question: Any = None
    """The value that was passed to `interrupt()`, or None if the call waits for approval."""
    reason: str = ""
    """Why the call waits, if the cause is not the agent's own `needs_approval`, as in a retake."""
    attached: str = ""
    """The texts that the called agent `receives` together with these arguments."""

    @property
    def wants_approval(self) -> bool:
        """Whether the call waits for approval, and not for the answer to a question."""
        return self.question is None or bool(actions_in(self.question))

    @property
    def waiting_for(self) -> str:
        """What the call waits for, as words for a message: "approval" or "an answer"."""
        return "approval" if self.wants_approval else "an answer"

    @property
    def details(self) -> dict[str, Any]:
        """What a person must read before deciding: the question, or the arguments and what is attached."""
        if not self.wants_approval:
            return {"question": self.question}
        return self.arguments | ({"(attached)": self.attached} if self.attached else {})


def actions_in(question: Any) -> list[dict[str, Any]]:
    """Return the calls to approve, if the question comes from LangChain's `HumanInTheLoopMiddleware`."""
    if isinstance(question, dict) and question.keys() == {"action_requests", "review_configs"}:
        return question["action_requests"]
    return []


@dataclass(frozen=True)
class Finished(Event):
    """The last event of a turn.

    In `stream` the run is done, incomplete or paused, and a run that fails raises instead. In `watch` it may
    also be failed or stopped.
    """

    type = "finished"
    run: Any  # `Run` holds events itself, so it cannot be imported here
    """The `studio.Run`, with its state and its answer."""
