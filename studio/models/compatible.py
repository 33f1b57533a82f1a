"""`ChatOpenAI`, for the many servers that are only nearly OpenAI."""

import json
from typing import Any

from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI


class CompatibleChatOpenAI(ChatOpenAI):
    """It reads tool calls on which `ChatOpenAI` raises, so that `repair` can answer them."""

    def _create_chat_result(self, response: Any, generation_info: dict | None = None) -> ChatResult:
        if hasattr(response, "model_dump") and not getattr(response, "choices", None):
            response = response.model_dump(warnings=False, exclude_none=True)
        if isinstance(response, dict) and not response.get("choices") or isinstance(response, str | list):
            raise ValueError(f"not a chat completion: {response}")
        for choice in response["choices"] if isinstance(response, dict) else response.choices:
            message = choice["message"] if isinstance(choice, dict) else vars(choice.message)
            for call in message.get("tool_calls") or ():
                function = call.get("function") if isinstance(call, dict) else getattr(call, "function", None)
                straighten(function if isinstance(function, dict) else vars(function), whole=True)
        return super()._create_chat_result(response, generation_info)

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict, *args: Any, **kwargs: Any
    ) -> ChatGenerationChunk | None:
        delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
        for call in delta.get("tool_calls") or ():
            straighten(call.get("function") or {}, whole=False)
        made = super()._convert_chunk_to_generation_chunk(chunk, *args, **kwargs)
        if made and (refusal := delta.get("refusal")):
            made.message.additional_kwargs["refusal"] = refusal
        return made


def straighten(function: dict[str, Any], *, whole: bool) -> None:
    """Arguments should be the JSON text of an object. Some servers send the object itself, or a list."""
    arguments = function.get("arguments")
    if not isinstance(arguments, str | None):
        arguments = function["arguments"] = json.dumps(arguments)
    if whole:
        function["name"] = function.get("name") or ""
        if arguments and arguments.strip() != "null" and not arguments.lstrip().startswith("{"):
            function["arguments"] = f"not an object: {arguments}" if arguments.strip() else ""
