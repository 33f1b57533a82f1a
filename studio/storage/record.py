"""The plain record of a run that every view draws. rebuild.py makes it from stored state."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from studio.events import Paused, Unmet
from studio.usage import ModelCall, Usage


@dataclass
class Call:
    """A tool call, with its result once there is one."""

    id: str  # unique in the run; also the id of the task that it gave
    tool: str
    arguments: dict[str, Any]  # as the model wrote them
    agent: str | None = None  # None for a Python tool, or for a call that was refused
    thread_id: str | None = None  # None for a stateless agent
    task: str | None = None  # what the agent was given, with references expanded
    result: "Message | None" = None
    attached: str = ""  # the end of `task` that the engine added, for the agent's `receives`
    refused: bool = False  # by the agent's `check_input`


@dataclass
class Message:
    """One stored message. A correction is the engine sending a faulty answer (a draft) back for repair."""

    kind: Literal["task", "calls", "result", "draft", "correction", "answer"]
    id: str
    text: str  # as delivered, with references expanded and sections filled in
    at: float  # when it was complete, in seconds since the epoch
    written: str | None = None  # what the model wrote, where references or sections make that differ
    calls: list[Call] = field(default_factory=list)
    tool: str | None = None  # of a result
    report: str | None = None  # of an agent's result: the text without its `Thread id:` line
    failed: bool = False  # of a result or an answer
    unmet: list[Unmet] = field(default_factory=list)  # of an answer or a report that is incomplete
    model_calls: list[ModelCall] = field(default_factory=list)  # on a result, those of the stateless agent
    attached: str = ""  # of a task: the end of `text` that the engine added
    filled: dict[str, str] = field(default_factory=dict)  # sections that the engine put in, and whose
    set_aside: str | None = None  # of a draft: the call that was due in its place
    chose: str | None = None  # of a draft: whom the model named, when it was asked whom to call
    by_schema: bool = False  # of calls: the model wrote the arguments as JSON, and the engine made the call
    images: list[str] = field(default_factory=list)  # of a task or a result, as `data:` addresses
    artifact: Any = None  # of a result: what its tool gave for the application, and not for the model
    edited: dict[str, Any] = field(default_factory=dict)  # of a result: the arguments that a person changed
    reused: bool = False  # in a retake: it was taken from the source


@dataclass
class Leaf:
    """A stateless agent, and the calls that one conversation made to it."""

    agent: str
    calls: list[Call]


@dataclass
class Conversation:
    """One thread. It stands once in the tree, under the first conversation that addressed it."""

    agent: str
    label: str  # the agent's name, or a pair such as `CEO->Developer`
    thread_id: str
    messages: list[Message]
    children: list["Conversation | Leaf"]

    def walk(self) -> Iterator["Conversation"]:
        """This conversation and all below it, in delegation order."""
        yield self
        for child in self.children:
            if isinstance(child, Conversation):
                yield from child.walk()


@dataclass
class Record:
    """A whole run: one conversation for each entry that the user addressed, and all that they led to."""

    thread_id: str
    state: str  # queued, running, paused, stopped, failed, incomplete or done
    entries: list[Conversation]
    waiting: list[Paused] = field(default_factory=list)
    error: str | None = None
    stored: Any = field(default=None, repr=False, compare=False)  # the `StoredRun` that it was made from

    @property
    def conversations(self) -> list[Conversation]:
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
        """What that answer lacks, if the run is incomplete."""
        return self.speaker.messages[-1].unmet if self.speaker and self.state == "incomplete" else []

    @property
    def model_calls(self) -> list[ModelCall]:
        """Those that a retake has reused are among them."""
        messages = (message for conversation in self.conversations for message in conversation.messages)
        return [call for message in messages for call in message.model_calls]

    @property
    def usage(self) -> Usage:
        return Usage(tuple(call for call in self.model_calls if not call.reused))

    @property
    def understudy(self) -> bool:
        """Whether the stand-in wrote any of it. Every view must then say so."""
        return any(call.model == "understudy" for call in self.model_calls)
