"""Agents as tools: a call becomes a task for another agent, and that agent's answer becomes its result."""

from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage

from studio.engine.context import Task
from studio.engine.contracts import receives
from studio.engine.results import report_result
from studio.engine.thinking import next_messages
from studio.engine.threads import emit_report, run_on_thread, task_message
from studio.storage.history import Messages, PlannedCall, kind_of


async def delegate(
    task: Task, call: PlannedCall, arguments: dict[str, Any], history: Messages
) -> ToolMessage:
    """Give the called agent its task, and wait for its report. `task` and `history` are the caller's."""
    caller, role = task.role.agent.name, task.turn.roles[str(call.agent)]
    child = Task(
        task.turn,
        role,
        id=call.id,
        text=call.task_text(arguments),
        thread_id=call.thread_id or task.thread_id,
        label=f"{caller}->{call.agent}" if call.is_message else role.agent.name,
        parent=task,
        stateless=call.thread_id is None,
        received=receives.gather(role.agent.receives, caller, task.text, task.received, history),
    )
    return report_result(call, await (run_stateless(child) if child.stateless else run_on_thread(child)))


async def run_stateless(task: Task) -> Messages:
    """An agent with no memory has no tools either, so it needs no graph: it thinks until it has an answer."""
    history: list[BaseMessage] = [task_message(task, [])]
    while kind_of(history[-1]) != "answer":
        history += await next_messages(task, history, spawned={})
    emit_report(task, history)
    return history
