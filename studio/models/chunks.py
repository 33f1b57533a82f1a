"""A chat completion's stream, put right chunk by chunk. LangChain adds up whatever a server repeats."""

from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessageChunk, ToolCallChunk
from langchain_core.messages.ai import UsageMetadata, subtract_usage
from langchain_core.outputs import ChatGenerationChunk

from studio.models.text_json import is_json
from studio.models.thoughts import ThinkingFilter


@dataclass
class StreamedCall:
    index: int | None  # the server's. Some leave it out, and some give every call the same.
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra: Any = None

    def is_repeated_by(self, part: ToolCallChunk) -> bool:
        return (part["id"], part["args"]) == (self.id, self.arguments) and is_json(self.arguments)

    def is_over(self, part: ToolCallChunk) -> bool:
        """Whether this part, which has the same index, begins another call."""
        if not part["name"]:
            return False
        other_id = bool(self.id and part["id"] and part["id"] != self.id)
        if other_id and part["name"] != self.name:
            return True
        return (other_id or (part["args"] or "").lstrip().startswith("{")) and is_json(self.arguments)


class Chunks:
    """What one stream has said so far."""

    def __init__(self) -> None:
        self.thinking = ThinkingFilter()
        self.calls: list[StreamedCall] = []
        self.details: list[dict[str, Any]] = []
        self.usage: UsageMetadata | None = None
        self.finished = False

    def mend(self, chunk: ChatGenerationChunk) -> ChatGenerationChunk:
        message = chunk.message
        if not (isinstance(message, AIMessageChunk) and isinstance(message.content, str)):
            return chunk  # the Responses API
        message.content = chunk.text = self.thinking.feed(message.content)
        extras = message.additional_kwargs.pop("call_extras", {})
        if parts := message.tool_call_chunks:
            message.tool_call_chunks = [self.place(part, extras.get(str(i))) for i, part in enumerate(parts)]
        for detail in message.additional_kwargs.pop("reasoning_details", ()):
            self.add_detail(detail)
        if total := message.usage_metadata:  # some servers give the total so far with every chunk
            message.usage_metadata = subtract_usage(total, self.usage) if self.usage else total
            self.usage = total
        if "finish_reason" in (chunk.generation_info or ()):
            chunk.generation_info = None if self.finished else chunk.generation_info
            self.finished = True
        return chunk

    def place(self, part: ToolCallChunk, extra: Any) -> ToolCallChunk:
        """The part under its call's position, without the id and name if they came before."""
        same = [i for i, call in enumerate(self.calls) if call.index == part["index"]]
        if same and self.calls[same[-1]].is_repeated_by(part):
            return {**part, "index": same[-1], "id": None, "name": None, "args": ""}
        if not same or self.calls[same[-1]].is_over(part):
            same.append(len(self.calls))
            self.calls.append(StreamedCall(part["index"]))
        call = self.calls[same[-1]]
        call_id = None if call.id else part["id"]
        name = (part["name"] or "").removeprefix(call.name)
        call.id += call_id or ""
        call.name += name
        call.arguments += part["args"] or ""
        call.extra = extra or call.extra
        return {**part, "index": same[-1], "id": call_id, "name": name or None}

    def add_detail(self, part: dict[str, Any]) -> None:
        """OpenRouter streams each item of reasoning in pieces, and wants it back as one."""
        last = self.details[-1] if self.details else {}
        if "data" in part or any(last.get(key) != part.get(key) for key in ("type", "index")):
            self.details.append(last := {})
        for key, value in part.items():
            if value or key not in last:
                last[key] = (last.get(key) or "") + value if value and key in ("text", "summary") else value

    def rest(self) -> list[ChatGenerationChunk]:
        """A last chunk with what was held back, if anything was."""
        extras = {str(i): call.extra for i, call in enumerate(self.calls) if call.extra}
        kept = {key: it for key, it in (("call_extras", extras), ("reasoning_details", self.details)) if it}
        text = self.thinking.rest()
        if not (text or kept):
            return []
        return [ChatGenerationChunk(message=AIMessageChunk(content=text, additional_kwargs=kept))]
