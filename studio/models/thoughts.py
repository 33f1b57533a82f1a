"""Removes the thinking that a model writes into its text, between tags. It is no part of an answer."""

import re

# An answer about the tag may begin with it too, as in "<think> is the tag that ...".
OPENING = re.compile(r"\s*<(think|thinking|thought)>(?! (?:is|and|tags?|blocks?|marks|opens|starts)\b)")
# Where the server's template opens the tag, the model writes only the closing one.
CLOSING = re.compile(
    r"""(?: (?<![ `(]) | (?<=[.!?][ ]) | (?<=[ ])(?=</think>[ ]*\n) )  # not as a word within a sentence
        </think>
        (?! [`'".,;:)] | [ ][a-z] )""",
    re.VERBOSE,
)
LOOKAHEAD = 20  # the characters that it takes to tell whether a text opens with a tag


def without_thinking(text: str, *, may_quote: bool = False) -> str:
    """Return what follows the thinking. An answer that mentions a tag, or `may_quote` it, stays whole."""
    text = after_opening_thoughts(text)
    closing = CLOSING.search(text) if "</think>" in text else None
    if may_quote or not closing:
        return text
    before = text[: closing.start()]
    is_in_code = before.count("```") % 2 or before.lstrip().startswith(('{"', "{\n", '["'))
    if "<think>" in before or is_in_code:
        return text
    return after_opening_thoughts(text[closing.end() :].lstrip())


def after_opening_thoughts(text: str) -> str:
    """Return a text without the tagged thinking that it opens with."""
    position = 0
    while opening := OPENING.match(text, position):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0:
            return ""
        position = end + len(closing)
    return text[position:].lstrip() if position else text


class ThinkingFilter:
    """Takes a stream's text piece by piece, and leaves out the thinking that it opens with."""

    def __init__(self) -> None:
        self.held = ""
        self.spaces: list[str] = []  # the white space that came before `held`
        self.closing = ""  # the tag that will end the thinking, while it goes on
        self.has_thought = False
        self.is_answering = False

    def feed(self, piece: str) -> str:
        """Take the next piece, and return the text that can be passed on now."""
        if self.is_answering:
            return piece
        self.held += piece
        while True:
            if self.closing:
                if self.closing not in self.held:
                    self.held = self.held[-len(self.closing) :]
                    return ""
                self.held = self.held.partition(self.closing)[2]
                self.closing = ""
                self.has_thought = True
            start = self.held.lstrip()
            self.spaces.append(self.held.removesuffix(start))
            self.held = start
            if not start or (start[0] == "<" and len(start) < LOOKAHEAD):
                return ""
            opening = OPENING.match(start)
            if not opening:
                self.is_answering = True
                return self._all_held()
            self.closing = f"</{opening[1]}>"

    def finish(self) -> str:
        """Return what was still held back when the stream ended."""
        if self.is_answering or self.closing:
            return ""
        return after_opening_thoughts(self._all_held())

    def _all_held(self) -> str:
        return self.held if self.has_thought else "".join([*self.spaces, self.held])
