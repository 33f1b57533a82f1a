"""A thread's history: its list of LangChain messages, oldest first.

Each message carries a note in its `response_metadata`, which is stored with it and is never sent to a model.
The note says which of six kinds the message is:

    task        what the agent is asked to do, by the user or by another agent
    calls       a reply in which the model calls tools or agents
    result      what came back from one of those calls
    draft       a reply that the engine sent back, because it could not be used as the answer
    correction  the engine telling the model what was wrong with a draft
    answer      the reply that ends the task. It has a `fault` if the model never mended its draft.

A feature may add keys of its own to a note.
"""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from studio.text import readable, slug, storable

Messages = Sequence[BaseMessage]
CUT_OFF = "The answer was cut off at the model's output limit."
EMPTY = "The answer was empty."


class ModelRetry(Exception):
    """A call or an answer is refused. The model is told why, and may try again or do something else."""

    def __init__(self, reason: str, **note: Any) -> None:
        """If this refuses a call that is being planned, `note` is stored with the plan.

        `refused=True` is for a task that nobody should see. Events then leave the call's arguments out.
        """
        super().__init__(reason)
        self.note = note


@dataclass(frozen=True)
class PlannedCall:
    """A call as the model wrote it, with its plan: what was decided about it before it was stored."""

    id: str  # unique in the run. The call's result has the same id, and so has the task that it gives.
    tool: str  # the tool's name
    arguments: dict[str, Any]  # as the model wrote them
    tool_call_id: str  # the model's own id for the call, which may not be unique
    agent: str | None = None  # the agent that is called, if one is
    thread_id: str | None = None  # that agent's thread, or None if it is stateless
    error: str | None = None  # why the call will not be run
    note: dict[str, Any] = field(default_factory=dict)  # whatever features have added to the plan

    def plan(self) -> dict[str, Any]:
        """Return the plan as it is stored, in the note of the reply that made the call."""
        fields = {"id": self.id, "agent": self.agent, "thread_id": self.thread_id, "error": self.error}
        return without_empty(fields | self.note)


def calls_of(message: BaseMessage) -> list[PlannedCall]:
    """Join each call in a message of the kind `calls` to its stored plan."""
    calls = []
    for written, plan in zip(cast(AIMessage, message).tool_calls, note_of(message)["plan"], strict=True):
        note = dict(plan)
        call_id = note.pop("id")
        fields = {key: note.pop(key, None) for key in ("agent", "thread_id", "error")}
        call = PlannedCall(
            call_id, written["name"], written["args"], written["id"] or "", **fields, note=note
        )
        calls.append(call)
    return calls


def is_delegation(tool: str | None, agent: str | None) -> bool:
    """Say whether a call uses `call_<name>_agent`. Only then is the caller told the called agent's thread id.

    In the core, every call does. A feature may offer another tool that reaches an agent.
    """
    return agent is not None and tool == f"call_{slug(agent)}_agent"


# Reading a history


def note_of(message: BaseMessage) -> dict[str, Any]:
    """Return a message's note. A message that a feature has added to a request may have none."""
    return message.response_metadata.get("studio", {})


def kind_of(message: BaseMessage) -> str:
    """Return which of the six kinds a message is."""
    return note_of(message).get("kind", "")


def has_failed(message: BaseMessage) -> bool:
    """Say whether this is an error result, or a draft or an answer with a fault."""
    return "fault" in note_of(message) or getattr(message, "status", "") == "error"


def succeeded(message: BaseMessage, kind: str) -> bool:
    """Say whether a message is of this kind and has not failed."""
    return kind_of(message) == kind and not has_failed(message)


def text_in(message: BaseMessage) -> str:
    """Return a message's text. In a task or a result, a line stands for each image or file."""
    return str(message.text) if message.type == "ai" else readable(message.content)


def delivered(message: BaseMessage) -> str:
    """Return the text that a message's reader gets. A feature may have added to what the model wrote."""
    return note_of(message).get("delivered") or text_in(message)


def unmet_in(message: BaseMessage) -> list[dict[str, str]]:
    """Return what a feature has found lacking in a report, each with an `agent` and a `reason`."""
    return note_of(message).get("unmet", [])


def find_last(history: Messages, *kinds: str) -> int:
    """Return the position of the last message of one of these kinds, or -1."""
    return next((at for at in reversed(range(len(history))) if kind_of(history[at]) in kinds), -1)


def through_answer(history: Messages, task_id: str) -> Messages | None:
    """Return the history up to a task's answer, or None if the task is not there or has no answer."""
    ids = [message.id for message in history]
    if task_id not in ids:
        return None
    end = ids.index(task_id) + 1
    while end < len(history) and kind_of(history[end]) != "task":  # the work on it ends at the next task
        end += 1
    return history[:end] if kind_of(history[end - 1]) == "answer" else None


# Making messages


def new_note(kind: str, **fields: Any) -> dict[str, Any]:
    """Return the `response_metadata` of a new message."""
    return {"studio": {"kind": kind, "at": time.time(), **without_empty(fields)}}


def without_empty(fields: dict[str, Any]) -> dict[str, Any]:
    """Leave out the fields that hold nothing, so that they take up no room."""
    return {key: value for key, value in fields.items() if value}


def correction(fault: str, position: int) -> HumanMessage:
    """Tell a model what was wrong with its answer, and ask for it again."""
    advice = ", and keep it shorter" if fault == CUT_OFF else ""
    text = f"{fault} Give your whole answer again{advice}."
    return HumanMessage(text, id=str(position), response_metadata=new_note("correction"))


def text_result(call: PlannedCall, content: Any, status: str = "success", **note: Any) -> ToolMessage:
    """Make the result of a call."""
    return ToolMessage(
        storable(content),
        id=call.id,
        tool_call_id=call.tool_call_id,
        name=call.tool,
        status=status,
        response_metadata=new_note("result", **note),
    )


def error_result(call: PlannedCall, reason: object, **note: Any) -> ToolMessage:
    """Make the result of a call that went wrong. The model reads it, and decides what to do next."""
    return text_result(call, f"Error: {reason}", "error", **note)


def with_thread(thread_id: str | None, report: str) -> str:
    """Put above a report the id with which its reader can ask for a revision."""
    return f"Thread id: {thread_id}\nContent: {report}"


def report_result(call: PlannedCall, answer: BaseMessage | None) -> ToolMessage:
    """Make the result of a call to an agent, from that agent's answer, or from None if it gave none."""
    gives_id = call.thread_id and is_delegation(call.tool, call.agent)
    note: dict[str, Any] = {"agent": call.agent, "thread_id": call.thread_id}
    if answer:
        note |= note_of(answer).get("for_caller", {})  # what features want stored with the report
    if answer and not has_failed(answer):
        report = with_thread(call.thread_id, delivered(answer)) if gives_id else delivered(answer)
        return text_result(call, report, **note, unmet=unmet_in(answer))
    why = f"gave no report: {note_of(answer)['fault']}" if answer else "was interrupted by a new message."
    ending = f"\nThread id: {call.thread_id}" if gives_id else ""
    return error_result(call, f"{call.agent} {why}{ending}", **note)
