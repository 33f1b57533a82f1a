"""Asks an agent's models, one after the other, with a time limit and the only layer of retries."""

import asyncio
import json
import os
import random
from collections.abc import Callable, Sequence
from copy import copy
from typing import Any
from weakref import WeakKeyDictionary

from langchain_core.messages import AIMessage

from studio import events
from studio.config.middleware import retries_by_itself, version_of
from studio.config.prompts import BRIEF
from studio.config.roles import Role
from studio.core.messages import Messages
from studio.errors import RunFailed, StudioError, log, notify
from studio.models import client, network
from studio.models.choice import Choice, choices, notify_once, plays_understudy
from studio.models.claude import is_claude
from studio.models.failures import TOO_LONG, is_bad_request, retry_after, status_of, was_cut
from studio.models.route import Route
from studio.models.wrappers import Unwrapped, unwrap
from studio.text import digest

ATTEMPTS = 3
FIRST_PAUSE = 0.5  # seconds
LONGEST_PAUSE = 120
BRIEF_IN_DIGESTS = "Add only one piece of advice of your own, in under 15 words."


class ModelFailed(RunFailed):
    """No model gave a reply."""

    error: Exception
    """Holds the provider's own error, for middleware to judge. It may quote a key, so it is never shown."""


class BadRequest(ModelFailed):
    """The request was refused, or could not be built, because of something that it holds."""

    too_long = False
    """Says that the request was too long for the model."""


class Model:
    """Holds a role's chat models, with its tools bound."""

    def __init__(self, role: Role, timeout: float, chosen: Sequence[Any] = ()) -> None:
        agent = role.agent
        self.agent = agent.name
        self.timeout = timeout
        self.routes: list[Route] = []
        """Lists the models in the order in which they are asked."""
        for choice in chosen or choices(agent):
            if isinstance(choice, Choice):
                built = client.build_model(agent, choice, for_engine=True, max_retries=0)
                self.routes.append(Route(role, Unwrapped(built), choice))
            else:
                self.routes += [Route(role, each) for each in unwrap(choice, agent)]
        all_named = all(route.choice for route in self.routes)
        self.server = digest(client.describe(agent) if all_named else agent.name)
        """Identifies the models and their addresses, so that what one agent learns of them holds for all."""
        self.setup = setup_of(role, self.routes)
        """Describes what a request depends on besides its messages."""
        self.distrusts_results = any(is_claude(it.model) or "claude" in it.name.lower() for it in self.routes)
        """Says that any words of the engine's must be in a user's turn, as Claude's documentation asks."""
        self.attempts = 1 if retries_by_itself(agent) else ATTEMPTS
        self._last_cut: str | None = None  # the thread of the last notice that input was cut

    def but(self, tools: Sequence[Any], settings: dict[str, Any], chat_model: Any = None) -> "Model":
        """Return a copy with what middleware has chosen: tools, settings, and perhaps another chat model."""
        model, role = copy(self), self.routes[0].role
        if chat_model is not None:
            model.routes = [Route(role, each) for each in unwrap(chat_model, role.agent)]
        model.routes = [route.but(tools, route.settings | settings) for route in model.routes]
        return model

    def for_aside(self) -> "Model":
        """Return a copy for a request outside the conversation, such as a verdict or a summary."""
        model = copy(self)
        model.routes = [route.but([], {}) for route in self.routes]
        for route in model.routes:
            route.schema = None
        return model

    async def ainvoke(
        self,
        request: Messages,
        *,
        thread_id: str = "",
        emit: Callable[..., Any] = lambda *_: None,
        streaming: bool = False,
        tool_choice: str | None = None,
        schema: dict[str, Any] | None = None,
    ) -> AIMessage:
        """Return the first reply that a model gives, or raise `RunFailed` once the last one has failed.

        `tool_choice` is a tool's name, or "any". With a `schema`, JSON is asked for, with no tools.
        """
        route, *fallbacks = self.routes
        request = request if request[0].content else request[1:]  # middleware may take the prompt away
        attempt = 1
        earlier = ""  # what became of the models before this one
        while True:
            bound = route.bind(tool_choice, schema)
            try:
                async with asyncio.timeout(self.timeout):
                    reply = await route.send(bound, request, emit if streaming else None)
                break
            except StudioError:
                raise  # these are the scripted model's own words
            except Exception as caught:
                error = caught
            may_retry, cause = route.diagnose(error)
            failure = f"the model {route.label} {cause}"
            reason = failure.partition("; ")[0]  # without the advice
            pause = retry_after(error) or FIRST_PAUSE * 2 ** (attempt - 1) * random.uniform(0.75, 1)
            if may_retry and attempt < self.attempts and pause <= LONGEST_PAUSE:
                emit(events.Retry, reason)
                log(f"{self.agent} tries again in {pause:.1f} s, because {reason}.")
                await asyncio.sleep(pause)
                attempt += 1
            elif fallbacks and isinstance(error, route.given.falls_back_on):
                route, *fallbacks = fallbacks
                emit(events.Retry, f"{reason}, so {route.label} takes the call")
                notify_once(f"{route.label} takes a call, because {failure}")
                earlier = f" Before it, {failure}{earlier}"
                attempt = 1
            else:
                who = f"{self.agent} (thread {thread_id})" if thread_id else self.agent
                tries = f" after {attempt} tries" if attempt > 1 else ""
                stop = as_run_failure(f"{who} stopped{tries}: {failure}{earlier}", error, cause)
                stop.error = error
                raise stop from None
        if not reply.response_metadata.get("model_name"):
            reply.response_metadata["model_name"] = route.name
        self._warn_if_input_was_cut(route, request, reply, thread_id)
        return reply

    def _warn_if_input_was_cut(
        self, route: Route, request: Messages, reply: AIMessage, thread_id: str
    ) -> None:
        read = reply.usage_metadata["input_tokens"] if reply.usage_metadata else 0
        if thread_id != self._last_cut and was_cut(request, read):
            self._last_cut = thread_id
            notify(
                f"{self.agent}'s input was cut: the model {route.label} read only {read:,} tokens of it. "
                "Raise the server's context (OLLAMA_CONTEXT_LENGTH in Ollama), or set max_history."
            )


