"""What a model is sent of its history: `max_history`, and results that are too long for it."""

from langchain_core.messages import BaseMessage
from langchain_core.messages.utils import count_tokens_approximately

from studio.events import Unmet
from studio.storage.content import with_paragraph
from studio.storage.history import Messages, kind_of, note_of, unmet_in
from studio.text import as_text

LARGE = 20_000  # characters. When a request overflows, a tool's result of this size may be left out.
TOO_LARGE = "Error: The tool ran, but its result is too long for you to read. Ask it for less."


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


def largest_result(request: Messages) -> BaseMessage | None:
    results = [each for each in request if kind_of(each) == "result" and "agent" not in note_of(each)]
    largest = max(results, key=lambda result: len(str(result.content)), default=None)
    return largest if largest and len(str(largest.content)) >= LARGE else None


def as_sent(message: BaseMessage, left_out: set[str | None]) -> BaseMessage:
    if message.id in left_out:
        message = message.model_copy(update={"content": TOO_LARGE, "status": "error"})
    if edited := note_of(message).get("edited"):
        remark = f"Before it ran, a person changed these arguments of your call: {as_text(edited)}"
        message = message.model_copy(update={"content": with_paragraph(message.content, remark)})
    if kind_of(message) == "result" and (unmet := unmet_in(message)):
        remark = " ".join(["This report is incomplete.", *(str(Unmet(**each)) for each in unmet)])
        message = message.model_copy(update={"content": with_paragraph(message.content, remark)})
    return message
