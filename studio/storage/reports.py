"""What a stored message says to its reader, which can be more than its model wrote.

A model may write the references `{{report:NAME}}` and `{{task}}`, to hand a text on without retyping it. Its
history keeps that short form. An answer's full text is stored in its note, and a call's is put in when read.
"""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from langchain_core.messages import BaseMessage

from studio.core.messages import (
    Messages,
    ModelRetry,
    PlannedCall,
    find_last,
    is_delegation,
    kind_of,
    note_of,
    succeeded,
    text_in,
    with_thread,
)
from studio.text import MAX_BYTES, as_text, match, size

REFERENCE = re.compile(r"\{\{\s*+(?:task|report\s*+:([^{}\n]*+))\s*+\}\}")


def task_text(call: PlannedCall, arguments: dict[str, Any]) -> str:
    """Return what the called agent is to read. A message's further fields follow its text, one a line."""
    if is_delegation(call.tool, call.agent):
        return arguments["task"]
    given = {key: value for key, value in arguments.items() if value not in (None, "")}
    fields = [f"{key}: {as_text(given[key])}" for key in given if key not in ("recipient_agent", "message")]
    return "\n\n".join([arguments["message"], "\n".join(fields)]) if fields else arguments["message"]


def expand_answer(text: str, history: Messages, form: str) -> str:
    """Replace the references in an answer, whose form is "text" or "json"."""
    return expand_references(text, history, in_json if form == "json" else str)


def in_json(text: str) -> str:
    """Write a text as it has to stand inside a JSON string."""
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
    """Find the references in a text, or at any depth of a call's arguments."""
    if isinstance(value, str):
        yield from REFERENCE.finditer(value)
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from references_in(item)


def find_report(name: str, history: Messages) -> str:
    """Return the latest report from the agent with this name, or from the thread with this id."""
    senders = {}
    for result in successful_results(history):
        if agent := note_of(result).get("agent"):
            if match(name, [agent]) or name == note_of(result).get("thread_id"):
                return report_in(result)
            senders[agent] = True
    raise ModelRetry(f"You have no report from {name!r}. You have: {', '.join(senders) or 'none'}.")


def successful_results(history: Messages) -> Iterator[BaseMessage]:
    """Go through the results that are no errors, newest first."""
    return (message for message in reversed(history) if succeeded(message, "result"))


def report_in(result: BaseMessage) -> str:
    """Return a result without its `Thread id:` line."""
    return text_in(result).removeprefix(with_thread(note_of(result).get("thread_id"), ""))


def attached_to(task: BaseMessage) -> str:
    """Return the end of a task that the engine added, for the agent's `receives`."""
    return text_in(task)[-length:] if (length := note_of(task).get("attached")) else ""


def without_attached(message: BaseMessage) -> BaseMessage:
    """Return a task as its giver wrote it. Any other message is returned as it is."""
    if kind_of(message) != "task" or not (attached := attached_to(message)):
        return message
    content = message.content
    own = content.removesuffix(attached) if isinstance(content, str) else content[:-1]
    return message.model_copy(update={"content": own})
