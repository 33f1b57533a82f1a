"""Leaving out of a request what a provider has refused, so that no one message ends a conversation."""

from itertools import pairwise

from langchain_core.messages import AIMessage, BaseMessage

from studio.core.messages import Messages, find_last, kind_of, note_of
from studio.errors import notify
from studio.storage.content import as_content
from studio.text import as_text, readable, size

LARGE = 20_000  # bytes. When a request overflows, a message of this size may be left out.
TOO_LARGE = "Error: The tool ran, but its result is too long for you to read. Ask it for less."
LEFT_OUT = "(This message is left out, because a request that held it was refused.)"
NOT_SHOWN = " was left out, because a request that held it was refused"


def to_leave_out(history: Messages, left_out: dict[str, str], *, too_long: bool) -> dict[str, str]:
    """Choose what to try without, now that a request was refused: "all" of a message, or its "files".

    The least is tried first. The task in hand is never among them, so if it is the cause, the run stops, and
    the next message goes without it.
    """
    current = find_last(history, "task")
    earlier, in_hand = (
        [each for each in part if left_out.get(str(each.id)) != "all"]
        for part in (history[:current], history[current:])
    )
    results = [each for each in in_hand if kind_of(each) == "result" and "agent" not in note_of(each)]
    largest = max([*earlier, *results], key=weight, default=None)
    if too_long and largest and weight(largest) >= LARGE:
        return {str(largest.id): "all"}
    # What came after the last answer is the first suspect. The provider never read that answer either, nor
    # the result of a tool with `return_direct` that it may be.
    replies = [
        at for at in range(current) if history[at].type == "ai" and "model_calls" in note_of(history[at])
    ]
    unread = [] if too_long or not replies else history[replies[-1] : current]
    since = {each.id for each in history[find_last(history[:current], "answer") + 1 : current]}
    unanswered = [each for each in earlier if each.id in since]
    spare = [each for each in earlier[1:] if too_long and weight(each) > len(LEFT_OUT)]  # the first one stays
    older_half = spare[: (len(spare) + 1) // 2]

    def files(messages: Messages) -> dict[str, str]:
        return {str(each.id): "files" for each in messages if has_files(each) and each.id not in left_out}

    def whole(messages: Messages) -> dict[str, str]:
        return {str(each.id): "all" for each in messages if left_out.get(str(each.id)) != "all"}

    return (
        files([*unanswered, *results])
        or whole(unanswered)
        or files(earlier)
        or whole(unread)
        or whole(older_half)
    )


def unread_tasks(history: Messages) -> set[str | None]:
    """Return the ids of the earlier tasks to which no model has ever replied."""
    return {first.id for first, second in pairwise(history) if kind_of(first) == kind_of(second) == "task"}


def weight(message: BaseMessage) -> int:
    """Return the bytes of a message's text and calls."""
    return size(str(message.text)) + size(as_text(getattr(message, "tool_calls", "")))


def has_files(message: BaseMessage) -> bool:
    """Say whether a task or a result holds images or files."""
    return message.type != "ai" and isinstance(message.content, list)


def is_heavy(message: BaseMessage) -> bool:
    """Say whether a message could be what a provider has refused."""
    return has_files(message) or weight(message) >= LARGE


def lightened(message: BaseMessage) -> str:
    """Return the text that stands for a heavy message."""
    if weight(message) >= LARGE:
        return LEFT_OUT
    return readable(as_content(list(message.content)) or LEFT_OUT, NOT_SHOWN)


def as_sent(message: BaseMessage, left_out: dict[str, str]) -> BaseMessage:
    """Return a message without whatever has to be left out of it."""
    if message.id not in left_out:
        return message
    if left_out[message.id] == "files":
        return message.model_copy(update={"content": readable(message.content, NOT_SHOWN)})
    if isinstance(message, AIMessage):  # its calls stay, as they have results
        return AIMessage(LEFT_OUT, tool_calls=[call | {"args": {}} for call in message.tool_calls])
    if message.type == "tool" and weight(message) >= LARGE:
        return message.model_copy(update={"content": TOO_LARGE, "status": "error"})
    return message.model_copy(update={"content": LEFT_OUT})


def left_out_in(history: Messages) -> dict[str, str]:
    """Return what earlier requests of this thread had to go without. Later ones go without it too."""
    notes = list(map(note_of, history))
    files = {each: "files" for note in notes for each in note.get("files_left_out", ())}
    return files | {each: "all" for note in notes for each in note.get("left_out", ())}


def note_left_out(name: str, left_out: dict[str, str]) -> dict[str, list[str]]:
    """Tell the user what a request had to go without, and return that as it is stored."""
    whole = [each for each, part in left_out.items() if part == "all"]
    files = [each for each, part in left_out.items() if part == "files"]
    if whole:
        notify(f"{name}'s request was refused or too long, so it leaves out {len(whole)} of its messages.")
    if files:
        notify(
            f"{name}'s request was refused, so it goes on without the files in {len(files)} of its messages."
        )
    return {"left_out": whole, "files_left_out": files}
