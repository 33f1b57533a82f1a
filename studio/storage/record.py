"""The plain record of a run that every view draws. rebuild.py makes it from stored state."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from studio.events import Paused, Review, Unmet
from studio.usage import ModelCall, Usage


@dataclass
class Call:
    """A tool call, with its result once there is one."""

    id: str
    """An id that is unique in the run. If the call goes to an agent, it is also the id of that task."""
    tool: str
    """The name of the tool."""
    arguments: dict[str, Any]
    """The arguments as the model wrote them."""
    agent: str | None = None
    """The name of the agent that was called, or None for a Python tool or a call that was refused."""
    thread_id: str | None = None
    """The thread of the agent that was called, or None if it is stateless."""
    task: str | None = None
    """The text that the agent was given, with references expanded."""
    result: "Message | None" = None
    """The message that answered the call, or None while there is none."""
    attached: str = ""
    """The end of `task` that the engine added because of the agent's `receives`."""
    refused: bool = False
    """Whether the agent's `check_input` refused the task."""
    revises: "Call | None" = None
    """The call whose report this one sends back, if the engine made it after a review."""


@dataclass
class Message:
    """One stored message. Some fields apply only to some kinds."""

    kind: Literal["task", "calls", "result", "draft", "correction", "answer"]
    """Its part in the conversation. A draft is a reply that was not accepted, and a correction says why."""
    id: str
    """Its id. A result has the id of its call."""
    text: str
    """The text as it was delivered, with references expanded and sections filled in."""
    at: float
    """When it was complete, in seconds since the epoch."""
    written: str | None = None
    """What the model wrote, if references or sections make that differ from `text`."""
    calls: list[Call] = field(default_factory=list)
    """The calls that the model made in this reply."""
    tool: str | None = None
    """For a result, the name of the tool."""
    report: str | None = None
    """For an agent's result, the text without its `Thread id:` line."""
    failed: bool = False
    """For a result or an answer, whether it failed."""
    unmet: list[Unmet] = field(default_factory=list)
    """For an answer or an agent's result that is incomplete, what it lacks."""
    model_calls: list[ModelCall] = field(default_factory=list)
    """The model calls that produced it. On a result, they are those of the stateless agent."""
    attached: str = ""
    """For a task, the end of `text` that the engine added."""
    filled: dict[str, str] = field(default_factory=dict)
    """The sections that the engine put in, each with its source's name, or none for the last answer."""
    set_aside: str | None = None
    """For a draft, the call that the model should have made in its place."""
    chose: str | None = None
    """For a draft, whom the model named when it was asked whom to call."""
    by_schema: bool = False
    """For calls, whether the model wrote only the arguments, as JSON, and the engine made the call."""
    images: list[str] = field(default_factory=list)
    """For a task or a result, its images as `data:` addresses."""
    artifact: Any = None
    """For a result, the data that its tool gave for the application. The model does not see it."""
    edited: dict[str, Any] = field(default_factory=dict)
    """For a result, the arguments that a person changed."""
    reused: bool = False
    """Whether a retake took it from its source."""
    review: Review | None = None
    """For a draft, the verdict on a worker's report that it holds."""
    prepares: bool = False
    """For a draft, whether it only prepares later requests, as a summary of earlier messages does."""
    dropped_at: int = 0
    """The number, counting from 1, of the first reply whose request went without this message, or 0."""
    changed_at: int = 0
    """The number of the first reply whose request had it in another form, such as cut or redacted, or 0."""


@dataclass
class Leaf:
    """A stateless agent, and the calls that one conversation made to it."""

    agent: str
    """The agent's name."""
    calls: list[Call]
    """The calls to it, each with its task and its result."""


@dataclass
class Conversation:
    """One thread. It stands once in the tree, under the first conversation that addressed it."""

    agent: str
    """The name of the agent whose thread it is."""
    label: str
    """The name to show: the agent's, or a pair such as `CEO->Developer`."""
    thread_id: str
    """The thread's id."""
    messages: list[Message]
    """Its messages, oldest first."""
    children: list["Conversation | Leaf"]
    """The conversations and the stateless agents below it in the tree."""

    def walk(self) -> Iterator["Conversation"]:
        """Yield this conversation and all below it, in delegation order."""
        yield self
        for child in self.children:
            if isinstance(child, Conversation):
                yield from child.walk()


@dataclass
class Record:
    """A whole run: one conversation for each entry that the user addressed, and all that they led to."""

    thread_id: str
    """The run's id, or a child thread's if only that part was read."""
    state: str
    """`queued`, `running`, `paused`, `stopped`, `failed`, `incomplete` or `done`."""
    entries: list[Conversation]
    """The conversations with the user, which are the roots of the tree."""
    waiting: list[Paused] = field(default_factory=list)
    """The calls that wait for a person's approval or answer."""
    error: str | None = None
    """Why the run failed, if it did."""
    stored: Any = field(default=None, repr=False, compare=False)
    """The `StoredRun` that the record was made from."""

    @property
    def conversations(self) -> list[Conversation]:
        """Every conversation of the run, in delegation order."""
        return [conversation for entry in self.entries for conversation in entry.walk()]

    @property
    def speaker(self) -> Conversation | None:
        """The conversation that the user had last."""
        begun = [entry for entry in self.entries if entry.messages]
        return max(begun, key=lambda entry: entry.messages[-1].at, default=None)

    @property
    def answer(self) -> str:
        """The answer to the user's latest message, if it has one."""
        last = self.speaker.messages[-1] if self.speaker else None
        return last.text if last and last.kind == "answer" and not last.failed else ""

    @property
    def unmet(self) -> list[Unmet]:
        """What the latest answer lacks, if the run is incomplete."""
        return self.speaker.messages[-1].unmet if self.speaker and self.state == "incomplete" else []

    @property
    def reviews(self) -> list[Review]:
        """Every verdict of the run, oldest first."""
        messages = (message for conversation in self.conversations for message in conversation.messages)
        return [each.review for each in sorted(messages, key=lambda each: each.at) if each.review]

    @property
    def model_calls(self) -> list[ModelCall]:
        """Every model call of the run, including those whose replies a retake reused."""
        messages = (message for conversation in self.conversations for message in conversation.messages)
        return [call for message in messages for call in message.model_calls]

    @property
    def usage(self) -> Usage:
        """The calls and tokens that were paid for, which leaves out what a retake reused."""
        return Usage(tuple(call for call in self.model_calls if not call.reused))

    @property
    def full_usage(self) -> Usage:
        """The calls and tokens that the run would have taken with nothing reused."""
        return Usage(tuple(self.model_calls))

    @property
    def understudy(self) -> bool:
        """Whether the understudy wrote any of the run. Every view must then say so."""
        return any(call.model == "understudy" for call in self.model_calls)
