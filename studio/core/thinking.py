"""One model call, and what its reply turns out to be: calls to run, a draft that will not do, or the answer.

Where a call goes is planned here, and stored with the reply before the call runs. So a run that is resumed
after a crash sends the call to the same thread, and a run's tree can be rebuilt by following the plans.
"""

import hashlib
from dataclasses import replace
from typing import Any

from langchain_core.messages import SystemMessage

from studio.core.hooks import Answer, ModelRequest, ModelResponse, ToolRequest, chain
from studio.core.messages import (
    CUT_OFF,
    EMPTY,
    Messages,
    ModelRetry,
    PlannedCall,
    correction,
    find_last,
    has_failed,
    kind_of,
    new_note,
)
from studio.core.tasks import Task
from studio.text import first_words, slug


async def next_messages(task: Task) -> Messages:
    """Ask the model once. Adds its reply to `task.history`, and returns the messages that are new."""
    task.announce()
    known = len(task.history)
    request = ModelRequest(task, task.turn.models[task.role.agent.name], task.role.prompt, task.history)
    response = await chain(task.turn.features, "awrap_model_call", call_model)(request)
    task.history = [*task.history, *response.steps]

    reply = response.message
    if response.kind:
        kind, note = response.kind, response.note
    elif reply.tool_calls:
        calls = await plan_calls(task, response)
        kind, note = "calls", response.note | {"plan": [call.plan() for call in calls]}
    else:
        kind, note = await check_answer(task, response)

    reply.id = str(len(task.history))  # providers repeat their ids, but a position is never repeated
    reply.response_metadata |= new_note(kind, **note)
    task.history.append(reply)
    if kind == "draft" and has_failed(reply):
        task.history.append(correction(note["fault"], len(task.history)))
    return task.history[known:]


async def call_model(request: ModelRequest) -> ModelResponse:
    """Send the system prompt and the messages to the model."""
    messages = [SystemMessage(request.system_prompt), *request.messages]
    reply = await request.model.ainvoke(messages, **request.model_settings)
    if reply.response_metadata.get("finish_reason") == "length":
        return ModelResponse(reply, fault=CUT_OFF)
    return ModelResponse(reply, fault=None if reply.text.strip() else EMPTY)


async def plan_calls(task: Task, response: ModelResponse) -> list[PlannedCall]:
    """Plan each call of a reply. The plan of a call that may not run holds the reason."""
    plan = chain(task.turn.features, "awrap_plan", plan_call)
    planned: list[PlannedCall] = []
    for position, written in enumerate(response.message.tool_calls):
        call_id = new_call_id(task.thread_id, task.history, position)
        call = PlannedCall(call_id, written["name"], written["args"], written["id"] or "")
        try:
            if position in response.call_errors:
                raise ModelRetry(response.call_errors[position])
            tool = task.role.tool(call.tool)
            call = await plan(ToolRequest(task, response.message, call, tool, call.arguments, tuple(planned)))
        except ModelRetry as problem:
            call = replace(call, error=str(problem), note=problem.note)
        planned.append(call)
    return planned


def new_call_id(thread_id: str, history: Messages, position: int) -> str:
    """Make an id that depends only on where a call stands: its thread, its reply, and its place in that."""
    return hashlib.sha256(f"{thread_id}/{len(history)}/{position}".encode()).hexdigest()[:16]


async def plan_call(request: ToolRequest) -> PlannedCall:
    """Check a call's arguments and, if it is to an agent that remembers, choose that agent's thread."""
    task, call, agent = request.task, request.call, request.tool.agent
    arguments = request.tool.validate(request.arguments)
    if agent is None or not task.turn.roles[agent].agent.memory:
        return replace(call, agent=agent)
    if arguments["thread_id"] is None:
        return replace(call, agent=agent, thread_id=f"{task.thread_id}-{slug(agent)}-{call.id[:8]}")

    # The model asks for a revision. It could invent an id, so only those that it was given will do.
    thread_id = arguments["thread_id"].strip()
    valid = [known for known, owner in task.spawned.items() if owner == agent]
    if thread_id not in valid:
        raise ModelRetry(
            f"{first_words(thread_id, 200)!r} is not one of your threads with {agent}. "
            f"Valid ids: {', '.join(valid) or 'none yet'}. Leave thread_id out to start a new conversation."
        )
    return replace(call, agent=agent, thread_id=thread_id)


async def check_answer(task: Task, response: ModelResponse) -> tuple[str, dict[str, Any]]:
    """Decide whether a reply with no calls is the `answer` or a `draft`. Returns that kind, and its note."""
    written = str(response.message.text)
    is_last_try = count_repairs(task.history) >= task.max_repairs
    answer = Answer(task, written, dict(response.note), is_last_try)
    try:
        if response.fault:
            raise ModelRetry(response.fault)
        for feature in task.turn.features:
            await feature.acheck_answer(answer)
    except ModelRetry as problem:
        kind = "answer" if answer.is_last_try else "draft"
        return kind, response.note | {"fault": str(problem)}
    if answer.text != written:
        answer.note["delivered"] = answer.text
    return "answer", answer.note | {"unmet": answer.unmet}


def count_repairs(history: Messages) -> int:
    """Count how often the answer that is now being written has been sent back."""
    since = history[find_last(history, "task", "answer") :]
    return sum(kind_of(message) == "draft" and has_failed(message) for message in since)
