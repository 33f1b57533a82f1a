"""From an agent's keys and the environment to a LangChain chat model."""

import re
from typing import Any

import httpx2
import openai
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.exceptions import ModelError, ModelTimeoutError
from langchain_core.language_models import BaseChatModel
from pydantic import SecretStr

from studio.agent import Agent
from studio.config import settings
from studio.config.loading import load_team
from studio.config.team import Team
from studio.errors import ConfigError, show_as
from studio.models import network
from studio.models.adapting import model_name_of
from studio.models.choice import Choice, choices, plays_understudy
from studio.models.compatible import CompatibleChatOpenAI, adapted
from studio.models.failures import UNREACHABLE, diagnose, diagnose_route, status_of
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
IN_THE_SDK = {"prompt_cache_key", "prompt_cache_retention", "parallel_tool_calls", "response_format", "user"}


def is_understudy(agent: Agent) -> bool:
    """Whether the understudy is the first to be asked."""
    return any(map(plays_understudy, choices(agent)[:1]))


def stands_in_unasked(agent: Agent) -> bool:
    """Whether the understudy plays this agent only because there is no key."""
    return any(is_unasked(agent, choice) for choice in choices(agent))


def is_unasked(agent: Agent, choice: Any) -> bool:
    return plays_understudy(choice) and choice.name != "understudy" and not consent.is_allowed(agent.folder)


def has_understudy(team: Team) -> bool:
    return any(map(is_understudy, team.agents.values()))


def describe(agent: Agent) -> str:
    """The agent's models and where they are, with no key."""
    return ", then ".join(labels(agent)) or "those in its own graph"


def labels(agent: Agent) -> list[str]:
    """One for each model that may be asked, in order."""
    found = []
    for choice in choices(agent):
        if isinstance(choice, Choice):
            found.append(str(choice))
        else:
            found += [model_name_of(each.model) for each in unwrap(choice, agent)]
    return found


def chat_model(agent: Agent | str | None = None, **keys: Any) -> BaseChatModel:
    """A plain LangChain chat model, real or understudy, for graphs built by hand.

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
    if not labels(agent):  # which also refuses what is no chat model
        raise ConfigError(f"{agent.name} is a graph, so its models are inside that graph.")
    models: list[Any] = [
        explained(build_model(agent, choice, **keys), choice) if isinstance(choice, Choice) else choice
        for choice in choices(agent)
    ]
    return models[0].with_fallbacks(models[1:]) if models[1:] else models[0]


class Explainer(BaseCallbackHandler):
    """Says what a server's failure means, as a run would. Any other error keeps its traceback."""

    run_inline = True

    def __init__(self, model: BaseChatModel, choice: Choice) -> None:
        own = vars(model)
        self.choice, self.own_proxy = choice, own.get("openai_proxy")
        self.secrets = [each.get_secret_value() for each in own.values() if isinstance(each, SecretStr)]
        self.secrets += (own.get("default_headers") or {}).values()

    def on_llm_error(self, error: BaseException, **_: Any) -> None:
        of_a_server = (ModelError, openai.APIError, *UNREACHABLE)
        if isinstance(error, Exception) and (isinstance(error, of_a_server) or status_of(error)):
            show_as(error, f"The model {self.choice} {self.cause(error)}")

    def cause(self, error: Exception) -> str:
        if isinstance(error, ModelTimeoutError | openai.APITimeoutError):
            error = TimeoutError()  # this client keeps the time limit itself, where the engine's has none
        url = self.choice.base_url if self.choice.provider == "openai" else None
        proxy = network.proxy_for(url, self.own_proxy) if url else None
        on_the_way = diagnose_route(error, proxy.variable if proxy else None)
        return (on_the_way or diagnose(error, self.choice.key_name, *self.secrets))[1]


def explained(model: BaseChatModel, choice: Choice) -> BaseChatModel:
    """The model, with an `Explainer` beside any callbacks that it was given."""
    if not plays_understudy(choice) and isinstance(model.callbacks, list | None):
        model.callbacks = [*(model.callbacks or ()), Explainer(model, choice)]
    return model


