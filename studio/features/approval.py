"""`needs_approval`: calls that wait for a person.

A decision is kept in the run's row. So a call at any depth finds it, and a crash just after it loses nothing.
"""

from dataclasses import replace
from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage

from studio import events
from studio.config.roles import PythonTool, needs_approval
from studio.core.hooks import ModelHandler, ModelRequest, ModelResponse, PlanHandler, ToolHandler, ToolRequest
from studio.core.messages import ModelRetry, PlannedCall, error_result, note_of
from studio.core.tasks import Halt, Task
from studio.core.threads import calls_in_progress, load_history
from studio.features.receives import received_with
from studio.features.shared.attachments import joined
from studio.features.shared.turn import StoredFeature, StoredTurn
from studio.storage.content import with_remark
from studio.text import as_text

REJECTED = "A person rejected this call, so it was not run."


class Approval(StoredFeature):
    """Holds a guarded call until a person has approved, changed or rejected it."""

    async def awrap_plan(self, request: ToolRequest, handler: PlanHandler) -> PlannedCall:
        """Note in the plan that a call is guarded, so that a later edit to the team approves nothing."""
        call = await handler(request)
        return replace(call, note=call.note | {"guarded": self.is_guarded(request.task, call)})

    async def awrap_tool_call(self, request: ToolRequest, handler: ToolHandler) -> ToolMessage:
        """Halt until there is a decision, and then run the call with any arguments that were changed."""
        task, call = request.task, request.call
        reason = self.turn.approval_reason if isinstance(request.tool, PythonTool) else ""
        if call.id not in self.turn.row.decisions and (reason or self.is_guarded(task, call)):
            # The person sees the arguments that the model gave, with the values that would be delivered.
            values = request.tool.validate(request.arguments)
            shown = {key: values.get(key, written) for key, written in call.arguments.items()}
            attached = joined(received_with(self.turn, task, call)).strip()
            raise ask(self.turn, task, replace(call, arguments=shown), reason, attached)
        edited = approved_changes(self.turn, call.id)
        try:
            result = await handler(request.override(arguments=request.arguments | edited))
        except ModelRetry as problem:
            result = error_result(call, problem)
        if edited:
            note_of(result)["edited"] = edited
        return result

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """Tell the model, below a result, which of its arguments a person had changed."""
        return await handler(request.override(messages=list(map(with_changes, request.messages))))

    async def aprepare_task(self, task: Task, messages: list[BaseMessage]) -> None:
        """A call that still waits when a new message comes counts as rejected."""
        positions = {message.id: at for at, message in enumerate(messages)}
        for call, result in calls_in_progress(task.history):
            decision = self.turn.row.decisions.get(call.id)
            is_allowed = decision.approved if decision else not self.is_guarded(task, call)
            if result or call.error or is_allowed or await self.has_begun(call):
                continue
            why = decision.reason if decision else "a new message came instead of an approval."
            rejection = error_result(call, f"This call was rejected, so it was not run: {why}")
            messages[positions[call.id]] = rejection

    def is_guarded(self, task: Task, call: PlannedCall) -> bool:
        """Say whether a call needs approval now, or ever did."""
        was_waiting = any(each["call_id"] == call.id for each in self.turn.row.waiting)
        return was_waiting or "guarded" in call.note or needs_approval(task.role, call.tool, call.agent)

    async def has_begun(self, call: PlannedCall) -> bool:
        """Say whether the called agent was given its task, before the call came to be guarded."""
        theirs = await load_history(self.turn, call.thread_id) if call.thread_id else []
        return any(message.id == call.id for message in theirs)


def ask(turn: StoredTurn, task: Task, call: PlannedCall, reason: str, attached: str = "") -> Halt:
    """Put a call among those that wait for a person. Returns the `Halt` to raise."""
    turn.waiting.append(task.emit(events.Paused, call.id, call.tool, call.arguments, None, reason, attached))
    return Halt()


def approved_changes(turn: StoredTurn, call_id: str) -> dict[str, Any]:
    """Return the arguments that a person changed, if any. Raises `ModelRetry` if they rejected the call."""
    decision = turn.row.decisions.get(call_id)
    if decision and not decision.approved:
        raise ModelRetry(f"{REJECTED} Their reason: {decision.reason}")
    return decision.arguments if decision else {}


def with_changes(message: BaseMessage) -> BaseMessage:
    """Return a message as the model is to read it."""
    if "edited" not in note_of(message):
        return message
    edited = as_text(note_of(message)["edited"])
    return with_remark(message, f"Before it ran, a person changed these arguments of your call: {edited}")
