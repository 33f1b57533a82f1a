"""A model's reply, put right once, on arrival. The loop sees only clean messages.

Clean means that every call has an id of its own, a valid name and JSON-object arguments, and that the
text can be stored and holds no thinking. Whatever else the provider attached, such as
reasoning or a signature, is kept whole.
"""

import json
import re
from collections.abc import Collection, Mapping
from secrets import token_hex
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.tool import tool_call
from langchain_core.outputs import ChatResult
from pydantic import BaseModel

from studio.core.messages import Messages
from studio.models.text_calls import read_reply
from studio.models.text_json import json_in, strictly
from studio.models.thoughts import with_text
from studio.text import first_words, storable

ENDING_KEYS = ("normalized_finish_reason", "finish_reason", "stop_reason", "done_reason")
CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"}
REFUSED = {"refusal", "content_filter", "safety"}
CALL_BLOCKS = {"function_call", "tool_use", "tool_call", "tool_call_chunk", "invalid_tool_call"}
REPEATS_USAGE = {"token_usage", "usage", "logprobs", "system_fingerprint"}
IN_PASSING = (
    "The call was not run: you wrote it in the middle of your text, or copied it from another. "
    "If you meant it, make the call and write nothing else. If not, answer without it."
)


def repair(
    raw: AIMessage, history: Messages, *, may_call: bool, tools: Collection[str] = ()
) -> tuple[AIMessage, str, dict[int, str]]:
    """The clean reply, its ending (stop, length, refusal or empty), and why calls cannot run, by position.

    `tools` are the names on offer. A call to one of them counts even if it is written as text.
    """
    written = calls_as_written(raw) if may_call else []
    text, in_text = read_reply(str(raw.text), tools if may_call else (), history)
    broken = {}
    if not written:  # beside real calls, those in the text are copies
        written = [(call.name, strictly(call.arguments), None) for call in in_text]
        broken = {i: IN_PASSING for i, call in enumerate(in_text) if not call.meant}
    content = storable(with_text(raw, text))
    extras, metadata = storable(raw.additional_kwargs), raw.response_metadata
    unfinished = metadata.get("incomplete_details") or {}  # the Responses API's way of saying it
    reasons = {str(reason).lower() for reason in (*map(metadata.get, ENDING_KEYS), unfinished.get("reason"))}
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    refusal = extras.get("refusal") or "".join(str(block.get("refusal") or "") for block in blocks)
    ending = "refusal" if refusal or reasons & REFUSED else "length" if reasons & CUT_OFF else "stop"

    calls = []
    taken = {call["id"] for message in history for call in getattr(message, "tool_calls", ())}
    for i, (name, arguments, call_id) in enumerate(written):
        if not isinstance(arguments, dict):
            sent = first_words(str(arguments), 200)
            broken[i] = f"The call was not run: its arguments are not a valid JSON object. You sent: {sent}"
        if ending != "stop":
            broken[i] = "The call was not run: your reply was cut off before its end. Send a shorter one."
        place = f"{len(history)}_{i}"
        if not call_id or storable(call_id) != call_id:
            call_id = f"call_{place}"
        while call_id in taken:
            call_id = f"{call_id[:24]}_{place}" if len(call_id) > 30 else f"{call_id}_{len(history)}"
        taken.add(call_id)
        name = re.sub(r"[^A-Za-z0-9_-]", "_", name or "")[:64] or "unnamed"
        arguments = storable(arguments) if isinstance(arguments, dict) else {}
        calls.append(tool_call(name=name, args=arguments, id=call_id))

    copies = [block.get("arguments") for block in blocks if block.get("type") == "function_call"]
    if broken or calls != raw.tool_calls or not all(str(copy).lstrip().startswith("{") for copy in copies):
        # These hold a second copy of the calls, unrepaired.
        extras.pop("tool_calls", None)
        extras.pop("function_call", None)
        if blocks:
            content = [it for it in content if isinstance(it, str) or it.get("type") not in CALL_BLOCKS]
    if not calls and not text.strip():
        ending = "empty" if ending == "stop" else ending
        filler = storable(refusal) or "(no answer)"  # providers refuse a history with an empty message
        content = [*content, {"type": "text", "text": filler}] if blocks else filler
    reply = AIMessage(
        content,
        tool_calls=calls,
        additional_kwargs={key: value for key, value in extras.items() if value is not None},
        response_metadata={key: storable(it) for key, it in metadata.items() if key not in REPEATS_USAGE},
        usage_metadata=raw.usage_metadata,
    )
    return reply, ending, broken


def mend_in_place(result: ChatResult, history: Messages, request: Mapping[str, Any]) -> ChatResult:
    """The repairs that also help a graph built by hand, which has no way to send a call back."""
    for generation in result.generations:
        reply = generation.message
        if not generation.text or not isinstance(reply, AIMessage):
            continue
        text, _ = read_reply(generation.text, (), history)
        tools = [tool["function"]["name"] for tool in request.get("tools") or () if "function" in tool]
        rest, written = read_reply(text, tools, history)
        calls = [(call.name, strictly(call.arguments)) for call in written if call.meant]
        runnable = len(calls) == len(written) and all(isinstance(arguments, dict) for _, arguments in calls)
        if calls and runnable and not (reply.tool_calls or reply.invalid_tool_calls):
            text = rest
            reply.tool_calls = [
                tool_call(name=name, args=args, id=f"call_{token_hex(6)}") for name, args in calls
            ]
        if text != generation.text:
            reply.content, generation.text = with_text(reply, text), text
        schema = request.get("response_format")
        unparsed = not (reply.tool_calls or reply.additional_kwargs.get("parsed"))
        if unparsed and isinstance(schema, type) and issubclass(schema, BaseModel):
            reply.additional_kwargs["parsed"] = schema.model_validate_json(json_in(text))
    return result


def calls_as_written(raw: AIMessage) -> list[tuple[str | None, Any, str | None]]:
    """Each call's name, arguments and id. Arguments that are not a JSON object are left as text."""
    if isinstance(raw, AIMessageChunk) and raw.tool_call_chunks:
        # LangChain completes a streamed call's broken JSON into a valid-looking call, so read it again.
        return [(call["name"], strictly(call["args"]), call["id"]) for call in raw.tool_call_chunks]
    valid = [
        (call["name"], strictly(json.dumps(call["args"], default=str)), call["id"]) for call in raw.tool_calls
    ]
    return [*valid, *((call["name"], strictly(call["args"]), call["id"]) for call in raw.invalid_tool_calls)]
