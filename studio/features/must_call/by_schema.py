"""Getting calls out of a model whose server ignores `tool_choice`. It can still be held to a JSON schema.

While a call is due, the model is asked for that call's arguments. Such a model seldom calls anyone of its
own accord either, so on a later task it is first asked whom it wants to go back to.
"""

import json
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import AIMessage
from langchain_core.messages.tool import tool_call

from studio.config.roles import MessageTool, tool_for
from studio.core.roles import Tool
from studio.features.must_call.required import RequiredCalls
from studio.models.text_json import extract_json, parse_json

NOBODY = "nobody"
# Shown the schema of a task, a small model writes out again what is attached for it.
BRIEF = """Brief it in your own words: what you want from its part of the work.
Reply in JSON: {"task": YOUR BRIEF}"""
# Asked for "all that has to change", it invents changes and loses the one that was wanted.
CHANGE = """Tell it the change that you were asked for, in the same words. Add no changes of your own.
Reply in JSON: {"task": THE CHANGES}"""
Question = tuple[str, dict[str, Any]]  # words and a schema. The model sees only the words.


def ask_for_arguments(required: RequiredCalls, spawned: Mapping[str, str]) -> Question:
    """Ask for the arguments of the call that is due."""
    tool, known = tool_for(required.role, str(required.due)), settled(required, spawned)
    schema = tool.schema["function"].get("parameters", {})
    schema = schema | {
        "properties": {key: it for key, it in schema.get("properties", {}).items() if key not in known},
        "required": [key for key in schema.get("required", ()) if key not in known],
    }
    is_open = tool.agent and "thread_id" not in known
    if is_open:
        schema["properties"]["thread_id"] = {"type": "string", "enum": threads_with(tool, spawned)}
        schema["required"].append("thread_id")
    how = f"Reply with its arguments alone, in JSON: {json.dumps(schema)}"
    if tool.agent and required.roles[tool.agent].agent.receives and not is_open:
        # Asked to brief a stale step again, it copies its old brief, with all that is out of date in it.
        is_redone = required.due in required.stale and required.due in required.optional
        is_revision = required.due == required.chosen or known.get("thread_id") or is_redone
        how = f"{required.due} already has the texts that it needs. {CHANGE if is_revision else BRIEF}"
    return f"Now call {required.due}. {required.purpose(str(required.due))}\n{how}", schema


def settled(required: RequiredCalls, spawned: Mapping[str, str]) -> dict[str, Any]:
    """Return the arguments that the model is not asked for. A small one would invent a thread id."""
    tool = tool_for(required.role, str(required.due))
    if isinstance(tool, MessageTool) and required.due in tool.recipients:
        return {"recipient_agent": required.due}
    threads = threads_with(tool, spawned)
    if not tool.agent or len(threads) > 1:  # only the model knows which of them it means
        return {}
    return {"thread_id": threads[0] if threads else None}


def threads_with(tool: Tool, spawned: Mapping[str, str]) -> list[str]:
    """List the threads that this tool has started."""
    return [thread_id for thread_id, agent in spawned.items() if agent == tool.agent]


def as_call(reply: AIMessage, required: RequiredCalls, spawned: Mapping[str, str], call_id: str) -> AIMessage:
    """Turn a reply that holds a JSON object into the due call. Any other reply is returned as it is."""
    if (given := object_in(reply)) is None:
        return reply
    known = settled(required, spawned)
    arguments = {key: it for key, it in (given | known).items() if key not in known or it}
    call = tool_call(name=tool_for(required.role, str(required.due)).name, args=arguments, id=call_id)
    return reply.model_copy(update={"content": "", "tool_calls": [call]})


def ask_whom(required: RequiredCalls) -> Question:
    """Ask which of the optional steps the model wants to go back to."""
    names = required.optional
    listing = [f"- {name}: {required.purpose(name)}" for name in names] + [
        f"- {NOBODY}: no work is left to do."
    ]
    words = "\n".join(["Who has work to do on this?", *listing, 'Reply in JSON: {"call": NAME}'])
    choices = {"call": {"type": "string", "enum": [*names, NOBODY]}}
    return words, {"type": "object", "properties": choices, "required": ["call"]}


def choice_in(reply: AIMessage) -> str | None:
    """Return whom the model chose, or None if it has answered its task instead."""
    given = object_in(reply)
    return None if given is None else str(given.get("call") or NOBODY)


def object_in(reply: AIMessage) -> dict[str, Any] | None:
    """Return the reply's one JSON object, if it has one."""
    try:
        found = parse_json(extract_json(str(reply.text)))
    except ValueError:  # it holds several
        return None
    return found if isinstance(found, dict) else None
