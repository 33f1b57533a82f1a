"""From an agent's keys and the environment to a LangChain chat model."""

import re
import ssl
from dataclasses import dataclass
from functools import cache
from typing import Any

import httpx2
import openai
from langchain_core.language_models import BaseChatModel

from studio import settings
from studio.agent import Agent
from studio.errors import ConfigError
from studio.models.compatible import CompatibleChatOpenAI
from studio.models.understudy import Understudy
from studio.text import first_words, redacted

OPENAI = "https://api.openai.com/v1"
UNDERSTUDY_NOTICE = (
    "The understudy is playing: a keyless stand-in, not a language model. "
    "Set OPENAI_API_KEY or OPENAI_BASE_URL for a real one."
)
FIELDS = {name for key, field in CompatibleChatOpenAI.model_fields.items() for name in (key, field.alias)}
MAY_SKIP_REASONING = r"gpt-5\.\d+(-mini|-nano)?(-[\d-]+)?"
IN_THE_SDK = {"prompt_cache_key", "prompt_cache_retention", "parallel_tool_calls", "response_format", "user"}


@dataclass(frozen=True, repr=False)
class Choice:
    """Which model an agent gets, as things stand."""

    provider: str  # "understudy", "openai", or a prefix of `init_chat_model`
    name: str
    base_url: str | None = None
    key: str | None = None


def choose(agent: Agent) -> Choice:
    spec = settings.get("STUDIO_MODEL") or str(agent.model)
    provider, colon, name = spec.strip().partition(":")
    provider, name = (provider.lower(), name) if colon else ("openai", provider)
    own_url = agent.base_url or agent.config.get("base_url")
    key = settings.get(agent.api_key_env) if agent.api_key_env else agent.config.get("api_key")
    if name.lower() == "understudy":
        return Choice("understudy", "understudy")
    if agent.api_key_env and not key:
        message = f"{agent.name} takes its key from {agent.api_key_env}, which is not set. Add it to .env."
        raise ConfigError(message, agent=agent.name, key="api_key_env")
    if provider != "openai" or own_url:
        return Choice(provider, name, own_url, key)  # the OpenAI key never goes to an agent's own server
    url, key = settings.get("OPENAI_BASE_URL"), key or settings.get("OPENAI_API_KEY")
    if url and not re.fullmatch(r"https?://\S+", url):
        raise ConfigError("OPENAI_BASE_URL is not an address. Write one such as http://localhost:8000/v1.")
    if key and not (key.isascii() and key.isprintable()):
        raise ConfigError(
            f"{agent.api_key_env or 'OPENAI_API_KEY'} holds a character that no key has. Paste it again."
        )
    if url or key:
        return Choice("openai", name, url or settings.get("OPENAI_API_BASE") or OPENAI, key)
    return Choice("understudy", name)


def is_understudy(agent: Agent) -> bool:
    return isinstance(agent.model, str) and choose(agent).provider == "understudy"


def describe(agent: Agent) -> str:
    """The agent's model and where it is, with no key."""
    if not isinstance(agent.model, str):
        return name_of(agent.model)
    choice = choose(agent)
    if choice.provider == "understudy":
        return "understudy"
    name = choice.name if choice.provider == "openai" else f"{choice.provider}:{choice.name}"
    return redacted(f"{name} at {choice.base_url.partition('?')[0]}") if choice.base_url else name


def name_of(model: BaseChatModel) -> str:
    return str(getattr(model, "model_name", None) or getattr(model, "model", None) or type(model).__name__)


@cache
def certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()  # slow to load, so it is shared


@cache
def blocking_client() -> httpx2.Client:
    return openai.DefaultHttpxClient(verify=certificates())


def build(agent: Agent, http: httpx2.AsyncClient | None = None, **overrides: Any) -> BaseChatModel:
    if not isinstance(agent.model, str):
        return agent.model
    choice = choose(agent)
    keys = {**agent.config, **overrides}
    if agent.temperature is not None:
        keys["temperature"] = agent.temperature
    if settings.get("STUDIO_MODEL") and not re.match(r"gpt-(5\.|[6-9])|understudy", choice.name):
        keys.pop("reasoning_effort", None)  # it was written for the agent's own model, and others refuse it
    if "temperature" in keys and "reasoning" not in keys and re.fullmatch(MAY_SKIP_REASONING, choice.name):
        keys.setdefault("reasoning_effort", "none")  # while it reasons, its temperature is silently dropped
    try:
        if choice.provider in ("openai", "understudy"):
            return compatible(choice, keys, agent, http)
        return other_provider(choice, keys)
    except Exception as error:
        cause = first_words(redacted(re.sub(r"\[type=.*", "", str(error)), choice.key), 300)
        raise ConfigError(
            f"{agent.name}'s model cannot be set up: {cause}", agent=agent.name, key="model"
        ) from None


def compatible(
    choice: Choice, keys: dict[str, Any], agent: Agent, http: httpx2.AsyncClient | None
) -> BaseChatModel:
    fields = {"timeout": settings.Limits.read().timeout, "stream_usage": True, "require_finish_signal": True}
    given: dict[str, Any] = fields | {key: value for key, value in keys.items() if key in FIELDS}
    rest = {key: value for key, value in keys.items() if key not in FIELDS and value is not None}
    given["model_kwargs"] = given.get("model_kwargs", {}) | {
        key: rest.pop(key) for key in IN_THE_SDK & set(rest)
    }
    given["extra_body"] = given.get("extra_body", {}) | rest or None  # such as a local server's top_k
    if choice.provider == "understudy":
        transport = Understudy(agent.folder)
        given |= {"use_responses_api": False, "http_client": httpx2.Client(transport=transport)}
        given["http_async_client"] = httpx2.AsyncClient(transport=transport)
    else:
        # By default all ChatOpenAI objects share one async client, which breaks when its event loop ends.
        given.setdefault("http_async_client", http or openai.DefaultAsyncHttpxClient(verify=certificates()))
        given.setdefault("http_client", blocking_client())
    url = choice.base_url or "http://understudy.invalid/v1"
    return CompatibleChatOpenAI(
        **given | {"model": choice.name, "base_url": url, "api_key": choice.key or "none"}
    )


def other_provider(choice: Choice, keys: dict[str, Any]) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    keys.pop("prompt_cache_key", None)
    if keys.get("reasoning_effort") == "none" and choice.provider != "azure_openai":
        del keys["reasoning_effort"]
    if choice.provider.startswith("google") and keys.get("max_retries") == 0:
        keys["max_retries"] = 1  # Google's client counts attempts
    keys |= {name: value for name, value in (("base_url", choice.base_url), ("api_key", choice.key)) if value}
    try:
        return init_chat_model(choice.name, model_provider=choice.provider, **keys)
    except ValueError as error:
        if "Unsupported provider" not in str(error) and "Unsupported model_provider" not in str(error):
            raise
        whole = f"{choice.provider}:{choice.name}"
        raise ValueError(
            f"{choice.provider!r} is no provider. If {whole!r} is the model's own name, write openai:{whole}."
        ) from None
