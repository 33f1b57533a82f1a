"""Deciding where a call goes, as soon as the model has written it.

The plan is stored with the call, before the call runs. So a run that is resumed after a crash sends the call
to the same thread, and a run's tree can be rebuilt by following the plans.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import ToolCall

from studio.config.roles import Tool
from studio.core.messages import Messages
from studio.engine.context import Task
from studio.engine.validation import check_arguments
from studio.errors import ModelRetry
from studio.text import digest, first_words, match, slug


def new_call_id(thread_id: str, history: Messages, position: int) -> str:
    """An id that depends only on where the call stands: its thread, its message, and its place in that."""
    return hashlib.sha256(f"{thread_id}/{len(history)}/{position}".encode()).hexdigest()[:16]


def plan_call(
    task: Task, call: ToolCall, call_id: str, history: Messages, spawned: Mapping[str, str]
) -> dict[str, Any]:
    """The `agent`, `thread_id` and `guarded` of a `PlannedCall`. Raises `ModelRetry` if the call is wrong."""
    tool, arguments = check_arguments(task.role, call["name"], call["args"], history)
    agent = thread_id = None
    if tool.hands_to and task.parent:
        raise ModelRetry("You are working for another agent, so you cannot hand the user over. Report to it.")
    if tool.agent or tool.recipients:
        if task.depth >= (limit := task.turn.limits.max_depth):
            raise ModelRetry(
                f"Calls may go {limit} deep (STUDIO_MAX_DEPTH), and no deeper. Answer by yourself."
            )
        agent = tool.agent or find_recipient(tool, arguments["recipient_agent"])
        if tool.agent is None:  # the tool is `send_message`
            thread_id = pair_thread(task.turn.row.thread_id, task.role.agent.name, agent)
        elif task.turn.roles[agent].agent.memory:
            thread_id = delegation_thread(task, agent, arguments["thread_id"], call_id, spawned)
    return {"agent": agent, "thread_id": thread_id, "guarded": task.role.guards(tool.name, agent)}


def delegation_thread(
    task: Task, agent: str, wanted: str | None, call_id: str, spawned: Mapping[str, str]
) -> str:
    """A new thread, or the one that the model named, if one of its own calls to that agent started it."""
    if not wanted:
        thread_id = f"{task.thread_id}-{slug(agent)}-{call_id[:8]}"
        task.turn.saver.expect_new_thread(thread_id)  # only to save a query
        return thread_id
    if spawned.get(thread_id := wanted.strip()) == agent:
        return thread_id
    valid = ", ".join(known for known, owner in spawned.items() if owner == agent) or "none yet"
    raise ModelRetry(
        f"{first_words(thread_id, 200)!r} is not one of your threads with {agent}. "
        f"Valid ids: {valid}. Leave thread_id out to start a new conversation."
    )


def pair_thread(run_id: str, sender: str | None, receiver: str) -> str:
    """All messages from one sender to one receiver go to this thread. A sender of None is the user."""
    return f"{run_id}-{slug(sender or 'user')}-{slug(receiver)}-{digest(json.dumps([sender, receiver]))}"


def find_recipient(tool: Tool, name: str) -> str:
    if found := match(name, tool.recipients):
        return found
    raise ModelRetry(
        f"You cannot message {first_words(name)!r}. You can message: {', '.join(tool.recipients)}."
    )
