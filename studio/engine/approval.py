"""Calls that wait for a person. A decision is kept in the run's row, where a call at any depth finds it."""

from typing import Any

from studio import events
from studio.core.messages import PlannedCall
from studio.engine.context import Halt, Task
from studio.errors import ModelRetry

REJECTED = "A person rejected this call, so it was not run."


def require_approval(
    task: Task, call: PlannedCall, arguments: dict[str, Any], reason: str = "", attached: str = ""
) -> dict[str, Any]:
    """The arguments that a person changed. Raises `ModelRetry` if they rejected it, and `Halt` to ask them.

    With a `reason`, the call needs approval even if the team does not guard it.
    """
    decision = task.turn.row.decisions.get(call.id)
    if decision and not decision.approved:
        raise ModelRetry(f"{REJECTED} Their reason: {decision.reason}")
    if not decision and (reason or is_guarded(task, call)):
        # The person sees the arguments that the model gave, with the values that would be delivered.
        shown = {key: arguments.get(key, value) for key, value in call.arguments.items()}
        task.turn.waiting.append(task.emit(events.Paused, call.id, call.tool, shown, None, reason, attached))
        raise Halt
    return decision.arguments if decision else {}


def is_guarded(task: Task, call: PlannedCall) -> bool:
    """Whether a call needs approval now, or ever did. Taking it out of `needs_approval` approves nothing."""
    was_waiting = any(each["call_id"] == call.id for each in task.turn.row.waiting)
    return call.guarded or was_waiting or task.role.guards(call.tool, call.agent)
