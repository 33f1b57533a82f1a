"""From what a Python tool returned to its result. The model gets all of it, or an error."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import is_dataclass
from itertools import islice
from typing import Any

from langchain_core.messages import ToolMessage, convert_to_messages
from langgraph.types import Command
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from studio.core.messages import ModelRetry, PlannedCall, text_result
from studio.errors import notify
from studio.storage.content import MAX_MEDIA, Content, as_content, media_size
from studio.text import MAX_BYTES, as_text, readable, size, storable

# The `str` of a table leaves out its middle. These methods of pandas, Polars, NumPy and Arrow do not.
EXPORTS = ("to_csv", "write_csv", "tolist", "to_pylist")
# The fields of a block with an image or a file, in LangChain's form and in OpenAI's and Anthropic's.
MEDIA_KEYS = {"type", "base64", "url", "file_id", "mime_type", "filename", "extras", "source_type", "data"}
MEDIA_KEYS |= {"image_url", "input_audio", "file", "source", "cache_control"}


def in_full(value: Any) -> Any:
    """Turn a value into text or content blocks, unless LangChain gives it a meaning of its own."""
    if isinstance(value, ToolMessage | Command):
        return value
    if isinstance(value, list) and (content := content_in(value)) is not None:
        return content
    try:
        if isinstance(value, BaseModel):
            return value.model_dump_json(fallback=export)
        if not isinstance(value, str | dict | list | tuple | int | float | None):
            value = export(value)
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=export)
    except TypeError:  # a dict has keys such as dates
        with suppress(TypeError, ValueError):
            return as_text(to_jsonable_python(value, bytes_mode="base64", fallback=export))
    except ValueError:  # it holds itself, or bytes that are no text
        pass
    return str(value)


def content_in(items: list[Any]) -> Content | None:
    """Return a list as content if it can only be content blocks. Rows of data may have a `type` too."""
    blocks = [item for item in items if not isinstance(item, str)]
    return as_content(items) if blocks and all(map(is_block, blocks)) else None


def is_block(item: Any) -> bool:
    """Say whether this is a text, an image or a file's own bytes, with no field that a block would lose."""
    if not isinstance(item, dict) or not isinstance(item.get("type"), str):
        return False
    keys = item.keys() - ({"id"} if str(item.get("id")).startswith("lc_") else set())  # LangChain's own ids
    if item["type"] == "text":
        return keys == {"type", "text"}
    is_link = item["type"] != "image" and keys & {"url", "file_id"}  # a model can read that as it is
    return keys <= MEDIA_KEYS and not is_link


def export(value: Any) -> Any:
    """Turn a value that JSON has no form for into one that it has."""
    if isinstance(value, Iterator):
        return list(islice(value, MAX_BYTES))  # an endless one is then over the limit
    if isinstance(value, BaseModel | set | frozenset) or is_dataclass(value):
        return to_jsonable_python(value, bytes_mode="base64", fallback=export)
    method = next((getattr(value, name) for name in EXPORTS if hasattr(value, name)), None)
    return method() if method else str(value)


def tool_result(call: PlannedCall, returned: Any, *, direct: bool = False) -> ToolMessage:
    """Make a call's result. With `direct`, it is to be the agent's answer."""
    message = message_in(returned, call.tool) if isinstance(returned, Command) else returned
    content: Content = in_full(message.content)
    if size(readable(content)) > MAX_BYTES or media_size(content) > MAX_MEDIA:
        raise ModelRetry(
            f"{call.tool} ran, but returned more than 1 MB of text or 20 MB of files. Ask for less."
        )
    result = text_result(call, content, message.status, direct=direct)
    result.artifact = stored_form(message.artifact, call.tool)
    return result


def message_in(command: Command[Any], tool: str) -> ToolMessage:
    """Take the result out of a `Command`. An agent's state is its messages, so it can do no more."""
    update = command.update if isinstance(command.update, dict) else {}
    messages = convert_to_messages(update.get("messages", ()))
    is_result = len(messages) == len(update) == 1 and not command.goto and not command.graph
    if is_result and isinstance(messages[0], ToolMessage):
        return messages[0]
    notify(f"{tool} returned a Command that needs a graph's own state or nodes. Give that graph as graph=.")
    raise ModelRetry(
        f"{tool} ran, but returned a Command that does more than give a result. It was not applied."
    )


def stored_form(artifact: Any, tool: str) -> Any:
    """Return an artifact as JSON text. It is for the application, and no model reads it."""
    try:
        data = storable(to_jsonable_python(artifact, bytes_mode="base64", fallback=export))
        if size(text := json.dumps(data, ensure_ascii=False)) <= MAX_MEDIA:
            return text if artifact is not None else None
    except ValueError:
        pass
    notify(f"{tool}'s artifact is over 20 MB or cannot be made into JSON, so it is not stored.")
    return None
