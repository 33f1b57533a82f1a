"""Which of a reply's text is shown while it streams."""

import re
from collections.abc import Callable, Collection
from typing import Any

from studio import events
from studio.core.messages import Messages
from studio.models.text_calls import MARKER, read_reply
from studio.models.thoughts import ENOUGH, ThinkingFilter
from studio.text import storable

# From one of these on, only the whole reply can tell what is answer and what is not.
DOUBT = re.compile(r"</think>")
DOUBT_WITH_TOOLS = re.compile(rf"</think>|{MARKER}|<function=|```\s*(?:json|\{{)|(?:\[\s*)?\{{\s*[\"']")
UNFINISHED = re.compile(r"[<\[{`][\w/|`{]*\s*\Z")  # it may yet become one of them


class TokenFilter:
    """Emits `Tokens` events that add up to the reply's text, without its thinking and its calls."""

    def __init__(self, emit: Callable[..., Any], tools: Collection[str], *, wait: bool) -> None:
        """With `wait`, nothing is shown before a `</think>`: this model thinks with no opening tag."""
        self.emit, self.tools, self.in_doubt = emit, tools, False
        self.thinking, self.doubt = ThinkingFilter(), DOUBT_WITH_TOOLS if tools else DOUBT
        self.held = ""
        self.shown: list[str] = []
        if wait:
            self.thinking.closing = "</think>"

    def feed(self, piece: str) -> None:
        if self.in_doubt:
            return
        text = self.held + self.thinking.feed(piece)
        doubtful = self.doubt.search(text)
        self.in_doubt = bool(doubtful)
        if doubtful and doubtful[0] == "</think>":
            return  # what came with the tag may be thinking too
        stop = doubtful or UNFINISHED.search(text, max(0, len(text) - ENOUGH))
        ready = text[: stop.start() if stop else None]
        self.held = text[len(ready) :]
        self.show(ready)

    def finish(self, whole: str, history: Messages) -> None:
        text, _ = read_reply(whole, self.tools, history)
        shown = "".join(self.shown)
        if not text.startswith(shown) and text != shown.strip():
            self.emit(events.Retry, "what the model wrote so far was its thinking or a call, not its answer")
            shown = ""
        self.show(text[len(shown) :])

    def show(self, text: str) -> None:
        if text:
            self.shown.append(text)
            self.emit(events.Tokens, storable(text))
