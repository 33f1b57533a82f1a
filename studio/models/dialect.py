"""Where servers that are only nearly OpenAI differ from it, and from each other."""

import json
import re
from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai.chat_models.base import BaseChatOpenAI

from studio.models.adapting import LEARNED, Adapting, model_name_of
from studio.models.chunks import Chunks
from studio.models.repair import mend_in_place
from studio.models.text_json import is_json, strictly
from studio.storage.content import as_content, readable

if TYPE_CHECKING:

    class OpenAIModel(Adapting, BaseChatOpenAI): ...
else:
    OpenAIModel = Adapting

# Fields of a reply that LangChain drops, and that DeepSeek, OpenRouter and Gemini want back.
RETURNED = ("reasoning_content", "reasoning_details", "extra_content")
LEFT_OUT = " was left out, because this model takes only text from a tool"
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}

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


class Dialect(OpenAIModel):
    """Mixed into `ChatOpenAI`, or another class that is built on OpenAI's client."""

    __slots__ = ()

    @property
    def learned(self) -> set[str]:
        return LEARNED[str(getattr(self.root_async_client, "base_url", "")), self.model_name]

    def _optional(self, messages: list[BaseMessage], keys: Mapping[str, Any]) -> set[str]:
        fields = {name for message in messages for name in message.additional_kwargs}
        returned = {name for name in RETURNED if name in fields}
        returned |= {"extra_content"} if "call_extras" in fields else set()
        return super()._optional(messages, keys) | returned | {"stream_options"}

    def _lesson(self, complaint: str, optional: set[str], known: Collection[str]) -> tuple[str, str] | None:
        for demand, words in DEMANDS.items():
            can_meet = demand != RESPONSES or self.use_responses_api is None
            if can_meet and re.match(words, complaint, re.IGNORECASE):
                return None if demand in known else (demand, f"asks for {demand}, and now gets that")
        return super()._lesson(complaint, optional, known)

    def _use_responses_api(self, payload: dict) -> bool:
        if self.use_responses_api is None and payload.get("tools") and self._tools_need_responses(payload):
            return True
        return super()._use_responses_api(payload)

    def _tools_need_responses(self, payload: dict) -> bool:
        """From gpt-5.4 on, Chat Completions refuses tools with reasoning. From 5.5 on, it is the default."""
        version = re.match(r"gpt-5\.(\d+)(?!.*chat)", model_name_of(self))
        if not version or int(version[1]) < 4:
            return RESPONSES in self.learned
        default = "none" if version[1] == "4" else "medium"
        effort = payload.get("reasoning_effort") or self.reasoning_effort or default
        return effort != "none" or RESPONSES in self.learned

    def _get_request_payload(self, input_: Any, *, stop: list[str] | None = None, **keys: Any) -> dict:
        prompt = self._convert_input(input_)
        payload, learned = super()._get_request_payload(prompt, stop=stop, **keys), self.learned
        if "messages" not in payload:
            body = dict(payload.get("extra_body") or {})
            if "json_schema" in body.get("response_format", ()):  # the Responses API has another place for it
                wanted = {"type": "json_schema", **body.pop("response_format")["json_schema"]}
                payload |= {"text": {**payload.get("text", {}), "format": wanted}, "extra_body": body}
            return payload
        for message, sent in zip(prompt.to_messages(), payload["messages"], strict=False):
            if sent["role"] == "assistant":
                give_back(message, sent, learned)
            elif sent["role"] == "tool" and isinstance(message.content, list):  # this API takes text alone
                sent["content"] = readable(as_content(message.content) or str(message.content), LEFT_OUT)
        if limit := payload.pop("max_completion_tokens", None) or payload.pop("max_tokens", None):
            # Ollama ignores OpenAI's newer name without a word, while a server that wants it says so.
            newer = bool(re.match(r"gpt-\d|o\d", model_name_of(self))) != (OTHER_LIMIT in learned)
            payload["max_completion_tokens" if newer else "max_tokens"] = limit
        return payload

    def _create_chat_result(self, response: Any, generation_info: dict | None = None) -> ChatResult:
        result = super()._create_chat_result(response, generation_info)
        whole = response if isinstance(response, dict) else response.model_dump(warnings=False)
        for generation, choice in zip(result.generations, whole["choices"], strict=False):
            generation.message.additional_kwargs |= to_give_back(choice["message"])
        return result

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict, *args: Any, **keys: Any
    ) -> ChatGenerationChunk | None:
        delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
        for call in delta.get("tool_calls") or ():
            straighten(call, whole=False)
        made = super()._convert_chunk_to_generation_chunk(chunk, *args, **keys)
        if made:
            made.message.additional_kwargs |= to_give_back(delta)
            if refusal := delta.get("refusal"):
                made.message.additional_kwargs["refusal"] = refusal
        return made

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **keys: Any
    ) -> ChatResult:
        return mend_in_place(super()._generate(messages, stop, run_manager, **keys), messages, keys)

    async def _agenerate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **keys: Any
    ) -> ChatResult:
        return mend_in_place(await super()._agenerate(messages, stop, run_manager, **keys), messages, keys)

    def _stream(self, *args: Any, **keys: Any) -> Iterator[ChatGenerationChunk]:
        chunks = Chunks()
        yield from map(chunks.mend, super()._stream(*args, **keys))
        yield from chunks.rest()

    async def _astream(self, *args: Any, **keys: Any) -> AsyncIterator[ChatGenerationChunk]:
        chunks = Chunks()
        async for chunk in super()._astream(*args, **keys):
            yield chunks.mend(chunk)
        for chunk in chunks.rest():
            yield chunk


def to_give_back(message: Mapping[str, Any]) -> dict[str, Any]:
    """Calls' extras are kept by position, because `repair` may change their ids."""
    fields = {name: message[name] for name in RETURNED if message.get(name) is not None}
    calls = enumerate(message.get("tool_calls") or ())
    if extras := {str(i): call["extra_content"] for i, call in calls if call.get("extra_content")}:
        fields["call_extras"] = extras
    return fields


def give_back(message: BaseMessage, sent: dict[str, Any], learned: Collection[str]) -> None:
    """Put what the server attached to a reply into the request. Another model's replies get placeholders."""
    if isinstance(sent["content"], list) and message.response_metadata:  # blocks that another API wrote
        sent["content"] = str(message.text) or (None if "tool_calls" in sent else "")
    if not (message.additional_kwargs or learned):
        return
    fields = message.additional_kwargs
    sent |= {name: fields[name] for name in RETURNED if name in fields and name not in learned}
    if REASONING in learned:
        sent["reasoning_content"] = sent.get("reasoning_content") or " "
    for i, call in enumerate(sent.get("tool_calls", ())):
        placeholder = UNSIGNED if i == 0 and SIGNATURE in learned else None
        extra = fields.get("call_extras", {}).get(str(i), placeholder)
        if extra and "extra_content" not in learned:
            call["extra_content"] = extra


def straighten(call: dict[str, Any], *, whole: bool) -> None:
    """An id should be text, and arguments the JSON text of an object. Some servers send other JSON values."""
    if call.get("id") is not None:
        call["id"] = str(call["id"])
    function = call["function"] = call.get("function") or {}
    arguments = function.get("arguments")
    if not isinstance(arguments, str | None):
        arguments = function["arguments"] = json.dumps(arguments)
    if whole:
        function["name"] = function.get("name") or ""
        if arguments and not arguments.strip():
            function["arguments"] = ""
        elif not isinstance(strictly(arguments), dict) and is_json(arguments or ""):
            function["arguments"] = f"not an object with one value for each key: {arguments}"
