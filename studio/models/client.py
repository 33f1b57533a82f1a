"""Builds a LangChain chat model from an agent's keys and the environment."""

import re
from difflib import get_close_matches
from typing import Any

import openai
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import ModelTimeoutError
from langchain_core.language_models import BaseChatModel

from studio.agent import Agent
from studio.config import settings
from studio.config.loading import load_team
from studio.config.team import Team
from studio.errors import ConfigError, show_as
from studio.models import network
from studio.models.adapting import model_name_of, without_parameters
from studio.models.choice import Choice, choices, plays_understudy
from studio.models.compatible import CompatibleChatOpenAI, adapted
from studio.models.failures import UNREACHABLE, diagnose, is_from_provider, secrets_of, status_of
from studio.models.understudy import consent
from studio.models.understudy.rules import Understudy
from studio.models.wrappers import unwrap
from studio.text import first_words, redacted

UNDERSTUDY_NOTICE = (
    "The understudy is playing: a keyless stand-in, not a language model. "
    "Set OPENAI_API_KEY or OPENAI_BASE_URL for a real one."
)
FIELDS = {name for key, field in CompatibleChatOpenAI.model_fields.items() for name in (key, field.alias)}
MAY_SKIP_REASONING = r"gpt-5\.\d+(-mini|-nano)?(-[\d-]+)?"
SDK_ARGUMENTS = {
    "prompt_cache_key",
    "prompt_cache_retention",
    "parallel_tool_calls",
    "response_format",
    "user",
}


def is_understudy(agent: Agent) -> bool:
    """Say whether the understudy is the first model to be asked."""
    return any(map(plays_understudy, choices(agent)[:1]))


def stands_in_unasked(agent: Agent) -> bool:
    """Say whether the understudy plays this agent only because there is no key."""
    return any(is_unasked(agent, choice) for choice in choices(agent))


def is_unasked(agent: Agent, choice: Any) -> bool:
    """Say whether this choice is the understudy, and neither the agent nor its project asked for it."""
    return plays_understudy(choice) and choice.name != "understudy" and not consent.is_allowed(agent.folder)


def has_understudy(team: Team) -> bool:
    """Say whether the understudy plays any of a team's agents."""
    return any(map(is_understudy, team.agents.values()))


def describe(agent: Agent) -> str:
    """Name an agent's models and where they are, with no key."""
    return ", then ".join(labels(agent)) or "those in its own graph"


def labels(agent: Agent) -> list[str]:
    """Name each model that may be asked, in order."""
    found = []
    for choice in choices(agent):
        if isinstance(choice, Choice):
            found.append(str(choice))
        else:
            found += [model_name_of(each.model) for each in unwrap(choice, agent)]
    return found


def chat_model(agent: Agent | str | None = None, **keys: Any) -> BaseChatModel:
    """Return a plain LangChain chat model, real or understudy, for graphs built by hand.

    `agent` is an Agent, or the name of one in the project's team. `keys` change its keys, such as
    `temperature`; any that an agent does not have are passed to the model. A list of models gives the first,
    with the others as its `.with_fallbacks()`. A failed request raises the provider's own error, which a
    notebook shows as one sentence.
    """
    settings.refresh()
    if isinstance(agent, str):
        team = load_team(None, Team)
        agent = team.agents[team.exact_name(agent)]
    if agent is None:
        folder = settings.project_root() / "llm_config"
        agent = Agent("chat_model", "unused", folder=folder if folder.is_dir() else None)
    agent = agent.but(**{key: keys.pop(key) for key in set(keys) & set(Agent.model_fields)})
    if not labels(agent):  # this also refuses what is no chat model
        raise ConfigError(f"{agent.name} is a graph, so its models are inside that graph.")
    models: list[Any] = []
    for choice in choices(agent):
        if isinstance(choice, Choice):
            models.append(with_explainer(build_model(agent, choice, **keys), choice))
        else:
            models.append(choice)
    first, *fallbacks = models
    return first.with_fallbacks(fallbacks) if fallbacks else first


class Explainer(BaseCallbackHandler):
    """Says what a server's failure means, as a run would. Any other error keeps its traceback."""

    run_inline = True

    def __init__(self, model: BaseChatModel, choice: Choice) -> None:
        self.choice = choice
        self.secrets = secrets_of(model)

    def on_llm_error(self, error: Any, **keys: Any) -> None:
        """Attach the sentence that a notebook shows in place of the traceback."""
        if is_from_provider(error) or isinstance(error, UNREACHABLE) or status_of(error):
            # This client keeps the time limit itself, while in a run the engine does.
            timed_out = isinstance(error, ModelTimeoutError | openai.APITimeoutError)
            _, cause = diagnose(TimeoutError() if timed_out else error, self.choice.key_name, *self.secrets)
            show_as(error, f"The model {self.choice} {cause}")


