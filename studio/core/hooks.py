"""The six places where a feature plugs in. In the life of a task, they come in this order:

    awrap_task              around all that follows
        aprepare_task       before the task is added to its thread
        awrap_model_call    around each model call. Then, depending on the reply, either
            awrap_plan          around the planning of each call, before the reply is stored, and
            awrap_tool_call     around the running of each call, after it is stored,
        or  acheck_answer       before an answer is stored

A hook named `awrap_...` works like a decorator. It gets a request and a `handler`, which stands for the later
features and the core. It may change the request, change what the handler returns, or answer by itself and
not call the handler at all. (The `a` is for async. LangChain's middleware has the same names and shape.)

To add a feature, subclass `Feature` in a file of its own, and list the class in ../features/__init__.py:

    class Brevity(Feature):
        async def acheck_answer(self, answer):
            if len(answer.text.split()) > 500:
                raise ModelRetry("The answer is over 500 words.")
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self, TypeVar, cast

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from studio.core.messages import Messages, PlannedCall
from studio.core.roles import Tool
from studio.core.tasks import Task, Turn

Handler = TypeVar("Handler")


@dataclass(frozen=True)
class ModelRequest:
    """What a model is about to be sent. Changing it does not change the stored history."""

    task: Task  # the task in hand
    model: Any  # the chat model, with the agent's tools bound
    system_prompt: str  # sent before the messages
    messages: Messages  # at first, the thread's whole history
    model_settings: dict[str, Any] = field(default_factory=dict)  # keywords for the model's `ainvoke`

    def override(self, **changes: Any) -> Self:
        """Return a copy with some fields changed."""
        return replace(self, **changes)

    def with_settings(self, **added: Any) -> Self:
        """Return a copy with more `model_settings`."""
        return replace(self, model_settings=self.model_settings | added)


@dataclass
class ModelResponse:
    """What came back from a model, or from a feature in its place."""

    message: AIMessage  # the reply
    note: dict[str, Any] = field(default_factory=dict)  # to be stored with the reply
    fault: str | None = None  # why its text cannot be the answer
    call_errors: dict[int, str] = field(default_factory=dict)  # why calls cannot run, by their position
    steps: Messages = ()  # work that a feature did in the model's place, to be stored before the reply
    kind: str | None = None  # set this to have the reply stored as it is, neither planned nor checked


@dataclass(frozen=True)
class ToolRequest:
    """A call that is about to be planned, or to be run. Its reply joins `task.history` between the two."""

    task: Task  # the caller's task
    reply: AIMessage  # the reply that made this call, and perhaps others
    call: PlannedCall  # while it is being planned, it has no agent or thread yet
    tool: Tool  # the tool that the call names
    arguments: dict[str, Any]  # what the tool is to get: at first, what the model wrote
    planned: Sequence[PlannedCall] = ()  # while it is being planned, the calls before it in the same reply

    def override(self, **changes: Any) -> Self:
        """Return a copy with some fields changed."""
        return replace(self, **changes)


@dataclass
class Answer:
    """An answer that is being checked. A feature may change any field but `task`."""

    task: Task  # the task that it answers
    text: str  # what the reader will get: at first, what the model wrote
    note: dict[str, Any]  # to be stored with the answer, if it passes
    is_last_try: bool  # whether a fault would end the task, with no further repair
    unmet: list[dict[str, str]] = field(default_factory=list)  # what it lacks, though it is delivered


TaskHandler = Callable[[Task], Awaitable[Messages]]
ModelHandler = Callable[[ModelRequest], Awaitable[ModelResponse]]
PlanHandler = Callable[[ToolRequest], Awaitable[PlannedCall]]
ToolHandler = Callable[[ToolRequest], Awaitable[ToolMessage]]


class Feature:
    """A part of the engine that can be left out. As it stands, each hook changes nothing."""

    def __init__(self, turn: Turn) -> None:
        """Make the one instance that serves all the agents of a turn, also when they work at the same time.

        A crash loses its attributes. So work out what you need from `task.history`, which is stored. To store
        more, add a key to the `note` of a response, a planned call or an answer.
        """
        self.turn = turn

    async def awrap_task(self, task: Task, handler: TaskHandler) -> Messages:
        """Have an agent do a task, and return its history up to the answer. This runs again on a resume."""
        return await handler(task)

    async def aprepare_task(self, task: Task, messages: list[BaseMessage]) -> None:
        """Change, in place, the messages that are about to be added for a task. The last one gives it."""

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """Get the next reply."""
        return await handler(request)

    async def awrap_plan(self, request: ToolRequest, handler: PlanHandler) -> PlannedCall:
        """Decide where a call goes. Raise `ModelRetry` to refuse it."""
        return await handler(request)

    async def awrap_tool_call(self, request: ToolRequest, handler: ToolHandler) -> ToolMessage:
        """Get a call's result. Raise `ModelRetry` to make it an error, or `Halt` to stop for now."""
        return await handler(request)

    async def acheck_answer(self, answer: Answer) -> None:
        """Check or change an answer. Raise `ModelRetry` to send it back to the model."""


def chain(features: Sequence[Feature], hook: str, handler: Handler) -> Handler:
    """Put one hook of each feature around a handler. The first is outermost, so it sees the request first."""
    for feature in reversed(features):
        if getattr(type(feature), hook) is not getattr(Feature, hook):  # the others would only pass it on
            handler = cast(Handler, partial(getattr(feature, hook), handler=handler))
    return handler
