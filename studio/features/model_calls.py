"""Asking a real provider: streaming its text, repairing its reply, and recording what the call used.

Earlier features steer a call by its `model_settings`:

    tool_choice  the name of a tool that the model must call, or "any"
    schema       a JSON schema for the reply, which is then asked for with no tools on offer
    reminder     words to put at the end of this request alone. They are not stored.
    hold_back    the text may yet be refused, so it is not streamed
    trimmed      how many of the oldest messages were left out, to be recorded
"""

import time
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage

from studio import events
from studio.core.hooks import Answer, ModelHandler, ModelRequest, ModelResponse, TaskHandler
from studio.core.messages import Messages, note_of
from studio.core.tasks import Task
from studio.errors import RunFailed
from studio.features.shared.responses import response_for
from studio.features.shared.turn import StoredFeature, StoredTurn
from studio.models.repair import repair
from studio.models.requests import BadRequest
from studio.storage.content import with_remark
from studio.text import match
from studio.usage import ModelCall


class ModelCalls(StoredFeature):
    """Stands between the core and ../models, which retries and falls back."""

    def __init__(self, turn: StoredTurn) -> None:
        super().__init__(turn)
        self.streamed: set[tuple[str, int]] = set()  # the task and the position of each reply that was

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """Send the request. A provider's failure stops the turn, and never reaches a caller as a report."""
        task, turn, settings = request.task, self.turn, dict(request.model_settings)
        reminder, hold_back = settings.pop("reminder", ""), settings.pop("hold_back", False)
        trimmed, messages, start = settings.pop("trimmed", 0), list(request.messages), time.time()
        if reminder:  # not a message of its own, which some providers refuse after a tool's result
            messages[-1] = with_remark(messages[-1], reminder)
        if not hold_back:
            self.streamed.add((task.id, len(task.history)))

        def emit(event: Any, *fields: Any) -> None:
            if not (hold_back and event is events.Tokens):
                task.emit(event, *fields)

        settings |= {"thread_id": task.thread_id, "emit": emit, "streaming": turn.streaming}
        try:
            raw = (await handler(request.override(messages=messages, model_settings=settings))).message
        except BadRequest:
            raise  # history.py may try again with less
        except RunFailed as failure:
            raise turn.stop(failure) from None

        made = note_call(turn, task, raw, start, request.system_prompt, trimmed=trimmed)
        made["setup"] = turn.saver.add_prompt(request.model.setup)
        tools = task.role.tools
        reply, ending, call_errors = repair(raw, task.history, may_call=not task.stateless, tools=tools)
        for call in reply.tool_calls:
            call["name"] = match(call["name"], tools) or call["name"]  # in any letter case
        return response_for(reply, ending, note={"model_calls": [made]}, call_errors=call_errors)

    async def acheck_answer(self, answer: Answer) -> None:
        """Show an answer that was not streamed, now that every check has passed."""
        task = answer.task
        if self.turn.streaming and (task.id, len(task.history)) not in self.streamed:
            task.emit(events.Tokens, answer.text)

    async def awrap_task(self, task: Task, handler: TaskHandler) -> Messages:
        """A stateless agent has no thread, so have its calls recorded in its caller's."""
        history = await handler(task)
        if task.stateless:
            made = [call for message in history for call in note_of(message).get("model_calls", ())]
            note_of(history[-1]).setdefault("for_caller", {})["model_calls"] = made
        return history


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
    """Emit the usage of an answered call, and return the fields of its `ModelCall` as they are stored."""
    tokens: Mapping = reply.usage_metadata or {}
    made = {
        "agent": task.role.agent.name,
        "model": reply.response_metadata.get("model_name") or model,
        "start": start,
        "end": time.time(),
        "input_tokens": tokens.get("input_tokens", 0),
        "cached_tokens": tokens.get("input_token_details", {}).get("cache_read", 0),
        "output_tokens": tokens.get("output_tokens", 0),
        "trimmed": trimmed,
    }
    task.emit(events.Usage, ModelCall(**made, system_prompt=prompt))
    return {**made, "system_prompt": turn.saver.add_prompt(prompt)}