def with_explainer(model: BaseChatModel, choice: Choice) -> BaseChatModel:
    """Add an `Explainer` to any callbacks that the model was given."""
    if not plays_understudy(choice) and isinstance(model.callbacks, list | None):
        model.callbacks = [*(model.callbacks or ()), Explainer(model, choice)]
    return model


def build_model(agent: Agent, choice: Choice, *, for_engine: bool = False, **overrides: Any) -> BaseChatModel:
    """Build one of an agent's named models, or raise a `ConfigError` that says why it cannot be built."""
    keys = {key: value for key, value in agent.config.items() if key not in ("base_url", "api_key")}
    keys |= overrides
    if agent.temperature is not None:
        keys["temperature"] = agent.temperature
    if "temperature" in keys and "reasoning" not in keys and re.fullmatch(MAY_SKIP_REASONING, choice.name):
        keys.setdefault("reasoning_effort", "none")  # while it reasons, its temperature is silently dropped
    try:
        if choice.provider in ("openai", "understudy"):
            model = openai_model(choice, keys, agent, for_engine)
        else:
            model = other_provider_model(choice, keys)
    except ConfigError:
        raise
    except Exception as error:
        cause = first_words(redacted(re.sub(r"\[type=.*", "", str(error)), choice.key), 300)
        message = f"{agent.name}'s model cannot be set up: {cause}"
        raise ConfigError(message, agent=agent.name, key="model") from None
    return without_parameters(model, ruled_out(model, keys))


def ruled_out(model: BaseChatModel, keys: dict[str, Any]) -> set[str]:
    """Return the keys that the model does not take, according to LangChain's profile of it."""
    profile: Any = model.profile or {}
    levels = profile.get("reasoning_effort_levels", ["none"])
    cannot_skip = keys.get("reasoning_effort") == "none" and "none" not in levels
    unwanted = {"temperature"} if profile.get("temperature") is False else set()
    if profile.get("reasoning_output") is False or cannot_skip:
        unwanted.add("reasoning_effort")
    return unwanted & keys.keys()


def openai_model(choice: Choice, keys: dict[str, Any], agent: Agent, for_engine: bool) -> BaseChatModel:
    """Build the model for an OpenAI-compatible server, or for the understudy that stands in for one."""
    given: dict[str, Any] = {
        "timeout": None if for_engine else settings.Limits.read().timeout,
        "stream_chunk_timeout": None,  # its two minutes would overrule STUDIO_TIMEOUT
        "stream_usage": True,
        "require_finish_signal": True,
    }
    given |= {key: value for key, value in keys.items() if key in FIELDS}
    for key, value in keys.items():
        if key in FIELDS or value is None:
            continue
        if key in ("extra_headers", "extra_query"):
            field = key.replace("extra", "default")
            entries = {name: str(entry) for name, entry in value.items()}
        else:  # what the SDK does not know, such as a local server's top_k, goes into the request's body
            field = "model_kwargs" if key in SDK_ARGUMENTS else "extra_body"
            entries = {key: value}
        given[field] = {**(given.get(field) or {}), **entries}
    url = choice.base_url or "http://understudy.invalid/v1"
    if choice.provider == "understudy":
        # The engine knows which calls are to a user's tools. In a graph built by hand, any may be.
        transport = Understudy(agent.folder, may_call=for_engine or not is_unasked(agent, choice))
        given |= {"use_responses_api": False, **transport.clients()}
    else:
        given = network.clients(url, keys.get("openai_proxy"), for_engine=for_engine) | given
    given |= {**network.OWN_CLIENTS, "model": choice.name, "base_url": url, "api_key": choice.key or "none"}
    return CompatibleChatOpenAI(**given)


def other_provider_model(choice: Choice, keys: dict[str, Any]) -> BaseChatModel:
    """Build a model with LangChain's `init_chat_model`, without the keys that only OpenAI's client takes."""
    from langchain.chat_models import init_chat_model

    keys.pop("prompt_cache_key", None)
    if keys.get("reasoning_effort") == "none" and choice.provider not in ("azure_openai", "groq"):
        del keys["reasoning_effort"]  # the other classes have no such level
        if choice.provider == "ollama":
            keys.setdefault("reasoning", False)
    if choice.provider.startswith("google") and keys.get("max_retries") == 0:
        keys["max_retries"] = 1  # Google's client counts attempts
    keys |= {name: value for name, value in (("base_url", choice.base_url), ("api_key", choice.key)) if value}
    try:
        return adapted(init_chat_model(choice.name, model_provider=choice.provider, **keys))
    except ValueError as error:
        if not re.search("Unsupported (model_)?provider", str(error)):
            raise
        whole = f"{choice.provider}:{choice.name}"
        near = " Did you mean 'openai'?" if get_close_matches(choice.provider, ["openai"]) else ""
        raise ValueError(
            f"{choice.provider!r} is no provider.{near} "
            f"If {whole!r} is the model's own name, write openai:{whole}."
        ) from None
