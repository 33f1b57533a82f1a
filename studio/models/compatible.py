"""`ChatOpenAI` for the many servers that are only nearly OpenAI.

`ChatOpenAI` has no public hook between a message and the JSON on the wire, so this file overrides four of its
private methods. Each override says which behaviour in docs/providers.md needs it.
"""

import json
import re
from collections.abc import AsyncIterator, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI
from langchain_openai.chat_models.base import BaseChatOpenAI

from studio.models.adapting import Adapting
from studio.models.chunks import StreamRepair
from studio.models.text_json import is_json, parse_json
from studio.models.thoughts import after_opening_thoughts
from studio.storage.content import as_content, readable

if TYPE_CHECKING:

    class OpenAIModel(Adapting, BaseChatOpenAI): ...
else:
    OpenAIModel = Adapting

# LangChain drops these fields of a reply, and servers want them back. Each is kept under the second name.
PROVIDER_FIELDS = {
    "reasoning_content": "reasoning_content",  # DeepSeek
    "reasoning_details": "reasoning_details",  # OpenRouter
    "extra_content": "extra_content",  # Gemini
    "reasoning": "reasoning_text",  # vLLM and Ollama. LangChain has another use for their name.
}
LEFT_OUT = " was left out, because this model takes only text from a tool"
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}

# What a server may demand, and the pattern of the complaint in which it does.
RESPONSES = "the Responses API"
REASONING = "reasoning_content in every reply of the history"
SIGNATURE = "a thought signature on every call of the history"
OTHER_LIMIT = "the other name for its limit on tokens"
DEMANDS = {
    RESPONSES: r".*use /v1/responses",
    REASONING: r"(?=.*reasoning_content).*(passed back|missing)",
    SIGNATURE: r"(?=.*thought_signature).*missing",
    OTHER_LIMIT: r"(?=.*max_(completion_)?tokens).*(unsupported|unknown|unrecogni|not (supported|permitted))",
}


class Compatible(OpenAIModel):
    """Fits requests and replies to the server. It is mixed into a class that is built on OpenAI's client."""

    __slots__ = ()

    def _optional_parameters(self, messages: list[BaseMessage], keys: Mapping[str, Any]) -> set[str]:
        """Count the fields that earlier replies carry as optional too."""
        carried = {name for message in messages for name in message.additional_kwargs}
        if "call_extras" in carried:
            carried.add("extra_content")
        own = {"stream_options", *(field for field, kept in PROVIDER_FIELDS.items() if kept in carried)}
        return super()._optional_parameters(messages, keys) | own

    def _adjustment(self, complaint: str, optional: set[str]) -> tuple[str | None, str]:
        """Look for something that the server demands, before looking for something that it refuses."""
        for demand, words in DEMANDS.items():
            can_meet = demand != RESPONSES or self.use_responses_api is None
            if can_meet and re.match(words, complaint, re.IGNORECASE):
                return demand, f"asks for {demand}, and now gets that"
        return super()._adjustment(complaint, optional)

    def _use_responses_api(self, payload: dict) -> bool:
        # Private: from gpt-5.4 on, Chat Completions refuses tools while the model reasons.
        if self.use_responses_api is None and payload.get("tools"):
            version = re.match(r"gpt-5\.([4-9]|\d\d)(?!.*chat)", self.model_name)
            default = "none" if version and version[1] == "4" else "medium"  # later models reason by default
            effort = payload.get("reasoning_effort") or self.reasoning_effort or default
            if RESPONSES in self.learned or (version and effort != "none"):
                return True
        return super()._use_responses_api(payload)

    def _get_request_payload(self, input_: Any, **keys: Any) -> dict:
        # Private: reasoning and signatures must go back, and the limit on tokens has two names.
        payload = super()._get_request_payload(input_, **keys)
        if "messages" not in payload:
            return with_format_for_responses(payload)
        for message, sent in zip(input_, payload["messages"], strict=False):
            if sent["role"] == "assistant":
                restore_provider_fields(message, sent, self.learned)
            elif sent["role"] == "tool" and isinstance(message.content, list):  # this API takes text alone
                sent["content"] = readable(as_content(message.content) or str(message.content), LEFT_OUT)
        limit = payload.pop("max_completion_tokens", None) or payload.pop("max_tokens", None)
        if limit:
            # Ollama ignores OpenAI's newer name without a word, while a server that wants it says so.
            use_newer = bool(re.match(r"gpt-\d|o\d", self.model_name))
            if OTHER_LIMIT in self.learned:
                use_newer = not use_newer
            payload["max_completion_tokens" if use_newer else "max_tokens"] = limit
        return payload

    def _create_chat_result(self, response: Any, *args: Any, **keys: Any) -> ChatResult:
        # Private: `ChatOpenAI` drops reasoning and signatures, and raises on a call that should go back.
        messages = [choice.message for choice in getattr(response, "choices", None) or ()]
        for message in messages:
            message.tool_calls = [parsable(call.to_dict(warnings=False)) for call in message.tool_calls or ()]
            if isinstance(message.content, str):
                message.content = after_opening_thoughts(message.content)
        result = super()._create_chat_result(response, *args, **keys)
        if not result.generations:
            raise ValueError("it has no choices")
        for generation, message in zip(result.generations, messages, strict=False):
            generation.message.additional_kwargs |= provider_fields(dict(message))
        return result

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict, *args: Any, **keys: Any
    ) -> ChatGenerationChunk | None:
        # Private: the same as above, for a stream.
        delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
        for call in delta.get("tool_calls") or ():
            make_fields_text(call)
        converted = super()._convert_chunk_to_generation_chunk(chunk, *args, **keys)
        if converted:
            converted.message.additional_kwargs |= provider_fields(delta)
        return converted

    def _stream(self, *args: Any, **keys: Any) -> Iterator[ChatGenerationChunk]:
        stream = StreamRepair()
        yield from map(stream.repair, super()._stream(*args, **keys))
        yield from stream.finish()

    async def _astream(self, *args: Any, **keys: Any) -> AsyncIterator[ChatGenerationChunk]:
        stream = StreamRepair()
        async for chunk in super()._astream(*args, **keys):
            yield stream.repair(chunk)
        for chunk in stream.finish():
            yield chunk


