"""Repairs a model's reply once, on arrival, so that the loop sees only clean messages.

In a clean message, every call has an id of its own, a valid name and JSON-object arguments, and the text can
be stored and holds no thinking. Whatever else the provider attached, such as a signature, is kept whole.
"""

import json
import re
from collections.abc import Collection
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.messages.tool import tool_call

from studio.core.messages import Messages
from studio.models.text_calls import read_reply
from studio.models.text_json import parse_json
from studio.text import first_words, storable

ENDING_KEYS = ("normalized_finish_reason", "finish_reason", "stop_reason", "done_reason")
CUT_OFF = {"length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"}
REFUSED = {"refusal", "content_filter", "safety"}
CALL_BLOCKS = {"function_call", "tool_use", "tool_call", "tool_call_chunk", "invalid_tool_call"}
NOT_STORED = {"token_usage", "usage", "logprobs", "system_fingerprint"}  # bulky, or stored elsewhere
MAY_BE_A_QUOTE = (
    "The call was not run: you wrote it in the middle of your text, or copied it from another. "
    "If you meant it, make the call and write nothing else. If not, answer without it."
)


def repair(
    raw: AIMessage, history: Messages, *, may_call: bool, tools: Collection[str] = ()
) -> tuple[AIMessage, str, dict[int, str]]:
    """Return the clean reply, its ending, and the reason why each faulty call cannot run, by position.

    The ending is stop, length, refusal or empty. `tools` are the names on offer: a call to one of them counts
    even if it is written as text.
    """
    written = calls_as_written(raw) if may_call else []
    text, in_text = read_reply(str(raw.text), tools if may_call else (), history)
    faults = {}
    if not written:  # beside real calls, those in the text are copies
        written = [(name, arguments, None) for name, arguments in in_text]
        if text:
            faults = dict.fromkeys(range(len(written)), MAY_BE_A_QUOTE)
    content = storable(with_text(raw, text))
    extras = storable(raw.additional_kwargs)
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    refusal = extras.get("refusal") or "".join(str(block.get("refusal") or "") for block in blocks)
    ending = "refusal" if refusal else ending_of(raw)

    calls = []
    taken = {call["id"] for message in history for call in getattr(message, "tool_calls", ())}
    for position, (name, arguments, call_id) in enumerate(written):
        if not isinstance(arguments, dict):
            sent = first_words(str(arguments), 200)
            faults[position] = (
                f"The call was not run: its arguments are not a valid JSON object. You sent: {sent}"
            )
            arguments = {}
        if ending != "stop":
            faults[position] = (
                "The call was not run: your reply was cut off before its end. Send a shorter one."
            )
        place = f"{len(history)}_{position}"
        if not call_id or storable(call_id) != call_id:
            call_id = f"call_{place}"
        while call_id in taken:
            call_id = f"{call_id[:24]}_{place}" if len(call_id) > 30 else f"{call_id}_{len(history)}"
        taken.add(call_id)
        name = re.sub(r"[^A-Za-z0-9_-]", "_", name or "")[:64] or "unnamed"
        calls.append(tool_call(name=name, args=storable(arguments), id=call_id))

    # Providers keep a second copy of the calls, which must not go back to them unrepaired.
    copies = [block.get("arguments") for block in blocks if block.get("type") == "function_call"]
    if faults or calls != raw.tool_calls or not all(str(copy).lstrip().startswith("{") for copy in copies):
        extras.pop("tool_calls", None)
        extras.pop("function_call", None)
        if blocks:
            content = [
                part for part in content if isinstance(part, str) or part.get("type") not in CALL_BLOCKS
            ]
    if not calls and not text.strip():
        if ending == "stop":
            ending = "empty"
        filler = storable(refusal) or "(no answer)"  # providers refuse a history with an empty message
        content = [*content, {"type": "text", "text": filler}] if blocks else filler
    metadata = {key: value for key, value in raw.response_metadata.items() if key not in NOT_STORED}
    reply = AIMessage(
        content,
        tool_calls=calls,
        additional_kwargs={key: value for key, value in extras.items() if value is not None},
        response_metadata=storable(metadata),
        usage_metadata=raw.usage_metadata,
    )
    return reply, ending, faults


def ending_of(raw: AIMessage) -> str:
    """Return why the provider ended a reply: stop, length or refusal."""
    metadata = raw.response_metadata
    reasons = {str(metadata.get(key)).lower() for key in ENDING_KEYS}
    reasons.add((metadata.get("incomplete_details") or {}).get("reason", ""))  # from the Responses API
    if reasons & REFUSED:
        return "refusal"
    return "length" if reasons & CUT_OFF else "stop"


def with_text(message: AIMessage, text: str) -> str | list:
    """Return a message's content with this text in place of its own, and with its other blocks kept."""
    if text == message.text:
        return message.content
    blocks = [block for block in message.content if isinstance(block, dict) and block.get("type") != "text"]
    if blocks and text:
        blocks.append({"type": "text", "text": text})
    return blocks or text


def calls_as_written(raw: AIMessage) -> list[tuple[str | None, Any, str | None]]:
    """Return each call's name, arguments and id. Arguments that are not a JSON object are left as text."""
    calls: list[Any]
    if isinstance(raw, AIMessageChunk) and raw.tool_call_chunks:
        # LangChain completes a streamed call's broken JSON into a valid-looking call, so read it again.
        calls = raw.tool_call_chunks
    else:
        calls = [{**call, "args": json.dumps(call["args"], default=str)} for call in raw.tool_calls]
        calls += raw.invalid_tool_calls
    return [(call["name"], parse_json(call["args"]), call["id"]) for call in calls]
