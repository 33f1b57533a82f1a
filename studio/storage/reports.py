"""What a stored message says to its reader, which can be more than its model wrote.

A model may write the references `{{report:NAME}}` and `{{task}}`, to hand a text on without retyping it. Its
history keeps that short form, and the full text is put in whenever the message is read.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from langchain_core.messages import BaseMessage

from studio.core.messages import Messages, find_last, kind_of, note_of, succeeded
from studio.errors import ModelRetry
from studio.storage.content import readable
from studio.text import MAX_BYTES, match, size

REFERENCE = re.compile(r"\{\{\s*+(?:task|report\s*+:([^{}\n]*+))\s*+\}\}")


def text_in(message: BaseMessage) -> str:
    """A message's text. In a task or a result, a line stands for each image or file."""
    return str(message.text) if message.type == "ai" else readable(message.content)


def delivered(history: Messages) -> str:
    """The text of the last message, as its reader gets it."""
    text, note = text_in(history[-1]), note_of(history[-1])
    if "delivered" in note:  # put together from sections
        return note["delivered"]
    if "references" in note and succeeded(history[-1], "answer"):
        return expand_references(text, history, in_json if note["references"] == "json" else str)
    return text


def in_json(text: str) -> str:
    """A text as it has to stand inside a JSON string."""
    return json.dumps(text, ensure_ascii=False)[1:-1]


def expand_references(value: Any, history: Messages, shape: Callable[[str], str] = str) -> Any:
    """Replace the references in a model's text or arguments. What is put in is not searched again."""
    added = 0

    def fill(found: re.Match[str]) -> str:
        nonlocal added
        task = history[find_last(history, "task")]
        text = text_in(task) if found[1] is None else find_report(found[1].strip(), history)
        if (added := added + size(text)) > MAX_BYTES:
            raise ModelRetry("Your references add up to more than 1 MB. Use fewer.")
        return shape(text)

    def expand(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: expand(item) for key, item in part.items()}
        if isinstance(part, list):
            return [expand(item) for item in part]
        return REFERENCE.sub(fill, part) if isinstance(part, str) else part

    return expand(value)


def references_in(value: Any) -> Iterator[re.Match[str]]:
    """The references in a text, or at any depth of a call's arguments."""
    if isinstance(value, str):
        yield from REFERENCE.finditer(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from references_in(item)


def find_report(name: str, history: Messages) -> str:
    """The latest report from the agent with this name, or from the thread with this id."""
    senders = {}
    for result in successful_results(history):
        if agent := note_of(result).get("agent"):
            if match(name, [agent]) or name == note_of(result).get("thread_id"):
                return report_in(result)
            senders[agent] = True
    raise ModelRetry(f"You have no report from {name!r}. You have: {', '.join(senders) or 'none'}.")


def successful_results(history: Messages) -> Iterator[BaseMessage]:
    """The results that are no errors, newest first."""
    return (message for message in reversed(history) if succeeded(message, "result"))


def with_thread(thread_id: str, report: str) -> str:
    return f"Thread id: {thread_id}\nContent: {report}"


def report_in(result: BaseMessage) -> str:
    """A result without its `Thread id:` line."""
    return text_in(result).removeprefix(with_thread(note_of(result).get("thread_id", ""), ""))


def attached_to(task: BaseMessage) -> str:
    """The end of a task that the engine added, for the agent's `receives`."""
    return text_in(task)[-length:] if (length := note_of(task).get("attached")) else ""


def without_attached(message: BaseMessage) -> BaseMessage:
    """A task as its giver wrote it. Any other message is returned as it is."""
    if kind_of(message) != "task" or not (attached := attached_to(message)):
        return message
    content = message.content
    own = content.removesuffix(attached) if isinstance(content, str) else content[:-1]
    return message.model_copy(update={"content": own})