class CompatibleChatOpenAI(Compatible, ChatOpenAI):
    """Plays every model that is named with the prefix `openai:`, or with none."""


def adapted(model: BaseChatModel) -> BaseChatModel:
    """Return a copy of a provider's model that adapts to its server. Leave a user's own class alone."""
    kind = type(model)
    is_from_provider = re.match(r"langchain_(?!core\b)", kind.__module__)
    can_stream = kind._stream is not BaseChatModel._stream  # the mixin would make any class seem to
    can_adapt = isinstance(model, BaseChatOpenAI) or (is_from_provider and can_stream)
    if isinstance(model, Adapting) or not can_adapt:
        return model
    copy = model.model_copy()
    object.__setattr__(copy, "__class__", adapting_class(kind))
    return copy


@cache
def adapting_class(kind: type[BaseChatModel]) -> type:
    """Make a subclass of a provider's class that has the right mixin, under the same name."""
    mixin = Compatible if issubclass(kind, BaseChatOpenAI) else Adapting
    return type(kind.__name__, (mixin, kind), {"__module__": kind.__module__})


def with_format_for_responses(payload: dict) -> dict:
    """Move a JSON schema from the body's `response_format` to where the Responses API wants it."""
    body = dict(payload.get("extra_body") or {})
    if "json_schema" in body.get("response_format", ()):
        wanted = {"type": "json_schema", **body.pop("response_format")["json_schema"]}
        payload |= {"text": {**payload.get("text", {}), "format": wanted}, "extra_body": body}
    return payload


def provider_fields(message: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields of a reply that LangChain would drop."""
    names = PROVIDER_FIELDS | {"refusal": "refusal"}
    fields = {kept: message[name] for name, kept in names.items() if message.get(name) is not None}
    for position, call in enumerate(message.get("tool_calls") or ()):
        if call.get("extra_content"):  # kept by position, because `repair` may change a call's id
            fields.setdefault("call_extras", {})[str(position)] = call["extra_content"]
    return fields


def restore_provider_fields(message: BaseMessage, sent: dict[str, Any], learned: set[str]) -> None:
    """Put what the server attached to a reply into the request. Another model's replies get placeholders."""
    if isinstance(sent["content"], list) and message.response_metadata:  # blocks that another API wrote
        sent["content"] = str(message.text) or (None if "tool_calls" in sent else "")
    fields = message.additional_kwargs
    sent |= {name: fields[it] for name, it in PROVIDER_FIELDS.items() if it in fields and name not in learned}
    if REASONING in learned:
        sent["reasoning_content"] = sent.get("reasoning_content") or " "
    extras = fields.get("call_extras", {})
    if SIGNATURE in learned:
        extras = {"0": UNSIGNED} | extras
    for position, call in enumerate(sent.get("tool_calls", ())):
        if str(position) in extras and "extra_content" not in learned:
            call["extra_content"] = extras[str(position)]


def make_fields_text(call: dict[str, Any]) -> None:
    """Make a call's id and arguments text. Some servers send other JSON values."""
    if call.get("id") is not None:
        call["id"] = str(call["id"])
    function = call["function"] = call.get("function") or {}
    if not isinstance(function.get("arguments"), str | None):
        function["arguments"] = json.dumps(function["arguments"])


def parsable(call: dict[str, Any]) -> dict[str, Any]:
    """Return a whole call in a form that LangChain reads either correctly or as an invalid call."""
    make_fields_text(call)
    arguments = (call["function"].get("arguments") or "").strip()
    if is_json(arguments) and not isinstance(parse_json(arguments), dict):
        arguments = f"not an object with one value for each key: {arguments}"
    return call | {"function": {"name": call["function"].get("name") or "", "arguments": arguments}}
