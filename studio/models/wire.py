"""Renders a reply as an OpenAI-compatible server would send it."""

import json
import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from studio.errors import UsageError

Json = dict[str, Any]
PIECES = 12  # a streamed text comes in at most this many chunks


@dataclass(frozen=True)
class SentCall:
    """Describes one tool call in a reply."""

    name: str
    """Names the tool."""
    arguments: Json | str | None = field(default_factory=dict)
    """Holds the arguments. A string is sent as it is, broken or not."""
    id: str | None = ""
    """Identifies the call. A blank gets a new id each time it is sent, and None sends no id."""


@dataclass(frozen=True)
class Reply:
    """Describes what a model says."""

    text: str = ""
    """Holds what the model writes."""
    calls: Sequence[SentCall] = ()
    """Lists the tools that it calls."""
    finish_reason: str | None = None
    """Says why it stopped. The default is `tool_calls` or `stop`."""
    refusal: str | None = None
    """Holds the words with which it refuses."""
    model: str | None = None
    """Names the model that answers. The default is the one that was asked for."""


@dataclass(frozen=True)
class Fault:
    """Describes a provider's failure: an HTTP status, or one of four ways to lose a request.

    `reset` drops the connection and `hang` never answers. `stall` goes silent in mid-answer, and `cut`
    ends there with no finish signal.
    """

    kind: int | Literal["reset", "hang", "stall", "cut"]
    """Gives the HTTP status, or the way in which the request is lost."""
    message: str = "A scripted fault."
    """Fills the error's `message`, or is the answer that breaks off."""
    type: str | None = None
    """Fills the error's `type`."""
    code: str | None = None
    """Fills the error's `code`."""
    body: Json | str | None = None
    """Replaces the usual error object."""
    headers: Mapping[str, str] = field(default_factory=dict)
    """Adds headers to the response, such as `retry-after`."""

    def __post_init__(self) -> None:
        if self.kind not in ("reset", "hang", "stall", "cut", *range(200, 600)):
            raise UsageError(f"{self.kind!r} is no fault. Give an HTTP status, reset, hang, stall or cut.")


@dataclass(frozen=True)
class Response:
    """Holds the bytes of an answer, and says what the connection does after them."""

    status: int
    headers: Mapping[str, str]
    chunks: Sequence[bytes]
    then: Literal["end", "reset", "hang"] = "end"


def text_of(message: Json) -> str:
    """Return the text of a message in a request, whose content may be a list of blocks."""
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)


def tokens(message: Json) -> int:
    """Estimate a message's tokens at four characters each, so that a random id cannot change the count."""
    calls = [call["function"] for call in message.get("tool_calls") or ()]
    size = len(text_of(message)) + sum(len(call["name"] + (call["arguments"] or "")) for call in calls)
    return 3 + size // 4


def completion(reply: Reply, request: Json) -> Json:
    """Make the chat completion that carries a reply."""
    message: Json = {"role": "assistant", "content": reply.text or None, "refusal": reply.refusal}
    for call in reply.calls:
        raw = call.arguments
        arguments = raw if raw is None or isinstance(raw, str) else json.dumps(raw, ensure_ascii=False)
        call_id = f"call_{secrets.token_hex(6)}" if call.id == "" else call.id
        message.setdefault("tool_calls", []).append(
            {"id": call_id, "type": "function", "function": {"name": call.name, "arguments": arguments}}
        )
    read = sum(map(tokens, request.get("messages", ()))) + len(json.dumps(request.get("tools", ""))) // 4
    written = tokens(message)
    finish_reason = reply.finish_reason or ("tool_calls" if reply.calls else "stop")
    return {
        "id": f"chatcmpl-{secrets.token_hex(12)}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": reply.model or request.get("model"),
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {
            "prompt_tokens": read,
            "completion_tokens": written,
            "total_tokens": read + written,
            "prompt_tokens_details": {"cached_tokens": 0},
        },
    }


def pieces(text: str | None) -> list[str]:
    """Split a text into the pieces in which it is streamed."""
    text = text or ""
    size = max(8, len(text) // PIECES + 1)
    return [text[start : start + size] for start in range(0, len(text), size)]


def events(whole: Json, with_usage: bool) -> list[bytes]:
    """Turn a chat completion into server-sent events."""
    message, finish_reason = (whole["choices"][0][key] for key in ("message", "finish_reason"))
    deltas: list[Json] = [{"role": "assistant", "content": ""}]
    deltas += [{key: piece} for key in ("content", "refusal") for piece in pieces(message[key])]
    for index, call in enumerate(message.get("tool_calls", ())):
        parts = [{**call, "function": {**call["function"], "arguments": ""}}]
        parts += [{"function": {"arguments": piece}} for piece in pieces(call["function"]["arguments"])]
        deltas += [{"tool_calls": [{"index": index, **part}]} for part in parts]
    bodies: list[Json] = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    bodies.append({"choices": [{"index": 0, "delta": {}, "finish_reason": finish_reason}]})
    if with_usage:
        bodies.append({"choices": [], "usage": whole["usage"]})
    head = {**whole, "object": "chat.completion.chunk", "usage": None}
    return [f"data: {json.dumps(head | body)}\n\n".encode() for body in bodies] + [b"data: [DONE]\n\n"]


def render(reply: Reply | Fault, request: Json) -> Response:
    """Make the response to a request from a reply or a fault, as a stream if the request asks for one."""
    if isinstance(reply, Reply):
        whole = completion(reply, request)
        if not request.get("stream"):
            return Response(200, {"content-type": "application/json"}, [json.dumps(whole).encode()])
        with_usage = (request.get("stream_options") or {}).get("include_usage", False)
        return Response(200, {"content-type": "text/event-stream"}, events(whole, with_usage))
    if isinstance(reply.kind, int):
        error = {"error": {"message": reply.message, "type": reply.type, "code": reply.code}}
        body = error if reply.body is None else reply.body
        kind, text = ("text/html", body) if isinstance(body, str) else ("application/json", json.dumps(body))
        headers = {"content-type": kind} | {name.lower(): str(value) for name, value in reply.headers.items()}
        return Response(reply.kind, headers, [text.encode()])
    if reply.kind == "reset" or reply.kind == "hang":
        return Response(200, {}, [], reply.kind)
    full = render(Reply(reply.message), request)
    if request.get("stream"):
        return Response(200, full.headers, full.chunks[:2], "hang" if reply.kind == "stall" else "end")
    return Response(200, full.headers, [full.chunks[0][:40]], "hang" if reply.kind == "stall" else "reset")
