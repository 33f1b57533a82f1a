"""Having an agent do a task, in a way that is safe to repeat.

After a crash, the caller's `act` runs again, and gives the same task with the same id to the same thread.
That thread's history shows whether the task is answered, half done or new, so no stored step is taken twice.
What a crash does repeat is the step that was in flight: a model call, or a call whose result was not stored.
A stateless agent stores nothing, so if its caller had not stored its report, its whole task is repeated.
"""

from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage, ToolMessage
from langchain_core.runnables import RunnableConfig
from langgraph.types import Command

from studio import events
from studio.core.hooks import chain
from studio.core.messages import (
    Messages,
    ModelRetry,
    PlannedCall,
    calls_of,
    correction,
    delivered,
    error_result,
    find_last,
    has_failed,
    is_delegation,
    kind_of,
    new_note,
    note_of,
    report_result,
    through_answer,
    unmet_in,
)
from studio.core.tasks import Halt, Task, Turn
from studio.core.thinking import next_messages

NO_STEP_LIMIT = 10**9  # a runaway loop is ended by a budget of model calls, in ../features/budgets.py


async def run_task(task: Task) -> Messages:
    """Have an agent do a task, and return its history up to the answer."""
    return await chain(task.turn.features, "awrap_task", do_task)(task)


async def do_task(task: Task) -> Messages:
    """Run the task on its thread or without one, and tell whoever is watching how it ended."""
    history = await (run_stateless(task) if task.stateless else run_on_thread(task))
    answer = history[-1]
    unmet = tuple(events.Unmet(**each) for each in unmet_in(answer))
    task.emit(events.Report, note_of(answer).get("fault") or delivered(answer), has_failed(answer), unmet)
    return history


async def run_stateless(task: Task) -> Messages:
    """Ask until there is an answer. A stateless agent has no tools and no thread, so it needs no graph."""
    task.history = await opening_messages(task)
    while kind_of(task.history[-1]) != "answer":
        await next_messages(task)
    return task.history


async def run_on_thread(task: Task) -> Messages:
    """Do as much of the task as the thread's history shows to be left."""
    turn = task.turn
    task.history = await load_history(turn, task.thread_id)
    up_to_answer = through_answer(task.history, task.id)
    if up_to_answer and not gets_another_try(task, up_to_answer[-1]):
        return up_to_answer

    unfinished_id = unfinished_task(task.history, turn)
    holder_id = turn.busy.get(task.thread_id) or unfinished_id  # after a crash, only the history knows
    if holder_id and holder_id != task.id:
        # If agents call each other in a circle, waiting for the thread here would be a deadlock.
        raise ModelRetry(
            f"{task.label} is busy with an earlier message, which may be waiting for your answer."
        )
    turn.busy[task.thread_id] = task.id

    update: Any
    if up_to_answer:  # the answer has failed, and gets another try
        update = state_update([correction(note_of(up_to_answer[-1])["fault"], len(task.history))])
    elif unfinished_id == task.id:  # the task is half done
        # Like lesson 05's `None`, this is no new input, so the graph goes on from its last checkpoint.
        update = Command(resume=turn.user_answers)
    else:  # the task is new
        update = state_update(await opening_messages(task))
    history = await invoke_graph(task, update)

    del turn.busy[task.thread_id]  # a task that halts does not get here, and so keeps its thread
    return history


def gets_another_try(task: Task, answer: BaseMessage) -> bool:
    """Say whether a resume asks again for a failed answer. Only the user's own task is."""
    return has_failed(answer) and task.parent is None and task.max_repairs > 0


def unfinished_task(history: Messages, turn: Turn) -> str | None:
    """Return the id of the thread's last task, if it was given in this turn and has no answer yet."""
    if not history or kind_of(history[-1]) == "answer":
        return None
    message = history[find_last(history, "task")]
    return message.id if note_of(message)["turn"] == turn.id else None


async def load_history(turn: Turn, thread_id: str) -> Messages:
    """Read a thread's messages. If it stopped among parallel calls, the results that came are included."""
    state = await turn.graph.aget_state({"configurable": {"thread_id": thread_id}})
    return state.values.get("messages", [])


async def invoke_graph(task: Task, update: Any) -> Messages:
    """Run the graph on the task's thread until it has an answer."""
    config: RunnableConfig = {
        "configurable": {"thread_id": task.thread_id},
        "recursion_limit": NO_STEP_LIMIT,
        "run_name": task.role.agent.name,
    }
    # With "sync", each step is stored before the next one begins. With "v2", the output has the state as its
    # `value`, and lists in `interrupts` the questions for which a tool has paused the graph (lesson 09).
    output = await task.turn.graph.ainvoke(update, config, context=task, durability="sync", version="v2")
    if output.interrupts:
        raise Halt
    return output.value["messages"]


def state_update(messages: Messages) -> dict[str, Any]:
    """Add these messages to the state, and add to `spawned` each thread id that a delegation gave back."""
    spawned = {}
    for message in messages:
        note = note_of(message)
        if "thread_id" in note and is_delegation(message.name, note["agent"]):
            spawned[note["thread_id"]] = note["agent"]
    return {"messages": messages, "spawned": spawned} if spawned else {"messages": messages}


async def opening_messages(task: Task) -> list[BaseMessage]:
    """Make the messages that give a thread a new task.

    If the user sent a new message and did not resume, the last task may have left calls open. Providers
    refuse a history in which a call has no result, so those calls get theirs first.
    """
    calls = calls_in_progress(task.history)
    # The results of parallel calls join the state only when the last has come. New input would make LangGraph
    # forget those that came before the crash, so they are part of that input.
    messages = [result for _, result in calls if result]
    messages += [await close_call(task.turn, call) for call, result in calls if not result]
    note = new_note("task", agent=task.role.agent.name, label=task.label, turn=task.turn.id)
    messages.append(HumanMessage(task.blocks or task.text, id=task.id, response_metadata=note))
    for feature in task.turn.features:
        await feature.aprepare_task(task, messages)
    return messages


def calls_in_progress(history: Messages) -> list[tuple[PlannedCall, BaseMessage | None]]:
    """If only results follow the thread's last reply, return that reply's calls, each with any result."""
    at = find_last(history, "task", "calls", "draft", "correction", "answer")
    if at < 0 or kind_of(history[at]) != "calls":
        return []
    results = {result.id: result for result in history[at + 1 :]}
    return [(call, results.get(call.id)) for call in calls_of(history[at])]


async def close_call(turn: Turn, call: PlannedCall) -> ToolMessage:
    """Make a result that says how far an open call had got, without running it."""
    if call.error:
        return error_result(call, call.error)
    if call.agent is None:
        return error_result(call, "The call was interrupted, and may or may not have run.")
    theirs = await load_history(turn, call.thread_id) if call.thread_id else []
    answered = through_answer(theirs, call.id)
    return report_result(call, answered[-1] if answered else None)
