"""`ChatOpenAI`, for the many servers that are only nearly OpenAI."""

import json
from typing import Any

import httpx2
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI

OPTIONS = {"extra_headers": "headers", "extra_query": "params"}


class CompatibleChatOpenAI(ChatOpenAI):
    """It reads tool calls on which `ChatOpenAI` raises, so that `repair` can answer them."""

    direct: bool = False  # set on the engine's own copy

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        if not self.direct or self._use_responses_api({**self.model_kwargs, **kwargs}):
            return await super()._agenerate(messages, stop, run_manager, **kwargs)
        # The same request through the same SDK client, as plain JSON both ways. The SDK's typed layer
        # walks the whole history for each call, which takes more CPU than storing the call does.
        body = self._get_request_payload(messages, stop=stop, **kwargs)
        body |= body.pop("extra_body", None) or {}
        options: Any = {option: body.pop(key) for key, option in OPTIONS.items() if key in body}
        options["security"] = {"bearer_auth": True}
        response = await self.root_async_client.post(
            "/chat/completions", content=json.dumps(body).encode(), options=options, cast_to=httpx2.Response
        )
        try:
            completion = response.json()
            calls = completion["choices"][0]["message"].get("tool_calls") or ()
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ValueError(f"not a chat completion: {response.text}") from None
        for call in calls:
            straighten(call, whole=True)
        return self._create_chat_result(completion)

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict, *args: Any, **kwargs: Any
    ) -> ChatGenerationChunk | None:
        delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
        for call in delta.get("tool_calls") or ():
            straighten(call, whole=False)
        made = super()._convert_chunk_to_generation_chunk(chunk, *args, **kwargs)
        if made and (refusal := delta.get("refusal")):
            made.message.additional_kwargs["refusal"] = refusal
        return made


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
        if arguments and arguments.strip() != "null" and not arguments.lstrip().startswith("{"):
            function["arguments"] = f"not an object: {arguments}" if arguments.strip() else ""
