"""Thinking that a model writes into its text, between tags. It is no part of an answer."""

import re

from langchain_core.messages import BaseMessage

TAG = "think|thinking|thought"
# An answer about the tag may begin with it too, as in "<think> is the tag that ...".
OPENING = re.compile(rf"\s*<({TAG})>(?! (?:is|and|tags?|blocks?|marks|opens|starts)\b)")
# Where the server's template opens the tag, the model writes only this one.
CLOSING = re.compile(
    r"""(?: (?<![ `(]) | (?<=[.!?][ ]) | (?<=[ ])(?=</think>[ ]*\n) )  # not as a word within a sentence
        </think>
        (?! [`'".,;:)] | [ ][a-z] )""",
    re.VERBOSE,
)
ENOUGH = 20  # characters, to tell whether a text opens with a tag


def without_thinking(text: str, *, may_quote: bool = False) -> str:
    """What follows the thinking. An answer that only mentions a tag, or `may_quote` it, stays whole."""
    text = after_opening_thoughts(text)
    if not may_quote and "</think>" in text and (closed := CLOSING.search(text)):
        before = text[: closed.start()]
        in_code = before.count("```") % 2 or before.lstrip().startswith(('{"', "{\n", '["'))
        if "<think>" not in before and not in_code:
            return after_opening_thoughts(text[closed.end() :].lstrip())
    return text


def after_opening_thoughts(text: str) -> str:
    at = 0
    while opened := OPENING.match(text, at):
        closing = f"</{opened[1]}>"
        if (end := text.find(closing, opened.end())) < 0:
            return ""
        at = end + len(closing)
    return text[at:].lstrip() if at else text


def with_text(message: BaseMessage, text: str) -> str | list:
    """The message's content with this text in place of its own, and its other blocks kept."""
    if text == message.text:
        return message.content
    blocks = [block for block in message.content if isinstance(block, dict) and block.get("type") != "text"]
    return [*blocks, {"type": "text", "text": text}] if blocks and text else blocks or text


class ThinkingFilter:
    """Takes a stream's text piece by piece, and leaves out the thinking with which it opens."""

    def __init__(self) -> None:
        self.held = ""
        self.spaces: list[str] = []  # what came before `held`, which may be any amount of white space
        self.closing = ""  # the tag that ends the thinking, while it goes on
        self.thought = self.answering = False

    def feed(self, piece: str) -> str:
        """What can be passed on now."""
        if self.answering:
            return piece
        self.held += piece
        while True:
            if self.closing:
                if self.closing not in self.held:
                    self.held = self.held[-len(self.closing) :]
                    return ""
                self.held, self.closing, self.thought = self.held.partition(self.closing)[2], "", True
            start = self.held.lstrip()
            self.spaces.append(self.held.removesuffix(start))
            self.held = start
            if not start or (start[0] == "<" and len(start) < ENOUGH):
                return ""
            if not (opened := OPENING.match(start)):
                self.answering = True
                return self._all_held()
            self.closing = f"</{opened[1]}>"

    def _all_held(self) -> str:
        return self.held if self.thought else "".join([*self.spaces, self.held])

    def rest(self) -> str:
        """What was still held when the stream ended."""
        if self.answering or self.closing:
            return ""
        return without_thinking(self._all_held())
