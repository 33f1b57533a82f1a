"""What a model is sent of its history: `max_history`, and what its provider has refused."""

from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.messages.utils import count_tokens_approximately

from studio.core.messages import Messages, find_last, kind_of, note_of, unmet_in
from studio.events import Unmet
from studio.storage.content import as_content, readable, with_paragraph
from studio.text import as_text, size

LARGE = 20_000  # bytes. When a request overflows, a message of this size may be left out.
TOO_LARGE = "Error: The tool ran, but its result is too long for you to read. Ask it for less."
LEFT_OUT = "(This message is left out, because a request that held it was refused.)"
NOT_SHOWN = " was left out, because a request that held it was refused"


def count_trimmed(history: Messages, max_tokens: int | None, current: int) -> int:
    """How many of the oldest messages to leave out. `current` is where the task in hand starts.

    An earlier task is kept or left out with all of its messages, so that no call loses its result.
    """
    if max_tokens is None:
        return 0
    start, spent = current, 0
    for at in reversed(range(current)):
        spent += count_tokens_approximately([history[at]])
        if spent > max_tokens:
            break
        if kind_of(history[at]) == "task":
            start = at
    return start


def to_leave_out(history: Messages, left_out: dict[str, str], *, too_long: bool) -> dict[str, str]:
    """What to try without, now that a request was refused: for each message, "all" or only its "files".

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


def weight(message: BaseMessage) -> int:
    return size(str(message.text)) + size(as_text(getattr(message, "tool_calls", "")))


def has_files(message: BaseMessage) -> bool:
    return message.type != "ai" and isinstance(message.content, list)


def is_heavy(message: BaseMessage) -> bool:
    return has_files(message) or weight(message) >= LARGE


def lightened(message: BaseMessage) -> str:
    """What stands for a message that `is_heavy`."""
    return (
        LEFT_OUT
        if weight(message) >= LARGE
        else readable(as_content(list(message.content)) or LEFT_OUT, NOT_SHOWN)
    )


def as_sent(message: BaseMessage, left_out: dict[str, str]) -> BaseMessage:
    if left_out.get(str(message.id)) == "files":
        message = message.model_copy(update={"content": readable(message.content, NOT_SHOWN)})
    elif message.id in left_out and isinstance(message, AIMessage):  # its calls stay, as they have results
        return AIMessage(LEFT_OUT, tool_calls=[call | {"args": {}} for call in message.tool_calls])
    elif message.id in left_out and message.type == "tool" and weight(message) >= LARGE:
        message = message.model_copy(update={"content": TOO_LARGE, "status": "error"})
    elif message.id in left_out:
        message = message.model_copy(update={"content": LEFT_OUT})
    if edited := note_of(message).get("edited"):
        remark = f"Before it ran, a person changed these arguments of your call: {as_text(edited)}"
        message = message.model_copy(update={"content": with_paragraph(message.content, remark)})
    if kind_of(message) == "result" and (unmet := unmet_in(message)):
        remark = " ".join(["This report is incomplete.", *(str(Unmet(**each)) for each in unmet)])
        message = message.model_copy(update={"content": with_paragraph(message.content, remark)})
    return message


def left_out_in(history: Messages) -> dict[str, str]:
    """What earlier requests of this thread had to go without. Later ones go without it too."""
    notes = list(map(note_of, history))
    files = {each: "files" for note in notes for each in note.get("files_left_out", ())}
    return files | {each: "all" for note in notes for each in note.get("left_out", ())}
