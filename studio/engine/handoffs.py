"""Handing the user over. The giver's task ends, and the receiver gets the same message on its own thread."""

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from studio.engine.context import Task, Turn
from studio.engine.contracts.receives import Attachment
from studio.engine.planning import new_call_id, pair_thread
from studio.engine.results import text_result
from studio.storage.history import (
    Messages,
    PlannedCall,
    find_last,
    is_sound,
    kind_of,
    latest_results,
    new_note,
    note_of,
)
from studio.storage.reports import attached_to, delivered, text_in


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
    turn, row = task.turn, task.turn.row
    if not (receiver := note_of(history[-1]).get("hands_to")):
        return None
    thread_id = row.entries.setdefault(receiver, pair_thread(row.thread_id, None, receiver))
    row.entry, row.holder, row.task = receiver, receiver, new_call_id(task.thread_id, history, 0)
    turn.saver.add_agent(receiver)
    turn.saver.add_run_row()
    given = history[find_last(history, "task")]
    blocks = given.content if isinstance(given.content, list) else None
    handed = Task(turn, turn.roles[receiver], row.task, own_words(given), thread_id, f"user->{receiver}")
    handed.blocks, handed.handed_by = (
        blocks and blocks[: len(blocks) - ("attached" in note_of(given))],
        task.role.agent.name,
    )
    lines = [*await unseen_by(receiver, turn), f"({handed.handed_by} has handed the user over to you.)"]
    handed.received = [Attachment("user", "the conversation before this message", "\n\n".join(lines))]
    return handed


def own_words(task: BaseMessage) -> str:
    return text_in(task).removesuffix(attached_to(task)).rstrip("\n")


async def unseen_by(receiver: str, turn: Turn) -> list[str]:
    """What the user and the other agents have said to each other since the receiver last had a task."""
    said, since = [], 0.0
    for agent, thread_id in turn.row.entries.items():
        history = await turn.saver.load_history(thread_id)
        for at, message in enumerate(history):
            note = note_of(message)
            if agent == receiver:
                since = note["at"] if kind_of(message) == "task" else since
            elif kind_of(message) == "task" and "handed_by" not in note and note["turn"] != turn.row.turn:
                said.append((note["at"], f"user: {own_words(message)}"))
            elif is_sound(message, "answer") and "hands_to" not in note:
                said.append((note["at"], f"{agent}: {delivered(history[: at + 1])}"))
    return [line for at, line in sorted(said) if at > since]
