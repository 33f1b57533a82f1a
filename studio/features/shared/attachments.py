"""Texts that are put below a task: reports that an agent `receives`, or a conversation handed over."""

import re
from textwrap import indent
from typing import NamedTuple

OPENING = "Attached is "


class Attachment(NamedTuple):
    """One such text. `str` gives it as the agent reads it."""

    source: str  # an agent, a tool, or "task" for the caller's own task
    title: str  # says what it is
    text: str  # as its source gave it
    origin: str  # the id of the call or the task that it came from
    is_report: bool = False  # as opposed to an error, a remark or a task

    def __str__(self) -> str:
        return f"\n\n{OPENING}{self.title}:\n{without_titles(self.text)}"


def joined(attachments: list[Attachment]) -> str:
    """Return the attachments as the text that goes below a task."""
    return "".join(map(str, attachments))


def without_titles(text: str) -> str:
    """Quote a text if one of its lines could pass for the start of an attachment."""
    imitates = any(re.match(rf"\s*{OPENING}.*:\s*$", line) for line in text.splitlines())
    return as_quote(text).strip() if imitates else text


def as_quote(text: str) -> str:
    """Make a block quote, in which no line is a heading of the text around it."""
    return "\n" + indent(text.strip("\n"), "> ", lambda _: True) + "\n\n"
