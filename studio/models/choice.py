"""Chooses an agent's models from its keys and the environment."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from langchain_core.runnables import Runnable

from studio.agent import DEFAULT_MODEL, Agent
from studio.config import settings
from studio.errors import ConfigError, notify
from studio.text import redacted

OPENAI = "https://api.openai.com/v1"
notify_once = lru_cache(maxsize=256)(notify)


@dataclass(frozen=True, repr=False)
class Choice:
    """Describes a model that was given by name, under the current settings."""

    provider: str
    """Holds "understudy", "openai", or a prefix that `init_chat_model` knows."""
    name: str
    """Names the model on its server."""
    base_url: str | None = None
    """Gives the server's address, unless it is the provider's default."""
    key: str | None = None
    """Holds the key to send."""
    key_name: str = "its key"
    """Tells the user where the key came from."""

    def __str__(self) -> str:
        """Name the model and where it is, with no key."""
        if self.provider == "understudy":
            return "understudy"
        name = self.name if self.provider == "openai" else f"{self.provider}:{self.name}"
        return redacted(f"{name} at {self.base_url.partition('?')[0]}") if self.base_url else name


def plays_understudy(choice: Choice | Runnable | None) -> bool:
    """Say whether the understudy answers for this choice."""
    return isinstance(choice, Choice) and choice.provider == "understudy"


def choices(agent: Agent, *, as_named: bool = False) -> list[Choice | Runnable]:
    """Return an agent's models, in the order in which they are asked.

    `STUDIO_MODEL` replaces those that are given by name. With `as_named`, only the understudy does.
    """
    forced = settings.get("STUDIO_MODEL") or ""
    if as_named and forced.lower() != "understudy":
        forced = ""
    found: list[Any] = []
    first_provider = None
    for model in agent.models:
        if not isinstance(model, str):
            found.append(model)
            continue
        for provider, name in parse_model_names(forced or model, agent):
            first_provider = first_provider or provider
            choice = choose(agent, provider, name, own_server=provider == first_provider)
            if choice not in found:
                found.append(choice)
    if all(map(plays_understudy, found)):
        return found[:1]
    # The understudy stands in for a model with no key, but never beside a real one unless it is named.
    for choice in filter(plays_understudy, found.copy()):
        if choice.name == "understudy":
            notify_once(
                "The understudy is in a list of models. What it answers comes from no language model."
            )
        else:
            notify_once(f"{choice.name} is left out of a list of models: OPENAI_API_KEY is not set.")
            found.remove(choice)
    return found


def parse_model_names(text: str, agent: Agent) -> list[tuple[str, str]]:
    """Return the provider and name of each model in a text such as `openai:a, b`."""
    names = []
    for spec in text.strip().strip("[]").split(","):
        provider, colon, name = spec.strip().partition(":")
        names.append((provider.lower(), name.strip()) if colon else ("openai", provider))
        if not all(names[-1]):
            message = f"{text!r} lacks a model's name. Write one such as {DEFAULT_MODEL}."
            raise ConfigError(message, agent=agent.name, key="model")
    return names


def choose(agent: Agent, provider: str, name: str, *, own_server: bool) -> Choice:
    """Find a model's address and key. The agent's own are used only with `own_server`."""
    if name.lower() == "understudy":
        return Choice("understudy", "understudy")
    own_url = key = key_name = None
    if own_server:
        own_url = agent.base_url or agent.config.get("base_url")
        key_name = agent.api_key_env
        key = settings.get(key_name) if key_name else agent.config.get("api_key")
    if key_name and not key:
        message = f"{agent.name} takes its key from {key_name}, which is not set. Add it to .env."
        raise ConfigError(message, agent=agent.name, key="api_key_env")
    if provider != "openai":
        return Choice(provider, name, own_url, key, key_name or "its key")
    if own_url:  # the OpenAI key never goes to an agent's own server
        return Choice(provider, name, own_url, key, key_name or "the key named in api_key_env")
    variable = "OPENAI_BASE_URL" if settings.get("OPENAI_BASE_URL") else "OPENAI_API_BASE"
    url = settings.get(variable)
    key = key or settings.get("OPENAI_API_KEY")
    key_name = key_name or "OPENAI_API_KEY"
    if url and not re.fullmatch(r"https?://\S+", url):
        raise ConfigError(f"{variable} is not an address. Write one such as http://localhost:8000/v1.")
    if key and not (key.isascii() and key.isprintable()):
        raise ConfigError(f"{key_name} holds a character that no key has. Paste it again.")
    if not (url or key):
        return Choice("understudy", name)
    return Choice("openai", name, url or OPENAI, key, key_name)
