"""`max_history`: how much of a long thread a model is sent."""

from langchain_core.messages.utils import count_tokens_approximately

from studio.storage.history import Messages, kind_of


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