def build_model(agent: Agent, choice: Choice, for_engine: bool = False, **overrides: Any) -> BaseChatModel:
    keys = {key: value for key, value in agent.config.items() if key not in ("base_url", "api_key")}
    keys |= overrides
    if agent.temperature is not None:
        keys["temperature"] = agent.temperature
    if "temperature" in keys and "reasoning" not in keys and re.fullmatch(MAY_SKIP_REASONING, choice.name):
        keys.setdefault("reasoning_effort", "none")  # while it reasons, its temperature is silently dropped

    def with_keys(keys: dict[str, Any]) -> BaseChatModel:
        if choice.provider in ("openai", "understudy"):
            return compatible(choice, keys, agent, for_engine)
        return other_provider(choice, dict(keys))

    try:
        model = with_keys(keys)
        if unwanted := ruled_out(model, keys):
            model = with_keys({key: value for key, value in keys.items() if key not in unwanted})
    except ConfigError:
        raise
    except Exception as error:
        cause = first_words(redacted(re.sub(r"\[type=.*", "", str(error)), choice.key), 300)
        raise ConfigError(
            f"{agent.name}'s model cannot be set up: {cause}", agent=agent.name, key="model"
        ) from None
    return model


def ruled_out(model: BaseChatModel, keys: dict[str, Any]) -> set[str]:
    """The keys that LangChain's profile of the model says it does not take. The server has the last word."""
    profile: Any = model.profile or {}
    levels = profile.get("reasoning_effort_levels", ["none"])
    cannot_skip = keys.get("reasoning_effort") == "none" and "none" not in levels
    unwanted = {"temperature"} if profile.get("temperature") is False else set()
    if profile.get("reasoning_output") is False or cannot_skip:
        unwanted.add("reasoning_effort")
    return unwanted & keys.keys()


def compatible(choice: Choice, keys: dict[str, Any], agent: Agent, for_engine: bool) -> BaseChatModel:
    fields = {
        "timeout": None if for_engine else settings.Limits.read().timeout,
        "stream_usage": True,
        "require_finish_signal": True,
    }
    given: dict[str, Any] = fields | {key: value for key, value in keys.items() if key in FIELDS}
    given.setdefault("stream_chunk_timeout", None)  # its two minutes would overrule STUDIO_TIMEOUT
    rest = {key: value for key, value in keys.items() if key not in FIELDS and value is not None}
    for part in ("headers", "query"):
        if extra := rest.pop(f"extra_{part}", None):
            as_text = {name: str(value) for name, value in extra.items()}
            given[f"default_{part}"] = {**(given.get(f"default_{part}") or {}), **as_text}
    known_to_sdk = {key: rest.pop(key) for key in IN_THE_SDK & set(rest)}
    given["model_kwargs"] = given.get("model_kwargs", {}) | known_to_sdk
    given["extra_body"] = given.get("extra_body", {}) | rest or None  # such as a local server's top_k
    url = choice.base_url or "http://understudy.invalid/v1"
    if choice.provider == "understudy":
        # The engine knows which calls are to a user's tools. In a graph built by hand, any may be.
        transport = Understudy(agent.folder, may_call=for_engine or not is_unasked(agent, choice))
        given |= {"use_responses_api": False, "http_client": httpx2.Client(transport=transport)}
        given["http_async_client"] = httpx2.AsyncClient(transport=transport)
    else:
        given = network.clients(network.proxy_for(url, keys.get("openai_proxy")), shared=for_engine) | given
    given |= {**network.OWN_CLIENTS, "model": choice.name, "base_url": url, "api_key": choice.key or "none"}
    return CompatibleChatOpenAI(**given)


def other_provider(choice: Choice, keys: dict[str, Any]) -> BaseChatModel:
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
        if "Unsupported provider" not in str(error) and "Unsupported model_provider" not in str(error):
            raise
        whole = f"{choice.provider}:{choice.name}"
        raise ValueError(
            f"{choice.provider!r} is no provider. If {whole!r} is the model's own name, write openai:{whole}."
        ) from None
