"""Repairs a chat completion's stream chunk by chunk, because LangChain adds up whatever a server repeats."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessageChunk, ToolCallChunk
from langchain_core.messages.ai import UsageMetadata, subtract_usage
from langchain_core.outputs import ChatGenerationChunk

from studio.models.text_json import is_json
from studio.models.thoughts import ThinkingFilter


@dataclass
class StreamedCall:
    """Holds what has arrived of one tool call."""

    position: int  # among the reply's calls
    id: str = ""
    name: str = ""
    arguments: str = ""

    def is_followed_by(self, part: ToolCallChunk) -> bool:
        """Say whether a part that has this call's index begins another call."""
        if not part["name"]:
            return False
        has_other_id = bool(self.id and part["id"] and part["id"] != self.id)
        if has_other_id and part["name"] != self.name:
            return True
        opens_arguments = (part["args"] or "").lstrip().startswith("{")
        return (has_other_id or opens_arguments) and is_json(self.arguments)


class StreamRepair:
    """Remembers what one stream has said, so that nothing in it counts twice."""

    def __init__(self) -> None:
        self.thinking = ThinkingFilter()
        # The latest call under each of the server's indexes. Some servers give every call the same, or none.
        self.calls: dict[int | None, StreamedCall] = {}
        self.call_count = 0
        self.held: dict[str, Any] = {}  # the provider's fields, which are passed on whole at the end
        self.usage: UsageMetadata | None = None
        self.finished = False

    def repair(self, chunk: ChatGenerationChunk) -> ChatGenerationChunk:
        """Take out of a chunk its thinking, and whatever an earlier chunk has said."""
        message = chunk.message
        if not (isinstance(message, AIMessageChunk) and isinstance(message.content, str)):
            return chunk  # it is from the Responses API
        message.content = chunk.text = self.thinking.feed(message.content)
        message.tool_call_chunks = [self.add_to_call(part) for part in message.tool_call_chunks]
        for place, extra in message.additional_kwargs.pop("call_extras", {}).items():
            position = message.tool_call_chunks[int(place)]["index"]
            self.held.setdefault("call_extras", {})[str(position)] = extra
        for detail in message.additional_kwargs.pop("reasoning_details", ()):
            self.add_reasoning(detail)
        if total := message.usage_metadata:  # some servers give the total so far with every chunk
            message.usage_metadata = subtract_usage(total, self.usage) if self.usage else total
            self.usage = total
        if "finish_reason" in (chunk.generation_info or ()):
            if self.finished:
                chunk.generation_info = None
            self.finished = True
        return chunk

    def add_to_call(self, part: ToolCallChunk) -> ToolCallChunk:
        """Return the part under its call's position, without the id and name if they came before."""
        call = self.calls.get(part["index"])
        if call and (part["id"], part["args"]) == (call.id, call.arguments) and is_json(call.arguments):
            part["args"] = ""  # the server has sent the whole call again
        elif not call or call.is_followed_by(part):
            call = self.calls[part["index"]] = StreamedCall(self.call_count)
            self.call_count += 1
        call_id = None if call.id else part["id"]
        name = (part["name"] or "").removeprefix(call.name)
        call.id += call_id or ""
        call.name += name
        call.arguments += part["args"] or ""
        return {**part, "index": call.position, "id": call_id, "name": name or None}

    def add_reasoning(self, part: dict[str, Any]) -> None:
        """Join the pieces of an item of reasoning, because OpenRouter wants the item back whole."""
        items = self.held.setdefault("reasoning_details", [])
        if (
            not items
            or "data" in part
            or any(items[-1].get(key) != part.get(key) for key in ("type", "index"))
        ):
            items.append({})
        item = items[-1]
        for key, value in part.items():
            if value and key in ("text", "summary"):
                item[key] = (item.get(key) or "") + value
            elif value or key not in item:
                item[key] = value

    def finish(self) -> Iterator[ChatGenerationChunk]:
        """Yield a last chunk with what was held back, if anything was."""
        text = self.thinking.finish()
        if text or self.held:
            yield ChatGenerationChunk(message=AIMessageChunk(content=text, additional_kwargs=self.held))
