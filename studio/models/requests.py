"""Asking an agent's models: with a time limit, the only layer of retries, and one after the other."""

import asyncio
import json
import os
import random
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from langchain_core.messages import AIMessage

from studio import events
from studio.config.roles import Role
from studio.core.messages import Messages
from studio.errors import RunFailed, StudioError, log, notify
from studio.models import client, network
from studio.models.choice import Choice, choices, notify_once, plays_understudy
from studio.models.failures import TOO_LONG, is_bad_request, retry_after, status_of, was_cut
from studio.models.route import Route
from studio.models.wrappers import Unwrapped, unwrap
from studio.text import digest

ATTEMPTS = 3
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 120  # seconds


class GaveUp(Exception):
    """One model has failed for good."""

    def __init__(self, error: Exception, cause: str, attempts: int) -> None:
        self.error, self.cause = error, cause
        self.tries = f" after {attempts} tries" if attempts > 1 else ""


class BadRequest(RunFailed):
    """The request was refused, or could not be built, because of something that it holds."""

    too_long = False


class Model:
    """A role's chat models, with its prompt and tools bound."""

    def __init__(self, role: Role, timeout: float) -> None:
        agent, self.timeout = role.agent, timeout
        self.agent = agent.name
        self.routes: list[Route] = []
        for choice in choices(agent):
            if isinstance(choice, Choice):
                built = client.build_model(agent, choice, for_engine=True, max_retries=0)
                self.routes.append(Route(role, Unwrapped(built), choice))
            else:
                self.routes += [Route(role, each) for each in unwrap(choice, agent)]
        # Agents with the same `server` are served alike, so what one learns about it holds for all.
        by_name = all(each.choice for each in self.routes)
        self.server = digest(client.describe(agent) if by_name else agent.name)
        self.setup = setup_of(role, self.routes)
        self.last_cut: str | None = None  # the thread of the last notice that input was cut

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
        """`tool_choice` is a tool's name, or "any". With a `schema`, JSON is asked for, with no tools."""
        earlier, routes = "", iter(self.routes)
        route = next(routes)
        while True:
            bound = route.bound(tool_choice, schema)
            send = partial(route.send, bound, request, emit if streaming else None, True)
            try:
                reply = await self._persist(route, send, emit)
            except GaveUp as failed:
                told = f"the model {route.where} {failed.cause}"
                if not isinstance(failed.error, route.given.passes_on) or not (spare := next(routes, None)):
                    who = f"{self.agent} (thread {thread_id})" if thread_id else self.agent
                    text = f"{who} stopped{failed.tries}: {told}{earlier}"
                    if failed.cause != TOO_LONG and not is_bad_request(failed.error):
                        raise RunFailed(text) from None
                    refusal = BadRequest(text)
                    refusal.too_long = failed.cause == TOO_LONG or status_of(failed.error) == 413
                    raise refusal from None
                emit(events.Retry, f"{told.partition('; ')[0]}, so {spare.where} takes the call")
                notify_once(f"{spare.where} takes a call, because {told}")
                route, earlier = spare, f" Before it, {told}{earlier}"
            else:
                if not reply.response_metadata.get("model_name"):
                    reply.response_metadata["model_name"] = route.name
                self._notice_cut_input(route, request, reply, thread_id)
                return reply

    async def _persist(
        self, route: Route, send: Callable[[], Awaitable[AIMessage]], emit: Callable[..., Any]
    ) -> AIMessage:
        attempt = 0
        while True:
            try:
                async with asyncio.timeout(self.timeout):
                    return await send()
            except StudioError:
                raise  # the scripted model's own words
            except Exception as error:
                attempt += 1
                may_pass, cause = route.diagnose(error)
                pause = retry_after(error) or FIRST_PAUSE * 2 ** (attempt - 1) * random.uniform(0.75, 1)
                if not may_pass or attempt == ATTEMPTS or not pause <= LONGEST_PAUSE:
                    raise GaveUp(error, cause, attempt) from None
            emit(events.Retry, reason := f"the model {route.where} {cause.partition('; ')[0]}")
            log(f"{self.agent} tries again in {pause:.1f} s, because {reason}.")
            await asyncio.sleep(pause)

    def _notice_cut_input(self, route: Route, request: Messages, reply: AIMessage, thread_id: str) -> None:
        read = reply.usage_metadata["input_tokens"] if reply.usage_metadata else 0
        if thread_id != self.last_cut and was_cut(request, read):
            self.last_cut = thread_id
            notify(
                f"{self.agent}'s input was cut: the model {route.where} read only {read:,} tokens of it. "
                "Raise the server's context (OLLAMA_CONTEXT_LENGTH in Ollama), or set max_history."
            )


def setup_of(role: Role, routes: list[Route]) -> str:
    """What a request depends on besides its messages, for a retake to compare. It holds no key or address."""
    agent, private = role.agent, ("api_key", "base_url", "default_headers", "extra_headers", "openai_proxy")
    config = {key: value for key, value in agent.config.items() if key not in private}
    setup = {
        "model": [model if isinstance(model, str) else "given in Python" for model in agent.models],
        "answering": ["understudy" if plays_understudy(each.choice) else each.name for each in routes],
        "temperature": agent.temperature if agent.temperature is not None else own_temperature(routes),
        "config": digest(json.dumps(config, sort_keys=True, default=lambda it: type(it).__name__)),
        "tools": digest(json.dumps(role.schemas, sort_keys=True, default=str)),
    }
    return json.dumps(setup)


def own_temperature(routes: list[Route]) -> float | None:
    return next((getattr(each.model, "temperature", None) for each in routes if not each.choice), None)


made: WeakKeyDictionary[Role, tuple[Any, Model]] = WeakKeyDictionary()


def model_for(role: Role, timeout: float) -> Model:
    """The role's model, made anew only when a setting has changed."""
    named = [choice for choice in choices(role.agent) if isinstance(choice, Choice)]
    setting = (named, timeout, os.getpid(), [os.environ.get(name) for name in network.VARIABLES])
    if role not in made or made[role][0] != setting:
        made[role] = setting, Model(role, timeout)
    return made[role][1]
