"""Decides which of a reply's text is shown while it streams."""

import re
from collections.abc import Callable, Collection
from typing import Any

from studio import events
from studio.core.messages import Messages
from studio.models.text_calls import MARKER, read_reply
from studio.models.thoughts import LOOKAHEAD, ThinkingFilter
from studio.text import storable

# From one of these on, only the whole reply can tell what is answer and what is thinking or a call.
AMBIGUOUS = re.compile(r"</think>")
AMBIGUOUS_WITH_TOOLS = re.compile(rf"</think>|{MARKER}|<function=|```\s*(?:json|\{{)|(?:\[\s*)?\{{\s*[\"']")
UNFINISHED = re.compile(r"[<\[{`][\w/|`{]*\s*\Z")  # it may yet become one of them


class TokenFilter:
    """Emits `Tokens` events that add up to the reply's text, without its thinking and its calls."""

    def __init__(self, emit: Callable[..., Any], tools: Collection[str], *, wait: bool) -> None:
        """With `wait`, show nothing before a `</think>`, because this model thinks with no opening tag."""
        self.emit = emit
        self.tools = tools
        self.ambiguous = AMBIGUOUS_WITH_TOOLS if tools else AMBIGUOUS
        self.thinking = ThinkingFilter()
        self.is_paused = False
        self.held = ""
        self.shown: list[str] = []
        if wait:
            self.thinking.closing = "</think>"

    def feed(self, piece: str) -> None:
        """Show as much of the next piece as is sure to be part of the answer."""
        if self.is_paused:
            return
        text = self.held + self.thinking.feed(piece)
        stop = self.ambiguous.search(text)
        self.is_paused = bool(stop)
        if stop and stop[0] == "</think>":
            return  # what came with the tag may be thinking too
        stop = stop or UNFINISHED.search(text, max(0, len(text) - LOOKAHEAD))
        end = stop.start() if stop else len(text)
        self.held = text[end:]
        self._show(text[:end])

    def finish(self, whole: str, history: Messages) -> None:
        """Show the rest of the answer. If what was shown is no part of it, take that back with a `Retry`."""
        text, _ = read_reply(whole, self.tools, history)
        shown = "".join(self.shown)
        if not text.startswith(shown) and text != shown.strip():
            self.emit(events.Retry, "what the model wrote so far was its thinking or a call, not its answer")
            shown = ""
        self._show(text[len(shown) :])

    def _show(self, text: str) -> None:
        if text:
            self.shown.append(text)
            self.emit(events.Tokens, storable(text))
