"""Running the calls that a model has made."""

from langchain_core.messages import ToolMessage

from studio import events
from studio.core.messages import Messages, PlannedCall, has_failed, note_of
from studio.engine import standing_in
from studio.engine.approval import require_approval
from studio.engine.context import Task
from studio.engine.delegation import delegate, received_with
from studio.engine.guards import check_task
from studio.engine.handoffs import transfer_result
from studio.engine.results import error_result
from studio.engine.reuse import note_live_tool, stored_result, why_to_ask
from studio.engine.tools import run_tool
from studio.engine.validation import check_arguments, validate_arguments
from studio.errors import ModelRetry
from studio.storage.reports import text_in


def split_into_lanes(calls: list[PlannedCall]) -> list[list[str]]:
    """The calls' ids, in lanes. Calls to one thread share a lane, and so arrive in the order written."""
    lanes: dict[str, list[str]] = {}
    for call in calls:
        lanes.setdefault(call.thread_id or call.id, []).append(call.id)
    return list(lanes.values())


async def run_call(task: Task, call: PlannedCall, history: Messages) -> ToolMessage:
    """A call's result. A `ModelRetry` becomes an error result."""
    task.emit(events.ToolCall, call.id, call.tool, {} if call.refused else call.arguments)
    edited = {}  # the arguments that a person has changed
    try:
        if call.error:
            raise ModelRetry(call.error)
        # Checked again, because the plan holds no arguments, and the team may have been edited since.
        tool, arguments = check_arguments(task.role, call.tool, call.arguments, history)
        reused = await stored_result(task, call, history)  # only a retake has one
        if not reused:
            standing_in.check_call(task, call, history)
        reason = why_to_ask(task) if tool.function else ""
        attached = "".join(map(str, received_with(task, call, history))).strip()
        if not reused and (edited := require_approval(task, call, arguments, reason, attached)):
            tool, arguments = validate_arguments(task.role, call.tool, arguments | edited)
        if tool.hands_to:
            await check_task(task, tool.hands_to, task.text)
        if reused:
            result = reused
        elif tool.hands_to:
            result = transfer_result(call, tool.hands_to)
        elif tool.function:
            await note_live_tool(task)
            result = await run_tool(task, tool.function, call, arguments, history)
            note_of(result)["version"] = tool.function.version
        else:
            result = await delegate(task, call, arguments, history)
    except ModelRetry as mistake:
        result = error_result(call, str(mistake))
    if edited:
        note_of(result)["edited"] = edited
    task.emit(events.ToolResult, call.id, call.tool, text_in(result), has_failed(result))
    return result
