"""What the graph's nodes know besides the state: the `Task` in hand, and the `Turn` that it is part of.

Neither is stored. After a crash, both are made again from the team and from what is in the database.
"""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from langgraph.errors import GraphBubbleUp
from langgraph.graph.state import CompiledStateGraph
from langgraph.store.base import BaseStore

from studio import events
from studio.config.roles import Role
from studio.config.settings import Limits
from studio.core.messages import Messages, note_of
from studio.engine.contracts.receives import Attachment
from studio.engine.tape import Tape
from studio.errors import RunFailed
from studio.models.requests import Model
from studio.storage.event_loop import Threads
from studio.storage.runs import RunRow
from studio.storage.saver import Saver


class Halt(GraphBubbleUp):
    """This task cannot go on for now, because a call waits for a person or a model has failed.

    LangGraph takes a `GraphBubbleUp` for no error, and so lets parallel calls finish and be stored. Then
    it rises through each caller to the runner, which ends the turn. On `resume`, what halted is tried again.
    """


@dataclass
class Turn:
    """What all agents share while they work on one message from the user."""

    roles: Mapping[str, Role]  # for each agent's name: the agent, its whole system prompt and its tools
    models: Mapping[str, Model]  # for each agent's name
    row: RunRow  # the run's row in the database: its id, its state, and the decisions that people made
    saver: Saver  # the checkpointer
    graph: CompiledStateGraph[Any, Any, Any, Any]  # the loop of graph.py, with that checkpointer
    limits: Limits
    emit: Callable[[events.Event], None]  # passes an event to whoever called `Agency.stream`
    streaming: bool  # whether a model's text is emitted as it is written
    store: BaseStore | None  # the team's, for its tools
    left_running: Threads  # the threads of tools that were cut off, for which the run's lock is kept
    answers: dict[str, Any] = field(default_factory=dict)  # for the tools that called `interrupt()`
    tape: Tape | None = None  # in a retake, the replies of its source
    is_job: bool = False  # whether its message came through the queue
    traced: bool = True  # whether a tracer or any other LangChain callback is listening
    model_calls: int = 0  # counted against the budget in `limits`
    failure: RunFailed | None = None  # once this is set, no new model call begins
    waiting: list[events.Paused] = field(default_factory=list)  # the calls that need a decision
    busy: dict[str, str] = field(default_factory=dict)  # for each thread in use, the id of its task
    refusals: dict[tuple[str, str], str | None] = field(default_factory=dict)  # by agent and text checked
    ignoring_tool_choice: set[str] = field(default_factory=set)  # see below

    def stop(self, failure: RunFailed) -> Halt:
        """Have the turn end with this failure, unless another came first. Returns the `Halt` to raise."""
        self.failure = self.failure or failure
        return Halt()

    def copy_of_context(self) -> Any:
        """The user's `context=`, for a tool. What one tool does to it must not reach another."""
        return deepcopy(self.row.context)

    def learn_about_servers(self, messages: Messages) -> None:
        """Note the servers that cannot force a tool call. Only contracts need this, so you may skip it."""
        notes = map(note_of, messages)
        self.ignoring_tool_choice.update(note["server"] for note in notes if "server" in note)


@dataclass
class Task:
    """One thing that one agent has been asked to do."""

    turn: Turn
    role: Role
    id: str  # that of the call which gave the task, or of the user's message
    text: str
    thread_id: str  # a stateless agent has no thread, and names its caller's in events
    label: str  # the thread's name in a run's tree: `director`, or `CEO->Developer`
    parent: "Task | None" = None  # the caller's task, or None if the user gave this one
    stateless: bool = False
    received: list[Attachment] = field(default_factory=list)  # reports that the agent's `receives` asks for
    blocks: list[Any] | None = None  # the user's whole message, if it has images or files
    place: tuple[int, ...] = ()  # where it stands in the run, by which a retake tells equal tasks apart
    handed_by: str | None = None  # the agent that handed the user over with this task
    started: bool = False

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    def emit(self, event_class: Callable[..., events.Event], *fields: Any) -> Any:
        """Emit an event about this task, and return it. A task's first event is always `Started`."""
        self.announce()
        event = event_class(self.role.agent.name, self.thread_id, self.id, *fields)
        self.turn.emit(event)
        return event

    def announce(self) -> None:
        if not self.started:
            self.started = True
            self.emit(events.Started, self.text, self.parent and self.parent.id, self.stateless)
