"""One of an agent's chat models, with its tools bound, and how one request to it is made."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from copy import copy
from typing import Any

from langchain_core.exceptions import IncompleteStreamError
from langchain_core.globals import get_llm_cache
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.runnables import Runnable
from langchain_openai.chat_models.base import BaseChatOpenAI

from studio.config.roles import Role
from studio.core.messages import Messages
from studio.errors import ConfigError
from studio.models.adapting import model_name_of
from studio.models.choice import Choice
from studio.models.claude import CACHING, PREFIX, is_claude, with_valid_thinking
from studio.models.compatible import adapted
from studio.models.failures import diagnose, secrets_of
from studio.models.text_calls import read_reply
from studio.models.tokens import TokenFilter
from studio.models.wrappers import Unwrapped

THINKS_UNTAGGED = "thinks with no opening tag"


class Route:
    """Sends a role's requests to one chat model. `choice` is given unless the user built the model."""

    def __init__(self, role: Role, given: Unwrapped, choice: Choice | None = None) -> None:
        self.role = role
        self.given = given
        self.choice = choice
        self.model = without_own_retries(adapted(given.model))
        self.name = model_name_of(self.model)
        self.label = str(choice or self.name)  # how a message names it
        self.learned: set[str] = getattr(self.model, "learned", set())
        self.schema: dict[str, Any] | None = None  # that of every answer
        # Several servers stop calling tools once a response format is set; those agents get the prompt alone.
        if (
            role.agent.output_type
            and choice
            and not role.tools
            and "response_format" not in role.agent.config
        ):
            self.schema = role.agent.output_type.model_json_schema()
        self.tools: Sequence[Any] = role.schemas
        self.settings: dict[str, Any] = CACHING if self.wants_caching() else {}
        try:
            self.default = self.bind_tools()
        except NotImplementedError:
            message = f"{role.agent.name}'s model ({self.name}) cannot call tools. Choose one that can."
            raise ConfigError(message) from None

    def wants_caching(self) -> bool:
        """Say whether to ask Claude to cache. A write costs extra, and only a thread reads it back."""
        agent = self.role.agent
        given = [getattr(self.model, "model_kwargs", {}), *(each.kwargs for each in self.given.bindings)]
        by_middleware = any("PromptCaching" in type(each).__name__ for each in agent.middleware)
        is_set = by_middleware or any("cache_control" in keys for keys in given)
        return is_claude(self.model) and agent.memory and not is_set

    def but(self, tools: Sequence[Any], settings: dict[str, Any]) -> "Route":
        """Return a copy that offers other tools, and has other arguments for the model."""
        route = copy(self)
        route.tools, route.settings = tools, settings
        route.default = route.bind_tools()
        return route

    def bind_tools(self, **choice: Any) -> Runnable:
        """Return the model with its tools and its settings."""
        if self.tools:
            return self.model.bind_tools(self.tools, **self.settings | choice)
        return self.model.bind(**self.settings) if self.settings else self.model

    def bind(self, tool_choice: str | None, schema: dict[str, Any] | None) -> Runnable:
        """Return the model, set to answer with a call or with JSON if it can be."""
        if tool_choice and self.tools and (self.model.profile or {}).get("tool_choice") is not False:
            with suppress(TypeError, ValueError, NotImplementedError):
                return self.bind_tools(tool_choice=tool_choice)
        if (schema := schema or self.schema) and isinstance(self.model, BaseChatOpenAI):
            # Given as the argument `response_format`, it would make the SDK raise on a bad answer.
            wanted = {"name": "answer", "schema": schema, "strict": False}
            body = {"response_format": {"type": "json_schema", "json_schema": wanted}}
            others = self.settings.get("extra_body") or self.model.extra_body or {}
            return self.model.bind(**self.settings | {"extra_body": {**others, **body}})
        return self.default

    async def send(self, bound: Runnable, request: Messages, emit: Callable[..., Any] | None) -> AIMessage:
        """Make one request with the result of `bind`. With `emit`, show the reply's text as it comes."""
        if not is_claude(self.model):
            return await self.ask(bound, request, emit)
        request, prefix = with_valid_thinking(request, getattr(bound, "kwargs", {}).get("tools"))
        reply = await self.ask(bound, request, emit)
        reply.response_metadata[PREFIX] = prefix
        return reply

    async def ask(self, bound: Runnable, request: Messages, emit: Callable[..., Any] | None) -> AIMessage:
        """Send a request as it stands."""
        bound = self.given.rewrapped(bound)
        is_cached = self.model.cache is not False and (self.model.cache or get_llm_cache()) is not None
        if is_cached:
            request = [without_notes(message) for message in request]
        if emit is None:
            return await bound.ainvoke(request)
        tokens = TokenFilter(emit, self.role.tools, wait=THINKS_UNTAGGED in self.learned)
        # LangChain neither reads nor fills a cache when it streams.
        reply = await (bound.ainvoke(request) if is_cached else stream(bound, request, tokens))
        text = str(reply.text)
        tokens.finish(text, request)
        if "</think>" in text and "<think>" not in text and read_reply(text, (), request)[0] != text:
            self.learned.add(THINKS_UNTAGGED)
        return reply

    def diagnose(self, error: Exception) -> tuple[bool, str]:
        """Return whether to retry, and the rest of a sentence that begins with the model's name."""
        key_name = "OPENAI_API_KEY" if isinstance(self.model, BaseChatOpenAI) else "its key"
        return diagnose(error, self.choice.key_name if self.choice else key_name, *secrets_of(self.model))


async def stream(bound: Runnable, request: Messages, tokens: TokenFilter) -> AIMessage:
    """Stream a reply through the filter, and return it whole."""
    chunks = []
    try:
        async for chunk in bound.astream(request):
            chunks.append(chunk)
            tokens.feed(str(chunk.text))
    except ValueError as error:
        if "No generation chunks" not in str(error):
            raise
        raise IncompleteStreamError from None
    return add_ai_message_chunks(*chunks) if isinstance(chunks[0], AIMessageChunk) else chunks[0]


def without_notes(message: BaseMessage) -> BaseMessage:
    """Return a message without what differs from run to run, because a cache's key is the whole message."""
    metadata = {key: value for key, value in message.response_metadata.items() if key != "studio"}
    usage = {"usage_metadata": None} if isinstance(message, AIMessage) else {}
    return message.model_copy(update={"response_metadata": metadata, **usage})


def without_own_retries(model: BaseChatModel) -> BaseChatModel:
    """Return a copy with no retries or time limit of its own. The SDK would retry even an empty quota."""
    if not isinstance(model, BaseChatOpenAI) or model.root_async_client is None:
        return model
    root = model.root_async_client.with_options(max_retries=0, timeout=None)
    changes = {"root_async_client": root, "async_client": root.chat.completions, "stream_chunk_timeout": None}
    changes["require_finish_signal"] = model.require_finish_signal is not False
    return model.model_copy(update=changes)
