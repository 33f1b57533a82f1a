"""The words that every view shares."""

import json
import re
from typing import Any

from studio.text import first_words, printable

UNDERSTUDY = "Played by the understudy, a rule-based stand-in for a real model."
OTHER_WRITER = "Another writer holds this run. Waiting for it to finish."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def legible(text: str) -> str:
    """Printable text, whose lines end at a newline and nowhere else."""
    return printable(text).replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")


def one_line(name: str) -> str:
    return legible(name).replace("\n", r"\n")


def gist(text: str, width: int) -> str:
    """The first words of a text, passing over its headings and emphasis."""
    return first_words(re.sub(r"(?m)^#+ .*|^[-*] |\*\*", "", text[: width * 20]).strip() or text, width)


def as_text(value: Any) -> str:
    """An argument: text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
