"""One of an agent's chat models, with its tools bound, and how one request to it is made."""

from collections.abc import Callable
from contextlib import suppress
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
        agent = role.agent
        try:
            self.default: Runnable = self.model.bind_tools(role.schemas) if role.schemas else self.model
        except NotImplementedError:
            message = f"{agent.name}'s model ({self.name}) cannot call tools. Choose one that can."
            raise ConfigError(message) from None
        # Several servers stop calling tools once a response format is set; those agents get the prompt alone.
        if agent.output_type and choice and not role.schemas and "response_format" not in agent.config:
            self.default = self.bind(None, agent.output_type.model_json_schema())

    def bind(self, tool_choice: str | None, schema: dict[str, Any] | None) -> Runnable:
        """Return the model, set to answer with a call or with JSON if it can be."""
        if tool_choice and self.role.schemas and (self.model.profile or {}).get("tool_choice") is not False:
            with suppress(TypeError, ValueError, NotImplementedError):
                return self.model.bind_tools(self.role.schemas, tool_choice=tool_choice)
        if schema and isinstance(self.model, BaseChatOpenAI):
            # Given as the argument `response_format`, it would make the SDK raise on a bad answer.
            wanted = {"name": "answer", "schema": schema, "strict": False}
            body = {"response_format": {"type": "json_schema", "json_schema": wanted}}
            return self.model.bind(extra_body={**(self.model.extra_body or {}), **body})
        return self.default

    async def send(self, bound: Runnable, request: Messages, emit: Callable[..., Any] | None) -> AIMessage:
        """Make one request with the result of `bind`. With `emit`, show the reply's text as it comes."""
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
