"""Recording what a model call used, also where a user's graph or middleware makes it out of our sight."""

import asyncio
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import LLMResult

from studio import events
from studio.core.tasks import Task
from studio.errors import ConfigError
from studio.features.budgets import begin_call, count_call
from studio.features.shared.turn import StoredTurn
from studio.models.understudy import consent
from studio.storage.event_loop import running_loop
from studio.text import storable
from studio.usage import ModelCall

CACHE_WRITES = ("cache_creation", "ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")


def fields_of_call(agent: str, reply: AIMessage, start: float, model: str = "") -> dict[str, Any]:
    """Read from a reply that has just come the model and the tokens of its `ModelCall`."""
    tokens: Mapping = reply.usage_metadata or {}
    details = tokens.get("input_token_details", {})
    made = {
        "agent": agent,
        "model": reply.response_metadata.get("model_name") or model,
        "start": start,
        "end": time.time(),
        "input_tokens": tokens.get("input_tokens", 0),
        "cached_tokens": details.get("cache_read", 0),
        "output_tokens": tokens.get("output_tokens", 0),
    }
    if written := sum(details.get(key) or 0 for key in CACHE_WRITES):
        made["cache_write_tokens"] = written
    return made


def note_call(
    turn: StoredTurn,
    task: Task,
    reply: AIMessage,
    start: float,
    prompt: str,
    *,
    model: str = "",
    trimmed: int = 0,
) -> dict[str, Any]:
    """Count an answered call and emit its usage. Returns the fields of its `ModelCall` as they are stored."""
    agent = task.role.agent
    made = fields_of_call(agent.name, reply, start, model)
    made["trimmed"] = trimmed
    count_call(turn, task.emit(events.Usage, ModelCall(**made, system_prompt=prompt)).call)
    if not agent.graph:
        made["setup"] = turn.saver.add_prompt(turn.models[agent.name].setup)
    return {**made, "system_prompt": turn.saver.add_prompt(prompt)}


class Meter(BaseCallbackHandler):
    """Counts the calls of any LangChain chat model that has it as a callback, and hands each to `keep`."""

    raise_error = run_inline = True

    def __init__(self, turn: StoredTurn, task: Task, keep: Callable[[dict[str, Any]], None]) -> None:
        self.turn, self.task, self.keep, self.loop = turn, task, keep, asyncio.get_running_loop()
        self.begun: dict[UUID, tuple[float, str, str]] = {}

    def on_turns_loop(self, work: Callable[[], object]) -> None:
        """Do some work where the turn lives, and wait for it. A model may be called on any thread."""
        done: Future[object] = Future()

        def run() -> None:
            try:
                done.set_result(work())
            except Exception as error:
                done.set_exception(error)

        if running_loop() is self.loop:
            run()
        else:
            self.loop.call_soon_threadsafe(run)
        done.result()

    def on_chat_model_start(
        self, serialized: Any, messages: list[list[BaseMessage]], *, run_id: UUID, **keys: Any
    ) -> None:
        """Let a call begin if the budget allows, and keep its system prompt until it ends."""
        self.on_turns_loop(lambda: begin_call(self.turn))
        prompt = "\n\n".join(str(each.text) for each in messages[0] if each.type == "system")
        model = (keys.get("metadata") or {}).get("ls_model_name") or "unknown"
        self.begun[run_id] = time.time(), storable(prompt), model

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        """Forget a call that got no reply."""
        if run_id in self.begun:
            self.on_turns_loop(lambda: self.end(run_id, None))

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **_: Any) -> None:
        """Have a finished call recorded."""
        if run_id in self.begun:
            reply: Any = response.generations[0][0]
            self.on_turns_loop(lambda: self.end(run_id, reply.message))
            # These models are out of our sight, so the understudy shows only once it has answered.
            is_understudy = reply.message.response_metadata.get("model_name") == "understudy"
            if self.turn.is_job and is_understudy and not consent.is_allowed(self.task.role.agent.folder):
                raise ConfigError(f"The understudy may not answer a real job. {consent.HOW}")

    def end(self, run_id: UUID, reply: AIMessage | None) -> None:
        """Record a call, if it was answered."""
        self.turn.in_flight -= 1
        start, prompt, model = self.begun.pop(run_id)
        if reply:
            self.keep(note_call(self.turn, self.task, reply, start, prompt, model=model))
