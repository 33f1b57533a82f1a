"""What the graph's nodes know besides the state: the `Task` in hand, and the `Turn` that it is part of.

Neither is stored. After a crash, both are made again from the team and from the checkpoints.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from langgraph.errors import GraphBubbleUp
from langgraph.graph.state import CompiledStateGraph

from studio import events
from studio.core.messages import Messages, PlannedCall
from studio.core.roles import Role

if TYPE_CHECKING:
    from studio.core.hooks import Feature


class Halt(GraphBubbleUp):
    """Raised when a task cannot go on for now, for instance because a call waits for a person.

    An ordinary exception would cancel the calls that run beside it. LangGraph takes a `GraphBubbleUp` for no
    failure, so it lets those finish and stores them first. Then the `Halt` rises through each caller.
    When the turn is resumed, what halted is tried again.
    """


@dataclass(kw_only=True)
class Turn:
    """What all the agents share while they work on one message from the user."""

    id: str  # the id of that message
    roles: Mapping[str, Role]  # by the agent's name
    models: Mapping[str, Any]  # by the agent's name: its chat model, with its tools bound
    graph: CompiledStateGraph[Any, Any, Any, Any]  # the loop of graph.py, with a checkpointer
    features: Sequence["Feature"] = ()  # those that are on, in order. See hooks.py.
    emit: Callable[[events.Event], None] = lambda event: None  # tells whoever is watching what has happened
    user_answers: dict[str, Any] = field(default_factory=dict)  # to questions from tools, if any have asked
    busy: dict[str, str] = field(default_factory=dict)  # for each thread in use, the id of its task


@dataclass(eq=False)
class Task:
    """One thing that one agent has been asked to do."""

    turn: Turn  # the turn that it is part of
    role: Role  # who has to do it
    id: str  # the id of the call that gave the task, or of the user's message
    text: str  # what is asked
    thread_id: str  # its thread. A stateless agent has none, so its events name its caller's.
    label: str  # the thread's name in the tree of a run
    parent: "Task | None" = None  # the caller's task, or None if the user gave this one
    call: PlannedCall | None = None  # the caller's call, or None if the user gave this task
    blocks: list[Any] | None = None  # the user's whole message, if it has images or files
    max_repairs: int = 2  # how often a faulty answer goes back to the model
    history: Messages = ()  # the thread's messages so far
    spawned: Mapping[str, str] = field(default_factory=dict)  # the thread's `spawned`. See graph.py.
    started: bool = False  # whether its `Started` event has been emitted

    @property
    def callers(self) -> list["Task"]:
        """The tasks that are waiting for this one, from its caller's up to the one that the user gave."""
        return [self.parent, *self.parent.callers] if self.parent else []

    @property
    def stateless(self) -> bool:
        """Whether the agent works without a thread, and forgets the task afterwards."""
        return self.call is not None and self.call.thread_id is None

    def emit(self, event_class: Callable[..., events.Event], *fields: Any) -> Any:
        """Emit an event about this task, and return it. Nothing in the core depends on events."""
        self.announce()
        event = event_class(self.role.agent.name, self.thread_id, self.id, *fields)
        self.turn.emit(event)
        return event

    def announce(self) -> None:
        """Emit `Started`, which is always a task's first event."""
        if not self.started:
            self.started = True
            self.emit(events.Started, self.text, self.parent and self.parent.id, self.stateless)
