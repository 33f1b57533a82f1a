"""`ChatOpenAI` and the other providers' classes, with what they need to work on any server."""

from functools import cache
from typing import Any, cast

from httpx2 import Response
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatResult
from langchain_core.prompt_values import ChatPromptValue, PromptValue
from langchain_openai import ChatOpenAI
from langchain_openai.chat_models.base import BaseChatOpenAI
from openai import RequestOptions, omit
from pydantic_core import to_json

from studio.models.adapting import Adapting
from studio.models.dialect import Dialect, straighten

SDK_ARGUMENTS = {"response_format", "extra_headers", "extra_query", "timeout"}  # which only `create` takes
# As the engine's client has them. For each that is left out, the SDK makes a deep copy of its default.
OPTIONS: RequestOptions = {
    "security": {"bearer_auth": True},
    "headers": {"X-Stainless-Retry-Count": omit},
    "params": {},
    "max_retries": 0,
    "timeout": None,
}


class PostingChatOpenAI(ChatOpenAI):
    """Can send with the SDK's `post`. Its typed `create` costs more CPU than storing the call does."""

    posts_to: str = ""  # an address, which the engine sets on its own copy

    def _convert_input(self, model_input: Any) -> PromptValue:
        """Messages need not be validated again for each request."""
        if isinstance(model_input, list) and all(isinstance(each, BaseMessage) for each in model_input):
            return ChatPromptValue.model_construct(messages=model_input)
        return super()._convert_input(model_input)

    async def _agenerate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **keys: Any
    ) -> ChatResult:
        body = self._get_request_payload(messages, stop=stop, **keys) if self.posts_to else {}
        if "messages" not in body or body.keys() & SDK_ARGUMENTS:  # the Responses API has no `messages`
            return await super()._agenerate(messages, stop, run_manager, **keys)
        body |= body.pop("extra_body", None) or {}
        post = self.root_async_client.post
        response = await post(self.posts_to, content=to_json(body), cast_to=Response, options=OPTIONS)
        try:
            reply = response.json()
            calls = reply["choices"][0]["message"].get("tool_calls") or ()
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ValueError(f"not a chat completion: {response.text}") from None
        for call in calls:
            straighten(call, whole=True)  # `ChatOpenAI` would raise, and `repair` can send the call back
        return self._create_chat_result(reply)


class CompatibleChatOpenAI(Dialect, PostingChatOpenAI):
    """`ChatOpenAI`, for the many servers that are only nearly OpenAI."""


def is_plain(model: BaseChatModel) -> bool:
    """Whether this is our own class, with none of the settings that `ainvoke` itself acts on."""
    if type(model) is not CompatibleChatOpenAI:
        return False
    settings = model.callbacks, model.verbose, model.rate_limiter, model.streaming, model.output_version
    return not any(settings)


async def ainvoke_untraced(model: BaseChatModel, messages: list[BaseMessage], **keys: Any) -> AIMessage:
    """The reply that `ainvoke` gets from a plain model, without the work of describing it to tracers."""
    result = await model._agenerate(messages, **keys)
    reply, about = result.generations[0].message, result.generations[0].generation_info
    reply.response_metadata = (result.llm_output or {}) | (about or {}) | reply.response_metadata
    return cast(AIMessage, reply)


def adapted(model: BaseChatModel) -> BaseChatModel:
    """A copy of a provider's model that adapts to its server. A class of the user's own is left alone."""
    kind = type(model)
    package = kind.__module__.partition(".")[0]
    from_provider = package.startswith("langchain_") and package != "langchain_core"
    streams = kind._stream is not BaseChatModel._stream
    if isinstance(model, Adapting) or not (isinstance(model, BaseChatOpenAI) or (from_provider and streams)):
        return model
    copy = model.model_copy()
    object.__setattr__(copy, "__class__", adapting_class(kind))
    return copy


@cache
def adapting_class(kind: type[BaseChatModel]) -> type:
    mixin = Dialect if issubclass(kind, BaseChatOpenAI) else Adapting
    return type(kind.__name__, (mixin, kind), {"__module__": kind.__module__})
