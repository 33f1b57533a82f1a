"""Handing the user over. The giver's task ends, and the receiver gets the same message on its own thread."""

from typing import Any, cast

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from studio.core.messages import (
    Messages,
    PlannedCall,
    find_last,
    kind_of,
    latest_results,
    new_note,
    note_of,
    succeeded,
)
from studio.engine.context import Task, Turn
from studio.engine.contracts.receives import Attachment, without_titles
from studio.engine.guards import refusal_in_turn
from studio.engine.planning import new_call_id, pair_thread
from studio.engine.results import text_result
from studio.storage.reports import attached_to, delivered, text_in, without_attached

EARLIER = "the conversation before this message"


def transfer_result(call: PlannedCall, receiver: str) -> ToolMessage:
    return text_result(call, f"The user is handed over to {receiver}.", hands_to=receiver)


def parting_answer(history: Messages) -> BaseMessage | None:
    """If a call of the last reply was a transfer, the answer that ends this task. No model writes it."""
    results = latest_results(history)
    if receiver := next((note_of(each)["hands_to"] for each in results if "hands_to" in note_of(each)), None):
        note = new_note("answer", hands_to=receiver)
        return AIMessage(f"(Handed over to {receiver}.)", id=str(len(history)), response_metadata=note)
    return None


async def next_task(task: Task, history: Messages) -> Task | None:
    """The receiver's task, if `history` ends in a hand-off. The run's row is stored with that task."""
    turn, row, giver = task.turn, task.turn.row, task.role.agent.name
    if not (receiver := note_of(history[-1]).get("hands_to")):
        return None
    lines = [*await unseen_by(receiver, turn), f"({giver} has handed the user over to you.)"]
    thread_id = row.entries.setdefault(receiver, pair_thread(row.thread_id, None, receiver))
    row.entry, row.holder, row.task = receiver, receiver, new_call_id(task.thread_id, history, 0)
    turn.saver.add_agent(receiver)
    turn.saver.add_run_row()
    given = without_attached(history[find_last(history, "task")])
    handed = Task(
        turn, turn.roles[receiver], row.task, without_titles(text_in(given)), thread_id, f"user->{receiver}"
    )
    if isinstance(given.content, list):
        handed.blocks = [
            block | {"text": without_titles(block["text"])} if "text" in block else block
            for block in cast(list[dict[str, Any]], given.content)
        ]
    handed.handed_by = giver
    handed.received = [Attachment("user", EARLIER, "\n\n".join(lines), row.task)]
    return handed


def received_with(task: BaseMessage) -> list[Attachment]:
    """What `next_task` had attached to a stored task, for a turn that goes on after a pause or a crash."""
    if "handed_by" not in note_of(task):
        return []
    return [Attachment("user", EARLIER, attached_to(task).partition(f"{EARLIER}:\n")[2], str(task.id))]


async def unseen_by(receiver: str, turn: Turn) -> list[str]:
    """What the user and the other agents have said to each other since the receiver last had a task.

    Every line begins with its speaker, so that none can pass for another's.
    """
    said, since = [], 0.0
    for agent, thread_id in turn.row.entries.items():
        history = await turn.saver.load_history(thread_id)
        for at, message in enumerate(history):
            note = note_of(message)
            if agent == receiver:
                since = note["at"] if kind_of(message) == "task" else since
            elif kind_of(message) == "task" and "handed_by" not in note and note["turn"] != turn.row.turn:
                said.append((note["at"], "user", text_in(message)))
            elif succeeded(message, "answer") and "hands_to" not in note:
                said.append((note["at"], agent, delivered(history[: at + 1])))
    lines = []
    for _, speaker, text in sorted(each for each in said if each[0] > since):
        if await refusal_in_turn(turn, receiver, text):
            lines.append(f"(A message from {speaker} is left out, because your input check refuses it.)")
        else:
            lines.append("\n".join(f"{speaker}: {line}" for line in text.splitlines() if line.strip()))
    return lines
