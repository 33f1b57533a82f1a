"""One request to an agent's model: what its contracts add to it, and sending it within the turn's budget."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, SystemMessage

from studio import events
from studio.core.messages import Messages, find_last, kind_of, succeeded
from studio.engine.context import Halt, Task, Turn
from studio.engine.contracts import by_schema, must_call, sections
from studio.engine.trimming import as_sent, count_trimmed, left_out_in, to_leave_out
from studio.errors import RunFailed, notify
from studio.models.requests import BadRequest
from studio.storage.content import with_paragraph
from studio.usage import ModelCall


@dataclass
class Form:
    """What a reply must be like. For an agent with no contract, it is anything."""

    last_words: str = ""  # added to this request alone, and not stored
    schema: dict[str, Any] | None = None
    tool_choice: str | None = None
    held_back: bool = True  # text that may yet be refused is not streamed


def form_for(task: Task, history: Messages, duty: must_call.Duty, spawned: Mapping[str, str]) -> Form:
    turn, agent = task.turn, task.role.agent
    ignores_tool_choice = turn.models[agent.name].server in turn.ignoring_tool_choice
    if duty.due and (ignores_tool_choice or duty.misses >= must_call.TRIES - 1):
        return Form(*by_schema.ask_for_arguments(duty, spawned))
    if duty.due:
        return Form(tool_choice=duty.tool_choice())
    if duty.lifted:
        return Form()
    if duty.optional and ignores_tool_choice:
        return Form(*by_schema.ask_whom(task.role, duty.optional))
    if agent.sections:
        correction = str(history[-1].text) if kind_of(history[-1]) == "correction" else ""
        return Form(sections.Sections(task.role, turn.roles, history).reminder(correction))
    return Form(held_back=agent.check_output is not None)


async def ask_model(task: Task, history: Messages, form: Form) -> tuple[AIMessage, dict[str, Any]]:
    """The model's raw reply, and what to put in its note about the request."""
    turn, agent, model = task.turn, task.role.agent, task.turn.models[task.role.agent.name]
    skip, start = count_trimmed(history, agent.max_history, find_last(history, "task")), time.time()
    left_out, newly = left_out_in(history), dict[str, str]()

    def emit(event: Any, *fields: Any) -> None:
        if not (form.held_back and event is events.Tokens):
            task.emit(event, *fields)

    count_call(turn)
    while True:
        # A draft with no fault was set aside for a call that was due, and a model would only build on it.
        request = [as_sent(each, left_out | newly) for each in history[skip:] if not succeeded(each, "draft")]
        if form.last_words:  # not a message of their own, which some providers refuse after a tool's result
            content = with_paragraph(request[-1].content, form.last_words)
            request[-1] = request[-1].model_copy(update={"content": content})
        try:
            raw = await model.ainvoke(
                [SystemMessage(task.role.prompt), *request],
                thread_id=task.thread_id,
                emit=emit,
                streaming=turn.streaming,
                tool_choice=form.tool_choice,
                schema=form.schema,
            )
        except BadRequest as failure:
            if not (more := to_leave_out(history[skip:], left_out | newly, too_long=failure.too_long)):
                raise turn.stop(failure) from None
            newly |= more
        except RunFailed as failure:
            raise turn.stop(failure) from None
        else:
            made = note_call(task, raw, start, task.role.prompt, trimmed=skip)
            made["setup"] = turn.saver.add_prompt(model.setup)
            return raw, {"model_calls": [made], **note_left_out(task, newly)}


def note_left_out(task: Task, left_out: dict[str, str]) -> dict[str, list[str]]:
    """Tell the user what a request had to go without, and return that as it is stored."""
    whole = [each for each, part in left_out.items() if part == "all"]
    files = [each for each, part in left_out.items() if part == "files"]
    name = task.role.agent.name
    if whole:
        notify(f"{name}'s request was refused or too long, so it leaves out {len(whole)} of its messages.")
    if files:
        notify(
            f"{name}'s request was refused, so it goes on without the files in {len(files)} of its messages."
        )
    return {"left_out": whole, "files_left_out": files}


def count_call(turn: Turn) -> None:
    """Take one call from the turn's budget. Once any branch has failed, no new call begins."""
    if turn.model_calls >= turn.limits.max_calls:
        turn.failure = turn.failure or RunFailed(
            f"The run stopped at its budget of {turn.limits.max_calls} model calls. "
            "Each resume allows that many more. To change the budget, set STUDIO_MAX_CALLS."
        )
    if turn.failure:
        raise Halt
    turn.model_calls += 1


def note_call(
    task: Task, reply: AIMessage, start: float, prompt: str, *, model: str = "", trimmed: int = 0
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
    return {**made, "system_prompt": task.turn.saver.add_prompt(prompt)}
