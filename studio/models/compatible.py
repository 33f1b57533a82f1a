"""`ChatOpenAI`, for the many servers that are only nearly OpenAI."""

import json
from typing import Any, Self

import httpx2
from langchain_core.messages import BaseMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI
from pydantic import Field


class CompatibleChatOpenAI(ChatOpenAI):
    """It reads tool calls on which `ChatOpenAI` raises, so that `repair` can answer them."""

    endpoint: tuple[httpx2.URL, httpx2.Headers] | None = Field(None, exclude=True, repr=False)

    def direct(self) -> Self:
        """A copy that posts its plain JSON itself, to the SDK's address and with the SDK's headers.

        The SDK's typed layer walks the whole history and rebuilds the headers for each call, which takes
        more CPU than storing the call does. Anything out of the ordinary still goes through it.
        """
        sdk = self.root_async_client
        extras = sdk.default_query or self.model_kwargs.keys() & {"extra_headers", "extra_query"}
        if extras or sdk.base_url.query or not sdk.api_key or self._use_responses_api(self.model_kwargs):
            return self
        headers = {**sdk.auth_headers, **sdk.default_headers}
        sent = httpx2.Headers({name: value for name, value in headers.items() if isinstance(value, str)})
        return self.model_copy(update={"endpoint": (sdk.base_url.join("chat/completions"), sent)})

    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        if not (self.endpoint and self.http_async_client) or self._use_responses_api(kwargs):
            return await super()._agenerate(messages, stop, run_manager, **kwargs)
        body = self._get_request_payload(messages, stop=stop, **kwargs)
        body |= body.pop("extra_body", None) or {}
        url, headers = self.endpoint
        request = httpx2.Request(
            "POST", url, headers=headers, content=json.dumps(body), extensions={"timeout": {}}
        )
        response = await self.http_async_client.send(request)
        if not response.is_success:
            raise self.root_async_client._make_status_error_from_response(response)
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
