"""Agents as tools: a call becomes a task for another agent, and that agent's answer becomes its result."""

from typing import Any

from langchain_core.messages import BaseMessage, ToolMessage
from langchain_core.runnables import RunnableLambda

from studio.config.prompts import OWN_TASK
from studio.core.messages import Messages, PlannedCall, kind_of, note_of
from studio.engine.context import Task
from studio.engine.contracts import receives
from studio.engine.contracts.quotes import quoted_spans, referred_to
from studio.engine.guards import check_task
from studio.engine.results import report_result
from studio.engine.reuse import place_of
from studio.engine.thinking import next_messages
from studio.engine.threads import emit_report, run_on_thread, task_message
from studio.engine.tracing import trace_only
from studio.errors import ModelRetry
from studio.storage.reports import report_in


def received_with(task: Task, call: PlannedCall, history: Messages) -> list[receives.Attachment]:
    """What the called agent `receives` with this call. `task` and `history` are the caller's."""
    if call.agent is None:
        return []
    if call.agent not in task.turn.roles:
        raise ModelRetry(f"{call.agent} is no longer in the team, so it gave no report.")
    title = f"the task that {task.role.agent.name} was given"
    own_task = receives.Attachment(OWN_TASK, title, task.text, task.id)
    return receives.gather(task.turn.roles[call.agent].agent.receives, own_task, task.received, history)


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
        received=received_with(task, call, history),
        place=place_of(task, call, history),
    )
    await check_task(task, role.agent.name, child.text)
    await check_task(task, role.agent.name, child.text + "".join(map(str, child.received)))
    theirs = await (run_stateless(child) if child.stateless else run_on_thread(child))
    result = report_result(call, theirs)
    if names := task.role.agent.sections:
        given = [task.text, child.text, *(each.text for each in (*task.received, *child.received))]
        if spans := quoted_spans(report_in(result), [*given, *referred_to(theirs)], names):
            note_of(result)["quoted"] = spans
    return result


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