def as_run_failure(message: str, error: Exception, cause: str) -> ModelFailed:
    """Make the error that stops a run. It is a `BadRequest` if leaving out messages might help."""
    if cause != TOO_LONG and not is_bad_request(error):
        return ModelFailed(message)
    failure = BadRequest(message)
    failure.too_long = cause == TOO_LONG or status_of(error) == 413
    return failure


def setup_of(role: Role, routes: list[Route]) -> str:
    """Describe a role's models and tools, for a retake to compare. The text holds no key or address."""
    agent = role.agent
    private = ("api_key", "base_url", "default_headers", "extra_headers", "openai_proxy")
    config = {key: value for key, value in agent.config.items() if key not in private}
    temperature = agent.temperature
    if temperature is None:  # a model that the user built has one of its own
        temperature = next(
            (getattr(each.model, "temperature", None) for each in routes if not each.choice), None
        )
    # The engine's own wording is no part of a team, so it is digested as the stored runs have it.
    tools = json.dumps(role.schemas, sort_keys=True, default=str).replace(BRIEF, BRIEF_IN_DIGESTS)
    setup = {
        "model": [model if isinstance(model, str) else "given in Python" for model in agent.models],
        "answering": ["understudy" if plays_understudy(route.choice) else route.name for route in routes],
        "temperature": temperature,
        "config": digest(json.dumps(config, sort_keys=True, default=lambda value: type(value).__name__)),
        "tools": digest(tools),
    }
    if agent.middleware:  # which may replace the prompt, so the agent's own is noted too
        setup["middleware"] = digest(str([role.prompt, *map(version_of, agent.middleware)]))
    return json.dumps(setup)


_models: WeakKeyDictionary[Role, tuple[Any, Model]] = WeakKeyDictionary()


def model_for(role: Role, timeout: float) -> Model:
    """Return a role's model, which is made anew only when a setting has changed."""
    named = [choice for choice in choices(role.agent) if isinstance(choice, Choice)]
    settings = (named, timeout, os.getpid(), network.environment())
    if role not in _models or _models[role][0] != settings:
        _models[role] = settings, Model(role, timeout)
    return _models[role][1]
