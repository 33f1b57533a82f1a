"""The message that answers a call: a tool's text, an agent's report, or an error."""

from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage

from studio.core.messages import (
    Messages,
    PlannedCall,
    calls_of,
    find_last,
    has_failed,
    kind_of,
    new_note,
    note_of,
    through_answer,
)
from studio.engine.approval import is_guarded
from studio.engine.context import Task
from studio.storage.content import Content
from studio.storage.reports import attached_to, delivered, with_thread
from studio.text import storable


def text_result(call: PlannedCall, text: Content, status: str = "success", **fields: Any) -> ToolMessage:
    return ToolMessage(
        storable(text),
        id=call.id,
        tool_call_id=call.tool_call_id,
        name=call.tool,
        status=status,
        response_metadata=new_note("result", **fields),
    )


def error_result(call: PlannedCall, text: str, **fields: Any) -> ToolMessage:
    return text_result(call, f"Error: {text}", "error", **fields)


def report_result(call: PlannedCall, history: Messages | None) -> ToolMessage:
    """The result of a call to an agent, from its `history` up to its answer. That is None if it gave none."""
    fields: dict[str, Any] = {"agent": call.agent, "thread_id": call.thread_id}
    gives_id = call.thread_id and not call.is_message
    if history and not call.thread_id:  # a stateless agent has no thread, so these are stored in its caller's
        fields["model_calls"] = [made for said in history for made in note_of(said).get("model_calls", ())]
        fields["attached"] = attached_to(history[0])
    if history and not has_failed(history[-1]):
        text = delivered(history)
        fields |= {key: note_of(history[-1]).get(key) for key in ("unmet", "remark")}
        return text_result(call, with_thread(str(call.thread_id), text) if gives_id else text, **fields)
    fault = history and note_of(history[-1])["fault"]
    why = f"gave no report: {fault}" if fault else "was interrupted by a new message."
    thread_line = f"\nThread id: {call.thread_id}" if gives_id else ""
    return error_result(call, f"{call.agent} {why}{thread_line}", **fields)


async def close_open_calls(task: Task, history: Messages) -> list[BaseMessage]:
    """Results for the calls left open when the user sent a new message and did not resume.

    A provider refuses a history in which a call has no result.
    """
    at = find_last(history, "task", "calls", "draft", "correction", "answer")
    if at < 0 or kind_of(history[at]) != "calls":
        return []
    # `history` has the results of the lanes that finished. New input makes LangGraph drop them, so add them.
    results = {result.id: result for result in history[at + 1 :]}
    open_calls = [call for call in calls_of(history[at]) if call.id not in results]
    return [*results.values(), *[await close_call(task, call) for call in open_calls]]


async def close_call(task: Task, call: PlannedCall) -> ToolMessage:
    """Say how far an open call had got, without running it."""
    theirs = await task.turn.saver.load_history(call.thread_id) if call.thread_id else []
    decision = task.turn.row.decisions.get(call.id)
    allowed = decision.approved if decision else not is_guarded(task, call)
    if any(message.id == call.id for message in theirs):  # the agent had been given the task
        return report_result(call, through_answer(theirs, call.id))
    if call.error:
        return error_result(call, call.error)
    if not allowed:
        why = decision.reason if decision else "a new message came instead of an approval."
        return error_result(call, f"This call was rejected, so it was not run: {why}")
    if call.agent:
        return report_result(call, None)
    return error_result(call, "The call was interrupted, and may or may not have run.")
