"""Agents as tools: a call becomes a task for another agent, and that agent's answer becomes its result."""

from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage
from langchain_core.runnables import RunnableLambda

from studio.engine.answers import check_task
from studio.engine.context import Task
from studio.engine.contracts import receives
from studio.engine.results import report_result
from studio.engine.reuse import place_of
from studio.engine.thinking import next_messages
from studio.engine.threads import emit_report, run_on_thread, task_message
from studio.engine.tracing import trace_only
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
        place=place_of(task, call, history),
    )
    await check_task(task, role.agent.name, child.text)
    return report_result(call, await (run_stateless(child) if child.stateless else run_on_thread(child)))


async def run_stateless(task: Task) -> Messages:
    """An agent with no memory has no tools either, so it needs no graph: it thinks until it has an answer."""

    async def think(history: list[BaseMessage]) -> list[BaseMessage]:
        while kind_of(history[-1]) != "answer":
            history = history + await next_messages(task, history, spawned={})
        return history

    with trace_only() as traced:  # in a trace, it gets a span of its own
        run = RunnableLambda(think, name=task.role.agent.name).ainvoke if traced else think
        history = await run([task_message(task, [])])
    emit_report(task, history)
    return history
