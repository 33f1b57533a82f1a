"""One of an agent's chat models, with its tools bound, and how one request to it is made."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import openai
from langchain_core.exceptions import IncompleteStreamError
from langchain_core.globals import get_llm_cache
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_core.runnables import Runnable
from langchain_openai.chat_models.base import BaseChatOpenAI
from pydantic import SecretStr

from studio.config.roles import Role
from studio.core.messages import Messages
from studio.errors import ConfigError
from studio.models import network
from studio.models.adapting import model_name_of
from studio.models.choice import Choice
from studio.models.compatible import PostingChatOpenAI, adapted, ainvoke_untraced, is_plain
from studio.models.failures import diagnose, diagnose_route
from studio.models.text_calls import read_reply
from studio.models.tokens import TokenFilter
from studio.models.wrappers import Unwrapped

THINKS_UNTAGGED = "thinks with no opening tag"
# What the SDK would tell a server about this machine. Each header is copied several times for each request.
ABOUT_US = ("Lang", "Package-Version", "OS", "Arch", "Runtime", "Runtime-Version", "Async")
UNSENT: Any = {f"X-Stainless-{name}": openai.omit for name in ABOUT_US}


class Route:
    """`choice` is given if the model was named, and not if the user built it."""

    def __init__(self, role: Role, given: Unwrapped, choice: Choice | None = None) -> None:
        self.role, self.given, self.choice = role, given, choice
        self.model = for_the_engine(given.model)
        self.name = model_name_of(self.model)
        self.where = str(choice or self.name)
        self.learned: set[str] = getattr(self.model, "learned", set())
        self.is_plain = is_plain(self.model) and not given.bindings
        agent = role.agent
        try:
            self.usual = given.rewrapped(self.model.bind_tools(role.schemas) if role.schemas else self.model)
        except NotImplementedError:
            message = f"{agent.name}'s model ({self.name}) cannot call tools. Choose one that can."
            raise ConfigError(message) from None
        # Several servers stop calling tools once a response format is set; those agents get the prompt alone.
        if agent.output_type and choice and not role.schemas and "response_format" not in agent.config:
            self.usual = self.bound(None, agent.output_type.model_json_schema())

    def bound(self, tool_choice: str | None, schema: dict[str, Any] | None) -> Runnable:
        """The model, asked for a call or for JSON if it can be."""
        if tool_choice and self.role.schemas and (self.model.profile or {}).get("tool_choice") is not False:
            with suppress(TypeError, ValueError, NotImplementedError):
                return self.given.rewrapped(self.model.bind_tools(self.role.schemas, tool_choice=tool_choice))
        if schema and isinstance(self.model, BaseChatOpenAI):
            # Given as the argument `response_format`, the SDK would raise on a bad answer.
            wanted = {
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": schema, "strict": False},
            }
            body = {**(self.model.extra_body or {}), "response_format": wanted}
            return self.given.rewrapped(self.model.bind(extra_body=body))
        return self.usual

    async def send(
        self, bound: Runnable, request: Messages, emit: Callable[..., Any] | None, traced: bool
    ) -> AIMessage:
        """The reply. With `emit`, its text is shown as it comes. If `traced`, callbacks are listening."""
        cached = self.model.cache is not False and (self.model.cache or get_llm_cache()) is not None
        if cached:
            request = [without_notes(message) for message in request]
        if emit is None:
            all_text = all(isinstance(each.content, str) for each in request)  # `ainvoke` converts blocks
            if self.is_plain and all_text and not (traced or cached):
                return await ainvoke_untraced(self.model, list(request), **getattr(bound, "kwargs", {}))
            return await bound.ainvoke(request)
        tokens = TokenFilter(emit, self.role.tools, wait=THINKS_UNTAGGED in self.learned)
        # LangChain neither reads nor fills a cache when it streams.
        reply = await (bound.ainvoke(request) if cached else streamed(bound, request, tokens))
        text = str(reply.text)
        tokens.finish(text, request)
        if "</think>" in text and "<think>" not in text and read_reply(text, (), request)[0] != text:
            self.learned.add(THINKS_UNTAGGED)
        return reply

    def diagnose(self, error: Exception) -> tuple[bool, str]:
        """Whether to retry, and the rest of a sentence that begins with the model's name."""
        choice, proxy = self.choice, None
        if choice and choice.provider == "openai" and choice.base_url:
            proxy = network.proxy_for(choice.base_url, self.role.agent.config.get("openai_proxy"))
        key_name = "OPENAI_API_KEY" if isinstance(self.model, BaseChatOpenAI) else "its key"
        keys = [each.get_secret_value() for each in vars(self.model).values() if isinstance(each, SecretStr)]
        headers = (vars(self.model).get("default_headers") or {}).values()
        on_the_way = diagnose_route(error, proxy.variable if proxy else None)
        return on_the_way or diagnose(error, choice.key_name if choice else key_name, *keys, *headers)


async def streamed(bound: Runnable, request: Messages, tokens: TokenFilter) -> AIMessage:
    chunks = []
    try:
        async for chunk in bound.astream(request):
            chunks.append(chunk)
            if text := str(chunk.text):
                tokens.feed(text)
    except ValueError as error:
        if "No generation chunks" not in str(error):
            raise
        raise IncompleteStreamError from None
    return add_ai_message_chunks(*chunks) if isinstance(chunks[0], AIMessageChunk) else chunks[0]


def without_notes(message: BaseMessage) -> BaseMessage:
    """A cache's key is the whole message, and our notes hold the time."""
    kept = {key: value for key, value in message.response_metadata.items() if key != "studio"}
    usage = {"usage_metadata": None} if isinstance(message, AIMessage) else {}
    return message.model_copy(update={"response_metadata": kept, **usage})


def for_the_engine(model: BaseChatModel) -> BaseChatModel:
    """A copy with no retries or time-out of its own: the SDK would retry even an empty quota."""
    model = adapted(model)
    if not isinstance(model, BaseChatOpenAI) or model.root_async_client is None:
        return model
    root = model.root_async_client.with_options(max_retries=0, timeout=None, default_headers=UNSENT)
    changes = {"root_async_client": root, "async_client": root.chat.completions, "stream_chunk_timeout": None}
    changes["require_finish_signal"] = model.require_finish_signal is not False
    if isinstance(model, PostingChatOpenAI):
        # A whole address saves the SDK from joining it anew for each request.
        changes["posts_to"] = f"{'/' if root.base_url.query else root.base_url}chat/completions"
    return model.model_copy(update=changes)
