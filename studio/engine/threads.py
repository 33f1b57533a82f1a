"""Running the graph on an agent's thread, in a way that is safe to repeat after a crash."""

from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command

from studio import events
from studio.core.messages import (
    Messages,
    find_last,
    has_failed,
    kind_of,
    new_note,
    note_of,
    sends_message,
    through_answer,
    unmet_in,
)
from studio.engine.answers import correction
from studio.engine.context import Halt, Task
from studio.engine.contracts import receives
from studio.engine.results import close_open_calls
from studio.engine.tape import context_mark
from studio.engine.tracing import trace_only
from studio.errors import ModelRetry
from studio.storage.content import with_paragraph
from studio.storage.reports import delivered

NO_STEP_LIMIT = 10**9  # what ends a runaway loop is the turn's budget of model calls


async def run_on_thread(task: Task) -> Messages:
    """Have an agent do a task, and return its thread's history up to the answer.

    After a crash, the caller's `act` runs again and gives the same task, with the same id. The stored
    history shows whether that task is answered, half done or new, so no stored work is done twice.
    """
    history = await task.turn.saver.load_history(task.thread_id)
    task.turn.learn_about_servers(history)
    answered = through_answer(history, task.id)
    # A worker's failed answer is for its caller to deal with. The entry's model gets another try on `resume`.
    try_again = answered and has_failed(answered[-1]) and not (task.parent or task.role.agent.graph)
    if answered and not try_again:
        emit_report(task, answered)
        return answered

    unfinished = unfinished_task(history, task.turn.row.turn)
    holder = task.turn.busy.get(task.thread_id) or unfinished  # after a crash, only the history knows
    if holder and holder != task.id:
        # If agents message each other in a circle, waiting for the thread here would be a deadlock.
        raise ModelRetry(
            f"{task.label} is busy with an earlier message, which may be waiting for your answer."
        )
    task.turn.busy[task.thread_id] = task.id

    update: Any
    if answered:  # and so it is to be tried again
        update = state_update([correction(note_of(answered[-1])["fault"], len(history))])
    elif unfinished == task.id:
        update = Command(resume=task.turn.answers)  # go on from the last checkpoint
    else:
        update = state_update([*await close_open_calls(task, history), task_message(task, history)])
    history = await invoke_graph(task, update)

    del task.turn.busy[task.thread_id]  # a task that halts does not get here, and so keeps its thread
    emit_report(task, history)
    return history


def unfinished_task(history: Messages, turn_id: str) -> str | None:
    """The id of the thread's last task, if it has no answer yet and was given in this turn."""
    if not history or kind_of(history[-1]) == "answer":
        return None
    message = history[find_last(history, "task")]
    return message.id if note_of(message)["turn"] == turn_id else None


async def invoke_graph(task: Task, update: Any) -> Messages:
    config: RunnableConfig = {"configurable": {"thread_id": task.thread_id}, "recursion_limit": NO_STEP_LIMIT}
    config["run_name"] = task.role.agent.name
    with trace_only():  # With "sync", each step is in Postgres before the next one begins.
        output = await task.turn.graph.ainvoke(update, config, context=task, durability="sync", version="v2")
    if output.interrupts:  # a tool has asked a question
        raise Halt
    return output.value["messages"]


def task_message(task: Task, history: Messages) -> BaseMessage:
    """The message that gives the task. Below its text go the reports that the agent `receives`."""
    agent = task.role.agent
    attached = "".join(map(str, receives.unseen(task.text, task.received, history, agent.max_history)))
    fields = {
        "agent": agent.name,
        "label": task.label,
        "turn": task.turn.row.turn,
        "graph": bool(agent.graph),
        "context": not task.parent and context_mark(task.turn.row.turn, task.turn.row.context),
        "received": receives.versions(task.received),
    }
    note = new_note("task", **fields, attached=len(attached), handed_by=task.handed_by)
    blocks = task.blocks and (with_paragraph(task.blocks, attached[1:]) if attached else task.blocks)
    return HumanMessage(blocks or task.text + attached, id=task.id, response_metadata=note)


def state_update(messages: Messages) -> dict[str, Any]:
    """Add these messages to the state, and to `spawned` the thread id that each delegation gave back."""
    notes = [(message.name, note_of(message)) for message in messages if "thread_id" in note_of(message)]
    spawned = {
        note["thread_id"]: note["agent"] for tool, note in notes if not sends_message(tool, note["agent"])
    }
    return {"messages": messages, "spawned": spawned} if spawned else {"messages": messages}


def emit_report(task: Task, history: Messages) -> None:
    fault = note_of(history[-1]).get("fault")
    unmet = tuple(events.Unmet(**each) for each in unmet_in(history[-1]))
    task.emit(events.Report, fault or delivered(history), bool(fault), unmet)
