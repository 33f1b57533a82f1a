"""A thread's history: its list of LangChain messages, oldest first.

Each message carries a note in its `response_metadata`, which is stored with it and is never sent to a model.
The note says which of six kinds the message is:

    task        what the agent is asked to do, by the user or by another agent
    calls       a reply in which the model calls tools or agents
    result      what came back from one of those calls
    draft       a reply that could not be used as the answer
    correction  the engine telling the model what was wrong with a draft
    answer      the reply that ends the task. It has a `fault` if the model never mended its draft.

The notes are part of the stored format. docs/architecture.md lists their other fields.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from langchain_core.messages import AIMessage, BaseMessage

from studio.text import as_text, slug

Messages = Sequence[BaseMessage]


@dataclass(frozen=True)
class PlannedCall:
    """A call as the model wrote it, and what the engine decided about it before storing it."""

    id: str  # unique in the run. The call's result has the same id, and so has the task that it gives.
    tool: str
    arguments: dict[str, Any]
    tool_call_id: str  # the model's own id for the call, which may not be unique
    agent: str | None = None  # the agent that is called, or None for a Python tool
    thread_id: str | None = None  # that agent's thread, or None if it is stateless
    guarded: bool = False  # it needs a person's approval
    error: str | None = None  # why it will not be run
    postponed: bool = False  # the error only says that a due call has waited long enough
    refused: bool = False  # the error is from the called agent's `check_input`, so no event shows the task

    @property
    def was_tried(self) -> bool:
        """Whether the model made the call properly, whatever came of it."""
        return self.refused or not self.error

    @property
    def is_message(self) -> bool:
        return sends_message(self.tool, str(self.agent))

    def task_text(self, arguments: dict[str, Any]) -> str:
        """What the called agent is given to read. A message's further fields follow its text, one a line."""
        if not self.is_message:
            return arguments["task"]
        given = {key: value for key, value in arguments.items() if value not in (None, "")}
        further = [key for key in given if key not in ("recipient_agent", "message")]
        fields = [f"{key}: {as_text(given[key])}" for key in further]
        return "\n\n".join([arguments["message"], "\n".join(fields)]) if fields else arguments["message"]


def sends_message(tool: str | None, agent: str) -> bool:
    """An agent is called either by a tool of its own, or by `send_message`, which may have another name."""
    return tool != f"call_{slug(agent)}_agent"


def new_note(kind: str, **fields: Any) -> dict[str, Any]:
    """The `response_metadata` of a new message. Empty fields are left out."""
    return {"studio": {"kind": kind, "at": time.time(), **{key: it for key, it in fields.items() if it}}}


def note_of(message: BaseMessage) -> dict[str, Any]:
    return message.response_metadata["studio"]


def kind_of(message: BaseMessage) -> str:
    return note_of(message)["kind"]


def has_failed(message: BaseMessage) -> bool:
    """Whether a result is an error, or a draft or an answer has a fault, such as having been cut off."""
    return "fault" in note_of(message) or getattr(message, "status", "") == "error"


def unmet_in(message: BaseMessage) -> list[dict[str, str]]:
    """What an answer, or the result that holds it, still lacks: an `agent` and a `reason` for each."""
    note = note_of(message)
    if note["kind"] == "result" and "missing" in note:  # as it was stored before format 4
        return [{"agent": note["agent"], "reason": f"It lacks these sections: {', '.join(note['missing'])}."}]
    return note.get("unmet", [])


def succeeded(message: BaseMessage, kind: str) -> bool:
    return kind_of(message) == kind and not has_failed(message)


def find_last(history: Messages, *kinds: str) -> int:
    """The position of the last message of one of these kinds, or -1."""
    return next((at for at in reversed(range(len(history))) if kind_of(history[at]) in kinds), -1)


def latest_results(history: Messages) -> Messages:
    """The results of the calls in the last reply, on a thread whose task is not answered yet."""
    return history[find_last(history, "task", "calls", "draft", "correction") + 1 :]


def calls_of(message: BaseMessage) -> list[PlannedCall]:
    """The calls in a message of the kind `calls`. Its note holds a plan for each."""
    written = cast(AIMessage, message).tool_calls
    return [
        PlannedCall(tool=call["name"], arguments=call["args"], tool_call_id=call["id"] or "", **plan)
        for call, plan in zip(written, note_of(message)["plan"], strict=True)
    ]


def through_answer(history: Messages, task_id: str) -> Messages | None:
    """The history up to the answer to a task, or None if the task is not in it or has no answer."""
    start = next((at for at in reversed(range(len(history))) if history[at].id == task_id), None)
    if start is None:
        return None
    end = next((at for at in range(start + 1, len(history)) if kind_of(history[at]) == "task"), len(history))
    return history[:end] if kind_of(history[end - 1]) == "answer" else None


def add_new_messages(history: list[BaseMessage], writes: Sequence[list[BaseMessage]]) -> list[BaseMessage]:
    """A reducer that takes several updates at once. A message whose id is there is not added twice."""
    return list({message.id: message for batch in (history, *writes) for message in batch}.values())
