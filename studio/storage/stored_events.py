"""A run's stored steps as the events of `Agency.stream`, in the order in which they were stored."""

from collections.abc import Iterator
from dataclasses import replace

from studio import events
from studio.core.messages import note_of
from studio.storage.record import Call, Conversation, Message, Record

# The distance between the positions of two stored events. The gap is for `Paused` and `Finished` events.
POSITION_STEP = 10**6


def stored_events(record: Record) -> list[events.Event]:
    """Return the events of all that a run has stored.

    Later steps only add to the end of this list, so an event keeps its position.
    """
    steps: list[tuple[float, list[events.Event]]] = []
    callers: dict[str, str] = {}  # for the id of each call, the id of the task that made it
    for conversation in record.conversations:
        task_id = ""
        for message in conversation.messages:
            if message.kind == "task":
                task_id = message.id
            callers |= {call.id: task_id for call in message.calls}
    for conversation in record.conversations:
        notes = list(map(note_of, record.stored.threads[conversation.thread_id]))
        calls = {call.id: call for message in conversation.messages for call in message.calls}
        for message, note in zip(conversation.messages, notes, strict=True):
            if message.kind == "task":
                task_id, is_graph = message.id, "graph" in note
            if is_graph:  # a graph's model calls move from one message to the next while it works
                message = replace(message, model_calls=[])
            if message.kind == "answer" and message.failed:  # its text may be what a check has refused
                message = replace(message, text=note["fault"])
            found = events_of(conversation, task_id, message, calls.get(message.id), callers.get(task_id))
            steps.append((note.get("stored", note["at"]), list(found)))
    ordered = [event for _, found in sorted(steps, key=lambda step: step[0]) for event in found]
    return [replace(event, position=number * POSITION_STEP) for number, event in enumerate(ordered, 1)]


def events_of(
    conversation: Conversation, task_id: str, message: Message, call: Call | None, parent: str | None
) -> Iterator[events.Event]:
    """Yield the events that one stored message stands for. `call` is the call that a result answers."""
    own = conversation.agent, conversation.thread_id, task_id
    paid = [model_call for model_call in message.model_calls if not model_call.reused]
    if message.kind == "task":
        yield events.Started(*own, message.text.removesuffix(message.attached), parent, False)
    elif message.kind == "result" and call:
        if call.agent and not call.thread_id:  # all that a stateless agent did is stored with its report
            worker = call.agent, conversation.thread_id, call.id
            yield events.Started(*worker, (call.task or "").removesuffix(call.attached), task_id, True)
            yield from (events.Usage(*worker, model_call) for model_call in paid)
            yield events.Report(*worker, message.text, message.failed, tuple(message.unmet))
        yield events.ToolResult(*own, call.id, call.tool, message.text, message.failed)
    else:
        yield from (events.Usage(*own, model_call) for model_call in paid)
        if message.review:
            yield message.review
        for each in message.calls:
            yield events.ToolCall(*own, each.id, each.tool, {} if each.refused else each.arguments)
        if message.kind == "answer":
            yield events.Report(*own, message.text, message.failed, tuple(message.unmet))
