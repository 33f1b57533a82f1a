"""Asking a real provider: streaming its text, repairing its reply, and recording what the call used.

Earlier features steer a call by its `model_settings`:

    tool_choice  the name of a tool that the model must call, or "any"
    schema       a JSON schema for the reply, which is then asked for with no tools on offer
    reminder     words to put at the end of the request. They are stored with the reply, and sent again.
    is_remark    the reminder only remarks on the last result, and may stand below it
    aside        the request is no part of the agent's conversation, and offers no tools
    hold_back    the text may yet be refused, so it is not streamed
    trimmed      how many of the oldest messages were left out, to be recorded
"""

import time
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage

from studio import events
from studio.core.hooks import Answer, ModelHandler, ModelRequest, ModelResponse, TaskHandler
from studio.core.messages import Messages, note_of
from studio.core.tasks import Task
from studio.features.budgets import begin_call
from studio.features.shared.metering import note_call
from studio.features.shared.responses import response_for
from studio.features.shared.turn import StoredFeature, StoredTurn
from studio.models.repair import repair
from studio.storage.content import with_remark
from studio.text import match, readable


class ModelCalls(StoredFeature):
    """Stands between the core and ../models, which retries and falls back."""

    def __init__(self, turn: StoredTurn) -> None:
        super().__init__(turn)
        self.streamed: set[tuple[str, int]] = set()  # the task and the position of each reply that was

    async def awrap_model_call(self, request: ModelRequest, handler: ModelHandler) -> ModelResponse:
        """Send the request, and count it. Raises `RunFailed` if no model answers."""
        task, turn, settings = request.task, self.turn, dict(request.model_settings)
        reminder, hold_back = settings.pop("reminder", ""), settings.pop("hold_back", False)
        trimmed, start = settings.pop("trimmed", 0), time.time()
        is_remark = settings.pop("is_remark", False) and not request.model.distrusts_results
        note = {"reminder": reminder, "reminder_is_remark": is_remark}
        if settings.pop("aside", False):
            request = request.override(model=request.model.for_aside())
        if not hold_back:
            self.streamed.add((task.id, len(task.history)))

        def emit(event: Any, *fields: Any) -> None:
            if not (hold_back and event is events.Tokens):
                task.emit(event, *fields)

        settings |= {"thread_id": task.thread_id, "emit": emit, "streaming": turn.streaming}
        request = request.override(messages=with_reminders(request.messages, note), model_settings=settings)
        begin_call(turn)
        try:
            raw = (await handler(request)).message
        finally:
            turn.in_flight -= 1

        made = note_call(turn, task, raw, start, readable(request.system_prompt), trimmed=trimmed)
        tools = task.role.tools
        reply, ending, call_errors = repair(raw, task.history, may_call=not task.stateless, tools=tools)
        for call in reply.tool_calls:
            call["name"] = match(call["name"], tools) or call["name"]  # in any letter case
        return response_for(reply, ending, note=note | {"model_calls": [made]}, call_errors=call_errors)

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


def with_reminders(messages: Messages, newest: dict[str, Any]) -> Messages:
    """Put each reminder where it stood when it was first sent, so that a request begins with the last one.

    One that says what to write or call is in a user's turn, as a model may distrust a tool's result.
    """
    sent: list[BaseMessage] = []
    last = ""  # the type of the last message, unless a request has ended on it
    for message in (*messages, None):
        note = note_of(message) if message else newest
        words = note.get("reminder")
        if words and (last == "human" or (last == "tool" and note.get("reminder_is_remark"))):
            sent[-1] = with_remark(sent[-1], words)
        elif words:
            sent.append(HumanMessage(words))
        if message and "set_aside" not in note_of(message):  # a model would only build on such a draft
            sent.append(message)
        last = message.type if message else ""
    return sent
