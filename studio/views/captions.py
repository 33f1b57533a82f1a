"""The captions that the views share, and text cut to fit them."""

import re
from collections.abc import Sequence

from studio.events import Unmet
from studio.storage.record import Message
from studio.storage.reports import REFERENCE
from studio.text import as_text, first_words, printable

UNDERSTUDY = "Played by the understudy, a rule-based stand-in for a real model."
OTHER_WRITER = "Another writer holds this run. Waiting for it to finish."
REUSED = "Reused from the source of this retake."
LAID_OUT = 40_000  # characters. A longer text is shown as it was typed, as Markdown can take quadratic time.
INCOMPLETE = "The answer is incomplete."
ATTACHED = "Attached by the engine"


def engines_part(message: Message) -> str:
    """What the engine did with a model's reply, where it did more than pass it on."""
    if message.set_aside:
        return f"The engine set this aside, because a call to {message.set_aside} was due. No model reads it."
    if message.chose:
        return "The engine asked the model whom it wants to call."
    if message.edited:
        return f"A person changed these arguments, and the model was told: {as_text(message.edited)}"
    if message.by_schema:
        return "The engine asked the model for these arguments as JSON, and made the call."
    by_source: dict[str, list[str]] = {}
    for name, source in message.filled.items():
        by_source.setdefault(source or "this agent's last answer", []).append(name)
    listing = "; ".join(f"{', '.join(names)} from {source}" for source, names in by_source.items())
    return f"The engine put in {listing}." if listing else ""


def what_is_unmet(unmet: Sequence[Unmet]) -> str:
    """A line for each thing that an incomplete answer lacks. For a complete one, nothing."""
    return "\n".join([INCOMPLETE, *(f"- {one_line(str(each))}" for each in unmet)]) if unmet else ""


def as_written(text: str) -> str:
    return "Written with references" if REFERENCE.search(text) else "Written by the model"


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
